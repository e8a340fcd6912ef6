import gzip
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import txkin
from txkin import InputError, read_counts

COUNTS = [7, 0, 12, 3, 3, 41, 0, 9]
ROWS = [["cell", "mrna"], *([f"c{i}", str(m)] for i, m in enumerate(COUNTS))]
FISH_QUANT = "FISH-QUANT\tv3a\nRESULTS OF SPOT DETECTION, 12-Jan-2015\nCOMMENT\tBatch\nFiles\t8\n"


def joined(separator=",", end="\n", rows=ROWS):
    return "".join(separator.join(row) + end for row in rows)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="counts.csv"):
        file = tmp_path / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return save


SAME = {
    "clean": joined(),
    "semicolons": joined(";"),
    "tabs": joined("\t"),
    "aligned with spaces": joined("    "),
    "spaces after commas": joined(", "),
    "byte-order mark": joined().encode("utf-8-sig"),
    "UTF-16": joined("\t").encode("utf-16"),
    "Windows-1252": ("Größe in µm\n" + joined()).encode("cp1252"),
    "CR": joined(end="\r"),
    "CRLF": joined(end="\r\n"),
    "empty rows": joined(end="\n\n,\n"),
    "trailing separator": joined(end=",\n"),
    "upper case": joined().upper(),
    "comments": "# Cells, imaged 2020\n#\n# a, b, c\n" + joined() + "# the end\n",
    "header behind #": "# " + joined(),
    "a very long comment": '# Command:"featureCounts" ' + '"a.bam" ' * 20_000 + "\n" + joined(),
    "quotation marks in a comment": '# imaged,"by hand\n' + joined(),
    "a row of units": joined(rows=[ROWS[0], ["", "(molecules)"], *ROWS[1:]]),
    "a row of no units": joined(rows=[ROWS[0], ["", "-"], *ROWS[1:]]),
    "fenced": "```\n" + joined() + "```\n",
    "title": "My experiment\n" + joined(),
    "padded title": "My experiment,\n,\n" + joined(),
    "title block": "Strain,wild type\nMedium,M9\n\n" + joined(),
    "quoted": joined(rows=[[f'"{cell}"' for cell in row] for row in ROWS]),
    "3.0": "mrna\n" + "".join(f"{m}.0\n" for m in COUNTS),
    "3,0": "cell;mrna\n" + "".join(f"c;{m},0\n" for m in COUNTS),
    "no header": "".join(f"{m}\n" for m in COUNTS),
    "savetxt": "".join(f"{m:.18e}\n" for m in COUNTS),
    "pandas index": ",mrna\n" + "".join(f"{i},{m}\n" for i, m in enumerate(COUNTS)),
    "R row names": '"mrna"\n' + "".join(f'"{i + 1}" {m}\n' for i, m in enumerate(COUNTS)),
    "cells called #1": "cell,mrna\n" + "".join(f"#{i},{m}\n" for i, m in enumerate(COUNTS)),
    "beside areas": "area,mrna\n" + "".join(f"{m + 0.5},{m}\n" for m in COUNTS),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_people_save_it_gives_the_clean_result(saved, form):
    file = saved(SAME[form])
    assert read_counts(file)["count"].tolist() == COUNTS
    if form not in ("no header", "savetxt"):
        assert read_counts(file, "mRNA")["count"].tolist() == COUNTS


@pytest.mark.parametrize(
    ("label", "encoding"),
    [(label, "utf-8") for label in ("é", "5 µM", "Δlac", "对照", "37°C", "−Dox")]
    + [(label, "cp1252") for label in ("é", "5 µM", "37°C")],
)
@pytest.mark.parametrize("rows", [1, 2, 3000])
def test_labels_keep_their_letters(saved, label, encoding, rows):
    file = saved(("g,m\n" + "a,1\n" * rows + f"{label},2\n").encode(encoding))
    assert read_counts(file, by="g")["group"].iloc[-1] == label


def test_gzip(saved):
    file = saved(gzip.compress(joined().encode()), "counts.csv.gz")
    assert read_counts(file)["count"].tolist() == COUNTS


def test_fish_quant_summary(saved):
    rows = [["FILE", "CELL", "AREA_cell", "N_total", "N_thres_Total"]]
    rows += [["a.tif", f"Cell_{m}", str(900 + m), str(m + 2), str(m)] for m in COUNTS]
    file = saved(FISH_QUANT + joined("\t", rows=rows))
    assert read_counts(file, "N_thres_Total")["count"].tolist() == COUNTS
    with pytest.raises(InputError, match="'AREA_cell', 'N_total', 'N_thres_Total'"):
        read_counts(file)


def test_spreadsheet_skips_notes_and_asks_between_sheets_of_data(tmp_path):
    book, file = openpyxl.Workbook(), tmp_path / "counts.xlsx"
    book.active.append(["Notes on the experiment"])
    sheet = book.create_sheet("day 1")
    for row in [["Title"], [], ROWS[0], *([name, int(m)] for name, m in ROWS[1:])]:
        sheet.append(row)
    book.save(file)
    assert read_counts(file)["count"].tolist() == COUNTS
    book.copy_worksheet(sheet)["B5"] = 2.5
    book.save(file)
    with pytest.raises(InputError, match=r"day 1, day 1 Copy.*--sheet"):
        read_counts(file)
    with pytest.raises(InputError, match=r"sheet day 1 Copy, row 5.*2\.5"):
        read_counts(file, sheet="DAY 1 copy")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    counts=st.lists(st.none() | st.integers(0, 100_000), min_size=1, max_size=30).filter(any),
    separator=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r", "\r\n"]),
    title=st.sampled_from(["", "# note, with comma\n", "A title\n\n"]),
    blank=st.sampled_from(["", "NA", "nan", "#N/A"]),
)
def test_any_counts_come_back(tmp_path_factory, counts, separator, end, title, blank):
    rows = [ROWS[0], *(["c", blank if m is None else str(m)] for m in counts)]
    file = tmp_path_factory.getbasetemp() / "any.csv"
    file.write_bytes((title + joined(separator, end, rows)).encode())
    np.testing.assert_array_equal(read_counts(file, "mrna")["count"], np.array(counts, float))


