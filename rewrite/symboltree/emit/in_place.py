"""Plans the edits of a network as changes to the code that builds it, such that nothing else changes.

Each layer demands of the expressions that may have made it either a change, or that they stay. An expression changes
only if all its layers agree and nothing outside the network uses it. A class whose instances disagree is copied. What
no expression can carry becomes statements at the end of a constructor, if their paths hold for all its arguments.
"""

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..building.cells import all_layers, model_of
from ..building.locating import Locator
from ..building.origins import Origins
from ..model.cell import CellModel
from ..model.errors import NotInPlaceError
from ..model.language import literal_code
from ..model.layers import Layer, parts_of
from ..model.members import Members
from ..model.network import NetworkModel
from ..model.new_code import recompute_code
from ..model.sources import ClassSource
from .changes import CLASS_NAME, CONSTRUCTOR, METHOD, PLACE, Changes, LastLines, NewExpression
from .definitions import Definitions
from .layer_codes import LayerCodes
from .patches import Patcher
from .sites import Demand, SiteRules, SiteSearch, layers_under, recomputes_itself
from .users import Users
from .variants import Variants


@dataclass
class SourcePlan:
    definitions: Definitions
    changes: Changes = field(default_factory=dict)
    root_lines: list[str] = field(default_factory=list)  # for the end of the outermost constructor
    root_renames: bool = False  # whether those lines give weights other names
    patched_at_root: set[Layer] = field(default_factory=set)
    in_places: set[Members] = field(default_factory=set)  # edited containers whose places stay in the source
    has_odd_names: bool = False
    builder: str | None = None  # the function that makes the edits instead
    notes: list[str] = field(default_factory=list)


