"""What all the trees of one network share: its modules, its live objects and the journal."""

from __future__ import annotations

import gc
import importlib
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import library, live
from .cells import CellModel
from .errors import RewriteError
from .graph import Op
from .journal import Journal
from .layers import FIELDS, ITSELF, Layer, Members, Repeated
from .locating import Locator
from .markers import marker
from .modules import ClassSource, ModuleSet
from .values import NodeType

# MindSpore's own Cells that do nothing with their sub-Cells but call them.
_TRANSPARENT = frozenset(["Conv2dBnAct", "DenseBnAct", "TimeDistributed", "WithLossCell", "WithEvalCell"])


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


class Workspace(ModuleSet):
    root: CellModel

    def __init__(self, roots: Sequence[Path], leaves: Sequence[type | str], network: Any = None) -> None:
        super().__init__(roots)
        self.is_live = network is not None
        self.journal = Journal()
        self.shared: dict[object, CellModel] = {}
        self.symbols: dict[str, Any] = {}
        self.saved_file_name = "./network_define.py"
        self.locator = Locator(self)
        self._leaves = {leaf if isinstance(leaf, str) else leaf.__name__ for leaf in leaves}
        self._layers: dict[int, tuple[Any, Layer]] = {}
        self._must_plan = False
        self.original_cells = live.reachable_cells(network)
        tables = (vars(cell).get("_params", {}) for cell in self.original_cells.values())
        parameters = (parameter for table in tables for parameter in table.values() if parameter is not None)
        self.parameter_names = {id(each): (each, each.name, getattr(each, "is_init", False)) for each in parameters}

    def restore_parameter_names(self) -> None:
        """A Cell that is given one of the network's layers renames its parameters, in the original too."""
        for parameter, name, initialised in self.parameter_names.values():
            if parameter.name != name:
                parameter.name, parameter.is_init = name, initialised

    @contextmanager
    def editing(self) -> Iterator[None]:
        outermost = not self.journal.depth
        try:
            with self.journal.transaction():
                yield
                if outermost and self._must_plan:
                    from .writing import Writer

                    Writer(self).decide()
        finally:
            if outermost:
                self._must_plan = False
                self.restore_parameter_names()

    def check_editable(self, model: CellModel, members: Members | None = None) -> None:
        """Note an edit in `model`. Where only the source is known, not every instance can be told from the others."""
        chain = [model, *model.ancestors()]
        if any(each.superseded for each in chain):
            raise RewriteError(f"this tree of {model.name} is out of date: get it from its node again")
        for each in chain:
            if not each.edited:
                self.journal.set(each, "edited", True)
        layers = [each.layer for each in chain] + [*(members.places.values() if members else ())]
        self._must_plan = self._must_plan or any(layer.in_loop for layer in layers)

    def is_leaf(self, lineage: tuple[str, ...]) -> bool:
        return not self._leaves.isdisjoint(lineage)

    def is_reserved(self, name: str) -> bool:
        return not self.is_live and library.is_cell_attribute(name)

    def lacks(self, model: CellModel, name: str) -> bool:
        """Whether an attribute that the Cell's own code does not show is certain not to exist."""
        dynamic = not self.is_live and any(owner.sets_attributes_dynamically for owner in model.classes)
        return not (dynamic or self.is_reserved(name))

    def classes_of(self, cls: type) -> list[ClassSource]:
        return self.locator.classes(cls)

    def model_of(self, layer: Layer) -> CellModel | None:
        if layer.kind is not NodeType.Tree or (layer.holder is None and layer.model is None):
            return None
        shared = self.shared.get(layer.definition or type(layer.instance))
        if shared is None and layer.model is None:
            with without_collection():
                classes = layer.definition.chain if layer.definition else self.classes_of(type(layer.instance))
                layer.model = CellModel(self, layer, classes)
        return shared or layer.model

    def share(self, model: CellModel) -> CellModel:
        """From now on, let `model` stand for every instance of its class."""
        key = model.layer.definition or type(model.layer.instance)
        if key in self.shared:
            return self.shared[key]
        built = [self.root]
        for each in built:
            layers = [op.layer for op in each.walk() if op.layer and op.layer.holder is each]
            built += dict.fromkeys(
                layer.model for layer in [*layers, *each.attributes.values()] if layer.model and layer.holder is each
            )
        others = [each for each in built if each is not model and each.classes[0] is model.classes[0]]
        if any(each.edited for each in [model, *others]):
            raise RewriteError(f"an instance of {model.name} has edits of its own: share the class before editing it")
        if self.root in others or set(model.ancestors()) & {*others}:
            raise RewriteError(f"{model.name} contains itself, so it cannot be edited as a class from here")
        with self.editing():
            for each in others:
                self.journal.set(each, "superseded", True)
            self.journal.set(model, "shared", True)
            self.journal.put(self.shared, key, model)
        return model

    def known_layer(self, value: Any) -> Layer | None:
        found = self._layers.get(id(value))
        return found[1] if found else None

    def remember(self, value: Any, layer: Layer) -> None:
        self._layers[id(value)] = value, layer

    def live_layer(self, value: Any, new: bool = False, kind: NodeType | None = None) -> Layer | None:
        """The one layer that stands for `value`; None for a value that is neither callable nor holds Cells."""
        layer = self.known_layer(value)
        if layer or isinstance(value, type) or inspect.ismethod(value):
            return layer
        new = new and id(value) not in self.original_cells
        flavour, lineage = live.container_flavour(value), live.lineage(type(value))
        if live.is_cell(value):
            own = not live.is_library(live.defining_class(type(value), live.entry_method(value)))
            closed = self.is_leaf(lineage) or (new and kind is NodeType.CallCell and not (flavour and not own))
            opens = own and not closed and self.locator.has_source(value)
            flavour = None if own or closed else flavour or (FIELDS if _TRANSPARENT & {*lineage} and not new else None)
            container = flavour not in (None, FIELDS)
            kind = NodeType.Tree if opens else NodeType.CellContainer if container else NodeType.CallCell
        elif flavour:
            kind = NodeType.CellContainer
        elif live.is_primitive(value):
            kind = NodeType.CallPrimitive
        elif inspect.isroutine(value):
            return Layer(NodeType.CallFunction, (getattr(value, "__name__", "function"),), value)
        else:
            return None
        layer = Layer(kind, lineage, value, flavour=flavour, new=new)
        self.remember(value, layer)
        self._add_children(layer)
        return layer

    def _add_children(self, layer: Layer) -> None:
        value = layer.instance
        parts = live.children(value) if layer.flavour == FIELDS else live.members(value) if layer.flavour else {}
        for key, part in parts.items():
            layer.children[key] = self.live_layer(part, layer.new) or Layer(NodeType.Unknown, instance=part)

    def new_layer(self, value: Any, kind: NodeType) -> Layer:
        layer = self.live_layer(value, True, kind)
        assert layer is not None
        return layer

    def live_attributes(self, owner: Layer) -> dict[str, Layer]:
        cell = owner.instance
        found, values = {}, live.fields(cell)
        flavour = live.container_flavour(cell)
        if flavour:
            itself = found[ITSELF] = Layer(NodeType.CellContainer, (flavour,), cell, flavour=flavour)
            self._add_children(itself)
            values = {name: v for name, v in values.items() if name != "cell_list" and name not in live.children(cell)}
        for name, value in values.items():
            if not isinstance(value, (int, str, type(None))) and name != "_recompute_cell":
                layer = self.live_layer(value)
                if layer:
                    found[name] = layer
        return found

    def symbol(self, value: Any) -> str:
        """A marker for a live class, function or constant."""
        name = getattr(value, "__name__", "")
        dotted = live.public_name(value) or f"<{id(value)}>.{name if name.isidentifier() else 'function'}"
        self.symbols[dotted] = value
        return marker(dotted)

    def lookup(self, dotted: str) -> Any:
        if dotted in self.symbols:
            return self.symbols[dotted]
        path, *steps = dotted.split(".")
        value = importlib.import_module(path)
        for step in steps:
            path += "." + step
            value = getattr(value, step) if hasattr(value, step) else importlib.import_module(path)
        return value

    def key_of(self, member: Op) -> str:
        """The name that a member has in its container."""
        members = member.owner
        container = members.layer.instance if isinstance(members, Members) and members.layer else None
        keys = list(live.children(container)) if live.is_cell(container) and isinstance(member.place, int) else []
        return keys[member.place] if keys else str(member.place)

    def location(self, member: Op) -> tuple[str | None, int | None]:
        """Where a member or a held layer is made: as closely as the source tells, at worst its class."""
        model = member.owner.model
        if member.layer and member.layer.new:
            return model.home.module.label, None

        def search(layer: Layer, twin: Layer | None, nearest: Any) -> Any:
            nearest = next(iter(twin.calls or twin.placements), nearest) if twin else nearest
            if layer is member.layer:
                return nearest
            twins = twin.children if twin else {}
            pairs = ((child, twins.get(key) or twins.get(Repeated(0))) for key, child in layer.children.items())
            return next(filter(None, (search(child, other, nearest) for child, other in pairs)), None)

        found = (search(layer, model.declared.get(name), None) for name, layer in model.attributes.items())
        if site := next(filter(None, found), None):
            return site.owner.module.label, site.expression.lineno
        return model.home.module.label, model.home.node.lineno
