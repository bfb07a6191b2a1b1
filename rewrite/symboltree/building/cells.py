"""Opens a Cell: builds the graphs of its methods, and ties each call to the layer that it runs."""

from __future__ import annotations

import ast
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..model import flow, objects
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Graph, Op
from ..model.language import dotted_name
from ..model.layers import CELL_KINDS, ITSELF, Layer
from ..model.members import Members
from ..model.network import NetworkModel
from ..model.values import NodeType
from .declarations import DeclarationReader, function_layer
from .live_layers import live_attributes, live_layer
from .locating import Locator
from .statements import build_graph


@contextmanager
def without_collection() -> Iterator[None]:
    """Syntax trees hold no garbage, but making them sets off full collections, each longer than most parses."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def model_of(layer: Layer | None) -> CellModel | None:
    """The Cell behind a Tree layer, which is opened when it is first asked for."""
    if layer is None or layer.kind is not NodeType.Tree or layer.holder is None:
        return layer.model if layer else None
    network = layer.holder.network
    shared = network.shared.get(layer.definition or type(layer.instance))
    return shared or layer.model or open_cell(network, layer)


@without_collection()
def open_cell(network: NetworkModel, layer: Layer) -> CellModel:
    classes = layer.definition.chain if layer.definition else network.service(Locator).classes(type(layer.instance))
    model = layer.model = CellModel(network, layer, classes)
    if layer.instance is None:
        reader = DeclarationReader(network, [*classes, *(around.classes[0] for around in model.ancestors())])
        model.attributes = reader.attributes(classes, layer.calls if model.parent else None)
    else:
        model.attributes = live_attributes(network, layer.instance)
    _read_methods(model)
    calls = [op for graph in model.graphs.values() for op in graph.body.walk() if op.callee]
    for op in calls:
        _classify(model, op)
    model.called = {attribute for op in calls if (attribute := model.attribute_called(op))}
    model.held = Members(model, None, _held_layers(model), fluid=False)
    for attribute, held in model.attributes.items():
        model.adopt(held, model.uses_of(attribute))
    _name_nodes(model)
    return model


def all_layers(network: NetworkModel) -> list[Layer]:
    """Every layer that the network holds or held."""
    found = [network.root.layer]
    seen = set(found)
    for layer in found:
        below = [*layer.children.values(), *(op.layer for op in layer.members or () if op.layer)]
        if model := model_of(layer):
            below += [
                *model.attributes.values(),
                *model.assigned.values(),
                *(op.layer for op in model.held if op.layer),
            ]
        for child in below:
            if child not in seen:
                seen.add(child)
                found.append(child)
    return found


def share(model: CellModel) -> CellModel:
    """From now on, let `model` stand for every instance of its class."""
    network, key = model.network, model.layer.definition or type(model.layer.instance)
    if key in network.shared:
        return network.shared[key]
    built = dict.fromkeys(layer.model for layer in all_layers(network) if layer.model)
    others = [each for each in built if each is not model and each.classes[0] is model.classes[0]]
    if any(each.edited for each in [model, *others]):
        raise RewriteError(f"an instance of {model.name} has edits of its own: share the class before editing it")
    if network.root in others or any(
        model in [each, *each.ancestors()] or each in model.ancestors() for each in others
    ):
        raise RewriteError(f"{model.name} contains itself, so it cannot be edited as a class from here")
    for each in others:
        network.journal.set(each, "superseded", True)
    network.journal.set(model, "shared", True)
    network.journal.put(network.shared, key, model)
    return model


def _read_methods(model: CellModel) -> None:
    """Build a graph for the entry method, and for each method that it or an enclosing Cell may call."""
    from_outside = [use.name for around in model.ancestors() for use in around.foreign_uses()]
    stored = [use.name for owner in model.classes for use in owner.uses if use.own and use.depth and not use.stored]
    pending = [model.entry, *from_outside, *stored]
    for name in pending:
        found = model.method(name)
        if found and name not in model.graphs and (name == model.entry or _is_plain_method(found[1])):
            graph = model.graphs[name] = Graph(model, *found)
            build_graph(graph)
            pending += [use.name for use in found[0].uses if use.own and use.method == name]


def _classify(model: CellModel, op: Op) -> None:
    assert op.callee is not None and isinstance(op.syntax, ast.Call)
    graph = op.owner.graph
    receiver, *path = (op.callee.name or "").split(".")
    if receiver == graph.receiver and path:
        op.layer = model.attributes.get(path[0])
        if len(path) > 1 and model.layer.instance is not None:
            op.layer = live_layer(model.network, _follow(model.layer.instance, path))
        elif len(path) > 1:
            op.layer = None
    elif _calls_member(model, op):
        op.kind = NodeType.CallCell
    elif model.layer.instance is None:
        op.layer = _declared_callee(model.network, op.syntax.func)
    else:
        op.layer = _called_global(model, op.syntax.func, graph)
    if op.layer and op.layer.kind is not NodeType.Unknown:
        op.kind = op.layer.kind


def _calls_member(model: CellModel, op: Op) -> bool:
    """Whether `op` calls some member of a container, as in `self.cells[i](x)` or a loop over `self.cells`."""
    assert isinstance(op.syntax, ast.Call)
    source: ast.AST | None = op.syntax.func
    if isinstance(source, ast.Name):
        found = flow.reaching(op, source.id).only
        source = found and (getattr(found.op.syntax, "iter", None) or found.op.syntax)
    elif not isinstance(source, ast.Subscript):
        return False
    names = (dotted_name(node) or "" for node in (ast.walk(source) if source else ()))
    layers = (model.attributes.get(name.removeprefix(op.owner.graph.receiver + ".")) for name in names)
    return any(layer and layer.kind is NodeType.CellContainer for layer in layers)


def _declared_callee(network: NetworkModel, function: ast.expr) -> Layer | None:
    symbols = network.sources.analysis.symbols
    if not isinstance(function, ast.Call):
        return function_layer(symbols.value(function))
    layer = DeclarationReader(network).instance_of(symbols.value(function.func))
    return layer if layer and layer.kind in (NodeType.CallCell, NodeType.CallPrimitive) else None


def _called_global(model: CellModel, function: ast.expr, graph: Graph) -> Layer | None:
    made_here = isinstance(function, ast.Call)
    root, *path = (dotted_name(function.func if made_here else function) or "").split(".")
    value = None if root in graph.variables else _follow(model.namespace(graph).get(root), path)
    if made_here and isinstance(value, type):
        kind = NodeType.CallPrimitive if objects.library_base(value, "Primitive") else NodeType.CallCell
        return Layer(kind, objects.lineage(value), live_type=value)
    if value is None or made_here:
        return None
    return Layer(NodeType.CallFunction, (getattr(value, "__name__", type(value).__name__),), value)


def _held_layers(model: CellModel) -> dict[Any, Layer]:
    """The layers that no call names, so that they too can be found, replaced and followed."""

    def leaves(layer: Layer) -> set[Layer]:
        nested = layer.kind is NodeType.CellContainer
        return {leaf for child in layer.children.values() for leaf in leaves(child)} if nested else {layer}

    uses = {name: model.uses_of(name) for name, layer in model.attributes.items() if layer.kind in CELL_KINDS}
    in_use = {leaf for name in uses if uses[name] or name == ITSELF for leaf in leaves(model.attributes[name])}
    held = {}
    for name, found in uses.items():
        layer = model.attributes[name]
        second_name = not found and name != ITSELF and leaves(layer) <= in_use
        only_its_fields = found and layer.kind is NodeType.CallCell and all(use.field for use in found)
        if not (name in model.called or second_name or only_its_fields):
            held[name] = layer
    return held


def _name_nodes(model: CellModel) -> None:
    ops = [op for op in model.walk() if op.owner.model is model]
    # An attribute's first call keeps the attribute's name, even if `conv` is called twice before `conv_1`.
    first = {op.stem: op for op in reversed(ops) if op.stem in model.attributes and op.layer}
    for op in [*first.values(), *(op for op in ops if first.get(op.stem) is not op)]:
        op.name = model.names.fresh(op.stem)
        model.by_name[op.name] = op


def _follow(value: Any, path: list[str]) -> Any:
    for name in path:
        value = getattr(value, name, None)
    return value


def _is_plain_method(function: ast.FunctionDef) -> bool:
    """Private, special, static and property methods are left as they are."""
    decorators = {(dotted_name(node) or "").rpartition(".")[2] for node in function.decorator_list}
    special = decorators & {"property", "cached_property", "setter", "staticmethod", "classmethod"}
    return not (special or function.name.startswith("__") or function.name == "construct")
