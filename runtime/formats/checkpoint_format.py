"""MindSpore's checkpoint file: a protocol buffer of named arrays.

Checkpoint {1: Value...}, Value {1: name, 2: Tensor}, Tensor {1: dimension..., 2: type name, 3: bytes}.
A checksum may follow it.
"""

from __future__ import annotations

import functools
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..core import dtypes
from ..errors import NotImplementedInRuntime
from .protobuf import field, fields

_TYPES = {str(dtype): dtypes.to_numpy(dtype) for dtype in (dtypes.bool_, *dtypes.NUMBERS)}
_CHECKSUM_MARK, _CHECKSUM_SIZE = b"crc_num", 17


def checksum(pieces: Iterable[bytes]) -> bytes:
    crc = functools.reduce(lambda so_far, piece: zlib.crc32(piece, so_far), pieces, 0)
    return _CHECKSUM_MARK + crc.to_bytes(_CHECKSUM_SIZE - len(_CHECKSUM_MARK), "big")


def split_checksum(data: bytes) -> tuple[bytes, bytes]:
    """The checkpoint, and its checksum or nothing."""
    end = data[-_CHECKSUM_SIZE:]
    return (data[:-_CHECKSUM_SIZE], end) if end.startswith(_CHECKSUM_MARK) else (data, b"")


def decode(data: bytes) -> dict[str, Any]:
    """Arrays and strings by name. A large array is stored in several consecutive pieces."""
    pieces: dict[str, list[Any]] = {}
    layouts = {}
    for _, entry in fields(memoryview(data)):
        value = dict(fields(entry))
        name, parts = bytes(value[1]).decode(), list(fields(value[2]))
        tensor = dict(parts)
        layouts[name] = bytes(tensor[2]).decode(), [size for number, size in parts if number == 1]
        pieces.setdefault(name, []).append(tensor[3])
    return {name: _value(b"".join(pieces[name]), *layout) for name, layout in layouts.items()}


def _value(content: bytes, type_name: str, dimensions: list[int]) -> Any:
    if type_name == "str":
        return content.decode("utf-32-le").rstrip("\0")
    if type_name not in _TYPES:
        raise NotImplementedInRuntime(f"a checkpoint that holds {type_name} values")
    return np.frombuffer(content, _TYPES[type_name]).reshape([] if dimensions == [0] else dimensions)


def encode(name: str, value: Any) -> bytes:
    """One entry. A checkpoint is its entries, one after another."""
    values = np.asarray(value)
    type_name = "str" if isinstance(value, str) else str(dtypes.from_numpy(values.dtype))
    dimensions = b"".join(field(1, size) for size in values.shape or (0,))
    return field(1, field(1, name) + field(2, dimensions + field(2, type_name) + field(3, values.tobytes())))
