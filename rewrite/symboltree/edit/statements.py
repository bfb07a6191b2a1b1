"""Insert, erase, replace and rewire the nodes of a method."""

from __future__ import annotations

import ast

from ..model import flow
from ..model.errors import RewriteError
from ..model.graph import Block, Graph, Op, Slot, walk
from ..model.journal import Journal
from ..model.language import snake_case
from ..model.members import Members
from ..model.nesting import Nesting
from ..model.values import NodeType, naming_value
from . import containers
from .given_code import localise
from .new_nodes import name_node, prepare_layer
from .operands import assign, check_reads, new_attribute, reclaim_attribute, value_of


def journal_of(op: Op) -> Journal:
    return op.owner.model.network.journal


def touch(op: Op) -> None:
    """Note that `op` or its surroundings changed, and make sure that the result can be written."""
    block = op.owner
    journal_of(op).set(block.graph, "edited", True)
    around = block.owner.slots if block.owner and block.bound is not None else []
    for slot in [*(() if op.erased else op.slots), *(slot for slot in around if slot.region is block)]:
        if slot.region:
            Nesting(block.graph).nest_region(slot)
    block.model.network.note_edit(block.model)


def insert(anchor: Op, before: bool, op: Op) -> None:
    block = anchor.owner
    if isinstance(block, Members):
        containers.insert(block, anchor, before, op)
        return
    check_not_divided(anchor)
    if anchor.parent and before:
        raise RewriteError("nothing can stand between the two arms of a statement")
    after = anchor.prev if before else anchor.parent or anchor
    if op.kind is NodeType.Input:
        _insert_input(block, after, op)
    else:
        _place(block, after, op)
    touch(op)


def _place(block: Block, after: Op, op: Op, stem: str | None = None) -> None:
    graph, journal = block.graph, block.model.network.journal
    if op.kind is NodeType.Input:
        raise RewriteError("an Input can only be inserted next to the other inputs")
    if after.next.kind is NodeType.Input:
        raise RewriteError("a node cannot stand before or between the inputs")
    block.link(after, op, journal)
    if not flow.is_reachable(op):
        raise RewriteError(f"a node after {after.name!r} would never run")
    for slot in op.args:
        assign(slot, value_of(slot), op)
    prepare_layer(op, block.model)
    name_node(op, block.model)
    callee = _callee(op, graph, stem)
    journal.set(op, "callee", callee)
    journal.set(op, "slots", [callee, *op.args])
    for target in op.targets:
        declare(graph, target)
    for slot in op.args:
        if slot.wanted and slot.wanted[0].block and not slot.wanted[0].erased:
            point(flow.Use(op, slot), flow.Definition(*slot.wanted))
    check_reads(op, op.args)


def _callee(op: Op, graph: Graph, stem: str | None) -> Slot:
    layer, model = op.layer, graph.model
    assert layer is not None
    if layer.kind is not NodeType.CallFunction:
        held = (name for name in [*model.assigned, *model.attributes] if model.current(name) is layer and name)
        wanted = op.stem or stem or snake_case(layer.type_name)
        return Slot(f"{graph.receiver}.{next(held, None) or new_attribute(model, wanted, layer)}")
    if layer.recipe is None:
        return Slot(code=model.network.symbol(layer.instance))
    return Slot(code=localise(layer.recipe, model, {}, graph))


def declare(graph: Graph, name: str) -> None:
    if name in graph.variables:
        return
    reads = (slot.name or "" for op in graph.body.walk() for slot in op.reads())
    if name == graph.receiver or (name in graph.names.taken and any(r.partition(".")[0] == name for r in reads)):
        raise RewriteError(f"the target {name!r} would hide a name that {graph.function.name} reads")
    journal = graph.model.network.journal
    journal.put(graph.variables, name, False)
    journal.put(graph.names.taken, name, graph.names.taken.get(name, 0))


def _insert_input(block: Block, after: Op, op: Op) -> None:
    graph, model = block.graph, block.model
    name = op.targets[0]
    last = after.next.kind is not NodeType.Input
    if block is not graph.body or not (after.kind is NodeType.Input or not last or not graph.inputs()):
        raise RewriteError("an Input can only be inserted next to the other inputs")
    if name in graph.variables:
        raise RewriteError(f"{graph.function.name} already has a variable {name!r}")
    if (model.parent or graph is not model.graph) and not (op.args and last):
        raise RewriteError(f"existing calls of {model.name} do not pass {name!r}: put it last and give it a default")
    block.link(after if graph.inputs() else _before_code(block), op, model.network.journal)
    for slot in op.args:
        assign(slot, value_of(slot), op)
        if any(slot.reads()):
            raise RewriteError("the default of an input must be a constant")
    declare(graph, name)
    name_node(op, model)
    _check_signature(graph, name)


