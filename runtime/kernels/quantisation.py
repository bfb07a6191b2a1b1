"""Fake quantisation: floats rounded to the levels that integers would have. Gradients pass the rounding unchanged."""

from __future__ import annotations

import numpy as np

from .arrays import Array, floating, plain
from .elementwise import clip, where

_SMALLEST_RANGE = 1e-5


def _rounded(x: Array) -> Array:
    return x - plain(x) + np.floor(plain(x) + np.float32(0.5))


@floating
def fake_quantise(x: Array, low: np.ndarray, high: np.ndarray, levels: range, symmetric: bool) -> Array:
    """The range from `low` to `high` is moved by less than a level, so that 0 is one of them."""
    if symmetric:
        high = np.maximum(-low, high)
        low = -high
    step = (high - low) / np.float32(len(levels) - 1)
    zero = _rounded(np.clip(levels[0] - low / step, levels[0], levels[-1]))
    low, high = (levels[0] - zero) * step, (levels[-1] - zero) * step
    return _rounded((clip(x, low.astype(x.dtype), high.astype(x.dtype)) - low) / step) * step + low


@floating
def learned_scale_quantise(x: Array, scale: Array, top_level: np.ndarray, signed: bool) -> Array:
    """Levels up to `top_level` span the range up to `scale`, which has a gradient of its own."""
    scale = where(np.abs(plain(scale)) < 1e-6, 1e-6, scale)
    return _rounded(clip(x / scale, -1.0 if signed else 0.0, 1.0) * top_level) / top_level * scale


def clipping_threshold(weights: np.ndarray, bits: int) -> float:
    """The bound on magnitudes under which `bits` bits change their distribution least, by Kullback and Leibler."""
    sizes, levels = np.abs(weights), 2 ** (bits - 1)
    if sizes.max() < _SMALLEST_RANGE:
        return _SMALLEST_RANGE
    counts, edges = np.histogram(sizes, "sqrt", (0, sizes.max()))
    if len(counts) > 1024:
        counts, edges = np.histogram(sizes, 10, (0, sizes.max()))
    if len(counts) <= levels:
        return float(edges[-1])
    exact, coarse = np.cumsum(counts) / counts.sum(), np.linspace(0, 1, levels)

    def divergence(bins: int) -> float:
        fine, kept = np.linspace(0, 1, bins), np.append(exact[: bins - 1], 1)
        blurred = np.append(np.interp(fine, coarse, np.interp(coarse, fine, kept)), np.ones(len(exact) - bins))
        if not blurred.all():
            raise ValueError("no weight is near 0, so no threshold can be found")
        return np.sum((exact - blurred) * np.log2(exact / blurred))

    best = min(range(levels + 1, len(edges)), key=divergence)
    return max(float((best + 0.5) * (edges[1] - edges[0])), _SMALLEST_RANGE)
