"""Tells for each layer of a Cell which expressions of the source may have made it."""

from __future__ import annotations

import ast
from typing import NamedTuple

from ..model.cell import CellModel
from ..model.graph import Op
from ..model.layers import CHOICE, FIELDS, PLAIN_COLLECTIONS, Layer, Origin, Repeated
from ..model.members import Members
from ..model.network import NetworkModel
from ..model.values import NodeType
from .declarations import DeclarationReader


class Declared(NamedTuple):
    """What the source says about a layer."""

    options: list[Layer]
    is_complete: bool  # nothing but the options can have made it
    is_fixed: bool  # whatever the constructor is given, the same path leads to this layer, or to none

    @property
    def origins(self) -> list[Origin]:
        return [origin for option in self.options for origin in option.origins]

    @property
    def has_fixed_members(self) -> bool:
        only = self.options[0] if self.is_complete and len(self.options) == 1 else None
        return only is not None and not any(isinstance(key, Repeated) for key in only.children)


class Origins:
    def __init__(self, network: NetworkModel) -> None:
        self._network = network
        self._attributes: dict[object, dict[str, Layer]] = {}

    def attributes(self, model: CellModel) -> dict[str, Layer]:
        """The layers as the constructors show them. Instances that are made by the same calls share the answer."""
        if model.layer.instance is None:
            return model.attributes
        own = self.of_layer(model.layer) if model.parent else None
        calls = tuple(call for option in own.options for call in option.calls) if own and own.is_complete else ()
        key = model.classes[0], calls, own is None
        if key not in self._attributes:
            self._attributes[key] = DeclarationReader(self._network).attributes(model.classes, calls if own else None)
        return self._attributes[key]

    def of_attribute(self, model: CellModel, name: str) -> Declared:
        declared = self.attributes(model).get(name)
        return _matching(model.attributes[name], [declared] if declared else [], declared is not None, True)

    def of_member(self, container: Layer, declared: Declared, key: object) -> Declared:
        member = container.children[key]
        if container.instance is None:
            return Declared([member], True, declared.is_fixed and not isinstance(key, Repeated))
        if container.flavour == FIELDS:
            return Declared([], False, declared.is_fixed)
        if declared.has_fixed_members and len(declared.options[0].children) == len(container.children):
            twin = list(declared.options[0].children.values())[list(container.children).index(key)]
            return _matching(member, [twin], True, declared.is_fixed)
        candidates = [child for option in declared.options for child in option.children.values()]
        return _matching(member, candidates, declared.is_complete, False)

    def of_layer(self, layer: Layer) -> Declared:
        """For a layer wherever its holder has it first."""
        model = layer.holder
        for name, held in model.attributes.items() if model else ():
            if model and (keys := _keys_to(layer, held)) is not None:
                declared = self.of_attribute(model, name)
                for key in keys:
                    declared, held = self.of_member(held, declared, key), held.children[key]
                return declared
        return Declared([], False, False)

    def location(self, member: Op) -> tuple[str | None, int | None]:
        """Where a member or a held layer is made: as closely as the source tells, at worst its class."""
        model, layer, block = member.owner.model, member.layer, member.owner
        if layer is None or layer.new:
            return model.home.module.label, None
        around = block.layer if isinstance(block, Members) else None
        origins = [origin for each in (layer, around) if each for origin in self.of_layer(each).origins]
        node: ast.expr | None = next(filter(None, (origin.call or origin.place for origin in origins)), None)
        if node is None:
            return model.home.module.label, model.home.node.lineno
        return self._network.sources.where(node).rpartition(":")[0], node.lineno


def _keys_to(wanted: Layer, layer: Layer) -> list[object] | None:
    if layer is wanted:
        return []
    for key, child in layer.children.items():
        if (keys := _keys_to(wanted, child)) is not None:
            return [key, *keys]
    return None


def _matching(layer: Layer, candidates: list[Layer], is_complete: bool, is_fixed: bool) -> Declared:
    if layer.instance is None:
        return Declared([layer], True, is_fixed)
    options = [each for c in candidates for each in (c.children.values() if c.flavour == CHOICE else [c])]
    same = [option for option in options if _is_same_class(layer, option)]
    hidden = any(option.kind is NodeType.Unknown and not option.flavour for option in options)
    return Declared(same, is_complete and bool(same) and not hidden, is_fixed and len(options) == 1)


def _is_same_class(layer: Layer, option: Layer) -> bool:
    if layer.flavour in PLAIN_COLLECTIONS:
        return option.flavour == layer.flavour
    home = getattr(type(layer.first_instance), "__module__", None)
    named = option.definition.module.name if option.definition else None
    return option.type_name == layer.type_name and named in (None, home)
