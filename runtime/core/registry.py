"""Which object implements each public name, in each release."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ...releases import Release
from .signatures import adapted

T = TypeVar("T")
_API = __name__.rsplit(".", 2)[0] + ".api"
_FOLDERS = {"ops": "ops", "Tensor": "ops", "nn": "nn", "numpy": "numpy"}
MISSING: Any = object()


class Variant(NamedTuple):
    value: Any
    since: Release | None
    before: Release | None

    def covers(self, release: Release) -> bool:
        return (self.since is None or release >= self.since) and (self.before is None or release < self.before)


_variants: defaultdict[str, list[Variant]] = defaultdict(list)


def constant(name: str, value: Any, *, since: Release | None = None, before: Release | None = None) -> None:
    """Make `value`, as it is, `mindspore.<name>`. A later registration wins where two cover a release."""
    _variants[name].append(Variant(value, since, before))


def export(*names: str, since: Release | None = None, before: Release | None = None) -> Callable[[T], T]:
    """Register a class or function, which then takes its arguments as each release does. Results are left alone."""

    def register(target: Any) -> Any:
        if isinstance(target, type) and "__init__" in vars(target):
            target.__init__ = adapted(target.__init__, names[0], skip=1)
        for name in names:
            constant(name, target if isinstance(target, type) else adapted(target, name), since=since, before=before)
        return target

    return register


def function(*names: str, since: Release | None = None, before: Release | None = None) -> Callable[[T], T]:
    """Register a function on Tensors. The arrays that it returns become Tensors."""
    from .tensor import returning_tensors

    def register(target: Any) -> Any:
        export(*names, since=since, before=before)(returning_tensors(target))
        return target

    return register


def method(*names: str, since: Release | None = None, before: Release | None = None) -> Callable[[T], T]:
    """Register a Tensor method, as `function` does. The tensor is the first argument."""
    return function(*(f"Tensor.{name}" for name in names), since=since, before=before)


@functools.cache
def _load(folder: str) -> None:
    package = importlib.import_module(f"{_API}.{folder}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)


def lookup(name: str, release: Release) -> Any:
    """What is registered as `mindspore.<name>` for a release, or MISSING."""
    _load("common")
    _load(_FOLDERS.get(name.partition(".")[0], "common"))
    return next((variant.value for variant in reversed(_variants.get(name, ())) if variant.covers(release)), MISSING)


def registered(release: Release) -> list[str]:
    """Every name that is registered for a release, whether or not the release has it."""
    for folder in ("common", *_FOLDERS.values()):
        _load(folder)
    return sorted(name for name, variants in _variants.items() if any(v.covers(release) for v in variants))
