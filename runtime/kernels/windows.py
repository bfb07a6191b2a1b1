"""Sliding windows over the spatial axes of (batch, channel, *space) data: the base of convolution and pooling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from autograd.extend import defvjp, primitive
from numpy.lib.stride_tricks import as_strided

from .arrays import Array

Sizes = tuple[int, ...]


class Window(NamedTuple):
    """Each field has one number per spatial axis."""

    size: Sizes
    stride: Sizes
    dilation: Sizes
    before: Sizes  # padding ahead of the data; negative to start inside it
    positions: Sizes  # how many; the padding behind the data follows from it

    @property
    def reach(self) -> Sizes:
        """The extent that all the positions cover together."""
        return tuple(
            (n - 1) * s + (k - 1) * d + 1 for k, s, d, n in zip(self.size, self.stride, self.dilation, self.positions)
        )

    def rows(self, start: int, stop: int) -> Window:
        """Only some of the positions along the first axis."""
        before = (self.before[0] - start * self.stride[0], *self.before[1:])
        return self._replace(before=before, positions=(min(stop, self.positions[0]) - start, *self.positions[1:]))


def place(
    extent: Sequence[int],
    size: Sequence[int],
    stride: Sequence[int],
    dilation: Sequence[int] | None = None,
    padding: str | Sequence[int] = "valid",
    ceil: bool = False,
) -> Window:
    """`padding` is "valid", "same", or a flat list: before and after the first axis, then the second, and so on.

    With `ceil`, a last window may hang over the end, as long as it starts before the padding there.
    """
    dilation = dilation or (1,) * len(size)
    before, count = [], []
    for axis, (length, step) in enumerate(zip(extent, stride)):
        span = (size[axis] - 1) * dilation[axis] + 1
        if isinstance(padding, str):
            total = max(0, (length - 1) // step * step + span - length) if padding == "same" else 0
            front = total // 2
        else:
            front, total = padding[2 * axis], padding[2 * axis] + padding[2 * axis + 1]
        positions = (length + total - span + (step - 1 if ceil else 0)) // step + 1
        if ceil and (positions - 1) * step >= length + front:
            positions -= 1
        if positions < 1:
            raise ValueError(f"a window of {tuple(size)} does not fit in data of {tuple(extent)}")
        before.append(front)
        count.append(positions)
    return Window(tuple(size), tuple(stride), tuple(dilation), tuple(before), tuple(count))


def _overlap(extent: Sequence[int], window: Window) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """The part of the data that the windows reach: as a subscript of the data, and of the padded data."""
    in_data, in_padded = [slice(None)] * 2, [slice(None)] * 2
    for length, before, reach in zip(extent, window.before, window.reach):
        start = max(0, -before)
        stop = max(start, min(length, reach - before))
        in_data.append(slice(start, stop))
        in_padded.append(slice(start + before, stop + before))
    return tuple(in_data), tuple(in_padded)


def _windows(padded: np.ndarray, window: Window) -> np.ndarray:
    """A view with the axes (batch, channel, *window.size, *window.positions)."""
    steps = [
        step * factor
        for factors in (window.dilation, window.stride)
        for step, factor in zip(padded.strides[2:], factors)
    ]
    return as_strided(padded, (*padded.shape[:2], *window.size, *window.positions), (*padded.strides[:2], *steps))


@primitive
def unfold(x: Array, window: Window, fill: float = 0) -> Array:
    """The content of every window, with the axes (batch, channel, place in the window, position of the window)."""
    in_data, in_padded = _overlap(x.shape[2:], window)
    padded = x[in_data]
    if padded.shape[2:] != window.reach:
        padded = np.full((*x.shape[:2], *window.reach), fill, x.dtype)
        padded[in_padded] = x[in_data]
    return _windows(padded, window).reshape(*x.shape[:2], math.prod(window.size), math.prod(window.positions))


@primitive
def fold(columns: Array, window: Window, extent: Sizes) -> Array:
    """The transpose of `unfold`: adds each window's content to the places that it covers."""
    leading = columns.shape[:2]
    padded = np.zeros((*leading, *window.reach), columns.dtype)
    targets = _windows(padded, window)
    sources = columns.reshape(targets.shape)
    if all(
        n == 1 or (k - 1) * d < s for k, s, d, n in zip(window.size, window.stride, window.dilation, window.positions)
    ):
        targets[...] = sources
    else:
        for offset in np.ndindex(*window.size):
            targets[(slice(None), slice(None), *offset)] += sources[(slice(None), slice(None), *offset)]
    in_data, in_padded = _overlap(extent, window)
    result = np.zeros((*leading, *extent), columns.dtype)
    result[in_data] = padded[in_padded]
    return result


defvjp(unfold, lambda _, x, window, fill=0: lambda g: fold(g, window, x.shape[2:]))
defvjp(fold, lambda _, columns, window, extent: lambda g: unfold(g, window))
