"""The Tensor: an array, or an autograd box around one while a gradient is being taken."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from autograd.tracer import Box, getval

from ..state import release
from . import dtypes
from .registry import MISSING, lookup


class Tensor:
    _array: Any

    def __init__(self, input_data: Any = None, dtype: Any = None) -> None:
        value = as_array(input_data)
        self._array = np.array(value, dtypes.to_numpy(dtype) if dtype is not None else None)

    shape = property(lambda self: tuple(self._array.shape))
    ndim = property(lambda self: self._array.ndim)
    size = property(lambda self: int(self._array.size))
    dtype = property(lambda self: dtypes.from_numpy(self._array.dtype))

    def asnumpy(self) -> Any:
        return np.array(getval(self._array))

    def assign_value(self, value: Tensor) -> Tensor:
        self._array = value._array
        return self

    def __getattr__(self, name: str) -> Any:
        found = MISSING if name.startswith("_") else lookup(f"Tensor.{name}", release())
        if found is MISSING:
            raise AttributeError(f"'Tensor' object has no attribute '{name}'")
        return found.__get__(self)


def array(tensor: Any) -> Any:
    """A Tensor's array or box. Never write to it: tensors share arrays."""
    if not isinstance(tensor, Tensor):
        raise TypeError(f"the input must be a Tensor, but got {type(tensor).__name__}")
    return tensor._array


def as_array(value: Any) -> Any:
    """As `array`, but numbers, sequences and arrays are read as `Tensor(value)` reads them."""
    if isinstance(value, Tensor):
        return value._array
    result = np.asarray(value)
    return result.astype(np.float32) if result.dtype == np.float64 and not hasattr(value, "dtype") else result


def concrete(value: Any) -> Any:
    """As `as_array`, but always a plain array through which no gradient flows: for indices, masks and shapes."""
    return np.asarray(getval(as_array(value)))


def wrap(result: Any) -> Any:
    """`result` with each array, NumPy scalar or box in it, at any depth of tuples and lists, made a Tensor."""
    if isinstance(result, (np.ndarray, np.generic, Box)):
        tensor = Tensor.__new__(Tensor)
        tensor._array = np.asarray(result) if isinstance(result, np.generic) else result
        return tensor
    if type(result) in (tuple, list):
        return type(result)(wrap(item) for item in result)
    return result


def returning_tensors(compute: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap what `compute` returns, and keep NumPy as silent about overflow and NaN as MindSpore is."""

    @functools.wraps(compute)
    def run(*args: Any, **kwargs: Any) -> Any:
        with np.errstate(all="ignore"):
            return wrap(compute(*args, **kwargs))

    return run
