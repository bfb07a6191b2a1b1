"""Finds, for the edits to one Cell's layers, the expressions of the source that can carry them."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..building.cells import model_of
from ..building.following import GROWS
from ..building.origins import Declared, Origins
from ..edit.call_arguments import obstacle, positional_names
from ..model.cell import CellModel
from ..model.errors import NotInPlaceError
from ..model.language import literal_code, parse_expression
from ..model.layers import CHOICE, FIELDS, Layer, Origin, parts_of
from ..model.markers import OLD, marker
from ..model.members import Arrangement, Members
from ..model.new_code import NOTHING, recompute_code, sequence_code, with_precision
from .changes import (
    ARGUMENTS,
    CLASS_NAME,
    MEMBERS,
    PLACE,
    Change,
    Key,
    NamedArguments,
    NewArguments,
    NewElements,
    NewExpression,
    Removal,
)
from .layer_codes import LayerCodes
from .patches import step

Demand = tuple[Key, "Change | None"]


class SiteRules(NamedTuple):
    """What the planning of the whole network tells the search in one Cell."""

    codes: LayerCodes
    barred: dict[ast.AST, str]  # the expressions that cannot change, and why
    references: Counter[Layer]  # how often each old layer is put in a new place
    sub_cell: Callable[
        [CellModel], tuple[str | None, list[Demand]]
    ]  # the copy of its class, and what it asks of others


class SiteSearch:
    """The demands of one attribute. With `is_frozen`, it only demands that everything stays as it is."""

    def __init__(self, model: CellModel, name: str, rules: SiteRules, is_frozen: bool) -> None:
        self.model, self.name, self.rules, self.is_frozen = model, name, rules, is_frozen
        self.network, self.origins = model.network, model.network.service(Origins)
        self.demands: list[Demand] = []
        self.last_lines: list[str] = []
        self.in_places: set[Members] = set()  # the containers that cannot be written with members side by side
        self.placed: list[tuple[Layer, frozenset[ast.AST]]] = []  # each new layer, with the expressions that make it
        self.has_odd_names = False  # a container on the way may name new parameters otherwise than by their paths
        self._seen: set[Layer] = set()

    def attribute(self, held: list[Layer] | None) -> None:
        old, declared = self.model.attributes[self.name], self.origins.of_attribute(self.model, self.name)
        held = [old] if self.is_frozen else held
        if held != [old] and self._is_read_by_constructor():
            raise NotInPlaceError(f"the constructor of {self.model.name} reads {self.name} again")
        if held is None:
            self._remove(old, declared)
        else:
            self._place(old, declared, self.model.held, self.name, held, step("self", self.name, FIELDS))

    def _is_read_by_constructor(self, as_whole: bool = True) -> bool:
        """Filling a container counts only against replacing it `as_whole`."""
        methods = self.model.constructing_methods
        uses = (use for owner in self.model.classes for use in owner.uses_of(self.name) if use.own)
        reads = (use for use in uses if use.method in methods and not (use.stored or use.tested))
        return any(as_whole or use.field not in (*GROWS, "to_float", "recompute") for use in reads)

    def _remove(self, old: Layer, declared: Declared) -> None:
        targets = [target for owner in self.model.classes for target in owner.assignments.get(self.name, ())]
        statements = [self.network.sources.module_of(target).index.statement(target) for target in targets]
        is_whole = all(
            getattr(each, "targets", [getattr(each, "target", None)]) == [t] for each, t in zip(statements, targets)
        )
        if not (targets and is_whole) or self._is_needed_elsewhere(old, []):
            raise NotInPlaceError(f"{self.name} is not assigned by statements of its own")
        for statement in statements:
            self._demand(statement, PLACE, Removal())

    def _demand(self, node: ast.AST, aspect: str, change: Change | None) -> None:
        if change and node in self.rules.barred:
            raise NotInPlaceError(self.rules.barred[node])
        self.demands.append(((node, aspect), change))

    def _sites(self, layer: Layer, declared: Declared, part: Callable[[Origin], ast.expr | None]) -> list[ast.expr]:
        """That part of every origin. It raises unless they are all known."""
        nodes = [part(origin) for origin in declared.origins]
        if not (declared.is_complete and nodes and all(nodes)):
            raise NotInPlaceError(f"no expression makes that {layer.type_name or 'layer'} of {self.model.name} alone")
        return list(dict.fromkeys(filter(None, nodes)))

    def _keep(self, declared: Declared, *aspects: str) -> None:
        for origin in declared.origins:
            for aspect, node in ((PLACE, origin.place), (ARGUMENTS, origin.call), (CLASS_NAME, origin.mention)):
                if node and aspect in aspects:
                    self._demand(node, aspect, None)

    def _is_needed_elsewhere(self, old: Layer, held: list[Layer]) -> bool:
        here = [part for layer in held for part in parts_of(layer)]
        below = [old, *_below(old)]
        return any(self.rules.references[layer] > here.count(layer) for layer in below)

    def _code(self, old: Layer, layer: Layer, site: ast.AST) -> str:
        """The code for a layer at the expression that makes `old`."""
        if layer is old:
            return marker(OLD) if self.is_frozen else with_precision(marker(OLD), old.precision)
        if not layer.new or layer.recompute is not None or (layer.model and layer.model.edited):
            raise NotInPlaceError(f"this {layer.type_name} needs statements of its own")
        code = self.rules.codes.at(site, layer, lambda part: self._code(old, part, site))
        return with_precision(code, layer.precision)

    def _place(
        self, old: Layer, declared: Declared, members: Members, key: object, held: list[Layer], path: str | None
    ) -> None:
        """`path` leads to the place for as long as the same layer stands there."""

        def codes(site: ast.AST) -> Change:
            named = members.in_one_place(key, held) if len(held) > 1 else dict(zip("0", held))
            found = {name: self._code(old, layer, site) for name, layer in named.items()}
            return NewExpression(sequence_code(found) if len(found) > 1 else next(iter(found.values()), NOTHING))

        if held == [old] and (self.is_frozen or not old.precision):
            self._keep(declared, PLACE)
        elif not self._at_mention(old, declared, held):
            self._at_place(old, declared, held, codes)
        self._inside_if_kept(old, declared, held, path if held == [old] else None)

    def _at_place(self, old: Layer, declared: Declared, held: list[Layer], change: Callable[[ast.AST], Change]) -> None:
        if self._is_needed_elsewhere(old, held) or sum(layer is old or old in parts_of(layer) for layer in held) > 1:
            raise NotInPlaceError(f"that {old.type_name} is needed in another place too")
        sites = self._sites(old, declared, lambda origin: origin.place)
        for site in sites:
            self._demand(site, PLACE, change(site))
        self.placed += [(layer, frozenset(sites)) for layer in held if layer.new]

    def _at_mention(self, old: Layer, declared: Declared, held: list[Layer]) -> bool:
        """For `act_layer()`, the class that is passed in changes. Another call there would leave the argument dead."""
        calls = [(call, origin.mention) for origin in declared.origins if (call := origin.call)]
        is_passed = any(call.func is not mention and not (call.args or call.keywords) for call, mention in calls)
        if not is_passed or not held or any(layer is old or parts_of(layer) for layer in held):
            return False
        if (
            len(held) > 1
            or any(call.args or call.keywords for call, _ in calls)
            or self._is_needed_elsewhere(old, held)
        ):
            raise NotInPlaceError(f"the class of that {old.type_name} is an argument of {self.model.name}")
        sites = self._sites(old, declared, lambda origin: origin.mention)
        for site in sites:
            code = self._code(old, held[0], site)
            call = parse_expression(code)
            is_bare = isinstance(call, ast.Call) and not (call.args or call.keywords) and code.endswith("()")
            is_called = self.network.sources.analysis.view.call_of(site)
            if is_called and not is_bare:
                self._demand(is_called, PLACE, NewExpression(code))
            else:
                self._demand(site, CLASS_NAME, NewExpression(code[:-2] if is_bare else f"(lambda: {code})"))
        self.placed.append((held[0], frozenset(sites)))
        return True

    def _inside_if_kept(self, old: Layer, declared: Declared, held: list[Layer], path: str | None) -> None:
        if old in self._seen or not any(layer is old or old in parts_of(layer) for layer in held):
            return
        self._seen.add(old)
        if old.arguments and not self.is_frozen:
            change = NewArguments(tuple(old.arguments.items()), positional_names(old))
            for call in self._sites(old, declared, lambda origin: origin.call):
                if cause := obstacle(call, list(old.arguments), change.positional):
                    raise NotInPlaceError(cause)
                self.rules.codes.check_arguments(call, old)
                self._demand(call, ARGUMENTS, change)
        else:
            self._keep(declared, ARGUMENTS)
        model = model_of(old)
        if old.recompute is not None and not self.is_frozen:
            self._recompute(old, declared, path)
        copy, passed_on = self.rules.sub_cell(model) if model and model.layer is old else (None, [])
        for (node, aspect), change in passed_on:
            self._demand(node, aspect, change)
        for mention in self._sites(old, declared, lambda origin: origin.mention) if copy else ():
            self._demand(mention, CLASS_NAME, NewExpression(copy or ""))
        if not copy:
            self._keep(declared, CLASS_NAME)
        if old.members:
            self._members(old, old.members, declared, path)

    def _recompute(self, layer: Layer, declared: Declared, path: str | None) -> None:
        assert layer.recompute is not None
        if recomputes_itself(layer):
            return
        if path is None or not (declared.is_fixed and all(option.is_certain for option in declared.options)):
            raise NotInPlaceError(f"no path leads to that {layer.type_name} of {self.model.name}")
        self.last_lines.append(recompute_code(path, layer.recompute))

    def _members(self, container: Layer, members: Members, declared: Declared, path: str | None) -> None:
        changes = {} if self.is_frozen else members.changes()
        if changes and self._is_read_by_constructor(as_whole=False):
            raise NotInPlaceError(f"the constructor of {self.model.name} reads {self.name} again")
        if container.flavour not in (FIELDS, CHOICE):
            self.has_odd_names |= not declared.is_complete or any(each.is_filled_later for each in declared.options)
        twins = {key: self.origins.of_member(container, declared, key) for key in members.places}
        arrangement = members.arrangement() if changes else Arrangement.IN_PLACES
        elements = self._elements(declared, twins) if arrangement is not Arrangement.IN_PLACES else None
        if elements is None:
            self.in_places.update([members] if changes else ())
            for key, old in members.places.items():
                inner = path and (path if container.flavour == CHOICE else step(path, key, container.flavour))
                self._place(
                    old, twins[key], members, key, changes.get(key, [old]), inner if twins[key].is_fixed else None
                )
            for display in self._displays(twins):
                self._demand(display, MEMBERS, None)
            return
        for key, layers in members.side_by_side().items():
            old, held = members.places[key], list(layers.values())
            self._side_by_side(old, twins[key], layers, elements[key], arrangement is Arrangement.NAMED)
            self._inside_if_kept(old, twins[key], held, None)
        (display,) = self._displays(twins)
        if arrangement is Arrangement.NAMED and not declared.options[0].keys:
            ordered = NewExpression(f"{marker('collections.OrderedDict')}({marker(OLD)})")
            self._demand(display, MEMBERS, NamedArguments() if isinstance(display, ast.Call) else ordered)

    def _element_of(self, place: ast.AST) -> ast.AST:
        """The place itself, or the pair of a key and the place."""
        parent = self.network.sources.analysis.view.parent
        return (
            parent(place)
            if isinstance(parent(place), ast.Tuple) and isinstance(parent(parent(place)), ast.List)
            else place
        )

    def _displays(self, twins: dict[object, Declared]) -> set[ast.AST]:
        places = (origin.place for twin in twins.values() for origin in twin.origins if origin.place)
        return {self.network.sources.analysis.view.parent(self._element_of(place)) for place in places}

    def _elements(self, declared: Declared, twins: dict[object, Declared]) -> dict[object, ast.AST] | None:
        """The element for each place, if one list or one call names all the members and nothing else."""
        places = {key: [origin.place for origin in twin.origins] for key, twin in twins.items() if twin.is_complete}
        if (
            not declared.has_fixed_members
            or len(places) < len(twins)
            or not all(len(p) == 1 and p[0] for p in places.values())
        ):
            return None
        elements = {key: self._element_of(found[0]) for key, found in places.items() if found[0]}
        display, *others = self._displays(twins)
        is_own_call = isinstance(display, ast.Call) and display in [origin.call for origin in declared.origins]
        listed = (
            display.elts if isinstance(display, ast.List) else getattr(display, "args", None) if is_own_call else None
        )
        return elements if not others and listed == list(elements.values()) else None

    def _side_by_side(
        self, old: Layer, twin: Declared, layers: dict[str, Layer], element: ast.AST, named: bool
    ) -> None:
        held = list(layers.values())
        own = next(
            (key for key, layer in layers.items() if layer is old or old in parts_of(layer)), next(iter(layers), None)
        )

        def elements(site: ast.AST) -> Change:
            codes = {key: self._code(old, layer, site) for key, layer in layers.items()}
            if element is site:
                return NewElements(
                    tuple(f"({literal_code(k)}, {code})" if named else code for k, code in codes.items())
                )
            pairs = (marker(OLD) if key == own else f"({literal_code(key)}, {code})" for key, code in codes.items())
            self._demand(element, PLACE, NewElements(tuple(pairs)))
            return NewExpression(codes.get(own or "", marker(OLD)))

        if held == [old] and not old.precision and (not named or element is not twin.origins[0].place):
            self._keep(twin, PLACE)
        else:
            self._at_place(old, twin, held, elements)


def recomputes_itself(layer: Layer) -> bool:
    """Whether `recompute` is best called by the constructor of the layer's own class, because no path leads to it."""
    if layer.recompute is None or layer.holder is None or model_of(layer) is None:
        return False
    return not layer.holder.network.service(Origins).of_layer(layer).is_fixed


def _below(layer: Layer) -> Iterator[Layer]:
    model = layer.model if layer.model and layer.model.layer is layer else None
    for inner in [*layer.children.values(), *(model.attributes.values() if model else ())]:
        if inner.holder in (layer.holder, model):
            yield inner
            yield from _below(inner)


def layers_under(layer: Layer) -> list[Layer]:
    return [layer, *_below(layer)]
