"""Where a node is in a network: its dotted path, and its turn in the order of execution."""

from __future__ import annotations

from collections.abc import Iterator

from ..building.cells import model_of
from ..model.cell import CellModel
from ..model.graph import Block, Op
from ..model.layers import Layer
from ..model.members import Members


def at_path(model: CellModel, path: str) -> Op | None:
    first, *rest = path.split(".")
    op = _named(model, first)
    for step in rest:
        layer = op.layer if op else None
        if inner := model_of(layer):
            op = _named(inner, step)
        elif layer and layer.members:
            members, keys = list(layer.members), layer.members.keys()
            numbered = members[int(step) : int(step) + 1] if step.isdecimal() else []
            named = [each for each in members if keys[each.place] == step and each.layer is layer.children[each.place]]
            named += [each for each in members if step in (each.name, keys[each.place])]
            op = next(iter([*numbered, *named]), None)
        else:
            return None
    return op


def _named(model: CellModel, name: str) -> Op | None:
    op = model.by_name.get(name)
    if op and not op.erased:
        return op
    return next((op for op in model.walk() if _attribute(op) == name), None) if model.current(name) else None


def _attribute(op: Op) -> object:
    return op.place if isinstance(op.owner, Members) else op.owner.model.attribute_called(op)


def path_of(op: Op) -> str:
    """The path from the outermost Cell. For a layer it is usually the prefix of its parameters' names."""
    block, model = op.owner, op.owner.model
    if isinstance(block, Members) and block.layer:
        key, is_own = block.keys()[op.place], op.layer is block.places[op.place]
        step = key if is_own and not key.isdecimal() else str(list(block).index(op))
        return f"{_path_of_layer(block.layer)}.{step}"
    attribute = _attribute(op)
    name = attribute if isinstance(attribute, str) and attribute and _named(model, attribute) is op else op.name
    return f"{_path_of_layer(model.layer)}.{name}" if model.parent else name


def _path_of_layer(layer: Layer) -> str:
    assert layer.holder is not None
    op = next((op for op in layer.holder.walk() if op.layer is layer), None)
    return path_of(op) if op else layer.type_name


def in_running_order(model: CellModel, opens_cells: bool) -> list[Op]:
    """Each node once. A call comes before what it runs, and what nothing is seen to run comes last."""
    found: dict[Op, None] = {}
    entered: set[object] = set()

    def visit_cell(cell: CellModel) -> None:
        for block in [*(graph.body for graph in cell.graphs.values()), cell.held]:
            visit_block(block)

    def visit_block(block: Block | None) -> None:
        if block is not None and block not in entered:
            entered.add(block)
            for op in block:
                visit(op)

    def visit(op: Op) -> None:
        if op in found or op.hidden:
            return
        for slot in op.slots:
            visit_block(slot.region)
        found[op] = None
        cell = op.owner.model
        for held in _held_and_read(op):
            visit(held)
        if op.callee and (graph := cell.graphs.get(cell.attribute_called(op) or "")):
            visit_block(graph.body)
        if op.layer:
            visit_block(op.layer.members)
            if opens_cells and (inner := model_of(op.layer)):
                visit_cell(inner)
        visit_block(op.body)
        if op.orelse:
            visit(op.orelse)

    visit_cell(model)
    return list(found)


def _held_and_read(op: Op) -> Iterator[Op]:
    """The layers that a node reads without calling them by name, as a loop over a container does."""
    model = op.owner.model
    if model.held.places and not isinstance(op.owner, Members):
        reads = [(slot.name or "").split(".")[:2] for slot in op.reads()]
        yield from (held for held in model.held if [op.owner.graph.receiver, held.place] in reads)
