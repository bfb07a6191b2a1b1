"""What all kernels share: a view of arrays that may be autograd boxes, and the checks of dtypes and shapes."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any, Callable, TypeVar

import autograd.numpy
import numpy as np
from autograd.extend import defvjp, primitive
from autograd.tracer import getval

Array = Any  # an ndarray, or an autograd box around one
Kernel = TypeVar("Kernel", bound=Callable[..., Any])
anp: Any = autograd.numpy  # its functions are made at import time, out of a type checker's sight

_KINDS = {"b": "bool", "i": "signed integer", "u": "unsigned integer", "f": "float", "c": "complex"}


def plain(x: Array) -> np.ndarray:
    """The values of `x`, cut off from any gradient."""
    return np.asarray(getval(x))


def dtype_of(x: Array) -> np.dtype:
    return plain(x).dtype


@primitive
def _convert(x: Array, dtype: Any) -> Array:
    return np.asarray(x).astype(dtype)


defvjp(_convert, lambda _, x, dtype: lambda g: cast(g, dtype_of(x)))


def cast(x: Array, dtype: Any) -> Array:
    if dtype_of(x) == dtype:
        return x
    keeps_gradient = np.dtype(dtype).kind in ("iufc" if dtype_of(x).kind in "iu" else "fc")
    return _convert(x, dtype) if keeps_gradient else plain(x).astype(dtype)


def require_kind(name: str, kinds: str, *arrays: Array) -> None:
    """`kinds` holds NumPy's letters: "iu" allows the integers."""
    for x in arrays:
        if dtype_of(x).kind not in kinds:
            allowed = " or ".join(_KINDS[kind] for kind in kinds)
            raise TypeError(f"{name} needs {allowed} data, not {dtype_of(x)}")


def require_same_dtype(name: str, *arrays: Array) -> None:
    found = list(dict.fromkeys(str(dtype_of(x)) for x in arrays))
    if len(found) > 1:
        raise TypeError(f"{name} needs inputs of one dtype, not {' and '.join(found)}")


def require_same_shape(name: str, *arrays: Array) -> None:
    found = list(dict.fromkeys(str(plain(x).shape) for x in arrays))
    if len(found) > 1:
        raise ValueError(f"{name} needs inputs of one shape, not {' and '.join(found)}")


def require_rank(name: str, x: Array, *ranks: int) -> None:
    if x.ndim not in ranks:
        raise ValueError(f"{name} needs {' or '.join(map(str, ranks))} dimensions, not shape {x.shape}")


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if value not in choices:
        raise ValueError(f"'{name}' must be one of {list(choices)}, but got {value!r}")
    return value


def integers(name: str, values: Any) -> tuple[int, ...]:
    """One integer, or a sequence of them, as a tuple."""
    items = values.tolist() if isinstance(values, np.ndarray) else values
    items = items if isinstance(items, (tuple, list)) else (items,)
    if any(isinstance(item, bool) or not isinstance(item, (int, np.integer)) for item in items):
        raise TypeError(f"{name} must be made of integers, not {values!r}")
    return tuple(int(item) for item in items)


def one_axis(axis: Any, rank: int) -> int:
    """`axis` counted from the front."""
    if isinstance(axis, bool) or not isinstance(axis, (int, np.integer)):
        raise TypeError(f"axis must be an integer, not {axis!r}")
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for {rank} dimensions")
    return int(axis) % rank


def many_axes(axis: Any, rank: int) -> tuple[int, ...]:
    """The axes that `axis` names; None and an empty sequence name all of them."""
    named = () if axis is None else integers("axis", axis)
    if rank == 0 and named in ((0,), (-1,)):
        return ()
    return tuple(dict.fromkeys(one_axis(item, rank) for item in named)) or tuple(range(rank))


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """The subscript that applies `index` to one axis."""
    return (*[slice(None)] * axis, index)


def floating(kernel: Kernel) -> Kernel:
    """For a kernel whose first input is float data and whose result has that dtype.

    Half precision is computed in single and rounded once. Overflow and 0/0 give inf and nan without a warning.
    """

    @functools.wraps(kernel)
    def checked(x: Array, *args: Any, **kwargs: Any) -> Array:
        require_kind(kernel.__name__, "fc", x)
        dtype = dtype_of(x)
        with np.errstate(all="ignore"):
            return cast(kernel(cast(x, np.promote_types(dtype, np.float32)), *args, **kwargs), dtype)

    return checked  # type: ignore[return-value]


def unbroadcast(gradient: Array, shape: tuple[int, ...]) -> Array:
    """Sum a gradient over the axes along which an input of `shape` was broadcast."""
    found = plain(gradient).shape
    extra = len(found) - len(shape)
    axes = tuple(axis for axis, size in enumerate(found) if axis < extra or size != shape[axis - extra])
    return anp.reshape(anp.sum(gradient, axis=axes), shape) if axes else gradient
