"""Groups and replicates, against simulations whose truth is known."""

import anndata
import numpy as np
import pandas as pd
import pytest

import txkin

GROUP, SLIDE = np.repeat(["a", "b"], 240), np.tile(np.repeat([1, 2, 3], 80), 2)


def bursts(k_on, size, genes, seed):
    """Negative binomial counts. Each argument broadcasts over genes and the 480 cells."""
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.gamma(k_on, size, (genes, len(GROUP)))).astype(float)


def compare(counts, **options):
    return txkin.fit_genes(counts, **{"groups": GROUP, "size": None, "rivals": False} | options)


def test_replicates_widen_intervals_and_stop_false_changes():
    scatter = np.random.default_rng(0).lognormal(0, 0.3, (2, 40, 6)).repeat(80, axis=-1)
    counts = bursts(2 * scatter[0], 8 * scatter[1], 40, 1)
    pooled, judged = compare(counts), compare(counts, replicate=SLIDE)
    assert (pooled["mean_p"] < 0.05).sum() > 16
    # At a true rate of 5%, more than 7 in 40 has a chance of 0.0007.
    assert ((judged[["mean_p", "k_on_p", "burst_size_p"]] < 0.05).sum() <= 7).all()
    pooled_width, width = (t["mean_fold_high"] / t["mean_fold_low"] for t in (pooled, judged))
    assert width.median() > 2 * pooled_width.median()
    assert "between two samples" in pooled.attrs["findings"]["replicates"]
    assert "scatter between replicates" in judged.attrs["findings"]["replicates"]


def test_pairing_shows_a_change_that_donors_would_hide():
    counts = bursts(8, 4 * 3.0 ** (SLIDE - 2) * np.where(GROUP == "b", 2, 1), 6, 2)
    apart, paired = (compare(counts, replicate=SLIDE, paired=p) for p in (False, True))
    assert (apart["mean_p"] > 0.2).all() and (paired["mean_p"] < 0.05).all()
    assert paired["mean_fold"].tolist() == pytest.approx([2] * 6, rel=0.15)


def test_each_groups_half_life_cancels_an_apparent_change_in_k_on():
    counts = bursts(np.where(GROUP == "b", 3, 1), 10, 21, 3)
    hours = pd.DataFrame({"b": "6h", "a": "2h"}, [str(i) for i in range(1, 21)])
    blind, real = compare(counts), compare(counts, half_life=hours, per="hour")
    assert (blind["k_on_q"] < 0.05).all() and (real["k_on_p"] < 0.05).sum() <= 5
    np.testing.assert_allclose(real["k_on_fold"][:20], blind["k_on_fold"][:20] / 3)
    np.testing.assert_allclose(real["other_k_on"] / real["reference_k_on"], real["k_on_fold"])
    assert np.isnan(real["k_on_q"][20]) and real["mean_q"].equals(blind["mean_q"])
    by_group = compare(counts, half_life={"a": "2h", "b": "6h"})
    np.testing.assert_allclose(by_group["k_on_fold"], blind["k_on_fold"] / 3)
    assert compare(counts, half_life={"1": "2h"})["k_on_q"].equals(blind["k_on_q"])


@pytest.mark.parametrize("replicate", [None, SLIDE])
def test_a_knockout_is_a_fall_in_the_mean(replicate):
    counts = bursts(2, 8, 2, 4) * [GROUP == "a", GROUP == "b"]
    table = compare(counts, replicate=replicate)
    assert table["mean_fold"].tolist() == [0, np.inf] and (table["mean_q"] < 0.01).all()
    assert table["mean_fold_high"][0] < 0.1 and table["mean_fold_low"][1] > 10
    assert "the mean is higher in 1 and lower in 1 of" in table.attrs["findings"]["changes"]


@pytest.mark.parametrize(("size", "fold"), [(None, 2), ("auto", 1)])
def test_genes_that_shift_together_are_said_to(size, fold):
    table = compare(bursts(4, np.where(GROUP == "b", 8, 4), 30, 5), size=size)
    assert table["mean_fold"].median() == pytest.approx(fold, rel=0.1)
    assert "Nearly all genes shift together" in table.attrs["findings"]["shift"]
    assert "shift" not in compare(bursts(4, 4, 30, 5), size=size).attrs["findings"]


def test_induced_genes_do_not_make_the_others_seem_to_fall():
    depth = np.random.default_rng(8).lognormal(0, 0.4, 480) * np.where(GROUP == "b", 0.5, 1)
    induced = np.outer(np.arange(60) < 12, GROUP == "b")
    table = compare(bursts(4, depth * np.where(induced, 16, 4), 60, 9), size="auto")
    assert table["mean_fold"][:12].median() == pytest.approx(4, rel=0.05)
    # At a true rate of 5%, more than 8 in 48 has a chance of 0.0005.
    assert (table["mean_p"][12:] < 0.05).sum() <= 8


def test_a_replicate_may_be_all_blank_or_all_zero_for_a_gene():
    counts, first = bursts(2, 8, 1, 6).repeat(3, axis=0), (SLIDE == 1) & (GROUP == "a")
    counts[1, first], counts[2, first] = np.nan, 0
    table = compare(counts, replicate=SLIDE, rivals=True)
    assert table["status"].eq("ok").all() and table["mean_p"].notna().all()
    without = txkin.fit_genes(counts[:1, ~first], groups=GROUP[~first], replicate=SLIDE[~first])
    for column in ("mean_fold", "mean_p", "burst_size_low", "k_on_fold_high"):
        assert table[column][1] == pytest.approx(without[column][0], rel=0.01), column
    assert table["mean_fold_high"][2] > 3 * table["mean_fold_high"][0]


@pytest.mark.parametrize(
    ("obs", "used", "mentioned"),
    [
        ({"Replicate": SLIDE}, "Replicate", None),
        ({"sample": GROUP, "donor_id": SLIDE, "batch": SLIDE}, "donor_id", None),
        ({"sample": GROUP}, None, None),
        ({"sample": np.arange(480)}, None, None),
        ({"cluster": SLIDE, "replicate": 1}, None, None),
        ({"batch": SLIDE}, None, "batch"),
        ({"donor": np.r_[np.nan, SLIDE[1:]]}, None, "donor"),
    ],
)
def test_an_annotation_that_plainly_labels_replicates_is_used(capsys, obs, used, mentioned):
    counts = bursts(2, 8, 1, 7)
    data = anndata.AnnData(counts.T, obs=pd.DataFrame(obs, [f"c{i}" for i in range(480)]))
    table = compare(data, progress=True)
    assert table["mean_p"].equals(compare(counts, replicate=SLIDE if used else None)["mean_p"])
    said = capsys.readouterr().err
    assert (f"replicates from the annotation {used!r}" in said) == bool(used)
    assert ("replicates" in table.attrs["input"]["used"]) == bool(used)
    assert (f"were not used: {mentioned}" in said) == bool(mentioned)
    assert compare(data, replicate="none")["mean_p"].equals(compare(counts)["mean_p"])
