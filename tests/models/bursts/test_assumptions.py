import numpy as np
import pytest
from scipy import special, stats

import txkin
from txkin import InputError
from txkin.models.bursts import assumptions, catalogue
from txkin.models.bursts.catalogue.silent import Silent
from txkin.models.bursts.catalogue.two_state import TwoState
from txkin.models.bursts.charts import LogChart
from txkin.models.bursts.quantities import K_ON, Parameter, R

RATES = {"k_on": 1.0, "k_off": 3.0, "r": 30.0}
COUNTS = txkin.telegraph.rvs(**RATES, size=300, random_state=0)


class Feedback(TwoState):
    """Each mRNA slows transcription, to r / (1 + m / 5)."""

    name = "feedback"

    def log_table(self, query, values):
        m = np.arange(max(2000, query.m[-1] + 1))
        logs = np.log(5 * values["r"])[:, None] * m - special.gammaln([m + 1, m + 5]).sum(axis=0)
        return special.log_softmax(logs, axis=1)[:, query.m]


class Binomial(TwoState):
    """Its mean is in proportion to r, but half as much is not a thinning of it."""

    def log_table(self, query, values):
        mean = self.moments(values)[0][:, None]
        return stats.nbinom.logpmf(query.m, mean, 0.5)


class Bursty(txkin.Model):
    """A right model that is unlike the catalogue's: its transcription is a burst size."""

    name, words, derived = "bursty", "instant bursts", ()
    parameters = (K_ON, Parameter("b", "b", "burst size", "mRNAs", centre=5.0, transcribes=True))

    def log_table(self, query, values):
        n, b = query.copies * values["k_on"][:, None], values["b"][:, None]
        ways = -special.betaln(n, query.m + 1) - np.log(n + query.m)
        return ways + query.m * np.log(b) - (n + query.m) * np.log1p(b)

    def moments(self, values):
        return values["k_on"] * values["b"], 1 / values["k_on"]

    def bursts(self, values):
        return {}

    def activity(self, values, copies, rng):
        return rng.gamma(copies * values["k_on"], values["b"])


def changed(base=TwoState, **members):
    return type("Mine", (base,), members)()


def table(self, query, values):
    return TwoState.log_table(self, query, values)


def one_copy(self, query, values):
    return table(self, query._replace(copies=1), values)


def renormalised(self, query, values):
    return special.log_softmax(table(self, query, values), axis=1)


def halved(self, query, values):
    return table(self, query, values | {"r": values["r"] / 2})


def in_place(self, query, values):
    values["r"] /= 2
    return table(self, query, values)


def no_decay(self, wanted, history):
    phases = [values | {"decay": np.ones(1)} for values in history.phases]
    return TwoState.log_course(self, wanted, history._replace(phases=phases))


def always_at_rest(self, wanted, history):
    return TwoState.log_course(self, wanted, history._replace(start="steady"))


def overflowing(self, query, values):
    return table(self, query, values) + (values["k_on"] > 1e4)[:, None]


class Stretched(LogChart):
    def log_volume(self, x):
        return x[:, 0]


