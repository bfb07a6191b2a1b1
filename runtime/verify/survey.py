"""Checking every network that a change touches."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import TypeVar

from .baseline import Baseline, establish
from .changes import Change, old_line
from .comparison import Comparison
from .guessing.arguments import ArgumentGuesser, without_unread_settings
from .guessing.candidates import Candidate, find_candidates
from .guessing.order import cover, reach_of
from .guessing.project import Project
from .guessing.search import GaveUp, find_inputs, find_network
from .inputs import Input, parse_input
from .plan import Network, Plan
from .probe.messages import Site
from .results import Difference, Report, Result, Verdict
from .sides import SideError
from .syntax import bound_name, fault_of, imports, parse
from .trees import import_recipe
from .worker import Worker
from .workspace import Workspace

T = TypeVar("T")

_MOST_IMPORTERS = 3


class Survey:
    """`progress` is told how many files or networks are done, and of how many."""

    def __init__(
        self, workspace: Workspace, old: Worker, new: Worker, plan: Plan, progress: Callable[[int, int], None] | None
    ) -> None:
        self._workspace, self._old, self._new, self._plan, self._progress = workspace, old, new, plan, progress
        self._changes = {path: Change(*workspace.read(path)) for path in workspace.changed}
        self._projects: dict[str, Project] = {}
        self._executed: dict[str, set[int]] = {}
        """The new code's lines that a completed check ran."""
        self._results: list[Result] = []

    def check_named(self, networks: Sequence[Network]) -> Report:
        targets = [(*self._workspace.resolve(n.net), list(map(parse_input, n.inputs)), list(n.argv)) for n in networks]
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
                hint = "; give its inputs with --input" * bool(error.failure.layer is not None and not inputs)
                given = tuple(map(str, inputs))
                result = Result(f"{label}:{expression}", given, Verdict.NOT_VERIFIED, path, f"{error}{hint}")
            else:
                result = self._compare(path, label, expression, baseline, guessed=False)
            self._results.append(result._replace(argv=tuple(argv)))
        return self._report()

    def check_changed(self, inputs: Sequence[Input]) -> Report:
        paths = [path for path in self._workspace.subjects if self._workspace.is_on_both_sides(path)]
        helpers = [path for path in self._counted(paths) if not self._check_file(path, None, inputs)]
        for helper in helpers:
            for importer, readers in list(self._importers(helper))[:_MOST_IMPORTERS]:
                if self._unchecked(helper):
                    self._check_file(importer, readers, inputs)
        return self._report()

    def _counted(self, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items):
            if self._progress:
                self._progress(done, len(items))
            yield item

    def _report(self) -> Report:
        unchecked = [Site(path, line) for path in self._changes for line in sorted(self._unchecked(path))]
        report = Report(tuple(self._results), tuple(unchecked), self._old.version, self._new.version)
        return report.with_paths(self._workspace.shown_path)

    def _unchecked(self, path: str) -> set[int]:
        change = self._changes.get(path)
        return change.lines - change.ran(self._executed.get(path, ())) if change else set()

    def _project(self, root: str) -> Project:
        if root not in self._projects:
            self._projects = {root: Project(self._workspace.old / root)}
        return self._projects[root]

    def _choose(self, path: str, argv: list[str], root: str | None = None) -> tuple[Project, str]:
        """Point both sides at a file. Gives its project, and what `--net` calls it."""
        module, folders = import_recipe(self._workspace.old, path, root)
        for side in (self._old, self._new):
            side.choose_module(module, folders, argv)
        is_importable = folders[0] == "." and "." not in PurePosixPath(path).stem
        return self._project(folders[0]), module if is_importable else path

    def _candidates(self, path: str, project: Project) -> tuple[ast.Module | None, list[Candidate]]:
        """The old file, and the networks that both sides define, with the new side's line numbers."""
        old, new = map(parse, self._workspace.read(path))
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
        data, new_data = self._workspace.read(path)
        text = data.replace(b"\0", b"")  # so that UTF-16 is found, and reported
        if b"import" not in text:
            return False
        project = self._project(import_recipe(self._workspace.old, path)[1][0])
        tree, candidates = self._candidates(path, project)
        if tree is None and b"def construct" in text:
            reason = f"the old code is not valid Python: {fault_of(data)}"
            self._results.append(
                Result(self._workspace.shown_path(path, "old"), (), Verdict.NOT_VERIFIED, path, reason)
            )
            return True
        if targets is not None:
            candidates = [candidate for candidate in candidates if not candidate.reach.isdisjoint(targets)]
        if tree is None or not candidates:
            return False
        change = self._changes.get(path) or Change(data, new_data)
        wanted = change.targets if targets is None else set(targets)
        if targets is None and not (self._plan.is_one_release and wanted & reach_of(candidates)):
            # Another release can change what an untouched Cell computes.
            wanted = wanted | {candidate.entry for candidate in candidates if candidate.entry}
        _, label = self._choose(path, [])
        try:
            self._old.load()
        except SideError as error:
            self._results.append(Result(label, (), Verdict.NOT_VERIFIED, path, str(error)))
            return True

        def pending() -> set[int]:
            executed = self._executed.get(path, set())
            return (wanted - change.lines - executed) | (wanted & self._unchecked(path))

        def attempt(candidate: Candidate) -> Result:
            return self._guess(path, label, candidate, ArgumentGuesser(candidate, tree, candidates, project), inputs)

        self._results += cover(candidates, pending, attempt)
        return True

    def _guess(
        self, path: str, label: str, candidate: Candidate, guesser: ArgumentGuesser, inputs: Sequence[Input]
    ) -> Result:
        try:
            expression, baseline = find_network(self._old, candidate, guesser, inputs, self._plan.seed)
        except GaveUp as failure:
            expression = without_unread_settings(failure.expression, self._old.settings_read)
            return Result(f"{label}:{expression}", (), Verdict.NOT_VERIFIED, path, failure.reason)
        return self._compare(path, label, expression, baseline, guessed=True)

    def _compare(self, path: str, label: str, expression: str, baseline: Baseline, guessed: bool) -> Result:
        old, new, plan = self._old, self._new, self._plan
        new.choose_network(expression)
        result = Comparison(old, new, baseline, plan).run(label)
        if guessed:
            expression = without_unread_settings(expression, old.settings_read | new.settings_read)
        ran: list[Site] = []
        if result.verdict is not Verdict.NOT_VERIFIED:
            executed: dict[str, set[int]] = {}
            for site in new.lines:
                executed.setdefault(site.path, set()).add(site.line)
            for file, lines in sorted(executed.items()):
                self._executed.setdefault(file, set()).update(lines)
                if file in self._changes:
                    ran += [Site(file, line) for line in sorted(self._changes[file].ran(lines))]
        differences = tuple(map(self._on_both_sides, result.differences))
        return result._replace(network=f"{label}:{expression}", path=path, ran=tuple(ran), differences=differences)

    def _on_both_sides(self, difference: Difference) -> Difference:
        """Where only the new code has a line to show, add the old line that it took the place of."""
        site = difference.new
        if difference.old or not site or not self._workspace.is_on_both_sides(site.path):
            return difference
        return difference._replace(old=site._replace(line=old_line(*self._workspace.read(site.path), site.line)))

    def _importers(self, helper: str) -> Iterator[tuple[str, set[int]]]:
        """The files of the project that import `helper` and may define networks, with the lines that use it."""
        if not self._unchecked(helper):
            return
        stem, root = PurePosixPath(helper).stem, import_recipe(self._workspace.old, helper)[1][0]
        for path, tree in Project(self._workspace.new / root).mentioning(stem):
            names = {
                bound_name(alias)
                for module, alias in imports(tree)
                if stem in (alias.name.rpartition(".")[2], module.rpartition(".")[2])
            }
            lines = {node.lineno for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in names}
            importer = Path(root, path).as_posix()
            if (
                lines
                and self._workspace.is_on_both_sides(importer)
                and b"def construct" in self._workspace.read(importer)[0]
            ):
                yield importer, lines
