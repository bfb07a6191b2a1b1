"""What may run after what, within one function."""

from __future__ import annotations

import ast

from ...source.syntax import FUNCTIONS, end_of, start_of
from ..fixed_point import reachable
from ..resolver import Resolver
from ..scopes import COMPREHENSIONS

_LOOPS = (ast.For, ast.AsyncFor, ast.While, *COMPREHENSIONS)


class Order:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view = resolver, resolver.view
        self._functions: dict[ast.AST, ast.AST] = {}

    def _holders(self, node: ast.AST) -> list[ast.AST]:
        """The node and what is around it, up to and with its function or module."""
        holders = [node]
        for holder in self._view.module_of(node).index.ancestors(node):
            holders.append(holder)
            if isinstance(holder, (*FUNCTIONS, ast.Lambda)):
                break
        return holders

    def function_of(self, node: ast.AST) -> ast.AST:
        """The function in which the node runs, or else its module."""
        if node not in self._functions:
            self._functions[node] = self._holders(node)[-1]
        return self._functions[node]

    def places(self, node: ast.AST, function: ast.AST) -> list[ast.AST]:
        """The node itself if it is in the function, and else the calls there that may lead to it."""

        def callers(place: ast.AST) -> list[ast.AST]:
            holder = self.function_of(place)
            if holder is function or not isinstance(holder, (*FUNCTIONS, ast.Lambda)):
                return []
            return [call for call, _ in self._resolver.calls.callers(holder).invocations]

        return [place for place in reachable([node], callers) if self.function_of(place) is function]

    def loops(self, node: ast.AST) -> list[ast.AST]:
        """The loops that repeat the node, innermost first."""
        holders = self._holders(node)
        pairs = zip(holders, holders[1:])
        return [loop for child, loop in pairs if isinstance(loop, _LOOPS) and child is not getattr(loop, "iter", None)]

    def may_follow(
        self, first: ast.AST, second: ast.AST, *, without: ast.AST | None = None, once: ast.AST | None = None
    ) -> bool:
        """Whether `second` may run after `first`, with `without` not in between, and the loop `once` not repeated."""
        start, end = self._moment(first), self._moment(second)
        middle = self._moment(without) if without else None
        if start < end and not (middle and start < middle <= end) and self._goes_on(first, second):
            return True
        renewing = self.loops(without) if without else []
        shared = [loop for loop in self.loops(first) if loop is not once and loop in self.loops(second)]
        return any(loop not in renewing or (middle and end < middle < start) for loop in shared)

    def _moment(self, node: ast.AST) -> tuple[int, ...]:
        """The targets of an assignment are written from left to right, once all of its value is there."""
        if isinstance(getattr(node, "ctx", None), ast.Store):
            statement = self._view.module_of(node).index.statement(node)
            if isinstance(statement, (ast.Assign, ast.AugAssign, ast.AnnAssign)):
                return (*end_of(statement), *start_of(node))
        return start_of(node) if isinstance(node, ast.arg) else end_of(node)

    def _goes_on(self, first: ast.AST, second: ast.AST) -> bool:
        """Whether the way from one to the other is not cut by an `else` or a `return`."""
        theirs, index = self._holders(second), self._view.module_of(first).index
        ours = self._holders(first)
        for child, holder in zip(ours, ours[1:]):
            if holder in theirs:
                other = theirs[theirs.index(holder) - 1]
                return not (isinstance(holder, ast.If) and child in holder.body and other in holder.orelse)
            if isinstance(child, ast.stmt) and isinstance(index.block(child)[-1], (ast.Return, ast.Raise)):
                return False
        return True
