"""Which transforms may run right before another, in lists that are joined, extended and nested."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ....rewrite.analysis.resolver import Resolver
from ....rewrite.source.syntax import start_of

_IN_TURN = ("Compose", "RandomApply")
_ALTERNATIVES = ("choice", "order", "augment", "sample")


class Sequences:
    """Each answer is a list of steps. Where the steps are called by hand, that call comes before the first."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view = resolver, resolver.view
        self._seen: set[tuple[str, ast.AST]] = set()

    def places(self, step: ast.expr) -> list[ast.expr]:
        """The step itself or, if it is stored in a variable, the reads of that variable in this file."""
        target = self._resolver.storage.stored_in(step)
        reads = self._resolver.storage.reads(target) if target else None
        return [step] if reads is None else list(filter(self._view.is_own, reads))

    def is_in_turn(self, place: ast.expr) -> bool:
        """Whether the place is an item of a list of steps that run one after another."""
        steps = self._view.parent(place)
        return isinstance(steps, (ast.List, ast.Tuple)) and not self._callee(steps).lower().endswith(_ALTERNATIVES)

    def before(self, place: ast.expr) -> list[ast.expr]:
        """What may run right before a step, or before the first of a list of steps."""
        self._seen.clear()
        return list(self._before(place))

    def first(self, steps: ast.expr) -> list[ast.expr]:
        """The steps that may be the first of a step or of a list of steps."""
        self._seen.clear()
        return list(self._first(steps))

    def _first(self, node: ast.expr) -> Iterator[ast.expr]:
        if not self._is_new("first", node):
            return
        parts = self._parts(node, 0)
        if isinstance(node, (ast.Name, ast.Attribute)) and (added := self._additions(node)):
            starts = [part for part in added if isinstance(self._view.parent(part), ast.Assign)]
            is_filled = starts and all(getattr(part, "elts", True) for part in starts)
            parts = starts if is_filled else self._openings(added)
        if parts is None:
            yield node
        for part in parts or ():
            yield from self._first(part)

    def _openings(self, added: list[ast.expr]) -> list[ast.expr]:
        """For a list that starts empty: the first addition of each block."""
        index = self._view.module_of(added[0]).index
        ordered = sorted((part for part in added if getattr(part, "elts", True)), key=start_of)
        blocks = [index.block(index.statement(part)) for part in ordered]
        return [part for place, part in enumerate(ordered) if not any(it is blocks[place] for it in blocks[:place])]

    def _is_new(self, question: str, node: ast.AST) -> bool:
        is_new = (question, node) not in self._seen
        self._seen.add((question, node))
        return is_new

    def _callee(self, argument: ast.AST) -> str:
        call = self._view.parent(argument)
        call = self._view.parent(call) if isinstance(call, ast.keyword) else call
        return ast.unparse(call.func) if isinstance(call, ast.Call) else ""

    def _before(self, node: ast.expr) -> Iterator[ast.expr]:
        if not self._is_new("before", node):
            return
        parent, storage = self._view.parent(node), self._resolver.storage
        call = self._view.parent(parent) if isinstance(parent, ast.keyword) else parent
        if target := storage.stored_in(node):
            for read in storage.reads(target) or ():
                yield from self._before(read)
        elif isinstance(parent, (ast.List, ast.Tuple)):
            place = parent.elts.index(node) if self.is_in_turn(node) else 0
            yield from self._last(parent.elts[place - 1]) if place else self._before(parent)
        elif isinstance(parent, ast.BinOp):
            yield from self._last(parent.left) if node is parent.right else self._before(parent)
        elif isinstance(parent, ast.AugAssign) and node is parent.value:
            yield from self._last(parent.target)
        elif isinstance(parent, (ast.IfExp, ast.Starred)):
            yield from self._before(parent)
        elif isinstance(parent, ast.Return):
            for invocation in self._resolver.calls.callers(self._view.scope_of(parent)).invocations:  # pyright: ignore[reportArgumentType]
                yield from self._before(invocation.call)
        elif isinstance(call, ast.Call) and call.func is node:
            yield call
        elif isinstance(call, ast.Call) and getattr(call.func, "attr", None) in ("append", "extend"):
            yield from self._last(call.func.value)  # pyright: ignore[reportAttributeAccessIssue]
        elif isinstance(call, ast.Call) and self._is_container(call):
            yield from self._before(call)

    def _is_container(self, call: ast.Call) -> bool:
        name = self._resolver.canonical(call.func) or ""
        return name.startswith("mindspore.dataset.") and (
            name.endswith(_IN_TURN) or name.lower().endswith(_ALTERNATIVES)
        )

    def _last(self, node: ast.expr) -> Iterator[ast.expr]:
        """The steps that may be the last of a step or of a list of steps."""
        if not self._is_new("last", node):
            return
        parts = self._latest_parts(node) if isinstance(node, (ast.Name, ast.Attribute)) else self._parts(node, -1)
        if parts is None:
            yield node
        for part in parts or ():
            yield from self._last(part)

    def _parts(self, node: ast.expr, end: int) -> list[ast.expr] | None:
        """What stands at the start (0) or at the end (-1) of a sequence; None for a single step."""
        if isinstance(node, (ast.List, ast.Tuple)):
            return [node.elts[end]] if node.elts else []
        if isinstance(node, ast.BinOp):
            return [(node.left, node.right)[end]]
        if isinstance(node, ast.IfExp):
            return [node.body, node.orelse]
        if isinstance(node, ast.Starred):
            return [node.value]
        if not isinstance(node, ast.Call):
            return None
        if self._is_container(node):
            return [*node.args, *(keyword.value for keyword in node.keywords)][:1]
        functions = [it for it, _ in self._resolver.calls.callees(node) if getattr(it, "name", "") != "__init__"]
        return [result for it in functions for result in self._view.module_of(it).results(it)] or None

    def _additions(self, variable: ast.Name | ast.Attribute) -> list[ast.expr] | None:
        """All that is assigned or added to a variable; None if it is not given its value by assignments."""
        storage, parts = self._resolver.storage, []
        binders = list(storage.binders(variable))
        for binder in binders:
            statement = self._view.parent(binder)
            if isinstance(statement, ast.AugAssign):
                parts.append(statement.value)
                binders += (it for it in storage.binders(statement.target) if it not in binders)
            elif part := storage.assigned(binder):
                parts.append(part)
            else:
                return None
            calls = filter(None, (self._view.call_of(self._view.parent(read)) for read in storage.reads(binder) or ()))
            parts += (it.args[0] for it in calls if it.args and getattr(it.func, "attr", "") in ("append", "extend"))
        return list(dict.fromkeys(parts)) or None

    def _latest_parts(self, variable: ast.Name | ast.Attribute) -> list[ast.expr] | None:
        """What was last put into a variable: each addition above it, back to one that is always made."""
        parts = self._additions(variable)
        if parts is None or any(self._view.scope_of(part) is not self._view.scope_of(variable) for part in parts):
            return parts
        index, latest = self._view.module_of(variable).index, []
        around = [variable, *index.ancestors(variable)]
        for part in sorted(parts, key=start_of, reverse=True):
            if start_of(part) < start_of(variable):
                latest.append(part)
                if any(statement in around for statement in index.block(index.statement(part))):
                    break
        return latest
