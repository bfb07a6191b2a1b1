"""Edits among the members of a container, where order alone decides the flow of data."""

from __future__ import annotations

from .errors import RewriteError
from .graph import Op
from .layers import CELL_KINDS, ITSELF, Layer, Members
from .newcomers import name_node, prepare_layer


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
    if len(new_ops) > 1:
        _check_sequence(members, old)
    _unlink(members, old)
    after = old.prev
    for op in new_ops:
        _link(members, after, op, old)
        after = op
    _touch(members)


def _link(members: Members, after: Op, op: Op, neighbour: Op) -> None:
    model = members.model
    if op.layer:
        prepare_layer(op, model)
    if op.layer is None or op.layer.kind not in CELL_KINDS:
        raise RewriteError("a container holds only Cells: wrap the primitive or function in one")
    members.link(after, op, model.workspace.journal)
    model.workspace.journal.set(op, "place", neighbour.place)
    name_node(op, model)


def _unlink(members: Members, op: Op) -> None:
    journal = members.model.workspace.journal
    members.unlink(op, journal)
    journal.set(op, "erased", True)


def _check_sequence(members: Members, op: Op) -> None:
    """A place that keeps its position gets a SequentialCell, which passes on one value."""
    layer = op.layer
    assert layer is not None
    if members.fluid:
        return
    if layer.flavour not in (None, "SequentialCell", "fields"):
        raise RewriteError(f"{op.name!r} is a {layer.type_name} and is not called: edit its members")
    model = members.model.workspace.model_of(layer)
    if model and len(model.graph.inputs()) != 1:
        raise RewriteError(f"{op.name!r} takes several inputs and is not called by name: replace it with one Cell")


def _touch(members: Members) -> None:
    model = members.model
    model.workspace.journal.set(members, "edited", True)
    for key, held in members.changes().items() if members.layer is None else ():
        if key == ITSELF:
            raise RewriteError(f"{model.name} is this container itself: edit its members")
        fields = {use.field for use in model.uses_of(key) if use.field and use.own}
        missing = sorted(field for field in fields if len(held) != 1 or not _has(held[0], members.places[key], field))
        if missing:
            raise RewriteError(f"{model.name} reads {key}.{missing[0]}, which the new layer does not have")
    model.workspace.check_editable(model, members)


def _has(new: Layer, old: Layer, field: str) -> bool:
    return hasattr(new.instance, field) if new.instance is not None else old.type_name in new.lineage
