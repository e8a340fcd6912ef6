"""A promoter scheme from a YAML file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from txkin.errors import InputError
from txkin.locations import StrPath
from txkin.models.bursts.scheme import Scheme
from txkin.reading.names import with_plain_spaces

_KEYS = ("transitions", "transcription", "on", "name")
_ARROW = re.compile(r"\s*(?:-+>|→)\s*")
# Eight states have at most 56 transitions, so a longer file is some other file.
_MOST_BYTES = 100_000


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, so that `on` and `off` are states and not booleans."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        # YAML would keep the last of two equal keys, and drop the first in silence.
        if len(mapping) < len(node.value):
            raise yaml.MarkedYAMLError(
                problem="a name is given twice", problem_mark=node.start_mark
            )
        return mapping


def read_scheme(path: StrPath) -> Scheme:
    """Returns the `Scheme` that a YAML file describes.

    The file has the keys ``transitions``, with a line ``from -> to: rate`` for each, and
    ``transcription``, with a line ``state: rate``. It may also have ``on`` and ``name``.
    """
    file = Path(path).expanduser()
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise InputError(
                f"it is over {_MOST_BYTES:,} bytes long, which is too long for a scheme."
            )
        given = yaml.load(with_plain_spaces(_text(file)), Loader=_Loader)
        given = {str(k).lower(): v for k, v in given.items()} if isinstance(given, dict) else {}
        if not {"transitions", "transcription"} <= set(given) <= set(_KEYS):
            raise InputError(
                "a scheme needs the keys 'transitions' and 'transcription', and may have 'on' and "
                f"'name'; but this has {', '.join(given) or 'none'}."
            )
        transitions: dict[Any, Any] = {}
        for ends, rate in _transitions(given["transitions"]):
            if ends in transitions:
                raise InputError(f"the transition {' -> '.join(ends)} is given twice.")
            transitions[ends] = _number_or_name(rate)
        name = given.get("name", file.stem)
        if not isinstance(name, str):
            raise InputError("the name must be one piece of text.")
        return Scheme(transitions, given["transcription"], on=given.get("on"), name=name)
    except (InputError, OSError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {error}") from None


def _text(file: Path) -> str:
    from bs4 import UnicodeDammit

    raw = file.read_bytes() or b"\n"
    return UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def _transitions(given: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each transition's ends and rate, whether they are written with arrows, nested or listed."""
    for entry in given if isinstance(given, list) else [given or {}]:
        if isinstance(entry, dict) and set(entry) == {"from", "to", "rate"}:
            entry = [entry["from"], entry["to"], entry["rate"]]
        if isinstance(entry, list) and len(entry) == 3 and all(isinstance(x, str) for x in entry):
            yield (entry[0], entry[1]), entry[2]
            continue
        if not isinstance(entry, dict):
            raise InputError("each transition should read `from -> to: rate`.")
        for key, value in entry.items():
            if isinstance(value, dict):
                yield from (((key, there), rate) for there, rate in value.items())
            elif len(ends := tuple(_ARROW.split(key))) == 2 and all(ends):
                yield ends, value
            else:
                raise InputError(f"the transition {key!r} should read `from -> to: rate`.")


def _number_or_name(rate: Any) -> Any:
    return (
        float(rate)
        if isinstance(rate, str) and re.fullmatch(r"[+-]?\d*\.?\d+(e[+-]?\d+)?", rate)
        else rate
    )
