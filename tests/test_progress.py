import io
import sys
import time

import pytest

from txkin import progress


@pytest.mark.parametrize("terminal", [True, False])
def test_only_a_terminal_has_its_line_rewritten(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_DELAY", 0.01)
    monkeypatch.setattr(progress, "_PACE", 0.01)
    with progress.stages(True) as announce:
        for stage in ("Reading", "Fitting"):
            announce(stage)
            deadline = time.monotonic() + 20
            while f"{stage}… 00:" not in stream.getvalue():
                assert time.monotonic() < deadline
                time.sleep(0.01)
    assert ("\r" in stream.getvalue(), "\n" in stream.getvalue()) == (terminal, not terminal)
