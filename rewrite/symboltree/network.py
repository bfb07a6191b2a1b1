"""Builds the edited network from a live one. Every Cell is copied, every Parameter is shared, no file is written."""

from __future__ import annotations

import copy
import functools
import importlib
import types
from collections.abc import Callable
from typing import Any

from . import live, reflection
from .cells import CellModel, closure_of
from .compiling import edited_class
from .errors import RewriteError
from .graph import Names
from .layers import CELL_LIST, FIELDS, ITSELF, SEQUENTIAL, Layer, Members
from .workspace import Workspace

# What MindSpore keeps per instance about its compiled graphs; a copy starts afresh.
_COMPILED_STATE = frozenset(
    "_create_time compile_cache _compile_cache phase_cache _phase_cache _compile_phase compile_phase _compiled "
    "arguments_key _attr_synced _lazy_construct_sig _construct_inputs_num _construct_inputs_names is_top_cell "
    "_is_check_and_refresh _cell_init_args".split()
)
Counterparts = dict[int, Any]


def build_network(model: CellModel) -> Any:
    workspace = model.workspace
    workspace.restore_parameter_names()
    network = _Builder(workspace).copy(model.layer.instance)
    found = {id(parameter): (path, parameter) for path, parameter in reversed([*live.named_parameters(network)])}
    names = Names(parameter.name for _, parameter in found.values() if id(parameter) in workspace.parameter_names)
    for path, parameter in reversed(found.values()):
        if id(parameter) not in workspace.parameter_names:
            parameter.name = names.fresh(path)
    return network


def copy_unedited(model: CellModel) -> Any:
    layer = model.layer
    return _Builder(model.workspace, with_edits=False).copy(
        layer.instance if layer.original is None else layer.original
    )


def _blank(cell: Any, cls: Any) -> Any:
    blank = cls.__new__(cls)
    live.library_base(cls, "Cell").__init__(blank)
    if hasattr(cell, "get_mixed_precision_type"):
        blank.set_mixed_precision_type(cell.get_mixed_precision_type())
    return blank


def _fill(blank: Any, cell: Any, convert: Callable[[Any], Any], without: frozenset[str] = frozenset()) -> None:
    for name, value in vars(cell).items():
        if name in ("_cells", "_params", "_primitives"):
            vars(blank)[name] = type(value)((k, convert(item)) for k, item in value.items() if k not in without)
        elif name not in _COMPILED_STATE and name not in without:
            vars(blank)[name] = convert(value)


def _map_collection(value: Any, convert: Callable[[Any], Any]) -> Any:
    if not isinstance(value, (list, tuple, dict, set)):
        return value
    if not live.holds_cells(value):
        return copy.copy(value) if type(value).__module__ in ("builtins", "collections") else value
    return _like(value, {key: convert(item) for key, item in live.members(value).items()})


def _like(collection: Any, items: dict[Any, Any]) -> Any:
    if isinstance(collection, dict):
        result = copy.copy(collection)
        result.update(items)
        return result
    return getattr(collection, "_make", type(collection))(items.values())


