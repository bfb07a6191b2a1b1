"""Canonical names: one for all the spellings of a MindSpore object."""

from __future__ import annotations

import ast
import builtins
from functools import cache
from typing import NamedTuple

from ...releases import BY_PRECEDENCE, MEASURED, V1_10, releases_with, surface
from ...releases.surface import ROOT as ROOT

TENSOR = "mindspore.Tensor"
PARAMETER = "mindspore.Parameter"
CELL = "mindspore.nn.Cell"
MODEL = "mindspore.Model"
COMPILERS = frozenset({"mindspore.ms_function", "mindspore.jit"})
DATASET = "mindspore.dataset.Dataset"


class Name(NamedTuple):
    """Something imported or built in: a module, a class, a function or a constant."""

    dotted: str
    """As the code reaches it, such as "mindspore.ops.operations.ReLU" or "builtins.len"."""
    canonical: str
    """The one name for all spellings of a MindSpore object, such as "mindspore.ops.ReLU"; else `dotted`."""


def is_mindspore(dotted: str) -> bool:
    return dotted == ROOT or dotted.startswith("mindspore.")


@cache
def name_of(dotted: str) -> Name:
    """1.10 decides what a name is called, or else the first release in the order of precedence that has it."""
    if is_mindspore(dotted):
        for release in BY_PRECEDENCE:
            if canonical := surface(release).canonical(dotted):
                if release != V1_10:  # a new path to an old object, such as mindspore.train.Model
                    canonical = surface(V1_10).canonical(canonical) or canonical
                return Name(dotted, canonical)
    return Name(dotted, dotted)


@cache
def lineage(canonical: str) -> tuple[str, ...]:
    """A MindSpore class and its ancestors; empty for anything else."""
    for release in BY_PRECEDENCE if is_mindspore(canonical) else ():
        if surface(release).canonical(canonical):
            return tuple(name_of(cls).canonical for cls in surface(release).lineage(canonical))
    return ()


@cache
def is_recorded(dotted: str) -> bool:
    """Whether any release has the name."""
    return bool(releases_with(dotted))


def owner_class(cls: str, attribute: str) -> str:
    """The analysis does not tell Parameters from other Tensors, but an attribute that only they have does."""
    return PARAMETER if cls == TENSOR and not is_recorded(f"{TENSOR}.{attribute}") else cls


def imported_name(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """The dotted name that one item of an import spells out; it starts with dots if the import is relative."""
    if isinstance(statement, ast.Import):
        return alias.name
    return "." * statement.level + (f"{statement.module}." if statement.module else "") + alias.name


def bound_target(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """The dotted name of what the item binds: `import a.b` binds `a`."""
    plain = isinstance(statement, ast.Import) and not alias.asname
    return alias.name.partition(".")[0] if plain else imported_name(statement, alias)


def star_exports(module: str, name: str) -> bool:
    """Whether `from module import *` binds the name in the oldest release that has the module."""
    members = next(filter(None, (surface(release).members(module) for release in MEASURED)), {})
    if name in members:
        return members[name].star_exported
    newer = (surface(release).members(module) or {} for release in MEASURED[1:])
    return any(name in later and later[name].star_exported and not hasattr(builtins, name) for later in newer)
