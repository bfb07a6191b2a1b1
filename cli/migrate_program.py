"""`migrate --run`: observes the old program, ports with what that showed, and checks the port by the same run."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..migrate_rules.api.findings import Finding, Status
from ..migrate_rules.batch import results as migration
from ..migrate_rules.batch.patterns import portable
from ..rewrite.analysis.observed import Observation, Observations, Span
from ..runtime.verify.discover.changes import FileChange, old_line
from ..runtime.verify.isolate import CodePair
from ..runtime.verify.plan import NamedNetwork
from ..runtime.verify.probe.messages import SourceLine
from ..runtime.verify.results import Difference, Report, Result, Verdict
from ..runtime.verify.session import check
from ..runtime.verify.training.command import Program
from ..runtime.verify.training.observing import ObservedRun, observe_program
from .config import ConfigFinder
from .errors import UsageError
from .program_options import ProgramOptions
from .settings import SettingsFinder
from .terminal import progress_bar
from .verify_migration import Verification, from_here, held_back, plan_for
from .verify_program import joined, run_check


def migrate_with_program(
    migrate: Callable[[Mapping[str, Observations]], migration.Report],
    args: argparse.Namespace,
    settings: SettingsFinder,
    options: ProgramOptions,
    *,
    preview: bool,
) -> tuple[migration.Report, Verification]:
    """`migrate` plans the changes from what was observed."""
    runs = _ProgramMigration(args.paths, settings, options, migrate({}))
    checked, report = runs.check(migrate(runs.observe()), networks=args.verify, preview=preview)
    return checked, Verification(report)


class _ProgramMigration:
    """The runs before and after the port of `paths`. `unobserved` is a port without a run, which names the releases."""

    def __init__(
        self, paths: Sequence[str], settings: SettingsFinder, options: ProgramOptions, unobserved: migration.Report
    ) -> None:
        self._options, self._program = options, Program(options.command, options.steps)
        try:
            self._project = _project_of(self._program, paths, options.project)
        except ValueError as error:
            raise UsageError(str(error)) from error
        script = self._project / self._program.words[0]
        choices = {Path(os.path.realpath(file.path)): file.releases for file in unobserved.files if file.releases}
        choice = choices.get(script) or next(iter(choices.values()), None)
        plan = plan_for(choice, settings(str(self._project)).options)
        self._plan = plan._replace(timeout=options.timeout, memory=options.memory)
        self._observed = ObservedRun([], [])

    def observe(self) -> Mapping[str, Observations]:
        """What the old program's expressions were seen to be, by file. A run that fails shows nothing."""
        try:
            with progress_bar("Observing steps") as on_progress:
                self._observed = observe_program(self._fill({}), self._plan, self._program, on_progress)
        except ValueError as error:
            raise UsageError(str(error)) from error
        observed: dict[str, dict[Span, Observation]] = {}
        for seen in self._observed.sightings:
            facts = Observation(*map(frozenset, (seen.kinds, seen.dtypes, seen.modes, seen.events)))
            observed.setdefault(str(self._project / seen.path), {})[seen.span] = facts
        return observed

    def check(self, planned: migration.Report, *, networks: bool, preview: bool) -> tuple[migration.Report, Report]:
        """The migration with a finding at each difference, and what the check found.

        With `networks`, the configured networks, or else those that the run called, are also checked on their own.
        """
        files = {self._place(file.path): file for file in planned.files}
        edits = {path: file.new for path, file in files.items() if path.endswith(".py") and file.changed}
        if self._observed.reason:
            command = self._program.command
            result = Result(command, (), Verdict.NOT_VERIFIED, reason=self._observed.reason, run=command)
            report = Report((result,), (), *(f"{side} (NumPy runtime)" for side in self._plan[:2]))
        else:
            report = run_check(self._fill(edits), self._plan, self._options)
        if networks:
            report = joined([report, self._check_networks(edits)])
        for result in report.results:
            for difference in result.differences:
                path = difference.new.path if difference.new else result.path
                file = files.get(path) or migration.FileResult(from_here(self._project / path))
                if not any(finding.rule == "verify" for finding in file.findings):
                    files[path] = _with_difference(file, result, difference, preview)
        shown = report.with_paths(lambda path, _: from_here(self._project / path) if path else "")
        kept = [files.pop(self._place(file.path), file) for file in planned.files]
        return planned._replace(files=(*kept, *files.values())), shown

    def _check_networks(self, edits: Mapping[str, bytes]) -> Report:
        """If neither the configuration nor the run names one, they are guessed, as under --verify alone."""
        config = ConfigFinder().for_folder(str(self._project))
        listed = config.values.get("networks", ()) if Path(config.path).parent.resolve() == self._project else ()
        networks = [NamedNetwork(**entry) for entry in listed] or self._observed.networks
        try:
            with progress_bar("Verifying") as on_progress:
                return check(self._fill(edits), self._plan, networks, progress=on_progress)
        except ValueError as error:
            raise UsageError(str(error)) from error

    def _place(self, path: str) -> str:
        """The path within the project. For a file outside it, one that names no Python file."""
        real = Path(os.path.realpath(path))
        return real.relative_to(self._project).as_posix() if real.is_relative_to(self._project) else f"{real}/"

    def _fill(self, edits: Mapping[str, bytes]) -> Callable[[CodePair], None]:
        return lambda pair: pair.take_edits(self._project, edits, recursive=True)


def _project_of(program: Program, paths: Sequence[str], configured: str | None) -> Path:
    """The nearest folder, at or above the paths, from which the command can be run; else the working directory."""
    common = Path(os.path.commonpath([os.path.realpath(path) for path in paths]))
    folders = [Path(os.path.realpath(configured))] if configured else [common, *common.parents, Path.cwd().resolve()]
    if found := next((folder for folder in folders if program.script_in(folder)), None):
        return found
    nearest = folders[0] if folders[0].is_dir() else folders[0].parent
    if program.words[0] == "-m":  # an installed module, such as pytest
        return nearest
    raise ValueError(f"there is no {program.words[0]} in {from_here(nearest)}; the command is relative to the project")


def _with_difference(
    file: migration.FileResult, result: Result, difference: Difference, preview: bool
) -> migration.FileResult:
    """A file is held back if the difference starts in a line that its port changes. Any other line gets a finding."""
    line = difference.new.line if difference.new else 1
    shown = old_line(file.old, file.new, line) if file.changed and preview else line
    is_foreseen = any(found.line == shown and found.status is not Status.FIXED for found in file.findings)
    if file.changed and not is_foreseen and line in FileChange(file.old, file.new).lines:
        here = SourceLine(portable(file.path), old_line(file.old, file.new, line))
        return held_back(file, result._replace(differences=(difference._replace(old=here),)), preview)
    message = f"after the port, {result.network} differs ({difference.describe()})"
    finding = Finding(portable(file.path), shown, 1, "verify", message, Status.MANUAL)
    return file._replace(findings=(*file.findings, finding), excerpts=(*file.excerpts, ""))
