"""MindSpore's checkpoint file: a protocol buffer of named arrays.

Three small messages, so they are read and written here rather than through the protobuf package and a schema:
Checkpoint {1: Value...}, Value {1: name, 2: Tensor}, Tensor {1: dimension..., 2: type name, 3: bytes}.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import NotImplementedInRuntime
from . import dtypes

_VARINT, _BYTES = 0, 2
_TYPES = {str(dtype): dtypes.to_numpy(dtype) for dtype in (dtypes.bool_, *dtypes.NUMBERS)}


def _read_varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, at + count + 1
    raise ValueError("a number is cut short")


def _fields(data: memoryview) -> Iterator[tuple[int, Any]]:
    at = 0
    while at < len(data):
        key, at = _read_varint(data, at)
        value, at = _read_varint(data, at)
        if key & 7 == _VARINT:
            yield key >> 3, value
        elif key & 7 == _BYTES and at + value <= len(data):
            yield key >> 3, data[at : at + value]
            at += value
        else:
            raise ValueError("a field is cut short or of an unknown kind")


def decode(data: bytes) -> dict[str, Any]:
    """Arrays and strings by name. A large array is stored in several consecutive pieces."""
    pieces: dict[str, list[Any]] = {}
    layouts = {}
    for _, entry in _fields(memoryview(data)):
        value = dict(_fields(entry))
        name, fields = bytes(value[1]).decode(), list(_fields(value[2]))
        tensor = dict(fields)
        layouts[name] = bytes(tensor[2]).decode(), [size for number, size in fields if number == 1]
        pieces.setdefault(name, []).append(tensor[3])
    return {name: _value(b"".join(pieces[name]), *layout) for name, layout in layouts.items()}


def _value(content: bytes, type_name: str, dimensions: list[int]) -> Any:
    if type_name == "str":
        return content.decode("utf-32-le").rstrip("\0")
    if type_name not in _TYPES:
        raise NotImplementedInRuntime(f"a checkpoint that holds {type_name} values")
    return np.frombuffer(content, _TYPES[type_name]).reshape([] if dimensions == [0] else dimensions)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _field(number: int, content: bytes) -> bytes:
    return _varint(number << 3 | _BYTES) + _varint(len(content)) + content


def encode(name: str, value: Any) -> bytes:
    """One entry. A checkpoint is its entries, one after another."""
    values = np.asarray(value)
    type_name = "str" if isinstance(value, str) else str(dtypes.from_numpy(values.dtype))
    dimensions = b"".join(_varint(1 << 3 | _VARINT) + _varint(size) for size in values.shape or (0,))
    tensor = dimensions + _field(2, type_name.encode()) + _field(3, values.tobytes())
    return _field(1, _field(1, name.encode()) + _field(2, tensor))
