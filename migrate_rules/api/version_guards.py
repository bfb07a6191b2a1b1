"""Code that chooses by MindSpore version: under an `if` on the version, or a `try` with a fallback."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from ...releases import RELEASES, V1_10, Release, surface
from ...rewrite.analysis.names import imported_name, is_mindspore
from ...rewrite.analysis.resolver import Resolver
from ...rewrite.analysis.scopes import bound_name
from ...rewrite.analysis.values import Defined, Name
from ...rewrite.source.syntax import is_read, literal

_VERSIONS = ("mindspore.__version__", "mindspore.version.__version__")
_PROBING_ERRORS = {"ImportError", "ModuleNotFoundError", "AttributeError", "TypeError"}
_COMPARISONS: dict[type, Any] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class Guard(NamedTuple):
    """What the checks around a site mean for it."""

    excluded: frozenset[Release] = frozenset()
    """The releases that do not run the site, or for which the author wrote an alternative."""
    is_unclear: bool = False
    """It cannot be told for each release whether it runs the site."""
    has_fallback: bool = False
    """If the site fails, code that is not MindSpore's takes over without a word."""

    def admits(self, release: Release) -> bool:
        return max(release, RELEASES[0]) not in self.excluded

    def within(self, outer: Guard) -> Guard:
        is_unclear, has_fallback = self.is_unclear or outer.is_unclear, self.has_fallback or outer.has_fallback
        return Guard(self.excluded | outer.excluded, is_unclear, has_fallback)


NO_GUARD = Guard()


