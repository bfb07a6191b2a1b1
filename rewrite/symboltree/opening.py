"""The ways into a tree."""

from __future__ import annotations

import ast
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..source.files import StrPath
from . import live
from .cells import CellModel
from .errors import CellNotFoundError
from .layers import Layer
from .modules import ClassSource, Module
from .values import NodeType
from .workspace import Workspace, without_collection

Leaves = Sequence["type | str"]


@without_collection()
def open_network(network: Any, leaves: Leaves) -> CellModel:
    if not live.is_cell(network):
        what = f"the class {network.__name__}" if isinstance(network, type) else type(network).__name__
        raise TypeError(f"SymbolTree.create takes an instance of nn.Cell, not {what}; for source, use from_file")
    workspace = Workspace([], _listed(leaves), network)
    cls, locator = type(network), workspace.locator
    if not locator.has_source(network):
        if locator.stale:
            cause = f"{min(locator.stale)} has changed since {cls.__name__} was imported from it"
        elif live.defining_class(cls, "construct") in (None, live.library_base(cls, "Cell")):
            cause = f"{cls.__name__} has no construct method"
        else:
            cause = f"{cls.__name__} has no source: it was made by exec, at a prompt, or in compiled code"
        below = [(path, cell) for path, cell in live.descendants(network) if path and not live.is_library(type(cell))]
        raise CellNotFoundError(
            cause, (f"{path[:-1]} ({type(c).__name__})" for path, c in below if locator.has_source(c))
        )
    layer = Layer(NodeType.Tree, live.lineage(cls), network)
    workspace.remember(network, layer)
    workspace.root = layer.model = CellModel(workspace, layer, workspace.classes_of(cls))
    return workspace.root


@without_collection()
def open_file(path: StrPath, class_name: str | None, roots: Sequence[StrPath], leaves: Leaves) -> CellModel:
    workspace = Workspace([Path(root) for root in _listed(roots)], _listed(leaves))
    return _open(workspace, workspace.read(Path(path)), class_name)


@without_collection()
def open_source(text: str, class_name: str | None, roots: Sequence[StrPath], leaves: Leaves) -> CellModel:
    if not isinstance(text, str):
        raise TypeError(f"the source must be a str, not {type(text).__name__}")
    workspace = Workspace([Path(root) for root in _listed(roots)], _listed(leaves))
    return _open(workspace, workspace.add_text(text, "<source>"), class_name)


def _listed(given: Any) -> Sequence[Any]:
    """One item may come without a list around it; a str would otherwise be taken for its characters."""
    return [given] if isinstance(given, (str, os.PathLike, type)) else given


def _open(workspace: Workspace, module: Module, class_name: str | None) -> CellModel:
    cells = [owner for owner in module.classes if owner.is_cell and owner.has_construct]
    candidates = list(dict.fromkeys(owner.name for owner in cells))
    owner = _outermost(module, cells, candidates) if class_name is None else _named(module, class_name, candidates)
    if not owner.is_cell:
        raise CellNotFoundError(f"{owner.name} in {module.label} is not a Cell", candidates)
    if not owner.has_construct:
        cause = f"{owner.name} in {module.label} has no construct method with source, nor has a base of it"
        raise CellNotFoundError(cause, candidates)
    layer = Layer(NodeType.Tree, owner.lineage, definition=owner)
    workspace.root = layer.model = CellModel(workspace, layer, owner.chain)
    return workspace.root


def _named(module: Module, name: str, candidates: list[str]) -> ClassSource:
    """As in Python, the last definition of a name counts, and one at the top level before any nested one."""
    found = sorted(
        (owner for owner in module.classes if name in (owner.name, owner.qualified_name)),
        key=lambda owner: owner.is_top_level,
    )
    imported = None if found else module.meaning_of(name)
    if isinstance(imported, ClassSource):
        return imported
    if not found:
        what = (
            f"{name} in {module.label} is not a class with source"
            if module.binds(name)
            else f"{module.label} has no class {name}"
        )
        raise CellNotFoundError(what, candidates)
    return found[-1]


def _outermost(module: Module, cells: list[ClassSource], candidates: list[str]) -> ClassSource:
    def is_part(owner: ClassSource) -> bool:
        return any(
            module.index.enclosing(node, ast.ClassDef) not in (None, owner.node) for node in module.mentions(owner)
        )

    outermost = [owner for owner in cells if not is_part(owner)]
    if len(outermost) != 1:
        cause = "has several Cells: name one" if cells else "has no Cell with a construct method"
        raise CellNotFoundError(f"{module.label} {cause}", candidates)
    return outermost[0]
