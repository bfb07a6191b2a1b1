"""Collects the rules' outcomes for one draft: the fixes that can be made together, and the reports."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

from ...rewrite.editing.edit_set import EditSet
from ...rewrite.editing.edits import Edit
from ..api.draft import Draft
from ..api.findings import Status
from .applicability import Applicability
from .dispatch import Match


class PendingFinding(NamedTuple):
    """A finding whose place is still an offset, since later edits move it."""

    offset: int
    rule: str
    message: str
    status: Status


class Outcomes:
    def __init__(self, draft: Draft, applicability: Applicability) -> None:
        self._draft, self._applicability = draft, applicability
        self.fixed: list[PendingFinding] = []
        self.reports: dict[ast.AST, list[PendingFinding]] = {}

    def take(self, matches: Iterable[Match]) -> list[Edit]:
        """Ask, and give the edits of the fixes that do not touch each other. The rest wait for the next pass."""
        draft, taken, changed = self._draft, EditSet(self._draft.source), set()
        for match in matches:
            if match.node in changed:
                continue
            checkpoint = draft.checkpoint()
            outcome = self._applicability.outcome(match)
            if outcome is None:
                draft.roll_back(checkpoint)
                continue
            mark = PendingFinding(_offset(draft, match.node), match.rule.name, outcome.message, outcome.status)
            if outcome.edits:
                changed.add(match.node)
            else:
                self.reports.setdefault(match.node, []).append(mark)
            if outcome.edits and taken.add(outcome.edits):
                self.fixed.append(mark)
            else:
                draft.roll_back(checkpoint)
        return _merged(draft.additions(), taken.printed()) if taken else []

    def explained(self) -> set[ast.AST]:
        """The sites that are left to a person, with their calls and callees: one report is enough for each."""
        sites = {node for node, marks in self.reports.items() if any(mark.status is Status.MANUAL for mark in marks)}
        sites |= self._applicability.kept
        sites.update(filter(None, [self._draft.resolver.index.call_of(node) for node in sites]))
        return sites | {node.func for node in sites if isinstance(node, ast.Call)}


def _merged(additions: list[Edit], edits: list[Edit]) -> list[Edit]:
    """An addition that falls inside an edit, such as an import after one that is being removed, goes to its end."""
    placed = []
    for addition in additions:
        around = next((edit for edit in edits if edit.start < addition.start < edit.end), None)
        placed.append(Edit(around.end, around.end, addition.text) if around else addition)
    return edits + placed


def _offset(draft: Draft, node: ast.AST) -> int:
    source = draft.source
    if isinstance(node, ast.alias):  # it has no position of its own on Python 3.9
        start, end = source.span(draft.resolver.index.statement(node))
        return max(source.text.find(node.name, source.text.find("import", start, end) + len("import"), end), start)
    draft.locate(node)
    return source.span(node)[0]