def _check_signature(graph: Graph, name: str) -> None:
    arguments = graph.function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    optional = positional[len(positional) - len(arguments.defaults) :]
    after_default = after_star = is_closed = False
    for op in graph.inputs():
        after_star |= op.syntax is not None and op.syntax not in positional
        has_default = op.syntax in optional or bool(op.args)
        if is_closed or not (positional or after_star) or (after_default and not (has_default or after_star)):
            raise RewriteError(f"the input {name!r} cannot go there: the signature would not be valid Python")
        after_default |= has_default
        is_closed = op.syntax is not None and op.syntax is arguments.kwarg


def first_statement(block: Block) -> Op:
    """The node after the docstring and the inputs."""
    op = _before_code(block).next
    while op.kind is NodeType.Input:
        op = op.next
    return op


def _before_code(block: Block) -> Op:
    first = block.head.next
    return first if first.hidden else block.head


def unlink(op: Op) -> None:
    journal = journal_of(op)
    if op.parent:
        journal.set(op.parent, "orelse", None)
    else:
        op.owner.unlink(op, journal)
    for inner in walk(op):
        journal.set(inner, "erased", True)


def erase(op: Op) -> None:
    block = op.owner
    if isinstance(block, Members):
        containers.erase(block, op)
        return
    if op.kind is NodeType.Input:
        raise RewriteError(f"the input {op.name!r} cannot be erased")
    _check_not_pinned(op)
    inside = set(walk(op))
    users = [use for inner in inside for use in flow.all_uses(inner) if use.op not in inside]
    could_be_unbound = [flow.providers(use).unbound for use in users]
    fell_off_the_end = flow.is_reachable(block.graph.body.tail)
    unlink(op)
    for use, before in zip(users, could_be_unbound):
        after = flow.providers(use)
        if "." not in (use.slot.name or "") and (not after.definitions or (after.unbound and not before)):
            raise RewriteError(
                f"{op.name!r} cannot be erased: {use.op.name!r} reads its result {use.slot.name!r}; "
                "rewire it first, as with replace_all_uses_with"
            )
    if not fell_off_the_end and flow.is_reachable(block.graph.body.tail):
        raise RewriteError(f"without {op.name!r}, {block.graph.function.name} would return nothing")
    if op.body:
        erase_operands(op)
    touch(op)


def check_not_divided(op: Op) -> None:
    """An edit at a call that has copies would miss the members that the copies call."""
    if op.copies:
        raise RewriteError(f"an output is taken from a member that {op.name!r} calls: edit it before adding outputs")


def _check_not_pinned(op: Op) -> None:
    check_not_divided(op)
    if op.extras or op.role == "written out":
        raise RewriteError(f"an output is taken from inside {op.name!r}: edit the layers before adding outputs")


def erase_operands(op: Op) -> None:
    """Erase what was nested in the erased `op` and serves nothing else."""
    wanted = set(op.slots)
    candidate = op.prev
    while candidate.home in wanted and not any(flow.all_uses(candidate)):
        unlink(candidate)
        wanted.update(candidate.slots)
        candidate = candidate.prev


def replace(old: Op, new_ops: list[Op], attribute: str | None = None) -> None:
    """An unnamed new layer takes over `attribute`, by default the one that `old` calls."""
    block = old.owner
    if isinstance(block, Members):
        containers.replace(block, old, new_ops)
        return
    if old.kind in (NodeType.Input, NodeType.Output) or old.body or old.role in flow.ENDS_FLOW:
        raise RewriteError(f"{old.name!r} is {old.kind.name} and cannot be replaced by calls")
    _check_not_pinned(old)
    model, journal, last = block.model, journal_of(old), new_ops[-1]
    users = [list(flow.uses(old, name)) for name in old.targets]
    exclusive = [all(not use.slot.fixed and flow.providers(use).only for use in uses) for uses in users]
    attribute = attribute or model.attribute_called(old)
    unlink(old)
    after = old.prev
    heir = next((op for op in new_ops if op.layer and op.layer.kind is not NodeType.CallFunction), None)
    for op in new_ops:
        _place(block, after, op, attribute if op is heir else None)
        after = op
    _take_over_layout(old, last)
    if attribute and heir and heir.layer and len(heir.layer.callers) > 1:
        reclaim_attribute(model, attribute, heir.layer)
    if len(last.targets) == len(old.targets):
        _take_over_users(old, last, users, exclusive)
    else:
        rebound = {name for op in new_ops for name in op.targets}
        if old.aliases or any(uses and name not in rebound for name, uses in zip(old.targets, users)):
            raise RewriteError(f"{old.name!r} has {len(old.targets)} targets, but {last.name!r} {len(last.targets)}")
    if last.targets == old.targets:
        journal.set(last, "assignment", old.assignment)
    touch(last)


