import numpy as np
import pandas as pd
import pytest

import txkin

T = np.repeat(np.arange(0, 24, 4), 3)
AMOUNTS = np.random.default_rng(0).lognormal(0, 1, T.size)
LOGS = {"log2": np.log2(AMOUNTS), "ln": np.log(AMOUNTS), "ct": 25 - np.log2(AMOUNTS)}


def read(columns, noise="log", **options):
    frame = pd.DataFrame({"gene": "g", **columns})
    return txkin.read_time_course(frame, **options).series("g", noise).relative()


def assert_same(found, expected):
    for field in ("time", "mean", "n", "scatter"):
        np.testing.assert_allclose(getattr(found, field), getattr(expected, field), atol=1e-9)


@pytest.mark.parametrize("noise", ["log", "linear"])
@pytest.mark.parametrize("kind", LOGS)
def test_logarithms_give_the_series_of_their_amounts(kind, noise):
    found = read({"time": T, "value": LOGS[kind]}, noise, values=kind)
    assert_same(found, read({"time": T, "value": AMOUNTS}, noise))


@pytest.mark.parametrize("headings", [("mean", "sd"), ("mean_log", "sd_log")])
@pytest.mark.parametrize("kind", LOGS)
def test_a_summary_of_logarithms_gives_the_series_of_its_samples(kind, headings):
    logs = LOGS[kind].reshape(-1, 3)
    summary = dict(zip(headings, (logs.mean(axis=1), logs.std(axis=1, ddof=1)), strict=True))
    found = read({"time": T[::3], **summary, "replicates": 3}, values=kind)
    assert_same(found, read({"time": T, "value": AMOUNTS}))


def test_amounts_that_are_called_logarithms_are_refused():
    with pytest.raises(txkin.InputError, match="Leave that out for plain amounts"):
        read({"time": T, "value": 1000 * AMOUNTS}, values="log2")


def test_logarithms_that_are_taken_for_amounts_point_to_the_option():
    with pytest.raises(txkin.InputError, match="--values log2"):
        read({"time": T, "value": LOGS["log2"]})
