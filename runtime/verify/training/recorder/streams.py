"""The random numbers that the program draws from NumPy and from `random`, which are the same on both sides.

Three things would put the sides out of step if they shared the global streams. Initialisers draw from NumPy in some
releases only. Real MindSpore runs a data pipeline ahead of the program, in threads. And a program may not seed at all.
"""

from __future__ import annotations

import functools
import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

import numpy as np

from ...probe.hooks import patch

_FRAMEWORK = ("mindspore", "msrewrite", "_msrewrite")
# A native id is not used again at once, as the other is. Python 3.7 has none.
_thread_id = getattr(threading, "get_native_id", threading.get_ident)


class ProgramStreams:
    """The program has one stream of each library, and so has each data pipeline. MindSpore keeps the global ones."""

    def __init__(self, seed: int, undo: ExitStack) -> None:
        self._seed, self._main_thread = seed, _thread_id()
        self._streams: dict[object, dict[Any, Any]] = {}
        self._pipeline: object = None
        for module, kind in ((np.random, np.random.RandomState), (random, random.Random)):
            for name in dir(kind):
                if not name.startswith("_") and hasattr(module, name):
                    patch(undo, module, name, functools.partial(self._draw, kind, name))
        patch(undo, np.random, "default_rng", self._generator)

    @property
    def in_pipeline(self) -> bool:
        """Whether the running code works for a dataset, or in any other thread than the program's."""
        return self._pipeline is not None or _thread_id() != self._main_thread

    @contextmanager
    def pipeline(self, iterator: object) -> Iterator[None]:
        """While a row is taken. The runtime computes it in this thread, where MindSpore has threads for it."""
        outer, self._pipeline = self._pipeline, iterator
        try:
            yield
        finally:
            self._pipeline = outer

    def _stream(self, kind: Any) -> Any:
        owner = self._pipeline if _thread_id() == self._main_thread else _thread_id()
        streams = self._streams.setdefault(owner, {})
        if kind not in streams:
            streams[kind] = kind(self._seed + (owner is not None))
        return streams[kind]

    def _draw(self, kind: type, name: str, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if not self.in_pipeline and _works_for_framework(sys._getframe(2)):
            return original(*args, **kwargs)
        if name == "seed" and all(value is None for value in (*args, *kwargs.values())):
            return None  # it asks for a seed from the system
        return getattr(self._stream(kind), name)(*args, **kwargs)

    def _generator(self, original: Callable[..., Any], seed: Any = None) -> Any:
        if seed is None and not _works_for_framework(sys._getframe(2)):
            seed = self._stream(np.random.RandomState).randint(2**31)
        return original(seed)


def _works_for_framework(caller: FrameType) -> bool:
    """A user's own initialiser does too: MindSpore decides when it runs."""
    frame: FrameType | None = caller
    while frame and frame.f_code.co_name != "_initialize":
        frame = frame.f_back
    return frame is not None or str(caller.f_globals.get("__name__")).startswith(_FRAMEWORK)
