import json

import numpy as np
import pandas as pd
import pytest
import xarray

import txkin
from txkin.cli.main import main


@pytest.fixture
def fit(capsys):
    def run(*arguments, code=0):
        assert main(["fit", *map(str, arguments)]) == code
        out, err = capsys.readouterr()
        return err if code else json.loads(out) if "--json" in arguments else out

    return run


@pytest.fixture
def cells(tmp_path):
    rng = np.random.default_rng(0)
    treated = np.arange(600) % 2
    area = rng.uniform(200, 400, 600) * (1 + treated)
    frame = pd.DataFrame({"group": np.where(treated, "../$x_$", "=SUM(A1)"), "area": area})
    frame["mrna"] = rng.poisson(area / 100 * rng.gamma(1 + 2 * treated, 2))
    frame.to_csv(tmp_path / "cells.csv", index=False)
    return frame, tmp_path / "cells.csv"


def test_json_is_the_python_result_and_out_holds_everything(fit, cells, tmp_path):
    frame, file = cells
    shown = fit(file, "--seed", 4, "--half-life", "2h", "--json", "--out", out := tmp_path / "a b")
    result = txkin.fit(frame["mrna"], seed=4, half_life="2h")
    assert shown == json.loads((out / "summary.json").read_text())
    account = txkin.read_counts(file).attrs["input"]
    assert shown == result.to_dict() | {"input": account}
    assert str(account) in (out / "summary.txt").read_text(encoding="utf-8")
    assert pd.read_csv(out / "summary.csv")["median"].tolist() == pytest.approx(
        result.summary()["median"].tolist()
    )
    with xarray.open_datatree(out / "posterior.nc", engine="h5netcdf") as tree:
        assert tree["posterior"]["k_on"].dims == ("chain", "draw")
        assert float(tree["posterior"]["k_on"].median()) == shown["parameters"]["k_on"]["median"]
    assert {png.stem for png in out.glob("*.png")} == {"fit", "profiles", "posterior", "ranges"}


@pytest.mark.parametrize(
    ("model", "ll"), [("independent", -11889.480), ("synchronised", -11913.977)]
)
def test_copy_numbers_reach_the_reference_likelihood(fit, model, ll):
    file = txkin.datasets.path("yeast_gal10_counts")
    shown = fit(file, "--frequency", "cells", "--copies", "copies", "--copy-model", model, "--json")
    assert shown["max_log_likelihood"] == pytest.approx(ll, abs=0.002)


def test_area_leaves_out_the_middle_class(fit, cells):
    shown = fit(cells[1], "--area", "area", "--prior", "thermodynamic", "--json")
    # Powell's CDF at ages 1/3 ± 0.1.
    middle = 2 * (2 ** (0.1 - 1 / 3) - 2 ** (-0.1 - 1 / 3))
    assert shown["n_missing"] == pytest.approx(600 * middle, abs=1.5)
    assert shown["prior"] == "thermodynamic"


def test_larger_cells_in_one_group_do_not_pass_for_larger_bursts(fit, cells):
    shown = fit(
        cells[1], "--by", "group", "--size", "area", "--size-power", 1, "--no-rivals", "--json"
    )
    assert list(shown["groups"]) == ["=SUM(A1)", "../$x_$"]
    _, frequency, size, *_ = shown["changes"]
    assert 1 < frequency["low"] < 3 < frequency["high"]
    assert size["low"] < 1 < size["high"]
    treated = cells[0].assign(size=cells[0]["area"] / cells[0]["area"].mean())[1::2]
    alone = txkin.fit(
        treated["mrna"], size=treated["size"], relative_size=True, posterior=False, rivals=False
    )
    burst_size = shown["groups"]["../$x_$"]["parameters"]["burst_size"]["mle"]
    assert burst_size == pytest.approx(alone.mle["burst_size"], rel=1e-3)


def test_groups_that_cannot_be_fitted_still_get_their_files(fit, tmp_path):
    rows = [f"=SUM(A1),{m}" for m in [0] * 50] + [f"../$x_$,{m}" for m in [4, 5, 5, 6, 5, 4, 6, 5]]
    (file := tmp_path / "few.csv").write_text("\n".join(["g,m", *rows, "empty,NA"]))
    out = tmp_path / "out"
    assert "Poisson" in fit(file, "--by", "g", "--out", out, "--details", "--group-figures")
    groups = pd.read_csv(out / "summary.csv")["group"].unique().tolist()
    assert groups == ["'=SUM(A1)", "../$x_$", "empty"]
    assert (out / "groups.png").exists() and (out / "group-2-_x_" / "ranges.png").exists()
    assert {entry.name for entry in tmp_path.iterdir()} == {"few.csv", "out"}


def test_the_input_is_never_overwritten(fit, tmp_path):
    (file := tmp_path / "summary.csv").write_text("0\n0\n0\n")
    assert "is an input" in fit(file, "--out", tmp_path, code=2)
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["0\n0\n0\n"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--lifetime", "3"], "its unit"),
        (["--seed", "-1"], "seed"),
        (["--by", "group", "--reference", "x"], "no group 'x'"),
        (["--reference", "x"], "--by"),
    ],
)
def test_bad_options(fit, cells, options, message):
    assert message in fit(cells[1], *options, code=2)


def test_results_left_by_an_earlier_fit_are_named(tmp_path, capsys):
    (tmp_path / "zeros.txt").write_text("0\n" * 9)
    (tmp_path / "posterior.nc").write_text("earlier")
    assert main(["fit", str(tmp_path / "zeros.txt"), "--out", str(tmp_path)]) == 0
    assert "earlier fit, not this one: posterior.nc." in capsys.readouterr().err
    assert (tmp_path / "posterior.nc").read_text() == "earlier"


def test_a_histogram_gives_the_fit_of_its_cells_and_says_what_was_read(fit, cells, capsys):
    frame = cells[0].assign(area=cells[0]["area"].round(-2))
    frame.to_csv(cells[1], index=False)
    frame.value_counts().to_csv(histogram := cells[1].with_name("histogram.csv"))
    options = ["--column", "mrna", "--size", "area", "--size-power", "1", "--no-rivals", "--json"]
    expected = fit(cells[1], *options)
    assert main(["fit", str(histogram), "--frequency", "count", *options]) == 0
    out, err = capsys.readouterr()
    assert "600 cells" in err and "Pooled cells that differ in: 'group'" in err
    for key in ("max_log_likelihood", "goodness_of_fit", "n_cells", "mean"):
        assert json.loads(out)[key] == pytest.approx(expected[key])
    burst_size = json.loads(out)["parameters"]["burst_size"]["mle"]
    assert burst_size == pytest.approx(expected["parameters"]["burst_size"]["mle"], rel=1e-3)


def test_the_reference_may_be_typed_in_another_unicode_form(fit, tmp_path):
    (file := tmp_path / "few.csv").write_text("g,m\na,0\ne\u0301,0\n", encoding="utf-8")
    shown = fit(file, "--by", "g", "--reference", "\u00e9", "--json")
    assert shown["changes"][0]["reference"] == "e\u0301"
