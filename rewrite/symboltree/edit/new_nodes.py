"""Makes a new node part of a Cell."""

from __future__ import annotations

from ..building.live_layers import live_layer
from ..model import objects
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Op
from ..model.layers import Layer
from ..model.values import NodeType
from .given_code import declared_layer, evaluate, localise, outermost_call


def name_node(op: Op, model: CellModel) -> None:
    journal = model.network.journal
    stem = op.stem or (op.layer.type_name if op.layer else "") or "node"
    previous = model.by_name.get(stem)
    name = stem if previous and previous.erased else model.names.fresh(stem, journal)
    journal.set(op, "name", name)
    journal.put(model.by_name, name, op)


def prepare_layer(op: Op, model: CellModel) -> None:
    """Turn the Cell or the source that the caller gave into a layer of `model`."""
    given, network = op.layer, model.network
    if given is None or given.kind is NodeType.CallFunction:
        return
    if given.recipe is None:
        layer = live_layer(network, given.instance, True, given.kind)
    else:
        for name, borrowed in given.borrowed.items():
            if borrowed.holder is None or borrowed.holder.network is not network:
                raise RewriteError(f"{name!r} must stand for a layer that this network holds")
        recipe = localise(given.recipe, model, given.borrowed)
        if given.recipe in given.borrowed:
            layer = given.borrowed[given.recipe]
        elif network.is_live:
            value = evaluate(recipe, model, given.borrowed)
            if not (objects.is_cell(value) or objects.is_primitive(value)):
                raise TypeError(f"{given.recipe} gives {type(value).__name__}, not a Cell or a Primitive")
            layer = live_layer(network, value, True, given.kind)
        else:
            layer = _layer_of_recipe(recipe, model, given.kind is NodeType.Tree)
        if layer and layer.holder is None:
            layer.recipe, layer.borrowed = recipe, given.borrowed
    assert layer is not None
    _attach(op, layer, model)


def _layer_of_recipe(recipe: str, model: CellModel, as_tree: bool) -> Layer:
    layer = declared_layer(outermost_call(recipe), recipe, model)
    if layer.kind is NodeType.CellContainer or (layer.kind is NodeType.Tree and not as_tree):
        layer.kind, layer.flavour = NodeType.CallCell, None
    layer.new = True
    return layer


def _attach(op: Op, layer: Layer, model: CellModel) -> None:
    journal = model.network.journal
    fresh = layer.holder is None
    model.adopt(layer, [])
    journal.set(layer, "callers", [*layer.callers, op])
    journal.set(op, "layer", layer)
    journal.set(op, "kind", layer.kind)
    pending = [layer] if fresh else []
    while pending:
        for member in pending.pop().members or ():
            if not member.name and member.layer:
                name_node(member, model)
                pending.append(member.layer)
