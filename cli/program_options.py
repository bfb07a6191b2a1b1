"""The options that `verify` and `migrate` share for running the user's program. NumPy is not imported here."""

from __future__ import annotations

import argparse
import importlib.util
import os
from typing import NamedTuple

from .config import Config
from .errors import UsageError

DEFAULT_STEPS = 5
DEFAULT_TIMEOUT = 300.0
DEFAULT_MEMORY = 4096
_PLOT_FORMATS = (".png", ".svg", ".pdf")


class ProgramOptions(NamedTuple):
    command: str
    steps: int
    plot: str | None
    timeout: float
    memory: int
    project: str | None
    """The folder of the configuration, if the command comes from there."""


def add_program_arguments(parser: argparse.ArgumentParser, purpose: str) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("running your program")
    group.add_argument("--run", metavar="'SCRIPT ARG...'", help=purpose)
    group.add_argument(
        "--steps", type=positive_count, metavar="N", help=f"stop it after N optimiser steps (default: {DEFAULT_STEPS})"
    )
    group.add_argument("--plot", metavar="FILE", help="draw the old and the new losses, as PNG, SVG or PDF")
    return group


def program_options(args: argparse.Namespace, config: Config) -> ProgramOptions | None:
    """What the flags ask for, over the configuration. It is None if they name no program."""
    command = config.values.get("run") if args.run is None else args.run
    if command is None:
        if stray := [f"--{name}" for name in ("steps", "plot") if vars(args)[name] is not None]:
            raise UsageError(f"{stray[0]} needs --run, or `run` in [tool.msrewrite]")
        return None
    if args.plot is not None:
        _check_plot(args.plot)
    steps = args.steps or config.values.get("steps", DEFAULT_STEPS)
    timeout = DEFAULT_TIMEOUT if args.timeout is None else args.timeout
    memory = DEFAULT_MEMORY if args.memory is None else args.memory
    project = os.path.dirname(config.path) if args.run is None else None
    return ProgramOptions(command, steps, args.plot, timeout, memory, project)


def positive_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a number from 1 up, not {text!r}")
    return int(text)


def _check_plot(path: str) -> None:
    """Before the run, which may be long."""
    if not path.lower().endswith(_PLOT_FORMATS):
        raise UsageError(f"--plot {path}: the name must end in {', '.join(_PLOT_FORMATS)}")
    if not os.path.isdir(os.path.dirname(path) or os.curdir):
        raise UsageError(f"--plot {path}: there is no folder {os.path.dirname(path)}")
    if importlib.util.find_spec("matplotlib") is None:
        raise UsageError("--plot needs matplotlib: pip install 'msrewrite[training]'")
