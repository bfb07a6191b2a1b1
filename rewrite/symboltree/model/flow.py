"""Def-use, found on demand by walking the control flow from one operation. Nothing is cached, so nothing goes stale."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .graph import Block, Op, Slot

ENDS_FLOW = ("return", "raise", "break", "continue")


class Definition(NamedTuple):
    op: Op
    target: int


class Reach(NamedTuple):
    """The definitions that a read may see, and whether it may see none."""

    definitions: list[Definition]
    unbound: bool

    @property
    def only(self) -> Definition | None:
        return self.definitions[0] if len(self.definitions) == 1 and not self.unbound else None


class Use(NamedTuple):
    op: Op
    slot: Slot


def _body(op: Op) -> Block:
    assert op.body is not None
    return op.body


def enclosing_loop(op: Op) -> Op | None:
    owner = op.owner.owner
    while owner and not owner.is_loop:
        owner = owner.owner.owner
    return owner


def _past(op: Op) -> Op:
    """Where control goes when the test of an `if` or a loop fails."""
    return _body(op.orelse).head if op.orelse else op.next


def _is_endless(op: Op) -> bool:
    return op.role == "while" and op.args[0].name is None and op.args[0].expression in ("True", "1")


def _successors(op: Op) -> list[Op]:
    if op.role == "tail":
        owner = op.owner.owner
        if owner is None or op.owner.bound is not None:
            return []
        if owner.role == "for":
            return [op.owner.head, _past(owner)]
        return [owner] if owner.role == "while" else [(owner.parent or owner).next]
    if op.body:
        return [op.body.head] if op.role == "with" or _is_endless(op) else [op.body.head, _past(op)]
    following = [] if op.role in ENDS_FLOW else [op.next]
    loop = enclosing_loop(op) if op.jumps else None
    if loop:
        following += [loop.next if jump == "break" else _body(loop).tail for jump in sorted(op.jumps)]
    return following


def _jumps(loop: Op, kind: str) -> list[Op]:
    return [op for op in _body(loop).exits if kind in op.jumps and not op.erased]


def _tests(op: Op) -> list[Op]:
    """Where it is decided whether the body runs."""
    return [op, _body(op).tail] if op.role == "for" else [op]


def _test_fails(op: Op) -> list[Op]:
    return [] if _is_endless(op) else _tests(op)


def _predecessors(op: Op) -> list[Op]:
    block = op.owner
    owner = block.owner
    if op.role == "head":
        if owner is None:
            return []
        if block.bound is not None:
            return _predecessors(owner)
        return _test_fails(owner.parent) if owner.parent else _tests(owner)
    before = op.prev
    if before.body is None:
        found = [] if before.role in ENDS_FLOW else [before]
    elif before.role == "with":
        found = [before.body.tail]
    else:
        found = [_body(before.orelse).tail] if before.orelse else _test_fails(before)
        found += _jumps(before, "break") if before.is_loop else [before.body.tail]
    if op.role == "while":
        found.append(_body(op).tail)
    elif op.role == "tail" and owner and owner.is_loop and block.bound is None:
        found += _jumps(owner, "continue")
    return found


def _definition_at(op: Op, name: str) -> Definition | None:
    if op.role == "head":  # a loop binds its targets on entering the body, not on being reached
        block = op.owner
        if block.owner is None:
            return None
        if block.bound is not None:
            return Definition(block.owner, -1) if name in block.bound else None
        op = block.owner
    elif op.body:
        return None
    index = op.binding(name)
    return None if index is None else Definition(op, index)


def reaching(op: Op, name: str, region: Block | None = None, mutations: bool = False) -> Reach:
    """What `name` may stand for just before `op` runs, or at the end of its `region`."""
    if name not in op.owner.graph.variables:
        return Reach([], True)
    found: dict[Definition, None] = {}
    pending = _predecessors(region.tail if region else op)
    seen, unbound = set(pending), False
    while pending:
        current = pending.pop()
        definition = _definition_at(current, name)
        if definition:
            found[definition] = None
            continue
        if name in current.may_write or (mutations and name in current.mutates):
            found[Definition(current, 0)] = None
        unbound = unbound or current is current.owner.graph.body.head
        for earlier in _predecessors(current):
            if earlier not in seen:
                seen.add(earlier)
                pending.append(earlier)
    return Reach(list(found), unbound)


def providers(use: Use, mutations: bool = False) -> Reach:
    return reaching(use.op, use.slot.name or "", use.slot.region, mutations)


def _reads(op: Op, name: str) -> Iterator[Use]:
    for slot in op.slots:
        if slot.region is None or name not in (slot.region.bound or ()):
            for inner in slot.region or ():
                yield from _reads(inner, name)
            yield from (Use(op, read) for read in slot.reads() if read.name == name)


def uses(op: Op, name: str) -> Iterator[Use]:
    """The reads that may see the value which `op` leaves in `name`, nearest first."""
    return islice(_uses(op, name), op.owner.graph.most_reads[name])


def _uses(op: Op, name: str) -> Iterator[Use]:
    pending = _successors(op.body.head if op.body else op)[::-1]
    seen = set(pending)
    while pending:
        current = pending.pop()
        if current.slots:
            yield from _reads(current, name)
        elif current.role == "tail" and current.owner.bound is not None:
            owner = current.owner.owner
            assert owner is not None
            yield from (Use(owner, s) for s in owner.slots if s.region is current.owner and s.name == name)
        if _definition_at(current, name) is None:
            for later in reversed(_successors(current)):
                if later not in seen:
                    seen.add(later)
                    pending.append(later)


def target_uses(op: Op, index: int) -> list[Use]:
    """The reads of one target, under its own name or an alias."""
    names = [op.targets[index], *(alias for alias, target in op.aliases if target == index)]
    return [use for name in names for use in uses(op, name)]


def all_uses(op: Op, mutations: bool = False) -> Iterator[Use]:
    for name in dict.fromkeys([*op.bound_names(), *(op.mutates if mutations else ())]):
        yield from uses(op, name)


def is_reachable(op: Op) -> bool:
    """Whether control can get to `op`, judged by the statements right before it."""
    pending, seen = [op], {op}
    while pending:
        current = pending.pop()
        if current is op.owner.head or (current is not op and current.block is op.block and not current.body):
            return True
        earlier = [found for found in _predecessors(current) if found not in seen]
        seen.update(earlier)
        pending += earlier
    return False


def providers_of(op: Op, mutations: bool = False) -> list[Definition]:
    """The definitions that `op` reads, the lazy parts of its expression included."""
    found: dict[Definition, None] = {}
    for read in op.reads():
        found.update(dict.fromkeys(providers(Use(op, read), mutations).definitions))
    return [definition for definition in found if definition.target >= 0]  # not a comprehension's own variable
