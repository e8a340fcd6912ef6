import numpy as np
import pandas as pd
import pytest

from txkin.observations.splits import find_split

GROUP = np.repeat([0, 1], 600)
DAY = np.tile(np.repeat([1, 2, 3], 200), 2)
DAY_MEANS = np.array([[30, 14, 21], [21, 20, 14]])[GROUP, DAY - 1]


def bursty(rng, mean):
    return rng.negative_binomial(2, 2 / (2 + mean))


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("column", [DAY, DAY - 1, DAY + 3 * GROUP, np.array(list("-xyz"))[DAY]])
def test_samples_are_found_whatever_their_labels_and_order(column, shuffled):
    rng = np.random.default_rng(0)
    order = rng.permutation(1200) if shuffled else np.arange(1200)
    split = find_split(column[order], bursty(rng, DAY_MEANS)[order], GROUP[order])
    assert DAY_MEANS[order][list(split.rows)].tolist() == [14, 30]
    assert split.means == pytest.approx((14, 30), rel=0.15)


def test_a_histogram_is_judged_as_its_cells_are():
    cells = pd.DataFrame({"g": GROUP, "d": DAY, "m": bursty(np.random.default_rng(0), DAY_MEANS)})
    rows = cells.groupby(["g", "d", "m"], as_index=False).size()
    expected = find_split(cells["d"], cells["m"], cells["g"])
    found = find_split(rows["d"], rows["m"], rows["g"], rows["size"])
    assert np.log(found.p_value) == pytest.approx(np.log(expected.p_value))


@pytest.mark.parametrize("in_order", [False, True])
def test_a_number_of_transcription_sites_is_a_measurement(in_order):
    rng = np.random.default_rng(0)
    sites = rng.poisson(1 + GROUP)
    counts = bursty(rng, 5 + np.where(GROUP, 2, 15) * sites)
    order = np.argsort(sites) if in_order else np.arange(1200)
    assert find_split(sites[order], counts[order], GROUP[order]) is None


def test_a_class_of_size_is_a_measurement():
    rng = np.random.default_rng(0)
    large = rng.random(1200) < 0.4 + 0.2 * GROUP
    counts = bursty(rng, (10 + 20 * GROUP) * (1 + large))
    assert find_split(np.where(large, "large", "small"), counts, GROUP) is None


@pytest.mark.parametrize(
    ("shares", "folds"), [((0.5, 0.5), (2, 9)), ((0.2, 0.8), (1, 4))], ids=["ranks", "shares"]
)
def test_a_flag_on_active_cells_is_a_measurement(shares, folds):
    rng = np.random.default_rng(0)
    active = rng.random(1200) < np.take(shares, GROUP)
    counts = bursty(rng, np.where(active, 5 * np.take(folds, GROUP), 5))
    assert find_split(np.where(active, "yes", "no"), counts, GROUP) is None


def test_the_p_value_of_a_meaningless_column_is_uniform():
    rng = np.random.default_rng(0)
    found = [find_split(DAY, bursty(rng, 1 + 9 * GROUP), GROUP, level=0.2) for _ in range(100)]
    assert 8 <= sum(split is not None for split in found) <= 32


@pytest.mark.parametrize("counts", [np.zeros(1200), np.full(1200, 7), np.full(1200, np.nan)])
def test_counts_that_do_not_vary_are_not_split(counts):
    assert find_split(DAY, counts, GROUP) is None
