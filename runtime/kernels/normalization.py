"""Normalisation. Statistics are always taken in at least single precision."""

from __future__ import annotations

import numpy as np
from autograd.extend import defvjp, primitive

from .arrays import Array, anp, cast, floating, plain, unbroadcast
from .windows import place, unfold


def per_channel(values: Array, x: Array) -> Array:
    """One value per channel, shaped to broadcast against `x` and of its dtype."""
    if x.ndim < 2 or values.shape != x.shape[1:2]:
        raise ValueError(f"values of shape {values.shape} do not match the channels of data of shape {x.shape}")
    return anp.reshape(cast(values, x.dtype), (-1,) + (1,) * (x.ndim - 2))


# These two are primitives so that the backward pass keeps `x` alone, and not five arrays of its size.
@primitive
def _mean_square(x: Array, centre: Array, axes: tuple[int, ...]) -> Array:
    offsets = x - centre
    return np.mean(offsets * offsets, axis=axes, keepdims=True)


@primitive
def _rescale(x: Array, centre: Array, factor: Array, shift: Array) -> Array:
    return (x - centre) * factor + shift


defvjp(
    _mean_square,
    lambda result, x, centre, axes: lambda g: (x - centre) * (g * (2 * result.size / x.size)),
    lambda result, x, centre, axes: lambda g: np.zeros_like(plain(g)),  # the centre is the mean, a minimum
)
defvjp(
    _rescale,
    lambda _, x, centre, factor, shift: lambda g: unbroadcast(g * factor, x.shape),
    lambda _, x, centre, factor, shift: lambda g: -unbroadcast(g * factor, centre.shape),
    lambda _, x, centre, factor, shift: lambda g: unbroadcast(g * (x - centre), factor.shape),
    lambda _, x, centre, factor, shift: lambda g: unbroadcast(g, shift.shape),
)


def moments(x: Array, axes: tuple[int, ...]) -> tuple[Array, Array]:
    """The mean and the biased variance, with the axes kept."""
    x = cast(x, np.promote_types(x.dtype, np.float32))
    mean = anp.mean(x, axis=axes, keepdims=True)
    return mean, _mean_square(x, mean, axes)


@floating
def normalize(x: Array, mean: Array, variance: Array, scale: Array, shift: Array, epsilon: float) -> Array:
    """All the arrays broadcast against `x`."""
    mean, variance, scale, shift = (cast(values, x.dtype) for values in (mean, variance, scale, shift))
    return _rescale(x, mean, scale / anp.sqrt(variance + x.dtype.type(epsilon)), shift)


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
