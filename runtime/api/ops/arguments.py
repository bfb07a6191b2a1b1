"""How the operator modules register their names and read their arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ....releases import Release
from ...core import (
    V2_5,
    Tensor,
    array,
    at_least,
    concrete,
    dtypes,
    function,
    in_graph,
    method,
    primitive,
    promote,
)
from ...core.arguments import typed
from ...kernels.arrays import Array, cast, integers
from ..common.views import viewing

T = TypeVar("T")


def operator(
    names: str, *, since: Release | None = None, before: Release | None = None, view: bool = False
) -> Callable[[T], T]:
    """Register one function under several names: "Abs abs .abs" is a primitive, an ops function and a method.

    With `view`, the result shares memory with the first input where the release has views.
    """

    def register(original: Any) -> Any:
        compute = viewing(original) if view else original
        for name in names.split():
            if name.startswith("."):
                method(name[1:], since=since, before=before)(compute)
            elif name.rpartition(".")[2][0].isupper():
                primitive(name, since=since, before=before)(compute)
            else:
                function(f"ops.{name}", since=since, before=before)(compute)
        return original

    return register


def overloaded(*names: str, since: Release | None = None, view: bool = False, **synonyms: str) -> Callable[[T], T]:
    """Register methods that, from 2.5 on, also take PyTorch's keywords: `dim="axis"` reads dim as axis."""

    def register(original: Any) -> Any:
        compute = viewing(original) if view else original

        def either(*args: Any, **kwargs: Any) -> Any:
            renamed = {synonyms.get(key, key): value for key, value in kwargs.items()}
            if len(renamed) < len(kwargs):
                raise TypeError(f"{names[0]}() got one argument under two names: {', '.join(kwargs)}")
            return compute(*args, **renamed)

        method(*names, since=since, before=V2_5)(compute)
        method(*names, since=V2_5)(either)
        return original

    return register


def python_value(value: Any) -> Any:
    """An axis, a size or a shape, in which Tensors stand for their numbers."""
    if isinstance(value, Tensor):
        return concrete(value).tolist()
    return type(value)(map(python_value, value)) if type(value) in (tuple, list) else value


def int_tuple(name: str, value: Any, *, lists_since: Release | None = None) -> tuple[int, ...]:
    """A tuple of integers. Early releases refuse a list, and `lists_since` is the first that takes one."""
    lists = lists_since is not None and at_least(lists_since)
    if not isinstance(value, (tuple, list, Tensor) if lists else (tuple, Tensor)):
        raise TypeError(f"{name} must be a tuple, but got {type(value).__name__}")
    return integers(name, python_value(value))


def varargs(values: tuple[Any, ...]) -> Any:
    """The numbers of a call that takes either `f(2, 3)` or `f((2, 3))`."""
    return python_value(values[0] if len(values) == 1 and isinstance(values[0], (tuple, list)) else values)


def arrays(tensors: Any) -> list[Array]:
    if not isinstance(tensors, (tuple, list)):
        raise TypeError(f"the input must be a tuple or list of Tensors, but got {type(tensors).__name__}")
    return [array(tensor) for tensor in tensors]


def operands(*values: Any) -> list[Array]:
    """Tensors and numbers as arrays of one dtype. Before 2.5, one of them must be a Tensor."""
    if any(isinstance(value, Tensor) for value in values):
        return promote(*values)
    if not at_least(V2_5):
        raise TypeError("at least one input must be a Tensor")
    return [cast(x, np.int32) if x.dtype == np.int64 and in_graph() else x for x in promote(*values)]


def as_dtype(x: Array, dtype: Any) -> Array:
    """`x` in a MindSpore dtype; None leaves it as it is."""
    return x if dtype is None else cast(x, dtypes.to_numpy(dtype))


def floats(x: Array) -> Array:
    """Integers and booleans as float32."""
    return x if x.dtype.kind in "fc" else cast(x, np.float32)


def attribute_types(**types: Any) -> Callable[[Any], None]:
    """A primitive's `setup` that checks the type, or one of the types, of each named attribute."""

    def setup(op: Any) -> None:
        for name, allowed in types.items():
            typed(name, getattr(op, name), *(allowed if isinstance(allowed, tuple) else (allowed,)))

    return setup