class InPlacePlanner:
    """Each attempt learns what cannot be done, and the first one that learns nothing is the plan."""

    def __init__(self, network: NetworkModel, as_values: bool = False) -> None:
        self.network, self.sources, self.root = network, network.sources, network.root
        self.origins: Origins = network.service(Origins)
        self.users, self.codes = Users(network), LayerCodes(network, as_values)
        self.layers = all_layers(network)
        self.models = list(
            dict.fromkeys(model for layer in self.layers if not layer.new and (model := model_of(layer)))
        )
        self.references, self.places = self._count_places()
        self.barred: dict[ast.AST, str] = {}
        self.patched: dict[tuple[CellModel, str], str] = {}  # the attributes that get statements, and why
        self.frozen: set[Layer] = set()  # the layers under those
        self.failed: dict[CellModel, str] = {}  # the Cells that cannot take their own edits

    def _count_places(self) -> tuple[Counter[Layer], Counter[Layer]]:
        """How often edits put each old layer in another place, and how many places held it at first."""
        references, places = Counter[Layer](), Counter[Layer]()
        contents = [(model.attributes, model.changed_attributes()) for model in self.models]
        contents += [
            (layer.members.places, layer.members.changes()) for layer in self.layers if layer.members and not layer.new
        ]
        for before, after in contents:
            places.update(before.values())
            for key, held in after.items():
                moved = (layer for layer in held or () if layer is not before.get(key))
                references.update(part for layer in moved for part in (parts_of(layer) if layer.new else [layer]))
        return references, places

    def plan(self) -> SourcePlan:
        while True:
            known = self._lessons
            self.result = SourcePlan(Definitions(self.network))
            self._demands: dict[CellModel, Changes | None] = {}
            self._in_place: dict[ast.AST, bool] = {}
            self._accepted: dict[CellModel, Changes] = {}
            self._placed: dict[Layer, set[frozenset[ast.AST]]] = defaultdict(set)
            changes = self._attempt()
            if known == self._lessons:
                self._bar_doubtful(changes)
            if known == self._lessons:
                return self.result

    @property
    def _lessons(self) -> int:
        return len(self.barred) + len(self.patched) + len(self.failed)

    def _attempt(self) -> Changes:
        root, own = self.root, self.root.classes[0]
        demands = self.demands(root)
        if root in self.failed:
            raise NotInPlaceError(self.failed[root])
        self._take_class_edits(root, demands, keep=own)
        outside = {key: change for key, change in demands.items() if not self._is_own(root, key[0])}
        changes = self._merged(item for accepted in [*self._accepted.values(), outside] for item in accepted.items())
        for (node, _), change in outside.items():
            cause = (
                None
                if not change or node in self.network.given_to_root
                else self.users.other_user(self.sources.unit_of(node))
            )
            if cause:
                self.barred[node] = cause
        if self.result.root_lines or any(
            change and self.sources.unit_of(key[0]) is own.node for key, change in changes.items()
        ):
            if cause := self.users.other_user(own.node) or self._nested_root():
                raise NotInPlaceError(cause)
        self.result.changes = {key: change for key, change in changes.items() if change}
        return changes

    def _bar_doubtful(self, changes: Changes) -> None:
        for layer, sites in self._placed.items():
            if len(sites) > 1 and layer.may_have_weights:
                self.barred.update(
                    (site, f"one {layer.type_name} serves several places") for each in sites for site in each
                )
        self._bar_unseen(changes)

    def _nested_root(self) -> str | None:
        cells = self.network.original_cells.values()
        count = sum(isinstance(cell, type(self.root.layer.instance)) for cell in cells)
        return f"{self.root.name} contains other instances of its own class" if count > 1 else None

    def _bar_unseen(self, changes: Changes) -> None:
        """A live layer whose origin is unknown may come from any expression but an attribute's own."""
        if not self.network.is_live:
            return
        parent = self.sources.analysis.view.parent
        shared = {
            node
            for (node, aspect), change in changes.items()
            if change and isinstance(node, ast.expr) and (aspect == CLASS_NAME or not self._is_in_constructor(node))
        }
        shared -= {
            node for node in shared if self._is_in_constructor(node) and getattr(parent(node), "func", None) is node
        }
        if not shared:
            return
        declared = {layer: self.origins.of_layer(layer) for layer in self.layers if layer.holder and not layer.new}
        unseen = {layer.type_name for layer, found in declared.items() if not found.is_complete}
        unseen.update(
            type(cell).__name__ for cell in self.network.original_cells.values() if not self.network.known_layer(cell)
        )
        for layer, found in declared.items():
            for node in (
                node for origin in found.origins for node in origin if layer.type_name in unseen and node in shared
            ):
                self.barred[node] = f"another {layer.type_name} may come from {self.sources.where(node)} too"  # type: ignore[index,arg-type]

    def _is_in_constructor(self, node: ast.AST) -> bool:
        function = self.sources.analysis.view.enclosing(node, ast.FunctionDef)
        return function is not None and function.name == "__init__"

    def _is_own(self, model: CellModel, node: ast.AST) -> bool:
        unit = node if isinstance(node, ast.ClassDef) else self.sources.unit_of(node)
        return any(owner.node is unit for owner in model.classes)

    def _merged(self, demands: Iterable[Demand]) -> Changes:
        found: Changes = {}
        for key, change in demands:
            if found.setdefault(key, change) != change:
                found[key] = None
                self.barred[key[0]] = f"the layers that {self.sources.where(key[0])} makes are not all edited alike"
        return found

    # One Cell

    def demands(self, model: CellModel) -> Changes:
        if model not in self._demands:
            self._demands[model] = None
            self._demands[model] = self._find_demands(model)
        return self._demands[model] or {}

    def _find_demands(self, model: CellModel) -> Changes:
        is_frozen = model.layer in self.frozen or model in self.failed
        changed = {} if is_frozen else model.changed_attributes()
        rules = SiteRules(self.codes, self.barred, self.references, self._sub_cell)
        demands: list[Demand] = []
        lines: list[str] = []
        for name, layer in model.attributes.items():
            is_changed = name in changed or (not is_frozen and layer.members and layer.members.edited)
            if is_changed and model.is_entered_while_built(name):
                self.failed[model] = f"an enclosing constructor reads {name} of {model.name}"
            search = SiteSearch(model, name, rules, is_frozen or (model, name) in self.patched)
            try:
                search.attribute(changed.get(name, [layer]))
            except NotInPlaceError as error:
                self._patch(model, name, str(error))
                continue
            demands += search.demands
            lines += search.last_lines
            self.result.in_places |= search.in_places
            self.result.has_odd_names |= search.has_odd_names
            for new, sites in search.placed:
                self._placed[new].add(sites)
            if changed.get(name, ()) is not None:
                targets = (target for owner in model.classes for target in owner.assignments.get(name, ()))
                statements = {self.sources.module_of(target).index.statement(target) for target in targets}
                demands += [((statement, PLACE), None) for statement in statements]
        try:
            lines = [] if is_frozen else [*self._last_lines(model, changed), *lines]
            demands += self._methods(model, is_frozen)
        except NotInPlaceError as error:
            self.failed[model] = str(error)
        if recomputes_itself(model.layer) and not is_frozen:
            lines.append(recompute_code("self", model.layer.recompute or {}))
        if model is self.root:
            self.result.root_lines = lines
        else:
            for owner in model.classes:
                demands.append(
                    ((owner.node, CONSTRUCTOR), LastLines(tuple(lines)) if lines and owner is model.home else None)
                )
        return self._merged(demands)

    def _patch(self, model: CellModel, name: str, cause: str) -> None:
        if (model, name) in self.patched or model.layer in self.frozen:
            self.failed.setdefault(model, cause)
        self.patched.setdefault((model, name), cause)
        self.frozen.update(layers_under(model.attributes[name]))

    def _methods(self, model: CellModel, is_frozen: bool) -> list[Demand]:
        found: dict[ast.AST, object] = {
            function: None for owner in model.classes for function in owner.methods.values()
        }
        for graph in () if is_frozen else model.graphs.values():
            found[graph.function] = self.result.definitions.changed_method(graph)
            for container in graph.counted:
                if not (self.origins.of_layer(container).has_fixed_members or not self._has_variants()):
                    raise NotInPlaceError(f"the length of a container of {model.name} depends on its arguments")
        return [((function, METHOD), change) for function, change in found.items()]  # type: ignore[misc]

    def _has_variants(self) -> bool:
        return not self.network.is_live or self.network.service(Variants).can_differ_in_layers

    def _last_lines(self, model: CellModel, changed: dict[str, list[Layer] | None]) -> list[str]:
        names = [name for name in changed if name not in model.attributes]
        names += [name for name in model.attributes if (model, name) in self.patched]
        groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in names:
            needed = {part for layer in changed.get(name) or () for part in (parts_of(layer) if layer.new else [layer])}
            used = [
                key
                for key, layer in model.attributes.items()
                if key == name or needed.intersection(layers_under(layer))
            ]
            for key in (key for key in used if (model, key) not in self.patched):
                if model.attributes[key].is_edited_inside or key in changed:
                    self._patch(model, key, f"{key} is needed for {name}")
            declared = self.origins.attributes(model) if used and self._has_variants() else {}
            groups[tuple(key for key in used if key in declared and not declared[key].is_certain)].append(name)
        lines = []
        for guards, group in groups.items():
            patcher = Patcher(
                model,
                "self",
                group,
                self.result.definitions,
                lambda *given: self.codes.in_constructor(model.home, *given),
            )
            self._check_patches(model, patcher, group)
            tests = " and ".join(f"getattr(self, {literal_code(name)}, None) is not None" for name in guards)
            found = [*patcher.functions(), *patcher.lines()]
            lines += [f"if {tests}:", *(f"    {line}" for line in found)] if guards and found else found
            self.result.in_places |= {layer.members for layer in patcher.reached if layer.members}
            self.result.has_odd_names |= patcher.moves_weights and model is not self.root
            if model is self.root:
                self.result.patched_at_root |= {*patcher.uses, *patcher.reached}
                self.result.root_renames |= patcher.moves_weights and self._renames(model, patcher)
        return lines

    def _renames(self, model: CellModel, patcher: Patcher) -> bool:
        """Only a plain assignment to one of the Cell's own attributes names new weights as it should."""
        stores = (store for patch in patcher.patches for store in patch.stores)
        is_deep = any(patch.path != "self" for patch in patcher.patches) or any(
            not layer.new or parts_of(layer) for layer in patcher.uses
        )
        return (
            is_deep
            or any(store.key == "" for store in stores)
            or not getattr(model.layer.instance, "_auto_prefix", True)
        )

    def _check_patches(self, model: CellModel, patcher: Patcher, names: list[str]) -> None:
        causes = [self.patched[model, name] for name in names if (model, name) in self.patched]
        cause = next(iter(causes), f"{model.name} does not always hold the layer that a new one needs")
        for layer in patcher.reached:
            is_remade = layer in patcher.uses and not layer.new
            if is_remade and patcher.uses[layer] < self.places[layer] and layer.is_edited_inside:
                raise NotInPlaceError(f"that {layer.type_name} is held in other places too")
            if (model is not self.root or self._has_variants()) and not self._has_fixed_path(layer, model):
                raise NotInPlaceError(cause)
        for layer in (layer for layer in patcher.uses if layer.new):
            self._placed[layer].add(frozenset([model.home.node]))
            if len(self._placed[layer]) > 1 and layer.may_have_weights and model.home.node in self.barred:
                raise NotInPlaceError(self.barred[model.home.node])

    def _has_fixed_path(self, layer: Layer, model: CellModel) -> bool:
        declared = self.origins.of_layer(layer)
        if layer.holder is model:
            return declared.is_fixed
        is_there = declared.is_fixed and all(option.is_certain for option in declared.options)
        return is_there and layer.holder is not None and self._has_fixed_path(layer.holder.layer, model)

    # The class of a Cell

    def _sub_cell(self, model: CellModel) -> tuple[str | None, list[Demand]]:
        demands = self.demands(model)
        if model in self.failed and model.layer not in self.frozen:
            raise NotInPlaceError(self.failed[model])
        passed_on = [(key, change) for key, change in demands.items() if not self._is_own(model, key[0])]
        return self._take_class_edits(model, demands), passed_on

    def _take_class_edits(self, model: CellModel, demands: Changes, keep: ClassSource | None = None) -> str | None:
        """Accept the changes to the classes of `model`, or copy those but `keep`. Returns the class to use then."""
        own = {owner: self._within(owner, demands) for owner in model.classes}
        edited = [owner for owner, changes in own.items() if any(changes.values()) and owner is not keep]
        if model.shared or all(self._can_change(owner) for owner in edited):
            self._accepted[model] = {key: change for changes in own.values() for key, change in changes.items()}
            return None
        copies: dict[ast.AST, str] = {}
        for owner in reversed(model.classes):
            changes = dict(own[owner])
            for base in owner.node.bases:
                parent = self.sources.class_of(self.sources.analysis.symbols.value(base))
                if parent and parent.node in copies:
                    changes[base, CLASS_NAME] = NewExpression(copies[parent.node])
            if owner is keep:
                self._accepted[model] = changes
            elif any(changes.values()):
                if owner.module.is_library:
                    raise NotInPlaceError(f"{owner.name} is part of MindSpore")
                copies[owner.node] = self.result.definitions.copy(owner, changes)
        return copies.get(model.classes[0].node)

    def _within(self, owner: ClassSource, demands: Changes) -> Changes:
        return {key: change for key, change in demands.items() if owner.node in (key[0], self.sources.unit_of(key[0]))}

    def _can_change(self, owner: ClassSource) -> bool:
        """Whether every instance of the class is in this network, and none objects to what another demands."""
        if owner.node not in self._in_place:
            self._in_place[owner.node] = False  # what an instance that is nested in another is told
            peers = self._instances(owner)
            if peers is not None and not any(self._demands.get(peer, {}) is None for peer in peers):
                agreed: Changes = {}
                demands = (item for peer in peers for item in self._within(owner, self.demands(peer)).items())
                is_alike = all(agreed.setdefault(key, change) == change for key, change in demands)
                self._in_place[owner.node] = is_alike and self.users.other_user(owner.node) is None
        return self._in_place[owner.node]

    def _instances(self, owner: ClassSource) -> list[CellModel] | None:
        """None if one of them is not open, and so cannot have been edited like the others."""
        locator = self.network.service(Locator)
        cells = self.network.original_cells.values()
        named = (cell for cell in cells if any(base.__name__ == owner.name for base in type(cell).__mro__))
        layers = [self.network.known_layer(cell) for cell in named if owner in locator.classes(type(cell))]
        layers += [layer for layer in self.layers if layer.definition and owner in layer.definition.chain]
        layers += [
            layer for layer in self.layers if layer.new and layer.instance is not None and owner.name in layer.lineage
        ]
        models = [model_of(layer) if layer and not layer.new else None for layer in layers]
        return list(dict.fromkeys(filter(None, models))) if all(models) else None
