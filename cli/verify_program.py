"""`verify --run`: compares the old and the new code by running the user's own program."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from ..runtime.verify.isolate import CodePair
from ..runtime.verify.plan import CheckPlan
from ..runtime.verify.results import Report, Verdict
from ..runtime.verify.training.command import Program
from ..runtime.verify.training.session import check_program
from .errors import UsageError
from .program_losses import plot_losses
from .program_options import ProgramOptions
from .terminal import progress_bar


def verify_program(
    fill: Callable[[CodePair], None], old: str, new: Path, plan: CheckPlan, options: ProgramOptions
) -> Report:
    """`old` is a folder, or a git revision of `new`."""
    if not new.is_dir():
        raise UsageError(f"--run compares two versions of a project, so {new} must be the project's folder")

    def fill_with_data(pair: CodePair) -> None:
        fill(pair)
        if not os.path.exists(old):
            _lend_data(pair)

    return run_check(fill_with_data, plan._replace(timeout=options.timeout), options)


def run_check(fill: Callable[[CodePair], None], plan: CheckPlan, options: ProgramOptions) -> Report:
    try:
        with progress_bar("Comparing steps") as on_progress:
            report = check_program(fill, plan, Program(options.command, options.steps), on_progress)
    except ValueError as error:
        raise UsageError(str(error)) from error
    if options.plot:
        plot_losses(report, options.plot)
    return report


def joined(reports: Sequence[Report]) -> Report:
    """Several checks of one change. A line is unchecked if none of them ran it."""
    results = tuple(result for report in reports for result in report.results)
    ran = {line for result in results if result.verdict is not Verdict.NOT_VERIFIED for line in result.ran}
    unchecked = sorted({line for report in reports for line in report.unchecked} - ran)
    return reports[0] if len(reports) == 1 else reports[0]._replace(results=results, unchecked=tuple(unchecked))


def _lend_data(pair: CodePair) -> None:
    """A revision holds no data that git ignores, so the old side reads that of the work tree."""
    for folder, folders, files in os.walk(pair.new):
        for name in (*folders, *files):
            own = Path(folder, name)
            lent = pair.old / own.relative_to(pair.new)
            if os.path.lexists(lent) or name.endswith(".py"):
                continue
            if own.is_symlink():
                lent.symlink_to(os.readlink(own))
            elif own.is_dir():
                lent.mkdir()
            else:
                shutil.copyfile(own, lent)
