"""Dilution by growth, against cells that are followed through their divisions."""

import numpy as np
import pandas as pd
import pytest

import txkin
from txkin import InputError
from txkin.cli.main import main

LABEL, PAST = 4, 150


def dividing(half_life, doubling, rng, cells=1500):
    """New and old molecules, with times in hours. Bursts come in proportion to a cell's volume."""
    age = -doubling * np.log2(1 - rng.random(cells) / 2)
    cell = np.arange(cells).repeat(rng.poisson(0.8 * PAST, cells))
    ago = rng.uniform(0, PAST, len(cell))
    divisions, age_then = np.divmod(age[cell] - ago, doubling)
    sizes = (rng.geometric(1 / 5, len(cell)) - 1) * (
        rng.uniform(0, 2, len(cell)) < 2 ** (age_then / doubling)
    )
    inherited = rng.binomial(sizes, 2.0**divisions)
    left = rng.binomial(inherited, 2 ** (-ago / half_life))
    return [np.bincount(cell, left * own, cells) for own in (ago < LABEL, ago >= LABEL)]


def fit(new, old=None, **options):
    usual = {"labelled": "4h", "size": None, "rivals": False, "per": "hour", "jobs": 1}
    return txkin.fit_genes(
        np.array(new), old=None if old is None else np.array(old), **usual | options
    )


@pytest.fixture(scope="module")
def molecules():
    rng = np.random.default_rng(0)
    return list(zip(*(dividing(life, 20, rng) for life in (24, 3, np.inf)), strict=True))


def test_a_doubling_time_gives_back_the_half_life_and_changes_no_other_rate(molecules):
    plain, grown = fit(*molecules), fit(*molecules, doubling_time="20h")
    assert plain["half_life"].tolist() == pytest.approx([120 / 11, 60 / 23, 20], rel=0.06)
    assert grown["half_life"][:2].tolist() == pytest.approx([24, 3], rel=0.12)
    assert (grown["half_life_low"][:2] < [24, 3]).all()
    assert (grown["half_life_high"][:2] > [24, 3]).all()
    assert grown["half_life_low"][2] > 100 and grown["half_life_high"][2] == np.inf
    assert grown["total_loss"].tolist() == plain["decay"].tolist()
    same = [name for name in plain if not name.startswith(("decay", "half_life"))]
    assert grown[same].equals(plain[same])
    for table, said in ((plain, "includes dilution by growth"), (grown, "not counting dilution")):
        (sentence,) = (s for s in txkin.overview(table).brief().verdict if "half-life" in s)
        assert said in sentence
    assert "includes dilution by growth" in plain.attrs["findings"]["growth"]


def test_a_loss_slower_than_growth_leaves_both_ends_open(molecules):
    table = fit(*molecules, doubling_time="5h")
    assert table.loc[0, ["half_life_low", "half_life_high"]].tolist() == [0, np.inf]
    assert "too slow for that doubling time in 2 genes" in table.attrs["findings"]["growth"]
    assert "too long to measure" in str(txkin.overview(table))


@pytest.mark.parametrize("labelled", ["4h", None])
def test_a_given_half_life_and_growth_add_up(molecules, labelled):
    new = molecules[0][:1]
    both = fit(new, half_life="30h", doubling_time="20h", labelled=labelled)
    summed = fit(new, half_life="12h", labelled=labelled)
    for name in ("k_on", "burst_size", "lifetime_seconds"):
        assert both[name][0] == pytest.approx(summed[name][0], rel=1e-4)
    assert not labelled or both["half_life"][0] == pytest.approx(30)


def test_slower_growth_does_not_pass_for_slower_decay():
    rng = np.random.default_rng(1)
    genes = [np.hstack([dividing(12, 10, rng), dividing(life, 40, rng)]) for life in (12, 4)]
    new, old = zip(*genes, strict=True)
    groups = np.repeat(["fast", "slow"], 1500)
    plain = fit(new, old, groups=groups)
    assert plain["decay_fold_high"][0] < 0.7
    assert "counting dilution by growth" in " ".join(txkin.overview(plain).brief().verdict)
    table = fit(new, old, groups=groups, doubling_time={"slow": "40h", "fast": "10h"})
    assert (table["decay_fold_low"] < [1, 3]).all() and (table["decay_fold_high"] > [1, 3]).all()
    assert (table["decay_fold_high"] < 1.5 * table["decay_fold_low"]).all()
    assert (table["decay_q"] < 0.05).tolist() == [False, True]


def test_the_fold_over_a_stable_mrna_is_a_bound():
    rng = np.random.default_rng(2)
    new, old = np.hstack([dividing(np.inf, 20, rng), dividing(5, 20, rng)])[:, None]
    row = fit(new, old, groups=np.repeat(["a", "b"], 1500), doubling_time="20h").iloc[0]
    assert row["decay_fold_low"] > 10 and row["decay_fold_high"] == np.inf and row["decay_p"] < 1e-6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"doubling_time": "20h", "labelled": None, "per": None}, "needs --labelled"),
        ({"doubling_time": "20", "half_life": "2h"}, "doubling time cannot be read"),
        ({"doubling_time": {"a": "20h"}, "half_life": "2h"}, "one for each of the groups"),
    ],
)
def test_a_doubling_time_that_cannot_be_used_is_refused(molecules, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(molecules[0], **options)


def test_the_command_takes_a_doubling_time(molecules, tmp_path, capsys):
    for name, counts in zip(("new", "old"), molecules, strict=True):
        frame = pd.DataFrame(np.array(counts, int), ["a", "b", "c"]).add_prefix("cell")
        frame.to_csv(tmp_path / f"{name}.csv")
    new, old, out = (str(tmp_path / f"{name}.csv") for name in ("new", "old", "out"))
    options = "--labelled 4h --doubling-time 20h --per hour --size none --no-rivals --jobs 1"
    main(["genes", new, "--old", old, "--out", out, *options.split()])
    assert pd.read_csv(out)["half_life"][0] == pytest.approx(24, rel=0.12)
    assert "not counting dilution" in " ".join(capsys.readouterr().out.split())
