"""mindspore.numpy: constants and new arrays. Its default dtypes are int32 and float32."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, as_array, constant, dtypes, function, generator, promote, wrap
from ...kernels import shapes
from ...kernels.arrays import Array, cast
from ..ops.arguments import arrays, python_value, varargs
from ..ops.creation import filled, steps

for _name, _value in {"pi": np.pi, "inf": np.inf, "PINF": np.inf, "NINF": -np.inf, "nan": np.nan}.items():
    constant(f"numpy.{_name}", _value)
for _dtype in (*dtypes.INTEGERS, *dtypes.UNSIGNED, *dtypes.FLOATS):
    constant(f"numpy.{str(_dtype).lower()}", _dtype)
for _name, _value in {"bool_": "bool_", "int_": "int32", "uint": "uint32", "float_": "float32"}.items():
    constant(f"numpy.{_name}", getattr(dtypes, _value))


def converted(x: Array, dtype: Any) -> Array:
    """`x` in a dtype of any spelling; None leaves it as it is."""
    if dtype is int or dtype is float:
        dtype = dtypes.int32 if dtype is int else dtypes.float32
    return x if dtype is None else cast(x, dtypes.lenient(dtype))


def operand(value: Any) -> Array:
    """A Tensor, a number, or nested sequences of them."""
    if isinstance(value, (tuple, list)) and value:
        return shapes.stack(promote(*(wrap(operand(item)) for item in value)))
    if isinstance(value, np.ndarray):
        raise TypeError("mindspore.numpy takes Tensors, numbers and sequences, but got a NumPy array")
    values = as_array(value)
    return cast(values, np.int32) if isinstance(value, int) and not isinstance(value, bool) else values


@function("numpy.asarray")
def asarray(a: Any, dtype: Any = None) -> Any:
    return array_(a, dtype, copy=False)


@function("numpy.asfarray")
def asfarray(a: Any, dtype: Any = dtypes.float32) -> Any:
    is_float = converted(np.zeros(()), dtype).dtype.kind == "f"
    return array_(a, dtype if is_float else dtypes.float32)


@function("numpy.array", "numpy.copy")
def array_(obj: Any, dtype: Any = None, copy: bool = True, ndmin: int = 0) -> Any:
    if isinstance(obj, Tensor) and not copy and dtype in (None, obj.dtype) and ndmin <= obj.ndim:
        return obj
    values = converted(operand(obj) if dtype is None or _holds_arrays(obj) else np.asarray(obj), dtype)
    return shapes.reshape(values, (*[1] * (ndmin - values.ndim), *values.shape))


def _holds_arrays(value: Any) -> bool:
    return (
        any(map(_holds_arrays, value)) if isinstance(value, (tuple, list)) else isinstance(value, (Tensor, np.ndarray))
    )


@function("numpy.full")
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Array:
    return filled(shape, wrap(array_(fill_value, dtype)), None)


@function("numpy.full_like")
def full_like(a: Any, fill_value: Any, dtype: Any = None, shape: Any = None) -> Array:
    model = operand(a)
    return full(model.shape if shape is None else shape, fill_value, dtype or model.dtype)


def _register_constant(name: str, value: int) -> None:
    function(f"numpy.{name}")(lambda shape, dtype=dtypes.float32: full(shape, value, dtype))
    function(f"numpy.{name}_like")(lambda a, dtype=None, shape=None: full_like(a, value, dtype, shape))


_register_constant("zeros", 0)
_register_constant("ones", 1)
_register_constant("empty", 0)


@function("numpy.arange")
def arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Array:
    return converted(steps(start, stop, 1 if step is None else step, np.int32), dtype)


@function("numpy.linspace")
def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False, dtype: Any = None, axis: int = 0
) -> Any:
    points, step = np.linspace(python_value(start), python_value(stop), num, endpoint, retstep=True, axis=axis)
    points = converted(points, dtype or dtypes.float32)
    return (points, np.asarray(step, np.float32)) if retstep else points


@function("numpy.logspace")
def logspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: float = 10.0, dtype: Any = None, axis: int = 0
) -> Array:
    return converted(base ** linspace(start, stop, num, endpoint, axis=axis), dtype or dtypes.float32)


@function("numpy.eye")
def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = dtypes.float32) -> Array:
    return converted(np.eye(N, M, k), dtype)


@function("numpy.identity")
def identity(n: int, dtype: Any = dtypes.float32) -> Array:
    return eye(n, dtype=dtype)


@function("numpy.tri")
def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = dtypes.float32) -> Array:
    return converted(np.tri(N, M, k), dtype)


@function("numpy.meshgrid")
def meshgrid(*xi: Tensor, sparse: bool = False, indexing: str = "xy") -> list[Array]:
    return list(shapes.meshgrid(arrays(xi), indexing, sparse=sparse))


@function("numpy.rand")
def rand(*shape: Any, dtype: Any = dtypes.float32) -> Array:
    return converted(generator().random(varargs(shape), np.float32), dtype)


@function("numpy.randn")
def randn(*shape: Any, dtype: Any = dtypes.float32) -> Array:
    return converted(generator().standard_normal(varargs(shape), np.float32), dtype)


@function("numpy.randint")
def randint(minval: int, maxval: int | None = None, shape: Any = None, dtype: Any = dtypes.int32) -> Array:
    return converted(generator().integers(minval, maxval, (1,) if shape is None else shape), dtype)
