"""MindSpore's summary file: framed protocol buffers, each with the scalars, tensors, histograms or images of a step."""

from __future__ import annotations

import functools
import struct
import time
import zlib
from typing import Any

import numpy as np

from .protobuf import field, single

_DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
_IMAGES_PER_ROW = 8
_CRC_STEPS = [functools.reduce(lambda c, _: c >> 1 ^ 0x82F63B78 * (c & 1), range(8), byte) for byte in range(256)]


def _checksum(data: bytes) -> bytes:
    """CRC-32C, rotated and shifted as in TensorFlow's records."""
    crc = functools.reduce(lambda c, byte: _CRC_STEPS[(c ^ byte) & 0xFF] ^ c >> 8, data, 0xFFFFFFFF) ^ 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _framed(event: bytes) -> bytes:
    content = field(1, time.time()) + event
    length = struct.pack("<Q", len(content))
    return length + _checksum(length) + content + _checksum(content)


def _tensor(values: Any) -> bytes:
    layout = b"".join(field(1, size) for size in values.shape) + field(2, _DTYPES.index(values.dtype.name) + 1)
    return field(8, layout + field(3, values.astype("<f4").tobytes()))


def _histogram(values: Any) -> bytes:
    finite, buckets, totals = values[np.isfinite(values)], b"", b""
    if count := finite.size:
        low, high = float(finite.min()), float(finite.max())
        margin, bins = 0.5 * (low == high), 2 if count <= 5 else 3 if count <= 10 else min(count // 10 + 1, 90)
        edges = np.linspace(low - margin, high + margin, (90 if count > 880 else bins) + 1, dtype=values.dtype)
        for left, width, size in zip(edges.tolist(), np.diff(edges).tolist(), np.histogram(finite, edges)[0].tolist()):
            buckets += field(1, field(1, float(left)) + field(2, float(width)) + field(3, size))
        totals = field(5, high) + field(6, low) + field(7, float(finite.sum(dtype=float)))
    tests = enumerate((np.isnan, np.isposinf, np.isneginf), 2)
    others = b"".join(field(number, int(test(values).sum())) for number, test in tests)
    return field(9, buckets + others + totals + field(8, values.size))


def _png(pixels: Any) -> bytes:
    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = struct.pack(">4sII5B", b"IHDR", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + rows) + chunk(b"IEND")


def _image(batch: Any) -> bytes:
    """The images of an NCHW batch side by side, stretched to bytes."""
    count, _, height, width = batch.shape
    across = min(count, _IMAGES_PER_ROW)
    tiles = np.zeros((-(-count // across) * across, 3, height, width))
    tiles[:count] = batch
    sheet = tiles.reshape(-1, across, 3, height, width).transpose(0, 3, 1, 4, 2).reshape(-1, across * width, 3)
    low, high = sheet.min(), sheet.max()
    shift, scale = (0, 255) if low >= 0 and high <= 1 else (low, 255 / (high - low + 1))
    pixels = ((sheet.astype(np.float32) - shift) * scale).astype(np.uint8)
    return field(4, field(1, len(pixels)) + field(2, across * width) + field(3, 3) + field(4, _png(pixels)))


KINDS = {
    "scalar": lambda values: single(3, float(values.item())),
    "tensor": _tensor,
    "histogram": _histogram,
    "image": _image,
}


def opening() -> bytes:
    return _framed(field(3, "MindSpore.Event:1"))


def event(step: int, entries: list[tuple[str, str, Any]]) -> bytes:
    """Each entry is a kind, a tag and an array."""
    summary = b"".join(field(1, field(1, tag) + KINDS[kind](values)) for kind, tag, values in entries)
    return _framed(field(2, step) + field(5, summary))
