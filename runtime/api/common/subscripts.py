"""`x[index]` and `x[index] = value`: NumPy's indexing, less what each release refuses."""

from __future__ import annotations

from typing import Any

import numpy as np
from autograd.extend import defvjp, primitive
from autograd.numpy.numpy_vjps import unbroadcast_f

from ...core import V2_0, V2_10, Tensor, array, at_least, concrete, constant, in_graph, wrap
from ...kernels.arrays import cast
from ...kernels.indexing import take_or_zero


def _component(index: Any) -> Any:
    if index is None or index is Ellipsis or (isinstance(index, int) and index is not False):
        return index
    if isinstance(index, slice):
        bounds = (index.start, index.stop, index.step)
        if not at_least(V2_0) and not in_graph() and any(isinstance(bound, Tensor) for bound in bounds):
            raise TypeError("the bounds of a slice must be integers, not Tensors")
        return slice(*(int(bound) if isinstance(bound, Tensor) else bound for bound in bounds))
    if not isinstance(index, (Tensor, list, tuple)):
        raise IndexError(f"a Tensor cannot be indexed with {index!r}, of type {type(index).__name__}")
    return concrete(index)


def _numpy_index(index: Any) -> tuple[Any, ...]:
    return tuple(map(_component, index if isinstance(index, tuple) else (index,)))


def _is_mask(index: Any) -> bool:
    return isinstance(index, Tensor) and array(index).dtype == np.bool_


def _get(x: Tensor, index: Any) -> Tensor:
    if not at_least(V2_0) and any(map(_is_mask, index if isinstance(index, tuple) else (index,))):
        raise IndexError("a Tensor used as an index must hold integers")
    if isinstance(index, Tensor) and array(index).dtype.kind == "i" and x.ndim and not at_least(V2_10):
        # The CPU kernel of these releases gives zeros for a row that does not exist.
        return wrap(take_or_zero(array(x), concrete(index), from_end=True))
    return wrap(array(x)[_numpy_index(index)])


@primitive
def _replaced(x: Any, index: Any, value: Any) -> Any:
    result = np.array(x)
    result[index] = value
    return result


defvjp(
    _replaced,
    lambda ans, x, index, value: lambda g: _replaced(g, index, 0),
    lambda ans, x, index, value: unbroadcast_f(value, lambda g: g[index]),
    argnums=(0, 2),
)


def _set(x: Tensor, index: Any, value: Any) -> None:
    values = array(x)
    new = cast(array(value), values.dtype) if isinstance(value, Tensor) else np.asarray(value).astype(values.dtype)
    if new.ndim and not at_least(V2_10) and not np.ndim(concrete(x)[_numpy_index(index)]):
        raise ValueError(f"a value of shape {new.shape} cannot be assigned to one element")
    if _is_mask(index) and new.size != 1 and not at_least(V2_0):
        raise ValueError("the value assigned through a mask must have one element")
    x.assign_value(
        wrap(_replaced(values, _numpy_index(index), new.reshape(()) if new.size == 1 and at_least(V2_10) else new))
    )


constant("Tensor.__getitem__", _get)
constant("Tensor.__setitem__", _set)
