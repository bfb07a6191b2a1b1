"""The Tensor: an array, or an autograd box around one while a gradient is being taken."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from autograd.tracer import Box, getval

from ...releases import V2_5, V2_7, V2_10
from ..errors import NotImplementedInRuntime
from ..kernels.arrays import cast
from ..state import at_least, in_graph, release, sessions
from . import dtypes
from .memory import Deferred, Memory, Place, is_exposed, with_values
from .one_element import lenient_with_one_element
from .registry import lookup, member
from .tracing import without_finished_traces

_FLOAT_AS_SCIENTIFIC: Any = {"float_kind": lambda value: f"{value: .8e}"}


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
    _own: Any  # the array, box or Deferred, as of `_version`
    _place: Place | None = None  # set once another tensor, or the user, may hold the same memory
    _version = 0
    _indexed_from: tuple[Tensor, Any] | None = None  # MindSpore writes a changed `x[index]` back into `x`
    # Whether an operator has made or read it. Early releases copy a tensor that is still on the host, and share others.
    _on_device = True
    _is_result = True  # whether an operator has made it
    _is_recorded_input = False  # whether it is an argument of a function whose gradient is being taken eagerly

    def __init__(
        self,
        input_data: Any = None,
        dtype: Any = None,
        shape: Any = None,
        init: Any = None,
        internal: bool = False,
        const_arg: bool = False,
    ) -> None:
        self.const_arg, self._on_device, self._is_result = const_arg, False, False
        numpy_dtype = None if dtype is None else dtypes.to_numpy(dtype)
        if input_data is not None:
            if init is not None:
                raise TypeError("a Tensor takes 'input_data' or 'init', not both")
            if isinstance(input_data, Tensor) and dtype in (None, input_data.dtype) and input_data._is_lent():
                self._share(input_data)
            else:
                self._held = _converted(input_data, numpy_dtype)
        elif shape is None or numpy_dtype is None:
            raise TypeError("a Tensor needs 'input_data', or else 'shape' and 'dtype'")
        else:
            sizes = tuple(-1 if size is None else size for size in ((shape,) if isinstance(shape, int) else shape))
            self.init = init
            self._held = Deferred(sizes, numpy_dtype, _no_values)

    @property
    def _held(self) -> Any:
        if isinstance(self._own, Box):
            self._own = without_finished_traces(self._own)
        place = self._place
        if place is not None and self._version != place.memory.version:
            self._own, self._version = with_values(self._own, place.read()), place.memory.version
        return self._own

    @_held.setter
    def _held(self, values: Any) -> None:
        self._own = values

    @property
    def _array(self) -> Any:
        if type(self._held) is Deferred:
            self._own = self._for_an_operator()._own.values
        return self._own

    def _for_an_operator(self) -> Any:
        if self.init is not None and type(self) is Tensor and at_least(V2_10):
            raise RuntimeError("the Tensor is uninitialized: call `init_data` before computing with it")
        return self.init_data()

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
        tensor = wrap(np.zeros((), array.dtype))
        tensor._placed().memory.expose(array)
        tensor._on_device = tensor._is_result = False
        return tensor

    def init_data(self, slice_index: Any = None, shape: Any = None, opt_shard_group: Any = None) -> Any:
        if slice_index is not None or shape is not None:
            raise NotImplementedInRuntime("initialising a slice of a tensor")
        if self.init is not None:
            self._held = Deferred(self.shape, self._held.dtype, self.init._prepare(self.shape, self._held.dtype))
            self.init = None
        return self

    @lenient_with_one_element
    def asnumpy(self) -> Any:
        """The result is this tensor's memory, as on MindSpore's CPU backend. That of a view is a copy, and before 2.7
        so is that of an operator's result.
        """
        values, is_fetched = self.init_data()._array, self._is_result and sessions and not at_least(V2_7)
        if isinstance(values, Box) or is_fetched or (self._place and self._place.layout):
            return np.array(getval(values), order="C")
        memory = self._placed().memory
        if not memory.is_exposed:
            memory.expose(values.copy())
        return memory.values

    def assign_value(self, value: Tensor) -> Any:
        """Leave this tensor's memory, and take that of `value`."""
        if value._on_device or at_least(V2_5):
            self._share(value)
        else:
            self._rebind(value._snapshot())
        return self

    def _placed(self) -> Place:
        if self._place is None:
            held = self.init_data()._held
            values = held if type(held) is Deferred else np.asarray(getval(held), order="C")
            self._own, self._place, self._version = with_values(held, values), Place(Memory(values)), 0
        return self._place

    def _is_lent(self) -> bool:
        """Whether `Tensor(self)` shares its memory."""
        if not sessions or in_graph():
            return False
        return at_least(V2_7) or (self._on_device and (at_least(V2_5) or self._api_name == "Parameter"))

    def _share(self, other: Tensor) -> None:
        place = other._placed()
        self._rebind(getval(other._held))
        self._place, self._version, self._on_device = place, place.memory.version, other._on_device

    def _snapshot(self) -> Any:
        """The present values, which no later write will change."""
        return _unexposed(self.init_data()._held)

    def _rebind(self, values: Any) -> None:
        """Hold `values` in new memory. Tensors that shared the old memory keep it."""
        self._own, self._place, self.init = values, None, None

    def _write(self, values: Any, index: Any = ...) -> None:
        """Hold `values`, which differ from the old ones only at `index`, in the same memory."""
        if self._place is None:
            return self._rebind(values)
        self._place.write(np.asarray(getval(values)), index)
        self._own, self._version = with_values(values, self._place.read()), self._place.memory.version
        return None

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
        return (self[index] for index in range(len(self)))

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
        twin = self._duplicate()
        if self._is_lent():
            twin._share(self)
        return twin

    def _duplicate(self) -> Any:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self), _place=None, _indexed_from=None, _on_device=False, _is_recorded_input=False)
        twin._own = _unexposed(getval(self._held))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_own": concrete(self), "init": None, "_place": None, "_indexed_from": None}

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


def _unexposed(held: Any) -> Any:
    return with_values(held, getval(held).copy()) if is_exposed(getval(held)) else held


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
    if values.ndim > 1 and not values.size and sessions and not at_least(V2_5):
        raise ValueError("the data of a Tensor cannot have a dimension of size zero")
    with np.errstate(all="ignore"):
        return np.array(values, dtype, order="C")


def array(tensor: Any) -> Any:
    """A Tensor's array or box. Never write to it: tensors share arrays."""
    if not isinstance(tensor, Tensor):
        raise TypeError(f"the input must be a Tensor, but got {type(tensor).__name__}")
    tensor._on_device = True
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
        tensor._own = np.asarray(result) if isinstance(result, np.generic) else _unexposed(result)
        return tensor
    if type(result) in (tuple, list):
        return type(result)(wrap(item) for item in result)
    return result


def store(tensor: Tensor, values: Any) -> Tensor:
    """Write an array into a tensor, as an in-place operator does: every tensor that shares its memory changes too."""
    tensor._write(wrap(cast(values, tensor._held.dtype))._own)
    return tensor


def view_of(x: Tensor, compute: Callable[[], Any]) -> Any:
    """As `wrap(compute())`, but each result that is a NumPy view of the array of `x` shares the memory of `x`."""
    place = x._for_an_operator()._placed()

    def linked(result: Any) -> Any:
        if isinstance(result, tuple):
            return tuple(map(linked, result))
        found = place.of_view(getval(result))
        if found is None:
            return wrap(result)
        view = Tensor.__new__(Tensor)
        view._own, view._place, view._version = result, found, place.memory.version
        return view

    return linked(compute())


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
