"""Which object implements each public name, in each release."""

from __future__ import annotations

import functools
import importlib
import pkgutil
import types
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ...releases import Release, surface
from ..errors import NotImplementedInRuntime, Placeholder
from ..state import release
from .signatures import Adapted

T = TypeVar("T")
_API = __name__.rsplit(".", 2)[0] + ".api"
_FOLDERS = {
    "ops": "ops",
    "Tensor": "ops",
    "nn": "nn",
    "parallel": "nn",
    "numpy": "numpy",
    "mint": "mint",
    "dataset": "data",
}
# Most networks need none of these, so they are loaded only for a name that no other folder has.
_SELDOM = ("mint", "training", "transformers", "data", "quantisation", "probability")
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
        if isinstance(target, type):
            _adapt_class(target, names[0])
        for name in names:
            value = target if isinstance(target, type) else Adapted(target, name, skip=name.startswith("Tensor."))
            constant(name, value, since=since, before=before)
        return target

    return register


def _adapt_class(kind: Any, name: str) -> None:
    kind._api_name = name
    kind.__module__ = f"mindspore.{name}".rpartition(".")[0]
    constructor = kind.__init__.__wrapped__ if isinstance(kind.__init__, Adapted) else kind.__init__
    if isinstance(constructor, types.FunctionType):
        kind.__init__ = Adapted(constructor, name, skip=1)


def adapt_methods(kind: type, name: str, *methods: str) -> None:
    """Make methods take their arguments as those of `mindspore.<name>` do in each release."""
    for key in methods:
        setattr(kind, key, Adapted(getattr(kind, key), f"{name}.{key}", skip=1))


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
    _load(_FOLDERS.get(name.partition(".")[0], "common") if "." in name else "common")
    return next((variant.value for variant in reversed(_variants.get(name, ())) if variant.covers(release)), MISSING)


def registered(release: Release) -> list[str]:
    """Every name that is registered for a release, whether or not the release has it."""
    for folder in ("common", *_FOLDERS.values(), *_SELDOM):
        _load(folder)
    return sorted(name for name, variants in _variants.items() if any(v.covers(release) for v in variants))


def find(canonical: str, release: Release) -> Any:
    """As `lookup`, for an object that may be registered under any of its public names."""
    name = canonical.removeprefix("mindspore.")
    for folders in ((), ("ops",), ("mint",) if name.startswith("ops.") else _SELDOM):
        for folder in folders:
            _load(folder)
        if (found := lookup(name, release)) is not MISSING:
            return found
        if alias := _aliases(release, len(_variants)).get(canonical):
            return lookup(alias, release)
    return MISSING


@functools.cache
def _aliases(release: Release, registered_so_far: int) -> dict[str | None, str]:
    names = [name for name, variants in _variants.items() if any(variant.covers(release) for variant in variants)]
    return {surface(release).canonical(f"mindspore.{name}"): name for name in names if not name.startswith("Tensor.")}


def member(owner: str, name: str, also: str | None = None) -> Any:
    """A member of the class `mindspore.<owner>`, if the release has it there or in the class `also`."""
    recorded = surface(release()).canonical if not name.startswith("_") else None
    if not recorded or not any(recorded(f"mindspore.{kind}.{name}") for kind in (owner, also or owner)):
        raise AttributeError(f"'{(also or owner).rpartition('.')[2]}' object has no attribute '{name}'")
    found = lookup(f"{owner}.{name}", release())
    return Placeholder(f"mindspore.{also or owner}.{name}") if found is MISSING else found


class Namespace:
    """`ops.ReLU`, for one part of the API that is built on another: the implementation for the active release."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        found = lookup(f"{self._prefix}.{name}", release())
        if found is MISSING:
            raise NotImplementedInRuntime(f"mindspore.{self._prefix}.{name}")
        return found


ops = Namespace("ops")
