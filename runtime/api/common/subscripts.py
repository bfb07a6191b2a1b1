"""`x[index]` and `x[index] = value`: NumPy's indexing, less what each release refuses."""

from __future__ import annotations

from typing import Any

import numpy as np
from autograd.extend import defvjp, primitive
from autograd.numpy.numpy_vjps import unbroadcast_f
from autograd.tracer import isbox

from ...core import V2_0, V2_3, V2_5, V2_7, Tensor, array, at_least, concrete, constant, in_graph, wrap
from ...core.tensor import view_of
from ...kernels import indexing
from ...kernels.arrays import cast
from .parameter import Parameter
from .views import slices_are_views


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


def _is_basic(components: tuple[Any, ...]) -> bool:
    """Whether the index selects elements at even, forward steps, which a view can hold."""
    steps = (part.step or 1 for part in components if isinstance(part, slice))
    return not any(isinstance(part, np.ndarray) for part in components) and all(step > 0 for step in steps)


def _get(x: Tensor, index: Any) -> Tensor:
    if index is Ellipsis:
        return x
    part = _read(x, index)
    if index is not None:
        part._indexed_from = x, index
    return part


def _read(x: Tensor, index: Any) -> Tensor:
    if not at_least(V2_0) and any(map(_is_mask, index if isinstance(index, tuple) else (index,))):
        raise IndexError("a Tensor used as an index must hold integers")
    if isinstance(index, Tensor) and array(index).dtype.kind == "i" and x.ndim and not at_least(V2_3):
        # The CPU kernel of these releases gives zeros for a row that does not exist.
        return wrap(indexing.take_or_zero(array(x), concrete(index), from_end=True))
    components = _numpy_index(index)
    if not (slices_are_views() and _is_basic(components)):
        return wrap(array(x)[components])
    # NumPy would copy for True, and for a single element unless the index has an ellipsis.
    as_view = (None,) if index is True else components if Ellipsis in components else (*components, ...)
    return view_of(x, lambda: array(x)[as_view])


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


def _with_item(x: Tensor, index: Any, value: Any) -> Tensor:
    """A copy of `x` after `x[index] = value`."""
    values = array(x)
    new = cast(array(value), values.dtype) if isinstance(value, Tensor) else np.asarray(value).astype(values.dtype)
    if new.ndim and not at_least(V2_5) and not np.ndim(concrete(x)[_numpy_index(index)]):
        raise ValueError(f"a value of shape {new.shape} cannot be assigned to one element")
    if _is_mask(index) and new.size != 1 and not at_least(V2_0):
        raise ValueError("the value assigned through a mask must have one element")
    return wrap(_replaced(values, _numpy_index(index), new.reshape(()) if new.size == 1 and at_least(V2_5) else new))


def _set(x: Tensor, index: Any, value: Any) -> None:
    _assign(x, index, value)
    while x._indexed_from:
        (x, index), value = x._indexed_from, x
        _assign(x, index, value)


def _assign(x: Tensor, index: Any, value: Any) -> None:
    if x._is_recorded_input and at_least(V2_7) and not in_graph():
        raise RuntimeError("an input of the function whose gradient is taken cannot be assigned to")
    changed, components = array(_with_item(x, index, value)), _numpy_index(index)
    if slices_are_views():
        in_place = _is_basic(components) and not any(index is whole for whole in (None, ..., True))
    else:
        in_place = isinstance(x, Parameter) and at_least(V2_0)
    if in_place:
        x._write(changed, components)
    else:
        x._rebind(changed)
    if index is Ellipsis and slices_are_views() and _is_like(value, x) and not isbox(changed):
        x.assign_value(value)


def _is_like(value: Any, x: Tensor) -> bool:
    return isinstance(value, Tensor) and (value.shape, value.dtype) == (x.shape, x.dtype)


constant("Tensor.__getitem__", _get)
constant("Tensor.__setitem__", _set)
