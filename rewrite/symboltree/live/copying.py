"""Builds the edited network from a live one. Every Cell is copied, every Parameter is shared, no file is written."""

from __future__ import annotations

import copy
import functools
import importlib
import types
from collections.abc import Callable, Container
from typing import Any

from ..model import objects, reflection
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import NamePool
from ..model.layers import FIELDS, ITSELF, Layer
from ..model.members import Arrangement, Members
from ..model.network import NetworkModel
from ..model.objects import SEQUENTIAL
from .compiling import edited_class
from .resuming import remember_origin

Counterparts = dict[int, Any]


def build_network(model: CellModel, can_be_resumed: bool = False) -> Any:
    network = model.network
    network.restore_parameter_names()
    copier = CellCopier(network)
    built = copier.copy(model.layer.instance)
    found = list(objects.named_parameters(built, once=True))
    _settle_names(network, found)
    names = NamePool(parameter.name for _, parameter in found if id(parameter) in network.parameter_names)
    for path, parameter in found:
        if id(parameter) not in network.parameter_names:
            parameter.name = names.fresh(path)
    if can_be_resumed and model is network.root and model.edited:
        remember_origin(built, network, {key: made for key, (_, made) in copier.copies.items()})
    return built


def _settle_names(network: NetworkModel, found: list[tuple[str, Any]]) -> None:
    """If two parameters have one name, the first call names all by their paths. Those must be the old paths."""
    old = list(objects.named_parameters(network.root.layer.instance, once=True))
    has_moved = [(path, id(each)) for path, each in old] != [(path, id(each)) for path, each in found]
    if has_moved and len({each.name for _, each in old}) < len(old):
        for path, each in old:
            network.parameter_names[id(each)] = each, path, network.parameter_names[id(each)][2]
        network.restore_parameter_names()


def copy_unedited(model: CellModel) -> Any:
    return CellCopier(model.network, with_edits=False).copy(model.layer.first_instance)


def _blank(cell: Any, cls: Any) -> Any:
    blank = cls.__new__(cls)
    objects.library_base(cls, "Cell").__init__(blank)
    if hasattr(cell, "get_mixed_precision_type"):
        blank.set_mixed_precision_type(cell.get_mixed_precision_type())
    return blank


def _fill(blank: Any, cell: Any, convert: Callable[[Any], Any], without: Container[str] = ()) -> None:
    for name, value in vars(cell).items():
        if name in ("_cells", "_params", "_primitives"):
            vars(blank)[name] = type(value)((k, convert(item)) for k, item in value.items() if k not in without)
        elif name not in objects.COMPILED_STATE and name not in without:
            vars(blank)[name] = convert(value)


def _map_collection(value: Any, convert: Callable[[Any], Any]) -> Any:
    if not isinstance(value, (list, tuple, dict, set)):
        return value
    if not objects.holds_cells(value):
        return copy.copy(value) if type(value).__module__ in ("builtins", "collections") else value
    return _like(value, {key: convert(item) for key, item in objects.members(value).items()})


def _like(collection: Any, items: dict[Any, Any]) -> Any:
    if isinstance(collection, dict):
        result = copy.copy(collection)
        result.update(items)
        return result
    return getattr(collection, "_make", type(collection))(items.values())


