"""Makes a new node part of a Cell."""

from __future__ import annotations

from . import live
from .binding import evaluate, localise
from .cells import CellModel
from .errors import RewriteError
from .graph import Op
from .layers import Layer
from .sites import describe_recipe
from .values import NodeType


def name_node(op: Op, model: CellModel) -> None:
    journal = model.workspace.journal
    stem = op.stem or (op.layer.type_name if op.layer else "") or "node"
    previous = model.by_name.get(stem)
    name = stem if previous and previous.erased else model.names.fresh(stem, journal)
    journal.set(op, "name", name)
    journal.put(model.by_name, name, op)


def prepare_layer(op: Op, model: CellModel) -> None:
    """Turn the Cell or the source that the caller gave into a layer of `model`."""
    given, workspace = op.layer, model.workspace
    if given is None or given.kind is NodeType.CallFunction:
        return
    if given.recipe is None:
        known = workspace.known_layer(given.instance)
        layer = known or workspace.new_layer(given.instance, given.kind)
    else:
        for name, borrowed in given.borrowed.items():
            if borrowed.holder is None or borrowed.holder.workspace is not workspace:
                raise RewriteError(f"{name!r} must stand for a layer that this network holds")
        recipe = localise(given.recipe, model, given.borrowed)
        if given.recipe in given.borrowed:
            layer = given.borrowed[given.recipe]
        elif workspace.is_live:
            value = evaluate(recipe, model, given.borrowed)
            if not (live.is_cell(value) or live.is_primitive(value)):
                raise TypeError(f"{given.recipe} gives {type(value).__name__}, not a Cell or a Primitive")
            layer = workspace.known_layer(value) or workspace.new_layer(value, given.kind)
        else:
            layer = describe_recipe(recipe, model, given.kind is NodeType.Tree)
        if layer.holder is None:
            layer.recipe, layer.borrowed = recipe, given.borrowed
    _attach(op, layer, model)


def _attach(op: Op, layer: Layer, model: CellModel) -> None:
    journal = model.workspace.journal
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
