"""Seeing where a tensor is written while one that was made from it, or that it was made from, is still read.

Later releases let two such tensors share memory. Which operations do so is for the analysis to know.
"""

from __future__ import annotations

import ast
import collections
import weakref
from contextlib import ExitStack
from typing import Any

import numpy as np

from ...probe.hooks import patch
from .expressions import Expression

SOURCE_WRITTEN, RESULT_WRITTEN = "source-written", "result-written"
_MOST_LINKS_OF_A_TENSOR = 64


class _Link:
    """`result` was made from `source`, or from `source[index]`, by `expression`."""

    def __init__(self, expression: Expression, source: Any, result: Any, index: Any) -> None:
        self.expression, self.index = expression, index
        self.source, self.result = weakref.ref(source), weakref.ref(result)
        self.source_was_written = self.result_was_written = False


class ViewWatcher:
    def __init__(self, ms: Any, undo: ExitStack) -> None:
        self.events: dict[Expression, set[str]] = collections.defaultdict(set)
        self._links: dict[int, collections.deque[_Link]] = {}
        self._recent: collections.deque[tuple[Expression, weakref.ref[Any]]] = collections.deque(maxlen=8)
        self._last_index: Any = None
        patch(undo, ms.Tensor, "__getitem__", self._get_item)
        patch(undo, ms.Tensor, "__setitem__", self._set_item)
        patch(undo, ms.Tensor, "_write", self._write)  # Assign, and the steps of optimisers

    def saw(self, expression: Expression, tensor: Any, compiled: bool) -> None:
        """An expression of the user's has given `tensor`. Compiled code has no views, but may read one."""
        for link in () if expression.is_written_to else self._links.get(id(tensor), ()):
            if link.source_was_written and link.result() is tensor:
                self.events[link.expression].add(SOURCE_WRITTEN)
            if link.result_was_written and link.source() is tensor:
                self.events[link.expression].add(RESULT_WRITTEN)
        source = (
            self._first_operand(expression) if expression.kind in (ast.Call, ast.Subscript, ast.Attribute) else None
        )
        if source is not None and source is not tensor and not compiled:
            link = _Link(expression, source, tensor, self._last_index if expression.kind is ast.Subscript else ...)
            for member in (source, tensor):
                self._links_of(member).append(link)
        self._recent.append((expression, weakref.ref(tensor)))

    def _first_operand(self, expression: Expression) -> Any:
        """Of the tensors just seen inside the expression, the one that starts first and reaches furthest."""
        start, end = expression.span[:2], expression.span[2:]
        inside = [
            ((other.span[:2], -other.span[2], -other.span[3], -age), tensor)
            for age, (other, tensor) in enumerate(self._recent)
            if other.path == expression.path
            and other != expression
            and start <= other.span[:2]
            and other.span[2:] <= end
        ]
        return min(inside, key=lambda found: found[0])[1]() if inside else None

    def _links_of(self, tensor: Any) -> collections.deque[_Link]:
        if id(tensor) not in self._links:
            self._links[id(tensor)] = collections.deque(maxlen=_MOST_LINKS_OF_A_TENSOR)
            weakref.finalize(tensor, self._links.pop, id(tensor), None)
        return self._links[id(tensor)]

    def _get_item(self, original: Any, tensor: Any, index: Any) -> Any:
        self._last_index = index
        return original(tensor, index)

    def _set_item(self, original: Any, tensor: Any, index: Any, value: Any) -> Any:
        if index is not ... and _is_basic(index):  # with any other index, a tensor moves to new memory
            self._note_write(tensor, index)
        links = self._links.pop(id(tensor), None)  # so that the write is not noted again, as one of the whole tensor
        try:
            return original(tensor, index, value)
        finally:
            self._links.update({id(tensor): links} if links is not None else {})

    def _write(self, original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        self._note_write(tensor, ...)
        return original(tensor, *args, **kwargs)

    def _note_write(self, tensor: Any, index: Any) -> None:
        for link in self._links.get(id(tensor), ()):
            if link.result() is tensor:
                link.result_was_written = True
            elif link.result() is not None and _is_basic(link.index) and not link.source_was_written:
                written = np.zeros(tensor.shape, bool)
                written[index] = True
                link.source_was_written = bool(written[link.index].any())


def _is_basic(index: Any) -> bool:
    parts = index if isinstance(index, tuple) else (index,)
    return all(part is None or part is ... or isinstance(part, (int, np.integer, slice)) for part in parts)
