import json

import numpy as np
import pandas as pd
import pytest
import xarray

import txkin
from txkin.cli.main import main

QUICK = ("--protocol", "block", "--no-rivals", "--no-posterior")


@pytest.fixture
def command(capsys):
    def run(*arguments, code=0):
        assert main(list(map(str, arguments))) == code
        out, err = capsys.readouterr()
        return err if code else json.loads(out) if "--json" in arguments else out

    return run


@pytest.fixture(scope="module")
def frame():
    minutes = np.repeat([0, 15, 30, 60, 120], 80)
    gene = txkin.Transient({"k_on": 0.08, "k_off": 1, "r": 4, "decay": 0.03}, {5: {"r": 0.3}})
    return pd.DataFrame({"minutes": minutes, "mrna": gene.rvs(minutes, 0)})


@pytest.fixture
def file(frame, tmp_path):
    frame.to_csv(tmp_path / "cells.csv", index=False)
    return tmp_path / "cells.csv"


def test_json_is_the_python_result_and_out_holds_everything(command, frame, file, tmp_path):
    options = "--time", "minutes", "--protocol", "block", "--seed", 3, "--title", "<b>$x$"
    shown = command("response", file, *options, "--json", "--out", out := tmp_path / "out")
    result = txkin.fit_response(frame["mrna"], frame["minutes"], "block", seed=3)
    assert shown == json.loads((out / "summary.json").read_text())
    assert shown.pop("input")["counts"] == {"cells": 400, "times": 5}
    assert shown == result.to_dict()
    assert pd.read_csv(out / "times.csv")["time"].tolist() == [0, 15, 30, 60, 120]
    assert pd.read_csv(out / "mechanisms.csv")["mechanism"].tolist() == ["r", "none"]
    units = pd.read_csv(out / "summary.csv", index_col="parameter")["unit"]
    assert (units["decay"], units["half_life"]) == ("per minute", "minutes")
    with xarray.open_datatree(out / "posterior.nc") as tree:
        np.testing.assert_allclose(
            tree["posterior"]["delay"].to_numpy().ravel(), result.posterior.draws["delay"]
        )
    report = (out / "report.html").read_text(encoding="utf-8")
    assert (report.count("<img"), "&lt;b&gt;$x$" in report) == (2, True)
    assert {"moments.pdf", "distributions.png"} < {path.name for path in out.iterdir()}


def test_other_layouts_give_the_same_result(command, frame, file, tmp_path):
    clean = command("response", file, "--time", "minutes", *QUICK, "--json")["parameters"]
    text = frame["minutes"].map(lambda t: f"{t // 60} h" if t >= 60 else f"{t} min")
    mixed = pd.DataFrame({"Time": text, "mRNA": frame["mrna"]}).sample(frac=1, random_state=0)
    (tmp_path / "mixed.txt").write_text("Experiment 4\n\n" + mixed.to_csv(sep=";", index=False))
    frame.value_counts().rename("cells").to_csv(tmp_path / "histogram.csv")
    for minutes, own in frame.groupby("minutes"):
        own["mrna"].to_csv(tmp_path / f"{minutes}min.csv", index=False)
    for arguments in (
        (tmp_path / "mixed.txt", "--time", "time"),
        (tmp_path / "histogram.csv", "--time", "minutes", "--frequency", "cells"),
        (*tmp_path.glob("*min.csv"), "--time", "file"),
    ):
        found = command("response", *arguments, *QUICK, "--json")["parameters"]
        assert found == clean


def test_a_unit_can_be_given_but_cannot_contradict_the_table(command, frame, file):
    assert "in minutes" in command(
        "response", file, "--time", "minutes", "--time-unit", "hour", code=2
    )
    frame.rename(columns={"minutes": "time"}).to_csv(file, index=False)
    options = "--time", "time", "--time-unit", "minute", "--per", "hour", *QUICK, "--json"
    assert command("response", file, *options)["times"][-1]["time"] == 2


def test_a_column_of_replicates_is_found(command, frame, file):
    frame.assign(replicate=np.arange(400) % 2).to_csv(file, index=False)
    shown = command("response", file, "--time", "minutes", *QUICK, "--json")
    assert (shown["n_replicates"], shown["input"]["counts"]["replicates"]) == (2, 2)


def test_faults_in_the_table_are_named(command, frame, file):
    frame.assign(gene=["MYC", "FOS"] * 200).to_csv(file, index=False)
    assert "with --gene, or pick one with --where 'gene=MYC'" in command(
        "response", file, "--time", "minutes", code=2
    )
    frame.replace({"minutes": {0: "DMSO"}}).to_csv(file, index=False)
    assert "line 2, column 'minutes': the time 'DMSO'" in command(
        "response", file, "--time", "minutes", code=2
    )


def test_fit_by_times_says_what_it_assumes(command, frame, file, tmp_path):
    options = "--column", "mrna", "--no-rivals", "--no-posterior"
    said = " ".join(command("fit", file, "--by", "minutes", *options).split())
    assert "txkin response fits the whole course" in said
    frame.rename(columns={"minutes": "dose"}).to_csv(file, index=False)
    assert "txkin response" not in command("fit", file, "--by", "dose", *options)


def test_conditions_a_signal_and_a_half_life_reach_the_fit(command, frame, tmp_path):
    both = pd.concat([frame.assign(drug="a"), frame.assign(drug="$b$")])
    both.to_csv(file := tmp_path / "cells.csv", index=False)
    (signal := tmp_path / "signal.csv").write_text("time,level\n0,1\n5 min,1\n10 min,3\n2 h,3\n")
    options = "--by", "drug", "--signal", signal, "--half-life", "0.5h", "--changes", "r"
    options += "--no-rivals", "--no-posterior", "--json", "--out", (out := tmp_path / "out")
    shown = command("response", file, "--time", "minutes", *options)
    assert (shown["protocol"], set(shown["groups"])) == ("signal", {"a", "$b$"})
    assert shown["resting_half_life"] == pytest.approx(30) and shown["difference"]["p_value"] > 0.9
    assert set(pd.read_csv(out / "times.csv")["group"]) == {"a", "$b$"}
    assert "do not respond significantly differently" in (out / "report.html").read_text()


def test_a_long_table_of_blocks_is_one_command(command, frame, tmp_path):
    two = frame[frame["minutes"].isin([0, 30])]
    pd.concat([two.assign(gene="MYC"), two.assign(gene="FOS")]).to_csv(
        file := tmp_path / "long.csv", index=False
    )
    options = "--time", "minutes", "--gene", "gene", *QUICK, "--out", (out := tmp_path / "out")
    said = " ".join(command("response", file, *options).split())
    assert "falls after the block for 2 of 2 genes" in said and "immediate and complete" in said
    lives = pd.read_csv(out / "summary.csv").query("parameter == 'half_life'")["mle"]
    means = two.groupby("minutes")["mrna"].mean()
    np.testing.assert_allclose(lives, [30 / np.log2(means[0] / means[30])] * 2, rtol=0.02)
    assert (out / "genes.pdf").exists()