def _take_over_layout(old: Op, new: Op) -> None:
    """Keep the comments of `old`, and the layout of its arguments if they are the same."""
    journal = journal_of(new)
    journal.set(new, "statement", old.statement)
    journal.set(new, "line", old.line)
    described = [[(value_of(s), s.keyword if s.keyword != "*" else None) for s in op.args] for op in (old, new)]
    if old.callee and new.callee and described[0] == described[1]:
        journal.set(new, "layout", old.layout)
        new.callee.syntax = old.callee.syntax
        journal.set(new, "args", old.args)
        journal.set(new, "slots", [new.callee, *old.args])


def _take_over_users(old: Op, new: Op, users: list[list[flow.Use]], exclusive: list[bool]) -> None:
    journal, graph = journal_of(new), new.owner.graph
    journal.set(new, "aliases", old.aliases)
    for index, name in enumerate(old.targets):
        if name in new.targets:
            continue
        # The new name must not reach readers that meant another value.
        if new.owner.bound is not None or (
            any(flow.uses(new, new.targets[index])) and new.targets[index] not in old.targets
        ):
            journal.set(new, "targets", [*new.targets[:index], name, *new.targets[index + 1 :]])
        elif exclusive[index] and "." not in name and name not in graph.captured:
            for use in users[index]:
                point(use, flow.Definition(new, index))
        else:
            journal.set(new, "aliases", (*new.aliases, (name, index)))


def point(use: flow.Use, source: flow.Definition) -> None:
    """Make `use` read the value of `source`, under a fresh name if its own has been rebound since."""
    op, index = source
    graph, journal = op.owner.graph, journal_of(op)
    if graph is not use.op.owner.graph:
        raise RewriteError(f"{op.name!r} and {use.op.name!r} are not in the same method")

    def reaches(name: str) -> bool:
        return flow.reaching(use.op, name, use.slot.region).only == source

    names = [op.targets[index], *(alias for alias, target in op.aliases if target == index)]
    name = next(filter(reaches, names), None)
    if name is None and not op.body and op.owner.bound is None:
        name = graph.names.fresh(op.targets[index].rpartition(".")[2], journal)
        journal.put(graph.variables, name, False)
        journal.set(op, "aliases", (*op.aliases, (name, index)))
    if name is None or not reaches(name):
        raise RewriteError(f"the result of {op.name!r} is not available on every path to {use.op.name!r}")
    assign(use.slot, naming_value(name), use.op)
    touch(use.op)


def redirect_uses(old: flow.Definition, new: flow.Definition) -> list[Op]:
    """Make the readers of `old`, but for `new` and what it is computed from, read `new`."""
    feeding, pending = {new.op}, [new.op]
    while pending:
        current = pending.pop()
        for definition in flow.providers_of(current):
            if definition.op not in feeding and definition.op is not old.op:
                feeding.add(definition.op)
                pending.append(definition.op)
    users = [use for use in flow.target_uses(*old) if use.op not in feeding]
    for use in users:
        name = use.slot.name or ""
        reach = flow.providers(use)
        if old not in reach.definitions:
            continue
        if reach.only and not use.slot.fixed:
            point(use, new)
        elif new.op.block is old.op.block and not new.op.body and flow.reaching(new.op, name).only == old:
            journal_of(new.op).set(new.op, "aliases", (*new.op.aliases, (name, new.target)))
            touch(new.op)
        else:
            raise RewriteError(f"{use.op.name!r} gets {name!r} from {old.op.name!r} on some paths only")
    return list(dict.fromkeys(use.op for use in users))


def is_call(op: Op) -> bool:
    return op.layer is not None or isinstance(op.syntax, ast.Call)


def add_argument(op: Op, keyword: str | None) -> Slot:
    """Give a call one more argument, to be filled in by the caller."""
    journal = journal_of(op)
    slot = Slot(keyword=keyword, delimited=True)
    positional = [other for other in op.args if other.keyword in (None, "*")]
    if keyword is None and len(positional) < len(op.args):
        raise RewriteError(f"{op.name!r} can take a further argument by keyword only")
    journal.set(op, "args", [*op.args, slot])
    journal.set(op, "slots", [*op.slots, slot])
    return slot
