from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from txkin import InputError, read_counts


@pytest.fixture
def read(tmp_path):
    def saved_and_read(table, column=None, header=True, **options):
        pd.DataFrame(table).to_csv(tmp_path / "t.csv", index=False, header=header)
        return read_counts(tmp_path / "t.csv", column, **options)

    return saved_and_read


def bursty(mean, cells, shape=1):
    return np.random.default_rng(0).negative_binomial(shape, shape / (shape + mean), cells)


def long_table(cells):
    return pd.DataFrame(
        {
            "gene": np.repeat(["bright", "faint"], cells),
            "barcode": np.tile([f"c{i}" for i in range(cells)], 2),
            "umis": np.r_[1 + bursty(50, cells), bursty(3, cells)],
        }
    )


@pytest.mark.parametrize("options", [{"gene": "gene"}, {"by": "gene"}, {"where": "gene=faint"}])
def test_a_long_table_without_zeros_is_refused_until_they_are_added(read, options):
    full = long_table(40)
    seen = full.query("umis > 0")
    with pytest.raises(InputError, match=f"faint has rows for only {len(seen) - 40} of the 40"):
        read(seen, "umis", **options)
    assert (read(full, "umis", **options)["count"] == 0).sum() == 80 - len(seen)
    assert len(read(seen, "umis", where="gene=bright")) == 40


@pytest.mark.parametrize("options", [{"by": "what"}, {"where": "what=faint"}])
def test_the_genes_that_lack_zeros_may_have_any_heading(read, options):
    seen = long_table(40).query("umis > 0").rename(columns={"gene": "what"})
    with pytest.raises(InputError, match="faint has rows for only"):
        read(seen, "umis", **options)


def test_the_documented_way_to_add_zeros_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    full = long_table(40).set_axis(["gene", "cell", "count"], axis=1)
    full.query("count > 0").to_csv("counts.tsv", sep="\t", index=False)
    page = (Path(__file__).parents[2] / "docs/input_files.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], {"pandas": pd})
    found = read_counts("with_zeros.csv", "count", gene="gene")
    assert sorted(found["count"]) == sorted(full["count"])


def test_missing_zeros_show_in_the_counts_alone(read):
    counts = bursty(2, 500)
    with pytest.raises(InputError, match=r"are 1\. Add a row"):
        read({"mrna": counts[counts > 0]})
    with pytest.raises(InputError, match="If a blank means no mRNA"):
        read({"cell": range(500), "mrna": np.where(counts, counts, np.nan)})
    assert len(read({"mrna": counts[counts > 0]}, frequency="none")) == (counts > 0).sum()

    histogram = pd.DataFrame({"mrna": range(1, 6), "cells": [200, 100, 50, 20, 5]})
    with pytest.raises(InputError, match="even if that is 0"):
        read(histogram, frequency="cells")
    histogram.loc[5] = 0, 0
    assert len(read(histogram, frequency="cells")) == 375


def test_genes_in_cells_of_their_own_need_no_zeros(read):
    table = long_table(40).assign(umis=1 + bursty(9, 80, 3)).iloc[:65]
    table.loc[60:, "umis"] = 1
    assert len(read(table, "umis", gene="gene")) == 65
    first = long_table(40).assign(umis=1 + bursty(9, 80, 3))
    second = first.assign(
        gene=first["gene"] + "2", barcode=first["barcode"] + "b", umis=[1, 9, 7, 5] * 20
    )
    assert len(read(pd.concat([first, second]), "umis", gene="gene")) == 160


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize(
    ("mean", "cells", "shape"), [(1, 900, 1), (8, 300, 0.5), (60, 2000, 4), (20, 50_000, 9)]
)
def test_a_histogram_with_no_counts_is_refused_and_can_be_read(read, mean, cells, shape, header):
    counts = bursty(mean, cells, shape)
    table = {"wt": np.bincount(counts)}
    with pytest.raises(InputError, match=r"like a histogram.*--frequency 1"):
        read(table, header=header)
    assert read(table, header=header, frequency=1)["count"].tolist() == sorted(counts)
    for same in (counts, np.sort(counts), np.sort(counts)[::-1]):
        assert len(read({"wt": same}, header=header)) == cells


def test_a_gap_in_a_bare_histogram_is_refused(tmp_path):
    (tmp_path / "h.txt").write_text("50\n20\n\n3\n")
    with pytest.raises(InputError, match="line 4: a row is missing"):
        read_counts(tmp_path / "h.txt", frequency=1)


@pytest.mark.parametrize(
    "names", [("cell_id", "x_location", "y_location"), ("Cell", "X", "Y (µm)")]
)
def test_a_row_for_each_molecule_is_named_as_the_cause(read, names):
    rng = np.random.default_rng(0)
    cell, centres = np.repeat(np.arange(30), 10), rng.uniform(0, 200, (2, 30))
    spots = dict(zip(names, [cell, *centres[:, cell] + rng.normal(0, 4, (2, 300))], strict=True))
    with pytest.raises(InputError, match=r"line 3: .* row for each molecule"):
        read(spots | {"in_nucleus": rng.integers(0, 2, 300)}, "in_nucleus")
    # Cells that are numbered afresh in each field, and cells that have a row for each gene.
    for at in (rng.uniform(0, 200, (2, 300)), centres[:, cell]):
        cells = dict(zip(names, [cell, *at], strict=True))
        assert len(read(cells | {"mrna": bursty(5, 300)}, "mrna")) == 300


@pytest.mark.parametrize("order", ["as numbered", "shuffled"])
@pytest.mark.parametrize("name", ["cell_number", "Number", "cells"])
def test_numbers_of_cells_are_not_frequencies(read, name, order):
    table = pd.DataFrame({name: np.tile(np.arange(50), 4), "time": np.repeat([0, 5, 0, 5], 50)})
    table = table.assign(mrna=bursty(9, 200))
    table = table.sample(frac=0.9, random_state=0) if order == "shuffled" else table
    assert len(read(table, "mrna", where="time=0")) == (table["time"] == 0).sum()


@pytest.mark.parametrize("where", ["mrna<=10", "MRNA>0", "mrna!=3", "1<9", "cells>2"])
def test_a_cut_on_the_counts_is_refused(read, where):
    histogram = np.bincount(bursty(5, 300))
    with pytest.raises(InputError, match="picks cells by their counts"):
        read({"mrna": range(len(histogram)), "cells": histogram}, frequency="cells", where=where)


def test_a_condition_that_cuts_no_count_is_kept(read):
    table = {"mrna": [4, -1, 0, 9, 2]}
    assert read(table, where=["mrna>=0", "mrna<100"])["count"].tolist() == [4, 0, 9, 2]


def test_the_account_counts_the_cells_that_a_histogram_leaves_out(read):
    table = {"dose": [0, 0, 5, 5], "mrna": [0, 1, 0, 1], "cells": [7, 3, 1000, 234]}
    account = read(table, "mrna", frequency="cells", where="dose=0").attrs["input"]
    assert account["left_out"]["rows that fail a condition"] == ["1,234 cells without dose = 0"]
