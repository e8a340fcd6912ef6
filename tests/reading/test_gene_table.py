"""Tables that hold more than counts: each is read without the rest, or refused by name."""

import numpy as np
import pandas as pd
import pytest

from txkin import InputError, read_matrix

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    RNG.negative_binomial(2, 0.2, (50, 60)),
    [f"g{i}" for i in range(50)],
    [f"c{i}" for i in range(60)],
)


@pytest.fixture
def read(tmp_path):
    def read(table, **options):
        (tmp_path / "m.csv").write_text(table if isinstance(table, str) else table.to_csv())
        return read_matrix(tmp_path / "m.csv", **options)

    return read


def assert_clean(matrix):
    assert matrix.genes == list(FRAME.index)
    np.testing.assert_array_equal(matrix.counts.toarray(), FRAME)


def with_column(frame, position, name, values):
    frame = frame.copy()
    frame.insert(position, name, values)
    return frame


@pytest.mark.parametrize(
    "name",
    [
        *("__no_feature", "X__ambiguous", "N_multimapping", "CD4|CD4|AHS0001|pAbO"),
        *("CD3_TotalSeqB", "Blank-12", "NegControlProbe_00042", "NegPrb7", "ERCC-00002"),
    ],
)
@pytest.mark.parametrize("transposed", [False, True])
def test_what_a_format_defines_as_no_gene_is_left_out_and_named(read, name, transposed):
    table = with_column(FRAME.T, 7, name, RNG.poisson(500, 60))
    matrix = read(table if transposed else table.T, transposed=transposed)
    assert_clean(matrix)
    assert name in str(matrix.summary)


def test_genes_with_like_names_stay(read):
    names = ["ERCC1", "NEGR1", "BLNK", "ADTRP", "blanks", "N", "Total1", "sd", "HTT"]
    assert read(FRAME[:9].set_axis(names)).genes == names


@pytest.mark.parametrize("position", [0, 30, 60])
@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("start_hg38", RNG.integers(10**4, 10**7, 50), "times that of the median"),
        ("width", RNG.integers(300, 3000, 50), "times that of the median"),
        ("rank1", np.arange(50), "numbers the genes in order"),
        ("panel1", np.arange(50) // 25 + 1, "labels batches"),
        ("all60", FRAME.sum(axis=1), "sum of the others"),
    ],
)
def test_a_column_that_is_no_cell(read, position, name, values, cause):
    with pytest.raises(InputError, match=f"'{name}' is not a cell.*{cause}.*Remove"):
        read(with_column(FRAME, position, name, values))


@pytest.mark.parametrize("position", [0, 25, 50])
@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.arange(60) % 30, "numbers the cells in order"),
        (np.cumsum(RNG.integers(1, 9, 60)), "numbers the cells in order"),
        (np.arange(60) // 20, "labels batches"),
        (FRAME.sum(), "sum of the others"),
        (RNG.integers(10**5, 10**6, 60), "far larger than"),
    ],
)
def test_a_column_that_is_no_gene(read, position, values, cause):
    with pytest.raises(InputError, match=f"'extra' is not a gene.*{cause}"):
        read(with_column(FRAME.T, position, "extra", values), transposed=True)


VALID = {
    "very uneven depth": FRAME * np.ceil(RNG.lognormal(2, 2, 60)).astype(int),
    "one deep cell": FRAME.assign(c0=FRAME["c0"] * 200),
    "one absurd count": FRAME.assign(c0=[10**7, *FRAME["c0"][1:]]),
    "a dominant gene": FRAME.T.assign(g0=FRAME.T["g0"] * 200).T,
    "cells sorted by a gene": FRAME.sort_values("g0", axis=1),
    "genes sorted by a cell": FRAME.sort_values("c0"),
    "a gene of half the cells": FRAME.T.assign(g0=FRAME.T["g0"] * (np.arange(60) > 30)).T,
    "mostly empty cells": FRAME * (np.arange(60) < 5),
    "one gene": FRAME[:1],
    "a tiny panel": FRAME.iloc[:2, :3],
    "a cell named by a word": FRAME.rename(columns={"c59": "control"}),
}


@pytest.mark.parametrize("case", VALID)
def test_odd_but_valid_counts_are_read(read, case):
    np.testing.assert_array_equal(read(VALID[case]).counts.toarray(), VALID[case])


