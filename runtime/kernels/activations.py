"""Activation functions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from autograd.extend import defvjp, primitive

from .arrays import Array, along, anp, floating, many_axes, one_axis, plain, require_kind
from .elementwise import clip, erf, tanh, where


@primitive
def _ramp(x: Array, top: float | None) -> Array:
    x = np.asarray(x)
    zero = x.dtype.type(0)
    return np.maximum(x, zero) if top is None else np.clip(x, zero, x.dtype.type(top))


defvjp(_ramp, lambda _, x, top: lambda g: where((plain(x) > 0) & (plain(x) <= (top or np.inf)), g, 0))


def relu(x: Array) -> Array:
    require_kind("relu", "iuf", x)
    return _ramp(x, None)


@floating
def relu6(x: Array) -> Array:
    return _ramp(x, 6)


@floating
def leaky_relu(x: Array, slope: float) -> Array:
    return where(plain(x) > 0, x, _scaled(x, slope))


def _scaled(x: Array, factor: float) -> Array:
    """NumPy 1 would widen a 0-d float32 that meets a Python float."""
    return x * plain(x).dtype.type(factor)


@floating
def prelu(x: Array, weight: Array) -> Array:
    """`weight` holds one slope, or one for each channel (axis 1)."""
    channels = x.shape[1] if x.ndim > 1 else 1
    if weight.ndim != 1 or weight.size not in (1, channels):
        raise ValueError(f"prelu needs 1 or {channels} weights, not shape {weight.shape}")
    slopes = anp.reshape(weight, (-1, *[1] * (x.ndim - 2)) if x.ndim else ())
    positive = plain(x) > 0
    return where(positive, x, 0) + slopes * where(positive, 0, x)


@primitive
def _logistic(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


defvjp(_logistic, lambda y, _: lambda g: g * y * (1 - y))


@floating
def sigmoid(x: Array) -> Array:
    return _logistic(x)


@floating
def silu(x: Array) -> Array:
    return x * _logistic(x)


@floating
def softplus(x: Array) -> Array:
    return anp.logaddexp(x, np.zeros((), x.dtype))


@floating
def log_sigmoid(x: Array) -> Array:
    return -softplus(-x)


@floating
def softsign(x: Array) -> Array:
    return x / (1 + anp.abs(x))


@floating
def mish(x: Array) -> Array:
    return x * anp.tanh(softplus(x))


def tanh_shrink(x: Array) -> Array:
    return x - tanh(x)  # two steps, each rounded, as in MindSpore


@floating
def gelu(x: Array, approximate: bool = True) -> Array:
    if approximate:
        return 0.5 * x * (1 + anp.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    return 0.5 * x * (1 + erf(x / math.sqrt(2)))


@floating
def fast_gelu(x: Array) -> Array:
    return x * _logistic(1.702 * x)


@floating
def elu(x: Array, alpha: float = 1.0) -> Array:
    positive = plain(x) > 0
    return where(positive, x, _scaled(anp.expm1(where(positive, 0, x)), alpha))


@floating
def selu(x: Array) -> Array:
    return 1.0507009873554805 * elu(x, 1.6732632423543772)


@floating
def celu(x: Array, alpha: float = 1.0) -> Array:
    if alpha == 0:
        raise ValueError("celu needs an alpha other than 0")
    positive = plain(x) > 0
    return where(positive, x, _scaled(anp.expm1(_scaled(where(positive, 0, x), 1 / alpha)), alpha))


@floating
def hsigmoid(x: Array) -> Array:
    return _ramp(x + 3, 6) / 6


@floating
def hswish(x: Array) -> Array:
    return x * _ramp(x + 3, 6) / 6


@floating
def hardtanh(x: Array, low: float = -1.0, high: float = 1.0) -> Array:
    return clip(x, low, high)


@floating
def threshold(x: Array, limit: float, value: float) -> Array:
    return where(plain(x) > limit, x, value)


@floating
def hard_shrink(x: Array, lambd: float = 0.5) -> Array:
    return where(np.abs(plain(x)) > lambd, x, 0)


@floating
def soft_shrink(x: Array, lambd: float = 0.5) -> Array:
    return x - clip(x, -lambd, lambd)


def _less_its_peak(x: Array, axes: tuple[int, ...]) -> Array:
    return x - plain(x).max(axis=axes, keepdims=True, initial=-np.inf)


@floating
def softmax(x: Array, axis: Any = -1) -> Array:
    axes = many_axes(axis, x.ndim)
    powers = anp.exp(_less_its_peak(x, axes))
    return powers / anp.sum(powers, axis=axes, keepdims=True)


@floating
def log_softmax(x: Array, axis: int = -1) -> Array:
    axes = (one_axis(axis, x.ndim),)
    shifted = _less_its_peak(x, axes)
    return shifted - anp.log(anp.sum(anp.exp(shifted), axis=axes, keepdims=True))


@floating
def glu(x: Array, axis: int = -1) -> Array:
    axis = one_axis(axis, x.ndim)
    half, odd = divmod(x.shape[axis], 2)
    if odd:
        raise ValueError(f"glu needs an even size along axis {axis}, not shape {x.shape}")
    return x[along(axis, slice(half))] * _logistic(x[along(axis, slice(half, None))])
