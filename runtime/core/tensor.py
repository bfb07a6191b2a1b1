"""The Tensor: an array, or an autograd box around one while a gradient is being taken."""

from __future__ import annotations

import functools
import math
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from autograd.tracer import Box, getval

from ...releases import V2_10
from ..errors import NotImplementedInRuntime
from ..state import at_least, release, sessions
from . import dtypes
from .registry import lookup, member

_FLOAT_AS_SCIENTIFIC: Any = {"float_kind": lambda value: f"{value: .8e}"}
# By id, the arrays that own memory which a user may write to. No result may be a view of one.
_WRITABLE: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()


class Deferred:
    """Values that are computed when first read. Most initial weights are overwritten before that."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any], compute: Callable[[], Any]) -> None:
        self.shape, self.dtype, self._compute = shape, dtype, compute

    @functools.cached_property
    def values(self) -> Any:
        return np.asarray(self._compute(), self.dtype)


def _operator(name: str) -> Callable[..., Any]:
    return lambda self, *operands: lookup(f"Tensor.__{name}__", release())(self, *operands)


class _TensorClass(type):
    def __getattr__(cls, name: str) -> Any:
        if not sessions:
            raise AttributeError(name)
        return member("Tensor", name)


class Tensor(metaclass=_TensorClass):
    """Named methods and operators are looked up in the registry, because they differ by release."""

    init: Any = None  # the initialiser, until `init_data` has applied it
    _api_name = "Tensor"
    _held: Any
    _exposed = False  # whether the user holds this very array, and may write to it

    def __init__(
        self,
        input_data: Any = None,
        dtype: Any = None,
        shape: Any = None,
        init: Any = None,
        internal: bool = False,
        const_arg: bool = False,
    ) -> None:
        self.const_arg = const_arg
        numpy_dtype = None if dtype is None else dtypes.to_numpy(dtype)
        if input_data is not None:
            if init is not None:
                raise TypeError("a Tensor takes 'input_data' or 'init', not both")
            self._held = _converted(input_data, numpy_dtype)
        elif shape is None or numpy_dtype is None:
            raise TypeError("a Tensor needs 'input_data', or else 'shape' and 'dtype'")
        else:
            sizes = tuple(-1 if size is None else size for size in ((shape,) if isinstance(shape, int) else shape))
            self.init = init
            self._held = Deferred(sizes, numpy_dtype, _no_values)

    @property
    def _array(self) -> Any:
        if type(self._held) is Deferred:
            self._held = self.init_data()._held.values
        return self._held

    @property
    def shape(self) -> tuple[int, ...]:
        return self._held.shape

    @property
    def dtype(self) -> dtypes.Type:
        return dtypes.from_numpy(self._held.dtype)

    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: math.prod(self.shape))
    itemsize = property(lambda self: self._held.dtype.itemsize)
    nbytes = property(lambda self: self.size * self.itemsize)
    strides = property(lambda self: tuple(math.prod(self.shape[i + 1 :]) * self.itemsize for i in range(self.ndim)))
    has_init = property(lambda self: self.init is not None)

    @staticmethod
    def from_numpy(array: Any) -> Tensor:
        if not isinstance(array, np.ndarray):
            raise TypeError(f"from_numpy takes a NumPy array, but got {type(array).__name__}")
        tensor = Tensor.__new__(Tensor)
        tensor._expose(array)
        return tensor

    def _expose(self, values: np.ndarray) -> None:
        self._held, self._exposed = values, True
        _WRITABLE[id(_owner(values))] = _owner(values)

    def init_data(self, slice_index: Any = None, shape: Any = None, opt_shard_group: Any = None) -> Any:
        if slice_index is not None or shape is not None:
            raise NotImplementedInRuntime("initialising a slice of a tensor")
        if self.init is not None:
            self._held = Deferred(self.shape, self._held.dtype, self.init._prepare(self.shape, self._held.dtype))
            self.init = None
        return self

    def asnumpy(self) -> Any:
        """Writing to the result changes this tensor, as on MindSpore's CPU backend, and no other."""
        values = self._array
        if isinstance(values, Box):
            return np.array(getval(values))
        if not self._exposed:
            self._expose(np.array(values, order="C"))
        return self._held

    def assign_value(self, value: Tensor) -> Any:
        self._held = value._array.copy() if value._exposed else value.init_data()._held
        self.init, self._exposed = None, False
        return self

    def _in_precision(self, dtype: np.dtype[Any]) -> Tensor:
        return wrap(self._array.astype(dtype))

    def __getattr__(self, name: str) -> Any:
        found = member("Tensor", name, also=self._api_name)
        return found.__get__(self, type(self)) if hasattr(found, "__get__") else found

    __add__, __radd__, __sub__, __rsub__ = map(_operator, ("add", "radd", "sub", "rsub"))
    __mul__, __rmul__, __pow__, __rpow__ = map(_operator, ("mul", "rmul", "pow", "rpow"))
    __truediv__, __rtruediv__, __mod__, __rmod__ = map(_operator, ("truediv", "rtruediv", "mod", "rmod"))
    __floordiv__, __rfloordiv__, __matmul__ = map(_operator, ("floordiv", "rfloordiv", "matmul"))
    __iadd__, __isub__, __imul__ = map(_operator, ("iadd", "isub", "imul"))
    __itruediv__, __ifloordiv__, __imod__ = map(_operator, ("itruediv", "ifloordiv", "imod"))
    __and__, __or__, __xor__, __invert__ = map(_operator, ("and", "or", "xor", "invert"))
    __neg__, __pos__, __abs__, __round__ = map(_operator, ("neg", "pos", "abs", "round"))
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_operator, ("eq", "ne", "lt", "le", "gt", "ge"))
    __getitem__, __setitem__, __contains__ = map(_operator, ("getitem", "setitem", "contains"))

    def __hash__(self) -> int:
        return id(self)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d Tensor has no len()")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (wrap(self._array[index]) for index in range(len(self)))

    def _only_element(self) -> Any:
        if self.size != 1:
            raise ValueError(f"only a Tensor with one element can be used as a number, but its shape is {self.shape}")
        return concrete(self).item()

    def __bool__(self) -> bool:
        return bool(self._only_element())

    def __int__(self) -> int:
        return int(self._only_element())

    def __float__(self) -> float:
        return float(self._only_element())

    def __index__(self) -> int:
        if self.size != 1 or self._held.dtype.kind not in "iub":
            raise ValueError("only an integer Tensor with one element can be used as an index")
        return int(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(getval(self._array), dtype)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        return twin.assign_value(self) if self._exposed else twin

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_held": concrete(self), "init": None, "_exposed": False}

    def __str__(self) -> str:
        return str(concrete(self))

    def __repr__(self) -> str:
        if -1 in self.shape:
            return f"Tensor(shape={list(self.shape)}, dtype={self.dtype}, value= <uninitialized>)"
        values = concrete(self)
        if values.ndim == 0:
            text = f"{values.item():g}" if values.dtype.kind == "f" else str(values)
        else:
            text = np.array2string(values, sys.maxsize, separator=", ", formatter=_FLOAT_AS_SCIENTIFIC)
        separator = "\n" if values.ndim > 1 else " "
        return f"Tensor(shape={list(self.shape)}, dtype={self.dtype}, value={separator}{text})"


def _owner(values: np.ndarray) -> np.ndarray:
    return _owner(values.base) if isinstance(values.base, np.ndarray) else values


def _no_values() -> Any:
    raise RuntimeError("this Tensor has a shape and a dtype, but no values")


def _converted(data: Any, dtype: np.dtype[Any] | None) -> Any:
    """A new array for `Tensor(data, dtype)`. Python floats, and sequences of any floats, become float32."""
    if isinstance(data, Tensor):
        values = concrete(data)
    elif isinstance(data, (np.ndarray, np.generic)):
        values = np.asarray(data)
    elif isinstance(data, (list, tuple, int, float, complex)):
        try:
            values = np.asarray(data)
        except ValueError:
            raise TypeError("the rows of a Tensor's data must have equal lengths") from None
        if dtype is None and values.dtype == np.float64:
            dtype = np.dtype(np.float32)
    else:
        raise TypeError(f"a Tensor cannot be made from {type(data).__name__}")
    dtypes.from_numpy(values.dtype)
    if values.ndim > 1 and not values.size and sessions and not at_least(V2_10):
        raise ValueError("the data of a Tensor cannot have a dimension of size zero")
    with np.errstate(all="ignore"):
        return np.array(values, dtype, order="C")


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
        if isinstance(result, np.ndarray) and id(_owner(result)) in _WRITABLE:
            result = result.copy()
        tensor = Tensor.__new__(Tensor)
        tensor._held = np.asarray(result) if isinstance(result, np.generic) else result
        return tensor
    if type(result) in (tuple, list):
        return type(result)(wrap(item) for item in result)
    return result


def in_precision(value: Any, dtype: np.dtype[Any]) -> Any:
    """`value` with each float Tensor in it, at any depth of tuples and lists, cast to `dtype`."""
    if isinstance(value, (tuple, list)) and any(isinstance(item, (Tensor, tuple, list)) for item in value):
        return (list if isinstance(value, list) else tuple)(in_precision(item, dtype) for item in value)
    if isinstance(value, Tensor) and value._held.dtype.kind == "f" and value._held.dtype != dtype:
        return value._in_precision(dtype)
    return value


def returning_tensors(compute: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap what `compute` returns, and keep NumPy as silent about overflow and NaN as MindSpore is."""

    @functools.wraps(compute)
    def run(*args: Any, **kwargs: Any) -> Any:
        if sessions and sessions[-1].precision is not None:
            args = in_precision(args, sessions[-1].precision)
        with np.errstate(all="ignore"):
            return wrap(compute(*args, **kwargs))

    return run