BARCODES = ["".join(RNG.choice(list("ACGT"), 16)) + "-1" for _ in range(60)]


@pytest.mark.parametrize(
    "cells_in_rows",
    [
        FRAME.T.rename_axis("cell_id"),
        FRAME.T.set_axis(BARCODES),
        FRAME.T.rename(columns=lambda name: f"ENSG{name[1:]:0>11}"),
        FRAME.T.rename(columns={"g3": "Actb", "g9": "Gapdh"}),
    ],
)
def test_a_table_the_wrong_way_round(read, cells_in_rows):
    with pytest.raises(InputError, match="Add --transposed"):
        read(cells_in_rows)
    assert len(read(cells_in_rows, transposed=True).genes) == 50


def test_a_needless_transposed_is_refused_and_a_heading_settles_it(read):
    with pytest.raises(InputError, match="Leave out --transposed"):
        read(FRAME.rename_axis("gene"), transposed=True)
    assert_clean(read(FRAME.set_axis(BARCODES, axis=1).rename_axis("barcode")))
    assert read(FRAME.T.set_axis(BARCODES).rename_axis("gene")).genes == BARCODES


def test_cosmx_names_cells_by_two_numbers_and_has_background_rows(read):
    table = pd.concat([FRAME.T[:1] * 15, FRAME.T])
    table = with_column(with_column(table, 0, "fov", 3), 1, "cell_ID", range(61))
    matrix = read(table.to_csv(index=False), transposed=True)
    assert_clean(matrix)
    assert matrix.cells[0] == "3_1"
    assert "background rows: 3_0" in str(matrix.summary)


@pytest.mark.parametrize("rule", [",-" * 60, "---" + ",---" * 60, ",NA" * 60])
def test_a_rule_is_no_gene(read, rule):
    header, body = FRAME.to_csv(lineterminator="\n").split("\n", 1)
    assert_clean(read(f"{header}\n{rule}\n{body}"))


def test_a_spacer_is_no_cell(read):
    assert_clean(read(with_column(FRAME, 30, "", np.nan)))


def test_names_follow_row_numbers(read):
    assert_clean(read(FRAME.reset_index(names="external_name")))


def test_a_shared_symbol_keeps_its_id(read):
    matrix = read("symbol,id,a,b\nTbce,E1,1,2\nActb,E2,0,5\nTbce,E3,4,4\n")
    assert matrix.genes == ["Tbce (E1)", "Actb", "Tbce (E3)"]


def test_featurecounts_with_a_very_long_command(read):
    table = FRAME.assign(Chr="1;1", Start="5;90", End="50;99", Strand="+;+", Length=56)
    table = table[[*table.columns[60:], *FRAME.columns]].to_csv(sep="\t", index_label="Geneid")
    command = '# Program:featureCounts v2.0.1; Command:"featureCounts" ' + '"a.bam" ' * 20_000
    matrix = read(f"{command}\n{table}")
    assert_clean(matrix)
    assert "labels: Chr, Start, End, Strand, Length" in str(matrix.summary)


LONG = FRAME[:4].rename_axis(index="gene", columns="cell").stack().reset_index(name="count")


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("order", ["gene cell count", "cell gene count", "count cell gene"])
def test_a_row_for_each_count_is_no_matrix(read, order, index, transposed):
    table = LONG[LONG["count"] > 0][order.split()]
    with pytest.raises(InputError, match=r"line 3: 'g0' .* leave out the zeros\. Pivot"):
        read(table.to_csv(index=index), transposed=transposed)


def test_a_row_for_each_molecule_is_no_matrix(read):
    spots = pd.DataFrame({"cell": np.arange(200) // 9, "what": [*FRAME.index] * 4, "x": 0.5})
    with pytest.raises(InputError, match=r"line 52: 'g0' .* a row for each molecule"):
        read(spots)


def test_labels_may_repeat_in_a_narrow_matrix(read):
    few = FRAME.iloc[:, :5]
    assert len(read(few.assign(gene=list("ab") * 25)).genes) == 50
    assert len(read(few.rename(index={"g1": "g0"})).genes) == 50
    cells = few.assign(target=list("ab") * 25).set_index("target")
    assert len(read(cells, transposed=True).cells) == 50
