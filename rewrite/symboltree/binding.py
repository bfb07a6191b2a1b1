"""Fits what a caller describes (values, layers, functions) into one Cell: names, attributes and imports."""

from __future__ import annotations

import ast
import importlib.util
import re
from typing import Any

from . import flow, library, live
from .cells import CellModel
from .errors import RewriteError
from .graph import Graph, Op, Piece, Slot
from .language import is_builtin, is_identifier, literal_code
from .layers import Layer
from .markers import CUSTOMARY, mark_names, marker, substitute
from .modules import Module
from .values import NodeType, ScopedValue, ValueType, naming_value

_BRACKETS = {ValueType.TupleValue: "()", ValueType.ListValue: "[]", ValueType.DictValue: "{}"}


def value_of(slot: Slot) -> ScopedValue:
    if slot.keyword == "*":
        return ScopedValue(ValueType.UnsupportedValue, "", f"*{slot.name}")
    if slot.value is not None:
        return slot.value
    if slot.name is not None:
        return naming_value(slot.name)
    code = "".join(piece if isinstance(piece, str) else "".join(map(str, piece.pieces)) for piece in slot.pieces)
    try:
        return ScopedValue.create_variable_value(ast.literal_eval(f"({code})"))
    except (ValueError, SyntaxError, TypeError):
        return ScopedValue(ValueType.UnsupportedValue, "", code)


def assign(slot: Slot, value: ScopedValue, op: Op) -> None:
    """Make `slot` of the inserted `op` read `value`."""
    if slot.fixed:
        raise RewriteError(f"{op.name!r} reads {slot.name!r} in a place that cannot be edited, such as an f-string")
    graph = op.owner.graph
    journal = graph.model.workspace.journal
    pieces = _pieces(value, graph)
    single = pieces[0] if len(pieces) == 1 and isinstance(pieces[0], Slot) else None
    journal.set(slot, "name", single.name if single else None)
    journal.set(slot, "pieces", [] if single else pieces)
    journal.set(slot, "value", value)
    graph.most_reads.update(read.name for read in slot.reads())


def check_reads(op: Op, slots: list[Slot]) -> None:
    graph = op.owner.graph
    for slot in slots:
        for read in slot.reads():
            name = read.name or ""
            if name in graph.variables and "." not in name and not flow.reaching(op, name, slot.region).definitions:
                raise RewriteError(f"{op.name!r} would read {name!r} before anything has assigned it")


def _pieces(value: ScopedValue, graph: Graph) -> list[Piece]:
    if value.type is ValueType.NamingValue:
        return _name_pieces(str(value), graph)
    if value.type is ValueType.ConstantValue:
        return [literal_code(value.value)]
    if value.type is ValueType.CustomObjValue:
        return _object_pieces(value.value, graph)
    if value.type is ValueType.UnsupportedValue:
        if str(value).startswith("*"):
            return ["*", *_name_pieces(str(value)[1:], graph)]
        raise RewriteError(f"{str(value)!r} cannot be an argument: give a name, a constant or an object")
    wrap = ScopedValue.create_variable_value
    if value.type is ValueType.DictValue:
        items = [[*_pieces(wrap(k), graph), ": ", *_pieces(wrap(v), graph)] for k, v in value.value.items()]
    else:
        items = [_pieces(wrap(item), graph) for item in value.value]
    opening, closing = _BRACKETS[value.type]
    inner = [piece for item in items for piece in (", ", *item)][1:]
    return [opening, *inner, ",)" if len(items) == 1 and closing == ")" else closing]


def _name_pieces(dotted: str, graph: Graph) -> list[Piece]:
    if not all(map(is_identifier, dotted.split("."))):
        raise ValueError(f"{dotted!r} is not a name; for a constant use ScopedValue.create_variable_value")
    root, dot, rest = dotted.partition(".")
    model = graph.model
    if root in ("self", graph.receiver):
        attribute = rest.partition(".")[0]
        if rest and not model.has_attribute(attribute) and model.workspace.lacks(model, attribute):
            raise RewriteError(f"{model.name} has no attribute {attribute!r}")
        return [Slot(graph.receiver + dot + rest)]
    if root in graph.variables:
        return [Slot(root), dot + rest] if rest else [Slot(root)]
    if _is_visible(root, graph):
        return [Slot(dotted)]
    if root in CUSTOMARY and rest:
        return [marker(f"{CUSTOMARY[root]}.{rest}")]
    raise RewriteError(f"{root!r} is not defined in {model.name}.{graph.function.name}")


