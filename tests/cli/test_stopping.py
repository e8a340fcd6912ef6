import contextlib
import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="POSIX signals")

# A command that, halfway through writing a folder, enters a compiled loop with no end.
ENDLESS = """
import sys
import numba
from txkin import writing
from txkin.cli import chapters, main

@numba.njit("float64(float64)", nogil=True)
def spin(x):
    while x != 2:
        x = 4 * x * (1 - x)
    return x

def run(_):
    with writing.whole_folder("out") as draft:
        (draft / "half").touch()
        open("ready", "w").close()
        spin(0.3)

chapters.run = run
sys.argv[1:] = ["chapters"]
sys.exit(main.main())
"""
# A command that shows its progress where processes are spawned, as they are on macOS.
SPAWNING = """
import multiprocessing, sys, time
import numba
from txkin import progress
from txkin.cli import chapters, main, options

def run(_):
    sys.stderr.isatty = lambda: True
    with options.compile_notice(), progress.stages(True):
        numba.njit(lambda: 1)()
        open("ready", "w").close()
        time.sleep(60)

multiprocessing.set_start_method("spawn")
chapters.run = run
sys.argv[1:] = ["chapters"]
sys.exit(main.main())
"""
CHAPTER = """# %%
import os, pathlib, time
pathlib.Path("pid").write_text(str(os.getpid()))
os.rename("pid", "ready")
time.sleep(60)
"""


@contextlib.contextmanager
def started(arguments, folder, ignoring=()):
    def set_signals():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN if number in ignoring else signal.SIG_DFL)

    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=set_signals,
    ) as process:
        try:
            while not (folder / "ready").exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            time.sleep(0.2)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129)])
def test_a_signal_ends_compiled_code_and_leaves_no_scratch(tmp_path, name, code):
    with started(["-c", ENDLESS], tmp_path) as process:
        process.send_signal(getattr(signal, name))
        assert process.wait(2) == code
        assert process.stderr.read() == "txkin: interrupted.\n"
    assert os.listdir(tmp_path) == ["ready"]


def test_a_stopped_command_leaks_no_semaphore(tmp_path):
    with started(["-c", SPAWNING], tmp_path) as process:
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("txkin: interrupted.\n")


def test_a_command_under_nohup_outlives_its_terminal(tmp_path):
    with started(["-c", ENDLESS], tmp_path, ignoring=[signal.SIGHUP]) as process:
        process.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)


@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_stopped_report_leaves_no_kernel_and_no_folder(tmp_path_factory, name, code):
    folder = tmp_path_factory.mktemp("t")  # Short enough to hold the kernel's sockets.
    (folder / "slow.py").write_text(CHAPTER)
    with started(["-m", "txkin", "run", "slow.py", "--out", "r.html"], folder) as process:
        process.send_signal(getattr(signal, name))
        assert process.wait(2) == code
        with pytest.raises(ProcessLookupError):
            os.kill(int((folder / "ready").read_text()), 0)
    assert sorted(os.listdir(folder)) == ["ready", "slow.py"]
