"""A growing sequence of Tensors, which 2.7 no longer has."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, as_array, dtypes, export, wrap
from ...core.arguments import whole
from ...kernels.arrays import cast, plain
from .cell import Cell


@export("nn.TensorArray")
class TensorArray(Cell):
    """Places that were skipped hold zeros. No gradient passes through it."""

    def __init__(
        self, dtype: Any, element_shape: Any, dynamic_size: bool = True, size: int = 0, name: str = "TA"
    ) -> None:
        super().__init__()
        self._blank = np.zeros(element_shape, dtypes.to_numpy(dtype))
        self._capacity = None if dynamic_size else whole("size", size, 0)
        self._elements: dict[int, Any] = {}

    def _length(self) -> int:
        return max(self._elements, default=-1) + 1

    def write(self, index: Any, value: Any) -> bool:
        index, values = int(index), cast(plain(as_array(value)), self._blank.dtype)
        if index < 0 or (self._capacity is not None and index >= self._capacity):
            raise RuntimeError(f"the index {index} is outside the TensorArray")
        if values.shape != self._blank.shape:
            raise ValueError(f"the elements have the shape {self._blank.shape}, but got {values.shape}")
        self._elements[index] = values.copy()
        return True

    def read(self, index: Any) -> Tensor:
        if not 0 <= int(index) < self._length():
            raise RuntimeError(f"the index {index} is outside a TensorArray of {self._length()} elements")
        return wrap(self._elements.get(int(index), self._blank).copy())

    def stack(self) -> Tensor:
        stacked = np.zeros((self._capacity or self._length(), *self._blank.shape), self._blank.dtype)
        for index, values in self._elements.items():
            stacked[index] = values
        return wrap(stacked)

    def size(self) -> Tensor:
        return wrap(np.array(self._length(), np.int64))

    def clear(self) -> bool:
        self._elements.clear()
        return True

    close = clear