@pytest.mark.parametrize(
    "model",
    [
        *catalogue.names(),
        Bursty(),
        txkin.Scheme({("a", "b"): "k", ("b", "c"): 2.0, ("c", "a"): "j"}, {"b": "r", "c": "s"}),
        txkin.Scheme({}, {"on": "r"}),
    ],
    ids=str,
)
def test_right_models_pass(model):
    assert txkin.check_model(model) is None


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (Feedback(), "proportional to its rates of transcription"),
        (Binomial(), "same as detecting half"),
        (changed(txkin.Model), "must set `name`"),
        (changed(parameters=(K_ON, K_ON, R)), "used twice"),
        (changed(parameters=(K_ON,)), "No parameter is marked"),
        (changed(log_table=lambda *a: table(*a)[0]), "a row for each"),
        (changed(log_table=lambda *a: table(*a) - 0.1), "sum to 0.9048"),
        (changed(log_table=renormalised), "which other counts"),
        (changed(log_table=in_place), "changes the values"),
        (changed(log_table=halved), "`moments` gives a mean"),
        (changed(log_table=halved), "`activity` simulates other counts"),
        (changed(log_table=halved), "contains_two_state = False"),
        (changed(log_table=one_copy), "twice the mean"),
        (changed(log_table=overflowing), "extreme values"),
        (changed(activity=lambda s, v, _, rng: TwoState.activity(s, v, 1, rng)), "2 gene copies"),
        (changed(activity=txkin.Model.activity), "simulation met NotImplementedError"),
        (changed(bursts=lambda s, v: {}), "does not return burst_size"),
        (changed(bursts=lambda s, v: TwoState.bursts(s, v) | {"burst_size": 2}), "must halve"),
        (changed(swaps=(("k_on", "k_off"),)), "swapping them"),
        (changed(work=lambda *_: 0), "`work`"),
        (changed(Silent, chart=lambda *_, **__: TwoState().chart()), "a coordinate for each"),
        (changed(chart=lambda s, **_: LogChart(s.parameters, lambda v: v["r"])), "`mean_axis`"),
        (changed(chart=lambda s, **_: Stretched(s.parameters, s._mean)), "`log_volume`"),
        (changed(log_course=no_decay), "any unit of time"),
        (changed(log_course=always_at_rest), "as soon as they are made"),
        (TwoState, "an instance"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_broken_assumption_is_named(model, fault):
    with pytest.raises(InputError, match=fault):
        txkin.check_model(model)


@pytest.mark.parametrize(
    "use",
    [
        lambda model: txkin.fit(COUNTS, model=model),
        lambda model: txkin.fit_groups(COUNTS, np.arange(300) % 2, model=model),
        lambda model: txkin.fit_genes(np.array([COUNTS, COUNTS]), model=model),
        lambda model: txkin.fit_response(COUNTS, np.arange(300) % 6, model=model),
        lambda model: model.rvs(10, **RATES),
        lambda model: model.mean(**RATES),
        lambda model: model.var(**RATES),
    ],
)
def test_feedback_is_refused_wherever_it_would_be_wrong(use):
    model = Feedback()
    for _ in range(2):
        with pytest.raises(InputError, match="feedback model would give wrong results"):
            use(model)
    assert model.pmf(np.arange(100), **RATES).sum() == pytest.approx(1)


def test_a_model_is_refused_only_for_the_use_that_it_gets_wrong():
    model = changed(log_table=one_copy, activity=txkin.Model.activity)
    options = {"rivals": False, "posterior": False}
    assert txkin.fit(COUNTS, model=model, **options).max_log_likelihood == pytest.approx(
        txkin.fit(COUNTS, **options).max_log_likelihood, abs=0.01
    )
    with pytest.raises(InputError, match="twice the mean"):
        txkin.fit(COUNTS, model=model, copies=2, **options)
    with pytest.raises(InputError, match="any unit of time"):
        txkin.fit_response(COUNTS, np.arange(300) % 6, model=changed(log_course=no_decay))


def test_a_model_with_other_moments_does_not_inherit_the_two_state_chart():
    def moments(self, values):
        return TwoState.moments(self, values | {"r": values["r"] / 2})

    options = {"rivals": False, "posterior": False}
    own = txkin.fit(COUNTS, model=changed(log_table=halved, moments=moments), **options)
    assert own.mle["r"] == pytest.approx(2 * txkin.fit(COUNTS, **options).mle["r"], rel=0.02)


def test_a_burst_size_that_transcribes_grows_with_the_cell():
    rng = np.random.default_rng(0)
    size = rng.choice([0.5, 2.0], 2000)
    counts = Bursty().rvs(None, rng, k_on=2, b=4 * size)
    options = {"size": size, "relative_size": True, "rivals": False, "posterior": False}
    found = txkin.fit(counts, model=Bursty(), **options).mle
    assert (found["k_on"], found["b"]) == pytest.approx((2, 4), rel=0.15)


def test_a_model_of_ones_own_is_tested_once_and_ours_never(monkeypatch):
    tested = []
    monkeypatch.setattr(assumptions, "require", lambda model, use: tested.append(model))
    own = Bursty()
    for _ in range(2):
        own.mean(k_on=1, b=2)
        for name in catalogue.names():
            txkin.model(name).require("fit")
    assert tested == [own]
