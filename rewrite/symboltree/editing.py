"""Insert, erase and replace. Each runs inside a transaction of the journal, so it may raise at any point."""

from __future__ import annotations

import ast

from ..source.errors import SourceError
from ..source.text import parse
from . import containers, flow
from .binding import assign, check_reads, localise, new_attribute, reclaim_attribute, value_of
from .errors import RewriteError
from .graph import Block, Graph, Op, Piece, Slot, walk
from .journal import Journal
from .language import edited_span, is_identifier
from .layers import Members
from .newcomers import name_node, prepare_layer
from .printer import Printer
from .values import NodeType, naming_value


def journal_of(op: Op) -> Journal:
    return op.owner.model.workspace.journal


def touch(op: Op) -> None:
    """Note that `op` or its surroundings changed, and make sure that the result can be written."""
    block = op.owner
    journal_of(op).set(block.graph, "edited", True)
    around = block.owner.slots if block.owner and block.bound is not None else []
    for slot in [*(() if op.erased else op.slots), *(slot for slot in around if slot.region is block)]:
        if slot.region:
            Printer(block.graph).check_region(slot)
    block.model.workspace.check_editable(block.model)


def insert(anchor: Op, before: bool, op: Op) -> None:
    block = anchor.owner
    if isinstance(block, Members):
        containers.insert(block, anchor, before, op)
        return
    if anchor.parent and before:
        raise RewriteError("nothing can stand between the two arms of a statement")
    after = anchor.prev if before else anchor.parent or anchor
    if op.kind is NodeType.Input:
        _insert_input(block, after, op)
    else:
        _place(block, after, op)
    touch(op)


def _place(block: Block, after: Op, op: Op, stem: str | None = None) -> None:
    graph, journal = block.graph, block.model.workspace.journal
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
    pieces: list[Piece] = [callee, "("]
    for slot in op.args:
        prefix = "**" if slot.keyword == "**" else f"{slot.keyword}=" if slot.keyword else ""
        pieces += [("" if slot is op.args[0] else ", ") + prefix, slot]
    for field, value in (("callee", callee), ("slots", [callee, *op.args]), ("pieces", [*pieces, ")"])):
        journal.set(op, field, value)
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
        wanted = op.stem or stem or _snake_case(layer.type_name)
        return Slot(f"{graph.receiver}.{next(held, None) or new_attribute(model, wanted, layer)}")
    if layer.recipe is None:
        return Slot(pieces=[model.workspace.symbol(layer.instance)])
    return Slot(pieces=[localise(layer.recipe, model, {}, graph)])


def _snake_case(name: str) -> str:
    """`BatchNorm2d` as `batch_norm2d`, and `LeakyReLU` as `leaky_relu`."""
    name = name.replace("ReLU", "Relu").replace("Relu", "_Relu").replace("P_Relu", "Prelu")
    parts = ["_" * (b.isupper() and a.islower()) + b.lower() for a, b in zip(" " + name, name)]
    result = "".join(parts).strip("_")
    return result if is_identifier(result) else f"{result}_layer".lstrip("_")


def declare(graph: Graph, name: str) -> None:
    if name in graph.variables:
        return
    reads = (slot.name or "" for op in graph.body.walk() for slot in op.reads())
    if name == graph.receiver or (name in graph.names.taken and any(r.partition(".")[0] == name for r in reads)):
        raise RewriteError(f"the target {name!r} would hide a name that {graph.function.name} reads")
    journal = graph.model.workspace.journal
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
    block.link(after if graph.inputs() else _before_code(block), op, model.workspace.journal)
    for slot in op.args:
        assign(slot, value_of(slot), op)
        if any(slot.reads()):
            raise RewriteError("the default of an input must be a constant")
    declare(graph, name)
    name_node(op, model)
    source = graph.module.source
    header = edited_span(source.text, (source.span(graph.function)[0], graph.span[0]), Printer(graph).signature())
    try:
        parse(header.replace("\0", "") + "\n pass")
    except SourceError as error:
        raise RewriteError(f"the input {name!r} cannot go there: the signature {error}") from None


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
    _take_over_text(old, last)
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


def _take_over_text(old: Op, new: Op) -> None:
    """Keep the comments of `old`, and the layout of its arguments if they are the same."""
    journal = journal_of(new)
    journal.set(new, "anchor", old.anchor)
    journal.set(new, "line", old.line)
    described = [[(value_of(s), s.keyword if s.keyword != "*" else None) for s in op.args] for op in (old, new)]
    if old.callee and new.callee and described[0] == described[1]:
        journal.set(new, "pieces", [new.callee if piece is old.callee else piece for piece in old.pieces])
        journal.set(new, "args", old.args)
        journal.set(new, "slots", [new.callee, *old.args])
        journal.set(new, "role", old.role)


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
        for definition in providers_of(current):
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


def providers_of(op: Op, mutations: bool = False) -> list[flow.Definition]:
    """The definitions that `op` reads, the lazy parts of its expression included."""
    found: dict[flow.Definition, None] = {}
    for slot in op.slots:
        for read in slot.reads():
            found.update(dict.fromkeys(flow.providers(flow.Use(op, read), mutations).definitions))
    return [definition for definition in found if definition.target >= 0]  # not a comprehension's own variable


def is_call(op: Op) -> bool:
    return op.layer is not None or isinstance(op.syntax, ast.Call)


def add_argument(op: Op, keyword: str | None) -> Slot:
    """Give a call one more argument, to be filled in by the caller."""
    journal = journal_of(op)
    slot = Slot(keyword=keyword, delimited=True)
    positional = [other for other in op.args if other.keyword in (None, "*")]
    if op.role == "generator call" or (keyword is None and len(positional) < len(op.args)):
        raise RewriteError(f"{op.name!r} can take a further argument by keyword only")
    *pieces, closing = op.pieces
    assert isinstance(closing, str)
    cut = _argument_end(closing) if op.args else len(closing) - 1
    added = [closing[:cut], ", " * bool(op.args) + (f"{keyword}=" if keyword else ""), slot, closing[cut:]]
    journal.set(op, "pieces", [*pieces, *added])
    journal.set(op, "args", [*op.args, slot])
    journal.set(op, "slots", [*op.slots, slot])
    return slot


def _argument_end(closing: str) -> int:
    """In the text after a call's last argument, the end of any parentheses around that argument."""
    code = "".join(line.partition("#")[0].ljust(len(line)) for line in closing.splitlines(keepends=True))
    return code.rfind(")", 0, code.rfind(")")) + 1
