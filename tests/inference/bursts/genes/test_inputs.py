"""Matrices that would give wrong numbers if taken as they come, and what goes with a matrix."""

import anndata
import numpy as np
import pandas as pd
import pytest

import txkin
from txkin import InputError

FRAME = pd.DataFrame(
    np.random.default_rng(0).negative_binomial(1, 0.2, (4, 120)),
    [f"g{i}" for i in range(4)],
    [f"c{i}" for i in range(120)],
)


def fit(data, **options):
    return txkin.fit_genes(data, **{"rivals": False, "jobs": 1} | options)


def test_blanks_in_place_of_zeros_are_refused():
    blanked = FRAME.where(FRAME > 0)
    for data in (blanked, blanked.to_numpy(), pd.concat([blanked, 0 * FRAME[:1]])):
        with pytest.raises(InputError, match=r"blanks seem to stand for zeros.* write 0"):
            fit(data)


@pytest.mark.parametrize("added", [0, 5])
def test_blanks_beside_zeros_or_among_high_counts_are_missing_values(added):
    table = fit((FRAME + added).mask(np.arange(480).reshape(4, 120) % 3 == 0))
    assert list(table["n_missing"]) == [40] * 4
    assert table.attrs["input"]["counts"]["blanks"] == 160


def test_half_lives_are_matched_by_any_of_the_genes_names(tmp_path):
    var = pd.DataFrame({"kind": "coding", "called": list("wxyz")}, FRAME.index)
    cells = anndata.AnnData(FRAME.T.to_numpy(), var=var.astype("category"))
    (tmp_path / "h.csv").write_text("gene,half-life (h)\nZ,1\nx,2\n")
    due = fit(FRAME, half_life={"g3": "1h", "g1": "2h"})
    for given in (tmp_path / "h.csv", {"z": "1h", "x": "2h"}):
        pd.testing.assert_frame_equal(fit(cells, half_life=given), due)


@pytest.mark.parametrize("name", ["status", "gene", "p_value", "r_low", "other_r", "half_life"])
def test_a_rate_may_not_be_named_as_a_column(tmp_path, name):
    text = f"transitions:\n  a -> b: up\n  b -> a: {name}\ntranscription:\n  b: r"
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=f"line 3: the rate '{name}' has the name of another col"):
        fit(FRAME, model=tmp_path / "s.yaml")


KIND = pd.Series(np.repeat(["wt", "ko"], 60), FRAME.columns, name="kind")


@pytest.mark.parametrize("form", ["index", "last", "in order", "frame"])
def test_a_table_of_cells_gives_columns_that_options_name(tmp_path, form):
    table = pd.DataFrame({"batch": 1, "kind": KIND, "area": np.linspace(1, 2, 120)})
    mixed = table.sample(frac=1, random_state=0)
    texts = {
        "index": mixed.to_csv(),
        "last": mixed.assign(id=mixed.index).to_csv(index=False, sep=";", decimal=","),
        "in order": table.to_csv(index=False),
    }
    (tmp_path / "c.csv").write_text(texts.get(form, ""))
    given = fit(
        FRAME, cells=tmp_path / "c.csv" if form in texts else mixed, groups="kind", size="area"
    )
    pd.testing.assert_frame_equal(given, fit(FRAME, groups=KIND, size=table["area"]), rtol=1e-3)


def test_a_table_of_other_cells_is_refused(tmp_path):
    table = pd.DataFrame({"kind": KIND, "n": 1}).add_suffix("-1", axis=0)
    with pytest.raises(InputError, match="names none of the matrix's cells"):
        fit(FRAME, cells=table, groups="kind")
    table.to_csv(tmp_path / "c.csv")
    with pytest.raises(InputError, match="give --cells"):
        fit(FRAME, groups=tmp_path / "c.csv")


def test_several_matrices_are_groups_of_the_genes_that_all_have():
    first, second = FRAME.iloc[:, :60], FRAME.iloc[:0:-1, 60:].set_axis(FRAME.columns[:60], axis=1)
    table = fit({"wt": first, "ko": second})
    pd.testing.assert_frame_equal(table, fit(FRAME[1:], groups=KIND))
    assert table.attrs["input"]["left_out"] == {"genes that not every matrix has": ["g0"]}
    assert fit([first, second])["comparison"][0] == "2 over 1"


def test_matrices_that_share_a_group_are_its_replicates():
    parts = [FRAME.iloc[:, i : i + 30] for i in range(0, 120, 30)]
    table = fit(parts, cells=KIND.to_frame(), groups="kind")
    pd.testing.assert_frame_equal(table, fit(FRAME, groups=KIND, replicate=np.arange(120) // 30))
    together = fit(FRAME, replicate=np.arange(120) // 30)
    pd.testing.assert_frame_equal(fit(parts, groups="none"), together)


def test_labels_have_one_spelling():
    doses = ["5", "05", 5.0] * 20 + ["10"] * 60
    assert fit(FRAME, groups=doses, compare=[5.0, 10])["comparison"][0] == "10 over 5"
    slides = ["slide 1", "Slide 1", *["slide 1"] * 58, *["slide 2"] * 60]
    for purpose in ("groups", "replicate"):
        with pytest.raises(InputError, match=r"cell 'c1': 'Slide 1', in 1 cell, looks like"):
            fit(FRAME, **{purpose: slides})


def test_samples_that_differ_are_not_pooled_whatever_their_column_is_called():
    rng, day = np.random.default_rng(1), np.tile(np.repeat([1, 2, 3], 80), 2)
    counts = rng.poisson(rng.gamma(2, 8 * rng.lognormal(0, 0.4, (6, 6)).repeat(80, axis=1)))
    group = np.repeat(["a", "b"], 240)
    table = fit(counts, groups=group, cells=pd.DataFrame({"when": day}))
    pd.testing.assert_frame_equal(table, fit(counts, groups=group, replicate=day))
    drugs = pd.DataFrame({"drug": np.array(["", "DMSO", "Dex", "TNF"])[day]})
    with pytest.raises(InputError, match=r"'drug' divides the groups.*--replicate none"):
        fit(counts, groups=group, cells=drugs)
    pooled = fit(counts, groups=group)
    pd.testing.assert_frame_equal(fit(counts, groups=group, cells=drugs, replicate=None), pooled)


def test_a_measurement_of_each_cell_is_no_sample():
    rng, group = np.random.default_rng(2), np.repeat(["a", "b"], 240)
    size = rng.choice([1, 2, 3], 480)
    counts = rng.poisson(rng.gamma(2, 4 * size, (6, 480)))
    table = fit(counts, groups=group, cells=pd.DataFrame({"size class": size}))
    assert "replicates" not in table.attrs["input"]["used"]