@pytest.mark.parametrize("row", [1, 5])
@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("2.37", "Raw counts are needed, not normalised"),
        ("-1", "negative"),
        ("inf", "not finite"),
        ("3.64", "estimated counts.*round them first"),
        ("many", "not a number"),
        ("1_0", "not a number"),
        ("100001", "limit of 100,000"),
    ],
)
def test_a_bad_value_is_refused_by_line(saved, value, cause, row, width):
    rows = [cells[-width:] for cells in ROWS]
    rows[row][-1] = value
    with pytest.raises(InputError, match=rf"counts\.csv, line {row + 2}, column 'mrna'.*{cause}"):
        read_counts(saved("\n" + joined(rows=rows)))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("3 8\n5 1\n0 4\n", {}, "columns 1, 2.*--column"),
        ("3 8.5\n5 1.5\n0 4.5\n", {}, "columns 1, 2.*--column"),
        ("a,b\n3,8\n5,1\n", {}, "'a', 'b'.*--column"),
        ("area,level\n300,8.5\n500,1.5\n", {}, "'area', 'level'.*--column"),
        ("a,b\n3,8\n5,1\n", {"column": "c"}, "no column 'c'.*'a', 'b'"),
        ("a,A \n3,8\n5,1\n", {"column": "a "}, "columns 1 and 2"),
        ("a,b\n3,8\n", {"column": "a", "size": "a"}, "both"),
        ("m,cells\n0,8\n2,1\n", {"column": "m"}, "--frequency"),
        ("m,number\n0,8\n1,5\n2,3\n", {"column": "m"}, "--frequency"),
        ("m,g,k\n0,a,8\n0,b,5\n1,a,3\n1,b,3\n2,a,1\n", {"column": "m", "by": "g"}, "--frequency"),
        ("mrna\n2,37\n9,1\n4,25\n7,5\n1,5\n", {}, "line 2.*2 values"),
        ("m,count\n0,8\n1,5\n2,5\n", {"column": "m"}, "--frequency"),
        ("mrna,count\n0,8\n1,5\n2,5\n", {"column": "count"}, "--frequency"),
        ("8\t0\n5\t1\n5\t2\n1\t3\n", {"column": 2}, "--frequency"),
        ("8\t0\n5\t1\n5\t2\n1\t3\n", {"column": 1}, "--frequency"),
        ("m,f\n0,0.8\n1,0.2\n", {"frequency": "f"}, "line 2.*numbers of cells"),
        ("m,f\n0,8\n1,\n", {"frequency": "f"}, "line 3.*missing"),
        ("m,f\n0,1e12\n", {"frequency": "f"}, "limit is 10,000,000"),
        ("m,n\n4,1\n1,9\n", {"copies": "n"}, "line 3.*1 to 8"),
        ("m,s\n4,1\n1,0\n", {"size": "s"}, "line 3.*above zero"),
        ("m,s\n4,1\n1,1\n", {"area": "s"}, "vary too little"),
        ("m,g\n4,a\n1,\n", {"by": "g"}, "line 3.*blank"),
        ("cell;m\na;1.000\nb;4\n", {}, "line 2.*ambiguous"),
        ("cell\tm\na\t1,000\nb\t4\n", {}, "line 2.*ambiguous"),
        (joined() + "Total,75\n", {}, "line 10.*summary"),
        ("cell,m\na,1,200\n" + "b,4\n" * 5, {}, "line 2.*3 values"),
        ('cell,m\n"a,1\nb,4\n', {}, "line 2.*quotation"),
        ("cell id m\n1 4\n2 7\n", {}, "3 words"),
        ("m,g\n4,a\n1,#REF!\n", {"by": "g"}, "line 3.*#REF!"),
        ("wt,,ko,\n3,8,1,2\n5,1,0,7\n", {"column": "wt"}, "column 2 has numbers but no heading"),
        ("m\n" + "3\n1\n" * 8 + "32\n", {}, "line 18.*sum of the rows above"),
        ("object\n" + "".join(f"{i}\n" for i in range(20)), {}, "seems to hold row numbers"),
        ("m,s\n4,1e308\n1,1e308\n", {"size": "s"}, "too large to add up"),
        ("mrna\n", {}, "no rows"),
        ("\n\n", {}, "no data"),
        (b"\x89PNG\0\0\x81", {}, "not a text table"),
    ],
)
def test_what_is_ambiguous_or_wrong_names_its_cause(saved, content, options, message):
    with pytest.raises(InputError, match=message):
        read_counts(saved(content), **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=re.escape("absent.csv: there is no such file")):
        read_counts(tmp_path / "absent.csv")


