"""The tensors whose values the program reads. They show what it makes of a network's outputs."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ...probe.hooks import UserCode, patch
from ...probe.values import describe
from .events import Readout

_READING_METHODS = ("asnumpy", "__str__", "__float__", "__int__")
_SKETCH_SIZE = 8191
_MOST_BETWEEN_PAUSES = 1000


class Readouts:
    """Only reads by the user's own code count, and only while `is_wanted()`."""

    def __init__(self, ms: Any, user: UserCode, undo: ExitStack, is_wanted: Callable[[], bool]) -> None:
        self._user, self._is_wanted = user, is_wanted
        self._parameter = ms.Parameter
        self._readouts: list[Readout] = []
        # From 2.0 to 2.5, real operators give an object that only acts as a Tensor.
        stub = getattr(sys.modules.get("mindspore.common._stub_tensor"), "StubTensor", None)
        for kind in filter(None, (ms.Tensor, stub)):
            for name in _READING_METHODS:
                if hasattr(kind, name):
                    patch(undo, kind, name, self._read)

    def take(self) -> list[Readout]:
        taken, self._readouts = self._readouts, []
        return taken

    def _read(self, original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(tensor, *args, **kwargs)
        frame = sys._getframe(2)
        site = self._user.site(frame)
        if site and self._is_wanted() and len(self._readouts) < _MOST_BETWEEN_PAUSES:
            if not isinstance(tensor, self._parameter):  # those are compared as parameters
                self._readouts.append(Readout(frame.f_code.co_name, site, describe("", tensor, _SKETCH_SIZE)))
        return result
