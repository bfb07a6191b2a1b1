"""The operations whose result shares memory with their input, outside compiled code. Measured on 2.5, 2.7 and 2.10."""

from __future__ import annotations

import ast
from typing import NamedTuple

from ...source.syntax import is_read, literal
from ..fixed_point import Fact, Solver
from ..operators import operator_key
from ..resolver import Resolver
from ..results import dtype_named
from ..values import Entries, Function, Instance, Method, Name, TensorValue, is_kind

INDEX, RESHAPE, PIECES, ARRAY = "index", "reshape", "pieces", "array"

_KINDS = {
    **dict.fromkeys(
        "reshape view ravel expanddims unsqueeze squeeze transpose permute swapaxes broadcastto expandas narrow slice "
        "stridedslice diagonal astype cast to float stopgradient moveaxis rollaxis atleast1d atleast2d atleast3d "
        "asfarray resize".split(),
        RESHAPE,
    ),
    **dict.fromkeys("split arraysplit hsplit vsplit dsplit chunk unstack unpack unbind".split(), PIECES),
}
_SAME_MEMORY = frozenset(
    {"copy.deepcopy", "copy.copy", *(f"mindspore.{name}" for name in "Tensor tensor nn.Identity nn.Unflatten".split())}
)


class View(NamedTuple):
    """What an expression shares memory with, though it was a copy on 1.x."""

    source: ast.expr
    kind: str
    """INDEX wrote back to its source on 1.x too; PIECES gives several views; ARRAY is that of `asnumpy`."""


class Views:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view = resolver, resolver.view
        self.of: Fact[ast.AST, View | None] = Fact(Solver(), self._of, start=None, unknown=None)
        """The view that an expression makes of a Tensor, if it makes one."""

    def root(self, node: ast.expr) -> ast.expr:
        """The `x` of `x[0].reshape(-1)`."""
        while view := self.of(node):
            node = view.source
        return node

    def around(self, node: ast.expr) -> ast.expr | None:
        """The view that is made of the expression, right where it stands."""
        parent = self._view.parent(node)
        made = (self._view.call_of(parent) or parent) if isinstance(parent, ast.Attribute) else parent
        view = self.of(made) if isinstance(made, ast.expr) else None
        return made if isinstance(made, ast.expr) and view and view.source is node else None

    def is_iterated(self, node: ast.expr) -> bool:
        """Whether the expression is a Tensor whose rows, which are views, are taken one by one."""
        parent = self._view.parent(node)
        name = getattr(getattr(parent, "func", None), "id", None)
        return (getattr(parent, "iter", None) is node or name in ("list", "tuple")) and self._is_tensor(node)

    def is_basic(self, index: ast.expr) -> bool:
        """Whether an index may be made of numbers and slices alone. A Tensor, a list or a mask picks out a copy."""
        if isinstance(index, ast.Tuple):
            return all(map(self.is_basic, index.elts))
        if isinstance(index, ast.Slice):
            return not (isinstance(step := literal(index.step), int) and step < 0)
        value = self._resolver.value(index)
        is_other = isinstance(value, (TensorValue, Entries)) or is_kind(value, "array", "str")
        return not (is_other or isinstance(index, (ast.Compare, ast.List, ast.ListComp)))

    def _of(self, node: ast.AST) -> View | None:
        if isinstance(node, ast.Subscript) and is_read(node):
            is_whole = literal(node.slice, None) is ...  # `x[...]` was x itself on 1.x too
            is_view = self._is_tensor(node.value) and not is_whole and self.is_basic(node.slice)
            return View(node.value, INDEX) if is_view else None
        if isinstance(node, ast.Attribute):
            return View(node.value, RESHAPE) if node.attr == "T" and self._is_tensor(node.value) else None
        return self._of_call(node) if isinstance(node, ast.Call) else None

    def _of_call(self, call: ast.Call) -> View | None:
        callee = self._resolver.value(call.func)
        if isinstance(callee, Method) and isinstance(call.func, ast.Attribute) and self._is_tensor(call.func.value):
            source, name = call.func.value, operator_key(callee.name)
            kind = ARRAY if name in ("asnumpy", "numpy") else RESHAPE if name == "flatten" else _KINDS.get(name)
        elif isinstance(callee, (Name, Instance)) and call.args:
            source, name = call.args[0], callee.canonical if isinstance(callee, Name) else callee.cls
            is_operator = name.startswith(("mindspore.ops.", "mindspore.numpy."))
            kind = RESHAPE if name in _SAME_MEMORY else _KINDS.get(operator_key(name)) if is_operator else None
        else:
            return self._of_result(call)
        return View(source, kind) if kind and self._is_tensor(source) and not self._converts(call, source) else None

    def _converts(self, call: ast.Call, source: ast.expr) -> bool:
        """Whether the dtype is known to change, which makes a copy."""
        value = self._resolver.value
        old = getattr(value(source), "dtype", None)
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        new = next(filter(None, (dtype_named(argument, value) for argument in arguments)), None)
        return bool(old and new) and not (new or "").startswith(old or "")

    def _of_result(self, call: ast.Call) -> View | None:
        """A function of the project may give a view of one of its arguments."""
        calls = self._resolver.calls
        for function, _ in calls.callees(call) if isinstance(self._resolver.value(call), TensorValue) else ():
            for parameter, kind in self._viewed_parameters(function):
                for argument in (*call.args, *call.keywords):
                    if parameter in calls.parameters_for(argument):
                        return View(argument.value if isinstance(argument, ast.keyword) else argument, kind)
        return None

    def _viewed_parameters(self, function: Function) -> list[tuple[ast.AST, str]]:
        if getattr(function, "name", "") == "construct":
            return []
        results = map(self._resolver.definition, self._view.module_of(function).results(function))
        views = [(self.root(result), view.kind) for result in results if (view := self.of(result))]
        return [(binder, kind) for root, kind in views for binder in self._resolver.storage.binders(root)]

    def _is_tensor(self, node: ast.expr) -> bool:
        return isinstance(self._resolver.value(node), TensorValue)
