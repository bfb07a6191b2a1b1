"""The entry point: picks a command and hands it its arguments."""

from __future__ import annotations

import argparse
import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .errors import UsageError, suggestion
from .streams import ignoring_closed_pipe, prepare_streams
from .terminal import print_message, printable

# Each command is the module of that name, with `add_arguments(parser)` and `run(args)`. It is imported on use.
COMMANDS = {
    "migrate": "port MindSpore 1.x code to 2.x",
    "verify": "run old and new code, and say whether they compute the same",
    "run": "run a program on a NumPy stand-in for MindSpore",
    "rules": "list the migration rules, or explain one",
    "tree": "show the graph of a network",
}

EXIT_FAILURE = 2
EXIT_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))  # it quotes arguments, which a shell may have taken from file names


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    prepare_streams()
    if argv is None and sys.argv[1:2] == ["migrate"]:
        _collect_garbage_rarely()
    status = 0
    try:
        with ignoring_closed_pipe():
            status = _dispatch(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        print_message("interrupted")
        return EXIT_INTERRUPTED
    except (UsageError, OSError) as error:
        print_message(f"error: {error}")
        return EXIT_FAILURE
    except MemoryError:
        print_message("error: out of memory")
        return EXIT_FAILURE
    except Exception as error:
        if os.environ.get("MSREWRITE_DEBUG"):
            raise
        print_message(f"internal error: {error!r} (set MSREWRITE_DEBUG=1 to see where)")
        return EXIT_FAILURE
    return status


def _collect_garbage_rarely() -> None:
    """For a process that only migrates: the collector would take a tenth of a short run, most of that on exit."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        return _run_without_command(argv)
    command = importlib.import_module(f".{argv[0]}", __package__)
    parser = _Parser(
        prog=f"msrewrite {argv[0]}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # an abbreviation would stop working as soon as an option is added
    )
    command.add_arguments(parser)
    return command.run(parser.parse_args(argv[1:]))


def _run_without_command(argv: list[str]) -> int:
    listing = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser(
        prog="msrewrite",
        usage="msrewrite [-h] [--version] COMMAND ...",
        description=f"Port MindSpore 1.x code to 2.x, and check that the numbers agree.\n\ncommands:\n{listing}",
        epilog="`msrewrite COMMAND --help` describes a command.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("-V", "--version", action="store_true", help="show the version and exit")
    if argv and not argv[0].startswith("-"):
        parser.error(f"unknown command {argv[0]!r}{suggestion(argv[0], COMMANDS)}")
    if parser.parse_args(argv).version:
        print(version_line())
        return 0
    parser.print_help(sys.stderr)
    return EXIT_FAILURE


def version() -> str:
    """The installed version of msrewrite."""
    from importlib import metadata

    return metadata.version("msrewrite")


def version_line() -> str:
    """What `--version` prints."""
    return f"msrewrite {version()}"
