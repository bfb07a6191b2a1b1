"""Gives one member of a container a call of its own, so that its result can be kept."""

from __future__ import annotations

import ast
import copy

from ..model import flow
from ..model.errors import RewriteError
from ..model.graph import Block, Graph, Op, Slot
from ..model.language import dotted_name
from ..model.layers import FIELDS
from ..model.markers import PART, marker
from ..model.members import Members
from ..model.values import NodeType, naming_value
from .member_references import Index, Route, Step, calls_along, routes_to, size_around
from .new_nodes import name_node
from .operands import assign, value_of
from .statements import journal_of, touch

_ARITHMETIC = (ast.Name, ast.Attribute, ast.Constant, ast.BinOp, ast.UnaryOp)


def check_statement(op: Op) -> None:
    if op.owner.bound is not None or op.body:
        raise RewriteError(f"{op.name!r} is a loop or lies inside a lazy expression, so its value cannot be kept")


def fresh_variable(graph: Graph, stem: str) -> str:
    journal = graph.model.network.journal
    name = graph.names.fresh(stem, journal)
    journal.put(graph.variables, name, False)
    return name


def new_op(graph: Graph, kind: NodeType, stem: str, targets: list[str], args: list[Slot]) -> Op:
    op = Op(kind, stem, targets=targets, args=args, slots=args)
    name_node(op, graph.model)
    return op


def pin(member: Op) -> None:
    """From now on the member, and each container around it, keeps its position."""
    for op in [member, *(op for route in routes_to(member) for op in route.members)]:
        members = op.owner
        assert isinstance(members, Members)
        if members.layer is None:
            raise RewriteError(f"no call names {member.name!r}, so it has no value")
        if members.flavour == FIELDS:
            raise RewriteError(f"{member.name!r} is called by code of MindSpore's, which cannot be edited")
        if not all(isinstance(key, int) for key in members.places):
            advice = "" if members.model.network.is_live else "; start from a live network"
            raise RewriteError(f"the position of {op.name!r} in its container cannot be told{advice}")
        if members.contents()[op.place] != [op.layer]:
            raise RewriteError(f"{op.name!r} has new neighbours: take its value before inserting next to it")
        journal_of(op).set(members, "fluid", False)
        journal_of(op).set(members, "pinned", members.pinned | {op.place})


def own_calls(member: Op, ops: list[Op]) -> list[Op]:
    """The calls that run this member and no other. A call that runs several members gets a copy for this one."""
    found = [op for op in ops if op.member is member]
    for route in routes_to(member):
        for call, steps in list(calls_along(route, ops)):
            if all(isinstance(step, int) for step in steps):
                found.append(call)
            elif not any(each.member is member for each in call.copies):
                found.append(_single_out(call, steps, route))
    return found


def _call_of(route: Route, graph: Graph, targets: list[str], args: list[Slot]) -> Op:
    """Such as `self.stages[2][0](args)`."""
    call = new_op(graph, NodeType.CallCell, "call", targets, args)
    indices = "".join(f"[{op.place}]" for op in route.members)
    call.callee = Slot(code=marker(f"{PART}0") + indices, parts=[Slot(f"{graph.receiver}.{route.attribute}")])
    call.slots, call.member = [call.callee, *args], route.members[-1]
    containers = (op.owner.layer for op in route.members if isinstance(op.owner, Members))
    graph.model.network.journal.set(graph, "counted", (*graph.counted, *containers))
    return call


def write_out(call: Op, members: Members) -> None:
    """`y = self.body(x)` as a call of each member. The node stays, and passes the last result on."""
    check_statement(call)
    graph, journal = call.owner.graph, journal_of(call)
    if call.callee is None or len(call.args) != 1 or call.args[0].keyword:
        raise RewriteError(f"{call.name!r} does not pass one value to its container")
    route = next(routes_to(next(iter(members))), None)
    if route is None:
        raise RewriteError(f"no attribute of {graph.model.name} leads to the container that {call.name!r} calls")
    name, argument = fresh_variable(graph, f"{call.stem}_out"), call.args[0]
    for place in members.places:
        # An erased member has no node, but something still stands in its place.
        member = next((op for op in members if op.place == place), Op(NodeType.Unknown, place=place, block=members))
        step = _call_of(route._replace(members=(*route.members[:-1], member)), graph, [name], [argument])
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


