"""Migrates one text: analyse, apply the fixes that do not touch each other, and again until none is left.

Going round has three merits. Rules compose without knowing of each other, every result has been parsed, and what is
reported comes from the final text, so a second run reports the same.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..rewrite.edits import Edit, EditSet, apply_edits, moved_offsets
from ..rewrite.errors import SourceError
from ..rewrite.import_items import drop_orphans
from ..rewrite.project import Project
from ..rewrite.scopes import bound_name
from .dispatch import Question, questions, rejected_call_questions
from .evidence import later_api
from .findings import Finding, Migration, Status
from .judge import Judge
from .missing import missing_api
from .moves import Mover
from .notes import notes_for
from .options import Options
from .prefilter import prefilter
from .rulebook import Rulebook, rulebook
from .workspace import Workspace

MAX_PASSES = 100
DEFAULT_OPTIONS = Options()


def migrate_source(
    text: str, options: Options = DEFAULT_OPTIONS, *, path: str = "<string>", project: Project | None = None
) -> Migration:
    """Port the text of a module. Text that cannot be processed comes back as it is, with one `error` finding.

    With a `project`, `path` locates the file among its neighbours, so that re-exports are followed and kept.
    """
    book = rulebook(options)
    screening = prefilter(book).screen(text, project, path)
    if not screening.passes:
        return Migration(text, (), notes_for(screening.names, options))
    try:
        return _Migrator(text, book, path, project).run()
    except SourceError as error:
        return Migration(text, (Finding(path, error.line, error.column, "unreadable", error.cause, Status.ERROR),))


class _Mark(NamedTuple):
    """A finding whose place is still an offset, since later edits move it."""

    offset: int
    rule: str
    message: str
    status: Status


class _Migrator:
    def __init__(self, text: str, book: Rulebook, path: str, project: Project | None) -> None:
        self._book, self._path, self._project = book, path, project
        self._original = self._analyse(text)
        self._fixed: list[_Mark] = []
        self._helpers: set[str] = set()

    def _analyse(self, text: str) -> Workspace:
        path = Path(self._path) if self._project else None
        return Workspace(text, self._book.target, self._book.packages, path, self._project)

    @cached_property
    def _later_api(self) -> str | None:
        """Judged on the text as it came, since the fixes themselves use later API."""
        return later_api(self._original)

    def run(self) -> Migration:
        workspace = self._original
        for _ in range(MAX_PASSES):
            edits, reports = self._one_pass(workspace)
            if not edits:
                return self._migration(workspace, reports)
            offsets = moved_offsets((mark.offset for mark in self._fixed), edits)
            self._fixed = [mark._replace(offset=offset) for mark, offset in zip(self._fixed, offsets)]
            try:
                workspace = self._analyse(apply_edits(workspace.source.text, edits))
            except SourceError as error:
                return self._failure(f"the port of line {error.line} would not parse")
        return self._failure(f"the rule {self._fixed[-1].rule} keeps finding more to rewrite")

    def _one_pass(self, workspace: Workspace) -> tuple[list[Edit], list[_Mark]]:
        """The edits of the first stage that has any; if none has, what is left to report.

        Arguments are ported before names, while the old name still says what they mean.
        """
        book, mover = self._book, Mover(workspace, self._book)
        judge = Judge(workspace, book, lambda: self._later_api, self._helpers)
        reports: dict[ast.AST, list[_Mark]] = {}
        edits = (
            self._answer(workspace, judge, questions(workspace, book), reports)
            or self._answer(workspace, judge, rejected_call_questions(workspace, book), reports)
            or self._orphans(workspace)
            or self._answer(workspace, judge, mover.questions(inline=False), reports)
            or self._answer(workspace, judge, mover.questions(inline=True), reports)
        )
        if not edits:
            explained = {node for node, marks in reports.items() if any(m.status is Status.MANUAL for m in marks)}
            calls = [node for node in (*explained, *map(workspace.resolver.index.call_of, explained)) if node]
            explained |= {*calls, *(call.func for call in calls if isinstance(call, ast.Call))}
            unexplained = (question for question in missing_api(workspace, book) if question.node not in explained)
            self._answer(workspace, judge, unexplained, reports)
        return edits, [mark for marks in reports.values() for mark in marks]

    def _answer(
        self, workspace: Workspace, judge: Judge, asked: Iterable[Question], reports: dict[ast.AST, list[_Mark]]
    ) -> list[Edit]:
        taken, changed_nodes = EditSet(), set()
        for question in asked:
            if question.node in changed_nodes:
                continue
            checkpoint = workspace.checkpoint()
            outcome = judge.outcome(question)
            if outcome is None:
                workspace.roll_back(checkpoint)
                continue
            mark = _Mark(_offset(workspace, question.node), question.rule.name, outcome.message, outcome.status)
            if outcome.edits and taken.add(outcome.edits):
                self._fixed.append(mark)
                changed_nodes.add(question.node)
                continue
            workspace.roll_back(checkpoint)
            if outcome.edits:
                changed_nodes.add(question.node)  # it waits for the next pass, and later rules wait for it
            else:
                reports.setdefault(question.node, []).append(mark)
        self._helpers.update(name for name, _, _ in workspace.helpers)
        return _merged(workspace.additions(), taken.edits) if taken.edits else []

    def _orphans(self, workspace: Workspace) -> list[Edit]:
        if workspace is self._original:
            return []
        before = self._original.resolver
        followed = [alias for _, alias in workspace.resolver.imports if alias.name != "*"]
        names = {bound_name(alias) for alias in followed}
        lost = {
            name
            for name in names
            if len(before.index.names.get(name, ())) > len(workspace.resolver.index.names.get(name, ()))
        }
        were_idle = {
            bound_name(a)
            for _, a in before.imports
            if bound_name(a) in lost and not before.scopes.uses(bound_name(a), a)
        }
        return drop_orphans(workspace.resolver, lost - were_idle)

    def _migration(self, workspace: Workspace, reports: list[_Mark]) -> Migration:
        marks = sorted(dict.fromkeys([*self._fixed, *reports]), key=lambda mark: mark.offset)
        position = workspace.source.position
        findings = tuple(Finding(self._path, *position(m.offset), m.rule, m.message, m.status) for m in marks)
        names = {reference.name.canonical for reference in self._original.usage.references}
        return Migration(workspace.source.text, findings, notes_for(names, self._book.options))

    def _failure(self, cause: str) -> Migration:
        message = f"left as it was, because {cause}; this is a fault of msrewrite or of an added rule"
        return Migration(
            self._original.source.text, (Finding(self._path, 1, 1, "internal-error", message, Status.ERROR),)
        )


def _merged(additions: list[Edit], edits: list[Edit]) -> list[Edit]:
    """An addition that falls inside an edit, such as an import after one that is being removed, goes to its end."""
    placed = []
    for addition in additions:
        around = next((edit for edit in edits if edit.start < addition.start < edit.end), None)
        placed.append(Edit(around.end, around.end, addition.text) if around else addition)
    return edits + placed


def _offset(workspace: Workspace, node: ast.AST) -> int:
    source = workspace.source
    if isinstance(node, ast.alias):  # it has no position of its own on Python 3.9
        start, end = source.span(workspace.resolver.index.statement(node))
        return max(source.text.find(node.name, source.text.find("import", start, end) + len("import"), end), start)
    workspace.locate(node)
    return source.span(node)[0]
