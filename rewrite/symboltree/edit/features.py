"""Carries the value of a node outwards: through the returns of helper methods and sub-Cells, and out of containers."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ...source.syntax import literal
from ..building.cells import all_layers
from ..model import flow
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Graph, Op, Slot
from ..model.language import dotted_name
from ..model.layers import CHOICE, FIELDS, Layer, Repeated, is_sequence
from ..model.markers import PART, marker
from ..model.members import Members
from ..model.objects import SEQUENTIAL
from ..model.values import NodeType, ScopedValue, naming_value
from .new_nodes import name_node
from .operands import assign, value_of
from .statements import first_statement, journal_of, touch, unlink


def carry_to(top: Graph, op: Op, index: int) -> str:
    """The variable that holds a result of `op` wherever `top` returns. It is None if `op` has not run."""
    stem = f"{op.name.lower()}_out"
    sources = _calls_of_member(op) if isinstance(op.owner, Members) else [op]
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
                names[caller] = _fresh(caller, stem)
                pending.append(caller)
            _receive(call, names[caller])
    if top not in names:
        raise RewriteError(
            f"{top.model.name}.{top.function.name} does not get to {op.name!r} by calls that can be told"
        )
    for graph, name in names.items():
        if any(flow.reaching(output, name).unbound for output in _outputs(graph)):
            start = _new_op(graph, "constant_assign", [name], [Slot(code="None", delimited=True)])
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


def _fresh(graph: Graph, stem: str) -> str:
    journal = graph.model.network.journal
    name = graph.names.fresh(stem, journal)
    journal.put(graph.variables, name, False)
    return name


def _check_statement(op: Op) -> None:
    if op.owner.bound is not None or op.body:
        raise RewriteError(f"{op.name!r} is a loop or lies inside a lazy expression, so its value cannot be kept")


def _capture(graph: Graph, sources: list[Op], index: int, stem: str) -> str:
    journal = graph.model.network.journal
    for op in sources:
        _check_statement(op)
        for use in flow.target_uses(op, index):
            if use.op.role == "augmented" and use.slot is use.op.args[0]:
                journal.set(use.op, "layout", None)  # `+=` would change the kept tensor too
    own = sources[0].targets[index]
    only = flow.Definition(sources[0], index)
    if len(sources) == 1 and all(flow.reaching(output, own).only == only for output in _outputs(graph)):
        return own
    name = _fresh(graph, stem)
    for op in sources:
        journal.set(op, "aliases", (*op.aliases, (name, index)))
    return name


def _receive(call: Op, name: str) -> None:
    _check_statement(call)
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
    return calls + [call for member in places for call in _calls_of_member(member)]


def _calls_of_member(member: Op) -> list[Op]:
    """The calls of a member, once those of its container and the loops over it are written out."""
    members = member.owner
    assert isinstance(members, Members) and member.layer is not None
    container, model = members.layer, members.model
    if container is None:
        raise RewriteError(f"no call names {member.name!r}, so it has no value")
    if container.flavour in (FIELDS, CHOICE, "dict") or any(isinstance(key, Repeated) for key in members.places):
        raise RewriteError(
            f"the position of {member.name!r} in its container cannot be told; start from a live network"
        )
    if members.contents()[member.place] != [member.layer]:
        raise RewriteError(f"{member.name!r} has new neighbours: take its value before inserting next to it")
    for call in _calls_of_layer(container) if container.flavour == SEQUENTIAL else ():
        if call.role != "written out":
            _write_out_call(call, members)
    attributes = [name for name, held in model.attributes.items() if held is container]
    for op in _method_ops(model):
        reads = [f"{op.owner.graph.receiver}.{name}" for name in attributes]
        if op.role == "for" and op.args[0].name in reads:
            _write_out_loop(op, members)
    found = []
    for op in _method_ops(model):
        reads = [f"{op.owner.graph.receiver}.{name}" for name in attributes]
        function = getattr(op.syntax, "func", None)
        indexed = isinstance(function, ast.Subscript) and dotted_name(function.value) in reads
        position = literal(function.slice) if isinstance(function, ast.Subscript) and indexed else None
        if isinstance(position, int):
            position %= len(members.places)
        elif not (op.member or op.role == "written out" or op.role == "if") and any(
            s.name in reads for s in op.reads()
        ):
            raise RewriteError(f"{op.name!r} uses {attributes[0]} in a way that does not tell which member it calls")
        if position == member.place or (op.member and op.member.owner is members and op.member.place == member.place):
            found.append(op)
    journal = model.network.journal
    journal.set(members, "fluid", False)
    journal.set(members, "pinned", members.pinned | {member.place})
    return found


def _new_op(graph: Graph, stem: str, targets: list[str], args: list[Slot]) -> Op:
    op = Op(NodeType.CallMethod, stem, targets=targets, args=args, slots=args)
    name_node(op, graph.model)
    return op


def _member_calls(members: Members, container: Slot, graph: Graph, targets: list[str]) -> Iterator[Op]:
    assert members.layer is not None
    graph.model.network.journal.set(graph, "counted", (*graph.counted, members.layer))
    for place in members.places:
        call = _new_op(graph, "call", targets, [])
        code, parts = (container.code, container.parts) if container.code else (marker(f"{PART}0"), [container])
        call.callee = Slot(code=f"{code}[{place}]", parts=[Slot(part.name) for part in parts])
        call.kind, call.slots = NodeType.CallCell, [call.callee]
        call.member = next((op for op in members if op.place == place), None)
        yield call


def _write_out_call(call: Op, members: Members) -> None:
    """`y = self.body(x)` as a call of each member. The node stays, and passes the last result on."""
    _check_statement(call)
    graph, journal = call.owner.graph, journal_of(call)
    if call.callee is None or len(call.args) != 1 or call.args[0].keyword:
        raise RewriteError(f"{call.name!r} does not pass one value to its container")
    name, argument = _fresh(graph, f"{call.stem}_out"), call.args[0]
    for step in _member_calls(members, call.callee, graph, [name]):
        step.args, step.slots = [argument], [*step.slots, argument]
        call.owner.link(call.prev, step, journal)
        argument = Slot(name, delimited=True)
        graph.most_reads[name] += 1
    for field, value in (
        ("role", "written out"),
        ("callee", None),
        ("layout", None),
        ("args", [argument]),
        ("slots", [argument]),
    ):
        journal.set(call, field, value)
    touch(call)


def _write_out_loop(loop: Op, members: Members) -> None:
    body = [op for op in loop.body or () if not op.hidden]
    step = body[0] if len(body) == 1 and not loop.orelse else None
    if step is None or step.callee is None or [step.callee.name] != loop.targets or step.aliases:
        raise RewriteError(f"the loop {loop.name!r} does more than call each member, so no member can be singled out")
    for call in _member_calls(members, loop.args[0], loop.owner.graph, step.targets):
        loop.owner.link(loop.prev, call, journal_of(loop))
        call.args, call.assignment = [Slot(keyword=slot.keyword, delimited=True) for slot in step.args], step.assignment
        call.slots += call.args
        for new, old in zip(call.args, step.args):
            assign(new, naming_value(old.name) if old.name else value_of(old), call)
    unlink(loop)
    touch(loop)
