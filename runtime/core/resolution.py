"""The object behind a name that a release has: its implementation, or a stand-in that fails when it is used."""

from __future__ import annotations

import functools
import importlib
from typing import Any

from ...releases import Release, surface
from ..errors import NotImplementedInRuntime, Placeholder
from .primitive import Primitive
from .registry import MISSING, find, lookup
from .signatures import Adapted

# MindSpore's modules re-export what they import, and some users lean on that.
_FOREIGN = {"np": "numpy", "math": "math", "os": "os", "copy": "copy", "numbers": "numbers"}


class _UnimplementedClass(type):
    _api_name: str

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Placeholder(f"mindspore.{cls._api_name}.{name}")


@functools.cache
def resolve(canonical: str, release: Release) -> Any:
    found = find(canonical, release)
    if found is not MISSING:
        return found
    home, _, name = canonical.rpartition(".")
    definition = surface(release).definition(canonical)
    if definition is None:
        return importlib.import_module(_FOREIGN[name]) if name in _FOREIGN else Placeholder(canonical)
    if definition.kind == "class":
        return _unimplemented_class(canonical, definition.ancestors, release)
    if definition.kind == "instance" and definition.ancestors and home in ("mindspore.ops", "mindspore.ops.functional"):
        # A ready-made operator, such as `ops.tensor_add`. The private ones may have been given attributes.
        kind = find(definition.ancestors[0], release)
        signature = surface(release).signature(definition.ancestors[0])
        if kind is not MISSING and name == name.strip("_") and signature and not signature.problem(0, ()):
            return kind()
    return Placeholder(canonical)


def resolve_unrecorded(dotted: str, release: Release) -> Any:
    """For a name in a module whose content is not recorded, such as `ops.auto_generate`."""
    name = dotted.rpartition(".")[2]
    found = lookup(dotted.removeprefix("mindspore."), release)
    if found is MISSING and dotted.startswith("mindspore.ops.auto_generate.") and name[0].isupper():
        found = lookup(f"ops.{name}", release)
    return Placeholder(dotted) if found is MISSING else found


def _unimplemented_class(canonical: str, ancestors: tuple[str, ...], release: Release) -> type:
    """A class that can be subclassed. An operator can even be constructed: networks hold many that they never run."""
    home, _, name = canonical.rpartition(".")
    api_name = canonical.removeprefix("mindspore.")
    namespace: dict[str, Any] = {"__module__": home, "_api_name": api_name}
    if "mindspore.ops.Primitive" in ancestors:

        def remember(self: Primitive, **attributes: Any) -> None:
            Primitive.__init__(self, name)
            vars(self).update(attributes)

        return type(name, (Primitive,), {**namespace, "__init__": Adapted(remember, api_name, skip=1)})

    def refuse(self: Any, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedInRuntime(canonical)

    public = [ancestor for ancestor in ancestors if "._c_expression." not in ancestor]
    base = resolve(public[0], release) if public else object
    if not isinstance(base, type) or type(base) not in (type, _UnimplementedClass):
        base = object
    return _UnimplementedClass(name, (base,), {**namespace, "__init__": Adapted(refuse, api_name, skip=1)})
