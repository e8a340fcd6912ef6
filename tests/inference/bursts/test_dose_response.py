"""A series of doses: the mean's curve against SciPy and simulation, the rates, and the answer."""

import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import study_doses
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from study_doses import DOSES, hill

import txkin
from txkin import InputError
from txkin.cli.main import main
from txkin.inference.bursts.analysis import dose_response
from txkin.inference.bursts.data.experiment import experiment
from txkin.inference.bursts.data.sample import Sample

RATES = {"k_on": 1.0, "k_off": 20.0, "r": 150.0}
QUICK = {"rivals": False, "posterior": False, "changes": "none"}


def curve_of(counts, paired=False, **labels):
    rows = experiment(counts, **labels)
    doses = np.unique(rows.dose)
    return dose_response.fit(
        doses, None, [Sample(rows.rows(rows.dose == d)) for d in doses], paired
    )


def simulated(fold=4, shape=None, tuned="r", **design):
    rng = np.random.default_rng(0)
    counts, labels = study_doses.cells(RATES, tuned, fold, shape or hill(10, 1), rng, **design)
    return counts, labels | {"dose": pd.Series(labels["dose"], name="drug (nM)")}


def answer(result):
    text = str(result)
    assert len(text.splitlines()) <= 30
    assert sum(isinstance(part, pd.DataFrame) for part in result.brief().parts()) == 1
    assert not {"nan", "inf", "undefined", "∞"} & set(result.details().split())
    json.dumps(result.to_dict(), allow_nan=False)
    plt.close(txkin.plots.dose_figure(result))
    return " ".join(text.split())


@pytest.fixture(scope="module")
def dusp1():
    return txkin.datasets.load("dusp1_doses").query("minutes == 75 and 'G' <= replicate <= 'I'")


def test_dusp1_has_the_curve_and_profile_intervals_of_plain_least_squares(dusp1):
    found = curve_of(dusp1["nuclear"], True, dose=dusp1["dose_nM"], replicate=dusp1["replicate"])
    assert [found.max_fold.mle, found.ec50.mle, found.hill.mle] == pytest.approx(
        [3.5, 3.9, 1], 0.02
    )
    slides = dusp1.groupby(["dose_nM", "replicate"])["nuclear"].mean().reset_index()

    def squares(place, value):
        def residuals(free):
            fold, ec50, slope = np.insert(free, place, value)
            shape = np.log1p((fold - 1) / (1 + (ec50 / slides["dose_nM"]) ** slope))
            rest = np.log(slides["nuclear"]) - shape
            return rest - rest.groupby(slides["replicate"]).transform("mean")

        starts = (np.delete([3.5, 3, slope], place) for slope in (1, 15))
        bounds = np.delete([[1, 0.01, 0.2], [50, 1e3, 20]], place, axis=1)
        return min(2 * optimize.least_squares(residuals, x, bounds=bounds).cost for x in starts)

    least, df = squares(0, found.max_fold.mle), len(slides) - 6
    ends = [(0, found.max_fold[1:]), (1, found.ec50[1:]), (2, found.hill[1:2])]
    ratios = [(squares(i, end) / least - 1) * df for i, own in ends for end in own]
    # The slides' weights differ a little with their cells, and here they are equal.
    assert ratios == pytest.approx([stats.f.ppf(0.95, 1, df)] * 5, rel=0.05)
    assert found.hill.profile_high == np.inf and squares(2, 20) / least - 1 < ratios[0] / df


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.sampled_from([0.1, 0.4, 3, 20]), st.floats(-0.3, 1.3), st.floats(0.8, 2), st.integers(-9, 6)
)
def test_exact_means_give_back_their_curve_in_any_unit(fold, log_ec50, slope, power):
    doses = np.tile([0, *np.logspace(-2, 3, 8)], 2)
    means = 3000 * (1 + (fold - 1) * hill(10**log_ec50, slope)(doses))
    labels = {"dose": doses * 10.0**power, "replicate": np.repeat([1, 2], 9), "frequency": 100}
    found = curve_of(means.round(), **labels)
    assert found.shape == ("rising" if fold > 1 else "falling")
    truth = [fold, 10 ** (log_ec50 + power), slope]
    assert [found.max_fold.mle, found.ec50.mle, found.hill.mle] == pytest.approx(truth, 0.02, 0)
    assert found.curve(doses * 10.0**power) == pytest.approx(means, rel=0.005)


