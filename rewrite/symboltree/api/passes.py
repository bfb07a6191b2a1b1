"""Passes that replace or wrap every layer of a kind, and say which ones they cannot reach."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..edit.checks import misfit
from ..model import objects
from ..model.cell import CellModel
from ..model.errors import RewriteError, RewriteWarning
from ..model.layers import CHOICE, Layer
from ..model.members import Members
from ..model.objects import CELL_LIST, SEQUENTIAL
from ..model.values import NodeType
from .node import Node, check_kind
from .tree import SymbolTree, check_tree

NodeTest = Callable[[Node], object]
_MOST_NAMED = 5


def some_of(names: Iterable[str]) -> str:
    found = list(dict.fromkeys(names))
    return ", ".join(found[:_MOST_NAMED]) + f" and {len(found) - _MOST_NAMED} more" * (len(found) > _MOST_NAMED)


def replace_layers(
    tree: SymbolTree, kind: Any, make: str | Callable[[Node], Any], *, where: NodeTest | None = None
) -> list[Node]:
    """Replace each layer of `kind`, at any depth, and return the new nodes. It warns of what is out of reach.

    `make` is source, or a function from the old node to a Cell or its source. In source, `LAYER` is the old layer.
    """
    check_tree(tree)
    check_kind(kind)
    if objects.is_cell(make) or not (isinstance(make, str) or callable(make)):
        raise TypeError(f"make must be source or a function of the old node, not {type(make).__name__}")
    successors: dict[object, Node] = {}  # for each old layer: its other calls share the new one
    new_nodes = []
    with tree.transaction():
        missed = list(out_of_reach(tree, kind))
        for node in tree.find_nodes(kind, where=where):
            key = node._op.layer if node._op.layer and node._op.layer.holder else node
            cell = "LAYER" if key in successors else make if isinstance(make, str) else make(node)
            layers = {"LAYER": successors.get(key, node)} if isinstance(cell, str) and "LAYER" in cell else None
            new = Node.create_call_cell(cell, node.get_targets(), node.get_args(), node.get_kwargs(), layers=layers)
            owner = node.get_symbol_tree()
            assert owner is not None
            new_nodes.append(owner.replace(node, [new]))
            successors.setdefault(key, new)
            if cause := misfit(new._op):
                raise RewriteError(f"{new.get_path()} cannot be replaced: {cause}")
    if missed:
        warnings.warn(f"some layers may have been left as they are: {some_of(missed)}", RewriteWarning, stacklevel=2)
    return new_nodes


def wrap_layers(
    tree: SymbolTree, kind: Any, wrapper: str | Callable[[Any], Any], *, where: NodeTest | None = None
) -> list[Node]:
    """Put `wrapper(layer)` in place of each layer of `kind`. For a tree made from source, give the wrapper's name."""
    check_tree(tree)
    if isinstance(wrapper, str):
        return replace_layers(tree, kind, f"{wrapper}(LAYER)", where=where)
    if objects.is_cell(wrapper) or not callable(wrapper):
        raise TypeError(f"the wrapper must be a class, a function or a name, not {type(wrapper).__name__}")
    if tree.get_origin_network() is None:
        raise RewriteError("a tree made from source has no live layers to wrap: give the wrapper's name as a str")

    def wrapped(node: Node) -> Any:
        if node.get_instance() is None:
            raise RewriteError(f"{node.get_name()!r} is made where it is called, so there is no layer to wrap")
        return wrapper(node.get_instance())

    return replace_layers(tree, kind, wrapped, where=where)


def out_of_reach(tree: SymbolTree, kind: Any) -> Iterator[str]:
    """The places that hold, or may hold, layers of `kind` which have no node."""
    nodes = tree.find_nodes()
    network = tree._model.network
    for node in nodes:
        op, layer = node._op, node._op.layer
        if layer and (layer.new or network.is_leaf(layer.lineage)):
            continue
        if cause := _hidden_live(layer, kind) if network.is_live else _hidden_in_source(node):
            file, line = node.get_location()
            yield f"{node.get_path()} at {file}:{line} ({cause})"
        if op.kind is NodeType.Input and op is next(iter(op.owner.model.graph.inputs())) and not network.is_live:
            yield from _dynamic_attributes(op.owner.model)


def _hidden_live(layer: Layer | None, kind: Any) -> str | None:
    if layer is None or layer.kind is not NodeType.CallCell or layer.members or not objects.is_cell(layer.instance):
        return None
    kinds = kind if isinstance(kind, (tuple, list)) else [kind]
    names = {each.rpartition(".")[2] if isinstance(each, str) else getattr(each, "__name__", None) for each in kinds}
    inner = [
        cell for path, cell in objects.descendants(layer.instance) if path and names & {*objects.lineage(type(cell))}
    ]
    why = "is one of MindSpore's own layers" if objects.is_library(type(layer.instance)) else "has no source"
    return f"{layer.type_name} holds {len(inner)} and {why}" if inner else None


def _hidden_in_source(node: Node) -> str | None:
    op, layer, model = node._op, node._op.layer, node._op.owner.model
    attribute = None if isinstance(op.owner, Members) else model.attribute_called(op)
    if layer is None:
        is_unknown = attribute is not None and not (
            model.has_attribute(attribute) or model.network.is_reserved(attribute)
        )
        return "the source does not show what it is" if is_unknown else None
    if layer.kind is NodeType.Unknown and (not layer.members or layer.flavour == CHOICE):
        return "the source does not show what it is"
    is_recursive = any(layer.definition is each.classes[0] for each in (model, *model.ancestors()))
    if layer.kind is NodeType.CallCell and layer.definition and not is_recursive and _may_hold_layers(layer):
        return f"{layer.type_name} has no construct method of its own"
    is_composite = (
        layer.library_name
        and not layer.members
        and any(word in layer.type_name for word in ("BnAct", "Transformer", "Attention"))
    )
    return f"{layer.type_name} is one of MindSpore's own layers" if is_composite else None


def _may_hold_layers(layer: Layer) -> bool:
    for owner in layer.definition.chain if layer.definition else ():
        statements = (owner.module.index.parents[target] for found in owner.assignments.values() for target in found)
        if any(isinstance(getattr(each, "value", None), ast.Call) for each in statements):
            return True
    return SEQUENTIAL in layer.lineage or CELL_LIST in layer.lineage


def _dynamic_attributes(model: CellModel) -> Iterator[str]:
    for call in (call for owner in model.classes for call in owner.dynamic_stores):
        yield f"{model.network.sources.where(call)} (the names of these attributes are computed)"
