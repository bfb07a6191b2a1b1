"""What an expression can be known to stand for. The resolver answers None when it cannot tell."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple, Optional, Union

from .names import CELL, DATASET, lineage
from .names import Name as Name

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda]


class ProjectModule(NamedTuple):
    """A module or package of the project."""

    location: str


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
    """A class, function or lambda of the project."""

    node: ast.ClassDef | Function


class DefinedInstance(NamedTuple):
    """An instance of a class of the project."""

    cls: ast.ClassDef


class TensorValue(NamedTuple):
    """A Tensor or Parameter, or a tuple of them from an operator with several outputs."""

    dtype: str | None = None
    """Such as "int32" or "bool"; "float" or "int" where the width is not known."""


class Items(NamedTuple):
    """A list, a tuple or an iterator."""

    item: Value
    """What holds for all of its items."""
    each: tuple[Value, ...] = ()
    """For a tuple of known length, its items one by one."""


class Entries(NamedTuple):
    """A dict."""

    value: Value
    key: Value = None
    named: tuple[tuple[str, Value], ...] = ()
    """The values of those keys that are known by name."""


class Plain(NamedTuple):
    """Evidently nothing of MindSpore's."""

    kind: str
    """One of "int", "float", "bool", "str", "NoneType", "shape", "array" (NumPy's or the like) and "other"."""
    dtype: str | None = None


Value = Optional[
    Union[Name, ProjectModule, Instance, Method, Defined, DefinedInstance, TensorValue, Items, Entries, Plain]
]

NONE = Plain("NoneType")
PENDING = Plain("pending")
"""Stands for a value that is being worked out, as `x` is in a loop's `x = f(x)`."""


def merge(values: Iterable[Value]) -> Value:
    """What holds whichever of the values a name has. A None that only keeps the place is passed over."""
    merged: Value = NONE
    for value in values:
        if value is None:
            return None
        if _same(merged, NONE) or (merged is PENDING and not _same(value, NONE)):
            merged = value
        elif not _same(value, NONE) and value is not PENDING:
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
    if isinstance(first, Instance) and isinstance(second, Instance):
        if first.cls != second.cls:
            return next(
                (Instance(cls) for cls in (DATASET, CELL) if cls in lineage(first.cls) and cls in lineage(second.cls)),
                None,
            )
        known = first.origins and second.origins
        return Instance(first.cls, tuple(dict.fromkeys(first.origins + second.origins)) if known else ())
    if isinstance(first, TensorValue) and isinstance(second, TensorValue):
        families = {"float": is_float, "int": is_integer}
        return TensorValue(next((name for name, fits in families.items() if fits(first[0]) and fits(second[0])), None))
    if isinstance(first, Items) and isinstance(second, Items):
        each = map(merge, zip(first.each, second.each)) if len(first.each) == len(second.each) else ()
        return Items(merge([first.item, second.item]), tuple(each))
    if isinstance(first, Entries) and isinstance(second, Entries):
        named = tuple(entry for entry in first.named if entry in second.named)
        return Entries(merge([first.value, second.value]), merge([first.key, second.key]), named)
    if isinstance(first, Plain) and isinstance(second, Plain):
        return Plain(first.kind if first.kind == second.kind else "other")
    return None


def item_of(whole: Value, place: object = None) -> Value:
    """What iterating over a value gives, or indexing it with `place`."""
    if isinstance(whole, Items):
        return whole.each[place] if type(place) is int and -len(whole.each) <= place < len(whole.each) else whole.item
    if isinstance(whole, Plain) and whole.kind in ("shape", "array", "str", "pending"):
        return Plain("int") if whole.kind == "shape" else whole
    if isinstance(whole, Entries):
        return whole.key
    return whole if isinstance(whole, TensorValue) else None


def tuple_of(*each: Value) -> Items:
    return Items(merge(each), each)


def is_kind(value: Value, *kinds: str) -> bool:
    return isinstance(value, Plain) and value.kind in kinds


def is_float(dtype: str | None) -> bool:
    return dtype is not None and dtype.startswith("float")


def is_integer(dtype: str | None) -> bool:
    return dtype is not None and "int" in dtype
