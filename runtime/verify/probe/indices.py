"""Noticing an index past the end of its table.

Before 2.10 such a lookup gave zeros, so the old code runs on inputs that were never meant for it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from .hooks import patch
from .values import is_tensor, to_array

# Where each has its indices and its axis, after the table. Without an axis, it is the first.
_PRIMITIVES = {"Gather": (1, 2), "GatherV2": (1, 2), "SparseGatherV2": (1, 2), "GatherD": (2, 1)}
_FUNCTIONS = {"gather": (1, 2), "gather_d": (2, 1), "gather_elements": (2, 1), "index_select": (2, 1)}


class IndexWatch:
    """`limit` is the length of the shortest table that was overrun since it was last set to None."""

    def __init__(self, ms: Any, undo: ExitStack, functions: bool) -> None:
        """`functions`: also watch functional operators. Real MindSpore's call the primitives."""
        self.limit: int | None = None
        self.is_on = False
        for name, (indices, axis) in {**_PRIMITIVES, "EmbeddingLookup": (1, 9)}.items():
            if hasattr(ms.ops, name):
                patch(undo, getattr(ms.ops, name), "__call__", functools.partial(self._gather, 1, indices, axis))
        for owner in (ms.ops, ms.ops.functional, ms.Tensor) if functions else ():
            for name, places in _FUNCTIONS.items():
                if hasattr(owner, name):
                    patch(undo, owner, name, functools.partial(self._gather, 0, *places))
        if functions:
            patch(undo, ms.Tensor, "__getitem__", functools.partial(self._gather, 0, 1, 9))

    def note(self, indices: Any, length: int) -> None:
        if self.is_on and is_tensor(indices):
            values = to_array(indices)
            if values.dtype.kind in "iu" and values.size and not -length <= values.min() <= values.max() < length:
                self.limit = min(length, self.limit or length)

    def _gather(self, first: int, indices: int, axis: int, original: Callable[..., Any], *args: Any, **kw: Any) -> Any:
        given = args[first:]
        if self.is_on and len(given) > indices and is_tensor(given[0]):
            along = given[axis] if len(given) > axis else kw.get("axis", 0)
            if type(along) is int and -len(given[0].shape) <= along < len(given[0].shape):
                self.note(given[indices], int(given[0].shape[along]))
        return original(*args, **kw)
