"""Doses, as people write them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import txkin
from txkin.inference.bursts.data.experiment import experiment
from txkin.reading.doses import doses


@pytest.mark.parametrize(
    ("heading", "written", "values", "unit"),
    [
        ("dose", [0, 0.1, 1e-3], [0, 0.1, 0.001], None),
        ("dose_nM", ["0", "1e-3", "10"], [0, 0.001, 10], "nM"),
        ("Dex (µM)", ["vehicle", "100 nM", "1"], [0, 0.1, 1], "µM"),
        ("serum", ["1", "2"], [1, 2], None),
        ("doseuM", ["1", "2"], [1, 2], "µM"),
        ("dose", ["DMSO", "10 nM", "1 µM", "1uM", "0.1 μM"], [0, 10, 1000, 1000, 100], "nM"),
        ("dose", ["Untreated", "control", "Vehicle (DMSO)", "0", "2mM"], [0, 0, 0, 0, 2], "mM"),
        ("dose", ["0,1", "0,001", "10"], [0.1, 0.001, 10], None),
        ("dose", ["0.1 nM", "1,000 nM", "10 000 nM"], [0.1, 1000, 10000], "nM"),
        ("dose", ["mock", "Dex-10nM", "Dex-1uM"], [0, 10, 1000], "nM"),
        ("dose", ["IL6 1 ng/ml", "IL6 0.1 µg/mL", "IL6 1 mg/L"], [1, 100, 1000], "ng/mL"),
        ("egf_ng_per_ml", ["1", "1 ug/ml"], [1, 1000], "ng/mL"),
        ("NaCl [M]", ["0.2", "400 mmol/l"], [0.2, 0.4], "M"),
        ("galactose (%)", ["0.05", "2%"], [0.05, 2], "%"),
        ("light", ["0", "5 lux", "50 lux"], [0, 5, 50], "lux"),
    ],
)
def test_doses_are_read_in_one_unit(heading, written, values, unit):
    found, named = doses(pd.Series(written, name=heading))
    assert (found.tolist(), named) == (values, unit)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (["1", "-9"], "row 2: the dose '-9' is negative"),
        (["1 nM", "−1 nM"], "is negative"),
        (["1", "high"], "'high' is not a number"),
        (["1", ""], "row 2: the dose is missing"),
        ([1, np.nan], "row 2: the dose is missing"),
        ([1, None], "row 2: the dose is missing"),
        ([1, np.inf], "is not a number"),
        (["1", "1e300"], "too far from 1"),
        (["1", "10 nM"], "has no unit"),
        (["1 nM", "1 ng/ml"], "cannot be converted"),
        (["Dex 1 nM", "Cort 10 nM"], "in more than its amount"),
        (["10", "1,000"], "ambiguous"),
        *(
            ([text], "is not a number")
            for text in ("1/2 nM", "1-10 nM", "10^-9 M", "10⁻⁹ M", "10²", "<5 nM", "0p5nM")
        ),
    ],
)
def test_a_doubtful_dose_is_refused_with_its_cause(written, cause):
    with pytest.raises(txkin.InputError, match=cause):
        doses(written)


def test_logarithms_of_doses_are_refused():
    with pytest.raises(txkin.InputError, match="logarithms"):
        doses(pd.Series([0, 1, 2], name="log10(dose)"))


@given(st.lists(st.tuples(st.integers(1, 999), st.integers(0, 3)), min_size=1), st.booleans())
def test_the_unit_in_which_a_dose_is_written_does_not_matter(amounts, spaced):
    units = ["pM", "nM", "µM", "mM"]
    written = [f"{number}{' ' * spaced}{units[i]}" for number, i in amounts]
    found, _ = doses(pd.Series(written, name="dose (pM)"))
    assert found.tolist() == [number * 1000**i for number, i in amounts]


@given(st.lists(st.text("0123456789.,-e nMµ%/gl", max_size=8), min_size=1, max_size=3))
def test_any_text_is_a_dose_or_is_refused(written):
    try:
        found, _ = doses(written)
    except txkin.InputError:
        return
    assert np.all(np.isfinite(found) & (found >= 0))


def test_a_file_gives_doses_with_times_and_replicates():
    path = txkin.datasets.path("dusp1_doses")
    rows = txkin.read_counts(path, "nuclear", dose="dose_nM", time="minutes")
    table = txkin.datasets.cells("dusp1_doses")
    assert rows["dose"].tolist() == table["dose_nM"].tolist()
    assert rows["replicate"].tolist() == table["replicate"].tolist()
    assert (rows.attrs["dose_unit"], rows.attrs["time_unit"]) == ("nM", "minute")


def test_a_file_names_the_line_of_a_bad_dose(tmp_path):
    path = tmp_path / "doses.csv"
    path.write_text("dose;mrna\nDMSO;0\n0,5 nM;3\n-1 nM;2\n")
    with pytest.raises(txkin.InputError, match=r"line 4, column 'dose'.* negative"):
        txkin.read_counts(path, dose="dose")


def test_an_experiment_keeps_the_doses_of_its_rows():
    whole = experiment([1, 2, 3], dose=["vehicle", "1 µM", "10 nM"])
    part = whole.rows(np.array([False, True, True]))
    assert (part.dose.tolist(), part.dose_unit) == ([1000, 10], "nM")
    with pytest.raises(txkin.InputError, match="2 doses for 3 counts"):
        experiment([1, 2, 3], dose=[0, 1])
