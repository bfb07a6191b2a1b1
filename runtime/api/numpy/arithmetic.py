"""mindspore.numpy: element-wise functions, reductions and products."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import (
    V2_0,
    V2_5,
    Tensor,
    array,
    at_least,
    concrete,
    dtypes,
    function,
    promote,
    wrap,
)
from ...kernels import elementwise as k
from ...kernels import linalg, reductions, shapes
from ...kernels.arrays import Array, anp, cast, one_axis, one_of
from ..ops import extremes, norms, selection, unary
from ..ops import reductions as totals
from ..ops.arguments import floats
from .creation import converted, operand


def _paths(names: str) -> list[str]:
    return [f"numpy.{name}" for name in names.split()]


def _unary(names: str, kernel: Callable[[Array], Array]) -> None:
    function(*_paths(names))(lambda x, dtype=None: converted(kernel(operand(x)), dtype))


def _on_floats(kernel: Callable[..., Array]) -> Callable[..., Array]:
    return lambda *inputs: kernel(*map(floats, inputs))


def _as_operator(compute: Callable[[Tensor], Array]) -> Callable[[Array], Array]:
    return lambda x: compute(wrap(x))


for _names, _kernel in {
    "abs absolute fabs": k.absolute,
    "negative": k.neg,
    "positive": lambda x: x,
    "radians": _on_floats(k.deg2rad),
    "square": k.square,
    "sign": lambda x: k.sign(floats(x) if at_least(V2_5) else x),
    "floor": _as_operator(unary.floor),
    "reciprocal": _as_operator(unary.inverse),
    "logical_not": lambda x: k.logical_not(cast(x, bool) if at_least(V2_0) else x),
    "exp": k.exp,
    "exp2": lambda x: k.power(np.asarray(2, x.dtype), x),
    "rint": lambda x: k.round_(unary.float_input(wrap(x))),
    "isnan": k.is_nan,
    "isinf": k.is_inf,
    "isfinite": k.is_finite,
    "invert bitwise_not": k.invert,
}.items():
    _unary(_names, _kernel)

for _name in ("expm1", "log", "log2", "log10", "log1p", "sqrt"):
    _unary(_name, lambda x, name=_name: getattr(k, name)(unary.real_input(wrap(x))))
for _name in ("ceil", "trunc", "sin", "cos", "tan", "sinh", "cosh", "tanh", "deg2rad", "rad2deg"):
    _unary(_name, _on_floats(getattr(k, _name)))
for _name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
    _unary(f"arc{_name}", _on_floats(getattr(k, f"a{_name}")))


def _pair(x1: Any, x2: Any) -> list[Array]:
    """As for the operators, but two numbers get this module's default dtypes."""
    numbers = (bool, int, float)
    if isinstance(x1, numbers) and isinstance(x2, numbers):
        return promote(wrap(operand(x1)), wrap(operand(x2)))
    return promote(*(value if isinstance(value, numbers) else wrap(operand(value)) for value in (x1, x2)))


def _binary(names: str, kernel: Callable[[Array, Array], Array], *, tensors_only: bool = False) -> None:
    @function(*_paths(names))
    def compute(x1: Any, x2: Any, dtype: Any = None) -> Array:
        if tensors_only and not (isinstance(x1, Tensor) and isinstance(x2, Tensor)):
            raise TypeError(f"mindspore.numpy.{names} takes only Tensors")
        return converted(kernel(*_pair(x1, x2)), dtype)


for _names, _kernel in {
    "divide true_divide": _on_floats(k.divide),
    "floor_divide": k.floor_div,
    "mod remainder": k.floor_mod,
    "fmod": k.truncate_mod,
    "matmul": linalg.matmul,
    "hypot": lambda x, y: k.hypot(unary.real_input(wrap(x)), unary.real_input(wrap(y))),
}.items():
    _binary(_names, _kernel)
for _name in ("add", "subtract", "power", "maximum", "minimum", "logaddexp", "logaddexp2", "equal", "less", "greater"):
    _binary(_name, getattr(k, _name))
for _name in ("greater_equal", "logical_and", "logical_or", "logical_xor", "bitwise_and", "bitwise_or", "bitwise_xor"):
    _binary(_name, getattr(k, _name))
for _name in ("multiply", "not_equal", "less_equal"):
    _binary(_name, getattr(k, _name), tensors_only=True)
_binary("arctan2", _on_floats(k.atan2), tensors_only=True)


@function("numpy.around", "numpy.round")
def around(a: Tensor, decimals: int = 0) -> Array:
    return k.round_(array(a), decimals)


@function("numpy.where")
def where(condition: Any, x: Any = None, y: Any = None) -> Array:
    if x is None or y is None:
        raise TypeError("mindspore.numpy.where needs both x and y")
    return k.where(cast(operand(condition), bool), *promote(wrap(operand(x)), wrap(operand(y))))


@function("numpy.isclose")
def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Array:
    return np.isclose(concrete(a), concrete(b), rtol, atol, equal_nan)


@function("numpy.array_equal")
def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Array:
    return np.asarray(np.array_equal(concrete(a1), concrete(a2), equal_nan))


