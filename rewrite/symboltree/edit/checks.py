"""Whole-method analyses: lint, dead code, and branches that the constructor has already decided."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable, Iterator

from ...analysis.names import TENSOR, is_mindspore
from ..building.cells import model_of
from ..model import flow, library, objects
from ..model.errors import RewriteError
from ..model.graph import Graph, Op, walk
from ..model.language import dotted_name
from ..model.layers import Layer
from ..model.values import NodeType
from . import statements

# Calls that matter although nobody reads their result.
_EFFECTFUL = re.compile(
    r"assign|scatter(?!_?nd$)|apply|update|inplace|print|summary|dump|status|send|receive|reduce_?scatter|all_?reduce|"
    r"broadcast$|barrier|optimi|adam|sgd|momentum|append|extend|insert|pop|remove|clear|^set|^next$|step|[^_]_$",
    re.IGNORECASE,
)
_PURE_BUILTINS = frozenset("abs bool enumerate float int isinstance len list max min range sum tuple zip".split())
_DECIDED_BY = (ast.Constant, ast.Compare, ast.BoolOp, ast.UnaryOp, ast.Tuple, ast.List, ast.Attribute, ast.Name)


def problems(graph: Graph) -> Iterator[tuple[Op, str]]:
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
        if mismatch := misfit(op):
            yield op, mismatch


def misfit(call: Op) -> str | None:
    """Why the layer or function cannot take the arguments of the call."""
    layer = call.layer
    if (
        layer is None
        or call.callee is None
        or any(slot.keyword in ("*", "**") or slot.expression[:1] == "*" for slot in call.args)
    ):
        return None
    if inner := model_of(layer):
        mismatch = _mismatch(call, inner.graph)
        return mismatch and f"{inner.name}.{inner.entry} {mismatch}"
    keywords = [slot.keyword for slot in call.args if slot.keyword]
    if objects.is_cell(layer.instance):
        try:
            inspect.signature(layer.instance.construct).bind(
                *[None] * (len(call.args) - len(keywords)), **dict.fromkeys(keywords)
            )
        except TypeError as error:
            return f"{layer.type_name} does not take these arguments: {error}"
    elif layer.kind is NodeType.CallCell and layer.library_name:
        unknown = [name for name in keywords if library.is_constructor_only(layer, name)]
        return f"{layer.type_name} takes {unknown[0]!r} when it is made, not when it is called" if unknown else None
    return None


def _mismatch(call: Op, graph: Graph) -> str | None:
    arguments, inputs = graph.function.args, graph.inputs()
    if arguments.vararg or arguments.kwarg or any(slot.keyword in ("*", "**") for slot in call.args):
        return None
    names = [op.targets[0] for op in inputs]
    if unknown := [slot.keyword for slot in call.args if slot.keyword and slot.keyword not in names]:
        return f"has no parameter {unknown[0]!r}"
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
        return _layer_has_effects(op.layer)
    if op.callee:
        return op.callee.name not in _PURE_BUILTINS
    is_method = op.kind is NodeType.CallFunction
    return is_method and (bool(_EFFECTFUL.search(op.stem)) or not library.may_exist(f"{TENSOR}.{op.stem}"))


def _layer_has_effects(layer: Layer) -> bool:
    if layer.members:
        return any(_layer_has_effects(op.layer) for op in layer.members if op.layer)
    inner = model_of(layer)
    if inner:
        return any(has_effects(op) for op in inner.graph.body.walk())
    dotted = layer.library_name or ""
    if dotted.startswith("math.") or dotted.removeprefix("builtins.") in _PURE_BUILTINS:
        return False
    known = is_mindspore(dotted) or objects.is_library(layer.live_type) or objects.is_library(layer.instance)
    return not known or any(_EFFECTFUL.search(name) for name in layer.lineage if name not in ("Cell_", "Primitive_"))


def remove_dead_code(graph: Graph, keep: Callable[[Op], bool]) -> list[Op]:
    removed: list[Op] = []
    while True:
        count = len(removed)
        for op in reversed(list(graph.body.walk())):
            empty = op.role in ("if", "for") and all(inner.hidden or inner.parent for inner in list(walk(op))[1:])
            dead = (empty and not any(flow.all_uses(op))) or (_is_unused(op) and not has_effects(op))
            if dead and not op.erased and op.owner.bound is None and not keep(op):
                statements.unlink(op)
                statements.touch(op)
                removed.append(op)
        if len(removed) == count:
            return removed


def inline_arm(arm: Op | None, statement: Op, drop_unreachable: bool) -> None:
    """Put the body of `arm`, or nothing, in place of the `if` that is `statement`."""
    block, journal = statement.owner, statements.journal_of(statement)
    after = statement
    for op in list(arm.body or ()) if arm else ():
        op.owner.unlink(op, journal)
        if not op.hidden:
            block.link(after, op, journal)
            after = op
    statements.unlink(statement)
    statements.erase_operands(statement)
    if after is not statement and not flow.is_reachable(after.next):
        if not drop_unreachable and after.next is not block.tail:
            raise RewriteError("the code after that branch would never run: pass erase_nodes_after_return=True")
        while after.next is not block.tail:
            statements.unlink(after.next)
    statements.touch(statement)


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
