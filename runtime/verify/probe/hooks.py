"""Means of watching the user's code: patches that undo themselves, and which files are theirs."""

from __future__ import annotations

import functools
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

from .messages import SourceLine

MADE_AT = "_msrewrite_made_at"


def patch(undo: ExitStack, owner: Any, name: str, replacement: Callable[..., Any]) -> None:
    """Until `undo` closes, calls of `owner.name` go to `replacement(original, *args, **kwargs)`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def patched(*args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    if name in vars(owner):
        undo.callback(setattr, owner, name, vars(owner)[name])
    else:
        undo.callback(delattr, owner, name)
    setattr(owner, name, patched)


@contextmanager
def tracing(tracer: Callable[..., Any]) -> Iterator[None]:
    previous = sys.gettrace()
    sys.settrace(tracer)
    try:
        yield
    finally:
        sys.settrace(previous)


class UserCode:
    """Tells the user's files from libraries: those under `top`, or with no `top`, those that are not installed."""

    def __init__(self, top: str | None) -> None:
        self._top = top
        self.path = functools.lru_cache(None)(self._path)

    def _path(self, filename: str) -> str | None:
        if self._top is None:
            ours = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
            libraries = ("<frozen", ours + os.sep, *(sysconfig.get_path(name) for name in ("stdlib", "purelib")))
            return None if filename.startswith(libraries) or "site-packages" in filename else filename
        if not filename.endswith(".py"):
            return None
        full = os.path.abspath(filename)
        return full[len(self._top) + 1 :].replace(os.sep, "/") if full.startswith(self._top + os.sep) else None

    def site(self, frame: FrameType) -> SourceLine | None:
        path = self.path(frame.f_code.co_filename)
        return SourceLine(path, frame.f_lineno) if path else None

    def caller(self) -> SourceLine | None:
        """The innermost line of the user's that is running."""
        frame: FrameType | None = sys._getframe(1)
        while frame and not self.site(frame):
            frame = frame.f_back
        return self.site(frame) if frame else None
