"""Statements that give parameters the names which they had before the edits, so that checkpoints still load."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..building.cells import all_layers
from ..edit.call_arguments import positional_names
from ..edit.given_code import declared_layer, with_marked_names
from ..model.language import dotted_name, literal_code
from ..model.layers import Layer, parts_of
from ..model.markers import BORROWED, marker, markers_in
from ..model.members import KEPT
from ..model.network import NetworkModel
from .in_place import SourcePlan


class Wrapping(NamedTuple):
    """Instances of a class hold a layer under an attribute, which must not show in the names of its parameters."""

    cls: str | None  # as code; None for the sequence that a member forms with new neighbours
    attribute: str


def unwrapping(subject: str, wrappings: Sequence[Wrapping]) -> list[str]:
    lines = [f"for _, cell in {subject}.cells_and_names():"] if wrappings else []
    for cls, attribute in wrappings:
        test = f"isinstance(cell, {cls})" if cls else f"hasattr(cell, {literal_code(attribute)})"
        lines += [
            f"    if {test}:",
            f"        for path, parameter in cell.{attribute}.parameters_and_names():",
            f'            parameter.name = parameter.name.replace(f"{attribute}.{{path}}", path)',
        ]
    return ["# Wrapped layers keep the names that checkpoints have for their weights.", *lines] if lines else []


def keeping_names(subject: str, lines: Sequence[str], from_paths: bool = False) -> list[str]:
    """`lines`, after which old parameters have the names that they had before, and new ones are named by their path."""
    name = "path" if from_paths else "parameter.name"
    return [
        "# The weights that stay keep the names that checkpoints have for them.",
        f"names = {{parameter: {name} for path, parameter in {subject}.parameters_and_names()}}",
        *lines,
        f"for path, parameter in {subject}.parameters_and_names():",
        "    parameter.name = names.get(parameter, path)",
    ]


def renaming(subject: str, names: Mapping[str, str]) -> list[str]:
    """Give the parameters at some paths these names."""
    if not names:
        return []
    rows = [f"    {literal_code(path)}: {literal_code(name)}," for path, name in names.items()]
    loop = [
        f"for path, parameter in {subject}.parameters_and_names():",
        "    parameter.name = renamed.get(path, parameter.name)",
    ]
    return ["# These weights have other names in checkpoints.", "renamed = {", *rows, "}", *loop]


def has_kept_members(plan: SourcePlan) -> bool:
    changes = ((members, *item) for members in plan.in_places for item in members.changes().items())
    return any(
        len(held) > 1 and KEPT in members.in_one_place(key, held) and members.layer not in plan.patched_at_root
        for members, key, held in changes
    )


def wrappers(network: NetworkModel, plan: SourcePlan) -> list[Layer]:
    """The new layers that hold old weights, unless statements of the outermost constructor put them there."""
    new = (layer for layer in all_layers(network) if layer.new and layer not in plan.patched_at_root)
    return [layer for layer in new if any(part.may_have_weights for part in parts_of(layer))]


def name_from_source(network: NetworkModel, plan: SourcePlan) -> None:
    """Add the statements for a tree that has no live weights to try them on."""
    wrappings = dict.fromkeys([Wrapping(None, KEPT)] if has_kept_members(plan) else [])
    present = {layer.type_name for layer in all_layers(network) if not layer.new}
    for layer in wrappers(network, plan):
        found = list(_wrappings(layer))
        if found and all(found) and layer.type_name not in present and _has_own_place(layer):
            wrappings.update(dict.fromkeys(filter(None, found)))
        else:
            plan.notes.append(
                f"the weights inside the new {layer.type_name} get other names, so old checkpoints will not load"
            )
    lines = keeping_names("self", plan.root_lines) if plan.root_renames else plan.root_lines
    plan.root_lines = [*unwrapping("self", list(wrappings)), *lines]


def _has_own_place(wrapper: Layer) -> bool:
    """False if it took its layer away from an attribute of another name."""
    model = wrapper.holder
    assert model is not None
    changed = model.changed_attributes()
    return not any(
        changed.get(name, ()) is None and layer in parts_of(wrapper) for name, layer in model.attributes.items()
    )


def _wrappings(wrapper: Layer) -> Iterator[Wrapping | None]:
    """For each call in the source of a wrapper that is given an old layer, where its class puts that; else None."""
    model, recipe = wrapper.holder, wrapper.recipe or ""
    assert model is not None
    for call in (node for node in ast.walk(with_marked_names(recipe)) if isinstance(node, ast.Call)):
        layer, name = declared_layer(call, recipe, model), dotted_name(call.func) or ""
        given = [
            *zip([*positional_names(layer), *[""] * len(call.args)], call.args),
            *((k.arg, k.value) for k in call.keywords),
        ]
        for parameter, value in given:
            if any(_is_borrowed(node) for node in ast.walk(value)) and not isinstance(value, ast.Attribute):
                attribute = _attribute_for(layer, parameter) if isinstance(value, (ast.Name, ast.Call)) else None
                is_reachable = name in markers_in(recipe) or model.home.module is model.network.root.home.module
                cls = marker(name) if name in markers_in(recipe) else name if is_reachable else _class_marker(layer)
                yield Wrapping(cls, attribute) if attribute else None


def _class_marker(layer: Layer) -> str:
    assert layer.definition is not None and layer.definition.module.path is not None
    return marker(f"{BORROWED}{layer.definition.module.path.as_posix()}:{layer.definition.name}")


def _is_borrowed(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id.startswith("_borrowed_")


def _attribute_for(layer: Layer, parameter: str | None) -> str | None:
    for owner in layer.definition.chain if layer.definition else ():
        for attribute, targets in owner.assignments.items():
            values = (getattr(owner.module.index.parents[target], "value", None) for target in targets)
            if any(isinstance(value, ast.Name) and value.id == parameter for value in values):
                return attribute
    return None