class _Builder:
    def __init__(self, workspace: Workspace, with_edits: bool = True) -> None:
        self.workspace, self.with_edits = workspace, with_edits
        self.copies: dict[int, tuple[Any, Any]] = {}
        self.classes: dict[CellModel, type] = {}
        # For the parts of another instance of a class that was edited as a whole: the layer whose edits apply.
        self.twins: dict[int, tuple[Layer | None, Counterparts]] = {}
        self.training = False

    def copy(self, value: Any) -> Any:
        if id(value) in self.copies:
            return self.copies[id(value)][1]
        if isinstance(value, (types.MethodType, types.FunctionType, functools.partial)):
            return self._callable(value)
        if not self.with_edits:
            return self._cell(value, value, None, None) if live.is_cell(value) else _map_collection(value, self.copy)
        shared = self.workspace.shared.get(type(value))
        if shared and value is not shared.layer.instance:
            self._pair(shared.layer.instance, value, {})
        layer, counterparts = self.twins.get(id(value)) or (self.workspace.known_layer(value), None)
        source = value
        if layer and layer.changed_values:
            source = layer.instance if counterparts is None else reflection.revised(value, layer.changed_values)
        if live.is_cell(value):
            return self._cell(value, source, layer, counterparts)
        if layer and layer.members and layer.members.edited:
            return _like(value, self._members(layer.members, live.members(value), counterparts))
        return _map_collection(source, self.copy)

    def _callable(self, value: Any) -> Any:
        """A method, closure or partial that refers to Cells must refer to their copies."""
        if isinstance(value, types.MethodType):
            if not live.is_cell(value.__self__):
                return value
            owner = self.copy(value.__self__)
            of_its_class = getattr(type(value.__self__), value.__name__, None) is value.__func__
            return types.MethodType(getattr(type(owner), value.__name__) if of_its_class else value.__func__, owner)
        if isinstance(value, functools.partial):
            return functools.partial(self.copy(value.func), *self.copy(value.args), **self.copy(value.keywords))
        held = {name: item for name, item in closure_of(value).items() if live.holds_cells(item)}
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
            self.twins[id(other)] = self.workspace.known_layer(edited), counterparts
            parts = live.fields if live.is_cell(edited) else live.members if live.container_flavour(edited) else None
            ours, theirs = (parts(edited), parts(other)) if parts else ({}, {})
            for key in ours.keys() & theirs.keys():
                if self.workspace.known_layer(ours[key]) or live.is_cell(ours[key]) or live.is_parameter(ours[key]):
                    self._pair(ours[key], theirs[key], counterparts)

    def _cell(self, cell: Any, source: Any, layer: Layer | None, counterparts: Counterparts | None) -> Any:
        model = layer.model if layer else None
        if model and model not in self.classes:
            self.classes[model] = edited_class(model)
        result = _blank(source, self.classes[model] if model else type(source))
        self.copies[id(cell)] = cell, result
        outer = self.training
        is_new = id(cell) not in self.workspace.original_cells
        self.training = outer if is_new else cell.training
        members = layer.members if layer else None
        if model:
            members = model.attributes[ITSELF].members if ITSELF in model.attributes else None
        added = model.added() if model else {}
        _fill(result, source, self.copy, frozenset([*model.dropped(), *added] if model else ()))
        if is_new:
            result.training = self.training
        if members and members.edited and members.flavour != FIELDS:
            self._refill(result, members, source, counterparts)
        held = model.held if model else members if members and members.flavour == FIELDS else None
        for name, layers in held.changes().items() if held else ():
            if live.fields(source).get(name) is not None:
                unused = model and not layers and not model.uses_of(name)
                _store(result, name, None if unused else self._one_place(layers, counterparts))
        for name, new in added.items():
            _store(result, name, self._realise(new, counterparts))
        self.training = outer
        return result

    def _realise(self, layer: Layer, counterparts: Counterparts | None) -> Any:
        value = layer.instance if layer.original is None else layer.original
        return self.copy(value if counterparts is None else _duplicate(value, counterparts))

    def _one_place(self, layers: list[Layer], counterparts: Counterparts | None) -> Any:
        cells = [self._realise(layer, counterparts) for layer in layers]
        if len(cells) == 1:
            return cells[0]
        sequence = importlib.import_module("mindspore.nn").SequentialCell([])
        sequence.training = self.training
        _set_children(sequence, {str(index): cell for index, cell in enumerate(cells)})
        return sequence

    def _members(self, members: Members, old: dict[Any, Any], counterparts: Counterparts | None) -> dict[Any, Any]:
        if old.keys() != members.places.keys():
            raise RewriteError(f"the instances of {members.model.name} hold containers of different lengths")
        return {key: self._one_place(layers, counterparts) for key, layers in members.contents().items()}

    def _refill(self, container: Any, members: Members, source: Any, counterparts: Counterparts | None) -> None:
        keys = list(live.children(source))
        if not members.fluid or len(keys) != len(members.places):
            cells = self._members(members, live.members(source), counterparts)
            _set_children(container, dict(zip(keys, cells.values())))
            return
        names, children = Names(keys), {}
        for place, layers in members.contents().items():
            heir = members.places[place] if members.places[place] in layers else next(iter(layers), None)
            for layer in layers:
                key = keys[place] if layer is heir and keys[place] not in children else names.fresh(keys[place])
                children[key] = self._realise(layer, counterparts)
        if members.flavour == CELL_LIST:  # it looks its members up by number
            children = {str(index): cell for index, cell in enumerate(children.values())}
        _set_children(container, children)


def _set_children(container: Any, cells: dict[str, Any]) -> None:
    """Unlike the container's own methods, this leaves the names of the parameters alone."""
    own = vars(container)
    own["_cells"] = type(own["_cells"])(cells)
    if live.library_base(type(container), SEQUENTIAL):
        if "cell_list" in own:
            own["cell_list"] = list(cells.values())
        if "_is_dynamic_name" in own:
            own["_is_dynamic_name"] = [key.isdigit() for key in cells]


def _store(cell: Any, name: str, value: Any) -> None:
    own = vars(cell)
    table = "_cells" if live.is_cell(value) else "_params" if live.is_parameter(value) else None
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
        if live.is_cell(value):
            counterparts[id(value)] = _blank(value, type(value))
            _fill(counterparts[id(value)], value, lambda part: _duplicate(part, counterparts))
        elif live.is_parameter(value):
            counterparts[id(value)] = value.clone()
        else:
            return _map_collection(value, lambda part: _duplicate(part, counterparts))
    return counterparts[id(value)]
