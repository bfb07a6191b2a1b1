"""MindSpore's implicit type conversion, which is not NumPy's: any float beats any integer."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...releases import V2_0
from ..kernels.arrays import cast
from ..state import at_least, in_graph, session
from .tensor import Tensor, array, wrap

_LADDER = "bool uint8 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
_RANK = {np.dtype(name): rank for rank, name in enumerate(_LADDER.split())}
_KINDS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def common_dtype(first: np.dtype[Any], second: np.dtype[Any]) -> np.dtype[Any]:
    if first == second:
        return first
    if first not in _RANK or second not in _RANK:
        raise TypeError(f"there is no implicit conversion between {first} and {second}")
    if {first.name, second.name} == {"int8", "uint8"}:
        return np.dtype(np.int16)
    return max(first, second, key=_RANK.__getitem__)


def _scalar_dtype(value: Any) -> np.dtype[Any]:
    for types, name in (((bool, np.bool_), "bool"), ((int, np.integer), "int64"), ((float, np.floating), "float32")):
        if isinstance(value, types):
            return np.dtype(name)
    if isinstance(value, complex):
        return np.dtype(np.complex64)
    raise TypeError(f"an operand must be a Tensor or a number, but got {type(value).__name__}")


def cast_tensor(x: Tensor, dtype: np.dtype[Any]) -> Tensor:
    """A graph of 1.10 leaves out the first of two casts in a row. Here, only if that one makes floats whole."""
    source = _before_cast(x)
    result = wrap(cast(source, dtype))
    if source.dtype.kind == "f" and np.dtype(dtype).kind in "biu" and in_graph() and not at_least(V2_0):
        session().casts[id(result)] = result, source
    return result


def _before_cast(x: Tensor) -> Any:
    result, source = session().casts.get(id(x), (None, None))
    return source if result is x else array(x)


def promote(*operands: Any) -> list[Any]:
    """The operands, Tensors or numbers, as arrays of one dtype. A number widens only the kind, never the size."""
    arrays = [array(operand) for operand in operands if isinstance(operand, Tensor)]
    weak = [_scalar_dtype(operand) for operand in operands if not isinstance(operand, Tensor)]
    dtype = arrays[0].dtype if arrays else weak[0]
    for value in arrays[1:]:
        dtype = common_dtype(dtype, value.dtype)
    for other in weak:
        if _KINDS[other.kind] > _KINDS[dtype.kind]:
            dtype = other
    values = [operand._array if isinstance(operand, Tensor) else np.asarray(operand) for operand in operands]
    return [
        value if value.dtype == dtype else cast(_before_cast(operand) if isinstance(operand, Tensor) else value, dtype)
        for operand, value in zip(operands, values)
    ]