function("numpy.clip")(selection.clip_method)
function("numpy.sum")(totals.sum_method)
function("numpy.cumsum")(totals.cumsum_method)
function("numpy.std")(norms.std)
function("numpy.var")(norms.var)
function("numpy.ptp")(extremes.peak_to_peak)


def _register_extreme(name: str, largest: bool) -> None:
    @function(f"numpy.{name}", f"numpy.a{name}")
    def value(a: Tensor, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True) -> Array:
        return extremes.extreme(a, axis, keepdims, initial, where, largest=largest)

    function(f"numpy.arg{name}")(lambda a, axis=None: extremes.position(a, axis, largest=largest))


_register_extreme("max", largest=True)
_register_extreme("min", largest=False)


@function("numpy.mean")
def mean(a: Tensor, axis: Any = None, keepdims: bool = False, dtype: Any = None) -> Array:
    return converted(reductions.reduce_mean(array(a), axis, keepdims), dtype)


@function("numpy.average")
def average(x: Tensor, axis: Any = None, weights: Any = None, returned: bool = False) -> Any:
    if weights is None and not returned:
        return mean(x, axis)
    values, shares = map(floats, _pair(x, 1 if weights is None else weights))
    if shares.shape not in ((), x.shape):
        shares = shapes.reshape(shares, (-1, *[1] * (x.ndim - 1 - one_axis(axis, x.ndim))))
    total = reductions.reduce_sum(shapes.broadcast_to(shares, x.shape), axis)
    result = reductions.reduce_sum(values * shares, axis) / total
    return (result, total) if returned else result


@function("numpy.cumprod")
def cumprod(a: Tensor, axis: int | None = None, dtype: Any = None) -> Array:
    return converted(reductions.cumprod(anp.ravel(array(a)) if axis is None else array(a), axis or 0), dtype)


@function("numpy.count_nonzero")
def count_nonzero(x: Tensor, axis: Any = None, keepdims: bool = False) -> Array:
    return totals.count_nonzero(x, axis, keepdims, dtypes.int32)


@function("numpy.norm")
def norm(x: Tensor, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    return norms.norm(wrap(floats(array(x))), ord, axis, keepdims)


@function("numpy.diff")
def diff(a: Tensor, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    edge = [1 if item == one_axis(axis, a.ndim) else size for item, size in enumerate(a.shape)]
    parts = [cast(operand(part), array(a).dtype) for part in (prepend, a, append) if part is not None]
    return anp.diff(shapes.concat([x if x.ndim else shapes.broadcast_to(x, edge) for x in parts], axis), n, axis)


@function("numpy.matrix_power")
def matrix_power(a: Tensor, n: int) -> Array:
    if n < 0:
        raise ValueError(f"the power must not be negative, but got {n}")
    unit = shapes.broadcast_to(np.eye(a.shape[-1], dtype=array(a).dtype), a.shape)
    return functools.reduce(linalg.matmul, [array(a)] * n, unit)


function("numpy.multi_dot")(lambda arrays: functools.reduce(linalg.dot, promote(*wrap(list(map(operand, arrays))))))


function("numpy.dot")(lambda a, b: linalg.dot(*_pair(a, b)))
function("numpy.outer")(lambda a, b: linalg.outer(*_pair(a, b)))
function("numpy.inner")(lambda a, b: anp.inner(*_pair(a, b)))
function("numpy.kron")(lambda a, b: linalg.kron(*_pair(a, b)))
function("numpy.tensordot")(lambda a, b, axes=2: linalg.tensordot(*_pair(a, b), axes=axes))


@function("numpy.cross")
def cross(a: Any, b: Any) -> Array:
    """A vector of two elements lies in the plane z = 0."""
    pair = _pair(a, b)
    product = linalg.cross(*(shapes.pad(x, [*[(0, 0)] * (x.ndim - 1), (0, int(x.shape[-1] == 2))]) for x in pair))
    return product[..., 2] if all(x.shape[-1] == 2 for x in pair) else product


@function("numpy.correlate")
def correlate(a: Any, v: Any, mode: Any = "valid") -> Array:
    one_of("mode", mode, ("valid", "same", "full"))
    signal, kernel = operand(a), operand(v)
    if not at_least(V2_5):
        signal, kernel = _pair(a, v)
        dtype = np.float16 if signal.dtype == np.float16 else np.float32
    elif signal.dtype != kernel.dtype:
        raise TypeError(f"both inputs must have one dtype, but got {signal.dtype} and {kernel.dtype}")
    else:
        dtype = signal.dtype if signal.dtype.kind in "fc" else np.float64 if signal.dtype == np.int64 else np.float32
    signal, kernel = cast(signal, dtype), cast(kernel, dtype)
    # Correlating with each unit vector gives the linear map, through which gradients reach both inputs.
    positions = np.arange(1, len(signal) + 1)
    taps = np.stack([np.correlate(positions, unit, mode) for unit in np.eye(len(kernel), dtype=int)], 1)
    return linalg.matmul(shapes.pad(signal, [(1, 0)])[taps], kernel)
