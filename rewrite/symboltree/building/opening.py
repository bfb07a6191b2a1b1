"""The ways into a tree."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ...source.files import StrPath
from ..model import library, objects
from ..model.cell import CellModel
from ..model.errors import CellNotFoundError
from ..model.layers import Layer
from ..model.network import NetworkModel
from ..model.sources import ClassSource, ModuleFile
from ..model.values import NodeType
from .cells import open_cell, without_collection
from .locating import Locator

Leaves = Sequence["type | str"]


@without_collection()
def open_network(instance: Any, leaves: Leaves) -> CellModel:
    if not objects.is_cell(instance):
        what = f"the class {instance.__name__}" if isinstance(instance, type) else type(instance).__name__
        raise TypeError(f"SymbolTree.create takes an instance of nn.Cell, not {what}; for source, use from_file")
    network = NetworkModel([], _leaves(leaves), instance)
    cls, locator = type(instance), network.service(Locator)
    if not locator.has_source(instance):
        if locator.stale:
            cause = f"{min(locator.stale)} has changed since {cls.__name__} was imported from it"
        elif objects.defining_class(cls, "construct") in (None, objects.library_base(cls, "Cell")):
            cause = f"{cls.__name__} has no construct method"
        else:
            cause = f"{cls.__name__} has no source: it was made by exec, at a prompt, or in compiled code"
        below = [
            (path, cell) for path, cell in objects.descendants(instance) if path and not objects.is_library(type(cell))
        ]
        raise CellNotFoundError(
            cause, (f"{path[:-1]} ({type(c).__name__})" for path, c in below if locator.has_source(c))
        )
    layer = Layer(NodeType.Tree, objects.lineage(cls), instance)
    network.remember(instance, layer)
    network.root = open_cell(network, layer)
    return network.root


@without_collection()
def open_file(path: StrPath, class_name: str | None, roots: Sequence[StrPath], leaves: Leaves) -> CellModel:
    network = NetworkModel([Path(root) for root in _listed(roots)], _leaves(leaves))
    return _open(network, network.sources.read(Path(path)), class_name)


@without_collection()
def open_source(text: str, class_name: str | None, roots: Sequence[StrPath], leaves: Leaves) -> CellModel:
    if not isinstance(text, str):
        raise TypeError(f"the source must be a str, not {type(text).__name__}")
    network = NetworkModel([Path(root) for root in _listed(roots)], _leaves(leaves))
    return _open(network, network.sources.add_text(text, "<source>"), class_name)


def _listed(given: Any) -> Sequence[Any]:
    """One item may come without a list around it; a str would otherwise be taken for its characters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, (str, type)) else [given]


def _leaves(given: Any) -> Sequence[Any]:
    leaves = _listed(given)
    if not all(isinstance(leaf, (str, type)) for leaf in leaves):
        raise TypeError("leaves must be classes or their names")
    return leaves


def _open(network: NetworkModel, module: ModuleFile, class_name: str | None) -> CellModel:
    if not isinstance(class_name, (str, type(None))):
        raise TypeError(f"the name of a class must be a str, not {type(class_name).__name__}")
    cells = [owner for owner in module.classes.values() if owner.is_cell and owner.has_construct]
    candidates = list(dict.fromkeys(owner.name for owner in cells))
    owner = _outermost(module, cells, candidates) if class_name is None else _named(module, class_name, candidates)
    if not owner.is_cell:
        raise CellNotFoundError(f"{owner.name} in {module.label} is not a Cell", candidates)
    if not owner.has_construct:
        cause = f"{owner.name} in {module.label} has no construct method with source, nor has a base of it"
        raise CellNotFoundError(cause, candidates)
    layer = Layer(NodeType.Tree, library.lineage_of(owner), definition=owner)
    network.root = open_cell(network, layer)
    return network.root


def _named(module: ModuleFile, name: str, candidates: list[str]) -> ClassSource:
    """As in Python, the last definition of a name counts, and one at the top level before any nested one."""
    found = sorted(
        (owner for owner in module.classes.values() if name in (owner.name, owner.qualified_name)),
        key=lambda owner: owner.is_top_level,
    )
    imported = None if found else module.sources.class_of(module.meaning_of(name))
    if imported:
        return imported
    if not found:
        what = (
            f"{name} in {module.label} is not a class with source"
            if module.binds(name)
            else f"{module.label} has no class {name}"
        )
        raise CellNotFoundError(what, candidates)
    return found[-1]


def _outermost(module: ModuleFile, cells: list[ClassSource], candidates: list[str]) -> ClassSource:
    def is_part(owner: ClassSource) -> bool:
        parents, mentions = module.index.parents, module.scopes.uses(owner.name, owner.node)
        makers = (node for node in mentions if not isinstance(parents[node], (ast.Attribute, ast.arg)))
        return any(module.index.enclosing(node, ast.ClassDef) not in (None, owner.node) for node in makers)

    outermost = [owner for owner in cells if not is_part(owner)]
    if len(outermost) != 1:
        cause = "has several Cells: name one" if cells else "has no Cell with a construct method"
        raise CellNotFoundError(f"{module.label} {cause}", candidates)
    return outermost[0]
