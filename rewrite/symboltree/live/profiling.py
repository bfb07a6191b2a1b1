"""Runs a live network once, and notes for each node what it gave and what it cost."""

from __future__ import annotations

import importlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import libcst as cst

from ...editing.cst.parsing import parse_expression
from ..building.cells import all_layers, model_of
from ..emit.methods import MethodWriter
from ..emit.syntax import as_block, filled, is_atom, parenthesised
from ..model import objects
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Op, Slot
from ..model.layers import Layer
from ..model.markers import OLD, marker
from ..model.members import Members
from ..model.values import NodeType
from .compiling import edited_class
from .copying import CellCopier
from .flops import Shape, flops_of

_COMPUTING = (NodeType.CallFunction, NodeType.CallPrimitive, NodeType.MathOps)


class NodeProfile(NamedTuple):
    """What one node did in a run. A node that ran several times has the result of the last, and the cost of all."""

    shapes: tuple[Shape, ...]
    """Of each tensor in its result."""
    dtypes: tuple[str, ...]
    parameters: int
    """The numbers in the Parameters of its layer, at any depth."""
    flops: int
    """Its arithmetic operations, with those of whatever it calls. A multiply-add counts as two."""
    calls: int


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, (tuple, list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)
    elif hasattr(value, "shape") and hasattr(value, "dtype"):
        yield value


@dataclass
class _Running:
    op: Op
    start: int
    of_operands: int = 0
    inputs: list[Shape] = field(default_factory=list)


class _Recorder:
    """The edited methods and the Cells of the copy report here."""

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.profiles: dict[Op, NodeProfile] = {}
        self.total = 0
        self._running: list[_Running] = []

    def start(self, number: int) -> _Running:
        self._running.append(_Running(self.ops[number], self.total))
        return self._running[-1]

    def operand(self, value: Any) -> Any:
        self._running[-1].inputs += [tuple(tensor.shape) for tensor in tensors_in(value)]
        return value

    def finish(self, running: _Running, value: Any) -> Any:
        while self._running.pop() is not running:  # an exception was caught in between
            pass
        op = running.op
        if not (op.layer and objects.is_cell(op.layer.instance)) and self.total - running.start == running.of_operands:
            name = (op.layer.type_name if op.layer else op.stem).removeprefix("binop_") if op.kind in _COMPUTING else ""
            self.total += flops_of(name, op.layer.instance if op.layer else None, running.inputs, _shapes(value))
        spent = self.total - running.start
        if self._running and self._running[-1].op.owner.graph is op.owner.graph:
            self._running[-1].of_operands += spent
        self.note(op, value, spent - running.of_operands)
        return value

    def note(self, op: Op, value: Any, flops: int) -> None:
        before = self.profiles.get(op)
        dtypes = tuple(str(tensor.dtype).lower() for tensor in tensors_in(value))
        flops, calls = flops + (before.flops if before else 0), 1 + (before.calls if before else 0)
        self.profiles[op] = NodeProfile(_shapes(value), dtypes, 0, flops, calls)

    def watch(self, cell: Any, ops: list[Op], is_counted: bool) -> None:
        """Report each call of a Cell for the nodes that stand for it but have no code of their own."""
        construct = cell.construct

        def watched(*args: Any, **kwargs: Any) -> Any:
            start = self.total
            value = construct(*args, **kwargs)
            if is_counted and self.total == start:
                names = (base.__name__ for base in type(cell).__mro__ if objects.is_library(base))
                self.total += flops_of(next(names), cell, _shapes([args, kwargs]), _shapes(value))
            for op in ops:
                self.note(op, value, self.total - start)
            return value

        vars(cell)["construct"] = watched


def _shapes(value: Any) -> tuple[Shape, ...]:
    return tuple(tuple(tensor.shape) for tensor in tensors_in(value))


