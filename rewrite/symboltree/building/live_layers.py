"""Makes the layers that stand for live objects."""

from __future__ import annotations

import inspect
from typing import Any

from ..model import objects
from ..model.layers import FIELDS, ITSELF, Layer
from ..model.network import NetworkModel
from ..model.values import NodeType
from .locating import Locator

# MindSpore's own Cells that do nothing with their sub-Cells but call them.
_TRANSPARENT = frozenset(["Conv2dBnAct", "DenseBnAct", "TimeDistributed", "WithLossCell", "WithEvalCell"])


def live_layer(network: NetworkModel, value: Any, new: bool = False, kind: NodeType | None = None) -> Layer | None:
    """The one layer that stands for `value`; None for a value that is neither callable nor holds Cells."""
    layer = network.known_layer(value)
    if layer or isinstance(value, type) or inspect.ismethod(value):
        return layer
    new = new and id(value) not in network.original_cells
    flavour, lineage = objects.container_flavour(value), objects.lineage(type(value))
    if objects.is_cell(value):
        own = not objects.is_library(objects.defining_class(type(value), objects.entry_method(value)))
        closed = network.is_leaf(lineage) or (new and kind is NodeType.CallCell and not (flavour and not own))
        opens = own and not closed and network.service(Locator).has_source(value)
        flavour = None if own or closed else flavour or (FIELDS if _TRANSPARENT & {*lineage} and not new else None)
        container = flavour not in (None, FIELDS)
        kind = NodeType.Tree if opens else NodeType.CellContainer if container else NodeType.CallCell
    elif flavour:
        kind = NodeType.CellContainer
    elif objects.is_primitive(value):
        kind = NodeType.CallPrimitive
    elif inspect.isroutine(value):
        return Layer(NodeType.CallFunction, (getattr(value, "__name__", "function"),), value)
    else:
        return None
    layer = Layer(kind, lineage, value, flavour=flavour, new=new)
    network.remember(value, layer)
    _add_children(network, layer)
    return layer


def _add_children(network: NetworkModel, layer: Layer) -> None:
    value = layer.instance
    parts = objects.children(value) if layer.flavour == FIELDS else objects.members(value) if layer.flavour else {}
    for key, part in parts.items():
        layer.children[key] = live_layer(network, part, layer.new) or Layer(NodeType.Unknown, instance=part)


def live_attributes(network: NetworkModel, cell: Any) -> dict[str, Layer]:
    found, values = {}, objects.fields(cell)
    if flavour := objects.container_flavour(cell):
        itself = found[ITSELF] = Layer(NodeType.CellContainer, (flavour,), cell, flavour=flavour)
        _add_children(network, itself)
        values = {name: v for name, v in values.items() if name != "cell_list" and name not in objects.children(cell)}
    for name, value in values.items():
        if not isinstance(value, (int, str, type(None))) and name != "_recompute_cell":
            if layer := live_layer(network, value):
                found[name] = layer
    return found
