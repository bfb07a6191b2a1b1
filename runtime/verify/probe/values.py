"""Turning whatever a network returns into plain arrays."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from .messages import Leaf

_POOL_SIZE = 131_071  # a prime, so that no layer's width falls in step with the pool


@lru_cache(None)
def _pool() -> np.ndarray:
    # RandomState, because its stream is the same in every NumPy version.
    return np.random.RandomState(0).uniform(-1, 1, _POOL_SIZE).astype(np.float32)


def noise(key: str, shape: tuple[int, ...]) -> np.ndarray:
    """Values uniform on (-1, 1) that depend on `key` alone, at the speed of a copy."""
    size, start = int(np.prod(shape)), zlib.crc32(key.encode()) % _POOL_SIZE
    if start + size <= _POOL_SIZE:
        return _pool()[start : start + size].reshape(shape).copy()
    return np.resize(np.roll(_pool(), -start), shape)


def is_tensor(value: Any) -> bool:
    return hasattr(type(value), "asnumpy")


def is_float(value: Any) -> bool:
    return is_tensor(value) and "float" in dtype_name(value)


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).lower().rstrip("_")


def to_array(tensor: Any) -> np.ndarray:
    if dtype_name(tensor) == "bfloat16":  # NumPy has no such type
        tensor = tensor.float()
    return np.asarray(tensor.asnumpy())


def leaves(result: Any, label: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf of nested tuples, lists and dicts, with the subscripts that reach it."""
    if isinstance(result, dict) and result:
        for key in sorted(result, key=str):
            yield from leaves(result[key], f"{label}[{key!r}]")
    elif isinstance(result, (tuple, list)) and result:
        for index, item in enumerate(result):
            yield from leaves(item, f"{label}[{index}]")
    else:
        yield label, result


def sketch(array: np.ndarray, limit: int) -> np.ndarray:
    """A copy of at most `limit` numbers. A larger array is folded with random weights, so every element counts."""
    if array.size <= limit:
        return array.copy()
    flat = array.reshape(-1).astype(np.result_type(array.dtype, np.float32), copy=False)
    rows, rest = divmod(flat.size, limit)
    weights = noise("fold", (rows + 1,))
    weights += np.sign(weights)
    folded = weights[:rows] @ flat[: rows * limit].reshape(rows, limit)
    folded[:rest] += weights[rows] * flat[rows * limit :]
    return folded / np.linalg.norm(weights)


def describe(label: str, leaf: Any, limit: int) -> Leaf:
    if is_tensor(leaf):
        array = to_array(leaf)
        dtype = dtype_name(leaf)
    elif isinstance(leaf, (np.ndarray, np.generic, bool, int, float, complex)):
        array = np.asarray(leaf)
        dtype = f"NumPy {array.dtype}" if isinstance(leaf, (np.ndarray, np.generic)) else type(leaf).__name__
    else:
        plain = leaf is None or isinstance(leaf, (str, bytes, tuple, list, dict))
        return Leaf(label, repr(leaf) if plain else f"{type(leaf).__name__} object", (), None)
    return Leaf(label, dtype, array.shape, sketch(array, limit) if array.dtype.kind in "biufc" else None)


def tensors_in(result: Any, limit: int) -> list[Leaf]:
    return [describe(label, leaf, limit) for label, leaf in leaves(result) if is_tensor(leaf)]
