import numpy as np
import pytest

from txkin.inference.rhythms.hidden.candidates import Candidate
from txkin.inference.rhythms.hidden.evidence import pool
from txkin.inference.rhythms.hidden.nested import Run
from txkin.inference.rhythms.hidden.preparation import candidate_models, set_up
from txkin.inference.rhythms.hidden.verdict import Evidence
from txkin.inference.rhythms.result import HiddenTF
from txkin.observations.series import Series


def result(values, converged=True, candidates=()):
    t = np.arange(0, 48.0, 4)
    wave = Series.from_values("<b>x</b>", t, 2 + np.cos(t * np.pi / 12), "log")
    setup, rng = set_up(wave, wave), np.random.default_rng(0)
    evidence = {
        name: Evidence(value, 0.2, rng.standard_normal((50, problem.ndim)), 2, converged)
        for (name, problem), value in zip(setup.models.items(), values, strict=True)
    }
    model = candidate_models(setup, wave)["activator"]
    ranking = [
        Candidate(
            f"g{i}", "activator", model, Evidence(value, 0.2, np.zeros((1, model.ndim)), 1, True)
        )
        for i, value in enumerate(candidates)
    ]
    return HiddenTF(setup, evidence, ranking=ranking)


@pytest.mark.parametrize(
    ("values", "verdict", "sign"),
    [
        ((0, 2.9, 1, 2, 1), "constant", "undetermined"),
        ((9, 0, 0, 11.9, 1), "constant", "undetermined"),
        ((0, 5, 4, 7.9, 1), "regulator_suffices", "undetermined"),
        ((0, 1, 9, 2, 1), "regulator_suffices", "undetermined"),
        ((0, 5, 17.1, 20, 1), "delay_or_factor", "undetermined"),
        ((0, 5, 40, 20, 1), "delay_or_factor", "undetermined"),
        ((0, 5, 4, 8.1, 3.2), "hidden_factor", "undetermined"),
        ((0, 5, 4, 8.1, 3.0), "hidden_factor", "activator"),
        ((0, 5, 16.9, 9, 20), "hidden_factor", "repressor"),
    ],
)
def test_verdicts_follow_the_thresholds(values, verdict, sign):
    found = result(values).to_dict()
    assert (found["verdict"], found["sign"]) == (verdict, sign)
    assert found["needs_hidden_tf"] == (verdict == "hidden_factor")
    assert found["gain"] == pytest.approx(max(values[3:]) - max(values[:3]))
    assert found["fits"] is None


def test_a_near_tie_is_called_one():
    assert "as tied" in " ".join(result((0, 5, 5, 8.1, 8)).cautions())
    assert "as tied" not in " ".join(result((0, 5, 5, 20, 20)).cautions())


def test_a_failure_to_converge_is_in_the_verdicts_own_sentence():
    assert "NOT CONVERGED" in result((0, 5, 5, 20, 20), converged=False).brief().verdict[0]


def test_a_genes_name_stays_text():
    assert "<b>" not in result((0, 5, 5, 20, 20))._repr_html_()


@pytest.mark.parametrize(
    ("candidates", "phrase", "said"),
    [
        ((25, 23, 10), "cannot be told apart from g1 as an activator.", True),
        ((25, 20, 10), "cannot be told apart", False),
        ((16, 10), "No candidate does as well as a hidden factor", True),
        ((18, 10), "No candidate does as well", False),
        ((9, 0), "No measured gene is shown", False),
        ((9, 0, 0, 0), "No measured gene is shown", True),
    ],
)
def test_what_is_said_of_candidates(candidates, phrase, said):
    assert (phrase in " ".join(result((0, 5, 5, 20, 20), candidates=candidates).naming())) == said


def test_runs_that_disagree_widen_the_error():
    def pooled(a, b):
        return pool([Run(value, 0.2, np.zeros((1, 2)), True) for value in (a, b)])

    assert pooled(1, 1.1).error == pytest.approx(0.2 / 2**0.5)
    assert pooled(1, 3).error == pytest.approx(1)
    assert pooled(1, 1.1).converged
    assert not pooled(1, 3).converged