def test_the_test_of_trend_holds_its_level():
    rng = np.random.default_rng(0)
    labels = {"dose": np.tile(DOSES, 3), "replicate": np.repeat([1, 2, 3], 6), "frequency": 100}
    p = [curve_of(rng.lognormal(6, 0.15, 18).round(), **labels).p_value for _ in range(150)]
    # The bound is nearly exact for small p, so it is checked from both sides.
    assert stats.binomtest(int(np.sum(np.less(p, 0.2))), len(p), 0.2).pvalue > 0.01


def test_paired_days_take_their_own_levels_out():
    days = np.repeat([1, 2, 4], 6)
    means = 500 * days * (1 + hill(5, 1)(np.tile(DOSES, 3)))
    labels = {"dose": np.tile(DOSES, 3), "replicate": days, "frequency": 100}
    assert curve_of(means.round(), **labels).shape == "no trend"
    assert curve_of(means.round(), True, **labels).ec50.mle == pytest.approx(5, rel=0.02)


def test_the_defaults_name_the_rate_that_is_tuned():
    counts, labels = simulated(tuned="k_on", each=300)
    result = txkin.fit_groups(counts, **labels, posterior=False)
    assert list(result.fits) == ["0 nM", "0.1 nM", "1 nM", "10 nM", "100 nM", "1,000 nM"]
    assert result.changed == ["k_on"]
    assert "the dose tunes switching on (k_on)." in answer(result)
    row = result.changes.query("parameter == 'k_on'").squeeze()
    assert row["group"] == "1,000 nM" and row["low"] < 4 < row["high"]
    assert "Hill curve" in result.methods() and "Holm" not in result.methods()


@pytest.mark.parametrize(
    ("design", "shape", "said"),
    [
        ({"fold": 0.2}, "falling", "falls with the dose"),
        ({"fold": 1}, "no trend", "no significant trend"),
        ({"fold": 30, "shape": hill(5000, 1)}, "rising", "do not reach a plateau"),
        ({"fold": 8, "shape": hill(0.02, 1)}, "rising", "Even 0.1 nM may give over half"),
        ({"fold": 8, "shape": study_doses.bell(None)}, "non-monotonic", "rises and then falls"),
        ({"fold": 10, "replicates": 1}, "rising", "with no replicates"),
        ({"doses": DOSES[[1, 3, 5]]}, "rising", "only bounds"),
    ],
)
def test_the_answer_says_what_shape_the_response_has(design, shape, said):
    counts, labels = simulated(**design)
    result = txkin.fit_groups(counts, **labels, **QUICK)
    found = result.to_dict()["dose_response"]
    assert found["shape"] == shape and said in answer(result)
    if "plateau" in said:
        assert found["ec50"]["profile_high"] is found["max_fold"]["profile_high"] is None
        assert "higher doses, such as 10,000 nM" in answer(result)
    if shape in ("no trend", "non-monotonic"):
        assert set(found["ec50"].values()) == {None}


def test_a_gene_that_is_off_without_the_drug_has_only_a_least_fold():
    counts, labels = simulated(fold=20, shape=hill(10, 2))
    counts = np.where(labels["dose"] < 1, 0, counts)
    result = txkin.fit_groups(counts, **labels, rivals=False, posterior=False)
    assert result.reference == "0 nM" and result.dose_response.max_fold.profile_high == np.inf
    assert "to at least" in answer(result) and result.mechanism
    nothing = txkin.fit_groups(0 * counts, **labels, posterior=False)
    assert "No cell holds any mRNA" in answer(nothing)