class CellCopier:
    """The containers in `in_places` are laid out as source that cannot put members side by side has them."""

    def __init__(
        self,
        network: NetworkModel,
        class_of: Callable[[CellModel], type] = edited_class,
        with_edits: bool = True,
        in_places: Container[Members] = (),
    ) -> None:
        self.network, self.class_of, self.with_edits, self.in_places = network, class_of, with_edits, in_places
        self.copies: dict[int, tuple[Any, Any]] = {}
        self.classes: dict[CellModel, type] = {}
        # For the parts of another instance of a class that was edited as a whole: the layer whose edits apply.
        self.twins: dict[int, tuple[Layer | None, Counterparts]] = {}
        self.training = False
        self.precision: str | None = None

    def copy_of(self, layer: Layer | None) -> Any:
        """What has been made of a layer, if it is a Cell that the copy holds."""
        value = layer.first_instance if layer else None
        return (
            self.copies[id(value)][1]
            if id(value) in self.copies
            else [self.copy_of(c) for c in (layer.children.values() if layer else ())]
        )

    def copy(self, value: Any) -> Any:
        if id(value) in self.copies:
            return self.copies[id(value)][1]
        if isinstance(value, (types.MethodType, types.FunctionType, functools.partial)):
            return self._callable(value)
        if not self.with_edits:
            return self._cell(value, value, None, None) if objects.is_cell(value) else _map_collection(value, self.copy)
        known = self.network.known_layer(value)
        if known and known.first_instance is not value:  # its successor, or what stands in for it
            return self.copy(known.first_instance)
        shared = self.network.shared.get(type(value))
        if shared and value is not shared.layer.instance:
            self._pair(shared.layer.instance, value, {})
        layer, counterparts = self.twins.get(id(value)) or (known, None)
        source = value
        if layer and layer.original is not None:
            source = layer.instance if counterparts is None else reflection.revised(value, layer.changed_values)
        if objects.is_cell(value):
            return self._cell(value, source, layer, counterparts)
        if layer and layer.members and layer.members.edited:
            return _like(value, self._members(layer.members, objects.members(value), counterparts))
        return _map_collection(source, self.copy)

    def _callable(self, value: Any) -> Any:
        """A method, closure or partial that refers to Cells must refer to their copies."""
        if isinstance(value, types.MethodType):
            if not objects.is_cell(value.__self__):
                return value
            owner = self.copy(value.__self__)
            of_its_class = getattr(type(value.__self__), value.__name__, None) is value.__func__
            return types.MethodType(getattr(type(owner), value.__name__) if of_its_class else value.__func__, owner)
        if isinstance(value, functools.partial):
            return functools.partial(self.copy(value.func), *self.copy(value.args), **self.copy(value.keywords))
        held = {name: item for name, item in objects.closure_of(value).items() if objects.holds_cells(item)}
        if not held:
            return value
        names = value.__code__.co_freevars
        closure = [types.CellType(self.copy(held[n])) if n in held else c for n, c in zip(names, value.__closure__)]
        result = types.FunctionType(value.__code__, value.__globals__, None, value.__defaults__, tuple(closure))
        result.__kwdefaults__ = value.__kwdefaults__
        vars(result).update(vars(value))
        return result

    def _pair(self, edited: Any, other: Any, counterparts: Counterparts) -> None:
        if id(edited) in counterparts:
            return
        counterparts[id(edited)] = other
        if type(edited) is type(other) and edited is not other:
            self.twins[id(other)] = self.network.known_layer(edited), counterparts
            parts = (
                objects.fields
                if objects.is_cell(edited)
                else objects.members
                if objects.container_flavour(edited)
                else None
            )
            ours, theirs = (parts(edited), parts(other)) if parts else ({}, {})
            for key in ours.keys() & theirs.keys():
                if self.network.known_layer(ours[key]) or objects.is_cell(ours[key]) or objects.is_parameter(ours[key]):
                    self._pair(ours[key], theirs[key], counterparts)

    def _cell(self, cell: Any, source: Any, layer: Layer | None, counterparts: Counterparts | None) -> Any:
        model = layer.model if layer else None
        if model and model not in self.classes:
            self.classes[model] = self.class_of(model)
        latest = self.network.stand_ins.get(id(source))
        is_leaf = not (model or objects.children(source))
        source = latest if latest is not None and is_leaf and self.with_edits else source
        result = _blank(source, self.classes[model] if model else type(source))
        self.copies[id(cell)] = cell, result
        outer = self.training, self.precision
        is_new = id(cell) not in self.network.original_cells
        if not is_new:
            self.training = self.network.stand_ins.get(id(cell), cell).training
        self.precision = objects.precision(source) or (self.precision if is_new else None)
        members = layer.members if layer else None
        if model:
            members = model.attributes[ITSELF].members if ITSELF in model.attributes else None
        added = model.added() if model else {}
        _fill(result, source, self.copy, model.dropped() if model else ())
        self._take_mode(result)
        if members and members.edited and members.flavour != FIELDS:
            self._refill(result, members, source, counterparts)
        held = model.held if model else members if members and members.flavour == FIELDS else None
        for name, layers in held.changes().items() if held else ():
            if objects.fields(source).get(name) is not None:
                unused = model and not layers and not model.uses_of(name)
                _store(result, name, None if unused else self._one_place(held, name, layers, counterparts))
        for name, new in added.items():
            _store(result, name, self._realise(new, counterparts))
        if layer and layer.precision:
            result.to_float(getattr(importlib.import_module("mindspore"), layer.precision))
        # On 2.x a recomputed Cell holds its own `construct`, which is now another one.
        if (layer and layer.recompute is not None) or vars(result).get("_recompute_cell") is not None:
            result.recompute(**((layer and layer.recompute) or {}))
        self.training, self.precision = outer
        return result

    def _take_mode(self, cell: Any) -> None:
        """A new Cell runs in the mode and the precision of the one that holds it."""
        if cell.training != self.training:
            cell.add_flags(training=self.training)
        if self.precision and not objects.precision(cell):
            objects.set_precision(cell, self.precision)

    def _realise(self, layer: Layer, counterparts: Counterparts | None) -> Any:
        value = layer.first_instance
        return self.copy(value if counterparts is None else _duplicate(value, counterparts))

    def _one_place(
        self, members: Members | None, key: Any, layers: list[Layer], counterparts: Counterparts | None
    ) -> Any:
        if len(layers) == 1 or members is None:
            return self._realise(layers[0], counterparts)
        nn = importlib.import_module("mindspore.nn")
        cell = nn.SequentialCell([]) if layers else nn.Identity()
        self._take_mode(cell)
        named = members.in_one_place(key, layers)
        _set_children(cell, {name: self._realise(layer, counterparts) for name, layer in named.items()})
        return cell

    def _members(self, members: Members, old: dict[Any, Any], counterparts: Counterparts | None) -> dict[Any, Any]:
        if old.keys() != members.places.keys():
            raise RewriteError(f"the instances of {members.model.name} hold containers of different lengths")
        return {key: self._one_place(members, key, layers, counterparts) for key, layers in members.contents().items()}

    def _refill(self, container: Any, members: Members, source: Any, counterparts: Counterparts | None) -> None:
        keys = list(objects.children(source))
        if (
            members.arrangement() is Arrangement.IN_PLACES
            or members in self.in_places
            or len(keys) != len(members.places)
        ):
            cells = dict(zip(keys, self._members(members, objects.members(source), counterparts).values()))
        else:
            layers = (item for place in members.side_by_side().values() for item in place.items())
            cells = {key: self._realise(layer, counterparts) for key, layer in layers}
        _set_children(container, cells)


