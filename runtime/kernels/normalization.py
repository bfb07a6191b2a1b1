"""Normalisation. Statistics are always taken in at least single precision."""

from __future__ import annotations

import numpy as np

from .arrays import Array, anp, cast, floating
from .windows import place, unfold


def per_channel(values: Array, x: Array) -> Array:
    """One value per channel, shaped to broadcast against `x` and of its dtype."""
    if x.ndim < 2 or values.shape != x.shape[1:2]:
        raise ValueError(f"values of shape {values.shape} do not match the channels of data of shape {x.shape}")
    return anp.reshape(cast(values, x.dtype), (-1,) + (1,) * (x.ndim - 2))


def moments(x: Array, axes: tuple[int, ...]) -> tuple[Array, Array]:
    """The mean and the biased variance, with the axes kept."""
    x = cast(x, np.promote_types(x.dtype, np.float32))
    mean = anp.mean(x, axis=axes, keepdims=True)
    return mean, anp.mean(anp.square(x - mean), axis=axes, keepdims=True)


@floating
def normalize(x: Array, mean: Array, variance: Array, scale: Array, shift: Array, epsilon: float) -> Array:
    """All the arrays broadcast against `x`."""
    mean, variance, scale, shift = (cast(values, x.dtype) for values in (mean, variance, scale, shift))
    return (x - mean) * (scale / anp.sqrt(variance + x.dtype.type(epsilon))) + shift


@floating
def batch_norm(x: Array, mean: Array, variance: Array, scale: Array, shift: Array, epsilon: float) -> Array:
    """All the other arrays have one value per channel."""
    mean, variance, scale, shift = (per_channel(values, x) for values in (mean, variance, scale, shift))
    return normalize(x, mean, variance, scale, shift, epsilon)


@floating
def group_norm(x: Array, groups: int, scale: Array, shift: Array, epsilon: float) -> Array:
    grouped = anp.reshape(x, (x.shape[0], groups, -1))
    standard = normalize(grouped, *moments(grouped, (2,)), np.float32(1), np.float32(0), epsilon)
    return anp.reshape(standard, x.shape) * per_channel(scale, x) + per_channel(shift, x)


@floating
def local_response_norm(x: Array, radius: int, bias: float, alpha: float, beta: float) -> Array:
    """Divides by a power of the sum of squares over the `radius` channels on either side."""
    squares = anp.reshape(anp.square(x), (x.shape[0], 1, x.shape[1], -1))
    window = place(squares.shape[2:], (2 * radius + 1, 1), (1, 1), padding="same")
    return x / (bias + alpha * anp.reshape(anp.sum(unfold(squares, window), axis=2), x.shape)) ** beta