def _single_out(call: Op, steps: tuple[Step, ...], route: Route) -> Op:
    """`y = block(x)` as `if index == 2: y = self.blocks[2](x)`, with the old call in the `else`."""
    check_statement(call)
    block, graph, journal = call.owner, call.owner.graph, journal_of(call)
    parts: list[Slot] = []
    tests = (_test(step, op, call, parts) for step, op in zip(steps, route.members) if not isinstance(step, int))
    test = Slot(code=" and ".join(tests), parts=parts, delimited=True)
    graph.most_reads.update(part.name for part in parts)
    choice = new_op(graph, NodeType.ControlFlow, "if_node", [], [test])
    choice.role, choice.statement, choice.line, choice.body = "if", call.statement, call.line, Block(graph, choice)
    other = choice.orelse = new_op(graph, NodeType.ControlFlow, "else_node", [], [])
    other.role, other.parent, other.body = "else", choice, Block(graph, other)
    own = _call_of(route, graph, list(call.targets), [Slot(keyword=slot.keyword, delimited=True) for slot in call.args])
    own.stem, own.assignment, own.aliases = call.stem, call.assignment, call.aliases
    choice.body.append(own)
    block.link(call.prev, choice, journal)
    block.unlink(call, journal)
    other.body.link(other.body.head, call, journal)
    for new, old in zip(own.args, call.args):
        assign(new, naming_value(old.name) if old.name else value_of(old), own)
    journal.set(call, "copies", (*call.copies, own))
    touch(own)
    return own


def _test(step: Index | Op, member: Op, call: Op, parts: list[Slot]) -> str:
    """The code that tells, at `call`, whether the step leads to the member. What it reads is added to `parts`."""

    def read(name: str) -> str:
        parts.append(Slot(name))
        return marker(f"{PART}{len(parts) - 1}")

    if isinstance(step, Op):
        return f"{read(_counter(step, call))} == {member.place}"
    nodes = [node for node in ast.walk(step.code) if isinstance(node, ast.expr)]
    names = [node.id for node in nodes if isinstance(node, ast.Name)]
    is_same = step.op is call or all(_keeps_its_value(name, step.op, call) for name in names)
    if not (is_same and all(isinstance(node, _ARITHMETIC) for node in nodes)):
        raise RewriteError(f"the index {ast.unparse(step.code)} does not tell which member {call.name!r} calls")
    if isinstance(step.code, ast.Name) and _counts_upwards(step.code.id, call):
        return f"{read(step.code.id)} == {member.place}"
    code = copy.deepcopy(step.code)
    for node in ast.walk(code):
        if isinstance(node, ast.Name):
            node.id = read(node.id)
    return f"{ast.unparse(code)} in ({member.place}, {member.place - size_around(member)})"  # it may be negative


def _keeps_its_value(name: str, first: Op, later: Op) -> bool:
    before, after = (flow.reaching(op, name) for op in (first, later))
    return before == after and len(before.definitions) <= 1


def _counts_upwards(name: str, call: Op) -> bool:
    """Whether a variable comes from a loop over `range` or `enumerate` that gives no negative number."""
    source = flow.reaching(call, name).only
    loop = source and source.op.syntax
    if not (isinstance(loop, ast.For) and isinstance(loop.iter, ast.Call)):
        return False
    arguments = loop.iter.args
    starts_well = len(arguments) == 1 or (len(arguments) == 2 and isinstance(arguments[0], ast.Constant))
    return name == _enumerating(loop) or (dotted_name(loop.iter.func) == "range" and starts_well)


def _enumerating(loop: ast.For) -> str | None:
    """The `index` of `for index, item in enumerate(items)`."""
    call, target = loop.iter, loop.target
    if not (isinstance(call, ast.Call) and dotted_name(call.func) == "enumerate" and isinstance(target, ast.Tuple)):
        return None
    return dotted_name(target.elts[0]) if len([*call.args, *call.keywords]) == 1 else None


def _counter(loop: Op, call: Op) -> str:
    """The variable that counts the turns of a loop. The loop gets one if it has none."""
    assert isinstance(loop.syntax, ast.For)
    own = _enumerating(loop.syntax)
    if own and flow.reaching(call, own).only == flow.Definition(loop, loop.targets.index(own)):
        return own
    if loop.counter is None:
        name = fresh_variable(loop.owner.graph, "index")
        journal_of(loop).set(loop, "counter", name)
        journal_of(loop).set(loop, "targets", [*loop.targets, name])
    return loop.counter or ""
