"""MindSpore's type objects."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...releases import V2_7
from ..errors import NotImplementedInRuntime
from ..state import at_least


class Type:
    """A type such as `mindspore.float32`. Two are equal when they print alike."""

    def __init__(self, label: str | None = None, numpy_name: str | None = None) -> None:
        self._label = label or type(self).__name__
        self._numpy = np.dtype(numpy_name) if numpy_name else None

    def __str__(self) -> str:
        return self._label

    def __repr__(self) -> str:
        name = self._label.lower()
        return "mindspore.bool_" if name == "bool" and not at_least(V2_7) else f"mindspore.{name}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self._label == other._label

    def __hash__(self) -> int:
        return hash(self._label)


class Number(Type):
    pass


class Bool(Number):
    pass


class Int(Number):
    pass


class UInt(Number):
    pass


class Float(Number):
    pass


class Complex(Number):
    pass


class TensorType(Type):
    def __init__(self, element: Type | None = None) -> None:
        super().__init__("Tensor" if element is None else f"Tensor[{element}]")
        self._element = element

    def element_type(self) -> Type | None:
        return self._element


bool_ = Bool("Bool", "bool")
int8, int16, int32, int64 = (Int(f"Int{bits}", f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (UInt(f"UInt{bits}", f"uint{bits}") for bits in (8, 16, 32, 64))
float16, float32, float64 = (Float(f"Float{bits}", f"float{bits}") for bits in (16, 32, 64))
complex64, complex128 = (Complex(f"Complex{bits}", f"complex{bits}") for bits in (64, 128))
bfloat16 = Number("BFloat16")
string = Type("String")

INTEGERS = (int8, int16, int32, int64)
UNSIGNED = (uint8, uint16, uint32, uint64)
FLOATS = (float16, float32, float64)
NUMBERS = (*INTEGERS, *UNSIGNED, *FLOATS, complex64, complex128)
_BY_NUMPY = {dtype._numpy: dtype for dtype in (bool_, *NUMBERS)}


def to_numpy(dtype: Any) -> np.dtype[Any]:
    """The NumPy dtype for a MindSpore one. Anything else is a TypeError, as it is for MindSpore's operators."""
    if isinstance(dtype, TensorType):
        dtype = dtype.element_type()
    if not isinstance(dtype, Type):
        raise TypeError(f"expected a mindspore.dtype, but got {dtype!r}")
    if dtype._numpy is None:
        raise NotImplementedInRuntime(f"a tensor of type {dtype}")
    return dtype._numpy


def from_numpy(dtype: Any) -> Type:
    dtype = np.dtype(dtype)
    if dtype.kind in "US":
        return string
    if dtype not in _BY_NUMPY:
        raise TypeError(f"MindSpore has no type for NumPy's {dtype}")
    return _BY_NUMPY[dtype]


def is_subtype(dtype: Any, family: Any) -> bool:
    """Whether `dtype` is `family`, or belongs to it as float32 does to `float_` and to `number`."""
    if isinstance(dtype, TensorType) and isinstance(family, TensorType):
        return family.element_type() is None or is_subtype(dtype.element_type(), family.element_type())
    return dtype == family or (str(family) == type(family).__name__ and isinstance(dtype, type(family)))


def lenient(dtype: Any) -> np.dtype[Any]:
    """As `to_numpy`, but also for the spellings that `astype` takes: strings, Python types and NumPy types."""
    if isinstance(dtype, Type):
        return to_numpy(dtype)
    return to_numpy(from_numpy(dtype))