def _set_children(container: Any, cells: dict[str, Any]) -> None:
    """Unlike the container's own methods, this leaves the names of the parameters alone."""
    own = vars(container)
    own["_cells"] = type(own["_cells"])(cells)
    if objects.library_base(type(container), SEQUENTIAL):
        if "cell_list" in own:
            own["cell_list"] = list(cells.values())
        if "_is_dynamic_name" in own:
            own["_is_dynamic_name"] = [key.isdigit() for key in cells]


def _store(cell: Any, name: str, value: Any) -> None:
    own = vars(cell)
    table = "_cells" if objects.is_cell(value) else "_params" if objects.is_parameter(value) else None
    for other in ("_cells", "_params", "_primitives"):
        if other != table:
            own.get(other, {}).pop(name, None)
    own.pop(name, None)
    if table:
        own[table][name] = value
    elif value is not None:
        setattr(cell, name, value)


def _duplicate(value: Any, counterparts: Counterparts) -> Any:
    """A new layer once more, with parameters of its own, around the other instance's layers."""
    if id(value) not in counterparts:
        if objects.is_cell(value):
            counterparts[id(value)] = _blank(value, type(value))
            _fill(counterparts[id(value)], value, lambda part: _duplicate(part, counterparts))
        elif objects.is_parameter(value):
            counterparts[id(value)] = value.clone()
        else:
            return _map_collection(value, lambda part: _duplicate(part, counterparts))
    return counterparts[id(value)]
