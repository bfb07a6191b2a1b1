"""Plans the source for a live tree. The plan is tried on copies of the network, above all for the names of weights."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...editing.cst.parsing import code_of
from ..emit.builder import plan_builder
from ..emit.in_place import InPlacePlanner, SourcePlan
from ..emit.naming import Wrapping, has_kept_members, keeping_names, renaming, unwrapping, wrappers
from ..emit.variants import Variants
from ..model import objects, reflection
from ..model.errors import NotInPlaceError, RewriteError
from ..model.language import is_identifier
from ..model.layers import parts_of
from ..model.markers import MARKER_FUNCTION, NEW_CLASS, UNKNOWN_VALUE, marker
from ..model.members import KEPT
from ..model.network import NetworkModel
from .compiling import run_code
from .copying import CellCopier, build_network, copy_unedited

_MOST_RENAMED = 40  # more lines than that are not written into a constructor


def plan_source(network: NetworkModel) -> SourcePlan:
    """In the code that builds the network if that changes nothing else, and otherwise as a new function."""
    try:
        if not (network.shared or network.all_variants) and (cause := network.service(Variants).other):
            raise NotInPlaceError(cause)
        plan = InPlacePlanner(network).plan()
        _name_in_place(network, plan)
    except NotInPlaceError as error:
        plan = _checked_builder(network)
        module, name = plan.definitions.added[-1].after.module, network.root.name
        plan.notes.append(
            f"{name} stays as it is, because {error}. The edits are in a new function of {module.label}: "
            f"build the edited network with {plan.builder}({name}(...)), or pass it what your own builder returns"
        )
    return plan


@contextmanager
def _names_restored(network: NetworkModel, *cells: Any) -> Iterator[None]:
    try:
        with reflection.leaving_no_trace(cells):
            yield
    finally:
        network.restore_parameter_names()


def _wanted_names(network: NetworkModel) -> list[str]:
    return [parameter.name for _, parameter in objects.named_parameters(build_network(network.root), once=True)]


def _is_named_by_paths(network: NetworkModel) -> bool:
    return all(
        parameter.name == path for path, parameter in objects.named_parameters(network.root.layer.instance, once=True)
    )


def _name_in_place(network: NetworkModel, plan: SourcePlan) -> None:
    """Work out the names that the edited constructors give, and add the statements that put them right."""
    wanted = _wanted_names(network)
    copier = CellCopier(network, in_places=plan.in_places)
    built = copier.copy(network.root.layer.instance)
    parameters = list(objects.named_parameters(built, once=True))
    old_paths = {id(each): path for path, each in objects.named_parameters(network.root.layer.instance, once=True)}
    if all(old_paths.get(id(each)) == path for path, each in parameters) and not plan.root_renames:
        if not any(layer.may_have_weights for layer in wrappers(network, plan)):
            return
    by_paths = _is_named_by_paths(network)
    has_prefixes = all(getattr(cell, "_auto_prefix", True) for cell in network.original_cells.values())
    is_odd = plan.has_odd_names or not has_prefixes
    patched = {id(each) for layer in plan.patched_at_root for _, each in objects.named_parameters(layer.instance)}
    names: dict[int, str | None] = {}
    for path, each in parameters:
        if id(each) in patched and plan.root_renames:
            names[id(each)] = each.name if id(each) in old_paths else path
        elif old_paths.get(id(each)) == path:
            names[id(each)] = each.name
        else:
            names[id(each)] = path if by_paths or not is_odd else None
    wrappings = _wrappings(network, plan)
    for _, cell in objects.descendants(built):
        for cls, attribute in wrappings:
            inner = objects.children(cell).get(attribute) if isinstance(cell, cls or object) else None
            for path, each in objects.named_parameters(inner) if inner is not None else ():
                if (name := names[id(each)]) and not (id(each) in patched and plan.root_renames):
                    names[id(each)] = name.replace(f"{attribute}.{path}", path)
    rest = {path: name for (path, each), name in zip(parameters, wanted) if names[id(each)] != name}
    if len(rest) > _MOST_RENAMED:
        raise NotInPlaceError(f"{len(rest)} weights would get other names")
    lines = keeping_names("self", plan.root_lines) if plan.root_renames else plan.root_lines
    refresh = ["self.update_parameters_name()"] * (by_paths and is_odd)
    if plan.root_renames:
        plan.root_lines = [*refresh, *unwrapping("self", list(wrappings.values())), *lines, *renaming("self", rest)]
    else:
        plan.root_lines = [*lines, *refresh, *unwrapping("self", list(wrappings.values())), *renaming("self", rest)]


def _wrappings(network: NetworkModel, plan: SourcePlan) -> dict[tuple[Any, str], Wrapping]:
    found: dict[tuple[Any, str], Wrapping] = {(None, KEPT): Wrapping(None, KEPT)} if has_kept_members(plan) else {}
    present = {type(cell) for cell in network.original_cells.values()}
    for layer in wrappers(network, plan):
        kept = {id(part.instance) for part in parts_of(layer)} | {id(part.first_instance) for part in parts_of(layer)}
        for cell in objects.reachable_cells(layer.instance, kept).values():
            cls = type(cell)
            for name, child in objects.children(cell).items() if id(cell) not in kept else ():
                is_plain = is_identifier(name) and not any(issubclass(other, cls) for other in present)
                if is_plain and not kept.isdisjoint(objects.reachable_cells(child)):
                    found[cls, name] = Wrapping(network.symbol(cls), name)
    return found


def _checked_builder(network: NetworkModel) -> SourcePlan:
    wanted, from_paths = _wanted_names(network), _is_named_by_paths(network)
    cause = ""
    for by_class in (True, False):
        plan = plan_builder(network, by_class, from_paths, {})
        if any(marker(UNKNOWN_VALUE) in code_of(each.node) for each in plan.definitions.added):
            return plan
        copy = copy_unedited(network.root)
        expected = CellCopier(network, in_places=plan.in_places).copy(network.root.layer.instance)
        by_path = dict(zip((path for path, _ in objects.named_parameters(expected, once=True)), wanted))
        try:
            with _names_restored(network, copy, expected):
                built = _run(network, plan)(copy)
                names = {path: each.name for path, each in objects.named_parameters(built, once=True)}
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            continue
        cause = _difference(built, expected) or (
            "its weights are shared in another way" * (names.keys() != by_path.keys())
        )
        if not cause:
            rest = {path: name for path, name in by_path.items() if names[path] != name}
            return plan_builder(network, by_class, from_paths, rest) if rest else plan
    raise RewriteError(
        f"the edits cannot be written as source: a function that makes them gives another network ({cause})"
    )


def _run(network: NetworkModel, plan: SourcePlan) -> Any:
    """The builder, defined together with its classes, each among the names of its own module."""
    defined: list[Any] = []

    def value_of(key: str) -> Any:
        return defined[int(key[1:])] if key[0] == NEW_CLASS else network.lookup(key)

    for after, name, node in plan.definitions.added:
        namespace = {**vars(sys.modules[after.module.name or ""]), MARKER_FUNCTION: value_of}
        defined.append(run_code(code_of(node), name, namespace)[name])
        if isinstance(defined[-1], type):
            objects.DERIVED_CLASSES.add(defined[-1])
    return defined[-1]


def _difference(built: Any, expected: Any) -> str:
    """Where two networks differ in their layers, their settings or the classes that have edited methods."""

    def describe(cell: Any, path: str) -> Iterator[tuple[str, Any]]:
        own = {name: value for name, value in objects.fields(cell).items() if not objects.holds_cells(value)}
        yield path, (objects.written_class(type(cell)), objects.precision(cell), reflection.settings(own))
        for name, value in sorted(objects.fields(cell).items()):
            for index, inner in enumerate(objects.cells_in(value)) if name != "_recompute_cell" else ():
                if objects.is_cell(value):
                    yield from describe(inner, f"{path}{name}.")
                else:
                    yield f"{path}{name}[{index}]", objects.written_class(type(inner))

    ours, theirs = dict(describe(built, "")), dict(describe(expected, ""))
    return next(
        (f"at {path.rstrip('.') or 'the top'}" for path in {**ours, **theirs} if ours.get(path) != theirs.get(path)), ""
    )
