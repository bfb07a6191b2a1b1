"""Resizing of the trailing axes of an array, one axis at a time.

`coordinates` says where an output pixel lies in the input: "asymmetric" (index times scale), "align_corners" (the
corner pixels coincide) or "half_pixel" (the outer edges coincide).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .arrays import Array, along, floating, integers, one_of


def _axes(x: Array, size: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """(axis, old size, new size) of each resized axis."""
    size = integers("the size", size)
    if len(size) > x.ndim or min(size, default=0) < 1:
        raise ValueError(f"cannot resize shape {x.shape} to {size}")
    return ((axis, x.shape[axis], new) for axis, new in enumerate(size, x.ndim - len(size)))


def _sources(old: int, new: int, coordinates: str) -> np.ndarray:
    """Computed in single precision, as MindSpore does: it decides on which side of a pixel's edge a point falls."""
    one_of("the coordinate mode", coordinates, ("asymmetric", "align_corners", "half_pixel"))
    steps = np.arange(new, dtype=np.float32)
    if coordinates == "align_corners":
        return steps * np.float32((old - 1) / max(new - 1, 1))
    shift = np.float32(0.5 if coordinates == "half_pixel" else 0)
    return (steps + shift) * np.float32(old / new) - shift


def _blend(x: Array, axis: int, taps: Sequence[tuple[np.ndarray, np.ndarray]]) -> Array:
    """A weighted sum of slices; positions beyond an edge read the edge."""
    shape = (-1, *[1] * (x.ndim - axis - 1))
    terms = [
        x[along(axis, np.clip(index, 0, x.shape[axis] - 1).astype(np.intp))] * weight.astype(x.dtype).reshape(shape)
        for index, weight in taps
    ]
    return sum(terms[1:], terms[0])


def resize_nearest(x: Array, size: Sequence[int], coordinates: str = "asymmetric") -> Array:
    for axis, old, new in _axes(x, size):
        index = np.floor(_sources(old, new, coordinates) + (0 if coordinates == "asymmetric" else 0.5))
        x = x[along(axis, np.clip(index, 0, old - 1).astype(np.intp))]
    return x


@floating
def resize_linear(x: Array, size: Sequence[int], coordinates: str = "asymmetric") -> Array:
    for axis, old, new in _axes(x, size):
        if old != new:
            sources = _sources(old, new, coordinates)
            low = np.floor(sources)
            x = _blend(x, axis, [(low, 1 - (sources - low)), (low + 1, sources - low)])
    return x


def _cubic_weight(distance: np.ndarray, a: float) -> np.ndarray:
    """Keys' cubic convolution kernel."""
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    return np.where(distance <= 1, near, a * (((distance - 5) * distance + 8) * distance - 4))


@floating
def resize_cubic(x: Array, size: Sequence[int], coordinates: str = "half_pixel") -> Array:
    """TensorFlow's variant: positions in steps of 1/1024, and at half pixels a softer kernel that stops at edges."""
    for axis, old, new in _axes(x, size):
        sources = _sources(old, new, coordinates)
        indices = np.floor(sources) + np.arange(-1, 3)[:, None]
        distances = np.abs(np.rint(sources * 1024) / 1024 - indices)
        if coordinates == "half_pixel":
            weights = _cubic_weight(distances, -0.5) * ((indices >= 0) & (indices < old))
        else:
            weights = _cubic_weight(distances, -0.75)
        x = _blend(x, axis, list(zip(indices, weights / weights.sum(0))))
    return x
