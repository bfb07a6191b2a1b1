"""Decides which operations stand as statements, and which are nested into the one that reads them."""

from __future__ import annotations

from itertools import islice

from . import flow
from .errors import RewriteError
from .graph import Block, Graph, Op, Slot, walk
from .values import NodeType


class Nesting:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nested: dict[Slot, Op] = {}

    def roots(self, block: Block) -> list[Op]:
        """The operations that stand as statements, once the others are nested into them."""
        stack: list[Op] = []
        for op in block:
            stack.insert(self._hoisted(op, stack), op)
        found = []
        while self._top(stack):
            found.append(stack.pop())
            self._absorb(found[-1].slots, stack)
        return found[::-1]

    def _hoisted(self, op: Op, stack: list[Op]) -> int:
        """Where `op` goes: above a statement that it was put inside of, if it has nothing to do with its operands."""
        index = len(stack)
        if op.syntax is not None or op.statement or op.body or self._is_temporary(op):
            return index
        writes, reads = set(op.bound_names()), {slot.name for slot in op.reads()}
        while index and stack[index - 1].home and not stack[index - 1].statement:
            index -= 1
            operand = stack[index]
            read = {slot.name for inner in walk(operand) for slot in inner.reads()}
            if writes & read or (reads | writes).intersection(operand.bound_names()):
                return len(stack)
        return index

    def nest_region(self, slot: Slot) -> None:
        """Nest the operations of a lazy expression, which has no room for a statement."""
        stack = list(slot.region or ())
        self._absorb_into(slot, stack)
        if self._top(stack):
            raise RewriteError(
                f"{stack[-1].name!r} would need a statement of its own, but it is inside an expression that Python "
                "evaluates conditionally or repeatedly; there a new node must take over the target of the one "
                "it follows or replaces, and each value must be used once"
            )

    def _top(self, stack: list[Op]) -> Op | None:
        while stack and self._is_unused_operand(stack[-1]):
            stack.pop()
        return stack[-1] if stack else None

    def _absorb(self, slots: list[Slot], stack: list[Op]) -> None:
        for slot in reversed(slots):
            if slot.region:
                self.nest_region(slot)
            else:
                self._absorb_into(slot, stack)

    def _absorb_into(self, slot: Slot, stack: list[Op]) -> None:
        op = self._top(stack)
        if slot.name is None:
            self._absorb(slot.parts, stack)
        elif op and op.targets == [slot.name] and self._is_temporary(op) and self._count_uses(op) == 1:
            self.nested[slot] = stack.pop()
            self._absorb(op.slots, stack)

    def _is_temporary(self, op: Op) -> bool:
        return not (op.statement or op.aliases) and len(op.targets) == 1 and self.graph.variables[op.targets[0]]

    def _is_unused_operand(self, op: Op) -> bool:
        """Such as the `(2, 3)` of a call that is gone."""
        effect_free = op.kind in (NodeType.CallMethod, NodeType.MathOps)
        return effect_free and op.home is not None and self._is_temporary(op) and not self._count_uses(op)

    def _count_uses(self, op: Op) -> int:
        return len(list(islice(flow.uses(op, op.targets[0]), 2)))
