"""The arrays that a dataset's source hands out and then changes, now that GeneratorDataset no longer copies them."""

from __future__ import annotations

import ast

from ..call_graph import Use
from ..dataset_sources import DatasetSources
from ..resolver import Resolver
from ..values import is_kind
from .aliases import Aliases
from .order import Order

_ARRAY_VIEWS = ("reshape", "ravel", "transpose", "squeeze", "view", "swapaxes")
_ITERATORS = ("create_tuple_iterator", "create_dict_iterator")


class ReusedRows:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view, self._order = resolver, resolver.view, resolver.ask(Order)
        self.columns: list[ast.expr] = []
        """The expressions of this module that need a copy."""
        sources = resolver.ask(DatasetSources)
        for function, rows in sources.rows():
            kept = [
                (column, binders) for row in rows for column in self._columns(row) if (binders := self._kept(column))
            ]
            if kept and (datasets := sources.fed_by(function)):
                are_rows_written = any(map(self._are_rows_written, datasets))
                self.columns += (
                    column for column, binders in kept if are_rows_written or self._is_refilled(column, binders)
                )

    def _columns(self, row: ast.expr) -> list[ast.expr]:
        row = self._resolver.definition(row) if isinstance(self._resolver.definition(row), ast.Tuple) else row
        return list(row.elts) if isinstance(row, (ast.Tuple, ast.List)) else [row]

    def _kept(self, column: ast.expr) -> list[ast.AST]:
        """What holds the column's array from one row to the next."""
        resolver, pending, kept = self._resolver, [column], []
        value = resolver.value(column)
        if value is not None and not is_kind(value, "array"):
            return []
        for node in pending:
            for binder in resolver.storage.binders(_base(node)):
                is_update = isinstance(self._view.parent(binder), ast.AugAssign)
                assigned = binder if is_update else resolver.storage.assigned(binder)
                if self._outlives_row(binder, column) or (is_update and isinstance(binder, ast.Attribute)):
                    kept.append(binder)
                elif isinstance(assigned, ast.expr) and assigned not in pending:
                    pending.append(assigned)
        return [binder for binder in kept if is_kind(resolver.value(binder), "array")]

    def _outlives_row(self, binder: ast.AST, column: ast.expr) -> bool:
        order = self._order
        if order.function_of(binder) is not order.function_of(column):
            return True
        if isinstance(binder, ast.arg):
            return bool(order.loops(column))
        return any(loop not in order.loops(binder) for loop in order.loops(column))

    def _is_refilled(self, column: ast.expr, binders: list[ast.AST]) -> bool:
        """Whether the array is written to while rows are made."""
        order, aliases = self._order, self._resolver.ask(Aliases)
        home, reads = order.function_of(column), [r for b in binders for r in self._resolver.storage.reads(b) or ()]
        updates = (Use(it, 0) for it in binders if isinstance(it, ast.Attribute))  # as `self.buffer += 1` is
        writes = filter(None, map(aliases.write_at, [*self._resolver.calls.uses(reads), *updates]))
        places = (place for write in writes for place in order.places(write, home))
        is_generator = bool(self._view.module_of(home).yields(home))
        return any(not is_generator or order.may_follow(column, place) for place in places)

    def _are_rows_written(self, dataset: ast.Call) -> bool:
        """Whether a loop writes to the rows as the source gave them. Any step, such as `batch`, copies them."""
        calls, aliases = self._resolver.calls, self._resolver.ask(Aliases)
        for node, _ in calls.uses([dataset]):
            holder = self._view.parent(node)
            iterator = self._view.call_of(holder) if getattr(holder, "attr", None) in _ITERATORS else node
            if iterator and any(map(aliases.write_at, calls.uses([iterator], wraps=2))):
                return True
        return False


def _base(node: ast.expr) -> ast.expr:
    """The `x` of `x[:n].reshape(-1)`."""
    while True:
        if isinstance(node, ast.Subscript) or (isinstance(node, ast.Attribute) and node.attr == "T"):
            node = node.value
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _ARRAY_VIEWS:
            node = node.func.value
        else:
            return node
