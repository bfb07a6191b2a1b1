"""Convolution in any number of dimensions, as matrix products."""

from __future__ import annotations

import math

import numpy as np

from .arrays import Array, anp, cast, floating
from .windows import Sizes, Window, fold, unfold

# Unfolding multiplies the data by the size of the window, so a large input is worked through in bands.
_BAND_ELEMENTS = 1 << 22


def _check(x: Array, weight: Array, channels: int, groups: int) -> None:
    if x.ndim != weight.ndim:
        raise ValueError(f"a weight of shape {weight.shape} needs data of {weight.ndim} dimensions, not {x.shape}")
    if x.shape[1] != channels or weight.shape[0] % groups:
        raise ValueError(f"data of shape {x.shape} does not fit a weight of shape {weight.shape} in {groups} groups")


@floating
def convolve(x: Array, weight: Array, window: Window, groups: int = 1) -> Array:
    """`weight` has the axes (output channel, input channel in the group, *window.size)."""
    _check(x, weight, weight.shape[1] * groups, groups)
    batch, outputs = x.shape[0], weight.shape[0]
    matrix = anp.reshape(cast(weight, x.dtype), (groups, outputs // groups, -1))
    per_row = batch * x.shape[1] * math.prod(window.size) * math.prod(window.positions[1:])
    step = max(1, max(_BAND_ELEMENTS, weight.size) // max(1, per_row))
    bands = []
    for start in range(0, window.positions[0], step):
        columns = unfold(x, window.rows(start, start + step))
        bands.append(anp.matmul(matrix, _contiguous(anp.reshape(columns, (batch, groups, matrix.shape[2], -1)))))
    return anp.reshape(bands[0] if len(bands) == 1 else anp.concatenate(bands, -1), (batch, outputs, *window.positions))


def _contiguous(x: Array) -> Array:
    """NumPy hands only contiguous matrices to BLAS."""
    return np.ascontiguousarray(x) if isinstance(x, np.ndarray) else x


@floating
def convolve_transposed(x: Array, weight: Array, window: Window, extent: Sizes, groups: int = 1) -> Array:
    """The transpose of convolving data of spatial size `extent` with `weight`."""
    _check(x, weight, weight.shape[0], groups)
    if window.positions != x.shape[2:]:
        raise ValueError(f"convolving data of size {extent} gives {window.positions}, not {x.shape[2:]}")
    batch, per_group = x.shape[0], x.shape[1] // groups
    matrix = anp.swapaxes(anp.reshape(cast(weight, x.dtype), (groups, per_group, -1)), 1, 2)
    columns = anp.matmul(matrix, _contiguous(anp.reshape(x, (batch, groups, per_group, -1))))
    return fold(anp.reshape(columns, (batch, weight.shape[1] * groups, math.prod(window.size), -1)), window, extent)
