"""Fits the values that a caller gives into a method: as variables, constants or new attributes of the Cell."""

from __future__ import annotations

import ast
import re
from typing import Any

from ..model import flow, objects
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Graph, Op, Slot
from ..model.language import is_builtin, is_identifier, literal_code
from ..model.layers import Layer
from ..model.markers import CUSTOMARY, PART, marker, substitute
from ..model.values import NodeType, ScopedValue, ValueType, naming_value

_BRACKETS = {ValueType.TupleValue: "()", ValueType.ListValue: "[]", ValueType.DictValue: "{}"}


def value_of(slot: Slot) -> ScopedValue:
    if slot.keyword == "*":
        return ScopedValue(ValueType.UnsupportedValue, "", f"*{slot.name}")
    if slot.value is not None:
        return slot.value
    if slot.name is not None:
        return naming_value(slot.name)
    code = substitute(slot.expression, lambda key: slot.parts[int(key[1:])].name or key if key[0] == PART else key)
    try:
        return ScopedValue.create_variable_value(ast.literal_eval(f"({code})"))
    except (ValueError, SyntaxError, TypeError):
        return ScopedValue(ValueType.UnsupportedValue, "", code)


def assign(slot: Slot, value: ScopedValue, op: Op) -> None:
    """Make `slot` of the inserted `op` read `value`."""
    if slot.fixed:
        raise RewriteError(f"{op.name!r} reads {slot.name!r} in a place that cannot be edited, such as an f-string")
    graph = op.owner.graph
    journal = graph.model.network.journal
    parts: list[Slot] = []
    code = _code(value, graph, parts)
    is_name = code == marker(f"{PART}0")
    journal.set(slot, "name", parts[0].name if is_name else None)
    journal.set(slot, "code", None if is_name else code)
    journal.set(slot, "parts", [] if is_name else parts)
    journal.set(slot, "value", value)
    graph.most_reads.update(read.name for read in slot.reads())


def check_reads(op: Op, slots: list[Slot]) -> None:
    graph = op.owner.graph
    for slot in slots:
        for read in slot.reads():
            name = read.name or ""
            if name in graph.variables and "." not in name and not flow.reaching(op, name, slot.region).definitions:
                raise RewriteError(f"{op.name!r} would read {name!r} before anything has assigned it")


def _code(value: ScopedValue, graph: Graph, parts: list[Slot]) -> str:
    """The code for a value. Each variable that it reads is added to `parts`."""
    if value.type is ValueType.NamingValue:
        return _name_code(str(value), graph, parts)
    if value.type is ValueType.ConstantValue:
        return literal_code(value.value)
    if value.type is ValueType.CustomObjValue:
        return _object_code(value.value, graph, parts)
    if value.type is ValueType.UnsupportedValue:
        if str(value).startswith("*"):
            return "*" + _name_code(str(value)[1:], graph, parts)
        raise RewriteError(f"{str(value)!r} cannot be an argument: give a name, a constant or an object")

    def item(given: Any) -> str:
        return _code(ScopedValue.create_variable_value(given), graph, parts)

    is_dict = value.type is ValueType.DictValue
    items = [f"{item(k)}: {item(v)}" for k, v in value.value.items()] if is_dict else list(map(item, value.value))
    opening, closing = _BRACKETS[value.type]
    return opening + ", ".join(items) + (",)" if len(items) == 1 and closing == ")" else closing)


def _part(name: str, parts: list[Slot]) -> str:
    parts.append(Slot(name))
    return marker(f"{PART}{len(parts) - 1}")


def _name_code(dotted: str, graph: Graph, parts: list[Slot]) -> str:
    if not all(map(is_identifier, dotted.split("."))):
        raise ValueError(f"{dotted!r} is not a name; for a constant use ScopedValue.create_variable_value")
    root, dot, rest = dotted.partition(".")
    model = graph.model
    if root in ("self", graph.receiver):
        attribute = rest.partition(".")[0]
        if rest and model.lacks(attribute):
            raise RewriteError(f"{model.name} has no attribute {attribute!r}")
        return _part(graph.receiver + dot + rest, parts)
    if root in graph.variables:
        return _part(root, parts) + dot + rest
    if _is_visible(root, graph):
        return _part(dotted, parts)
    if root in CUSTOMARY and rest:
        return marker(f"{CUSTOMARY[root]}.{rest}")
    raise RewriteError(f"{root!r} is not defined in {model.name}.{graph.function.name}")


def _is_visible(name: str, graph: Graph) -> bool:
    model = graph.model
    bound = graph.module.binds(name) if model.layer.instance is None else name in model.namespace(graph)
    return bound or is_builtin(name)


def _object_code(value: Any, graph: Graph, parts: list[Slot]) -> str:
    model = graph.model
    if objects.public_name(value):
        return model.network.symbol(value)
    own = objects.fields(model.layer.instance)
    attribute = next((name for name, field in own.items() if field is value and is_identifier(name)), None)
    if attribute is None:
        stem = "weight" if objects.is_parameter(value) else type(value).__name__.lower()
        attribute = new_attribute(model, stem, Layer(NodeType.Unknown, objects.lineage(type(value)), value, new=True))
    return _part(f"{graph.receiver}.{attribute}", parts)


def new_attribute(model: CellModel, stem: str, layer: Layer) -> str:
    """Store `layer` under `stem`, or under a similar name if code still needs what has that name."""
    name, count = stem, 0
    if not _is_abandoned(model, stem):
        while model.has_attribute(name) or model.network.is_reserved(name):
            count += 1
            name = f"{stem}_{count}"
    model.network.journal.put(model.assigned, name, layer)
    return name


def reclaim_attribute(model: CellModel, name: str, layer: Layer) -> None:
    """Once the last call of `name` is replaced too, its unnamed successor needs the stand-in `name_1` no longer."""
    stand_in = next((key for key, held in model.assigned.items() if held is layer), "")
    if not re.fullmatch(rf"{name}_\d+", stand_in) or any(op.stem for op in layer.callers):
        return
    if _is_abandoned(model, name):
        journal = model.network.journal
        journal.drop(model.assigned, stand_in)
        journal.put(model.assigned, name, layer)
        for graph in model.graphs.values():
            old, new = (f"{graph.receiver}.{attribute}" for attribute in (stand_in, name))
            for slot in (slot for op in graph.body.walk() for slot in op.reads()):
                if slot.name and f"{slot.name}.".startswith(f"{old}."):
                    journal.set(slot, "name", new + slot.name[len(old) :])


def _is_abandoned(model: CellModel, name: str) -> bool:
    return (name in model.assigned or name in model.called) and not model.is_read(name, counting_tests=False)
