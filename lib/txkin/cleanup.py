"""What must be undone however a command ends: scratch folders, and processes that it started.

A ``finally`` clause is not enough, because a command that is stopped never unwinds: it may be
deep in compiled code. So each such thing is also listed here, for `abandon`.
"""

import contextlib
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

#: Hold this through steps that must all happen or none, and `abandon` waits for them.
uninterrupted = threading.RLock()

_pending: list[Callable[[], object]] = []


@contextlib.contextmanager
def afterwards(undo: Callable[[], object]) -> Iterator[None]:
    """Call ``undo`` when the block ends, or when the process is stopped inside it."""
    _pending.append(undo)
    try:
        yield
    finally:
        with uninterrupted:
            _pending.remove(undo)
            undo()


@contextlib.contextmanager
def scratch_folder(parent: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a new folder in ``parent``, and remove it afterwards.

    `tempfile` makes only private folders, and on Windows a file that is moved out of one stays
    unreadable to everyone else.
    """
    folder = parent / f".txkin-{os.urandom(6).hex()}"
    with afterwards(lambda: _remove(folder)):
        with uninterrupted:
            folder.mkdir(mode=0o700 if private else 0o777)
        yield folder


def abandon() -> None:
    """Undo everything, newest first, and let nothing more begin. The process must then exit."""
    uninterrupted.acquire()
    for undo in reversed(_pending):
        with contextlib.suppress(OSError):
            undo()


def _remove(folder: Path) -> None:
    for _ in range(5):  # Another thread may still be adding files.
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
