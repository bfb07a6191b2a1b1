"""What is known of MindSpore's classes without importing it."""

from __future__ import annotations

import ast
from typing import Any

from ....releases import MEASURED, Signature, surface
from ...analysis import names
from ...source.syntax import literal
from .layers import Layer
from .sources import ClassSource

_NEWEST_FIRST = MEASURED[::-1]


def lineage(dotted: str) -> tuple[str, ...]:
    """The short names of a class and its bases."""
    return tuple(name.rpartition(".")[2] for name in names.lineage(dotted))


def lineage_of(owner: ClassSource) -> tuple[str, ...]:
    """The short names of a class of the project and of all its bases that are known."""
    return (*(each.name for each in owner.chain), *lineage(owner.library_base or ""))


def may_exist(dotted: str) -> bool:
    """False for a name under `mindspore` that no recorded release has."""
    return not names.is_mindspore(dotted) or any(surface(release).canonical(dotted) for release in _NEWEST_FIRST)


def is_cell_attribute(name: str) -> bool:
    return may_exist(f"{names.CELL}.{name}")


def constructor_signature(layer: Layer) -> Signature | None:
    """Where the releases disagree on the order of parameters, only the positions that they share."""
    for owner in layer.definition.chain if layer.definition else ():
        if "__init__" in owner.methods:
            arguments = owner.methods["__init__"].args
            positional = tuple(parameter.arg for parameter in [*arguments.posonlyargs, *arguments.args][1:])
            keyword_only = tuple(parameter.arg for parameter in arguments.kwonlyargs)
            return Signature(positional, keyword_only, {}, bool(arguments.vararg), bool(arguments.kwarg))
    dotted = layer.definition.library_base if layer.definition else layer.library_name
    found = [each for release in _NEWEST_FIRST if dotted and (each := surface(release).signature(dotted))]
    if not found:
        return None
    newest = found[0].positional
    agreed = [all(other.positional[i : i + 1] in ((), (name,)) for other in found) for i, name in enumerate(newest)]
    positional = newest[: [*agreed, False].index(False)]
    others = dict.fromkeys(name for each in found for name in each.names if name not in positional)
    return found[0]._replace(positional=positional, keyword_only=tuple(others))


def is_constructor_only(layer: Layer, keyword: str) -> bool:
    """MindSpore's layers have no input that is named like an argument of their constructor."""
    signature = constructor_signature(layer)
    return signature is not None and keyword in signature.names


def literal_arguments(layer: Layer, call: ast.Call) -> dict[str, Any]:
    signature = constructor_signature(layer) if call.args else None
    stars = [isinstance(argument, ast.Starred) for argument in call.args]
    given = [*zip(signature.positional if signature else (), call.args[: [*stars, True].index(True)])]
    given += [(keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg]
    return {name: value for name, node in given if (value := literal(node)) is not ...}
