"""A search must not climb the error of an approximation."""

import numpy as np
import pytest

from txkin.inference.engine.accuracy import Approximate
from txkin.inference.engine.trials import Trial, settle


class Bumpy(Approximate):
    """A parabola that peaks at 0, with a false peak at 1 that each refinement cuts tenfold."""

    def __init__(self, bump, reach=np.inf):
        super().__init__()
        self.bump, self.reach, self.level = bump, reach, 0

    def at(self, x, level):
        ll = -(x[:, 0] ** 2) + self.bump * 0.1**level * np.exp(-((x[:, 0] - 1) ** 2))
        return np.where((x[:, 0] > self.reach) & (level > 0), -np.inf, ll)

    def __call__(self, x, dataset):
        return self.at(x, self.level), x

    def can_refine(self, dataset):
        return np.full(len(dataset), self.level < 9)

    def finer(self, x, dataset):
        return self.at(x, self.level + 1)

    def refine(self, datasets):
        self.level += 1


@pytest.mark.parametrize("reach", [np.inf, 0.5])
def test_a_false_peak_is_refined_away_even_where_the_check_cannot_follow(reach):
    (point,) = settle(Bumpy(50, reach), [Trial(0, np.array([0.2]))])
    assert abs(point.ll) < 0.01 and abs(point.x[0]) < 0.01


def test_an_error_too_small_to_matter_costs_no_refinement():
    likelihood = Bumpy(0.002)
    settle(likelihood, [Trial(0, np.array([0.2]))])
    assert likelihood.level == 0
