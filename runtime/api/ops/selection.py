"""Choosing between values, and holding values within bounds."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, V2_3, V2_5, V2_10, Tensor, array, as_array, at_least, dtypes, promote, wrap
from ...core.registry import Namespace
from ...kernels import elementwise as k
from ...kernels import reductions, shapes
from ...kernels.arrays import Array, cast, one_axis, require_same_shape
from .arguments import arrays, operator


@operator("Select", before=V2_5)
def select_exactly(condition: Tensor, x: Tensor, y: Tensor) -> Array:
    """Neither broadcasts nor converts."""
    require_same_shape("Select", array(condition), array(x), array(y))
    return k.where(array(condition), array(x), array(y))


@operator("select", before=V2_5)
def select(condition: Tensor, x: Any, y: Any) -> Array:
    """A number takes the other side's dtype. Tensors broadcast from 2.0 on."""
    if not at_least(V2_0):
        require_same_shape("select", *(array(value) for value in (condition, x, y) if isinstance(value, Tensor)))
    if not isinstance(x, Tensor) and not isinstance(y, Tensor):
        raise TypeError("one of the two choices must be a Tensor")
    return k.where(array(condition), *(array(value) if isinstance(value, Tensor) else value for value in (x, y)))


@operator("Select select", since=V2_5)
@operator("where")
def where(condition: Tensor, x: Any, y: Any) -> Array:
    return k.where(array(condition), *promote(x, y))


@operator(".where")
def where_method(x: Tensor, condition: Tensor, y: Any) -> Array:
    return where(condition, x, y)


@operator(".select")
def select_method(x: Tensor, condition: Any, y: Any) -> Array:
    if at_least(V2_5) and isinstance(condition, int):  # PyTorch's select(dim, index)
        return shapes.unstack(array(x), one_axis(condition, x.ndim))[y]
    return (where if at_least(V2_5) else select)(condition, x, y)


@operator("masked_fill")
def masked_fill_function(x: Tensor, mask: Tensor, value: Any) -> Array:
    if at_least(V2_3) and type(value) in (int, float) and isinstance(value, float) != (array(x).dtype.kind == "f"):
        raise TypeError(f"MaskedFill has no CPU kernel that fills {array(x).dtype} with {value!r}")
    return masked_fill(x, mask, value)


@operator("MaskedFill .masked_fill")
def masked_fill(x: Tensor, mask: Tensor, value: Any) -> Array:
    return k.where(array(mask), cast(as_array(value), array(x).dtype), array(x))


def _promoting_clip(x: Tensor, low: Any, high: Any, *, low_wins: bool = False) -> Array:
    if low is None and high is None:
        raise ValueError("at least one of the two bounds must be given")
    steps = [(k.maximum, low), (k.minimum, high)]
    for kernel, bound in reversed(steps) if low_wins else steps:
        x = x if bound is None else wrap(kernel(*promote(x, bound), share_ties=at_least(V2_0)))
    return array(x)


def _each(x: Any, clip: Any) -> Any:
    return type(x)(map(clip, x)) if isinstance(x, (tuple, list)) else clip(x)


@operator("clip_by_value", before=V2_0)
def clip_by_value_promoting(x: Tensor, clip_value_min: Any = None, clip_value_max: Any = None) -> Array:
    return _promoting_clip(x, clip_value_min, clip_value_max, low_wins=True)


@operator("clip_by_value", since=V2_0)
@operator("clamp clip .clamp .clip", since=V2_0, before=V2_10)
def clip_by_value(x: Any, clip_value_min: Any = None, clip_value_max: Any = None) -> Any:
    return _each(x, lambda item: cast(_promoting_clip(item, clip_value_min, clip_value_max), array(item).dtype))


@operator("clamp clip .clamp .clip", since=V2_10)
def clamp(x: Tensor, min: Any = None, max: Any = None) -> Array:
    return _promoting_clip(x, min, max)


@operator(".clip", before=V2_0)
def clip_method(x: Tensor, xmin: Any, xmax: Any, dtype: Any = None) -> Array:
    return cast(_promoting_clip(x, xmin, xmax), array(x).dtype if dtype is None else dtypes.lenient(dtype))


@operator("clip_by_global_norm")
def clip_by_global_norm(x: Any, clip_norm: float = 1.0, use_norm: None = None) -> tuple[Array, ...]:
    if use_norm is not None or clip_norm <= 0:
        raise ValueError("clip_by_global_norm needs a positive clip_norm, and use_norm=None")
    parts = arrays(x)
    norm = k.sqrt(sum(reductions.reduce_sum(k.square(cast(part, np.float32))) for part in parts))
    return tuple(cast(part * clip_norm / k.clip(norm, clip_norm), part.dtype) for part in parts)


@operator(".choose")
def choose(a: Tensor, choices: Any, mode: str = "clip") -> Array:
    return array(Namespace("numpy").choose(a, choices, mode))
