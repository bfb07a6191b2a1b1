"""Who else uses the code that builds a network, and so whether that code may be edited for this network."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property

from ...source.syntax import FUNCTIONS
from ..building.cells import all_layers
from ..model.language import dotted_name
from ..model.network import NetworkModel
from .mentions import making_mentions
from .variants import Variants


class Users:
    def __init__(self, network: NetworkModel) -> None:
        self.network, self.sources = network, network.sources
        self._others: dict[ast.AST, str | None] = {}

    def other_user(self, unit: ast.AST) -> str | None:
        """Why a change to a class or function would show outside this network; None if it would not."""
        if unit not in self._others:
            self._others[unit] = None  # what a unit that uses itself is told
            self._others[unit] = self._find_other_user(unit)
        return self._others[unit]

    def _find_other_user(self, unit: ast.AST) -> str | None:
        network = self.network
        if any(model.classes[0].node is unit for model in network.shared.values()):
            return None
        if unit is network.root.classes[0].node:
            return None if network.all_variants else network.service(Variants).other
        if not isinstance(unit, (ast.ClassDef, *FUNCTIONS)) or self.sources.file_of(unit).is_library:
            return f"{self.sources.where(unit)} is not code of this network alone"
        mentions = list(making_mentions(network, unit))
        if not self.sources.analysis.symbols.mentions(unit)[1] or not (mentions or unit in self._classes):
            return f"{unit.name} may be used by other code"  # what nothing mentions is an entry point
        for mention in mentions:
            if mention not in network.given_to_root:
                is_seen = network.is_live or mention in network.followed or self._is_base(mention)
                if not is_seen or self.other_user(self.sources.unit_of(mention)):
                    return f"{unit.name} is also used at {self.sources.where(mention)}"
        return None

    def _is_base(self, mention: ast.expr) -> bool:
        return isinstance(self.sources.analysis.view.parent(mention), ast.ClassDef)

    @cached_property
    def _classes(self) -> set[ast.AST]:
        models = (layer.model for layer in all_layers(self.network) if layer.model and not layer.new)
        return {owner.node for model in models for owner in model.classes}


def other_cells_using(network: NetworkModel) -> list[str]:
    """The Cells that hold the outermost class of the network or derive from it."""
    own, classes = network.root.classes[0].node, network.sources.analysis.classes
    units = dict.fromkeys(map(network.sources.unit_of, making_mentions(network, own)))
    cells = (unit for unit in units if isinstance(unit, ast.ClassDef) and unit is not own and classes.is_cell(unit))
    return [f"{unit.name} at {network.sources.where(unit)}" for unit in cells]


def other_callers(network: NetworkModel) -> Iterator[str]:
    """The places outside the network that may call a helper method which now returns more."""
    analysis = network.sources.analysis
    models = dict.fromkeys(layer.model for layer in all_layers(network) if layer.model)
    own = {owner.node for model in models for owner in model.classes}
    for graph in (graph for model in models for graph in model.graphs.values() if graph.edited):
        name = graph.function.name
        if graph is not graph.model.graph and any(op.extras and op.role == "return" for op in graph.body.walk()):
            reads = (
                node for module in analysis.view.mentioning(name) for node in module.index.attributes.get(name, ())
            )
            for node in reads:
                if dotted_name(node.value) != "self" and network.sources.unit_of(node) not in own:
                    yield f"{graph.model.name}.{name} now returns more, and {network.sources.where(node)} may call it"
