import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from txkin import InputError
from txkin.reading.elapsed import elapsed, unit_in


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        ("minutes", "minute"),
        ("Time (min)", "minute"),
        ("time_h", "hour"),
        ("TimeInSeconds", "second"),
        ("t [s]", "second"),
        ("days after induction", "day"),
        ("time", None),
        ("Time_index", None),
        ("vitamin D", None),
        ("hours and minutes", None),
    ],
)
def test_a_heading_gives_its_unit(heading, unit):
    assert unit_in(heading) == unit


@pytest.mark.parametrize(
    ("labels", "name", "times", "unit"),
    [
        (["0", "30min", "1.5 h", "2 Hours", "−10 min"], None, [0, 30, 90, 120, -10], "minute"),
        (["0", "30 min", "2"], "hours", [0, 0.5, 2], "hour"),
        (["t0", "t=5", "7,5", None], "time", [0, 5, 7.5, np.nan], None),
        (["0.1 h", "6 min", "6'"], None, [6, 6, 6], "minute"),
        (pd.to_timedelta([0, 90], "s"), None, [0, 1.5], "minute"),
    ],
)
def test_times_as_people_write_them(labels, name, times, unit):
    found = elapsed(pd.Series(labels, name=name))
    np.testing.assert_equal(found, (times, unit))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["0", "control"], "'control' is not a number"),
        (["0:00", "0:30"], "not a number"),
        (["0", "1,440"], "not a number"),
        ([0, np.inf], "not a number"),
        (["0", "30", "1 h"], "30 has no unit"),
        ("minutes", "one time per cell"),
        ([[0, 1], [2, 3]], "one time per cell"),
    ],
)
def test_what_is_no_time_is_refused(labels, message):
    with pytest.raises(InputError, match=message):
        elapsed(labels)


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.lists(st.tuples(st.integers(0, 5000), st.sampled_from(["s", " min", "h"])), min_size=1))
def test_a_time_is_the_same_in_any_unit(pairs):
    seconds = [n * {"s": 1, " min": 60, "h": 3600}[unit] for n, unit in pairs]
    np.testing.assert_allclose(elapsed([f"{n}{unit}" for n, unit in pairs], "second")[0], seconds)
