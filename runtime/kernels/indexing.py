"""Gathering, scattering and slicing. An index out of range raises ValueError."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from autograd.extend import defvjp, primitive

from .arrays import Array, along, anp, dtype_of, integers, one_axis, plain, require_kind, require_same_dtype
from .elementwise import add, divide, multiply, where

Subscript = tuple[Any, ...]


def _within(indices: Array, size: int) -> np.ndarray:
    require_kind("an index", "iu", indices)
    indices = plain(indices)
    if indices.size and not -size <= indices.min() <= indices.max() < size:
        raise ValueError(f"indices from {indices.min()} to {indices.max()} do not fit an axis of size {size}")
    return indices


def take(x: Array, indices: Array, axis: int = 0, batch_dims: int = 0) -> Array:
    """The slices of `x` at `indices` along `axis`; the first `batch_dims` axes of both are paired."""
    axis = one_axis(axis, x.ndim)
    indices = _within(indices, x.shape[axis])
    batch_dims = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    if batch_dims == 0:
        return x[along(axis, indices)]
    if batch_dims > axis or x.shape[:batch_dims] != indices.shape[:batch_dims]:
        raise ValueError(f"shapes {x.shape} and {indices.shape} share no {batch_dims} batch axes before axis {axis}")
    lead = x.shape[:axis]
    spread = indices.reshape(*x.shape[:batch_dims], *[1] * (axis - batch_dims), -1)
    taken = x[(*[grid[..., None] for grid in np.indices(lead, sparse=True)], spread)]
    return anp.reshape(taken, (*lead, *indices.shape[batch_dims:], *x.shape[axis + 1 :]))


def take_or_zero(x: Array, indices: Array, axis: int = 0, *, from_end: bool) -> Array:
    """As `take`, but an index out of range gives zeros. A negative one is in range only if it counts `from_end`."""
    require_kind("an index", "iu", indices)
    indices = plain(indices)
    found = np.asarray((indices >= -x.shape[axis] * from_end) & (indices < x.shape[axis]))
    if found.all():
        return take(x, indices, axis)
    taken = take(x, np.where(found, indices, 0), axis)
    return where(found.reshape((*found.shape, *[1] * (x.ndim - axis - 1))), taken, 0)


def element_subscript(shape: Sequence[int], indices: Array, axis: int) -> Subscript:
    """Each element of `indices` names a position along `axis`, and keeps its own on the other axes."""
    axis = one_axis(axis, len(shape))
    sizes = zip(indices.shape, shape)
    if indices.ndim != len(shape) or any(own > size and item != axis for item, (own, size) in enumerate(sizes)):
        raise ValueError(f"indices of shape {indices.shape} do not fit data of shape {tuple(shape)}")
    grids: list[Any] = list(np.indices(indices.shape, sparse=True))
    grids[axis] = _within(indices, shape[axis])
    return tuple(grids)


def nd_subscript(shape: Sequence[int], indices: Array) -> Subscript:
    """The last axis of `indices` holds coordinates."""
    if indices.ndim == 0 or indices.shape[-1] > len(shape):
        raise ValueError(f"indices of shape {indices.shape} do not fit data of shape {tuple(shape)}")
    return tuple(_within(indices[..., axis], shape[axis]) for axis in range(indices.shape[-1]))


def axis_subscript(shape: Sequence[int], indices: Array, axis: int = 0) -> Subscript:
    axis = one_axis(axis, len(shape))
    return along(axis, _within(indices, shape[axis]))


def take_along_axis(x: Array, indices: Array, axis: int) -> Array:
    return x[element_subscript(x.shape, indices, axis)]


def gather_nd(x: Array, indices: Array) -> Array:
    return x[nd_subscript(x.shape, indices)]


def masked_select(x: Array, mask: Array) -> Array:
    require_kind("the mask", "b", mask)
    positions, mask = np.broadcast_arrays(np.arange(x.size).reshape(x.shape), mask)
    return anp.ravel(x)[positions[mask]]


def one_hot(indices: Array, depth: int, on: Array, off: Array, axis: int = -1) -> Array:
    """An index outside [0, depth) gives `off` everywhere."""
    require_kind("one_hot", "iu", indices)
    if integers("depth", depth)[0] < 0:
        raise ValueError(f"one_hot needs a depth of at least 0, not {depth}")
    hits = plain(indices)[..., None] == np.arange(depth)
    return where(np.moveaxis(hits, -1, one_axis(axis, hits.ndim)), on, off)


def block(x: Array, begin: Sequence[int], size: Sequence[int]) -> Array:
    """`size` elements from `begin` on each axis; a size of -1 reaches the end."""
    begin, size = integers("begin", begin), integers("size", size)
    ends = [whole if count == -1 else start + count for start, count, whole in zip(begin, size, x.shape)]
    if not len(begin) == len(size) == x.ndim or not all(0 <= a <= b <= n for a, b, n in zip(begin, ends, x.shape)):
        raise ValueError(f"a block of size {size} at {begin} does not fit shape {x.shape}")
    return x[tuple(map(slice, begin, ends))]


def strided_slice(x: Array, begin: Any, end: Any, strides: Any, masks: Sequence[int] = (0, 0, 0, 0, 0)) -> Array:
    """Bit n of each mask (begin, end, ellipsis, new axis, shrink) changes the meaning of entry n."""
    begin, end, strides = integers("begin", begin), integers("end", end), integers("strides", strides)
    if not len(begin) == len(end) == len(strides):
        raise ValueError(f"begin {begin}, end {end} and strides {strides} differ in length")
    subscript: list[Any] = []
    for bit, (start, stop, step) in enumerate(zip(begin, end, strides)):
        open_start, open_end, ellipsis, new_axis, shrink = (mask >> bit & 1 for mask in masks)
        if ellipsis or new_axis:
            subscript.append(... if ellipsis else None)
        else:
            subscript.append(
                start if shrink else slice(None if open_start else start, None if open_end else stop, step)
            )
    try:
        return x[tuple(subscript)]
    except IndexError as error:
        raise ValueError(f"the slice does not fit shape {x.shape}: {error}") from None


@primitive
def _sum_into(updates: Array, positions: np.ndarray, size: int) -> Array:
    result = np.zeros(size, updates.dtype)
    np.add.at(result, positions, updates)
    return result


defvjp(_sum_into, lambda _, updates, positions, size: lambda g: g[positions])

_COMBINE = {"update": lambda _, new: new, "mul": multiply, "div": divide, "max": anp.maximum, "min": anp.minimum}


def scatter(x: Array, subscript: Subscript, updates: Array, combine: str = "update") -> Array:
    """A copy of `x` with `updates` applied in order at `subscript`, by update, add, sub, mul, div, max or min."""
    require_same_dtype("scatter", x, updates)
    positions = np.arange(x.size).reshape(x.shape)[subscript]
    if positions.shape != updates.shape:
        raise ValueError(f"the indices select shape {positions.shape}, but the updates have shape {updates.shape}")
    result, positions, updates = anp.ravel(x), positions.ravel(), anp.ravel(updates)
    if combine in ("add", "sub"):
        result = add(result, _sum_into(updates if combine == "add" else -updates, positions, x.size))
        return anp.reshape(result, x.shape)
    # A position that is named twice takes its updates in separate rounds; of plain updates, only the last counts.
    waiting = np.arange(positions.size)[:: -1 if combine == "update" else 1]
    while waiting.size:
        targets, first = np.unique(positions[waiting], return_index=True)
        changed = _COMBINE[combine](result[targets], updates[waiting[first]])
        result = where(np.bincount(targets, minlength=x.size) > 0, _sum_into(changed, targets, x.size), result)
        waiting = waiting[:0] if combine == "update" else np.delete(waiting, first)
    return anp.reshape(result, x.shape)


def scatter_nd(indices: Array, updates: Array, shape: Sequence[int]) -> Array:
    zeros = np.zeros(integers("the shape", shape), dtype_of(updates))
    return scatter(zeros, nd_subscript(zeros.shape, indices), updates, "add")


def segment_reduce(x: Array, segments: Array, count: int, combine: str) -> Array:
    """Combine the rows of `x` that share a segment number. Rows with a negative number are dropped."""
    if x.shape[: segments.ndim] != segments.shape:
        raise ValueError(f"segment numbers of shape {segments.shape} do not fit data of shape {x.shape}")
    dtype = dtype_of(x)
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    start = {"add": 0, "mul": 1, "max": limits.min, "min": limits.max}[combine]
    empty, kept = np.full((count, *x.shape[segments.ndim :]), start, dtype), segments >= 0
    return scatter(empty, axis_subscript(empty.shape, segments[kept]), x[kept], combine)


def sort(x: Array, axis: int = -1, descending: bool = False) -> tuple[Array, np.ndarray]:
    """The sorted values and their positions. Equal values keep their order."""
    axis = one_axis(axis, x.ndim)
    if descending:
        order = x.shape[axis] - 1 - np.flip(np.argsort(np.flip(plain(x), axis), axis, kind="stable"), axis)
    else:
        order = np.argsort(plain(x), axis, kind="stable")
    return take_along_axis(x, order, axis), order


def top_k(x: Array, k: int, axis: int = -1, largest: bool = True) -> tuple[Array, np.ndarray]:
    axis = one_axis(axis, x.ndim)
    if not 0 <= integers("k", k)[0] <= x.shape[axis]:
        raise ValueError(f"cannot take the top {k} of {x.shape[axis]} elements")
    values, order = sort(x, axis, descending=largest)
    return values[along(axis, slice(k))], order[along(axis, slice(k))]


def unique(x: Array) -> tuple[Array, np.ndarray]:
    """The distinct values in order of appearance, and the position of each element among them."""
    _, first, inverse = np.unique(plain(x).ravel(), return_index=True, return_inverse=True)
    return anp.ravel(x)[np.sort(first)], np.argsort(np.argsort(first))[inverse].reshape(x.shape)
