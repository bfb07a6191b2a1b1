"""Carries the value of a node outwards: through the returns of helper methods and sub-Cells, and out of containers."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..building.cells import all_layers, model_of
from ..model import flow
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Graph, Op, Slot
from ..model.layers import Layer, is_sequence
from ..model.members import Members
from ..model.objects import SEQUENTIAL
from ..model.values import NodeType, ScopedValue, naming_value
from .member_calls import check_statement, fresh_variable, new_op, own_calls, pin, write_out
from .member_references import routes_to
from .operands import assign
from .statements import first_statement, journal_of, touch


def carry_to(top: Graph, op: Op, index: int) -> str:
    """The variable that holds a result of `op` wherever `top` returns. It is None if `op` has not run."""
    stem = f"{op.name.lower()}_out"
    sources = _calls_of_member(op) if isinstance(op.owner, Members) else [op, *op.copies]
    names: dict[Graph, str] = {}
    for graph in dict.fromkeys(source.owner.graph for source in sources):
        names[graph] = _capture(graph, [source for source in sources if source.owner.graph is graph], index, stem)
    for graph in (pending := list(names)):
        if graph is top:
            continue
        for output in _outputs(graph):
            append_value(output, naming_value(names[graph]), is_extra=True)
        for call in _calls_of_method(graph):
            caller = call.owner.graph
            if caller not in names:
                names[caller] = fresh_variable(caller, stem)
                pending.append(caller)
            _receive(call, names[caller])
    if top not in names:
        raise RewriteError(
            f"{top.model.name}.{top.function.name} does not get to {op.name!r} by calls that can be told"
        )
    for graph, name in names.items():
        if any(flow.reaching(output, name).unbound for output in _outputs(graph)):
            start = new_op(graph, NodeType.CallMethod, "constant_assign", [name], [Slot(code="None", delimited=True)])
            graph.body.link(first_statement(graph.body).prev, start, journal_of(op))
    return names[top]


def append_value(output: Op, value: ScopedValue, is_extra: bool = False) -> Slot:
    """Return one more value. An extra one stays apart from the method's own result, which may be a tuple."""
    journal = journal_of(output)
    added = [Slot(delimited=True)] if output.args else [Slot(code="None", delimited=True), Slot(delimited=True)]
    cut = len(output.args) - (0 if is_extra else output.extras)
    for field in ("args", "slots"):
        journal.set(output, field, [*getattr(output, field)[:cut], *added, *getattr(output, field)[cut:]])
    journal.set(output, "extras", output.extras + is_extra)
    assign(added[-1], value, output)
    touch(output)
    return added[-1]


def _outputs(graph: Graph) -> list[Op]:
    ops = list(graph.body.walk())
    hidden = (op.syntax for op in ops if op.kind is NodeType.Python and isinstance(op.syntax, ast.stmt))
    returns = (node for each in hidden if not isinstance(each, ast.FunctionDef) for node in ast.walk(each))
    if any(isinstance(node, ast.Return) for node in returns):
        raise RewriteError(f"{graph.model.name}.{graph.function.name} returns from code that cannot be edited")
    return [op for op in ops if op.kind is NodeType.Output]


def _capture(graph: Graph, sources: list[Op], index: int, stem: str) -> str:
    journal = graph.model.network.journal
    for op in sources:
        check_statement(op)
        for use in flow.target_uses(op, index):
            if use.op.role == "augmented" and use.slot is use.op.args[0]:
                journal.set(use.op, "layout", None)  # `+=` would change the kept tensor too
    own = sources[0].targets[index]
    only = flow.Definition(sources[0], index)
    if len(sources) == 1 and all(flow.reaching(output, own).only == only for output in _outputs(graph)):
        return own
    name = fresh_variable(graph, stem)
    for op in sources:
        journal.set(op, "aliases", (*op.aliases, (name, index)))
    return name


def _receive(call: Op, name: str) -> None:
    check_statement(call)
    if len(getattr(call.assignment, "targets", ())) > 1:
        raise RewriteError(f"the result of {call.name!r} is assigned twice, so it cannot be unpacked")
    journal_of(call).set(call, "targets", [*call.targets, name])
    journal_of(call).set(call, "extras", call.extras + 1)
    touch(call)


def _method_ops(model: CellModel) -> Iterator[Op]:
    return (op for graph in model.graphs.values() for op in list(graph.body.walk()))


def _calls_of_method(graph: Graph) -> list[Op]:
    model, name = graph.model, graph.function.name
    if any(each.shared for each in (model, *model.ancestors())):
        raise RewriteError(f"{model.name} is edited as a class, and not all of its instances can return more")
    if graph is model.graph:
        return _calls_of_layer(model.layer) if model.parent else []
    calls = [op for op in _method_ops(model) if model.attribute_called(op) == name]
    for attribute in (
        key for key, layer in (model.parent.attributes if model.parent else {}).items() if layer is model.layer
    ):
        ending = f".{attribute}.{name}"
        calls += [
            op for op in _method_ops(model.parent or model) if op.callee and (op.callee.name or "").endswith(ending)
        ]
    if sum(use.own for use in model.uses_of(name)) > len(calls):
        raise RewriteError(f"{model.name}.{name} is also used by code that cannot be edited, so it cannot return more")
    return calls


def _calls_of_layer(layer: Layer) -> list[Op]:
    """Every call of a layer, which must be all that the code does with it, apart from reading its fields."""
    model = layer.holder
    assert model is not None
    places = [op for op in model.walk() if op.layer is layer and isinstance(op.owner, Members) and op.owner.layer]
    calls = [op for op in _method_ops(model) if op.layer is layer and op.callee]
    holders = {
        each for other in all_layers(model.network) if (each := other.model) and layer in each.attributes.values()
    }
    uses = [use for name, held in model.attributes.items() if held is layer for use in model.uses_of(name) if use.own]
    hidden = not is_sequence(layer) and any(
        not (use.field or use.tested) and (use.depth or use.method not in model.graphs) for use in uses
    )
    if hidden or holders - {model}:
        raise RewriteError(
            f"this {layer.type_name} is also used by code that cannot be edited, so it cannot return more"
        )
    _check_not_reached_from_outside(model, {name for name, held in model.attributes.items() if held is layer})
    return calls + [call for member in places for call in _calls_of_member(member)]


def _calls_of_member(member: Op) -> list[Op]:
    """The calls of a member, once those of its container are written out."""
    members = member.owner
    assert isinstance(members, Members)
    pin(member)
    for call in _calls_of_layer(members.layer) if members.layer and members.flavour == SEQUENTIAL else ():
        if call.role != "written out":
            write_out(call, members)
    _check_not_reached_from_outside(members.model, {route.attribute for route in routes_to(member)})
    return own_calls(member, list(_method_ops(members.model)))


def _check_not_reached_from_outside(model: CellModel, attributes: set[str]) -> None:
    """As in `self.backbone.stem(x)`. The calls that the Cell makes itself are then not all the calls."""
    for outer in model.ancestors():
        for op in _method_ops(outer):
            for receiver, *path in ((slot.name or "").split(".") for slot in op.reads()):
                holder = outer if receiver == op.owner.graph.receiver and path else None
                for name in path[:-1]:
                    holder = holder and model_of(holder.current(name))
                if holder is model and path[-1] in attributes:
                    raise RewriteError(f"{outer.name} uses {'.'.join(path)} itself, so it cannot return more")