def _is_visible(name: str, graph: Graph) -> bool:
    model = graph.model
    bound = graph.module.binds(name) if model.layer.instance is None else name in model.namespace(graph)
    return bound or is_builtin(name)


def _object_pieces(value: Any, graph: Graph) -> list[Piece]:
    model = graph.model
    if live.public_name(value):
        return [model.workspace.symbol(value)]
    own = live.fields(model.layer.instance)
    attribute = next((name for name, field in own.items() if field is value and is_identifier(name)), None)
    if attribute is None:
        stem = "weight" if live.is_parameter(value) else type(value).__name__.lower()
        attribute = new_attribute(model, stem, Layer(NodeType.Unknown, live.lineage(type(value)), value, new=True))
    return [Slot(f"{graph.receiver}.{attribute}")]


def new_attribute(model: CellModel, stem: str, layer: Layer) -> str:
    """Store `layer` under `stem`, or under a similar name if code still needs what has that name."""
    name, count = stem, 0
    if not _is_abandoned(model, stem):
        while model.has_attribute(name) or model.workspace.is_reserved(name):
            count += 1
            name = f"{stem}_{count}"
    model.workspace.journal.put(model.assigned, name, layer)
    return name


def reclaim_attribute(model: CellModel, name: str, layer: Layer) -> None:
    """Once the last call of `name` is replaced too, its unnamed successor needs the stand-in `name_1` no longer."""
    stand_in = next((key for key, held in model.assigned.items() if held is layer), "")
    if not re.fullmatch(rf"{name}_\d+", stand_in) or any(op.stem for op in layer.callers):
        return
    if _is_abandoned(model, name):
        journal = model.workspace.journal
        journal.drop(model.assigned, stand_in)
        journal.put(model.assigned, name, layer)
        for graph in model.graphs.values():
            old, new = (f"{graph.receiver}.{attribute}" for attribute in (stand_in, name))
            for slot in (slot for op in graph.body.walk() for slot in op.reads()):
                if slot.name and f"{slot.name}.".startswith(f"{old}."):
                    journal.set(slot, "name", new + slot.name[len(old) :])


def _is_abandoned(model: CellModel, name: str) -> bool:
    return (name in model.assigned or name in model.called) and not model.is_read(name)


def localise(code: str, model: CellModel, borrowed: dict[str, Layer], in_method: Graph | None = None) -> str:
    """`code` with markers for the names that need an import or stand for a borrowed layer."""
    owner = in_method.owner if in_method else model.home
    local = set() if in_method else owner.constructor_names

    def meaning(root: str, dotted: str) -> str | None:
        if root in borrowed:
            return f"@{root}"
        full = owner.module.meaning_of(dotted) or (root in CUSTOMARY and CUSTOMARY[root] + dotted[len(root) :])
        if isinstance(full, str) and not (root in local or model.workspace.is_live or library.may_exist(full)):
            raise RewriteError(f"MindSpore has no {dotted}")
        shadowed = in_method is not None and root in in_method.variables
        if not shadowed and (root in local or root == "self" or owner.module.binds(root) or is_builtin(root)):
            return None
        if root in CUSTOMARY:
            return CUSTOMARY[root]
        if f"{root}." in code and (_is_in_project(root, code, owner.module) or _is_installed(root)):
            return root
        raise RewriteError(
            f"{root!r} in {code!r} is not defined in {owner.module.label}; to have it imported, name its module too"
        )

    return mark_names(code, meaning)


def _is_in_project(root: str, code: str, module: Module) -> bool:
    packages = re.findall(rf"\b{root}(?:\.\w+)*(?=\.\w)", code)
    return any(module.set.find_file(module.path, name) for name in (root, *packages))


def _is_installed(name: str) -> bool:
    try:
        return importlib.util.find_spec(name) is not None
    except ValueError:
        return True


def evaluate(code: str, model: CellModel, borrowed: dict[str, Layer]) -> Any:
    """Run localised `code` for a live Cell."""
    names = {**model.namespace(model.graph), "self": model.layer.instance}
    constructor = getattr(type(model.layer.instance).__init__, "__globals__", {})

    def spell(dotted: str) -> str:
        name = f"_value_{len(names)}"
        names[name] = borrowed[dotted[1:]].instance if dotted.startswith("@") else model.workspace.lookup(dotted)
        return name

    try:
        text = substitute(code, spell)
        return eval(f"({text})", {**constructor, **names})
    except Exception as error:
        shown = substitute(code, lambda dotted: dotted.lstrip("@"))
        raise RewriteError(f"{shown} failed: {type(error).__name__}: {error}") from error
