"""The entry point: parse the arguments, run one command, and turn failures into exit codes."""

import argparse
import atexit
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from txkin.cli.stopping import stoppable
from txkin.errors import InputError

#: Each module has ``add_parser(subparsers)``, which returns its parser, and ``run(args)``.
#: They import the numerical stack inside ``run``, so that ``--help`` answers at once.
COMMANDS = ["fit", "response", "genes", "hidden_tf", "run", "chapters"]

# Exit codes: argparse's for bad usage, and a shell's for SIGINT.
BAD_INPUT, INTERRUPTED = 2, 130
#: How Python, the loader of libraries and pandas' parser say it without a MemoryError.
_NO_MEMORY = ("can't start new thread", "failed to map segment", "out of memory")


class _Version(argparse.Action):
    """Looks the version up only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"txkin {version('txkin')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    """Returns the parser of every command."""
    parser = argparse.ArgumentParser(
        prog="txkin",
        description="Find out how genes are transcribed (burst size, burst frequency, and what "
        "changes them) from mRNA measurements. For the options of a command, run txkin COMMAND "
        "--help.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        command = importlib.import_module(f"txkin.cli.{name}")
        command.add_parser(subparsers).set_defaults(_run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit code. Without ``argv``, it owns the process."""
    args = build_parser().parse_args(argv)
    if argv is None:
        # A quarter of a short run would go on searching the imported libraries for garbage.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A label that the terminal cannot show must not cost the result.
            sys.stdout.reconfigure(errors="backslashreplace")

    def command() -> int:
        code = args._run(args)
        sys.stdout.flush()
        return code or 0

    try:
        return stoppable(command) if argv is None else command()
    except BrokenPipeError:
        _discard_output()  # The reader, such as `head`, has left.
        return 1
    except KeyboardInterrupt:
        print("txkin: interrupted.", file=sys.stderr)
        return INTERRUPTED
    except Exception as error:
        if not isinstance(error, InputError) and _lacks_memory(error):
            message = "There is not enough memory. Use a smaller input, or allow more memory."
        elif isinstance(error, InputError | OSError):
            message = _unwritten_output() or str(error)
        else:
            raise
        print(f"txkin: {message}", file=sys.stderr)
        return BAD_INPUT


def _lacks_memory(error: BaseException | None) -> bool:
    """Whether an error, or one that it was raised from, is a refusal of memory."""
    while error is not None:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return True
        if any(words in str(error) for words in _NO_MEMORY):
            return True
        error = error.__cause__ or error.__context__
    return False


def _unwritten_output() -> str | None:
    """The message to give if standard output is what cannot be written."""
    try:
        sys.stdout.flush()
    except OSError as error:
        _discard_output()
        return f"Cannot write to standard output: {error.strerror}."
    return None


def _discard_output() -> None:
    """Otherwise Python would try again, and complain, as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
