"""Decides whether a rule's answer holds for this file: by its release, its guards and its comments."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from functools import cached_property

from ...rewrite.source.syntax import FUNCTIONS
from ..api.draft import Draft
from ..api.findings import Status
from ..api.rule import Outcome, Rule, review
from .dispatch import Match
from .guards import Guard, Guards
from .rulebook import Rulebook
from .suppressions import Suppressions


class Judge:
    """`later_api` says what shows the file to be of 2.x. `helpers` are the functions that this run added to it."""

    def __init__(
        self, draft: Draft, book: Rulebook, later_api: Callable[[], str | None], helpers: Collection[str]
    ) -> None:
        self._draft, self._book, self._later_api, self._helpers = draft, book, later_api, helpers
        self._guards = Guards(draft)

    @cached_property
    def _suppressions(self) -> Suppressions | None:
        text = self._draft.source.text
        return Suppressions(text) if "msrewrite" in text else None

    def outcome(self, match: Match) -> Outcome | None:
        rule = match.rule
        outcome = match.ask() if self._book.is_enabled(rule) else None
        if outcome is None or self._is_suppressed(rule, match.node):
            return None
        outcome = outcome if outcome.message else outcome._replace(message=rule.reason)
        guard = self._guards.around(match.node)
        if guard is Guard.COVERED:
            return None
        if not self._is_evident(match, outcome):
            if guard is Guard.NEWER_ONLY or self._source_has(rule):
                return None
            if doubt := self._doubt(rule):
                return review(
                    outcome.message if outcome.status is Status.REVIEW else f"{rule.reason} Left as it is: {doubt}"
                )
        if guard is Guard.UNCLEAR:
            return review(f"under a version check; if {self._book.target} takes this branch: {outcome.message}")
        if guard is Guard.FALLBACK:
            return review(f"where this import fails, the `except` branch silently stands in for it: {outcome.message}")
        return outcome

    def _is_suppressed(self, rule: Rule, node: ast.AST) -> bool:
        """A comment counts on any line of a simple statement, and on the site's own lines in a compound one."""
        if self._suppressions is None:
            return False
        statement = self._draft.resolver.index.statement(node)
        holder = node if hasattr(statement, "body") and isinstance(node, ast.expr) else statement
        return self._suppressions.cover(rule.name, holder.lineno, holder.end_lineno or holder.lineno)

    def _is_evident(self, match: Match, outcome: Outcome) -> bool:
        """Whether the site cannot be code written for the target."""
        if match.rule.evident or outcome.evident:
            return True
        top = self._draft.resolver.index.top_statement(match.node)
        if isinstance(top, FUNCTIONS) and top.name in self._helpers:
            return True
        call = match.call
        if call is None or (call.form == "method" and not call.node.keywords):
            return False  # compiled methods take more forms by position than their recorded signatures show
        return self._book.target.call_problem(call) is not None

    def _source_has(self, rule: Rule) -> bool:
        source = self._book.options.source
        return source is not None and (source >= rule.release or source == self._book.target.release)

    def _doubt(self, rule: Rule) -> str | None:
        source = self._book.options.source
        if source is None:
            sign = self._later_api()
            return (
                sign and f"the file uses {sign}, which 1.10 lacks. Pass --from to say which release it is written for."
            )
        if source.neighbours[-1] >= rule.release:
            return f"the change came after {source.neighbours[0]}, and it is not recorded whether {source} has it."
        return None
