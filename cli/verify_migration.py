"""`migrate --verify`: checks the planned changes, and holds back the files whose port differs."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

from ..migrate_rules.api.findings import Finding, ReleaseChoice, Status
from ..migrate_rules.batch import results as migration
from ..migrate_rules.batch.documents import as_unwritten
from ..migrate_rules.batch.patterns import portable
from ..migrate_rules.engine.options import Options
from ..releases import MEASURED, V1_10, ReleaseRange
from ..runtime.verify.isolate.import_roots import import_root
from ..runtime.verify.plan import CheckPlan, NamedNetwork
from ..runtime.verify.probe.messages import SourceLine
from ..runtime.verify.results import Report, Result, Verdict
from ..runtime.verify.session import check
from .config import ConfigFinder
from .errors import UsageError
from .settings import SettingsFinder
from .terminal import print_lines, progress_bar
from .verify_report import as_json, as_lines


class Verification(NamedTuple):
    """What the check of a migration found."""

    report: Report

    def announce(self, form: str, stream: TextIO, quiet: bool) -> dict[str, object] | None:
        """Print it ahead of the migration's report, or give the keys that it adds to a JSON one."""
        if form == "json":
            return {"verification": as_json(self.report)}
        if self.report.results or self.report.unchecked:
            print_lines([*as_lines(self.report, quiet), []], stream if form == "text" else sys.stderr)
        return None


def verify_migration(
    planned: migration.Report, paths: Sequence[str], settings: SettingsFinder, *, preview: bool
) -> tuple[migration.Report, Verification]:
    """The migration without the ports that differ, and what the check found."""
    files = {
        Path(os.path.abspath(file.path)): file for file in planned.changed if file.path.endswith((".py", ".ipynb"))
    }
    reports = list(_check(files, paths, settings))
    report = Report(
        tuple(result for part in reports for result in part.results),
        tuple(site for part in reports for site in part.unchecked),
        ", ".join(dict.fromkeys(part.old_version for part in reports)),
        ", ".join(dict.fromkeys(part.new_version for part in reports)),
    )
    cleared = {site for result in report.results if result.verdict is Verdict.EQUIVALENT for site in result.ran}
    blamed: dict[str, Result] = {}
    for result in report.results:
        if result.verdict is Verdict.DIFFERS:
            # The layer that differs may only be handed a wrong value, so every change that ran for it is suspect.
            places = [site for difference in result.differences for site in (difference.new, difference.old) if site]
            for path in (result.path, *(site.path for site in (*places, *set(result.ran) - cleared))):
                blamed.setdefault(path, result)
    kept = [
        held_back(file, blamed[portable(file.path)], preview) if portable(file.path) in blamed else file
        for file in planned.files
    ]
    return planned._replace(files=tuple(kept)), Verification(report)


def _check(files: dict[Path, migration.FileResult], paths: Sequence[str], settings: SettingsFinder) -> Iterator[Report]:
    """One check for each project and pair of releases."""
    configs = ConfigFinder()
    roots = {file: import_root(file, None) for file in files}
    configured = {Path(c.path).parent for f in files if (c := configs.for_folder(str(f.parent))).values.get("networks")}
    wide = {*configured, *(root for root, imports in roots.values() if imports)}
    wide.update(Path(os.path.abspath(path)) for path in paths if os.path.isdir(path))
    groups: dict[tuple[Path, CheckPlan], list[Path]] = {}
    for file, (root, _) in roots.items():
        above = [folder for folder in file.parents if folder in wide]
        top = next((folder for folder in above if folder in configured), above[-1] if above else root)
        plan = plan_for(files[file].releases, settings(str(file.parent)).options)
        groups.setdefault((top, plan), []).append(file)
    for (top, plan), members in groups.items():
        edits = {file.relative_to(top).as_posix(): files[file].new for file in members}
        shown = {file.relative_to(top).as_posix(): portable(files[file].path) for file in members}
        listed = configs.for_folder(str(top)).values["networks"] if top in configured else ()
        try:
            with progress_bar("Verifying") as on_progress:
                report = check(
                    lambda pair, top=top, edits=edits: pair.take_edits(top, edits, recursive=top in wide),
                    plan,
                    [NamedNetwork(**entry) for entry in listed],
                    progress=on_progress,
                )
        except ValueError as error:
            raise UsageError(str(error)) from error
        yield report.with_paths(lambda path, _, top=top, shown=shown: shown.get(path) or from_here(top / path))


def plan_for(choice: ReleaseChoice | None, options: Options) -> CheckPlan:
    """The releases that the port took, or those of the options for a file that has nothing to do with MindSpore.

    Of several possible sources, the last is run: changes between them were not ported, and would count as differences.
    The runtime has no release before 1.10, so that one stands in for them, and the report names it.
    """
    if choice is None:
        return CheckPlan(options.source or V1_10, ReleaseRange.of(options.target))
    runnable = [release for release in MEASURED if release in choice.source and release <= choice.target.last]
    source = max(runnable, default=max(choice.source.first, V1_10))
    first = min(max(source, choice.target.first), choice.target.last)
    return CheckPlan(source, ReleaseRange(first, choice.target.last))


def from_here(path: Path) -> str:
    return portable(os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path))


def held_back(file: migration.FileResult, result: Result, preview: bool) -> migration.FileResult:
    path, difference = portable(file.path), result.differences[0]
    site = difference.old if difference.old and difference.old.path == path else SourceLine(path, 1)
    outcome = "left as it was" if file.changed else "still to port"
    message = f"{outcome}: after the port, {result.network} differs ({difference.describe()})"
    unwritten = file if preview or not file.changed else as_unwritten(file)
    sites = [pair for pair in zip(unwritten.findings, unwritten.excerpts) if pair[0].status is not Status.FIXED]
    sites.append((Finding(path, site.line, 1, "verify", message, Status.MANUAL), ""))
    findings, excerpts = zip(*sites)
    return file._replace(findings=findings, excerpts=excerpts, old=b"", new=b"")
