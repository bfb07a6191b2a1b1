"""Whether two sets of values agree, and whether their agreeing would mean anything."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..probe.messages import Leaf

_TOLERANCES = {"bfloat16": 3e-2, "float16": 4e-3, "float32": 1e-4, "complex64": 1e-4}
# Doubles are often computed from singles, and releases differ in where they widen.
_DOUBLE_TOLERANCE = 1e-6
# Rounding can put one unit on the other side of a ReLU's kink, which moves a gradient far more than an output.
GRADIENT_TOLERANCE = 1e-2
# The CPU kernels of real releases approximate functions such as tanh each in their own way.
KERNEL_TOLERANCE = 1e-3


def tolerance(value: Leaf, floor: float = 0) -> float:
    """Whole numbers have none, whatever the `floor`."""
    if value.data is None or value.data.dtype.kind in "biu":
        return 0.0
    return max(floor, _TOLERANCES.get(value.dtype.rpartition(" ")[2], _DOUBLE_TOLERANCE))


def form_mismatch(old: Sequence[Leaf], new: Sequence[Leaf], noun: str) -> str | None:
    """How the two differ in structure, shape or dtype."""
    if [value.label for value in old] != [value.label for value in new]:
        return f"the {noun} was {_outline(old)}, and is {_outline(new)}"
    for before, after in zip(old, new):
        if (before.dtype, before.shape) != (after.dtype, after.shape):
            return f"{name_of(before, noun)} was {_form(before)}, and is {_form(after)}"
    return None


def name_of(value: Leaf, noun: str) -> str:
    return f"the {noun}{'' if value.label[:1] in ('', '[') else ' of '}{value.label}"


def _form(value: Leaf) -> str:
    return value.dtype if value.data is None else f"{value.dtype}{list(value.shape)}"


def _outline(values: Sequence[Leaf]) -> str:
    forms = [f"{value.label} {_form(value)}".strip() for value in values[:4]]
    return forms[0] if len(values) == 1 else f"{len(values)} values ({', '.join(forms)}{', ...' * (len(values) > 4)})"


def _widened(data: np.ndarray) -> np.ndarray:
    return data.reshape(-1).astype(np.result_type(data.dtype, np.float64))


def error(old: Leaf, new: Leaf, quantile: float = 0.25, least_size: float = 0) -> float:
    """The largest difference between elements, as a share of the old element plus a typical small one
    (or `least_size`, if that is larger).

    The array's maximum would be a poor scale: one mask value of -1e9 would hide every other error. Whole numbers give
    the share of them that differ. NaN and infinity must match in place, or the error is infinite.
    """
    if old.data is None or new.data is None or np.array_equal(old.data, new.data):
        return 0.0
    if old.data.shape != new.data.shape:
        return float("inf")
    if old.data.dtype.kind in "biu":
        return float(np.mean(old.data != new.data))
    a, b = _widened(old.data), _widened(new.data)
    finite = np.isfinite(a)
    if not np.array_equal(finite, np.isfinite(b)) or not np.array_equal(a[~finite], b[~finite], equal_nan=True):
        return float("inf")
    a, b = a[finite], b[finite]
    sizes = np.abs(a)
    typical = float(np.quantile(sizes[sizes > 0], quantile)) if sizes.any() else 1.0
    # Below its smallest normal number, a type has an absolute precision only.
    floor = float(np.finfo(old.data.dtype).tiny)
    return float(np.max(np.abs(a - b) / (sizes + max(typical, floor, least_size)), initial=0))


def typical_size(value: Leaf) -> float:
    """That of a small element, as `error` takes it."""
    sizes = np.abs(_widened(value.data)) if value.data is not None else np.zeros(0)
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return float(np.quantile(sizes, 0.25)) if sizes.size else 0.0


def without_overflow(old: Leaf, new: Leaf) -> tuple[Leaf, Leaf]:
    """The two, without the elements that are not finite in `old`."""
    if old.data is None or new.data is None or old.data.shape != new.data.shape:
        return old, new
    finite = np.isfinite(old.data)
    return old._replace(data=old.data[finite]), new._replace(data=new.data[finite])


def gradient_errors(old: Sequence[Leaf], new: Sequence[Leaf]) -> list[float]:
    """The relative distance of each pair. A gradient that is zero but for rounding is judged on the others' scale."""
    pairs = [
        (np.nan_to_num(_widened(a.data), nan=1e30), np.nan_to_num(_widened(b.data), nan=1e30))
        if a.data is not None and b.data is not None
        else (np.zeros(1), np.zeros(1))
        for a, b in zip(old, new)
    ]
    with np.errstate(all="ignore"):
        sizes = [float(np.linalg.norm(a)) for a, _ in pairs]
        floor = 1e-3 * float(np.median([size for size in sizes if size] or [1e-3]))
        return [float(np.nan_to_num(np.linalg.norm(a - b) / max(size, floor))) for (a, b), size in zip(pairs, sizes)]


def extent(old: Leaf, new: Leaf) -> str:
    """The size of a difference in values, in words."""
    assert old.data is not None and new.data is not None
    a, b = _widened(old.data), _widened(new.data)
    if old.data.dtype.kind in "biu":
        return f"in {np.count_nonzero(a != b)} of {a.size} elements"
    finite = np.isfinite(a) & np.isfinite(b)
    if error(old, new) == float("inf"):
        return f"in where it is NaN or infinite ({np.sum(~np.isfinite(a))} elements, and now {np.sum(~np.isfinite(b))})"
    return f"by up to {np.abs(a[finite] - b[finite]).max():.3g}, where values are about {np.abs(a[finite]).mean():.3g}"


def weakness(value: Leaf, other: Leaf | None) -> str | None:
    """Why an output is no evidence. `other` is the same output for other inputs, if there can be others."""
    if value.dtype.endswith(" object"):
        return f"is a {value.dtype} that cannot be looked into"
    if value.data is None or not value.data.size:
        return "holds no numbers"
    finite = value.data[np.isfinite(value.data)]
    if 2 * finite.size < value.data.size:
        return "is not finite"
    if other is not None:
        return None if error(value, other) > 10 * tolerance(value) else "is constant, whatever the input"
    varied = np.any(finite != finite[0]) if finite.size > 1 else finite[0] != 0
    return None if varied else "is constant"
