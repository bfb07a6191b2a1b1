"""Says in source what the edits did to the layers of one Cell.

Where a layer is made by an expression of its own, that expression is edited. Where it is not, as in a helper that
builds every stage, statements at the end of the constructor reach the layer by its path.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ..analysis.flow import stored_in
from ..editing.edits import Edit
from ..editing.statements import insert_after, is_alone, remove_statements
from . import constructors, live
from .arguments import argument_edit
from .cells import CellModel
from .errors import RewriteError
from .language import is_identifier, literal_code
from .layers import CELL_LIST, FIELDS, ITSELF, SEQUENTIAL, Layer, Members, Repeated, Site
from .markers import UNKNOWN_VALUE, as_markers, as_names, marker, markers_in, substitute
from .modules import ClassSource
from .printer import graph_edits
from .spelling import in_one_place, sequence, spell, spell_new

Plan = dict[ClassSource, list[Edit]]
NO_PATH = marker("!")
_HOLE = marker("")  # where the old expression stays
_NEXT = marker("|")  # between the members that stand in one element's place


class Specialiser(NamedTuple):
    """How the writer deals with the classes of edited sub-Cells."""

    is_in_place: Callable[[CellModel], bool]
    copy: Callable[[CellModel, Plan], str | None]
    plan: Callable[[CellModel], Plan]
    spell: Callable[[Layer], str | None]


def method_edits(model: CellModel) -> Plan:
    plan: Plan = defaultdict(list)
    for graph in model.graphs.values():
        for edit in graph_edits(graph) if graph.edited else ():
            if edit.text != graph.module.source.text[edit.start : edit.end]:
                plan[graph.owner].append(edit)
    return plan


def plan_cell(model: CellModel, specialiser: Specialiser) -> Plan:
    """The edits that make the classes of `model` build the edited Cell."""
    planner = _Planner(model, "self", specialiser, method_edits(model))
    lines = planner.cell()
    if any(NO_PATH in line for line in lines):
        raise RewriteError(
            f"{model.name} builds that layer in a loop or in code that other layers share, so the source cannot single "
            "it out; edit all alike, edit its class with get_sub_tree(shared=True), or start from a live network"
        )
    if lines:
        planner.plan[model.home] += constructors.extend_constructor(model.home, lines, planner.plan[model.home])
    return {owner: edits for owner, edits in planner.plan.items() if edits}


def _step(path: str, key: object, flavour: str | None) -> str:
    if isinstance(key, Repeated):
        return NO_PATH
    if flavour != FIELDS:
        return f"{path}[{literal_code(key)}]"
    return path if key == ITSELF else f"{path}.{key}" if is_identifier(key) else f"getattr({path}, {literal_code(key)})"


def _store(target: str, code: str) -> str:
    if target.startswith("getattr(") and target.endswith(")"):
        return f"setattr({target[len('getattr(') : -1]}, {code})"
    return f"{target} = {code}"


class _Planner:
    def __init__(self, model: CellModel, path: str, specialiser: Specialiser, plan: Plan | None) -> None:
        self.model, self.path, self.specialiser = model, path, specialiser
        self.by_path_only = plan is None
        self.plan: Plan = defaultdict(list) if plan is None else plan
        self.visited: set[Layer] = set()
        self.layers: list[Layer] = []  # the index of each is its marker
        self.paths: dict[Layer, str] = {}
        self.items: dict[str, tuple[str, str, str | None]] = {}  # by path: its container, key there, and flavour
        self.mentions: dict[Layer, int] = defaultdict(int)

    def cell(self) -> list[str]:
        """Plan the edits in place, and return the statements for the rest."""
        model = self.model
        added, held = model.added(), model.held.changes()
        for name, layer in model.attributes.items():
            self._find_paths(layer, _step(self.path, name, FIELDS))
        codes = {name: self.code(layer) for name, layer in added.items()}
        codes.update((name, self.place(layers)) for name, layers in held.items() if layers or model.uses_of(name))
        dropped = [*model.dropped(), *(name for name in held if name not in codes)]
        for code in [*codes.values(), *(c for layer in self.paths for c in self._member_codes(layer).values())]:
            for layer in self._mentioned(code):
                self.mentions[layer] += 1
        inner: dict[str, list[str]] = {}
        for name, layer in model.attributes.items():
            gone = (name in dropped or name in codes) and not self._is_kept(layer, name)
            inner[name] = [] if gone else self.inside(layer, self._twin(name), name)
        free = {name for name in model.attributes if not inner[name] and self._sites(name)}
        early, fresh, last = [], [], []
        for name, code in codes.items():
            if not self._at_site(name, code, free, dropped):
                target = _step(self.path, name, FIELDS)
                # A member's path holds only until its container changes; an attribute is complete only after that.
                members = not {*model.attributes.values()}.issuperset(self._mentioned(code))
                stage = last if name in model.attributes else early if members else fresh
                stage.append(_store(target, self.with_paths(code)))
        unneeded = [name for name in dropped if name in free and not self._is_kept(model.attributes[name], name)]
        statements = [site.statement for name in unneeded for site in self._sites(name)]
        self.plan[model.home] += remove_statements(model.home.module.source, model.home.module.index, statements)
        last += [f"del {_step(self.path, name, FIELDS)}" for name in dropped if name not in unneeded]
        for name, layers in [*((name, [layer]) for name, layer in added.items()), *held.items()]:
            last += self._inside_new(layers, _step(self.path, name, FIELDS))
        deep = [line for lines in inner.values() for line in lines]
        renamed = [name for name, lines in inner.items() if lines and name]
        if self.path == "self" and getattr(model.layer.instance, "_auto_prefix", True):
            kept = [name for name in renamed if self._is_cell(name) and name not in dropped and name not in codes]
            last += [
                f"{_step('self', name, FIELDS)}.update_parameters_name({literal_code(name + '.')})" for name in kept
            ]
        return [*early, *deep, *fresh, *last]

    def _is_kept(self, layer: Layer, attribute: str) -> bool:
        """Whether a layer that lost its place lives on, wholly or in part, elsewhere."""
        below = any(self._is_kept(child, attribute) for child in layer.children.values())
        inside = any(other.holder and layer.model in (other.holder, *other.holder.ancestors()) for other in self.layers)
        return bool(self.mentions[layer]) or below or inside or self._is_read_by_constructor(attribute)

    def _is_cell(self, name: str) -> bool:
        layer = self.model.attributes[name]
        return bool(layer.model or layer.members) and layer.flavour not in ("list", "tuple", "dict")

    def _find_paths(self, layer: Layer, path: str) -> None:
        if layer not in self.paths:
            self.paths[layer] = path
            numbered = layer.flavour in (SEQUENTIAL, CELL_LIST) and not layer.has_named_members
            names = live.children(layer.instance) if live.is_cell(layer.instance) else map(str, layer.children)
            for key, name in zip(layer.children, names) if numbered else ():
                self.items[_step(path, key, layer.flavour)] = path, name, layer.flavour
            for key, child in layer.children.items():
                self._find_paths(child, _step(path, key, layer.flavour))

    def _put(self, target: str, code: str, after_others: bool) -> list[str]:
        """Item assignment parses the names of the parameters, and can fail once a wrapper has renamed some."""
        container, key, flavour = self.items.get(target, ("", "", None))
        if not (flavour and (after_others or self._mentioned(code))):
            return [_store(target, self.with_paths(code))]
        line = f"{container}.insert_child_to_cell({literal_code(key)}, {self.with_paths(code)})"
        return [line, f"{container}.cell_list = list({container})"] if flavour == SEQUENTIAL else [line]

    def _twin(self, name: str) -> Layer | None:
        """What the source says about an attribute."""
        if self.by_path_only:
            return None
        layer = self.model.attributes[name]
        return layer if layer.instance is None else self.model.declared.get(name) if self._is_affected(layer) else None

    def _is_affected(self, layer: Layer) -> bool:
        return bool(layer.arguments or layer.model or layer.members)

    def _is_read_by_constructor(self, name: str) -> bool:
        uses = (use for owner in self.model.classes for use in owner.uses_of(name))
        return any(use.method == "__init__" and use.own and not use.stored and use.field != "append" for use in uses)

    def _sites(self, name: str) -> list[Site]:
        """The assignments of an attribute, if changing them is all that it takes."""
        if self.by_path_only or self._is_read_by_constructor(name) or name not in self.model.declared:
            return []
        sites = self.model.declared[name].placements
        usable = all(
            site.owner is self.model.home and is_alone(site.owner.module.source, site.statement) for site in sites
        )
        return sites if usable else []

    def code(self, layer: Layer) -> str:
        """The code for what stands in a place, with markers for the layers that exist already."""
        if not layer.new:
            self.layers.append(layer)
            return marker(f"#{len(self.layers) - 1}")
        given = self.specialiser.spell(layer)
        if layer.members and layer.members.edited and layer.flavour:
            return sequence([self.code(op.layer) for op in layer.members if op.layer], layer.flavour)
        return given or spell(layer, self.model.workspace, self.code)

    def place(self, layers: list[Layer]) -> str:
        return in_one_place([self.code(layer) for layer in layers])

    def _mentioned(self, code: str) -> list[Layer]:
        return [self.layers[int(name[1:])] for name in markers_in(code) if name[0] == "#"]

    def with_paths(self, code: str, hole: Layer | None = None) -> str:
        def path(name: str) -> str:
            if name[0] != "#":
                return marker(name)
            layer = self.layers[int(name[1:])]
            return _HOLE if layer is hole else self.paths.get(layer) or self._path_below(layer)

        return substitute(code, path)

    def _path_below(self, layer: Layer) -> str:
        holder = layer.holder
        name = next((name for name, held in holder.attributes.items() if held is layer), None) if holder else None
        if holder is None or name is None or holder is self.model:
            return marker(UNKNOWN_VALUE)
        return _step(self.paths.get(holder.layer) or self._path_below(holder.layer), name, FIELDS)

    def _stands_alone(self, code: str, old: Layer | None) -> bool:
        """Whether `code` can take the very place of the expression that makes `old`."""
        mentioned = self._mentioned(code)
        if old is None or mentioned not in ([], [old]) or self.mentions[old] != len(mentioned):
            return False
        return bool(mentioned) or not self._is_kept(old, ITSELF)

    def _at_site(self, name: str, code: str, free: set[str], dropped: list[str]) -> bool:
        attributes = self.model.attributes
        mentioned = self._mentioned(code)
        source = name if name in attributes else next((n for n in free if [attributes[n]] == mentioned), None)
        if source not in free or source is None:
            return False
        old, sites = attributes[source], self._sites(source)
        if source != name and not (source in dropped and self._stands_alone(code, old)):
            line = f"self.{name} = {self.with_paths(code)}"
            for site in sites:
                edit = insert_after(site.owner.module.source, site.statement, [as_names(line)])
                self.plan[site.owner].append(as_markers(edit))
            return True
        if not self._stands_alone(code, old):
            return False
        for site in sites:
            self._surround(site, self.with_paths(code, old))
            if source != name:
                module = site.owner.module
                end = module.source.span(stored_in(module.resolver, site.expression))[1]
                self.plan[site.owner].append(Edit(end - len(source), end, name))
        if source != name:
            dropped.remove(source)
        return True

    def _surround(self, site: Site, code: str) -> None:
        """Edits inside the expression were planned first; a prefix must come before theirs."""
        start = site.owner.module.source.span(site.expression)[0]
        edits = self.plan[site.owner]
        for edit in constructors.surround(site, code, _HOLE):
            edits.insert(0 if edit.start == start else len(edits), edit)

    def inside(self, layer: Layer, twin: Layer | None, attribute: str) -> list[str]:
        """Plan the edits within a layer that the Cell had from the start."""
        if layer in self.visited or layer.holder is not self.model:
            return []
        self.visited.add(layer)
        twin = twin if twin and twin.type_name == layer.type_name else None
        path, lines = self.paths[layer], []
        calls = twin.calls if twin else []
        for site in calls if layer.arguments else ():
            self.plan[site.owner].append(argument_edit(site.owner.module.source, site.expression, layer))
        if layer.arguments and not calls:
            lines.append(_store(path, self.with_paths(spell_new(layer.instance, self.model.workspace, self.code))))
        if layer.model:
            lines += self._sub_cell(layer.model, calls, path)
        if layer.members:
            lines += self._container(layer.members, twin, path, attribute)
        return lines

    def _sub_cell(self, model: CellModel, calls: list[Site], path: str) -> list[str]:
        specialiser = self.specialiser
        if model.superseded or not model.edited:
            return []
        if not model.layer.new and specialiser.is_in_place(model):
            return []
        if not calls:
            copy = specialiser.copy(model, method_edits(model))
            lines = _Planner(model, path, specialiser, None).cell()
            return [f"{path}.__class__ = {copy}", *lines] if copy else lines
        copy = specialiser.copy(model, specialiser.plan(model))
        for site in calls:
            assert copy is not None and isinstance(site.expression, ast.Call)
            self.plan[site.owner].append(Edit(*site.owner.module.source.span(site.expression.func), copy))
        return []

    def _inside_new(self, layers: list[Layer], path: str) -> list[str]:
        lines = []
        for index, layer in enumerate(layers):
            own = path if len(layers) == 1 else f"{path}[{index}]"
            if layer.new and layer.model:
                lines += self._sub_cell(layer.model, [], own)
            for number, op in enumerate(layer.members or () if layer.new else ()):
                lines += self._inside_new([op.layer] if op.layer else [], f"{own}[{number}]")
        return lines

    def _member_codes(self, layer: Layer) -> dict[object, str]:
        members = layer.members if layer.holder is self.model else None
        changes = members.changes() if members else {}
        if members and members.fluid:
            return {key: _NEXT.join(map(self.code, layers)) for key, layers in changes.items()}
        return {key: self.place(layers) for key, layers in changes.items()}

    def _container(self, members: Members, twin: Layer | None, path: str, attribute: str) -> list[str]:
        assert members.layer is not None
        twins = twin.children if twin and twin.children.keys() == members.places.keys() else {}
        codes = self._member_codes(members.layer)
        kept = {key: old for key, old in members.places.items() if key not in codes or self._is_kept(old, attribute)}
        lines = [line for key, old in kept.items() for line in self.inside(old, twins.get(key), attribute)]
        if not codes:
            return lines
        resized = members.fluid and any(len(layers) != 1 for layers in members.changes().values())
        sites = {key: twins[key].placements if key in twins else [] for key in codes}
        listed = not resized or (
            twin and twin.display and all(constructors.is_plain_element(s[0]) for s in sites.values() if s)
        )
        alone = all(self._stands_alone(code, members.places[key]) and sites[key] for key, code in codes.items())
        at_home = all(site.owner is self.model.home for found in sites.values() for site in found)
        if listed and alone and at_home and not lines and not self._is_read_by_constructor(attribute):
            for key, code in codes.items():
                for site in sites[key] if code else ():
                    text = self.with_paths(code, members.places[key])
                    self._surround(site, text.replace(_NEXT, constructors.separator(site)))
            self.plan[self.model.home] += constructors.remove_elements([sites[k][0] for k in codes if not codes[k]])
        elif resized or members.flavour == "tuple":
            groups = members.contents().values()
            places = (
                [self.code(layer) for held in groups for layer in held] if resized else list(map(self.place, groups))
            )
            code = sequence(places, members.flavour or "") if resized else f"({', '.join(places)},)"
            lines += self._put(path, code, True)
        else:
            stores = [self._put(_step(path, key, members.flavour), code, bool(lines)) for key, code in codes.items()]
            lines += [found[0] for found in stores] + max(stores, key=len)[1:]
        if members.fluid:
            final = [(index, [op.layer]) for index, op in enumerate(members) if op.layer]
        else:
            final = list(members.contents().items())
        return lines + [
            line for key, held in final for line in self._inside_new(held, _step(path, key, members.flavour))
        ]
