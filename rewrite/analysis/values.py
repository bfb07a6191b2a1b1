"""What an expression can be known to stand for. The resolver answers None when it cannot tell."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple, Optional, Union


class Name(NamedTuple):
    """Something imported or built in: a module, a class, a function or a constant."""

    dotted: str
    """As the code reaches it, such as "mindspore.ops.operations.ReLU" or "builtins.len"."""
    canonical: str
    """The one name for all spellings of a MindSpore object, such as "mindspore.ops.ReLU"; else `dotted`."""


class Instance(NamedTuple):
    """An instance of a MindSpore class other than Tensor."""

    cls: str
    origins: tuple[ast.Call, ...] = ()
    """The calls that may have made it, where they are known."""


class Method(NamedTuple):
    """An attribute that a MindSpore class provides, reached through an instance."""

    cls: str
    name: str


class Defined(NamedTuple):
    """A class or a function of this file."""

    node: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


class DefinedInstance(NamedTuple):
    """An instance of a class of this file."""

    cls: ast.ClassDef


class TensorValue(NamedTuple):
    """A Tensor or Parameter, or a tuple of them from an operator with several outputs."""

    dtype: str | None = None
    """Such as "int32" or "bool"; "float" for a float of unknown width."""


class Items(NamedTuple):
    """A list, tuple or dict whose items are all alike."""

    item: Value


class Plain(NamedTuple):
    """Evidently nothing of MindSpore's."""

    kind: str
    """One of "int", "float", "bool", "str", "NoneType", "shape", "array" (NumPy's) and "other"."""
    dtype: str | None = None


Value = Optional[Union[Name, Instance, Method, Defined, DefinedInstance, TensorValue, Items, Plain]]

NONE = Plain("NoneType")


def merge(values: Iterable[Value]) -> Value:
    """What holds whichever of the values a name has. A None that only keeps the place is passed over."""
    merged: Value = NONE
    for value in values:
        if value is None:
            return None
        if _same(merged, NONE):
            merged = value
        elif not _same(value, NONE):
            merged = _merge_two(merged, value)
            if merged is None:
                return None
    return merged


def _same(first: Value, second: Value) -> bool:
    return type(first) is type(second) and first == second


def _merge_two(first: Value, second: Value) -> Value:
    if _same(first, second):
        return first
    if isinstance(first, Name) and isinstance(second, Name):
        return first if first.canonical == second.canonical else None
    if isinstance(first, Instance) and isinstance(second, Instance) and first.cls == second.cls:
        known = first.origins and second.origins
        return Instance(first.cls, tuple(dict.fromkeys(first.origins + second.origins)) if known else ())
    if isinstance(first, TensorValue) and isinstance(second, TensorValue):
        return TensorValue("float" if is_float(first.dtype) and is_float(second.dtype) else None)
    if isinstance(first, Items) and isinstance(second, Items):
        return Items(merge([first.item, second.item]))
    if isinstance(first, Plain) and isinstance(second, Plain):
        return Plain(first.kind if first.kind == second.kind else "other")
    return None


def is_float(dtype: str | None) -> bool:
    return dtype is not None and dtype.startswith("float")


def is_integer(dtype: str | None) -> bool:
    return dtype is not None and "int" in dtype
