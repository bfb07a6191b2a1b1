"""`mindspore.dtype`: the type objects and the functions on them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, V2_5, Tensor, constant, dtypes, export
from ...core.dtypes import TensorType, Type

_CLASSES = {name: type(name, (Type,), {}) for name in ("List", "Tuple", "TypeNone", "TypeType", "Function")}
_ALIASES = {
    dtypes.bool_: "bool_ bool",
    dtypes.int8: "int8 byte",
    dtypes.int16: "int16 short",
    dtypes.int32: "int32 intc int",
    dtypes.int64: "int64 intp long",
    dtypes.uint8: "uint8 ubyte",
    dtypes.uint16: "uint16 ushort",
    dtypes.uint32: "uint32 uintc",
    dtypes.uint64: "uint64 uintp",
    dtypes.float16: "float16 half",
    dtypes.float32: "float32 single float",
    dtypes.float64: "float64 double",
    dtypes.bfloat16: "bfloat16",
    dtypes.complex64: "complex64 cfloat",
    dtypes.complex128: "complex128 cdouble",
    dtypes.string: "string",
    dtypes.Number(): "number",
    dtypes.Int(): "int_",
    dtypes.UInt(): "uint",
    dtypes.Float(): "float_",
    _CLASSES["List"](): "list_",
    _CLASSES["Tuple"](): "tuple_",
    _CLASSES["TypeNone"](): "type_none",
    _CLASSES["TypeType"](): "type_type",
    _CLASSES["Function"](): "function",
}
_NAMED: dict[str, Any] = {
    **{name: dtype for dtype, names in _ALIASES.items() for name in names.split()},
    **{kind.__name__: kind for kind in (Type, dtypes.Bool, dtypes.Int, dtypes.Float, TensorType, *_CLASSES.values())},
    "int_type": dtypes.INTEGERS,
    "uint_type": dtypes.UNSIGNED,
    "float_type": dtypes.FLOATS,
    "signed_type": (*dtypes.INTEGERS, *dtypes.FLOATS, dtypes.complex64, dtypes.complex128),
    "complex_type": (dtypes.complex64, dtypes.complex128),
    "number_type": dtypes.NUMBERS,
    "all_types": (dtypes.bool_, *dtypes.NUMBERS),
}
for _name, _value in _NAMED.items():
    constant(f"common.dtype.{_name}", _value)

constant("common.dtype.tensor", TensorType(), before=V2_5)
constant("common.dtype.tensor_type", TensorType, before=V2_0)
constant("common.dtype.tensor_type", TensorType(), since=V2_0)
export("common.dtype.issubclass_", "common.dtype._issubclass_")(dtypes.is_subtype)
_PYTHON_TYPES = {str: "string", list: "list_", tuple: "tuple_", type(None): "type_none"}


@export("common.dtype.dtype_to_nptype")
def dtype_to_nptype(type_: Any) -> Any:
    return dtypes.to_numpy(type_).type


@export("common.dtype.dtype_to_pytype")
def dtype_to_pytype(type_: Any) -> type:
    return type(np.zeros((), dtypes.to_numpy(type_)).item())


@export("common.dtype.pytype_to_dtype")
def pytype_to_dtype(obj: Any) -> Type:
    if isinstance(obj, Type):
        return obj
    if not isinstance(obj, (type, np.dtype)):
        raise TypeError(f"expected a Python or NumPy type, but got {obj!r}")
    return _NAMED[_PYTHON_TYPES[obj]] if obj in _PYTHON_TYPES else dtypes.from_numpy(obj)


@export("common.dtype.get_py_obj_dtype")
def type_of(obj: Any) -> Type:
    if isinstance(obj, Tensor):
        return TensorType(obj.dtype)
    if isinstance(obj, Type):
        return _NAMED["type_type"]
    return _NAMED["function"] if callable(obj) else pytype_to_dtype(type(obj))


@export("ops.typeof")
def compiler_type_of(obj: Any) -> Type:
    return dtypes.float32 if isinstance(obj, float) else type_of(obj)


@export("common.dtype.type_size_in_bytes")
def type_size_in_bytes(dtype: Any) -> int:
    return dtypes.to_numpy(dtype).itemsize
