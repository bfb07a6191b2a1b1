"""One Cell of a network: the graphs of its methods and the layers that it holds."""

from __future__ import annotations

import ast
import inspect
import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import flow, live
from .builder import build_graph
from .graph import Graph, Names, Op
from .language import dotted_name
from .layers import CELL_KINDS, CELL_LIST, FIELDS, ITSELF, SEQUENTIAL, Layer, Members, Repeated, members_below
from .modules import ClassSource
from .sites import called_layer, read_layers
from .usage import ANY_ATTRIBUTE, AttributeUse
from .values import NodeType

if TYPE_CHECKING:
    from .workspace import Workspace


class CellModel:
    def __init__(self, workspace: Workspace, layer: Layer, classes: list[ClassSource]) -> None:
        self.workspace, self.layer, self.classes = workspace, layer, classes
        self.parent = layer.holder
        self.shared = False  # edits go to the class, and so to all its instances
        self.superseded = False
        self.edited = False  # here or anywhere below
        self.assigned: dict[str, Layer] = {}  # attributes that edits add or take over
        self.names = Names()
        self.by_name: dict[str, Op] = {}
        self.entry = "construct" if layer.instance is None else live.entry_method(layer.instance)
        self.graphs: dict[str, Graph] = {}
        self.attributes = self.declared if layer.instance is None else workspace.live_attributes(layer)
        self._read_methods()
        calls = [op for graph in self.graphs.values() for op in graph.body.walk() if op.callee]
        for op in calls:
            self._classify(op)
        self.called = {attribute for op in calls if (attribute := self.attribute_called(op))}
        self.held = Members(self, None, self._held_layers(), fluid=False)
        for attribute, held in self.attributes.items():
            self.adopt(held, self.uses_of(attribute))
        self._name_nodes()

    @cached_property
    def declared(self) -> dict[str, Layer]:
        """The layers as the source of the constructors shows them."""
        return read_layers(self.workspace, self.classes, [model.classes[0] for model in self.ancestors()])

    @property
    def graph(self) -> Graph:
        return self.graphs[self.entry]

    @property
    def home(self) -> ClassSource:
        """The class whose constructor gets the new layers: never a base of the class that calls them."""
        return next(
            (owner for owner in self.classes if owner.methods.keys() & {"__init__", self.entry}), self.classes[0]
        )

    @property
    def name(self) -> str:
        return self.layer.type_name

    def ancestors(self) -> Iterator[CellModel]:
        model = self.parent
        while model:
            yield model
            model = model.parent

    def method(self, name: str) -> tuple[ClassSource, ast.FunctionDef] | None:
        return next(((owner, owner.methods[name]) for owner in self.classes if name in owner.methods), None)

    def _read_methods(self) -> None:
        """Build a graph for the entry method, and for each method that it or an enclosing Cell may call."""
        from_outside = [use.name for model in self.ancestors() for use in model.foreign_uses()]
        stored = [use.name for owner in self.classes for use in owner.uses if use.own and use.depth and not use.stored]
        pending = [self.entry, *from_outside, *stored]
        for name in pending:
            found = self.method(name)
            if found and name not in self.graphs and (name == self.entry or _is_plain_method(found[1])):
                graph = self.graphs[name] = Graph(self, *found)
                build_graph(graph)
                pending += [use.name for use in found[0].uses if use.own and use.method == name]

    def foreign_uses(self) -> list[AttributeUse]:
        return [use for owner in self.classes for use in owner.foreign_uses]

    def uses_of(self, attribute: str) -> list[AttributeUse]:
        """The original mentions that may be of this Cell's `attribute`, outside its constructor."""
        own = [use for owner in self.classes for use in owner.uses_of(attribute) if use.own]
        own += [use for owner in self.classes for use in owner.uses_of(ANY_ATTRIBUTE)]
        foreign = [use for model in self.ancestors() for owner in model.classes for use in owner.uses_of(attribute)]
        return [use for use in own if use.method != "__init__"] + [use for use in foreign if not use.own]

    def is_read(self, attribute: str) -> bool:
        """Whether any code but the constructor still needs `attribute`."""
        layer = self.assigned.get(attribute)
        if layer and any(
            not op.erased and op.callee and self.attribute_called(op) == attribute for op in layer.callers
        ):
            return True
        for use in self.uses_of(attribute):
            if not use.own or use.name == ANY_ATTRIBUTE or use.method not in self.graphs or use.stored:
                return True
        for graph in self.graphs.values():
            wanted = f"{graph.receiver}.{attribute}."
            for op in graph.body.walk():
                if any(f"{slot.name}.".startswith(wanted) for slot in op.reads()):
                    return True
                if op.stem == "getattr" and any(attribute in str(slot.pieces) for slot in op.args):
                    return True
        return False

    def has_attribute(self, name: str) -> bool:
        if name in self.assigned or name in self.attributes or self.method(name):
            return True
        if self.layer.instance is not None:
            return hasattr(self.layer.instance, name)
        return any(owner.declares(name) for owner in self.classes)

    def current(self, attribute: str) -> Layer | None:
        return self.assigned.get(attribute) or self.attributes.get(attribute)

    def dropped(self) -> list[str]:
        """The attributes that were called before the edits and that nothing needs any more."""
        if not any(graph.edited for graph in self.graphs.values()):
            return []
        candidates = [name for name in self.attributes if name in self.called and name not in self.assigned]
        return [name for name in candidates if not self.is_read(name)]

    def added(self) -> dict[str, Layer]:
        return {name: layer for name, layer in self.assigned.items() if self.is_read(name)}

    def attribute_called(self, op: Op) -> str | None:
        receiver, _, attribute = ((op.callee.name if op.callee else None) or "").partition(".")
        return attribute if receiver == op.owner.graph.receiver and attribute and "." not in attribute else None

    def _classify(self, op: Op) -> None:
        assert op.callee is not None and isinstance(op.syntax, ast.Call)
        graph = op.owner.graph
        receiver, *path = (op.callee.name or "").split(".")
        if receiver == graph.receiver and path:
            op.layer = self.attributes.get(path[0])
            if len(path) > 1 and self.layer.instance is not None:
                op.layer = self.workspace.live_layer(_follow(self.layer.instance, path))
            elif len(path) > 1:
                op.layer = None
        elif self._calls_member(op):
            op.kind = NodeType.CallCell
        elif self.layer.instance is None:
            op.layer = called_layer(self.workspace, graph.owner, op.syntax)
        else:
            op.layer = self._called_global(op.syntax.func, graph)
        if op.layer and op.layer.kind is not NodeType.Unknown:
            op.kind = op.layer.kind

    def _calls_member(self, op: Op) -> bool:
        """Whether `op` calls some member of a container, as in `self.cells[i](x)` or a loop over `self.cells`."""
        assert isinstance(op.syntax, ast.Call)
        source: ast.AST | None = op.syntax.func
        if isinstance(source, ast.Name):
            found = flow.reaching(op, source.id).only
            source = found and (getattr(found.op.syntax, "iter", None) or found.op.syntax)
        elif not isinstance(source, ast.Subscript):
            return False
        names = (dotted_name(node) or "" for node in (ast.walk(source) if source else ()))
        layers = (self.attributes.get(name.removeprefix(op.owner.graph.receiver + ".")) for name in names)
        return any(layer and layer.kind is NodeType.CellContainer for layer in layers)

    def _called_global(self, function: ast.expr, graph: Graph) -> Layer | None:
        made_here = isinstance(function, ast.Call)
        root, *path = (dotted_name(function.func if made_here else function) or "").split(".")
        value = None if root in graph.variables else _follow(self.namespace(graph).get(root), path)
        if made_here and isinstance(value, type):
            kind = NodeType.CallPrimitive if live.library_base(value, "Primitive") else NodeType.CallCell
            return Layer(kind, live.lineage(value), live_type=value)
        if value is None or made_here:
            return None
        return Layer(NodeType.CallFunction, (getattr(value, "__name__", type(value).__name__),), value)

    def function(self, graph: Graph) -> Any:
        """The live function of a method, without its decorators."""
        name = graph.function.name
        return inspect.unwrap(getattr(type(self.layer.instance), _mangled(name, graph.owner.name)))

    def namespace(self, graph: Graph) -> dict[str, Any]:
        """The names that a live method sees beyond its own."""
        function = self.function(graph)
        if not function.__closure__:
            return function.__globals__
        return {**function.__globals__, **closure_of(function)}

    def _held_layers(self) -> dict[Any, Layer]:
        """The layers that no call names, so that they too can be found, replaced and followed."""

        def leaves(layer: Layer) -> set[Layer]:
            nested = layer.kind is NodeType.CellContainer
            return {leaf for child in layer.children.values() for leaf in leaves(child)} if nested else {layer}

        uses = {name: self.uses_of(name) for name, layer in self.attributes.items() if layer.kind in CELL_KINDS}
        in_use = {leaf for name in uses if uses[name] or name == ITSELF for leaf in leaves(self.attributes[name])}
        held = {}
        for name, found in uses.items():
            layer = self.attributes[name]
            second_name = not found and name != ITSELF and leaves(layer) <= in_use
            only_its_fields = found and layer.kind is NodeType.CallCell and all(use.field for use in found)
            if not (name in self.called or second_name or only_its_fields):
                held[name] = layer
        return held

    def adopt(self, layer: Layer, uses: list[AttributeUse], level: int = 0) -> None:
        """Take charge of `layer` and its members, unless another Cell that shares it already has."""
        if layer.holder:
            return
        layer.holder = self
        if layer.flavour:
            deepest = max((use.depth for use in uses if not use.chained), default=0)
            if layer is self.attributes.get(ITSELF):
                deepest = math.inf
            iterated = level == 0 and bool(uses) and all(use.chained for use in uses)
            fluid = (layer.flavour == SEQUENTIAL and deepest <= level) or (layer.flavour == CELL_LIST and iterated)
            fluid = fluid and not any(isinstance(key, Repeated) for key in layer.children)
            layer.members = Members(self, layer, layer.children, fluid)
            entered = layer.flavour != SEQUENTIAL or any(use.depth > level for use in uses)
            layer.members.looked_into = entered and layer.flavour != FIELDS
            for key, child in layer.children.items():
                child.in_loop = layer.in_loop or isinstance(key, Repeated)
                self.adopt(child, [] if layer.flavour == FIELDS else uses, level + 1)

    def _name_nodes(self) -> None:
        ops = [op for op in self.walk() if op.owner.model is self]
        # An attribute's first call keeps the attribute's name, even if `conv` is called twice before `conv_1`.
        first = {op.stem: op for op in reversed(ops) if op.stem in self.attributes and op.layer}
        for op in [*first.values(), *(op for op in ops if first.get(op.stem) is not op)]:
            op.name = self.names.fresh(op.stem)
            self.by_name[op.name] = op

    def walk(self) -> Iterator[Op]:
        """All the nodes of this Cell, in source order: methods, then held layers, each with its members."""
        seen: set[Members] = set()
        for block in [*(graph.body for graph in self.graphs.values()), self.held]:
            for op in block.walk():
                if not op.hidden:
                    yield op
                    yield from members_below(op, seen)


def closure_of(function: Any) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # never assigned
            continue
    return found


def _mangled(name: str, class_name: str) -> str:
    return f"_{class_name.lstrip('_')}{name}" if name.startswith("__") and not name.endswith("__") else name


def _follow(value: Any, path: list[str]) -> Any:
    for name in path:
        value = getattr(value, name, None)
    return value


def _is_plain_method(function: ast.FunctionDef) -> bool:
    """Private, special, static and property methods are left as they are."""
    decorators = {(dotted_name(node) or "").rpartition(".")[2] for node in function.decorator_list}
    special = decorators & {"property", "cached_property", "setter", "staticmethod", "classmethod"}
    return not (special or function.name.startswith("__") or function.name == "construct")
