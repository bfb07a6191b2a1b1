"""The code of a new layer, fit for the place in the source where it goes."""

from __future__ import annotations

import ast

from ...analysis.values import Name
from ..edit.given_code import with_markers
from ..model import objects
from ..model.cell import CellModel
from ..model.errors import NotInPlaceError
from ..model.language import is_builtin
from ..model.layers import Layer
from ..model.markers import MARKER_FUNCTION, markers_in
from ..model.network import NetworkModel
from ..model.new_code import Refer, layer_code, sequence_code
from ..model.sources import ClassSource


class LayerCodes:
    """With `as_values`, the code is only run, so a live object can stand for itself."""

    def __init__(self, network: NetworkModel, as_values: bool = False) -> None:
        self.network, self.as_values = network, as_values

    def at(self, site: ast.AST, layer: Layer, refer: Refer) -> str:
        sources = self.network.sources
        function = sources.analysis.view.scope_of(site)
        home = layer.holder.home if layer.holder else None
        is_at_home = home is not None and home.methods.get("__init__") in [
            function,
            *sources.module_of(site).index.ancestors(function),
        ]
        same_module = home is not None and sources.module_of(site) is home.module.syntax
        return self._code(layer, refer, is_at_home, same_module)

    def in_constructor(self, owner: ClassSource | None, layer: Layer, refer: Refer) -> str:
        """For the end of a constructor, or without an `owner` for a function that does not know any of the names."""
        home = layer.holder.home if layer.holder else None
        return self._code(layer, refer, owner is home, bool(owner and home and owner.module is home.module))

    def check_arguments(self, call: ast.AST, layer: Layer) -> None:
        """A changed argument may name a variable, which only the constructor of the layer's holder has."""
        assert layer.holder is not None
        if self.network.sources.unit_of(call) is not layer.holder.home.node:
            for code in layer.arguments.values():
                if _portable(code, layer.holder, False) != code:
                    raise NotInPlaceError(f"{code} means nothing where that {layer.type_name} is made")

    def _code(self, layer: Layer, refer: Refer, is_at_home: bool, same_module: bool) -> str:
        if self.as_values and layer.instance is not None:
            return self.network.symbol(layer.instance)
        if layer.members and layer.members.edited and layer.flavour:
            members = (item for layers in layer.members.side_by_side().values() for item in layers.items())
            return sequence_code({key: refer(member) for key, member in members}, layer.flavour)
        recipe = layer.recipe
        if recipe and layer.holder and not is_at_home:
            recipe = _portable(recipe, layer.holder, same_module)
            if recipe is None and layer.instance is None:
                raise NotInPlaceError(
                    f"the names in the source of this {layer.type_name} mean nothing where it is needed"
                )
        return layer_code(layer, recipe, self.network, refer)


def _portable(code: str, model: CellModel, same_module: bool) -> str | None:
    """`code` with markers for the names of the module of `model`; None if it needs a name that has none."""
    owner, network = model.home, model.network
    missing = []

    def meaning(root: str, dotted: str) -> str | None:
        is_local = root == "self" or (root in owner.constructor_names and not network.is_live)
        if root == MARKER_FUNCTION or (
            not is_local and (same_module or (is_builtin(root) and not owner.module.binds(root)))
        ):
            return None
        value = None if is_local else owner.module.meaning_of(root)
        if isinstance(value, Name) and value.dotted[0] != ".":
            return value.dotted
        live = model.namespace(model.graph).get(root) if network.is_live and not is_local else None
        if live is not None and objects.public_name(live):
            return markers_in(network.symbol(live))[0]
        missing.append(root)
        return None

    marked = with_markers(code, meaning)
    return None if missing else marked
