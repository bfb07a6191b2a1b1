"""Port MindSpore 1.x code to 2.x, in place, and report what is left to do by hand.

Your code is only read, never run, unless you pass --verify or --run.

Exit status: 0 if nothing is left to do; 1 if manual findings remain, --check found changes, or --verify
or --run found a difference; 2 for bad usage, or if a file could not be processed (the others still are).
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..migrate_rules.api.findings import Status
from ..migrate_rules.batch.discovery import is_excluded
from ..migrate_rules.batch.documents import DocumentMigrator, Task
from ..migrate_rules.batch.results import Report
from ..migrate_rules.batch.run import plan, save
from .config import Config, ConfigFinder, known_rules
from .errors import UsageError, suggestion
from .program_options import (
    DEFAULT_MEMORY,
    DEFAULT_TIMEOUT,
    ProgramOptions,
    add_program_arguments,
    positive_count,
    program_options,
)
from .reports import FORMATS, print_report
from .reports.patch import patch_of
from .settings import SettingsFinder, add_setting_arguments
from .streams import ignoring_closed_pipe, write_bytes
from .terminal import progress_bar

if TYPE_CHECKING:
    from ..rewrite.analysis.observed import Observations
    from .verify_migration import Verification

STDIN = "-"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder to search, or - for standard input")
    parser.add_argument("--diff", action="store_true", help="write nothing; print a patch that `git apply` takes")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a file would change")
    parser.add_argument(
        "--verify",
        action="store_true",
        help="first EXECUTE the old and new networks, as `msrewrite verify` does; leave a file whose port differs",
    )
    parser.add_argument("--format", choices=FORMATS, default="text", help="the form of the report (default: text)")
    parser.add_argument("-q", "--quiet", action="store_true", help="in the text report, list only what needs a person")
    parser.add_argument(
        "-j", "--jobs", type=positive_count, metavar="N", help="use at most N processes (default: all cores)"
    )
    parser.add_argument("--stdin-filename", metavar="PATH", help="the file that standard input stands for")
    add_setting_arguments(parser)
    group = add_program_arguments(
        parser, "first EXECUTE this Python command line, port with what it shows, and check the port by the same run"
    )
    group.add_argument("--timeout", type=float, metavar="SECONDS", help=f"for each step (default: {DEFAULT_TIMEOUT:g})")
    group.add_argument("--memory", type=int, metavar="MB", help=f"for each side (default: {DEFAULT_MEMORY})")


def run(args: argparse.Namespace) -> int:
    _check_usage(args)
    known_rules()  # a plug-in that does not load is said once here, not at each file
    preview = args.diff or args.check
    settings = SettingsFinder(args)
    program = _program(args)
    code = verification = None
    if args.paths == [STDIN]:
        data = sys.stdin.buffer.read()
        report = _migrate_stdin(data, args.stdin_filename or STDIN, settings, preview=preview)
        if not preview:
            code = report.changed[0].new if report.changed else data
    else:

        def migrate(observed: Mapping[str, Observations] | None = None) -> Report:
            with progress_bar("Migrating") as on_progress:
                return plan(
                    args.paths, settings, preview=preview, jobs=args.jobs, on_progress=on_progress, observed=observed
                )

        if program:
            from .migrate_program import migrate_with_program  # here, because it imports NumPy

            report, verification = migrate_with_program(migrate, args, settings, program, preview=preview)
        else:
            report = migrate()
        if args.verify and not program:
            from .verify_migration import verify_migration  # here, because it imports NumPy

            report, verification = verify_migration(report, args.paths, settings, preview=preview)
        if not preview:
            report = save(report)

    with ignoring_closed_pipe():
        _print_results(args, report, code, verification)
    return _exit_status(report, check=args.check)


def _program(args: argparse.Namespace) -> ProgramOptions | None:
    """A configured command is used only with --verify, since plain migrating never runs code."""
    config = Config("", {})
    if args.verify or args.run is not None:
        common = os.path.commonpath([os.path.abspath(path) for path in args.paths])
        config = ConfigFinder().for_folder(common if os.path.isdir(common) else os.path.dirname(common))
    program = program_options(args, config)
    if not program and (args.timeout, args.memory) != (None, None):
        raise UsageError("--timeout and --memory need --run")
    return program


def _check_usage(args: argparse.Namespace) -> None:
    if args.diff and args.format not in ("text", "json"):
        raise UsageError(f"--diff and --format {args.format} both print to standard output: use --check instead")
    if args.paths == [STDIN]:
        if args.verify or args.run is not None:
            option = "--verify" if args.verify else "--run"
            raise UsageError(f"{option} needs files: it cannot run code from standard input")
        return
    if STDIN in args.paths:
        raise UsageError("- (standard input) must be the only path")
    if args.stdin_filename:
        raise UsageError("--stdin-filename needs - as the path")
    for path in args.paths:
        if not os.path.exists(path):
            folder = os.path.dirname(path.rstrip("/" + os.sep))
            names = os.listdir(folder or os.curdir) if os.path.isdir(folder or os.curdir) else []
            hint = suggestion(path, [os.path.join(folder, name) for name in sorted(names)])
            raise UsageError(f"{path!r} does not exist{hint or '; give a Python file, a notebook or a folder'}")


def _migrate_stdin(data: bytes, path: str, settings_for: SettingsFinder, *, preview: bool) -> Report:
    settings = settings_for(os.path.dirname(path))
    if path != STDIN and is_excluded(path, settings):
        return Report((), (f"{path} is excluded",), written=not preview)
    result = DocumentMigrator(preview=preview)(Task(path, settings.options, settings.docstrings, True), data)
    return Report((result,), written=not preview)


def _print_results(
    args: argparse.Namespace, report: Report, code: bytes | None, verification: Verification | None
) -> None:
    """Code or a patch has standard output to itself, and the report then goes to standard error."""
    patch = patch_of(report, args.paths) if args.diff else None
    product = patch if patch is not None and args.format == "text" else code
    if product is not None:
        write_bytes(product)
        sys.stdout.flush()
    stream = sys.stdout if product is None else sys.stderr
    extra = verification.announce(args.format, stream, args.quiet) if verification else None
    print_report(report, args.format, stream, patch=patch, quiet=args.quiet, extra=extra)


def _exit_status(report: Report, *, check: bool) -> int:
    statuses = {finding.status for finding in report.findings}
    if Status.ERROR in statuses:
        return 2
    return 1 if Status.MANUAL in statuses or (check and report.changed) else 0
