"""One Cell of a network: the graphs of its methods and the layers that it holds."""

from __future__ import annotations

import ast
import inspect
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from . import objects
from .graph import Graph, NamePool, Op
from .layers import CHOICE, FIELDS, ITSELF, Layer, Repeated
from .members import Members, members_below
from .network import NetworkModel
from .objects import CELL_LIST, SEQUENTIAL
from .sources import ClassSource
from .usage import ANY_ATTRIBUTE, AttributeUse

_TESTS = ("compare_is", "compare_isnot")


class CellModel:
    def __init__(self, network: NetworkModel, layer: Layer, classes: list[ClassSource]) -> None:
        self.network, self.layer, self.classes = network, layer, classes
        self.parent = layer.holder
        self.shared = False  # edits go to the class, and so to all its instances
        self.superseded = False
        self.edited = False  # here or anywhere below
        self.assigned: dict[str, Layer] = {}  # attributes that edits add or take over
        self.names = NamePool()
        self.by_name: dict[str, Op] = {}
        self.entry = "construct" if layer.instance is None else objects.entry_method(layer.instance)
        self.graphs: dict[str, Graph] = {}
        self.attributes: dict[str, Layer] = {}  # as they were before any edit
        self.called: set[str] = set()  # the attributes that the methods called before any edit
        self.held = Members(self, None, {}, fluid=False)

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

    @cached_property
    def constructing_methods(self) -> list[str]:
        """The constructor, and the methods that it may call."""
        found = ["__init__"]
        for method in found:
            names = (use.name for owner in self.classes for use in owner.uses if use.own and use.method == method)
            found += [name for name in dict.fromkeys(names) if name not in found and self.method(name)]
        return found

    def is_entered_while_built(self, attribute: str) -> bool:
        """Whether the constructor of an enclosing Cell may reach into what `attribute` holds."""
        return any(
            not use.own and use.depth and use.method in model.constructing_methods
            for model in self.ancestors()
            for owner in model.classes
            for use in owner.uses_of(attribute)
        )

    def foreign_uses(self) -> list[AttributeUse]:
        return [use for owner in self.classes for use in owner.foreign_uses]

    def uses_of(self, attribute: str) -> list[AttributeUse]:
        """The original mentions that may be of this Cell's `attribute`, outside its constructor."""
        own = [use for owner in self.classes for use in owner.uses_of(attribute) if use.own]
        own += [use for owner in self.classes for use in owner.uses_of(ANY_ATTRIBUTE)]
        foreign = [use for model in self.ancestors() for owner in model.classes for use in owner.uses_of(attribute)]
        return [use for use in own if use.method != "__init__"] + [use for use in foreign if not use.own]

    def is_read(self, attribute: str, counting_tests: bool = True) -> bool:
        """Whether any code but the constructor still needs `attribute`, if only to ask whether it is there."""
        layer = self.assigned.get(attribute)
        if layer and any(
            not op.erased and op.callee and self.attribute_called(op) == attribute for op in layer.callers
        ):
            return True
        for use in self.uses_of(attribute):
            if use.tested and not counting_tests:
                continue
            if not use.own or use.name == ANY_ATTRIBUTE or use.method not in self.graphs or use.stored:
                return True
        for graph in self.graphs.values():
            wanted = f"{graph.receiver}.{attribute}."
            for op in graph.body.walk():
                is_test = not counting_tests and (op.role == "if" or op.stem in _TESTS)
                reads = (f"{slot.name}." for slot in op.reads())
                if any(read.startswith(wanted) and not (is_test and read == wanted) for read in reads):
                    return True
                if op.stem == "getattr" and any(attribute in slot.expression for slot in op.args):
                    return True
        return False

    def has_attribute(self, name: str) -> bool:
        if name in self.assigned or name in self.attributes or self.method(name):
            return True
        if self.layer.instance is not None:
            return hasattr(self.layer.instance, name)
        return any(owner.declares(name) for owner in self.classes)

    def lacks(self, name: str) -> bool:
        """Whether it is certain that the Cell has no such attribute."""
        is_open = not self.network.is_live and any(owner.has_open_attributes for owner in self.classes)
        return not (self.has_attribute(name) or is_open or self.network.is_reserved(name))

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

    def changed_attributes(self) -> dict[str, list[Layer] | None]:
        """What edits have put under each attribute; None for one that is gone."""
        found: dict[str, list[Layer] | None] = {name: [layer] for name, layer in self.added().items()}
        for name, layers in self.held.changes().items():
            found[name] = layers if layers or self.uses_of(name) else None
        found.update(dict.fromkeys(self.dropped()))
        return {name: layers for name, layers in found.items() if layers != [self.attributes.get(name)]}

    def attribute_called(self, op: Op) -> str | None:
        receiver, _, attribute = ((op.callee.name if op.callee else None) or "").partition(".")
        return attribute if receiver == op.owner.graph.receiver and attribute and "." not in attribute else None

    def function(self, graph: Graph) -> Any:
        """The live function of a method, without its decorators."""
        name = graph.function.name
        return inspect.unwrap(getattr(type(self.layer.instance), mangled(name, graph.owner.name)))

    def namespace(self, graph: Graph) -> dict[str, Any]:
        """The names that a live method sees beyond its own."""
        function = self.function(graph)
        if not function.__closure__:
            return function.__globals__
        return {**function.__globals__, **objects.closure_of(function)}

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
            layer.members.looked_into = entered and layer.flavour not in (FIELDS, CHOICE)
            for child in layer.children.values():
                self.adopt(child, [] if layer.flavour == FIELDS else uses, level + (layer.flavour != CHOICE))

    def walk(self) -> Iterator[Op]:
        """All the nodes of this Cell, in source order: methods, then held layers, each with its members."""
        seen: set[Members] = set()
        for block in [*(graph.body for graph in self.graphs.values()), self.held]:
            for op in block.walk():
                if not op.hidden:
                    yield op
                    yield from members_below(op, seen)


def mangled(name: str, class_name: str) -> str:
    return f"_{class_name.lstrip('_')}{name}" if name.startswith("__") and not name.endswith("__") else name
