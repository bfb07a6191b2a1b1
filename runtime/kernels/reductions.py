"""Reductions, norms and running totals. `axis` is an integer or a sequence; None and () mean every axis."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .arrays import Array, along, anp, cast, dtype_of, floating, many_axes, one_axis, plain, require_kind
from .elementwise import divide, where
from .indexing import take_along_axis
from .shapes import flip, pad


def _wide(x: Array) -> Array:
    return cast(x, np.float32) if dtype_of(x) == np.float16 else x


def reduce_sum(x: Array, axis: Any = None, keepdims: bool = False) -> Array:
    return cast(anp.sum(_wide(x), axis=many_axes(axis, x.ndim), keepdims=keepdims), dtype_of(x))


def reduce_mean(x: Array, axis: Any = None, keepdims: bool = False) -> Array:
    total = reduce_sum(_wide(x), axis, keepdims)
    count = math.prod(x.shape[item] for item in many_axes(axis, x.ndim))
    return cast(divide(total, np.asarray(count).astype(dtype_of(total))), dtype_of(x))


def reduce_prod(x: Array, axis: Any = None, keepdims: bool = False) -> Array:
    axes = many_axes(axis, x.ndim)
    if isinstance(x, np.ndarray):
        return np.prod(_wide(x), axis=axes, keepdims=keepdims).astype(x.dtype)
    for item in axes:  # autograd's own gradient divides by x, which fails at 0
        x = cumprod(x, item)[along(item, slice(-1, None))]
    return x if keepdims else anp.squeeze(x, axes)


def reduce_max(x: Array, axis: Any = None, keepdims: bool = False) -> Array:
    return anp.max(x, axis=many_axes(axis, x.ndim), keepdims=keepdims)


def reduce_min(x: Array, axis: Any = None, keepdims: bool = False) -> Array:
    return anp.min(x, axis=many_axes(axis, x.ndim), keepdims=keepdims)


def reduce_all(x: Array, axis: Any = None, keepdims: bool = False) -> Array:
    require_kind("reduce_all", "b", x)
    return np.all(x, axis=many_axes(axis, x.ndim), keepdims=keepdims)


def reduce_any(x: Array, axis: Any = None, keepdims: bool = False) -> Array:
    require_kind("reduce_any", "b", x)
    return np.any(x, axis=many_axes(axis, x.ndim), keepdims=keepdims)


@floating
def reduce_logsumexp(x: Array, axis: Any = None, keepdims: bool = False) -> Array:
    peak = np.nan_to_num(reduce_max(plain(x), axis, True), posinf=0, neginf=0)
    result = anp.log(reduce_sum(anp.exp(x - peak), axis, True)) + peak
    return result if keepdims else anp.squeeze(result, many_axes(axis, x.ndim))


@floating
def variance(x: Array, axis: Any = None, keepdims: bool = False, ddof: int = 0) -> Array:
    count = math.prod(x.shape[item] for item in many_axes(axis, x.ndim))
    return reduce_sum(anp.square(x - reduce_mean(x, axis, True)), axis, keepdims) / np.float32(max(count - ddof, 0))


@floating
def deviation(x: Array, axis: Any = None, keepdims: bool = False, ddof: int = 0) -> Array:
    return anp.sqrt(variance(x, axis, keepdims, ddof))


@floating
def vector_norm(x: Array, p: float = 2, axis: Any = None, keepdims: bool = False) -> Array:
    if p == 0:
        return reduce_sum((plain(x) != 0).astype(x.dtype), axis, keepdims)
    if math.isinf(p):
        return (reduce_max if p > 0 else reduce_min)(anp.abs(x), axis, keepdims)
    total = reduce_sum(anp.abs(x) ** p, axis, keepdims)
    empty = plain(total) == 0  # the root has no finite slope there
    return where(empty, 0, where(empty, 1, total) ** (1 / p))


@floating
def matrix_norm(x: Array, order: Any, axes: tuple[int, int], keepdims: bool = False) -> Array:
    rows, columns = (one_axis(axis, x.ndim) for axis in axes)
    if order == "fro":
        return vector_norm(x, 2, axes, keepdims)
    if order in ("nuc", 2, -2):
        others = [axis for axis in range(x.ndim) if axis not in (rows, columns)]
        singular = anp.linalg.svd(anp.transpose(x, (*others, rows, columns)), full_matrices=False)[1]
        result = {"nuc": reduce_sum, 2: reduce_max, -2: reduce_min}[order](singular, -1)
    elif order in (1, -1, np.inf, -np.inf):
        sums = reduce_sum(anp.abs(x), rows if abs(order) == 1 else columns, True)
        result = (reduce_max if order > 0 else reduce_min)(sums, axes)
    else:
        raise ValueError(f"{order!r} is no order of a matrix norm")
    kept = [1 if axis in (rows, columns) else size for axis, size in enumerate(x.shape)]
    return anp.reshape(result, kept) if keepdims else result


@floating
def l2_normalize(x: Array, axis: Any, epsilon: float) -> Array:
    """`epsilon` is the least sum of squares that is divided by."""
    squares = reduce_sum(x * x, axis, True)
    return x / anp.sqrt(where(plain(squares) < epsilon, epsilon, squares))


@floating
def l2loss(x: Array) -> Array:
    return anp.sum(x * x) / 2


def arg_extreme(x: Array, axis: int, keepdims: bool = False, *, largest: bool) -> tuple[Array, np.ndarray]:
    """The largest or smallest values along `axis`, and the first position of each."""
    if x.ndim == 0:
        one_axis(axis, 1)
        return x, np.zeros((), np.int64)
    axis = one_axis(axis, x.ndim)
    index = (np.argmax if largest else np.argmin)(plain(x), axis=axis, keepdims=True)
    return _picked(x, index, axis, keepdims)


def median(x: Array, axis: int, keepdims: bool = False) -> tuple[Array, np.ndarray]:
    """The lower median along `axis`, and its position."""
    axis = one_axis(axis, x.ndim)
    order = np.argsort(plain(x), axis=axis, kind="stable")
    return _picked(x, np.take(order, [(x.shape[axis] - 1) // 2], axis), axis, keepdims)


def _picked(x: Array, index: np.ndarray, axis: int, keepdims: bool) -> tuple[Array, np.ndarray]:
    values = take_along_axis(x, index, axis)
    return (values, index) if keepdims else (anp.squeeze(values, axis), index.squeeze(axis))


def _scan(total: Any, start: int, x: Array, axis: int, exclusive: bool, reverse: bool) -> Array:
    axis = one_axis(axis, x.ndim)
    values = flip(x, axis) if reverse else x  # half precision is not widened: MindSpore rounds each total
    if exclusive:
        values = pad(values, [(1, -1) if item == axis else (0, 0) for item in range(x.ndim)], value=start)
    result = cast(total(values, axis), dtype_of(x))
    return flip(result, axis) if reverse else result


def cumsum(x: Array, axis: int, exclusive: bool = False, reverse: bool = False) -> Array:
    return _scan(anp.cumsum, 0, x, axis, exclusive, reverse)


def cumprod(x: Array, axis: int, exclusive: bool = False, reverse: bool = False) -> Array:
    return _scan(_running_product, 1, x, axis, exclusive, reverse)


def _running_product(x: Array, axis: int) -> Array:
    if isinstance(x, np.ndarray):
        return np.cumprod(x, axis)
    reach = 1  # autograd has no gradient for cumprod: doubling steps need only products
    while reach < x.shape[axis]:
        x = x * pad(x, [(reach, -reach) if item == axis else (0, 0) for item in range(x.ndim)], value=1)
        reach *= 2
    return x


def running_extreme(x: Array, axis: int, *, largest: bool) -> tuple[Array, np.ndarray]:
    """The running maximum or minimum, and the last position that attains it."""
    axis = one_axis(axis, x.ndim)
    best = (np.maximum if largest else np.minimum).accumulate(plain(x), axis)
    positions = np.arange(x.shape[axis]).reshape(-1, *[1] * (x.ndim - axis - 1))
    index = np.maximum.accumulate(np.where((plain(x) == best) | np.isnan(plain(x)), positions, 0), axis)
    return take_along_axis(x, index, axis), index
