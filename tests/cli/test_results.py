"""Neither a reader who leaves nor a full disk costs more than it must."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes and limits")


@pytest.fixture
def commands(tmp_path):
    rng, time = np.random.default_rng(0), np.arange(0, 24, 4)
    np.savetxt(tmp_path / "cells.txt", rng.negative_binomial(2, 0.2, 300))
    course = pd.DataFrame({"time": time, "a": rng.uniform(1, 2, 6), "b": rng.uniform(1, 2, 6)})
    course.to_csv(tmp_path / "course.csv", index=False)
    genes = ["--regulator", "a", "--target", "b", "--live-points", "30"]
    out = ["--out", tmp_path / "out"]
    return {
        "fit": ["fit", tmp_path / "cells.txt", *out],
        "hidden-tf": ["hidden-tf", tmp_path / "course.csv", *genes, *out],
    }


@pytest.mark.parametrize("command", ["fit", "hidden-tf"])
def test_files_are_written_although_nobody_reads_the_output(commands, command, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-u", "-m", "txkin", *commands[command]]
    subprocess.run(line, stdout=writer, stderr=writer)
    os.close(writer)
    assert "Read " in (tmp_path / "out" / "summary.txt").read_text(encoding="utf-8")


def test_a_full_disk_names_the_file_and_the_result_is_still_printed(commands, tmp_path):
    # The figures are smaller than this, and the chains larger.
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))"
    script = f"{limit}; import sys; from txkin.cli.main import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", script, *commands["fit"]], capture_output=True)
    assert done.returncode == 2
    assert os.fsencode(tmp_path / "out" / "posterior.nc") in done.stderr
    assert b"mRNAs in a burst" in done.stdout
    assert not (tmp_path / "out").exists()
