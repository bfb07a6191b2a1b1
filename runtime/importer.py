"""Makes `import mindspore` give the runtime."""

from __future__ import annotations

import contextlib
import sys
import types
from collections.abc import Iterator
from typing import Any

from ..releases import Release
from .state import Session, sessions


class _Module(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        from .core import Tensor, dtypes
        from .core.registry import MISSING, lookup

        found = lookup(".".join([*self.__name__.split(".")[1:2], name]), sessions[-1].release)
        if found is MISSING:
            return Tensor if name == "Tensor" else getattr(dtypes, name)
        return found


@contextlib.contextmanager
def running_as(release: Release | str) -> Iterator[types.ModuleType]:
    """Inside the block, `mindspore` is the runtime, behaving as `release`."""
    sessions.append(Session(Release.parse(str(release))))
    saved = dict(sys.modules)
    root = sys.modules["mindspore"] = _Module("mindspore")
    for name in ("ops", "nn", "numpy"):
        sys.modules[f"mindspore.{name}"] = vars(root)[name] = _Module(f"mindspore.{name}")
    try:
        yield root
    finally:
        sessions.pop()
        for name in [name for name in sys.modules if name.partition(".")[0] == "mindspore"]:
            del sys.modules[name]
        sys.modules.update(saved)
