"""Deliver a result so that nothing which goes wrong with one copy of it costs another."""

import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, cast

if TYPE_CHECKING:
    from txkin.words.layout import Shown


def printed(result: "Shown", details: bool, out: str | None, option: str = "--out") -> str:
    """Returns the short answer, which ends by saying where to find more; or else the details."""
    if details:
        return result.details()
    report = os.path.join(out, "report.html") if out else f"{option} DIR for a report with figures"
    return result.answer(f"More: --details, or {report}.")


def deliver(text: str, write: Callable[[Path], None], out: str | None, *sources: str) -> list[str]:
    """Print at once, since figures take time, and then write the files.

    Args:
        text: What to print.
        write: Fills the folder that it is given.
        out: Where that folder belongs, or None to write no files.
        sources: The inputs, which must not be replaced.

    Returns:
        The names of the files and folders that were put in `out`.
    """
    from txkin import writing

    names = []
    try:
        print(text, flush=True)
    finally:
        # A reader such as `head` may have left, which must not cost the files.
        if out:
            with writing.whole_folder(out, sources) as folder:
                write(folder)
                names = sorted(entry.name for entry in folder.iterdir())
    return names


def optional_messages() -> contextlib.AbstractContextManager[object]:
    """Returns a context in which work goes on although nobody reads standard error any more."""
    return contextlib.redirect_stderr(cast(TextIO, _Unheard(sys.stderr)))


class _Unheard:
    """A stream that drops what it cannot deliver."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with contextlib.suppress(BrokenPipeError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._stream.flush()
