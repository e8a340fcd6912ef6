"""A line on standard error that shows what a long job is doing, and that it is still alive."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator

from tqdm import tqdm

#: Names the stage that a job has reached.
Announce = Callable[[str], None]

# A job that ends sooner than this, in seconds, shows nothing.
_DELAY = 1.5
# Seconds between updates of a line that is rewritten, and the most between lines of a log.
_PACE, _SLOWEST = 0.5, 60.0


class _Line(tqdm):
    """A line with a lock for threads alone.

    tqdm's own lock is a semaphore of `multiprocessing`, which a stopped command would leak.
    """


_Line.set_lock(threading.RLock())


def silent(stage: str) -> None:
    """Announce nothing."""


def make_way() -> contextlib.AbstractContextManager[None]:
    """Returns a context in which a message can be written without running into the line."""
    return _Line.external_write_mode(sys.stderr)


@contextlib.contextmanager
def stages(shown: bool) -> Iterator[Announce]:
    """Yields a function that names the current stage, which is shown beside the time so far.

    A thread keeps the clock running, since one call of compiled code can take many seconds.
    """
    if not shown:
        yield silent
        return
    done, current, start = threading.Event(), "Working", time.monotonic()

    def announce(stage: str) -> None:
        nonlocal current
        current = stage

    def rewrite() -> None:
        with _Line(bar_format="{desc}… {elapsed}", delay=_DELAY, miniters=0, leave=False) as line:
            while not done.wait(_PACE):
                line.set_description_str(current, refresh=False)
                line.update(0)

    def log() -> None:
        # A file keeps every line, so they come ever more seldom.
        pause = _DELAY
        while not done.wait(pause):
            with contextlib.suppress(OSError):
                sys.stderr.write(f"{current}… {tqdm.format_interval(time.monotonic() - start)}\n")
                sys.stderr.flush()
            pause = min(2 * pause, _SLOWEST)

    # A notebook is no terminal, but can rewrite a line too.
    on_screen = sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
    clock = threading.Thread(target=rewrite if on_screen else log, daemon=True)
    clock.start()
    try:
        yield announce
    finally:
        done.set()
        clock.join()
