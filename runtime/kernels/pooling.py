"""Pooling over the spatial axes of (batch, channel, *space) data."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from autograd.tracer import isbox

from .arrays import Array, anp, floating, plain
from .windows import Window, unfold


def _lowest(x: Array) -> float:
    return -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min


def _flat_places(x: Array) -> np.ndarray:
    return np.arange(math.prod(x.shape[2:])).reshape(1, 1, *x.shape[2:])


def _pick(x: Array, places: np.ndarray) -> Array:
    batch, channel = np.indices(x.shape[:2], sparse=True)
    flat = anp.reshape(x, (*x.shape[:2], -1))[batch[..., None], channel[..., None], places.reshape(*x.shape[:2], -1)]
    return anp.reshape(flat, places.shape)


def max_pool(x: Array, window: Window) -> Array:
    if isbox(x):  # of equal maxima, only the first gets the gradient
        return max_pool_with_places(x, window)[0]
    return unfold(x, window, _lowest(x)).max(axis=2).reshape(*x.shape[:2], *window.positions)


def max_pool_with_places(x: Array, window: Window) -> tuple[Array, np.ndarray]:
    """The maxima, and where each lies in its flattened channel."""
    best = unfold(plain(x), window, _lowest(x)).argmax(axis=2)
    places = unfold(_flat_places(x), window)[0, 0][best, np.arange(best.shape[-1])].reshape(
        *x.shape[:2], *window.positions
    )
    return _pick(x, places), places


@floating
def average_pool(x: Array, window: Window, counted_padding: Sequence[int] | None = None, divisor: int = 0) -> Array:
    """Padding is left out of each mean, except for `counted_padding`, a flat list as `windows.place` takes."""
    extent, counted = x.shape[2:], window
    if counted_padding:
        extent = tuple(n + sum(counted_padding[2 * axis : 2 * axis + 2]) for axis, n in enumerate(extent))
        counted = window._replace(before=(0,) * len(extent))
    sizes = divisor or unfold(np.ones((1, 1, *extent), x.dtype), counted).sum(axis=2)
    return anp.reshape(anp.sum(unfold(x, window), axis=2) / sizes, (*x.shape[:2], *window.positions))


def _bins(length: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    steps = np.arange(count)
    return steps * length // count, -(-(steps + 1) * length // count)


@floating
def adaptive_average_pool(x: Array, counts: Sequence[int]) -> Array:
    """Averages the last `len(counts)` axes into that many bins each."""
    for axis, count in enumerate(counts, x.ndim - len(counts)):
        starts, stops = _bins(x.shape[axis], count)
        places = np.arange(x.shape[axis])[:, None]
        shares = (((places >= starts) & (places < stops)) / (stops - starts)).astype(x.dtype)
        x = anp.swapaxes(anp.matmul(anp.swapaxes(x, axis, -1), shares), axis, -1)
    return x


def adaptive_max_pool(x: Array, counts: Sequence[int]) -> tuple[Array, np.ndarray]:
    """The maximum of each bin, and where it lies in its flattened channel."""
    rank, places = len(counts), np.zeros((), np.int64)
    for axis, (length, count) in enumerate(zip(x.shape[2:], counts)):
        starts, stops = _bins(length, count)
        # A short bin repeats its last element, so that all have one length.
        members = np.minimum(starts[:, None] + np.arange((stops - starts).max()), stops[:, None] - 1)
        shape = [1] * (2 * rank)
        shape[axis], shape[rank + axis] = members.shape
        places = places * length + members.reshape(shape)
    places = places.reshape(math.prod(counts), -1)
    best = plain(x).reshape(*x.shape[:2], -1)[:, :, places].argmax(axis=-1)
    chosen = places[np.arange(len(places)), best].reshape(*x.shape[:2], *counts)
    return _pick(x, chosen), chosen
