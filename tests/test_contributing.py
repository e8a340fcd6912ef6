"""The worked example of CONTRIBUTING.md: a new model is one file, and nothing else changes."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import txkin
from txkin.cli.main import main
from txkin.models.bursts import catalogue

GUIDE = (Path(__file__).parents[1] / "CONTRIBUTING.md").read_text(encoding="utf-8")
(SOURCE,) = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
TRUTH = {"k_on": 2, "k_off": 1, "r": 15, "dim": 0.3, "level": 0.1}


@pytest.fixture
def model(tmp_path, monkeypatch):
    (tmp_path / "dim_cells.py").write_text(SOURCE, encoding="utf-8")
    monkeypatch.setattr(catalogue, "__path__", [*catalogue.__path__, str(tmp_path)])
    yield txkin.model("dim-cells")
    del sys.modules[f"{catalogue.__name__}.dim_cells"]


def test_the_example_is_short_and_consistent(model):
    assert len(SOURCE.splitlines()) <= 50
    txkin.check_model(model)
    m = np.arange(80)
    p = model.pmf(m, **TRUTH)
    assert (p @ m, p @ m**2 - (p @ m) ** 2) == pytest.approx(
        (model.mean(**TRUTH), model.var(**TRUTH))
    )
    seen = np.bincount(model.rvs(20_000, 0, **TRUTH))
    chi2, bins = txkin.pearson(seen, 20_000 * p)
    assert stats.chi2.sf(chi2, bins - 1) > 1e-4


def test_the_command_fits_it_with_everything_that_other_models_have(model, tmp_path, capsys):
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, 0.1, 2000)
    size /= size.mean()
    counts = model.rvs(None, rng, copies=2, **TRUTH | {"r": 15 * size})
    pd.DataFrame({"mrna": counts, "area": size}).to_csv(file := tmp_path / "cells.csv", index=False)
    options = "--column mrna --size area --size-power 1 --copies 2 --model dim-cells --json --out"
    assert main(["fit", str(file), *options.split(), str(tmp_path / "out")]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert (shown["model"], shown["better_model"], shown["converged"]) == (
        "dim-cells",
        "dim-cells",
        True,
    )
    assert shown["goodness_of_fit"]["p_value"] > 1e-3
    for name in ("r", "dim", "level"):
        row = shown["parameters"][name]
        assert (
            abs(row["mle"] - TRUTH[name]) < row["profile_high"] - row["profile_low"] < TRUTH[name]
        )
        assert row["profile_low"] < row["median"] < row["profile_high"]
    written = {entry.name for entry in (tmp_path / "out").iterdir()}
    assert {"fit.png", "ranges.png", "posterior.png", "posterior.nc", "report.html"} <= written
