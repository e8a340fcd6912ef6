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
