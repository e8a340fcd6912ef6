import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from txkin.plots import marks
from txkin.plots.bursts import intervals


def test_an_end_that_is_open_or_too_far_out_gets_an_arrow_and_no_dot():
    ax = Figure().add_subplot()
    rows = [(2, 1, 4), (1e9, 3, np.inf), (1, 0, 2), (np.nan,) * 3, (9, 2, 1e7), (1, 1e-10, 1e12)]
    intervals.intervals(ax, rows)
    drawn = [(x.get_marker(), *x.get_ydata()) for x in ax.lines if x.get_label() != "_range"]
    assert drawn == [("o", 0), (">", 1), ("<", 2), (">", 4)]
    assert [(text.get_text(), text.get_position()[1]) for text in ax.texts] == [("cannot tell", 5)]
    assert ax.get_xlim()[1] < 100


@pytest.mark.parametrize("fold", [1.05, 3, 40, 1e-3, 1e6])
def test_folds_have_a_tick_at_one_and_only_their_own_marks_are_explained(fold):
    ax = Figure().add_subplot()
    change = {"fold": fold, "low": fold / 1.02, "high": fold * 1.02, "shown": [fold > 2]}
    intervals.folds(ax, pd.DataFrame(change))
    assert 1 in ax.get_xticks() and len(ax.get_xticks()) > 1
    assert ("*" in marks(ax.figure)) == (fold > 2)
    assert "arrow" not in marks(ax.figure) and "†" not in marks(ax.figure)
