"""Kernels that move elements without computing on them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from autograd.extend import defvjp, primitive

from .arrays import (
    Array,
    along,
    anp,
    integers,
    many_axes,
    one_axis,
    one_of,
    plain,
    require_kind,
    require_rank,
    require_same_dtype,
    require_same_shape,
    unbroadcast,
)
from .elementwise import where

Pairs = Sequence[Sequence[int]]


def reshape(x: Array, shape: Sequence[int]) -> Array:
    shape = integers("the shape", shape)
    if min(shape, default=0) < -1:
        raise ValueError(f"cannot reshape to {shape}")
    return anp.reshape(x, shape)


def flatten(x: Array, start: int = 1, end: int = -1) -> Array:
    """Merge the axes from `start` to `end`; by default, all but the batch."""
    shape = x.shape or (1,)
    start = start if start == len(shape) == 1 else one_axis(start, len(shape))
    end = one_axis(end, len(shape))
    if start > end and len(shape) > 1:
        raise ValueError(f"flatten cannot start at axis {start}, after its end at {end}")
    return anp.reshape(x, (*shape[:start], math.prod(shape[start : end + 1]), *shape[end + 1 :]))


def expand_dims(x: Array, axis: int) -> Array:
    return anp.expand_dims(x, one_axis(axis, x.ndim + 1))


def squeeze(x: Array, axis: Any = None) -> Array:
    named = () if axis is None else integers("axis", axis)
    return anp.squeeze(x, many_axes(named, x.ndim) if named else None)


def transpose(x: Array, order: Sequence[int]) -> Array:
    return anp.transpose(x, tuple(one_axis(axis, x.ndim) for axis in integers("the permutation", order)))


@primitive
def _stretch(x: Array, shape: tuple[int, ...], copy: bool = True) -> Array:
    return np.broadcast_to(x, shape).copy() if copy else np.broadcast_to(x, shape)


defvjp(_stretch, lambda _, x, *settings: lambda g: unbroadcast(g, plain(x).shape))


def broadcast_to(x: Array, shape: Sequence[int], *, copy: bool = True) -> Array:
    """A size of -1 keeps that of `x`."""
    shape = integers("the shape", shape)
    own = (*[-1] * (len(shape) - x.ndim), *x.shape)
    if len(own) > len(shape):
        raise ValueError(f"cannot broadcast shape {x.shape} to {shape}")
    return _stretch(x, tuple(kept if size == -1 else size for size, kept in zip(shape, own)), copy)


def tile(x: Array, multiples: Sequence[int]) -> Array:
    multiples = integers("the multiples", multiples)
    rank = max(x.ndim, len(multiples))
    pairs = list(zip((*[1] * (rank - len(multiples)), *multiples), (*[1] * (rank - x.ndim), *x.shape)))
    spaced = anp.reshape(x, [size for _, own in pairs for size in (1, own)])
    return anp.reshape(_stretch(spaced, tuple(itertools.chain(*pairs))), [count * own for count, own in pairs])


def repeat(x: Array, repeats: Any, axis: int | None = None) -> Array:
    """Repeat each element, by one count or by its own."""
    if axis is None:
        x, axis = anp.ravel(x), 0
    axis = one_axis(axis, x.ndim)
    return x[along(axis, np.repeat(np.arange(x.shape[axis]), integers("the repeats", repeats)))]


def concat(arrays: Sequence[Array], axis: int = 0) -> Array:
    if not arrays:
        raise ValueError("concat needs at least one input")
    require_same_dtype("concat", *arrays)
    return anp.concatenate(arrays, one_axis(axis, arrays[0].ndim))


def stack(arrays: Sequence[Array], axis: int = 0) -> Array:
    require_same_shape("stack", *arrays)
    return concat([expand_dims(x, axis) for x in arrays], axis)


def split(x: Array, sizes: Sequence[int], axis: int = 0) -> tuple[Array, ...]:
    axis = one_axis(axis, x.ndim)
    if sum(sizes) != x.shape[axis] or min(sizes, default=0) < 0:
        raise ValueError(f"cannot split axis {axis} of shape {x.shape} into sizes {list(sizes)}")
    return tuple(x[along(axis, slice(end - size, end))] for size, end in zip(sizes, itertools.accumulate(sizes)))


def split_evenly(x: Array, count: int, axis: int = 0) -> tuple[Array, ...]:
    if count < 1:
        raise ValueError(f"cannot split into {count} parts")
    return split(x, [x.shape[one_axis(axis, x.ndim)] // count] * count, axis)


def unstack(x: Array, axis: int = 0) -> tuple[Array, ...]:
    axis = one_axis(axis, x.ndim)
    return tuple(x[(*along(axis, index), ...)] for index in range(x.shape[axis]))


def flip(x: Array, axis: Any = None) -> Array:
    axes = many_axes(axis, x.ndim)
    return x[tuple(slice(None, None, -1 if item in axes else 1) for item in range(x.ndim))]


def roll(x: Array, shift: Any, axis: Any = None) -> Array:
    if axis is None:
        return anp.reshape(roll(anp.ravel(x), shift, 0), x.shape)
    for step, item in np.broadcast(integers("the shift", shift), integers("axis", axis)):
        item = one_axis(item, x.ndim)
        x = x[along(item, np.roll(np.arange(x.shape[item]), step))]
    return x


def reverse_sequence(x: Array, lengths: Array, seq_axis: int, batch_axis: int = 0) -> Array:
    """Reverse the first `lengths[n]` steps of each sample n."""
    require_kind("reverse_sequence", "iu", lengths)
    axes = (one_axis(batch_axis, x.ndim), one_axis(seq_axis, x.ndim))
    moved = anp.moveaxis(x, axes, (0, 1))
    if lengths.shape != moved.shape[:1] or np.any(lengths > moved.shape[1]) or np.any(lengths < 0):
        raise ValueError(f"the lengths {lengths} do not fit {moved.shape[0]} sequences of {moved.shape[1]} steps")
    steps, ends = np.arange(moved.shape[1]), lengths[:, None]
    source = np.where(steps < ends, ends - 1 - steps, steps)
    return anp.moveaxis(moved[np.arange(len(lengths))[:, None], source], (0, 1), axes)


@primitive
def _frame(x: Array, pairs: Pairs, value: float) -> Array:
    result = np.full([size + sum(pair) for size, pair in zip(x.shape, pairs)], value, x.dtype)
    result[_inside(x.shape, pairs)] = x
    return result


def _inside(shape: Sequence[int], pairs: Pairs) -> tuple[slice, ...]:
    return tuple(slice(before, before + size) for size, (before, _) in zip(shape, pairs))


defvjp(_frame, lambda _, x, pairs, value: lambda g: g[_inside(x.shape, pairs)])


def pad(x: Array, pairs: Pairs, mode: str = "constant", value: float = 0) -> Array:
    """Add (before, after) elements on each axis; a negative count removes some. The modes are NumPy's."""
    one_of("the padding mode", mode, ("constant", "reflect", "symmetric", "edge", "wrap"))
    pairs = [integers("the paddings", pair) for pair in pairs]
    if len(pairs) != x.ndim or any(len(pair) != 2 for pair in pairs):
        raise ValueError(f"pad needs a pair for each axis of shape {x.shape}, not {pairs}")
    if any(size + sum(pair) < 0 for size, pair in zip(x.shape, pairs)):
        raise ValueError(f"the paddings {pairs} remove more than shape {x.shape} has")
    added = [(max(before, 0), max(after, 0)) for before, after in pairs]
    if mode == "constant":
        x = _frame(x, added, value)
    else:
        for axis, pair in enumerate(added):
            if mode in ("reflect", "symmetric") and max(pair) > x.shape[axis] - (mode == "reflect"):
                raise ValueError(f"axis {axis} of shape {x.shape} is too short to mirror {max(pair)} elements")
            if any(pair):
                x = x[along(axis, anp.pad(np.arange(x.shape[axis]), pair, mode))]
    return x[tuple(slice(max(-before, 0), size + min(after, 0)) for size, (before, after) in zip(x.shape, pairs))]


