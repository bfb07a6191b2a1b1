"""Makes `import mindspore` give the runtime, with the modules and names that the chosen release has."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..releases import MEASURED, Release, surface
from .library_names import LibraryNames
from .state import Session, sessions

_ROOT = "mindspore"


class _Module(ModuleType):
    """Each name is resolved on first use, so importing costs nothing."""

    def __init__(self, name: str, release: Release) -> None:
        super().__init__(name)
        vars(self)["__release__"] = release
        if name == _ROOT:
            vars(self)["__version__"] = f"{release}.0"

    def __getattr__(self, name: str) -> Any:
        release = vars(self)["__release__"]
        recorded, dotted = surface(release), f"{self.__name__}.{name}"
        members = recorded.members(self.__name__)
        if name == "__all__" and members is not None:
            return [key for key, member in members.items() if member.star_exported]
        canonical = None if name.startswith("__") else recorded.canonical(dotted)
        if canonical is None:
            raise AttributeError(f"module '{self.__name__}' has no attribute '{name}'")
        if members is not None and recorded.has_module(canonical) and recorded.definition(canonical) is None:
            value = importlib.import_module(canonical)
        else:
            from .core import resolution

            value = (resolution.resolve_unrecorded if members is None else resolution.resolve)(canonical, release)
        vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a submodule binds it in its parent. The release did that first, and may have reused the name since.
        if isinstance(value, _Module) and value.__name__ == f"{self.__name__}.{name}":
            recorded = surface(vars(self)["__release__"])
            canonical = recorded.canonical(value.__name__)
            shadowed = canonical and (canonical != value.__name__ or recorded.definition(canonical))
            if shadowed and not recorded.is_lazy(value.__name__):
                return
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*vars(self), *(surface(vars(self)["__release__"]).members(self.__name__) or ())})


class _Finder:
    def __init__(self, release: Release) -> None:
        self._release = release
        self.libraries = LibraryNames(release)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] != _ROOT:
            return self.libraries.find_spec(name, path)
        if not surface(self._release).has_module(name):
            return None
        loader: Any = self
        return ModuleSpec(name, loader, origin="msrewrite runtime", is_package=True)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name, self._release)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == _ROOT:
            _load_before_forking()


@functools.cache
def _load_before_forking() -> None:
    """Have a parent load the API once, rather than each of its children."""

    def load() -> None:
        if sessions:
            importlib.import_module(".core.registry", __package__).registered(sessions[-1].release)

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=load)


def supported(release: Release | str) -> Release:
    """The release that a user named, if the runtime can stand in for it."""
    parsed = Release.parse(str(release))
    if parsed not in MEASURED:
        raise ValueError(f"the runtime cannot run as MindSpore {parsed}: use {', '.join(map(str, MEASURED))}")
    return parsed


def _take_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == _ROOT}


def forget_name(name: str) -> None:
    """Have the modules resolve `name` afresh."""
    for module in list(sys.modules.values()):
        if isinstance(module, _Module):
            vars(module).pop(name, None)


def install(release: Release | str) -> Any:
    """Stand in for MindSpore from now on. Returns the entry that this adds to `sys.meta_path`."""
    finder: Any = _Finder(supported(release))
    sessions.append(Session(supported(release)))
    sys.meta_path.insert(0, finder)
    return finder


@contextlib.contextmanager
def running_as(release: Release | str) -> Iterator[Any]:
    """Inside the block, `mindspore` is the runtime, behaving as `release`. The block is given that module.

    Whatever `mindspore` was before, a real one included, is put back afterwards. Blocks nest. The setting belongs to
    the whole process, not to a thread.
    """
    finder = install(release)
    replaced = _take_modules()
    try:
        yield importlib.import_module(_ROOT)
    finally:
        _take_modules()
        sys.modules.update(replaced)
        sys.meta_path.remove(finder)
        sessions.pop()
        finder.libraries.restore()
