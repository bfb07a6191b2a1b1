"""Noting what the source cannot show: what each expression of the user's is, and what happens there.

It runs on the runtime only, where compiled code is Python too, and it asks the runtime what MindSpore does not tell.
"""

from __future__ import annotations

import ast
import collections
import importlib
from contextlib import ExitStack
from typing import Any

import numpy as np

from ...probe.hooks import UserCode, patch
from ...probe.values import dtype_name
from .events import SeenNetwork, Sighting
from .expressions import Expression, watch_expressions
from .networks import SeenNetworks
from .views import ViewWatcher

INDEX_OUT_OF_RANGE = "index-out-of-range"
_WATCHED = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp, ast.IfExp)
_PLAIN_KINDS = (bool, int, float, str, type(None))


class Observer:
    def __init__(self, ms: Any, user: UserCode, undo: ExitStack) -> None:
        self._tensor = ms.Tensor
        self._in_graph = importlib.import_module("msrewrite.runtime.state").in_graph
        self._seen: dict[Expression, set[tuple[type, Any, bool]]] = collections.defaultdict(set)
        self._events: dict[Expression, set[str]] = collections.defaultdict(set)
        self._pending: set[str] = set()
        """What has happened in the call or subscript that is about to give its value."""
        self._views = ViewWatcher(ms, undo)
        self._networks = SeenNetworks(ms, user, undo)
        watch_expressions(user, undo, _WATCHED, self._saw)
        patch(undo, importlib.import_module("msrewrite.runtime.kernels.indexing"), "take_or_zero", self._gather)

    def networks(self) -> list[SeenNetwork]:
        return list(self._networks.found.values())

    def sightings(self) -> list[Sighting]:
        return [
            Sighting(
                expression.path,
                expression.span,
                sorted({self._kind(kind) for kind, _, _ in seen}),
                sorted({dtype for _, dtype, _ in seen if dtype}),
                sorted({"graph" if compiled else "pynative" for _, _, compiled in seen}),
                sorted({*self._events.get(expression, ()), *self._views.events.get(expression, ())}),
            )
            for expression, seen in list(self._seen.items())
        ]

    def _saw(self, expression: Expression, value: Any) -> None:
        kind = type(value)
        has_dtype = issubclass(kind, (self._tensor, np.ndarray, np.generic))
        compiled = self._in_graph()
        self._seen[expression].add((kind, dtype_name(value) if has_dtype else "", compiled))
        if issubclass(kind, self._tensor):
            self._views.saw(expression, value, compiled)
        if self._pending and expression.kind in (ast.Call, ast.Subscript):
            self._events[expression] |= self._pending
            self._pending = set()

    def _kind(self, kind: type) -> str:
        if issubclass(kind, self._tensor):
            return "tensor"
        if issubclass(kind, (np.ndarray, np.generic)):
            return "array"
        return kind.__name__ if kind in _PLAIN_KINDS else "other"

    def _gather(self, original: Any, values: Any, indices: Any, axis: int = 0, *, from_end: bool) -> Any:
        size, positions = values.shape[axis], np.asarray(indices)
        if from_end and np.any((positions >= size) | (positions < -size)):  # EmbeddingLookup gives zeros in any release
            self._pending.add(INDEX_OUT_OF_RANGE)
        return original(values, indices, axis, from_end=from_end)
