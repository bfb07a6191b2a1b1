"""Sums, means, products and running totals."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import V2_0, V2_3, V2_5, V2_7, V2_10, Tensor, array, at_least, concrete, dtypes, primitive
from ...core.arguments import typed
from ...kernels import reductions as k
from ...kernels.arrays import Array, anp, cast
from .arguments import as_dtype, attribute_types, operator, overloaded, python_value

_CHECK_KEEP_DIMS = attribute_types(keep_dims=bool)


def _named_axes(axis: Any) -> Any:
    if axis is None:
        raise (TypeError if at_least(V2_5) else ValueError)("the axis of a reducing operator cannot be None")
    return python_value(axis)


def _register(name: str, kernel: Callable[..., Array]) -> None:
    @primitive(name, setup=_CHECK_KEEP_DIMS)
    def reduce(x: Tensor, axis: Any = (), *, keep_dims: bool = False) -> Array:
        return kernel(array(x), _named_axes(axis), keep_dims)


_register("ReduceSum", k.reduce_sum)
_register("ReduceMean", k.reduce_mean)
_register("ReduceProd", k.reduce_prod)
_register("ReduceMax", k.reduce_max)
_register("ReduceMin", k.reduce_min)
_register("ReduceAll", k.reduce_all)
_register("ReduceAny", k.reduce_any)


@primitive("ReduceSum", since=V2_0, setup=_CHECK_KEEP_DIMS)
def _reduce_sum(x: Tensor, axis: Any = (), *, keep_dims: bool = False, skip_mode: bool = False) -> Array:
    axis = _named_axes(axis)
    return array(x) if skip_mode and axis in ((), []) else k.reduce_sum(array(x), axis, keep_dims)


def _accumulator(x: Tensor, dtype: Any) -> Array:
    """`x` in the dtype of its total. From 2.3 on, that of any integers is int64."""
    values = array(x)
    if dtype is not None:
        return cast(values, dtypes.lenient(dtype))
    if values.dtype.kind in "biu" and at_least(V2_3):
        return cast(values, np.int64)
    return cast(values, np.int32) if values.dtype == bool else values


def _requested(dtype: Any) -> np.dtype[Any]:
    """From 2.3 on, a total takes only MindSpore's own dtypes."""
    return dtypes.to_numpy(dtype) if at_least(V2_3) else dtypes.lenient(dtype)


@operator("sum")
def sum_(x: Tensor, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Array:
    return k.reduce_sum(_accumulator(x, dtype), python_value(dim), keepdim)


@overloaded("sum", dim="axis", keepdim="keepdims")
def sum_method(x: Tensor, axis: Any = None, dtype: Any = None, keepdims: bool = False, initial: Any = None) -> Array:
    if isinstance(dtype, bool) and at_least(V2_7):  # PyTorch's sum(dim, keepdim)
        dtype, keepdims = None, dtype
    total = k.reduce_sum(_accumulator(x, dtype if at_least(V2_5) else None), python_value(axis), keepdims)
    result_dtype = total.dtype if dtype is None else _requested(dtype)
    return cast(total if initial is None else total + initial, result_dtype)


@overloaded("mean", dim="axis", keepdim="keep_dims")
@operator("mean")
def mean(x: Tensor, axis: Any = None, keep_dims: bool = False, dtype: Any = None) -> Array:
    typed("keep_dims", keep_dims, bool)
    return k.reduce_mean(as_dtype(array(x), dtype), python_value(axis), keep_dims)


@operator("prod")
@operator(".prod", before=V2_5)
def prod(x: Tensor, axis: Any = None, keep_dims: bool = False, dtype: Any = None) -> Array:
    return k.reduce_prod(_accumulator(x, dtype), python_value(axis), keep_dims)


@operator(".prod", since=V2_5)
def prod_method(x: Tensor, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Array:
    return prod(x, dim, keepdim, dtype)


def _truths(x: Tensor) -> Array:
    return cast(array(x), bool) if at_least(V2_0) else array(x)


@overloaded("all", dim="axis", keepdim="keep_dims")
@operator("all")
def all_(x: Tensor, axis: Any = None, keep_dims: bool = False) -> Array:
    return k.reduce_all(_truths(x), axis, keep_dims)


@overloaded("any", dim="axis", keepdim="keep_dims")
@operator("any")
def any_(x: Tensor, axis: Any = None, keep_dims: bool = False) -> Array:
    return k.reduce_any(_truths(x), axis, keep_dims)


@operator("count_nonzero")
def count_nonzero(x: Tensor, axis: Any = (), keep_dims: bool = False, dtype: Any = dtypes.int32) -> Array:
    return k.reduce_sum(as_dtype(concrete(x) != 0, dtype), axis, keep_dims)


@operator("logsumexp .logsumexp")
def logsumexp(x: Tensor, axis: Any, keepdims: bool = False) -> Array:
    return k.reduce_logsumexp(array(x), axis, keepdims)


@primitive("CumSum", setup=attribute_types(exclusive=bool, reverse=bool))
def _cumsum(x: Tensor, axis: int, *, exclusive: bool = False, reverse: bool = False) -> Array:
    return k.cumsum(array(x), python_value(axis), exclusive, reverse)


@primitive("CumProd", setup=attribute_types(exclusive=bool, reverse=bool))
def _cumprod(x: Tensor, axis: int, *, exclusive: bool = False, reverse: bool = False) -> Array:
    return k.cumprod(array(x), python_value(axis), exclusive, reverse)


@operator("cumsum", since=V2_0)
def cumsum(x: Tensor, axis: int, dtype: Any = None) -> Array:
    return k.cumsum(as_dtype(array(x), dtype), axis)


@operator("cumprod .cumprod", since=V2_0)
def cumprod(x: Tensor, dim: int, dtype: Any = None) -> Array:
    """2.10 converts the factors, integers to int64 by default. Earlier releases convert the products."""
    return as_dtype(k.cumprod(_accumulator(x, dtype) if at_least(V2_10) else array(x), dim), dtype)


@overloaded("cumsum", dim="axis")
def cumsum_method(x: Tensor, axis: int | None = None, dtype: Any = None) -> Array:
    values = array(x)
    if values.dtype.kind in "biu" and values.dtype.itemsize < 4:
        values = cast(values, np.int32)
    totals = k.cumsum(anp.ravel(values), 0) if axis is None else k.cumsum(values, axis)
    return totals if dtype is None else cast(totals, _requested(dtype))