def depth_to_space(x: Array, block: int, *, channels_first: bool = False) -> Array:
    """NCHW. The channel axis is read as (row, column, channel), or as (channel, row, column) if `channels_first`."""
    require_rank("depth_to_space", x, 4)
    n, c, h, w = x.shape
    if channels_first:
        blocks = anp.transpose(reshape(x, (n, c // block**2, block, block, h, w)), (0, 1, 4, 2, 5, 3))
    else:
        blocks = anp.transpose(reshape(x, (n, block, block, c // block**2, h, w)), (0, 3, 4, 1, 5, 2))
    return anp.reshape(blocks, (n, -1, h * block, w * block))


def space_to_depth(x: Array, block: int, *, channels_first: bool = False) -> Array:
    """The inverse of `depth_to_space`."""
    require_rank("space_to_depth", x, 4)
    n, c, h, w = x.shape
    blocks = reshape(x, (n, c, h // block, block, w // block, block))
    blocks = anp.transpose(blocks, (0, 1, 3, 5, 2, 4) if channels_first else (0, 3, 5, 1, 2, 4))
    return anp.reshape(blocks, (n, -1, h // block, w // block))


def space_to_batch(x: Array, blocks: Sequence[int], paddings: Pairs) -> Array:
    """NCHW."""
    require_rank("space_to_batch", x, 4)
    x = pad(x, [(0, 0), (0, 0), *paddings])
    (n, c, h, w), (rows, columns) = x.shape, blocks
    parts = anp.transpose(reshape(x, (n, c, h // rows, rows, w // columns, columns)), (3, 5, 0, 1, 2, 4))
    return anp.reshape(parts, (-1, c, h // rows, w // columns))


def batch_to_space(x: Array, blocks: Sequence[int], crops: Pairs) -> Array:
    """The inverse of `space_to_batch`."""
    require_rank("batch_to_space", x, 4)
    (_, c, h, w), (rows, columns) = x.shape, blocks
    parts = anp.transpose(reshape(x, (rows, columns, -1, c, h, w)), (2, 3, 4, 0, 5, 1))
    whole = anp.reshape(parts, (-1, c, h * rows, w * columns))
    return pad(whole, [(0, 0), (0, 0), *[(-before, -after) for before, after in crops]])


def meshgrid(vectors: Sequence[Array], indexing: str = "xy", *, sparse: bool = False) -> tuple[Array, ...]:
    one_of("indexing", indexing, ("xy", "ij"))
    axes = list(range(len(vectors)))
    if indexing == "xy" and len(axes) > 1:
        axes[:2] = 1, 0
    lines = [anp.reshape(x, [-1 if item == axis else 1 for item in sorted(axes)]) for x, axis in zip(vectors, axes)]
    shape = np.broadcast_shapes(*(line.shape for line in lines))
    return tuple(line if sparse else _stretch(line, shape) for line in lines)


def triangle(x: Array, offset: int = 0, *, upper: bool) -> Array:
    """The upper or lower triangle of the last two axes."""
    if x.ndim < 2:
        raise ValueError(f"a triangle needs at least 2 dimensions, not shape {x.shape}")
    distance = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
    return where(distance >= offset if upper else distance <= offset, x, 0)


def diagonal(x: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """The diagonal of two axes, as the last axis."""
    axes = one_axis(axis1, x.ndim), one_axis(axis2, x.ndim)
    if isinstance(x, np.ndarray):
        return x.diagonal(offset, *axes)
    moved = anp.moveaxis(x, axes, (x.ndim - 2, x.ndim - 1))  # autograd's own gradient covers only one case
    rows = np.arange(max(-offset, 0), min(moved.shape[-2], moved.shape[-1] - offset))
    return moved[..., rows, rows + offset]


def matrix_diag(x: Array, shape: Sequence[int] | None = None) -> Array:
    """Matrices, square unless `shape` is given, with the last axis of `x` on their diagonals."""
    if x.ndim == 0:
        raise ValueError("matrix_diag needs at least 1 dimension")
    *batch, size = x.shape
    shape = (*batch, size, size) if shape is None else integers("the shape", shape)
    if len(shape) != x.ndim + 1 or list(shape[:-2]) != batch:
        raise ValueError(f"matrices of shape {shape} do not fit diagonals of shape {x.shape}")
    square = where(np.eye(size, dtype=bool), x[..., None], 0)
    return pad(square, [*[(0, 0)] * len(batch), (0, shape[-2] - size), (0, shape[-1] - size)])


def discontinous_mov(x: Array, shape: Sequence[int]) -> Array:
    """Every other element of a vector, from the first, in each row of a matrix of `shape`."""
    require_kind("discontinous_mov", "f", x)
    require_rank("discontinous_mov", x, 1)
    shape = integers("the shape", shape)
    if len(shape) != 2 or 2 * shape[1] > x.size + 1:
        raise ValueError(f"{x.size} elements cannot fill shape {shape}")
    return _stretch(x[: 2 * shape[1] : 2], shape)
