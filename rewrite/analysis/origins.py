"""Where a value is made: the way back through variables, attributes, arguments, results and containers."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple, Optional

from ..source.syntax import literal
from .resolver import Resolver
from .values import Value, item_of

Place = Optional[int]
"""The position of an item; None for any."""

_MAX_PLACES = 3
_MAX_STEPS = 300
_SAME_ITEMS = frozenset({"builtins.list", "builtins.tuple", "builtins.iter", "tqdm.tqdm", "tqdm.auto.tqdm"})


class Origin(NamedTuple):
    """An expression that makes the value, or a parameter that gets it from code that is not seen."""

    node: ast.AST
    places: tuple[Place, ...] = ()
    """The value is an item of what the node makes, or an item of an item."""

    def value(self, resolver: Resolver) -> Value:
        value = resolver.value(self.node)
        for place in self.places:
            value = item_of(value, place)
        return value


def origins(resolver: Resolver, node: ast.AST, stop: Callable[[ast.AST], bool] | None = None) -> Iterator[Origin]:
    """All that may have made the value. The way back ends early at a node for which `stop` holds."""
    pending = [Origin(node)]
    seen = set(pending)
    for origin in pending:
        is_end = len(seen) > _MAX_STEPS or len(origin.places) > _MAX_PLACES or (stop and stop(origin.node))
        earlier = [] if is_end else _earlier(resolver, *origin)
        if not earlier or origin in earlier:
            yield origin
        pending += (each for each in dict.fromkeys(earlier) if each not in seen)
        seen.update(earlier)


def _earlier(resolver: Resolver, node: ast.AST, places: tuple[Place, ...]) -> list[Origin]:
    if isinstance(node, ast.arg):
        passed, callers = resolver.calls.arguments(node)
        return [Origin(each, places) for each in (*passed, *[node] * (not callers.is_complete))]
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return _assigned(resolver, node, places)
    if isinstance(node, (ast.Name, ast.Attribute)):
        return [Origin(binder, places) for binder in resolver.storage.binders(node)]
    if isinstance(node, ast.alias):
        return [Origin(binder, places) for binder in resolver.symbols.global_binders(node)]
    if isinstance(node, ast.IfExp):
        return [Origin(node.body, places), Origin(node.orelse, places)]
    if isinstance(node, ast.Subscript):
        place = literal(node.slice)
        is_item = not isinstance(node.slice, ast.Slice)
        return [Origin(node.value, (place if type(place) is int else None,) * is_item + places)]
    if isinstance(node, ast.Call):
        return _returned(resolver, node, places)
    return _items(resolver, node, places) if places else []


def _assigned(resolver: Resolver, target: ast.AST, places: tuple[Place, ...]) -> list[Origin]:
    parent = resolver.view.parent(target)
    if assigned := resolver.storage.assigned(target):
        return [Origin(assigned, places)]
    if isinstance(parent, (ast.For, ast.comprehension)):
        return [Origin(parent.iter, (None, *places))]
    if isinstance(parent, (ast.Tuple, ast.List)):
        return [Origin(parent, (_place_in(parent, target), *places))]
    return []


def _place_in(display: ast.Tuple | ast.List, item: ast.AST) -> Place:
    is_fixed = ast.Starred not in map(type, display.elts)
    return next(place for place, each in enumerate(display.elts) if each is item) if is_fixed else None


def _returned(resolver: Resolver, call: ast.Call, places: tuple[Place, ...]) -> list[Origin]:
    name = resolver.canonical(call.func) if call.args else None
    if name in _SAME_ITEMS and places:
        return [Origin(call.args[0], places)]
    if name == "builtins.next":
        return [Origin(call.args[0], (None, *places))]
    if name == "builtins.enumerate" and places[1:2] == (1,):
        return [Origin(call.args[0], (None, *places[2:]))]
    functions = (
        function for function, _ in resolver.calls.callees(call) if getattr(function, "name", "") != "__init__"
    )
    return [Origin(result, places) for each in functions for result in resolver.view.module_of(each).results(each)]


def _items(resolver: Resolver, node: ast.AST, places: tuple[Place, ...]) -> list[Origin]:
    if isinstance(node, (ast.ListComp, ast.GeneratorExp)):
        return [Origin(node.elt, places[1:])]
    if not isinstance(node, (ast.Tuple, ast.List, ast.Dict)):
        return []
    items, place = node.values if isinstance(node, ast.Dict) else node.elts, places[0]
    added = [item for item, is_many in resolver.storage.additions(node) if not is_many]
    if isinstance(node, ast.Tuple) and place is not None and ast.Starred not in map(type, items):
        items = items[place:][:1]
    return [Origin(item, places[1:]) for item in (*items, *added)]
