"""Results on disk: written whole or not at all, and never over an input."""

import contextlib
import csv
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from txkin import cleanup
from txkin.errors import InputError
from txkin.jsonable import jsonable
from txkin.locations import StrPath

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


# What a spreadsheet would run as a formula. A signed number is harmless.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?!\d*\.?\d+$)")
_TABBED = re.compile(r"\.(tsv|tab)(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)


class _Move(NamedTuple):
    """A finished draft, where it belongs, and what the user calls that place."""

    draft: Path
    place: Path
    name: StrPath


class _Batch(NamedTuple):
    """The scratch folders of files that belong together, and the drafts that are finished."""

    drafts: contextlib.ExitStack
    moves: list[_Move]


_batch: ContextVar[_Batch | None] = ContextVar("batch", default=None)


def check_output(path: StrPath, inputs: Iterable[StrPath] = (), *, folder: bool = False) -> Path:
    """Returns the path, or refuses one that cannot or must not be written. Call it early."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if target.exists():
        # Comparing files, not names, sees through links and letter case.
        if any(target.samefile(name) for source in inputs for name in _readings(source)):
            raise InputError(f"{path} is an input. Choose another name for the output.")
        if not (target.is_dir() if folder else target.is_file()):
            kind = "folder" if folder else "regular file"
            raise InputError(f"Cannot write {path}: it exists and is not a {kind}.")
    home = _nearest_existing(target if folder else target.parent)
    if not home.is_dir():
        raise InputError(f"Cannot write {path}: {home} is not a folder.")
    if not os.access(home, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: there is no permission to write in {home}.")
    return target


@contextlib.contextmanager
def together() -> Iterator[_Batch]:
    """Hold back each `whole_file` and `whole_folder` of the block. Then all appear, or none."""
    if outer := _batch.get():
        yield outer
        return
    with contextlib.ExitStack() as drafts:
        batch = _Batch(drafts, [])
        drafts.callback(_batch.reset, _batch.set(batch))
        yield batch
        _move_all(batch.moves)


@contextlib.contextmanager
def whole_file(path: StrPath, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """Yield a scratch file, which becomes ``path`` only if the block succeeds."""
    target = check_output(path, inputs)
    with together() as batch:
        draft = batch.drafts.enter_context(_draft(path, target.parent))
        yield draft
        batch.moves.append(_Move(draft, target, path))


@contextlib.contextmanager
def whole_folder(path: StrPath, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """Yield a scratch folder, whose files all move into ``path`` if the block succeeds, or none.

    Files already in ``path`` stay, except those of the same name as a new one.
    """
    inputs, alone = list(inputs), not _batch.get()
    target = check_output(path, folder=True)
    with together() as batch:
        draft = batch.drafts.enter_context(_draft(path, target))
        draft.mkdir()
        yield draft
        # A new folder can appear in one step, unless another file may be on its way into it.
        if alone and not batch.moves and not target.exists():
            batch.moves.append(_Move(draft, target, path))
            return
        for name in (
            file.relative_to(draft) for file in sorted(draft.rglob("*")) if file.is_file()
        ):
            place = check_output(target / name, inputs)
            batch.moves.append(_Move(draft / name, place, Path(path, name)))


def write_bytes(content: bytes | memoryview, path: StrPath) -> None:
    """Write a file, so that a failure names it."""
    with _naming(path):
        Path(path).write_bytes(content)


def write_text(text: str, path: StrPath) -> None:
    """Write a file as UTF-8, so that a failure names it."""
    with _naming(path):
        Path(path).write_text(text, encoding="utf-8")


def write_figure(figure: "Figure", path: StrPath, **options: Any) -> None:
    """Save a figure, so that a failure names its file. ``options`` are those of ``savefig``."""
    with _naming(path):
        figure.savefig(path, **options)


def write_csv(frame: "pd.DataFrame", path: StrPath, *, index: bool = False) -> None:
    """Write a table: with tabs if it is named ``.tsv`` or ``.tab``, and packed if named so.

    Text is quoted, and text that a spreadsheet would run as a formula gains a leading apostrophe.
    """
    frame = (frame.reset_index() if index else frame).rename(columns=_inert)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(_inert)
    separator = "\t" if _TABBED.search(os.fspath(path)) else ","
    with _naming(path):
        # pandas chooses the compression from the name, in either letter case.
        frame.to_csv(path, sep=separator, index=False, quoting=csv.QUOTE_NONNUMERIC)


def to_json(value: object) -> str:
    """Returns strict JSON, with ``null`` for whatever is unbounded or undefined."""
    return json.dumps(jsonable(value), indent=2, allow_nan=False)


def _move_all(moves: Sequence[_Move]) -> None:
    """Put every draft in its place. If one cannot go there, put back what the others replaced."""
    with cleanup.uninterrupted, contextlib.ExitStack() as undo:
        for move in moves:
            try:
                _move(move.draft, move.place, None if move is moves[-1] else undo)
            except OSError as error:
                message = f"Cannot write {move.name}: {_cause(error)}."
                if isinstance(error, PermissionError):
                    message += " If a program such as Excel has it open, close it and run again."
                if len(moves) > 1:
                    message += " No file was changed."
                raise InputError(message) from error
        undo.pop_all()


def _move(draft: Path, place: Path, undo: contextlib.ExitStack | None) -> None:
    """Put one draft in its place, with the old file's permissions, and tell `undo` the way back."""
    spare = draft.with_name(os.urandom(6).hex())
    if replacing := place.exists():
        _share_alike(place, draft)
        if undo:
            # A copy, so that the place is never empty, even if the process is killed.
            shutil.copy2(place, spare)
            _share_alike(place, spare)
    for folder in reversed(place.parents):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            if undo:
                undo.callback(folder.rmdir)
    draft.replace(place)
    if undo:
        undo.callback(partial(spare.replace, place) if replacing else place.unlink)


def _share_alike(old: Path, new: Path) -> None:
    """Give the new file the old one's group and mode, where the system and the disk allow it."""
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):
            os.chown(new, -1, old.stat().st_gid)
    with contextlib.suppress(OSError):
        shutil.copymode(old, new)


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).rstrip(".")


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if place.exists())


def _readings(source: StrPath) -> list[str]:
    """The files that an input's name may stand for, with and without ``~`` expanded."""
    return [
        name for name in (os.fspath(source), os.path.expanduser(source)) if os.path.exists(name)
    ]


@contextlib.contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    """The system names the file that it cannot open, but not the one that it cannot fill."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error


@contextlib.contextmanager
def _draft(path: StrPath, near: Path) -> Iterator[Path]:
    """Yield an unused name that stands in for ``path``, and report failures under the latter."""
    draft = None
    try:
        # A rename is atomic only within one file system.
        with cleanup.scratch_folder(_nearest_existing(near)) as scratch:
            draft = scratch / (Path(os.path.abspath(path)).name or "draft")
            yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        failed = Path(error.filename) if isinstance(error.filename, str) else None
        if draft and failed and failed.is_relative_to(draft):
            path = Path(path, failed.relative_to(draft))
        raise InputError(f"Cannot write {path}: {_cause(error)}.") from error
