"""Writes the edits as a function that is applied to the built network. All the code that was there stays as it is."""

from __future__ import annotations

from collections.abc import Mapping

from ..building.cells import all_layers
from ..model.errors import RewriteError
from ..model.language import snake_case
from ..model.network import NetworkModel
from .definitions import Definitions, numbered
from .in_place import SourcePlan
from .layer_codes import LayerCodes
from .naming import keeping_names, renaming
from .patches import Patcher


def plan_builder(network: NetworkModel, by_class: bool, from_paths: bool, names: Mapping[str, str]) -> SourcePlan:
    """With `by_class`, one loop replaces the layers of a class that is replaced throughout."""
    root, codes = network.root, LayerCodes(network)
    plan = SourcePlan(Definitions(network))
    # Next to the class of the network, or if that is MindSpore's or a local one, to the first class that is neither.
    classes = (layer.model.classes[0] for layer in all_layers(network) if layer.model)
    owner = next((each for each in classes if each.is_top_level and not each.module.is_library), root.classes[0])
    if not owner.is_top_level:
        raise RewriteError(f"{owner.name} is defined inside a function or class, so no function can stand next to it")
    patcher = Patcher(root, "network", None, plan.definitions, lambda *given: codes.in_constructor(None, *given))
    whole = patcher.whole_classes() if by_class else {}
    lines = [*patcher.lines_by_class("network", whole), *patcher.lines(whole)]
    lines += [f"network = {patcher.result}"] * (patcher.result != "network")
    if patcher.moves_weights:
        lines = [*keeping_names("network", lines, from_paths), *renaming("network", names)]
    functions = patcher.functions()
    lines = [*[""] * bool(functions), *functions, *lines]
    body = [f'"""Edit a {root.name} that has just been built, and return it."""', *lines, "return network"]
    (function,) = plan.definitions.syntax(owner).statements(
        ["def _(network):", *(line and f"    {line}" for line in body)]
    )
    plan.definitions.add(owner, function, numbered(f"edit_{snake_case(root.name)}"))
    plan.builder = plan.definitions.added[-1].name
    plan.in_places = {layer.members for layer in patcher.reached if layer.members}
    return plan
