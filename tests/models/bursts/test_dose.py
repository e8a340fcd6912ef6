"""The Hill curve."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from txkin.models.bursts.dose import saturation


@given(st.floats(0, 1e3), st.floats(1e-3, 1e3), st.floats(0.1, 10))
def test_it_is_the_hill_curve(dose, ec50, hill):
    expected = dose**hill / (dose**hill + ec50**hill)
    assert saturation(dose, ec50, hill) == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_extreme_values_give_its_limits():
    ec50 = np.array([0, 1e-300, 1, 1e300, np.inf])
    assert saturation([[0], [1]], ec50, 1e300).tolist() == [[0] * 5, [1, 1, 0.5, 0, 0]]
    assert saturation([0, 1, 2, 3], 2, np.inf).tolist() == [0, 0, 0.5, 1]
    assert saturation([0, 5], 2, 0).tolist() == [0, 0.5]
