"""A tree of an edited network starts with the edits that made that network, so that its source has them all."""

from __future__ import annotations

import copy
import weakref
from collections import Counter
from typing import Any, NamedTuple

from ..model import objects
from ..model.cell import CellModel
from ..model.graph import Block, Graph, NamePool, Op, Slot
from ..model.journal import Journal
from ..model.layers import Layer
from ..model.network import NetworkModel

_STATE = (NetworkModel, CellModel, Layer, Graph, Block, Op, Slot, NamePool)


class _Origin(NamedTuple):
    network: NetworkModel
    copies: dict[int, weakref.ref[Any]]  # by the id of each Cell of that tree, the one that was made of it
    layout: list[tuple[str, int]]


_origins: dict[int, _Origin] = {}


def _layout(instance: Any) -> list[tuple[str, int]]:
    return [(path, id(cell)) for path, cell in objects.descendants(instance)]


def remember_origin(instance: Any, network: NetworkModel, copies: dict[int, Any]) -> None:
    references = {key: weakref.ref(cell) for key, cell in copies.items()}
    _origins[id(instance)] = _Origin(_cloned(network), references, _layout(instance))
    weakref.finalize(instance, _origins.pop, id(instance), None)


def is_edited_network(instance: Any) -> bool:
    return id(instance) in _origins


def resume(instance: Any) -> CellModel | None:
    """None unless `get_network` gave the instance, and its Cells are still the ones that it gave."""
    origin = _origins.get(id(instance))
    if origin is None or origin.layout != _layout(instance):
        return None
    network = _cloned(origin.network)
    network.stand_ins = {key: cell for key, reference in origin.copies.items() if (cell := reference()) is not None}
    for key, cell in list(network.stand_ins.items()):
        if key in network.layers:
            layer = network.layers[key][1]
            network.remember(cell, layer)
            network.stand_ins[id(layer.instance)] = cell
    return network.root


def _cloned(network: NetworkModel) -> NetworkModel:
    """Another tree in the same state, which shares the source and the live objects. It has nothing to undo."""
    clones: dict[int, Any] = {}
    pending: list[Any] = []

    def clone(value: Any) -> Any:
        if isinstance(value, _STATE):
            if id(value) not in clones:
                clones[id(value)] = copy.copy(value)
                pending.append(clones[id(value)])
            return clones[id(value)]
        if type(value) in (dict, Counter):
            return type(value)({clone(key): clone(item) for key, item in value.items()})
        if type(value) in (list, tuple, set) and not objects.holds_cells(value):
            return type(value)(map(clone, value))
        return value

    result = clone(network)
    result.services, result.stand_ins, layers, result.layers = {}, {}, result.layers, {}
    for each in pending:  # it grows; a chain of nodes is too long for recursion
        live = {name: vars(each)[name] for name in ("instance", "original") if name in vars(each)}
        vars(each).update({name: clone(value) for name, value in vars(each).items() if name not in live})
        if each is result:
            result.layers = {key: (value, clone(layer)) for key, (value, layer) in layers.items()}
    result.journal = Journal()
    return result
