"""Run the old code as the old release and the new code as the new one, and say whether they agree.

This EXECUTES the modules that define networks, on scratch copies and in processes of their own.
It needs no MindSpore. With no --net, it finds the networks in the changed files by itself.
With --run, it executes your training program instead, and compares it step by step.

Exit status: 0 if all are equivalent; 1 if one differs; 2 for bad usage, or if one could not be verified.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

from ..releases import EVERY_2X, V1_10, Release, ReleaseRange
from ..runtime.verify.isolate import CodePair, scratch_folder
from ..runtime.verify.plan import SKIPPABLE, CheckPlan, NamedNetwork, default_target
from ..runtime.verify.results import Verdict
from ..runtime.verify.session import check
from ..runtime.verify.training.session import SKIPPABLE_IN_A_RUN
from .config import FROM_TARGET, Config, ConfigFinder
from .errors import UsageError
from .program_options import DEFAULT_TIMEOUT, add_program_arguments, program_options
from .streams import ignoring_closed_pipe
from .terminal import print_lines, progress_bar
from .verify_program import joined, verify_program
from .verify_report import as_json, as_lines
from .verify_revision import export_revision

_EXIT_STATUS = {Verdict.EQUIVALENT: 0, Verdict.DIFFERS: 1, Verdict.NOT_VERIFIED: 2}


class _InOrder(argparse.Action):
    """Keeps --net, --input and --argv in one list, since each --input belongs to the --net before it."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        setattr(namespace, self.dest, [*getattr(namespace, self.dest), (option_string, values)])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    defaults = CheckPlan()
    parser.add_argument("old", metavar="OLD", help="a file, a folder, or a git revision of NEW")
    parser.add_argument("new", metavar="NEW", help="a file or a folder")
    parser.add_argument("--from", metavar="RELEASE", help=f"the release that OLD runs as (default: {V1_10})")
    parser.add_argument(
        "--to",
        metavar="RELEASE",
        help=f"the release that NEW runs as, or a range, whose two ends are checked (default: {EVERY_2X})",
    )
    ordered: dict[str, Any] = {"action": _InOrder, "dest": "choices", "default": []}
    parser.add_argument(
        "--net", metavar="MODULE:EXPRESSION", **ordered, help="a network, such as 'src.resnet:resnet18(10)'; repeatable"
    )
    parser.add_argument(
        "--input",
        metavar="SHAPE[:DTYPE][:LOW..HIGH]",
        **ordered,
        help="its next input, such as 2,3,32,32 or 2,16:int32:0..100; '[A;B]' is a tuple, and '=5' a Python value",
    )
    parser.add_argument("--argv", metavar="WORD", **ordered, help="the next word of the command line that it parses")
    skippable = dict.fromkeys((*SKIPPABLE, *SKIPPABLE_IN_A_RUN))
    parser.add_argument("--skip", action="append", choices=skippable, default=[], help="leave out a comparison")
    parser.add_argument("--old-python", metavar="PYTHON", help="run OLD on the MindSpore of this interpreter")
    parser.add_argument("--new-python", metavar="PYTHON", help="run NEW on the MindSpore of this interpreter")
    parser.add_argument("--seed", type=int, default=defaults.seed, help="of weights and inputs (default: %(default)s)")
    parser.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"for each step (default: {defaults.timeout:g}, or {DEFAULT_TIMEOUT:g} with --run)",
    )
    parser.add_argument(
        "--memory", type=int, default=defaults.memory, metavar="MB", help="for each side (default: %(default)s)"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="of the report (default: text)")
    add_program_arguments(parser, "compare by EXECUTING this Python command line, relative to the project")


def run(args: argparse.Namespace) -> int:
    new = Path(args.new)
    if not new.exists():
        raise UsageError(f"{args.new}: no such file or folder")
    config = ConfigFinder().for_folder(str(new if new.is_dir() else new.parent))
    networks, inputs = _networks(args.choices)
    if args.choices and args.run is not None:
        raise UsageError("--run finds the networks and their inputs by itself: leave out --net, --input and --argv")
    is_configured = not args.choices and new.is_dir() and os.path.dirname(config.path) == os.path.abspath(new)
    program = program_options(args, config if is_configured else Config("", {}))
    if is_configured and args.run is None:
        networks = [NamedNetwork(**entry) for entry in config.values.get("networks", ())]

    def fill(pair: CodePair) -> None:
        if os.path.exists(args.old):
            pair.take_paths(Path(args.old), new)
        else:
            with scratch_folder() as export:
                pair.take_paths(export_revision(args.old, new, export.path), new)

    try:
        source, target = _releases(vars(args)["from"], args.to, config.values)
        timeout = CheckPlan().timeout if args.timeout is None else args.timeout
        plan = CheckPlan(source, target, args.old_python, args.new_python, args.seed, args.skip, timeout, args.memory)
        reports = [verify_program(fill, args.old, new, plan, program)] if program else []
        if networks or not program:
            with progress_bar("Verifying") as on_progress:
                reports.append(check(fill, plan, networks, inputs, on_progress))
        report = joined(reports)
    except ValueError as error:
        raise UsageError(str(error)) from error
    with ignoring_closed_pipe():
        if args.format == "json":
            print(json.dumps({"version": 1, **as_json(report)}, indent=2))
        else:
            print_lines(as_lines(report), sys.stdout)
    return _EXIT_STATUS[report.verdict]


def _releases(source: str | None, target: str | None, configured: Any) -> tuple[Release, ReleaseRange]:
    old = Release.parse(source) if source and source != FROM_TARGET else configured.get("from", V1_10)
    given = ReleaseRange.parse(target) if target else configured.get("to")
    if FROM_TARGET in (source, old):
        last = ReleaseRange.of(given or EVERY_2X).last
        return last, ReleaseRange.of(last)
    return old, ReleaseRange.of(given) if given else default_target(old)


def _networks(choices: list[tuple[str, str]]) -> tuple[list[NamedNetwork], list[str]]:
    """The named networks, and the inputs for any that names none: those given before the first --net."""
    groups: list[tuple[str, list[str], list[str]]] = [("", [], [])]
    for option, value in choices:
        if option == "--net":
            groups.append((value, [], []))
        else:
            (groups[-1][1] if option == "--input" else groups[-1][2]).append(value)
    (_, shared_inputs, shared_argv), *named = groups
    if shared_argv and not named:
        raise UsageError("--argv needs --net")
    return [
        NamedNetwork(net, inputs or shared_inputs, argv or shared_argv) for net, inputs, argv in named
    ], shared_inputs
