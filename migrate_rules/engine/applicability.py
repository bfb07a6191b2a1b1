"""Decides whether a rule's outcome holds at its site: by the source release, version guards and comments."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from functools import cached_property

from ...releases import RELEASES, V2_0, describe
from ...rewrite.source.syntax import FUNCTIONS
from ..api.draft import Draft
from ..api.findings import Status
from ..api.rule import Outcome, Rule, manual, review
from ..api.target import call_problem
from ..rules.tables.safety_net import SOURCE_RELEASE
from .dispatch import Match
from .rulebook import Rulebook
from .suppressions import Suppressions


class Applicability:
    """`helpers` are the functions that this run added to the file."""

    def __init__(self, draft: Draft, book: Rulebook, helpers: Collection[str]) -> None:
        self._draft, self._book, self._releases, self._helpers = draft, book, draft.releases, helpers
        self.kept: set[ast.AST] = set()
        """The sites that a comment keeps in a spelling that is gone."""
        self._undecided: list[ast.AST] = []

    @cached_property
    def _suppressions(self) -> Suppressions | None:
        text = self._draft.source.text
        return Suppressions(text) if "msrewrite" in text else None

    def outcome(self, match: Match) -> Outcome | None:
        rule = match.rule
        outcome = match.ask() if self._book.is_enabled(rule) else None
        if outcome is None:
            return None
        if self._is_suppressed(rule, match.node):
            if self._is_evident(match, outcome):
                self.kept.add(match.node)
            return None
        outcome = outcome if outcome.message else outcome._replace(message=rule.reason)
        guard = self._draft.guards.around(match.node)
        affected = [release for release in self._releases.target if guard.admits(release) and rule.is_in(release)]
        if not affected:
            return None
        if not self._is_evident(match, outcome):
            source = self._releases.source
            has_change = {rule.is_in(release) for release in (*source.ends, *source) if guard.admits(release)}
            if self._book.options.from_target or False not in has_change:
                return None
            if True in has_change and (outcome.edits or outcome.status is Status.MANUAL):
                self._undecided.append(match.node)
                return None
        if guard.is_unclear:
            return review(f"under a version check; if {describe(affected)} takes this branch: {outcome.message}")
        if guard.has_fallback:
            return review(f"where this import fails, the `except` branch silently stands in for it: {outcome.message}")
        return outcome

    def question_about_source(self) -> Iterator[Match]:
        """One finding for all the sites that were left because they may be written for either side of a change."""
        if self._undecided:
            index, source = self._draft.resolver.index, self._releases.source
            first = min(self._undecided, key=lambda node: index.statement(node).lineno)
            flags = [f"--from {it}" for it in sorted({*source.ends, *[V2_0] * (V2_0 in source)})]
            message = (
                f"the code may be written for any release from {source.first} to {source.last}: "
                f"{self._releases.source_reason}. So this site was left as it is, like all others in the project whose "
                "meaning changed between those releases. Name the release on which the code runs today, such as "
                f"{', '.join(flags[:-1])} or {flags[-1]}, or set `from` in [tool.msrewrite]"
            )
            yield Match(SOURCE_RELEASE, first, lambda: manual(message))

    def _is_suppressed(self, rule: Rule, node: ast.AST) -> bool:
        """A comment counts on any line of a simple statement, and on the site's own lines in a compound one."""
        if self._suppressions is None:
            return False
        statement = self._draft.resolver.index.statement(node)
        holder = node if hasattr(statement, "body") and isinstance(node, ast.expr) else statement
        return self._suppressions.cover(rule.name, holder.lineno, holder.end_lineno or holder.lineno)

    def _is_evident(self, match: Match, outcome: Outcome) -> bool:
        """Whether the site cannot be code that was written for a release with the change."""
        if match.rule.evident or outcome.evident:
            return True
        top = self._draft.resolver.index.top_statement(match.node)
        if isinstance(top, FUNCTIONS) and top.name in self._helpers:
            return True
        call = match.call
        if call is None or (call.form == "method" and not call.node.keywords):
            return False  # compiled methods take more forms by position than their recorded signatures show
        last = self._releases.target.last
        return all(call_problem(it, call) for it in RELEASES if match.rule.is_in(it) and it <= last)
