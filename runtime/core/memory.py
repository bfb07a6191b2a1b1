"""Memory that several tensors share, on top of arrays that are never changed.

Kernels and autograd keep the arrays that they are given, so a write makes a new array for the whole memory and counts
a new version. Each tensor reads its part again when it sees that. The exception is memory whose array the user holds,
through `asnumpy` or `from_numpy`: it is written in place, as the user may do too.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from autograd.tracer import Box, new_box

# By id, the arrays that own memory which a user may write to.
_EXPOSED: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()


class Deferred:
    """Values that are computed when first read. Most initial weights are overwritten before that."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any], compute: Callable[[], Any]) -> None:
        self.shape, self.dtype, self._compute = shape, dtype, compute

    @functools.cached_property
    def values(self) -> Any:
        return np.asarray(self._compute(), self.dtype, order="C")


class Memory:
    def __init__(self, values: np.ndarray | Deferred) -> None:
        self._values = values
        self.version = 0

    @property
    def values(self) -> np.ndarray:
        return self._values.values if isinstance(self._values, Deferred) else self._values

    def replace(self, values: np.ndarray) -> None:
        self._values = np.asarray(values, order="C")
        self.version += 1

    def expose(self, values: np.ndarray) -> None:
        self.replace(values)
        _EXPOSED[id(_owner(self.values))] = _owner(self.values)

    @property
    def is_exposed(self) -> bool:
        return is_exposed(self._values)


class Layout(NamedTuple):
    """Where a view's elements lie, in bytes."""

    shape: tuple[int, ...]
    offset: int
    strides: tuple[int, ...]


class Place(NamedTuple):
    """The part of a memory that one tensor holds. Without a layout, it is all of it."""

    memory: Memory
    layout: Layout | None = None

    def read(self) -> np.ndarray:
        return self._part_of(self.memory.values)

    def write(self, values: np.ndarray, index: Any = ...) -> None:
        """Take the elements of `values` at `index`. The others may be stale, where a broadcast view repeats one."""
        memory = self.memory
        if self.layout is None and not memory.is_exposed:
            return memory.replace(values)
        target = memory.values if memory.is_exposed and memory.values.flags.writeable else memory.values.copy()
        self._part_of(target)[index] = values[index]
        return memory.replace(target)

    def of_view(self, view: Any) -> Place | None:
        """The place of an array that NumPy made from this one's, or None if NumPy had to copy."""
        whole = self.memory.values
        if not isinstance(view, np.ndarray) or not np.may_share_memory(view, whole):
            return None
        return Place(self.memory, Layout(view.shape, _address(view) - _address(whole), view.strides))

    def _part_of(self, whole: np.ndarray) -> np.ndarray:
        if self.layout is None:
            return whole
        return np.ndarray(self.layout.shape, whole.dtype, whole, self.layout.offset, self.layout.strides)


def is_exposed(values: Any) -> bool:
    """Whether the user can change this array."""
    return isinstance(values, np.ndarray) and id(_owner(values)) in _EXPOSED


def with_values(held: Any, values: np.ndarray | Deferred) -> Any:
    """`values`, with the gradient of `held`: in MindSpore, a write through another tensor does not change that."""
    return new_box(with_values(held._value, values), held._trace, held._node) if isinstance(held, Box) else values


def _owner(values: np.ndarray) -> np.ndarray:
    return _owner(values.base) if isinstance(values.base, np.ndarray) else values


def _address(values: np.ndarray) -> int:
    return values.__array_interface__["data"][0]