class _ReportingWriter(MethodWriter):
    """Writes each operation as `finish(start(number), value)`, and each of its operands as `operand(value)`."""

    def __init__(self, graph: Any, recorder: _Recorder, name: str) -> None:
        super().__init__(graph)
        self._recorder, self._name = recorder, name
        ops = [op for op in graph.body.walk() if op.kind in _COMPUTING and op.role != "store"]
        self._operands = {slot for op in ops for slot in op.slots if slot.name and slot is not op.callee}

    def method(self) -> Any:
        function = super().method()
        inputs = [self._reporting(op, parse_expression(op.targets[0])) for op in self.graph.inputs()]
        lines = [cst.SimpleStatementLine([cst.Expr(each)]) for each in inputs]
        block = as_block(function.body, self.syntax.indent)
        return function.with_changes(body=block.with_changes(body=[*lines, *block.body]))

    def _reporting(self, op: Op, node: Any) -> Any:
        self._recorder.ops.append(op)
        return _around(f"{self._name}.finish({self._name}.start({len(self._recorder.ops) - 1}), {marker(OLD)})", node)

    def slot(self, slot: Slot) -> Any:
        node = super().slot(slot)
        return _around(f"{self._name}.operand({marker(OLD)})", node) if slot in self._operands else node

    def value(self, op: Op) -> Any:
        return self._reporting(op, super().value(op))

    def statement(self, op: Op) -> Any:
        if op.role == "augmented":  # as `x = x + y`, which also leaves the caller's tensors alone
            node = self.without_augmenting(op)
            return node.with_changes(value=self._reporting(op, node.value))
        node = super().statement(op)
        return (
            node.with_changes(value=self._reporting(op, node.value))
            if op.kind is NodeType.Output and node.value
            else node
        )


def _around(code: str, node: Any) -> Any:
    return filled(
        parse_expression(code), lambda key, _: (node if is_atom(node) else parenthesised(node)) if key == OLD else None
    )


def profile(model: CellModel, inputs: Sequence[Any]) -> dict[Op, NodeProfile]:
    network, recorder = model.network, _Recorder()
    if not network.is_live:
        raise RewriteError("shapes come from a run: make a live tree with SymbolTree.create(tree.get_network())")
    layers = all_layers(network)
    network.symbols["0.recorder"] = recorder
    copier = CellCopier(
        network, lambda each: edited_class(each, lambda g: _ReportingWriter(g, recorder, marker("0.recorder")))
    )
    try:
        built = copier.copy(model.layer.instance)
    finally:
        del network.symbols["0.recorder"]
    models = list(dict.fromkeys(filter(None, map(model_of, layers))))
    members: dict[int, list[Op]] = {}
    for op in (op for each in models for op in each.walk() if isinstance(op.owner, Members) and op.layer):
        members.setdefault(id(copier.copy_of(op.layer)), []).append(op)
    for cell in objects.reachable_cells(built).values():
        is_counted = objects.is_library(objects.defining_class(type(cell), "construct"))
        recorder.watch(cell, members.get(id(cell), []), is_counted)
    _run_eagerly(built.set_train(False), inputs)
    ops = (op for each in models for op in each.walk())
    return {
        op: _completed(op, recorder.profiles, copier)
        for op in ops
        if op in recorder.profiles or _ran(op, recorder.profiles)
    }


def _run_eagerly(network: Any, inputs: Sequence[Any]) -> None:
    mindspore = importlib.import_module("mindspore")
    mode = mindspore.get_context("mode")
    mindspore.set_context(mode=mindspore.PYNATIVE_MODE)
    try:
        network(*inputs)
    finally:
        mindspore.set_context(mode=mode)


def _ran(op: Op, profiles: dict[Op, NodeProfile]) -> list[NodeProfile]:
    """For a container that is never called as a whole, the profiles of its members."""
    members = op.layer.members if op.layer and op.layer.members else ()
    return [
        found for member in members for found in ([profiles[member]] if member in profiles else _ran(member, profiles))
    ]


def _completed(op: Op, profiles: dict[Op, NodeProfile], copier: CellCopier) -> NodeProfile:
    found = profiles.get(op) or NodeProfile((), (), 0, sum(each.flops for each in _ran(op, profiles)), 0)
    return found._replace(parameters=_count_parameters(op.layer, copier))


def _count_parameters(layer: Layer | None, copier: CellCopier) -> int:
    cells = objects.cells_in(copier.copy_of(layer)) if layer else ()
    parameters = {id(each): each for cell in cells for _, each in objects.named_parameters(cell)}
    return sum(math.prod(each.shape) for each in parameters.values())
