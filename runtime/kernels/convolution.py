"""Convolution in any number of dimensions, as matrix products.

A convolution, its transpose and the gradient of its weight are one another's derivatives. As primitives, they keep only
their inputs for the backward pass, and not the unfolded data.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from autograd.extend import defvjp, primitive

from .arrays import Array, cast, floating
from .windows import Sizes, Window, fold, unfold

# Unfolding multiplies the data by the size of the window, so a large input is worked through in bands.
_BAND_ELEMENTS = 1 << 21


def _check(x: Array, weight: Array, channels: int, groups: int) -> None:
    if x.ndim != weight.ndim:
        raise ValueError(f"a weight of shape {weight.shape} needs data of {weight.ndim} dimensions, not {x.shape}")
    if x.shape[1] != channels or weight.shape[0] % groups:
        raise ValueError(f"data of shape {x.shape} does not fit a weight of shape {weight.shape} in {groups} groups")


@floating
def convolve(x: Array, weight: Array, window: Window, groups: int = 1) -> Array:
    """`weight` has the axes (output channel, input channel in the group, *window.size)."""
    _check(x, weight, weight.shape[1] * groups, groups)
    return _gather(x, cast(weight, x.dtype), window, groups)


@floating
def convolve_transposed(x: Array, weight: Array, window: Window, extent: Sizes, groups: int = 1) -> Array:
    """The transpose of convolving data of spatial size `extent` with `weight`."""
    _check(x, weight, weight.shape[0], groups)
    if window.positions != x.shape[2:]:
        raise ValueError(f"convolving data of size {extent} gives {window.positions}, not {x.shape[2:]}")
    return _spread(x, cast(weight, x.dtype), window, groups, extent)


def _bands(batch: int, inputs: int, outputs: int, window: Window) -> Iterator[tuple[slice, slice, Window]]:
    """Some samples, some rows of their output, and the window over those, with the samples as its first axis."""
    height, depth = window.positions[0], inputs * math.prod(window.size)
    rows = max(1, max(_BAND_ELEMENTS, depth * outputs) // max(1, depth * math.prod(window.positions[1:])))
    samples = max(1, rows // height)
    for first in range(0, batch, samples):
        for top in range(0, height, rows):
            along_samples = (1, 1, 1, 0, min(samples, batch - first))
            band = Window(*((own, *field) for own, field in zip(along_samples, window.rows(top, top + rows))))
            yield slice(first, first + samples), slice(top, top + rows), band


def _matrices(values: np.ndarray, groups: int, columns: int) -> np.ndarray:
    """One for each group. NumPy hands only contiguous matrices to BLAS."""
    return np.ascontiguousarray(values).reshape(groups, -1, columns)


def _unfolded(x: np.ndarray, band: Window, groups: int) -> np.ndarray:
    return _matrices(unfold(x.swapaxes(0, 1)[None], band), groups, math.prod(band.positions))


@primitive
def _gather(x: Array, weight: Array, window: Window, groups: int) -> Array:
    y = np.empty((len(x), len(weight), *window.positions), np.result_type(x, weight))
    matrix = _matrices(weight, groups, weight[0].size)
    for samples, rows, band in _bands(len(x), x.shape[1], len(weight), window):
        y[samples, :, rows] = (matrix @ _unfolded(x[samples], band, groups)).reshape(-1, *band.positions).swapaxes(0, 1)
    return y


@primitive
def _spread(y: Array, weight: Array, window: Window, groups: int, extent: Sizes) -> Array:
    x = np.zeros((len(y), weight.shape[1] * groups, *extent), np.result_type(y, weight))
    matrix = _matrices(weight, groups, weight[0].size).swapaxes(1, 2)
    for samples, rows, band in _bands(len(x), x.shape[1], len(weight), window):
        columns = matrix @ _matrices(y[samples, :, rows].swapaxes(0, 1), groups, math.prod(band.positions))
        x[samples] += fold(columns.reshape(1, x.shape[1], -1), band, (band.positions[0], *extent))[0].swapaxes(0, 1)
    return x


@primitive
def _weight_gradient(x: Array, y: Array, window: Window, groups: int) -> Array:
    weight = np.zeros((y.shape[1], x.shape[1] // groups, *window.size), np.result_type(x, y))
    for samples, rows, band in _bands(len(x), x.shape[1], len(weight), window):
        outputs = _matrices(y[samples, :, rows].swapaxes(0, 1), groups, math.prod(band.positions))
        weight += (outputs @ _unfolded(x[samples], band, groups).swapaxes(1, 2)).reshape(weight.shape)
    return weight


defvjp(
    _gather,
    lambda _, x, weight, window, groups: lambda g: _spread(g, weight, window, groups, x.shape[2:]),
    lambda _, x, weight, window, groups: lambda g: _weight_gradient(x, g, window, groups),
)
defvjp(
    _spread,
    lambda _, y, weight, window, groups, extent: lambda g: _gather(g, weight, window, groups),
    lambda _, y, weight, window, groups, extent: lambda g: _weight_gradient(g, y, window, groups),
)
defvjp(
    _weight_gradient,
    lambda _, x, y, window, groups: lambda g: _spread(y, g, window, groups, x.shape[2:]),
    lambda _, x, y, window, groups: lambda g: _gather(x, g, window, groups),
)
