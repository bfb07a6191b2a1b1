"""Checking every network that a change touches."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import TypeVar

from .compare.baseline import Baseline, establish
from .compare.ends import compare_on_ends
from .compare.inputs import Input, parse_input
from .discover.advice import advice_for
from .discover.arguments import ArgumentGuesser, without_unread_settings
from .discover.candidates import NetworkCandidate, find_candidates
from .discover.changes import FileChange, old_line
from .discover.constants import compared_numbers, limited
from .discover.hints import ProjectHints
from .discover.importers import find_importers
from .discover.order import cover, reach_of
from .discover.search import GaveUp, find_inputs, find_network
from .isolate.code_pair import CodePair
from .isolate.import_roots import import_recipe
from .isolate.side_process import SideProcess
from .plan import CheckPlan, NamedNetwork
from .probe.messages import SourceLine
from .results import NO_NETWORK, Difference, Report, Result, Verdict
from .sides import SideError
from .syntax import fault_of, parse

T = TypeVar("T")

_MOST_IMPORTERS = 3
_ON_RUNTIME = " (NumPy runtime)"


class Survey:
    """`ends`: the new side on each end of the target. `progress` is told how much is done, and of how much."""

    def __init__(
        self,
        pair: CodePair,
        old: SideProcess,
        ends: Sequence[tuple[CheckPlan, SideProcess]],
        plan: CheckPlan,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._pair, self._old, self._ends, self._plan, self._progress = pair, old, ends, plan, progress
        self._news = [new for _, new in ends]
        self._changes = {path: FileChange(*pair.read(path)) for path in pair.changed}
        self._projects: dict[str, ProjectHints] = {}
        self._executed: dict[str, set[int]] = {}
        """The new code's lines that a completed check ran."""
        self._results: list[Result] = []

    def check_named(self, networks: Sequence[NamedNetwork]) -> Report:
        targets = [(*self._pair.resolve(n.net), list(map(parse_input, n.inputs)), list(n.argv)) for n in networks]
        for path, root, expression, inputs, argv in self._counted(targets):
            project, label = self._choose(path, argv, root)
            self._old.choose_network(expression)
            try:
                blueprint = self._old.build(self._plan.seed)
                if inputs:
                    baseline = establish(self._old, blueprint, inputs, self._plan.seed)
                else:
                    named = [c for c in self._candidates(path, project)[1] if re.match(rf"{c.name}\b", expression)]
                    baseline = find_inputs(self._old, blueprint, next(iter(named), None), project, self._plan.seed)
            except SideError as error:
                hint = advice_for(error.failure, ["--input"] * (error.failure.layer is not None and not inputs))
                given = tuple(map(str, inputs))
                result = Result(f"{label}:{expression}", given, Verdict.NOT_VERIFIED, path, f"{error}{hint}")
            else:
                result = self._compare(path, label, expression, baseline, guessed=False)
            self._results.append(result._replace(argv=tuple(argv)))
        return self._report()

    def check_changed(self, inputs: Sequence[Input]) -> Report:
        paths = [path for path in self._pair.subjects if self._pair.is_on_both_sides(path)]
        helpers = [path for path in self._counted(paths) if not self._check_file(path, None, inputs)]
        for helper in helpers:
            importers = find_importers(self._pair.new, helper) if self._unchecked(helper) else []
            shared = [(path, readers) for path, readers in importers if self._pair.is_on_both_sides(path)]
            for importer, readers in shared[:_MOST_IMPORTERS]:
                if self._unchecked(helper):
                    self._check_file(importer, readers, inputs)
        return self._report()

    def _counted(self, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items):
            if self._progress:
                self._progress(done, len(items))
            yield item

    def _report(self) -> Report:
        unchecked = [SourceLine(path, line) for path in self._changes for line in sorted(self._unchecked(path))]
        old_version = self._old.version + _ON_RUNTIME * (not self._plan.old_python)
        new_version = " and ".join(new.version for new in self._news) + _ON_RUNTIME * (not self._plan.new_python)
        report = Report((*self._results, *self._files_not_run()), tuple(unchecked), old_version, new_version)
        return report.with_paths(self._pair.shown_path)

    def _files_not_run(self) -> Iterator[Result]:
        """The files of which no changed line ran, unless a verdict already says that something is wrong with them."""
        reported = {result.path for result in self._results if result.verdict is not Verdict.EQUIVALENT}
        reason = f"none of its changed lines ran{'' if self._results else f': {NO_NETWORK}'}"
        for path, change in self._changes.items():
            if change.lines and change.lines == self._unchecked(path) and path not in reported:
                yield Result("", (), Verdict.NOT_VERIFIED, path, reason)
        for path in self._pair.changed_notebooks:
            yield Result("", (), Verdict.NOT_VERIFIED, path, "notebooks are not run")

    def _unchecked(self, path: str) -> set[int]:
        change = self._changes.get(path)
        return change.lines - change.ran(self._executed.get(path, ())) if change else set()

    def _project(self, root: str) -> ProjectHints:
        if root not in self._projects:
            self._projects = {root: ProjectHints(self._pair.old / root)}
        return self._projects[root]

    def _choose(self, path: str, argv: list[str], root: str | None = None) -> tuple[ProjectHints, str]:
        """Point both sides at a file. Gives its project, and what `--net` calls it."""
        module, folders = import_recipe(self._pair.old, path, root)
        for side in (self._old, *self._news):
            side.choose_module(module, folders, argv)
        is_importable = folders[0] == "." and "." not in PurePosixPath(path).stem
        return self._project(folders[0]), module if is_importable else path

    def _candidates(self, path: str, project: ProjectHints) -> tuple[ast.Module | None, list[NetworkCandidate]]:
        """The old file, and the networks that both sides define, with the new side's line numbers."""
        old, new = map(parse, self._pair.read(path))
        if old is None:
            return None, []
        before = find_candidates(old, project.is_cell)
        if new is None:
            return old, before
        after = {candidate.name: candidate for candidate in find_candidates(new, project.is_cell)}
        # A part may be renamed, or called in another way, as long as the whole stays the same.
        kept = [c for c in before if not c.is_part or (c.name in after and after[c.name].interface == c.interface)]
        return old, [
            c._replace(reach=after[c.name].reach, entry=after[c.name].entry)
            if c.name in after
            else c._replace(reach=frozenset(), entry=0)
            for c in kept
        ]

    def _check_file(self, path: str, targets: Collection[int] | None, inputs: Sequence[Input]) -> bool:
        """Check its networks, largest first, until the lines in `targets` have run. False if it has none."""
        data, new_data = self._pair.read(path)
        text = data.replace(b"\0", b"")  # so that UTF-16 is found, and reported
        if b"import" not in text:
            return False
        project = self._project(import_recipe(self._pair.old, path)[1][0])
        tree, candidates = self._candidates(path, project)
        if tree is None and b"def construct" in text:
            reason = f"the old code is not valid Python: {fault_of(data)}"
            self._results.append(Result(self._pair.shown_path(path, "old"), (), Verdict.NOT_VERIFIED, path, reason))
            return True
        if targets is not None:
            candidates = [candidate for candidate in candidates if not candidate.reach.isdisjoint(targets)]
        if tree is None or not candidates:
            return False
        change = self._changes.get(path) or FileChange(data, new_data)
        wanted = change.targets if targets is None else set(targets)
        if targets is None and not (self._plan.is_one_release and wanted & reach_of(candidates)):
            # Another release can change what an untouched Cell computes.
            wanted = wanted | {candidate.entry for candidate in candidates if candidate.entry}
        _, label = self._choose(path, [])
        try:
            self._old.load()
        except SideError as error:
            self._results.append(Result(label, (), Verdict.NOT_VERIFIED, path, f"{error}{advice_for(error.failure)}"))
            return True

        def pending() -> set[int]:
            executed = self._executed.get(path, set())
            return (wanted - change.lines - executed) | (wanted & self._unchecked(path))

        def attempt(candidate: NetworkCandidate) -> Result:
            return self._guess(path, label, candidate, ArgumentGuesser(candidate, tree, candidates, project), inputs)

        self._results += cover(candidates, pending, attempt)
        return True

    def _guess(
        self, path: str, label: str, candidate: NetworkCandidate, guesser: ArgumentGuesser, inputs: Sequence[Input]
    ) -> Result:
        try:
            expression, baseline = find_network(self._old, candidate, guesser, inputs, self._plan.seed)
        except GaveUp as failure:
            expression = without_unread_settings(failure.expression, self._old.settings_read)
            return Result(f"{label}:{expression}", (), Verdict.NOT_VERIFIED, path, failure.reason)
        return self._compare(path, label, expression, baseline, guessed=True)

    def _compare(self, path: str, label: str, expression: str, baseline: Baseline, guessed: bool) -> Result:
        for new in self._news:
            new.choose_network(expression)
        result = compare_on_ends(self._old, self._ends, baseline, self._constants(path), label)
        if guessed:
            read = self._old.settings_read.union(*(new.settings_read for new in self._news))
            expression = without_unread_settings(expression, read)
        ran: list[SourceLine] = []
        if result.verdict is not Verdict.NOT_VERIFIED:
            executed: dict[str, set[int]] = {}
            for site in (site for new in self._news for site in new.lines):
                executed.setdefault(site.path, set()).add(site.line)
            for file, lines in sorted(executed.items()):
                self._executed.setdefault(file, set()).update(lines)
                if file in self._changes:
                    ran += [SourceLine(file, line) for line in sorted(self._changes[file].ran(lines))]
        differences = tuple(map(self._on_both_sides, result.differences))
        return result._replace(network=f"{label}:{expression}", path=path, ran=tuple(ran), differences=differences)

    def _constants(self, path: str) -> list[float]:
        """Those of the changed files that the old network has run, its own first."""
        files = dict.fromkeys([path, *sorted({site.path for site in self._old.lines})])
        return limited(n for file in files if file in self._changes for n in compared_numbers(*self._pair.read(file)))

    def _on_both_sides(self, difference: Difference) -> Difference:
        """Where only the new code has a line to show, add the old line that it took the place of."""
        site = difference.new
        if difference.old or not site or not self._pair.is_on_both_sides(site.path):
            return difference
        return difference._replace(old=site._replace(line=old_line(*self._pair.read(site.path), site.line)))
