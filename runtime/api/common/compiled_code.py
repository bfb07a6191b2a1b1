"""What Python's own syntax means in code that MindSpore compiles: in graph mode, and under `jit`."""

from __future__ import annotations

import contextlib
import functools
import math
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from ...core import V2_0, V2_5, Tensor, array, at_least, in_graph, wrap
from ...core.recompiling import recompiled
from ...state import session
from .parameter import Parameter

_RUNTIME = Path(__file__).parents[2]
_LIBRARIES = [_RUNTIME, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))]


@contextlib.contextmanager
def compiled() -> Iterator[None]:
    state = session()
    state.graph_depth += 1
    try:
        yield
    finally:
        state.graph_depth -= 1
        if not state.graph_depth:
            state.casts.clear()
        while not state.graph_depth and state.borrowed:
            tensor, before = state.borrowed.pop()
            tensor._rebind(before)


@contextlib.contextmanager
def interpreted() -> Iterator[None]:
    """For a function that compiled code hands back to Python."""
    state = session()
    outer = state.graph_depth, state.borrowed
    state.graph_depth, state.borrowed = 0, []
    try:
        yield
    finally:
        state.graph_depth, state.borrowed = outer


def compiled_result(value: Any) -> Any:
    """What the caller gets. 1.10 returns only tuples: a dict loses its keys, and None is left out."""
    if at_least(V2_0) or type(value) not in (tuple, list, dict):
        return value
    items = value.values() if isinstance(value, dict) else value
    return tuple(compiled_result(item) for item in items if item is not None)


def as_compiled(target: Any, *, in_libraries: bool = False) -> Any:
    """What compiled code runs when it calls `target`. The functions of installed libraries are left to Python."""
    if not in_graph():
        return target
    if isinstance(target, MethodType):
        function = as_compiled(target.__func__, in_libraries=in_libraries)
        return target if function is target.__func__ else MethodType(function, target.__self__)
    if isinstance(target, FunctionType):
        is_left = _is_under(target.__code__.co_filename, *([_RUNTIME] if in_libraries else _LIBRARIES))
        return target if is_left else recompiled(target, _Syntax)
    if isinstance(target, functools.partial):
        return functools.partial(as_compiled(target.func), *target.args, **target.keywords)
    return target


@functools.cache
def _is_under(path: str, *folders: Path) -> bool:
    is_installed = len(folders) > 1 and "site-packages" in Path(path).parts
    return is_installed or any(Path(path).is_relative_to(folder) for folder in folders)


def _as_sequence(iterate: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: tuple(iterate(*map(as_compiled, args), **kwargs))


class _Divisor(int):
    """An integer on the right of an operator. Python asks a subclass first, so it decides what two integers give."""

    def __rtruediv__(self, other: Any) -> Any:
        is_cut = isinstance(other, int) and not at_least(V2_0)
        return (other - other % self) // int(self) if is_cut else other / int(self)

    def __rmod__(self, other: Any) -> Any:
        is_signed = isinstance(other, int) and not at_least(V2_0)
        return int(math.copysign(1, other)) * (abs(other) % abs(int(self))) if is_signed else other % int(self)

    def __rpow__(self, other: Any, modulus: Any = None) -> Any:
        return int(other ** int(self)) if isinstance(other, int) else other ** int(self)


class _Syntax:
    """The helper that recompiled functions call."""

    @staticmethod
    def callee(target: Any) -> Any:
        """Nothing is lazy in compiled code."""
        is_of_dict = isinstance(target, BuiltinFunctionType) and isinstance(target.__self__, dict)
        if (is_of_dict and target.__name__ in ("keys", "values", "items")) or any(
            target is lazy for lazy in (map, zip, enumerate, filter)
        ):
            return _as_sequence(target)
        return as_compiled(target)

    @staticmethod
    def divisor(value: Any) -> Any:
        return _Divisor(value) if type(value) is int else value

    @staticmethod
    def unshared(value: Any, depth: int) -> Any:
        """Lists, dicts and Tensors are values: a change is seen through no other name. From 2.0 a Parameter is not."""
        if type(value) is list:
            return [_Syntax.unshared(item, depth - 1) for item in value] if depth > 1 else list(value)
        if type(value) is dict:
            return {key: _Syntax.unshared(item, depth - 1) if depth > 1 else item for key, item in value.items()}
        is_value = isinstance(value, Tensor) and not (isinstance(value, Parameter) and at_least(V2_0))
        return wrap(array(value)) if is_value and depth else value

    @staticmethod
    def borrowed(value: Any) -> Any:
        """An item assigned in an attribute's Tensor lasts only for this call."""
        if isinstance(value, Tensor) and not (isinstance(value, Parameter) and at_least(V2_0)):
            if not isinstance(value, Parameter) and not at_least(V2_5):
                raise TypeError("compiled code can assign to the items of an attribute only if that is a Parameter")
            session().borrowed.append((value, value._snapshot()))
        return value