def test_a_histogram_is_expanded_unless_each_row_is_said_to_be_a_cell(saved):
    file = saved("2\t0\n0\t1\n3\t2\n")
    assert read_counts(file, frequency=1)["count"].tolist() == [0, 0, 2, 2, 2]
    assert read_counts(file, 2, frequency="none")["count"].tolist() == [0, 1, 2]


def test_cells_of_two_genes_are_never_mistaken_for_a_histogram(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(60):
        counts = rng.negative_binomial(2, rng.choice([0.5, 0.1, 0.01]), (rng.integers(12, 80), 2))
        pd.DataFrame(counts, columns=["a", "b"]).to_csv(tmp_path / "two.csv", index=False)
        assert read_counts(tmp_path / "two.csv", "a")["count"].tolist() == counts[:, 0].tolist()


@pytest.mark.parametrize(
    ("name", "by"),
    [
        ("lacuv5_counts", "size_class"),
        ("stem_cell_counts", "gene"),
        ("yeast_gal10_counts", "copies"),
    ],
)
def test_the_books_tables(name, by):
    cells = read_counts(txkin.datasets.path(name), frequency="cells", by=by)
    expected = txkin.datasets.cells(name)
    assert cells["count"].tolist() == expected["mrna"].tolist()
    assert cells["group"].tolist() == expected[by].astype(str).tolist()
    with pytest.raises(InputError, match="--frequency"):
        read_counts(txkin.datasets.path(name), "mrna", by=by)


def test_sizes_are_relative_to_all_cells_whatever_their_group(saved):
    file = saved("m;g;s;f\n1;a;1,0;3\n2;b;5,0;1\n")
    assert read_counts(file, by="g", size="s", frequency="f")["size"].tolist() == [0.5] * 3 + [2.5]


def test_groups_stay_text_and_numbers_are_put_in_order(saved):
    cells = read_counts(saved("m,g\n1,21\n5,007\n2,9\n"), by="g")
    assert list(cells["group"].cat.categories) == ["007", "9", "21"]
    cells = read_counts(saved("m,g\n1,none\n5,=SUM(A1)\n2,NA\n"), by="g")
    assert list(cells["group"].cat.categories) == ["none", "=SUM(A1)", "NA"]


def test_areas_are_classed_by_powells_rule(tmp_path):
    txkin.datasets.load("ecoli_areas").assign(mrna=1).to_csv(tmp_path / "a.csv", index=False)
    cells = read_counts(tmp_path / "a.csv", "mrna", frequency="cells", area="area")
    classes = cells.groupby("copies")["area"]
    assert (classes.max()[1], classes.min()[2]) == (324, 355)
    assert cells["copies"].isna().equals(cells["area"].between(325, 354))


def test_a_histogram_weighs_as_its_cells_do(tmp_path):
    rng = np.random.default_rng(0)
    for size in range(8, 28):
        rows = pd.DataFrame({"m": rng.poisson(5, size), "a": rng.uniform(1, 9, size).round(1)})
        rows["f"] = rng.integers(0, 4, size)
        rows.to_csv(tmp_path / "rows.csv", index=False)
        rows.loc[rows.index.repeat(rows["f"])].to_csv(tmp_path / "cells.csv", index=False)
        options = {"column": "m", "area": "a", "size": "a"}
        pd.testing.assert_frame_equal(
            read_counts(tmp_path / "rows.csv", frequency="f", **options),
            read_counts(tmp_path / "cells.csv", frequency="none", **options),
        )


@pytest.mark.parametrize("column", [3, "Cells_Spots", "cells spots"])
def test_two_header_rows_as_cellprofiler_writes_them(saved, column):
    header = "Image,Cells,Cells,Nuclei\nImageNumber,Area,Spots,Spots\n"
    file = saved(header + "".join(f"1,{900 + m},{m},1\n" for m in COUNTS))
    assert read_counts(file, column)["count"].tolist() == COUNTS


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#NAME?"])
@pytest.mark.parametrize("row", [2, 5])
def test_an_error_cell_is_refused_in_a_workbook_as_in_text(tmp_path, saved, error, row):
    rows = [["spots"], *([m] for m in COUNTS)]
    rows[row - 1] = [error]
    book = openpyxl.Workbook()
    for cells in rows:
        book.active.append(cells)
    book.save(tmp_path / "counts.xlsx")
    for file in (tmp_path / "counts.xlsx", saved("".join(f"{m}\n" for (m,) in rows))):
        with pytest.raises(InputError, match=rf" {row}, column 'spots': '{re.escape(error)}'"):
            read_counts(file)


@pytest.mark.parametrize(
    "forms", [("\u00e9", "e\u0301"), ("\u00b5M", "\u03bcM"), ("a b", "a\u00a0b"), ("a", "a\u200b")]
)
def test_spellings_that_look_the_same_are_one_group_and_one_column(saved, forms):
    one, other = forms
    cells = read_counts(saved(f"m,{one}\n1,{one}\n2,{other}\n3,z\n"), by=other)
    assert cells["group"].tolist() == [one, one, "z"]
    assert len(cells.attrs["input"]["pooled"]["groups that look the same"]) == 1


def test_the_account_names_what_was_read_left_out_and_pooled(saved):
    text = "Title\nm,g,gene,f\n4,a,x,2\nNA,a,y,3\n,a,x,1\n# 5,a,x,1\n9,b,x,1\n"
    account = read_counts(saved(text), "m", by="g", frequency="f", gene="none").attrs["input"]
    assert account["counts"] == {"cells": 7, "groups": 2}
    assert (account["first_and_last"], account["value_range"]) == ({"groups": ["a", "b"]}, [4, 9])
    assert account["left_out"] == {
        "columns": ["'gene'"],
        "titles and comments": ["line 1", "line 6"],
        "4 cells with no value in 'm'": ["lines 4-5"],
    }
    assert account["pooled"] == {"cells that differ in": ["'gene'"]}
