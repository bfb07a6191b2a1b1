"""Maxima, minima and medians with their positions, whose order and dtype change from release to release."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import (
    V1_10,
    V2_0,
    V2_3,
    V2_5,
    V2_7,
    Tensor,
    array,
    as_array,
    at_least,
    by_release,
    dtypes,
    in_graph,
    primitive,
)
from ...core.arguments import typed
from ...kernels import elementwise
from ...kernels import reductions as k
from ...kernels.arrays import Array, anp, cast
from .arguments import as_dtype, attribute_types, operator, overloaded, python_value

Pair = tuple[Array, Array]


def _candidates(x: Tensor, initial: Any, where: Any, largest: bool) -> Array:
    """`x` with `initial` in place of every element that is masked out, or that `initial` beats."""
    values = array(x)
    masked = where is not None and where is not True
    if initial is None:
        if masked:
            raise ValueError("a where mask needs an initial value")
        return values
    start = cast(as_array(initial), values.dtype)
    values = (elementwise.maximum if largest else elementwise.minimum)(values, start)
    return elementwise.where(as_array(where), values, start) if masked else values


def extreme(x: Tensor, axis: Any, keepdims: bool, initial: Any, where: Any, *, largest: bool) -> Array:
    typed("keepdims", keepdims, bool)
    kernel = k.reduce_max if largest else k.reduce_min
    return kernel(_candidates(x, initial, where, largest), python_value(axis), keepdims)


def position(x: Tensor, axis: int | None, keepdims: bool = False, *, largest: bool) -> Array:
    """With no axis, the position in the flattened tensor. Only that of a maximum became int64 in 2.0."""
    values = array(x) if axis is not None else anp.ravel(array(x))
    index = k.arg_extreme(values, axis or 0, keepdims and axis is not None, largest=largest)[1]
    return index.astype(np.int64 if largest and at_least(V2_0) else np.int32)


def _with_position(values: Array, axis: int | None, keepdims: bool, largest: bool) -> Pair:
    """(value, index). With no axis the index is always 0."""
    dtype = by_release({V1_10: np.int32, V2_3: np.int64})
    if axis is None and at_least(V2_0):
        return (k.reduce_max if largest else k.reduce_min)(values), np.zeros((), dtype)
    best, index = k.arg_extreme(values, axis, keepdims, largest=largest)  # type: ignore[arg-type]
    return best, index.astype(dtype)


def _register(name: str, largest: bool) -> None:
    """Everything that exists once for "max" and once for "min"."""

    @primitive(f"Arg{name}", setup=attribute_types(axis=int))
    def index_along(x: Tensor, *, axis: int = -1, output_type: Any = dtypes.int32) -> Array:
        if largest and output_type != dtypes.int32 and not at_least(V2_0):
            raise TypeError(f"the output_type of Argmax must be int32, but got {output_type}")
        return as_dtype(k.arg_extreme(array(x), axis, largest=largest)[1], output_type)

    @operator(f"arg{name}", before=V2_0)
    def index_along_function(x: Tensor, axis: int = -1, output_type: Any = dtypes.int32) -> Array:
        return index_along(x, axis=axis, output_type=output_type)

    @overloaded(f"arg{name}", dim="axis", keepdim="keepdims")
    @operator(f"arg{name}", since=V2_0)
    def index(x: Tensor, axis: int | None = None, keepdims: bool = False) -> Array:
        return position(x, axis, keepdims, largest=largest)

    @operator(f"{name} .arg{name}_with_value", before=V2_0)
    def index_and_value(x: Tensor, axis: int = 0, keep_dims: bool = False) -> Pair:
        best, index = _with_position(array(x), axis, keep_dims, largest)
        return index, best

    @primitive(f"Arg{name.title()}WithValue", setup=attribute_types(axis=int, keep_dims=bool))
    def _index_and_value(x: Tensor, *, axis: int = 0, keep_dims: bool = False) -> Pair:
        return index_and_value(x, axis, keep_dims)

    @operator(f"{name} .arg{name}_with_value", since=V2_0)
    def value_and_index(
        x: Tensor, axis: int | None = None, keepdims: bool = False, initial: Any = None, where: Any = None
    ) -> Pair:
        return _with_position(_candidates(x, initial, where, largest), axis, keepdims, largest)

    @operator(f"a{name} .a{name}")
    @operator(f".{name}", before=V2_5)
    def value(
        x: Tensor,
        axis: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = None,
        return_indices: bool = False,
    ) -> Any:
        if return_indices:
            return value_and_index(x, axis, keepdims, initial, where)
        return extreme(x, axis, keepdims, initial, where, largest=largest)

    def pair_along(x: Tensor, dim: int, keepdim: bool = False) -> Pair:
        return value_and_index(x, dim, keepdim)

    @operator(f".{name}", since=V2_5)
    def value_or_pair(x: Tensor, *args: Any, **kwargs: Any) -> Any:
        """Eager calls that fit PyTorch's (dim, keepdim) give a pair. Compiled ones only do if they name `dim`."""
        by_position = bool(args) and isinstance(args[0], int) and set(kwargs) <= {"keepdim"}
        if "dim" in kwargs or "keepdim" in kwargs or (by_position and not in_graph()):
            return pair_along(x, *args, **kwargs)
        return value(x, *args, **kwargs)

    @operator(f"cum{name} .cum{name} composite.cum{name}")
    def running(x: Tensor, axis: int) -> Any:
        best, index = k.running_extreme(array(x), axis, largest=largest)
        if largest:
            return best, index.astype(np.int64)
        return (tuple if at_least(V2_7) else list)((best, index.astype(np.int32)))


_register("max", largest=True)
_register("min", largest=False)


@overloaded("argmax", since=V2_5, dim="axis", keepdim="keepdims")
def argmax_method(x: Tensor, axis: Any = ..., keepdims: bool = False) -> Array:
    """Compiled code takes an axis that is left out, though not None, to mean the last one."""
    return position(x, (-1 if in_graph() else None) if axis is ... else axis, keepdims, largest=True)


@operator(".ptp")
def peak_to_peak(x: Tensor, axis: Any = None, keepdims: bool = False) -> Array:
    return k.reduce_max(array(x), axis, keepdims) - k.reduce_min(array(x), axis, keepdims)


@overloaded("median", dim="axis", keepdim="keepdims")
@operator("median")
def median(x: Tensor, axis: int = -1, keepdims: bool = False) -> Pair:
    middle, index = k.median(array(x), axis, keepdims)
    return middle, index.astype(np.int64)


@operator("median .median", before=V2_0)
def global_or_axis_median(x: Tensor, global_median: bool = False, axis: int = 0, keep_dims: bool = False) -> Pair:
    if global_median:
        return k.median(anp.ravel(array(x)), 0)[0], np.zeros((), np.int64)
    return median(x, axis, keep_dims)


@primitive("Median", setup=attribute_types(global_median=bool, axis=int, keep_dims=bool))
def _median(x: Tensor, *, global_median: bool = False, axis: int = 0, keep_dims: bool = False) -> Pair:
    return global_or_axis_median(x, global_median, axis, keep_dims)


operator("Cummax")(lambda x, *, axis: k.running_extreme(array(x), axis, largest=True))
