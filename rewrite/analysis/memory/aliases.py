"""All the places that hold one piece of memory, and which of them write to it."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator

from ...source.syntax import is_read, literal
from ..call_graph import Use
from ..fixed_point import reachable
from ..modes import PYNATIVE, Modes
from ..module import Module
from ..operators import operator_key
from ..resolver import Resolver
from ..values import Instance, Name, is_kind
from .views import ARRAY, INDEX, PIECES, RESHAPE, Views

ALL_KINDS = (INDEX, RESHAPE, PIECES, ARRAY)
_ONLY_DESCRIBE = frozenset({"shape", "dtype", "ndim", "size", "name"})
_WRITING_OPERATORS = frozenset({"assign", "assignadd", "assignsub"})
_WRITING_METHODS = ("fill", "sort", "partition", "put", "itemset")
_WRITING_FUNCTIONS = frozenset(
    {"random.shuffle"} | {f"numpy.{name}" for name in "copyto put putmask place fill_diagonal random.shuffle".split()}
)


def array_targets(module: Module) -> Iterator[ast.expr]:
    """The expressions that are written to without an index, if they are NumPy's arrays."""
    index = module.index
    yield from (it.target for it in index.nodes(ast.AugAssign) if isinstance(it.target, ast.Name))
    yield from (node.value for name in _WRITING_METHODS for node in index.attributes.get(name, ()))
    yield from (keyword.value for keyword in index.nodes(ast.keyword) if keyword.arg == "out")
    for name in sorted({dotted.rpartition(".")[2] for dotted in _WRITING_FUNCTIONS}):
        calls = map(index.call_of, [*index.attributes.get(name, ()), *index.names.get(name, ())])
        yield from (call.args[0] for call in calls if call and call.args)


class Aliases:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view, self._views = resolver, resolver.view, resolver.ask(Views)

    def binders(self, node: ast.expr) -> list[ast.AST]:
        """The variables and attributes that held an expression's memory before it did."""
        storage = self._resolver.storage

        def earlier(binder: ast.AST) -> list[ast.AST]:
            assigned = storage.assigned(binder)
            return storage.binders(self._views.root(assigned)) if assigned else []

        return reachable(storage.binders(self._views.root(node)), earlier)

    def uses(self, starts: Iterable[ast.expr], kinds: Collection[str], *, but: ast.AST | None = None) -> list[Use]:
        """Where the objects arrive, and where the views of these kinds that are made of them do, other than `but`."""
        found: list[Use] = []

        def views_made(start: Use) -> Iterator[Use]:
            for use in self._resolver.calls.uses([start.node], start.wraps):
                made = self._views.around(use.node) if use.wraps == 0 else None
                if use.wraps == 0 and use.node is not but and self._views.is_iterated(use.node):
                    yield Use(use.node, 1)
                if not made or (made is not but and self._kind(made) not in kinds):
                    found.append(use)
                elif made is not but:
                    yield Use(made, 0)

        reachable((Use(start, 0) for start in starts), views_made)
        return found

    def _kind(self, node: ast.expr) -> str:
        view = self._views.of(node)
        return view.kind if view else ""

    def is_reading(self, use: Use) -> bool:
        parent = self._view.parent(use.node)
        if isinstance(parent, ast.Call) and self._resolver.symbols.canonical(parent.func) == "builtins.len":
            return False
        is_overwritten = isinstance(parent, ast.Subscript) and parent.value is use.node and not is_read(parent)
        if is_overwritten and not isinstance(self._view.parent(parent), ast.AugAssign):
            return False
        return getattr(parent, "attr", None) not in _ONLY_DESCRIBE

    def write_at(self, use: Use) -> ast.AST | None:
        """The item assignment or the call that changes the object's memory there, in code that is not compiled."""
        node, parent = use.node, self._view.parent(use.node)
        if use.wraps:
            return None
        write = self._array_write(node) if is_kind(self._resolver.value(node), "array") else None
        while not write and isinstance(parent, ast.Subscript) and parent.value is node:
            if not is_read(parent) and self._is_in_place(parent):
                write = parent
            node, parent = parent, self._view.parent(parent)
        if not write and isinstance(parent, ast.Call) and parent.args[:1] == [use.node]:
            callee = self._resolver.value(parent.func)
            name = callee.canonical if isinstance(callee, Name) else callee.cls if isinstance(callee, Instance) else ""
            write = parent if name.startswith("mindspore.") and operator_key(name) in _WRITING_OPERATORS else None
        return write if write and PYNATIVE in self._resolver.ask(Modes).modes_at(write) else None

    def _is_in_place(self, target: ast.Subscript) -> bool:
        """After `x[mask] = v` or `x[...] = v`, a Tensor has new memory, and its views keep the old."""
        if is_kind(self._resolver.value(target.value), "array"):
            return True
        return self._views.is_basic(target.slice) and literal(target.slice, 0) not in (..., None)

    def _array_write(self, node: ast.expr) -> ast.AST | None:
        """NumPy has more ways to write than item assignment."""
        parent = self._view.parent(node)
        if isinstance(parent, ast.AugAssign) and parent.target is node:
            return node
        if isinstance(parent, ast.Attribute) and parent.attr in _WRITING_METHODS:
            return self._view.call_of(parent)
        if isinstance(parent, ast.keyword) and parent.arg == "out":
            return self._view.parent(parent)
        is_first = isinstance(parent, ast.Call) and parent.args[:1] == [node]
        return (
            parent
            if is_first and self._resolver.canonical(getattr(parent, "func", node)) in _WRITING_FUNCTIONS
            else None
        )
