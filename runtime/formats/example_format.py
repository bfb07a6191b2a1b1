"""TensorFlow's record file of examples.

Each record is a length, a checksum, the content and another checksum. The content is a protocol buffer:
Example {1: Features {1: Entry...}}, Entry {1: name, 2: Feature}, Feature {1: byte strings | 2: floats | 3: integers}.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from .protobuf import fields, packed_integers

_BYTE_STRINGS, _FLOATS = 1, 2


def places(path: str) -> list[tuple[int, int]]:
    """Where the content of each record starts, and its length."""
    found, at, size = [], 0, os.path.getsize(path)
    with open(path, "rb") as file:
        while at < size:
            file.seek(at)
            length = int.from_bytes(file.read(8), "little")
            found.append((at + 12, length))
            at += length + 16
    if at > size:
        raise RuntimeError(f"{path}: the TFRecord file is damaged or compressed")
    return found


def _values(feature: memoryview) -> Any:
    kind, content = next(fields(feature), (_BYTE_STRINGS, memoryview(b"")))
    items = [item for _, item in fields(content)]
    if kind == _BYTE_STRINGS:
        return list(map(bytes, items))
    if kind == _FLOATS:
        return np.frombuffer(b"".join(items), "<f4")
    numbers = [n for item in items for n in ([item] if isinstance(item, int) else packed_integers(item))]
    return np.array(numbers, np.uint64).view(np.int64)


def _entries(example: memoryview) -> Iterator[dict[int, Any]]:
    return (dict(fields(entry)) for _, features in fields(example) for _, entry in fields(features))


def read(path: str, start: int, length: int) -> dict[str, Any]:
    """The features of one record, by name: an array of numbers, or a list of byte strings."""
    with open(path, "rb") as file:
        file.seek(start)
        example = memoryview(file.read(length))
    try:
        return {bytes(entry[1]).decode(): _values(entry[2]) for entry in _entries(example)}
    except (ValueError, KeyError, TypeError) as error:
        raise RuntimeError(f"{path}: the TFRecord file is damaged") from error
