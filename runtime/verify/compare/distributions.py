"""Whether a parameter starts from the same distribution on both sides."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

ENOUGH = 1000
"""With this many draws a side, a change of a third in the spread is found."""
# Each test raises a false alarm about once in ten million, so that a network may have thousands of parameters.
_KOLMOGOROV_BOUND = 2.9
_NORMAL_BOUND = 6.0


def same_start(old: Sequence[np.ndarray], new: Sequence[np.ndarray]) -> bool:
    """Each side gives the parameter's initial values from one build or more, with different seeds."""
    if _close(old[0], new[0]):
        return True
    if _is_fixed(old) or _is_fixed(new):
        return False
    a, b = (np.real(np.concatenate(draws)).astype(np.float64) for draws in (old, new))
    centre = np.median(np.concatenate([a, b]))
    # The second test sees a change of spread that the first is blind to; the third, a small one.
    return not (_apart(a, b) or _apart(abs(a - centre), abs(b - centre)) or _spread_apart(a - centre, b - centre))


def describe_start(draws: Sequence[np.ndarray]) -> str:
    values = np.real(np.concatenate(draws)).astype(np.float64)
    if np.ptp(values) == 0:
        return f"all {values[0]:.4g}"
    kind = "fixed values" if _is_fixed(draws) else "random"
    return f"{kind} (mean {values.mean():.2g}, deviation {values.std():.3g}, {values.min():.2g} to {values.max():.2g})"


def _close(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(np.allclose(a, b, rtol=1e-5, atol=0, equal_nan=True))


def is_drawn(values: np.ndarray) -> bool:
    """Whether they look like random draws, which hardly repeat, unlike the values of an identity or a filter."""
    return np.unique(values).size > min(0.75 * values.size, 64) or values.size == 1


def _is_fixed(draws: Sequence[np.ndarray]) -> bool:
    first = draws[0]
    return _close(first, draws[1]) if len(draws) > 1 else first.size > 1 and not is_drawn(first)


def _apart(a: np.ndarray, b: np.ndarray) -> bool:
    """The two-sample Kolmogorov-Smirnov test."""
    a, b, both = np.sort(a), np.sort(b), np.concatenate([a, b])
    gap = np.abs(np.searchsorted(a, both, "right") / a.size - np.searchsorted(b, both, "right") / b.size).max()
    return bool(gap > _KOLMOGOROV_BOUND * np.sqrt(1 / a.size + 1 / b.size))


def _spread_apart(a: np.ndarray, b: np.ndarray) -> bool:
    doubt = np.sqrt(np.var(np.concatenate([a, b]) ** 2) * (1 / a.size + 1 / b.size))
    gap = abs(np.mean(a**2) - np.mean(b**2))
    return bool(min(a.size, b.size) >= 30 and gap > _NORMAL_BOUND * doubt)