class VersionGuards:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._branches: dict[tuple[ast.expr, bool], Guard] = {}

    def around(self, node: ast.AST) -> Guard:
        guard, child = NO_GUARD, node
        for parent in self._resolver.index.ancestors(node):
            if isinstance(parent, (ast.If, ast.IfExp)) and child is not parent.test and self._checks_versions:
                key = parent.test, child in parent.body if isinstance(parent, ast.If) else child is parent.body
                if key not in self._branches:
                    self._branches[key] = NO_GUARD  # a flag may be set under a test of itself
                    self._branches[key] = self._branch(*key)
                guard = guard.within(self._branches[key])
            elif isinstance(parent, ast.Try) and child not in parent.finalbody and child not in parent.orelse:
                guard = guard.within(self._attempt(parent, node, child in parent.body))
            child = parent
        return guard

    @cached_property
    def _checks_versions(self) -> bool:
        text = self._resolver.source.text.lower()
        has_version = text.count("version") > text.count("license, version 2.0")  # as the Apache header has
        return has_version or "hasattr" in text or "signature" in text

    def _branch(self, test: ast.expr, in_body: bool) -> Guard:
        if not any(map(self._is_probe, self._parts(test))):
            return NO_GUARD
        holds = {release: self._holds(test, release) for release in RELEASES}
        excluded = frozenset(release for release, value in holds.items() if value is (not in_body))
        return Guard(excluded, is_unclear=any(holds[release] is None for release in RELEASES if release >= V1_10))

    def _parts(self, test: ast.AST, depth: int = 3) -> Iterator[ast.AST]:
        """The nodes of a condition, and of the variables and functions that it is made of."""
        for node in ast.walk(test):
            yield node
            if depth and isinstance(node, (ast.Name, ast.Attribute)):
                value, definition = self._resolver.value(node), self._resolver.definition(node)
                if definition is not node:
                    yield from self._parts(definition, depth - 1)
                elif isinstance(value, Defined) and _is_short_function(value.node):
                    yield from self._parts(value.node, depth - 1)

    def _is_probe(self, node: ast.AST) -> bool:
        if isinstance(node, (ast.Name, ast.Attribute)):
            word = node.id if isinstance(node, ast.Name) else node.attr
            is_named = re.search(r"(\b|_)(ms|mindspore)_?version", word, re.IGNORECASE)
            return bool(is_named or self._is_version(node) or self._flag(node))
        return self._probed_name(node) is not None or self._inspected_name(node) is not None

    def _flag(self, node: ast.expr) -> list[tuple[object, Guard]]:
        """The constants of a variable that is set only under version checks, each with its guard."""
        resolver = self._resolver
        binders = resolver.storage.binders(node) if is_read(node) else []
        if len(binders) < 2 or not all(map(resolver.view.is_own, binders)):
            return []
        settings = [(literal(resolver.storage.assigned(binder)), self.around(binder)) for binder in binders]
        return settings if all(value is not ... and guard.excluded for value, guard in settings) else []

    def _inspected_name(self, node: ast.AST) -> str | None:
        """What `inspect.signature(...)` is asked about."""
        if isinstance(node, ast.Call) and node.args and self._resolver.canonical(node.func) == "inspect.signature":
            name = self._resolver.canonical(node.args[0]) or ""
            return name if is_mindspore(name) else None
        return None

    def _is_version(self, node: ast.AST) -> bool:
        value = self._resolver.value(node)
        return isinstance(value, Name) and value.dotted in _VERSIONS

    def _probed_name(self, node: ast.AST) -> str | None:
        if isinstance(node, ast.Call) and len(node.args) == 2 and getattr(node.func, "id", None) == "hasattr":
            owner, name = self._resolver.value(node.args[0]), literal(node.args[1])
            if isinstance(owner, Name) and is_mindspore(owner.dotted) and isinstance(name, str):
                return f"{owner.dotted}.{name}"
        return None

    def _holds(self, test: ast.expr, release: Release) -> bool | None:
        """The value of a condition on a release, or None."""
        test = self._resolver.definition(test)
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            inner = self._holds(test.operand, release)
            return None if inner is None else not inner
        if isinstance(test, ast.BoolOp):
            decisive, values = isinstance(test.op, ast.Or), [self._holds(value, release) for value in test.values]
            return decisive if decisive in values else None if None in values else not decisive
        if answers := self._answers_of_flag(test, release):
            return answers.pop() if len(answers) == 1 else None
        if name := self._probed_name(test):
            return surface(release).canonical(name) is not None
        if isinstance(test, ast.Call) and isinstance(test.func, ast.Attribute) and test.func.attr == "startswith":
            prefix = literal(test.args[0]) if test.args else None
            is_known = self._is_version(test.func.value) and isinstance(prefix, (str, tuple))
            return f"{release}.0".startswith(prefix) if is_known and prefix else None
        if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.In) and isinstance(literal(test.left), str):
            name = next(filter(None, map(self._inspected_name, self._parts(test))), "")
            signature = surface(release).signature(name) if name else None
            return signature and literal(test.left) in signature.names
        if isinstance(test, ast.Compare) and len(test.ops) == 1 and type(test.ops[0]) in _COMPARISONS:
            return self._compares(test, release)
        return None

    def _answers_of_flag(self, test: ast.expr, release: Release) -> set[bool]:
        """What `flag` or `flag == constant` may give on a release."""
        if not isinstance(test, ast.Compare):
            return {bool(value) for value, guard in self._flag(test) if guard.admits(release)}
        wanted = literal(test.comparators[0])
        settings = self._flag(test.left) if isinstance(test.ops[0], ast.Eq) and wanted is not ... else []
        return {value == wanted for value, guard in settings if guard.admits(release)}

    def _compares(self, test: ast.Compare, release: Release) -> bool | None:
        sides = [self._resolver.definition(side) for side in (test.left, test.comparators[0])]
        ours = [any(map(self._is_version, self._parts(side))) for side in sides]
        if ours.count(True) != 1:
            return None
        version, bound = sides if ours[0] else sides[::-1]
        limit = literal(bound.args[0] if isinstance(bound, ast.Call) and bound.args else bound)
        if isinstance(limit, str) and self._is_version(version):
            pair: list[Any] = [f"{release}.0", limit]  # compared as text, as the code itself does
        elif isinstance(limit, (str, tuple, list, int)) and (
            numbers := tuple(map(int, re.findall(r"\d+", str(limit))))
        ):
            pair = [(*release, 0)[: len(numbers)], numbers]
        else:
            return None
        return _COMPARISONS[type(test.ops[0])](*(pair if ours[0] else pair[::-1]))

    def _attempt(self, attempt: ast.Try, node: ast.AST, in_body: bool) -> Guard:
        caught = {
            getattr(name, "id", None) for handler in attempt.handlers for name in ast.walk(handler.type or attempt)
        }
        is_short = len(attempt.body) <= 2 or all(isinstance(s, (ast.Import, ast.ImportFrom)) for s in attempt.body)
        catches_all = any(
            handler.type is None or getattr(handler.type, "id", "") == "Exception" for handler in attempt.handlers
        )
        binds_names = all(isinstance(s, (ast.Import, ast.ImportFrom, ast.Assign)) for s in attempt.body)
        if not (caught & _PROBING_ERRORS and (is_short or not in_body)) and not (
            catches_all and is_short and binds_names
        ):
            return NO_GUARD
        if self._uses_mindspore(attempt.body) and self._uses_mindspore(attempt.handlers):
            return Guard(frozenset(RELEASES))
        if isinstance(node, ast.alias) and in_body and self._binds(attempt.handlers, bound_name(node)):
            return Guard(has_fallback=True)
        return NO_GUARD

    def _uses_mindspore(self, block: Iterable[ast.AST]) -> bool:
        for node in (inner for statement in block for inner in ast.walk(statement)):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                if any(is_mindspore(imported_name(node, alias)) for alias in node.names):
                    return True
            elif isinstance(node, ast.Name) and is_read(node) and is_mindspore(self._resolver.canonical(node) or ""):
                return True
        return False

    def _binds(self, handlers: list[ast.ExceptHandler], name: str) -> bool:
        """Whether a handler gives the name a stand-in; None is no stand-in, but a mark that MindSpore is absent."""
        index = self._resolver.index
        for binding in (binding for rows in self._resolver.scopes.bindings(name).values() for binding in rows):
            is_none = literal(getattr(index.parents[binding.node], "value", None)) is None
            if index.enclosing(binding.node, ast.ExceptHandler) in handlers and not is_none:
                return True
        return False


def _is_short_function(node: ast.AST) -> bool:
    return isinstance(node, ast.Lambda) or (isinstance(node, ast.FunctionDef) and len(node.body) < 5)
