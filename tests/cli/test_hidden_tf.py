import json

import numba
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import txkin
from txkin.cli.main import main

KNOWN, CHILD = "$x_$", "=SUM(A1)"
GENES = ["--regulator", KNOWN, "--target", CHILD]


@pytest.fixture
def course(tmp_path):
    rng, t = np.random.default_rng(0), np.repeat(np.arange(0, 24, 4), 2)
    levels = rng.lognormal(0, 0.3, (2, len(t)))
    path = tmp_path / "course.csv"
    pd.DataFrame({"time": t, KNOWN: levels[0], CHILD: levels[1]}).to_csv(path, index=False)
    return path


def test_the_command_and_the_function_agree_whatever_the_threads(course, tmp_path, capsys):
    out = tmp_path / "new folder"
    options = ["--seed", "3", "--live-points", "30", "--jobs", "2", "--json", "--out", str(out)]
    assert main(["hidden-tf", str(course), *GENES, *options]) == 0
    printed = capsys.readouterr()
    found = json.loads(printed.out)
    assert found == txkin.hidden_tf(course, KNOWN, CHILD, seed=3, live_points=30, jobs=1).to_dict()
    assert found == json.loads((out / "summary.json").read_text(encoding="utf-8"))
    assert found["input"]["counts"] == {"genes": 2, "times": 6, "replicates": 2, "samples": 24}
    account = printed.err[printed.err.index("Read ") :].splitlines()[0]
    assert "6 times (0 h to 20 h)" in account
    assert account in (out / "summary.txt").read_text(encoding="utf-8")
    assert "Dropped the 48 h period" in printed.err
    assert "\r" not in printed.err
    assert list(found["log_evidence"]) == [
        "constant",
        "regulator_only",
        "regulator_delayed",
        "activator",
        "repressor",
    ]
    assert (found["verdict"], found["fits"], found["candidates"]) == ("constant", True, [])
    assert (found["needs_hidden_tf"], found["sign"]) == (False, "undetermined")
    band = pd.read_csv(out / "hidden_factor.csv").query("model == 'repressor'")
    assert band.time.tolist() == found["repressor"]["time"] == [0, 4, 8, 12, 16, 20]
    np.testing.assert_allclose(band.low, found["repressor"]["low"])
    assert len(list(out.glob("*.png"))) == len(list(out.glob("*.pdf"))) == 3
    report = BeautifulSoup((out / "report.html").read_text(encoding="utf-8"), "html.parser")
    assert report.select_one(".finding").text.startswith("There is no sign of a hidden factor")
    assert [link["href"] for link in report.select("figure a")] == [
        "fits.pdf",
        "evidence.pdf",
        "hidden_factor.pdf",
    ]


def test_the_regulators_limits_logarithms_and_candidates_reach_the_function(tmp_path, capsys):
    rng, t = np.random.default_rng(0), np.arange(0, 24, 3)
    genes = dict(zip((KNOWN, CHILD, "$y_$", "z"), rng.normal(25, 0.3, (4, len(t))), strict=True))
    path, out = tmp_path / "cycles.csv", tmp_path / "out"
    pd.DataFrame({"time": t, **genes}).to_csv(path, index=False)
    options = {"max_delay": 2, "max_hill": 1.5, "regulator_sign": "repressor", "values": "ct"}
    options |= {"live_points": 20, "jobs": 1}
    typed = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert main(["hidden-tf", str(path), *GENES, *typed, "--candidates", "--out", str(out)]) == 0
    printed = capsys.readouterr()
    assert "qPCR cycles" in printed.err
    assert "None of the other measured genes" in " ".join(printed.out.split())
    assert len(printed.out.splitlines()) <= 30
    found = txkin.hidden_tf(path, KNOWN, CHILD, candidates=["z", "$y_$"], **options)
    written = pd.read_csv(out / "candidates.csv")
    pd.testing.assert_frame_equal(written, found.candidates)
    assert found["regulator_delayed"].draws().delay.max() <= 2
    assert (out / "candidates.png").exists()


def test_the_command_says_when_it_compiles(course, monkeypatch, capsys):
    def compile_and_stop(*_, **__):
        numba.njit(lambda: 1)()
        raise txkin.InputError("Far enough.")

    monkeypatch.setattr("txkin.inference.rhythms.hidden.fitting.evidences", compile_and_stop)
    assert main(["hidden-tf", str(course), *GENES]) == 2
    assert "Compiling for this machine" in capsys.readouterr().err


def test_bad_input_exits_with_2_and_writes_nothing(course, tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["hidden-tf", str(course), *GENES[:3], "nope", "--out", str(out)]) == 2
    assert "has no gene 'nope'" in capsys.readouterr().err
    assert not out.exists()
    assert main(["hidden-tf", str(course), *GENES, "--out", str(course)]) == 2
    assert "is an input" in capsys.readouterr().err
