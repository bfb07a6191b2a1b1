"""Collects the rules' answers for one version of a file: the fixes that can be made together, and the reports."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

from ...rewrite.editing.edits import Edit, EditSet
from ..api.findings import Status
from ..api.workspace import Workspace
from .dispatch import Question
from .judge import Judge


class Mark(NamedTuple):
    """A finding whose place is still an offset, since later edits move it."""

    offset: int
    rule: str
    message: str
    status: Status


class Answers:
    def __init__(self, workspace: Workspace, judge: Judge) -> None:
        self._workspace, self._judge = workspace, judge
        self.fixed: list[Mark] = []
        self.reports: dict[ast.AST, list[Mark]] = {}

    def take(self, questions: Iterable[Question]) -> list[Edit]:
        """Ask, and give the edits of the fixes that do not touch each other. The rest wait for the next pass."""
        workspace, taken, changed = self._workspace, EditSet(), set()
        for question in questions:
            if question.node in changed:
                continue
            checkpoint = workspace.checkpoint()
            outcome = self._judge.outcome(question)
            if outcome is None:
                workspace.roll_back(checkpoint)
                continue
            mark = Mark(_offset(workspace, question.node), question.rule.name, outcome.message, outcome.status)
            if outcome.edits:
                changed.add(question.node)
            else:
                self.reports.setdefault(question.node, []).append(mark)
            if outcome.edits and taken.add(outcome.edits):
                self.fixed.append(mark)
            else:
                workspace.roll_back(checkpoint)
        return _merged(workspace.additions(), taken.edits) if taken.edits else []

    def explained(self) -> set[ast.AST]:
        """The sites that a rule has left to a person, with their calls and callees: one report is enough for each."""
        sites = {node for node, marks in self.reports.items() if any(mark.status is Status.MANUAL for mark in marks)}
        sites.update(filter(None, [self._workspace.resolver.index.call_of(node) for node in sites]))
        return sites | {node.func for node in sites if isinstance(node, ast.Call)}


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
