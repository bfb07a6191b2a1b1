"""The wire format of protocol buffers. MindSpore's files need a few small messages, so there are no schemas."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

_VARINT, _DOUBLE, _BYTES, _SINGLE = 0, 1, 2, 5


def _read_varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, at + count + 1
    raise ValueError("a number is cut short")


def fields(data: memoryview) -> Iterator[tuple[int, Any]]:
    """The number and the content of each field of a message: an integer, or else the bytes of the value."""
    at = 0
    while at < len(data):
        key, at = _read_varint(data, at)
        value, at = (4, at) if key & 7 == _SINGLE else _read_varint(data, at)
        if key & 7 == _VARINT:
            yield key >> 3, value
        elif key & 7 in (_BYTES, _SINGLE) and at + value <= len(data):
            yield key >> 3, data[at : at + value]
            at += value
        else:
            raise ValueError("a field is cut short or of an unknown kind")


def packed_integers(data: memoryview) -> Iterator[int]:
    at = 0
    while at < len(data):
        value, at = _read_varint(data, at)
        yield value


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def field(number: int, value: int | float | str | bytes) -> bytes:
    """One field. A float takes double precision."""
    if isinstance(value, int):
        return _varint(number << 3 | _VARINT) + _varint(value % 2**64)
    if isinstance(value, float):
        return _varint(number << 3 | _DOUBLE) + struct.pack("<d", value)
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | _BYTES) + _varint(len(content)) + content


def single(number: int, value: float) -> bytes:
    return _varint(number << 3 | _SINGLE) + struct.pack("<f", value)
