"""Edits among the members of a container, where order alone decides the flow of data."""

from __future__ import annotations

from ..building.cells import model_of
from ..model.errors import RewriteError
from ..model.graph import Op
from ..model.layers import CELL_KINDS, ITSELF, Layer
from ..model.members import Members
from ..model.values import NodeType
from .new_nodes import name_node, prepare_layer


def insert(members: Members, anchor: Op, before: bool, op: Op) -> None:
    _check_sequence(members, anchor)
    _link(members, anchor.prev if before else anchor, op, anchor)
    _touch(members)


def erase(members: Members, op: Op) -> None:
    if members.layer or members.model.uses_of(op.place):
        _check_sequence(members, op)
    _unlink(members, op)
    _touch(members)


def replace(members: Members, old: Op, new_ops: list[Op]) -> None:
    _unlink(members, old)
    after = old.prev
    for op in new_ops:
        _link(members, after, op, old)
        after = op
    like_for_like = old.layer and old.layer.flavour and old.kind is new_ops[0].kind is NodeType.CellContainer
    if len(new_ops) > 1 or (_is_looked_into(old) and not like_for_like):
        _check_sequence(members, old)
    _touch(members)


def _link(members: Members, after: Op, op: Op, neighbour: Op) -> None:
    model = members.model
    if op.layer:
        prepare_layer(op, model)
    if op.layer is None or op.layer.kind not in CELL_KINDS:
        raise RewriteError("a container holds only Cells: wrap the primitive or function in one")
    members.link(after, op, model.network.journal)
    model.network.journal.set(op, "place", neighbour.place)
    name_node(op, model)


def _unlink(members: Members, op: Op) -> None:
    journal = members.model.network.journal
    members.unlink(op, journal)
    journal.set(op, "erased", True)


def _is_looked_into(op: Op) -> bool:
    return bool(op.layer and op.layer.members and op.layer.members.looked_into)


def _check_sequence(members: Members, op: Op) -> None:
    """A place that keeps its position gets a SequentialCell, which passes on one value."""
    layer = op.layer
    assert layer is not None
    if _is_looked_into(op):
        raise RewriteError(f"code indexes or iterates over the {layer.type_name} {op.name!r}: edit its members")
    if members.fluid:
        return
    model = model_of(layer)
    if model and len(model.graph.inputs()) != 1:
        raise RewriteError(f"{op.name!r} takes several inputs and is not called by name: replace it with one Cell")


def _touch(members: Members) -> None:
    model = members.model
    model.network.journal.set(members, "edited", True)
    if members.pinned and not members.pinned.isdisjoint(members.changes()):
        raise RewriteError("an output is taken from that member: edit the layers before adding outputs")
    for key, held in members.changes().items() if members.layer is None else ():
        if key == ITSELF:
            raise RewriteError(f"{model.name} is this container itself: edit its members")
        fields = {use.field for use in model.uses_of(key) if use.field and use.own}
        missing = sorted(field for field in fields if len(held) != 1 or not _has(held[0], members.places[key], field))
        if missing:
            raise RewriteError(f"{model.name} reads {key}.{missing[0]}, which the new layer does not have")
    model.network.note_edit(model, of_layers=True)


def _has(new: Layer, old: Layer, field: str) -> bool:
    return hasattr(new.instance, field) if new.instance is not None else old.type_name in new.lineage
