"""The views through which a write now reaches a value that is still read."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..call_graph import Use
from ..fixed_point import reachable
from ..modes import PYNATIVE, Modes
from ..names import MODEL, lineage
from ..resolver import Resolver
from ..values import Method, TensorValue
from .aliases import ALL_KINDS, Aliases
from .order import Order
from .views import ARRAY, INDEX, PIECES, RESHAPE, Views
from .weights import is_parameter
from .written import may_be_written

SOURCE_WRITTEN, RESULT_WRITTEN = "source-written", "result-written"
_TRAINERS = frozenset({"mindspore.nn.Optimizer", "mindspore.nn.TrainOneStepCell"})


class Hazard(NamedTuple):
    """`to_copy` is None where a copy would do harm, because the view is also there to write back to its source."""

    view: ast.expr
    to_copy: ast.expr | None
    write: ast.AST | None
    """None for a step of training, somewhere else."""
    was_observed: bool = False


def taken_over(resolver: Resolver) -> Iterator[ast.expr]:
    """The `x` of each `y[...] = x`, after which y holds the memory of x and not a copy."""
    for target in resolver.index.item_stores:
        is_whole = isinstance(target.slice, ast.Constant) and target.slice.value in (..., None)
        given = resolver.storage.assigned(target) if is_whole else None
        if given and isinstance(resolver.ask(Views).root(given), (ast.Name, ast.Attribute)):
            are_tensors = all(isinstance(resolver.value(node), TensorValue) for node in (target.value, given))
            if are_tensors and PYNATIVE in resolver.ask(Modes).modes_at(target):
                yield given


class StaleViews:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view = resolver, resolver.view
        self._views, self._aliases, self._order = resolver.ask(Views), resolver.ask(Aliases), resolver.ask(Order)
        self.hazards = {hazard.view: hazard for hazard in map(self._hazard, self._candidates()) if hazard}
        self.hazards = {**{hazard.view: hazard for hazard in self._observed()}, **self.hazards}

    def _observed(self) -> Iterator[Hazard]:
        """A run follows a view through containers and calls in which the source loses it."""
        for node in self._resolver.index.parents if self._resolver.project.observed else ():
            events = getattr(self._resolver.observation(node), "events", frozenset())
            view = self._views.of(node) if {SOURCE_WRITTEN, RESULT_WRITTEN} & events else None
            if not (view and isinstance(node, ast.expr)) or self._is_copied(node):
                continue
            if view.kind == INDEX and SOURCE_WRITTEN in events:  # a write to the result reached the source on 1.x too
                yield Hazard(node, None if RESULT_WRITTEN in events else node, None, was_observed=True)
            elif view.kind == RESHAPE:
                yield Hazard(node, node, None, was_observed=True)

    def _is_copied(self, node: ast.expr) -> bool:
        parent = self._view.parent(node)
        copier = self._resolver.mindspore_class(parent.func) if isinstance(parent, ast.Call) else None
        return getattr(parent, "attr", None) == "copy" or copier == "mindspore.ops.Identity"

    def _candidates(self) -> Iterator[ast.expr]:
        for root in may_be_written(self._resolver):
            chain = reachable([root], lambda node: filter(None, [self._views.around(node)]))
            if len(chain) > 1 and not self._views.of(root):
                yield chain[-1]
            elif self._is_taken_apart(root):
                yield root

    def _is_taken_apart(self, node: ast.expr) -> bool:
        """Unpacking a Tensor, or going through it, gives views of its rows."""
        is_unpacked = isinstance(self._resolver.storage.stored_in(node), ast.Tuple)
        return isinstance(self._resolver.value(node), TensorValue) if is_unpacked else self._views.is_iterated(node)

    def _hazard(self, made: ast.expr) -> Hazard | None:
        if PYNATIVE not in self._resolver.ask(Modes).modes_at(made):
            return None
        aliases, root = self._aliases, self._views.root(made)
        chain = reachable([made], lambda node: [view.source] if (view := self._views.of(node)) else [])
        kinds = [view.kind for view in map(self._views.of, chain) if view] or [INDEX]
        first_view, binders = chain[-2:][0], aliases.binders(made)
        reads = [read for binder in binders for read in self._resolver.storage.reads(binder) or () if read is not made]
        own_writes = self._writes(aliases.uses([made], [INDEX]))
        to_copy = root if PIECES in kinds else made
        is_weight = is_parameter(self._resolver, root)
        if is_weight and ARRAY in kinds and len(kinds) == 1:  # the array of a Parameter has always followed it
            return None

        source_writes = self._writes(aliases.uses(reads, [INDEX], but=first_view))
        source_writes += self._training_steps(made) if is_weight else []
        for write in source_writes:
            if self._is_read_after(made, write, aliases.uses([made], ALL_KINDS), renewed_by=made):
                return Hazard(made, None if own_writes and set(kinds) == {INDEX} else to_copy, write)
        if set(kinds) == {INDEX} or (kinds == [ARRAY] and not self._is_computed(binders)):
            return None  # a write to these reached the source on 1.x too
        is_held = any(map(self._is_held_outside, binders)) or is_weight
        for write in own_writes:
            if is_held or self._is_read_after(
                made, write, aliases.uses(reads, ALL_KINDS, but=first_view), binders[0] if binders else None
            ):
                return Hazard(made, to_copy, write)
        return None

    def _writes(self, uses: Iterable[Use]) -> list[ast.AST | None]:
        return list(filter(None, map(self._aliases.write_at, uses)))

    def _is_read_after(
        self, made: ast.expr, write: ast.AST | None, uses: list[Use], renewed_by: ast.AST | None
    ) -> bool:
        order = self._order
        home = order.function_of(made)
        writes = order.places(write, home) if write else []
        after_made = [place for place in writes if order.may_follow(made, place)]
        renewed_by = renewed_by if renewed_by and order.function_of(renewed_by) is home else None
        for use in filter(self._aliases.is_reading, uses):
            target = self._resolver.storage.stored_in(use.node)
            if write and target is write and self._may_overlap(made, write):
                return True
            places = order.places(target if isinstance(target, ast.Subscript) else use.node, home)
            is_kept = not places or use.wraps < 0  # it is read at some later time
            if is_kept and (after_made or not writes):
                return True
            without = None if use.wraps else renewed_by
            if any(order.may_follow(first, then, without=without) for first in after_made for then in places):
                return True
        return False

    def _may_overlap(self, made: ast.expr, write: ast.AST) -> bool:
        """`x[1:] = x[:-1]` reads what it writes, and `x[0] = x[1]` does not."""
        if not isinstance(made, ast.Subscript) or not isinstance(write, ast.Subscript):
            return True
        axes = [getattr(node.slice, "elts", [node.slice]) for node in (made, write)]
        differing = [pair for pair in zip(*axes) if ast.dump(pair[0]) != ast.dump(pair[1])]
        return bool(differing) and all(any(isinstance(index, ast.Slice) for index in pair) for pair in differing)

    def _is_held_outside(self, binder: ast.AST) -> bool:
        """Whether code outside the function may read the variable's Tensor."""
        if not isinstance(binder, ast.arg):
            return isinstance(binder, ast.Attribute) or (
                self._resolver.storage.assigned(binder) is None and isinstance(self._view.parent(binder), ast.For)
            )
        passed, callers = self._resolver.calls.arguments(binder)
        roots = map(self._views.root, passed)
        return not (callers.is_complete and passed) or any(not isinstance(it, (ast.Call, ast.BinOp)) for it in roots)

    def _is_computed(self, binders: list[ast.AST]) -> bool:
        """Whether an operator made the Tensor, so that its array was a copy on 1.x."""
        values = [self._resolver.storage.assigned(binder) for binder in binders]
        makers = (self._resolver.canonical(getattr(value, "func", value)) for value in values if value)
        return bool(values) and all(values) and not any(name and name.startswith("mindspore.Tensor") for name in makers)

    def _training_steps(self, made: ast.expr) -> list[ast.AST | None]:
        """The calls in the same function that update Parameters, and None for those elsewhere."""
        calls = [node for node in ast.walk(self._order.function_of(made)) if isinstance(node, ast.Call)]
        if getattr(self._views.root(made), "attr", "").startswith("moving_"):  # a forward pass updates these
            return [*(call for call in calls if self._resolver.is_cell(self._resolver.value(call.func))), None]
        return [*filter(self._trains, calls), None]

    def _trains(self, call: ast.Call) -> bool:
        callee = self._resolver.value(call.func)
        if isinstance(callee, Method):
            return MODEL in lineage(callee.cls) and callee.name in ("train", "fit")
        if not _TRAINERS.isdisjoint(lineage(self._resolver.mindspore_class(call.func) or "")):
            return True
        bodies = (ast.walk(function) for function, _ in self._resolver.calls.callees(call))
        inner = (node.func for body in bodies for node in body if isinstance(node, ast.Call))
        return any(not _TRAINERS.isdisjoint(lineage(self._resolver.mindspore_class(it) or "")) for it in inner)
