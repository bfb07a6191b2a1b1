"""Whole-method analyses: lint, dead code, and branches that the constructor has already decided."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator

from ..analysis.names import TENSOR, is_mindspore
from . import editing, flow, library, live
from .cells import CellModel
from .errors import RewriteError
from .graph import Graph, Op, walk
from .language import dotted_name
from .layers import Layer
from .values import NodeType

# Calls that matter although nobody reads their result.
_EFFECTFUL = re.compile(
    r"assign|scatter(?!_?nd$)|apply|update|inplace|print|summary|dump|status|send|receive|reduce_?scatter|all_?reduce|"
    r"broadcast$|barrier|optimi|adam|sgd|momentum|append|extend|insert|pop|remove|clear|^set|^next$|step|[^_]_$",
    re.IGNORECASE,
)
_PURE_BUILTINS = frozenset("abs bool enumerate float int isinstance len list max min range sum tuple zip".split())
_DECIDED_BY = (ast.Constant, ast.Compare, ast.BoolOp, ast.UnaryOp, ast.Tuple, ast.List, ast.Attribute, ast.Name)


def problems(graph: Graph) -> Iterator[tuple[Op, str]]:
    model = graph.model
    for op in graph.body.walk():
        if op.hidden or op.parent:
            continue
        if not flow.is_reachable(op):
            yield op, "never runs"
            continue
        for read in {slot.name: slot for slot in op.reads() if slot.name in graph.variables}.values():
            reach = flow.providers(flow.Use(op, read))
            if reach.unbound and "." not in (read.name or "") and read.name not in graph.captured:
                yield op, f"reads {read.name!r}, which {'may not be' if reach.definitions else 'is not'} assigned yet"
        if _is_unused(op) and not has_effects(op):
            yield op, "its result is never used"
        inner = model.workspace.model_of(op.layer) if op.callee and op.layer else None
        if inner and (mismatch := _mismatch(op, inner.graph)):
            yield op, f"{inner.name}.{inner.entry} {mismatch}"


def _mismatch(call: Op, graph: Graph) -> str | None:
    arguments, inputs = graph.function.args, graph.inputs()
    if arguments.vararg or arguments.kwarg or any(slot.keyword in ("*", "**") for slot in call.args):
        return None
    optional = len(arguments.defaults) + sum(map(bool, arguments.kw_defaults)) + sum(bool(op.args) for op in inputs)
    if len(inputs) - optional <= len(call.args) <= len(inputs):
        return None
    return f"takes {len(inputs)} arguments, but gets {len(call.args)}"


def _is_unused(op: Op) -> bool:
    if op.kind in (NodeType.Input, NodeType.Output) or op.hidden or op.body or not op.targets:
        return False
    captured = op.owner.graph.captured
    return not any("." in name or name in captured for name in op.targets) and not any(flow.all_uses(op))


def has_effects(op: Op) -> bool:
    """Whether `op` may do more than compute its result. What is not known to be harmless counts."""
    if op.kind is NodeType.Python or op.mutates or op.role in ("store", "augmented", "raise", "with"):
        return not op.hidden
    if any("." in name for name in op.targets) or op.stem == "assert_node":
        return True
    if any(has_effects(inner) for slot in op.slots for inner in slot.region or ()):
        return True
    if op.layer:
        return _layer_has_effects(op.layer, op.owner.model)
    if op.callee:
        return op.callee.name not in _PURE_BUILTINS
    is_method = op.kind is NodeType.CallFunction
    return is_method and (bool(_EFFECTFUL.search(op.stem)) or not library.may_exist(f"{TENSOR}.{op.stem}"))


def _layer_has_effects(layer: Layer, model: CellModel) -> bool:
    if layer.members:
        return any(_layer_has_effects(op.layer, model) for op in layer.members if op.layer)
    inner = model.workspace.model_of(layer)
    if inner:
        return any(has_effects(op) for op in inner.graph.body.walk())
    dotted = layer.library_name or ""
    if dotted.startswith("math.") or dotted.removeprefix("builtins.") in _PURE_BUILTINS:
        return False
    known = is_mindspore(dotted) or live.is_library(layer.live_type) or live.is_library(layer.instance)
    return not known or any(_EFFECTFUL.search(name) for name in layer.lineage if name not in ("Cell_", "Primitive_"))


def remove_dead_code(graph: Graph, keep: Callable[[Op], bool]) -> list[Op]:
    removed: list[Op] = []
    while True:
        count = len(removed)
        for op in reversed(list(graph.body.walk())):
            empty = op.role in ("if", "for") and all(inner.hidden or inner.parent for inner in list(walk(op))[1:])
            dead = (empty and not any(flow.all_uses(op))) or (_is_unused(op) and not has_effects(op))
            if dead and not op.erased and op.owner.bound is None and not keep(op):
                editing.unlink(op)
                editing.touch(op)
                removed.append(op)
        if len(removed) == count:
            return removed


def inline_arm(arm: Op | None, statement: Op, drop_unreachable: bool) -> None:
    """Put the body of `arm`, or nothing, in place of the `if` that is `statement`."""
    block, journal = statement.owner, editing.journal_of(statement)
    after = statement
    for op in list(arm.body or ()) if arm else ():
        op.owner.unlink(op, journal)
        if not op.hidden:
            block.link(after, op, journal)
            after = op
    editing.unlink(statement)
    editing.erase_operands(statement)
    if after is not statement and not flow.is_reachable(after.next):
        if not drop_unreachable and after.next is not block.tail:
            raise RewriteError("the code after that branch would never run: pass erase_nodes_after_return=True")
        while after.next is not block.tail:
            editing.unlink(after.next)
    editing.touch(statement)


def decided(op: Op) -> bool | None:
    """The outcome of an `if` that tests only constants and plain attributes which no method changes."""
    if op.role != "if" or not isinstance(op.syntax, ast.If) or op.args[0].value is not None:
        return None
    graph, test = op.owner.graph, op.syntax.test
    model, instance = graph.model, graph.model.layer.instance
    for node in ast.walk(test):
        if isinstance(node, ast.expr) and not isinstance(node, _DECIDED_BY):
            return None
        if isinstance(node, ast.Name) and (node.id != graph.receiver or instance is None or model.shared):
            return None
        if isinstance(node, ast.Attribute):
            changes = node.attr in ("training", "requires_grad", "phase") or node.attr in model.assigned
            if changes or dotted_name(node) is None or any(use.stored for use in model.uses_of(node.attr)):
                return None
    try:
        scope = {graph.receiver: instance}
        values = [eval(ast.unparse(node), scope) for node in ast.walk(test) if isinstance(node, ast.Attribute)]
        return None if any(hasattr(value, "asnumpy") for value in values) else bool(eval(ast.unparse(test), scope))
    except Exception:
        return None