def test_sizes_and_copies_do_not_pass_for_a_response():
    rng, dose = np.random.default_rng(0), DOSES.repeat(300)
    size = rng.lognormal(0, 0.2, len(dose)) * (1 + hill(10, 1)(dose))
    copies = 1 + (rng.random(len(dose)) < 0.2 + 0.6 * hill(10, 1)(dose))
    counts, labels = rng.poisson(5 * size * copies), {"replicate": np.arange(len(dose)) % 3}
    assert curve_of(counts, dose=dose, **labels).shape == "rising"
    found = curve_of(counts, dose=dose, size=size, copies=copies, **labels)
    assert found.shape == "no trend"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dose": [0, 1] * 6}, "3 doses or more"),
        ({"dose": [0, 1, 2] * 4, "groups": ["a", "b"] * 6}, "not both"),
        ({"dose": [0, 1, 2] * 4, "reference": 1}, "lowest dose is the reference"),
    ],
)
def test_what_is_no_series_of_doses_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        txkin.fit_groups(range(12), **options)


def test_times_are_not_pooled_and_resting_cells_are_kept():
    path = txkin.datasets.path("dusp1_doses")
    with pytest.raises(InputError, match=r"11 times.*'minutes=75'.*txkin response"):
        txkin.read_counts(path, "nuclear", dose="dose_nM")
    rows = txkin.read_counts(path, "nuclear", dose="dose_nM", where="minutes=75")
    assert len(rows) == len(pd.read_csv(path).query("minutes in (0, 75)"))
    assert "untreated cells at time 0 are kept" in str(rows.attrs["input"])
    treated = txkin.read_counts(path, "nuclear", dose="dose_nM", where=["minutes=75", "dose_nM>0"])
    assert treated["dose"].min() == 0.001


def test_untreated_cells_of_the_chosen_time_are_used_alone(tmp_path):
    path = tmp_path / "cells.csv"
    path.write_text("dose,time,mrna\nDMSO,0,7\nDMSO,2h,0\n1,2h,2\n2,2h,3\n")
    assert txkin.read_counts(path, "mrna", dose="dose", where="time=2h")["count"].max() == 3


def test_two_cell_lines_are_not_pooled(tmp_path):
    counts, labels = simulated()
    line = np.where(np.arange(len(counts)) // 100 % 2, "HeLa", "U2OS")
    table = pd.DataFrame({"mrna": counts * (1 + (line == "HeLa")), "line": line} | labels)
    table.to_csv(tmp_path / "cells.csv", index=False)
    with pytest.raises(InputError, match="column 'line' divides the cells"):
        txkin.read_counts(tmp_path / "cells.csv", "mrna", dose="dose")


@pytest.mark.parametrize("genes", [["up"], ["up", "flat", "down"]])
def test_the_command_fits_histograms_and_leads_its_report_with_the_curve(genes, tmp_path, capsys):
    tables = []
    for gene, fold in zip(genes, (6, 1, 0.2), strict=False):
        counts, labels = simulated(fold)
        tables.append(pd.DataFrame({"gene": gene, "mrna": counts} | labels))
    table = pd.concat(tables).value_counts().rename("cells").reset_index()
    table.rename(columns={"dose": "dex_uM"}).to_csv(tmp_path / "cells.csv", index=False)
    options = "--column mrna --frequency cells --dose dex_uM --no-rivals --no-posterior --jobs 1"
    options += " --gene gene" * (len(genes) > 1) + " --changes none --figure-format png"
    main(["fit", str(tmp_path / "cells.csv"), "--out", str(tmp_path / "out"), *options.split()])
    data = json.loads((tmp_path / "out" / "summary.json").read_text())
    found = (data["genes"]["up"] if len(genes) > 1 else data)["dose_response"]
    assert found["ec50"]["profile_low"] < 10 < (found["ec50"]["profile_high"] or np.inf)
    assert found["unit"] == "µM" and found["p_value"] < 1e-4
    assert (tmp_path / "out" / "doses.png").exists()
    said = " ".join(capsys.readouterr().out.split())
    assert ("rises for 1 (up) and falls for 1 (down)" if len(genes) > 1 else "rises with") in said
