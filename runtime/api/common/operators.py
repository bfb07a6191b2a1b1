"""Python's operators on Tensors. Each is one of the primitives, so the two cannot disagree."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import (
    V2_0,
    V2_5,
    V2_10,
    Tensor,
    array,
    at_least,
    concrete,
    constant,
    in_graph,
    ops,
    promote,
    store,
    wrap,
)

_ARITHMETIC = {
    "add": "Add",
    "sub": "Sub",
    "mul": "Mul",
    "truediv": "Div",
    "floordiv": "FloorDiv",
    "mod": "FloorMod",
    "pow": "Pow",
}
_ORDERING = {"lt": "Less", "le": "LessEqual", "gt": "Greater", "ge": "GreaterEqual"}
_TAKE_NO_SEQUENCE = frozenset("mul rmul imul truediv rtruediv itruediv mod rmod imod iadd ifloordiv".split())
_BITWISE = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}


def _operand(tensor: Tensor, other: Any, method: str) -> Any:
    """A sequence takes the tensor's dtype, even where that truncates it."""
    if not isinstance(other, (tuple, list)):
        return other
    if at_least(V2_10) and (method == "pow" or (method in _TAKE_NO_SEQUENCE and not in_graph())):
        raise TypeError(f"an operand must be a Tensor or a number, but got {type(other).__name__}")
    return Tensor(other, tensor.dtype)


def _apply(primitive: str, x: Any, y: Any) -> Any:
    if primitive == "Mul" and in_graph() and at_least(V2_10):  # the compiler drops a multiplication by the int 1
        for tensor, factor in ((x, y), (y, x)):
            if type(factor) is int and factor == 1 and array(tensor).dtype == np.bool_:
                return tensor
    return getattr(ops, primitive)()(x, y)


def _binary(name: str, primitive: str) -> Callable[[Tensor, Any], Any]:
    return lambda x, y: _apply(primitive, x, _operand(x, y, name))


def _reflected(name: str, primitive: str) -> Callable[[Tensor, Any], Any]:
    return lambda x, y: _apply(primitive, _operand(x, y, f"r{name}"), x)


def _augmented(name: str) -> Callable[[Tensor, Any], Any]:
    """`x += y` makes a new tensor, except in code that 2.10 compiles: there `x` changes, and keeps its type."""

    def apply(x: Tensor, y: Any) -> Any:
        result = getattr(x, f"__{name}__")(_operand(x, y, f"i{name}"))
        if not (in_graph() and at_least(V2_10)):
            return result
        if result.shape != x.shape:
            raise RuntimeError(f"a result of shape {result.shape} cannot be stored in a tensor of shape {x.shape}")
        return store(x, array(result))

    return apply


def _equality(name: str, for_other_types: bool) -> Callable[[Tensor, Any], Any]:
    return lambda x, y: getattr(ops, name)()(x, y) if isinstance(y, (Tensor, int, float)) else for_other_types


def _bitwise(ufunc: Any) -> Callable[[Tensor, Any], Any]:
    return lambda x, y: wrap(ufunc(*map(concrete, promote(x, y))))


def _invert(x: Tensor) -> Any:
    if array(x).dtype != np.bool_ and not at_least(V2_0):
        raise TypeError(f"the operand of ~ must be a bool Tensor, but got {x.dtype}")
    return wrap(np.logical_not(concrete(x)))


def _matmul(x: Tensor, y: Any) -> Any:
    return ops.matmul(x, y) if at_least(V2_0) else NotImplemented


def _contains(x: Tensor, item: Any) -> bool:
    return bool(concrete(x == item).any()) if at_least(V2_5) else any(row == item for row in x)


_OPERATORS = {
    **{name: _binary(name, primitive) for name, primitive in {**_ARITHMETIC, **_ORDERING}.items()},
    **{f"r{name}": _reflected(name, primitive) for name, primitive in _ARITHMETIC.items()},
    **{f"i{name}": _augmented(name) for name in _ARITHMETIC if name != "pow"},
    **{name: _bitwise(ufunc) for name, ufunc in _BITWISE.items()},
    "eq": _equality("Equal", False),
    "ne": _equality("NotEqual", True),
    "invert": _invert,
    "matmul": _matmul,
    "contains": _contains,
    "pos": lambda x: x,
    "neg": lambda x: ops.Neg()(x),
    "abs": lambda x: ops.Abs()(x),
    "round": lambda x: ops.Round()(x),
}
for _name, _implementation in _OPERATORS.items():
    constant(f"Tensor.__{_name}__", _implementation)
