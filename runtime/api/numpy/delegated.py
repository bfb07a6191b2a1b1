"""mindspore.numpy: functions that NumPy computes as they are. The results get this module's 32-bit dtypes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from autograd.tracer import isbox

from ...core import NotImplementedInRuntime, Tensor, array, constant, dtypes, function, wrap
from .creation import converted

# No gradient flows through these.
_STEPWISE = """array_equiv bartlett blackman hamming hanning diag_indices digitize histogram_bin_edges
    isin isneginf isposinf ix_ searchsorted signbit tril_indices tril_indices_from triu_indices
    triu_indices_from unravel_index gcd lcm fix heaviside"""
# These have a gradient in MindSpore, and none here.
_SMOOTH = """cbrt convolve copysign corrcoef cov diagflat divmod ediff1d float_power geomspace gradient interp
    nancumsum nanmax nanmean nanmin nanstd nansum nanvar polyadd polyder polyint polymul polysub polyval unwrap
    vander"""
_NARROWER = {np.dtype(np.int64): np.int32, np.dtype(np.float64): np.float32}


def _as_numpy(value: Any, differentiable: str | None) -> Any:
    if isinstance(value, (tuple, list)):
        return type(value)(_as_numpy(item, differentiable) for item in value)
    if not isinstance(value, Tensor):
        return value
    if differentiable and isbox(array(value)):
        raise NotImplementedInRuntime(f"the gradient of mindspore.numpy.{differentiable}")
    return np.asarray(value)


def _narrowed(result: Any, dtype: Any) -> Any:
    if isinstance(result, (tuple, list)):
        return tuple(_narrowed(item, dtype) for item in result)
    values = np.asarray(result)
    return converted(values, dtype or _NARROWER.get(values.dtype))


def _delegate(name: str, compute: Callable[..., Any], is_smooth: bool = False) -> None:
    @function(f"numpy.{name}")
    def run(*args: Any, dtype: Any = None, **kwargs: Any) -> Any:
        positional, named = _as_numpy((args, list(kwargs.values())), name if is_smooth else None)
        return _narrowed(compute(*positional, **dict(zip(kwargs, named))), dtype)


def _bincount(x: Any, weights: Any = None, minlength: int = 0, length: int | None = None) -> Any:
    return np.bincount(np.maximum(x, 0), weights, length or minlength)[:length].astype(np.float32)


def _counted_in_floats(histogram: Callable[..., Any]) -> Callable[..., Any]:
    def compute(*args: Any, **kwargs: Any) -> Any:
        counts, *edges = histogram(*args, **kwargs)
        return counts.astype(np.float32), *edges

    return compute


def _ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "clip", order: Any = "C") -> Any:
    return np.ravel_multi_index(multi_index, dims, mode, order).astype(np.float32)


def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    heights = np.moveaxis(y, axis, -1)
    widths = dx if x is None else np.diff(x if np.ndim(x) == 1 else np.moveaxis(x, axis, -1))
    return ((heights[..., 1:] + heights[..., :-1]) * widths / 2).sum(-1)


for _name in _STEPWISE.split():
    _delegate(_name, getattr(np, _name))
for _name in _SMOOTH.split():
    _delegate(_name, getattr(np, _name), is_smooth=True)
for _name in ("histogram", "histogram2d", "histogramdd"):
    _delegate(_name, _counted_in_floats(getattr(np, _name)))
_delegate("ravel_multi_index", _ravel_multi_index)
_delegate("in1d", lambda ar1, ar2, invert=False: np.isin(ar1, ar2, invert=invert).ravel())
_delegate("sometrue", lambda a, axis=None, keepdims=False: np.any(a, axis, keepdims=keepdims))
_delegate("bincount", _bincount)
_delegate("trapz", _trapezoid, is_smooth=True)
constant("numpy.isscalar", lambda element: isinstance(element, (bool, int, float, str)))
constant("numpy.array_str", str)


@function("numpy.indices")
def indices(dimensions: Any, dtype: Any = dtypes.int32, sparse: bool = False) -> list[Any]:
    return [converted(grid, dtype) for grid in np.indices(dimensions, sparse=sparse)]


class _Grid:
    def __init__(self, grid: Any) -> None:
        self._grid = grid

    def __getitem__(self, slices: Any) -> Any:
        points = self._grid[slices]
        return wrap(list(_narrowed(points, None)) if isinstance(points, (tuple, list)) else _narrowed(points, None))


constant("numpy.mgrid", _Grid(np.mgrid))
constant("numpy.ogrid", _Grid(np.ogrid))
