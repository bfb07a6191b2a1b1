"""Where a value is made: the way back through variables, attributes, arguments, results and containers."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple, Optional

from ..source.syntax import literal
from .registered import given_to
from .resolver import Resolver
from .values import Entries, Value, item_of

Place = Optional[int]
"""The position of an item; None for any."""
Calls = tuple[ast.Call, ...]

_MAX_NESTING = 3
_MAX_STEPS = 300
_SAME_ITEMS = frozenset({"builtins.list", "builtins.tuple", "builtins.iter", "tqdm.tqdm", "tqdm.auto.tqdm"})


class Origin(NamedTuple):
    """An expression that makes the value, or a parameter that gets it from code that is not seen."""

    node: ast.AST
    places: tuple[Place, ...] = ()
    """The value is an item of what the node makes, or an item of an item."""
    calls: Calls = ()
    """The calls whose results led here. So a helper's parameter leads back to that call's argument alone."""

    def value(self, resolver: Resolver) -> Value:
        value = resolver.value(self.node)
        for place in self.places:
            value = value.value if isinstance(value, Entries) else item_of(value, place)
        return value

    def at(self, node: ast.AST) -> Origin:
        """The same value, one step back."""
        return Origin(node, self.places, self.calls)

    def item(self, whole: ast.AST, place: Place = None) -> Origin:
        return Origin(whole, (place, *self.places), self.calls)


def origins(
    resolver: Resolver, node: ast.AST, stop: Callable[[ast.AST], bool] | None = None, calls: Calls = ()
) -> Iterator[Origin]:
    """All that may have made the value. The way back ends early at a node for which `stop` holds."""
    pending = [Origin(node, (), calls)]
    seen = set(pending)
    for origin in pending:
        is_end = len(seen) > _MAX_STEPS or len(origin.places) > _MAX_NESTING or (stop and stop(origin.node))
        earlier = [] if is_end else _earlier(resolver, origin)
        if not earlier or origin in earlier:
            yield origin
        pending += (each for each in dict.fromkeys(earlier) if each not in seen)
        seen.update(earlier)


def _earlier(resolver: Resolver, origin: Origin) -> list[Origin]:
    node = origin.node
    if isinstance(node, ast.arg):
        return _passed(resolver, origin, node)
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return _assigned(resolver, origin)
    if isinstance(node, (ast.Name, ast.Attribute)):
        return list(map(origin.at, resolver.storage.binders(node)))
    if isinstance(node, ast.alias):
        return list(map(origin.at, resolver.symbols.global_binders(node)))
    if isinstance(node, ast.IfExp):
        return [origin.at(node.body), origin.at(node.orelse)]
    if isinstance(node, ast.Subscript):
        place = literal(node.slice)
        if isinstance(node.slice, ast.Slice):
            return [origin.at(node.value)]
        return [origin.item(node.value, place if type(place) is int else None)]
    if isinstance(node, ast.Call):
        return _returned(resolver, origin, node)
    return _items(resolver, origin) if origin.places else []


def _passed(resolver: Resolver, origin: Origin, parameter: ast.arg) -> list[Origin]:
    if given := list(given_to(resolver, parameter)):
        return [Origin(node, (None,) * is_item + origin.places) for node, is_item in given]
    passed, callers = resolver.calls.arguments(parameter)
    for call in origin.calls[-1:]:
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        if own := [argument for argument in passed if argument in given]:
            return [Origin(argument, origin.places, origin.calls[:-1]) for argument in own]
    return [Origin(argument, origin.places) for argument in passed] + [origin] * (not callers.is_complete)


def _assigned(resolver: Resolver, origin: Origin) -> list[Origin]:
    target, parent = origin.node, resolver.view.parent(origin.node)
    if assigned := resolver.storage.assigned(target):
        return [origin.at(assigned)]
    if isinstance(parent, (ast.For, ast.comprehension)):
        return [origin.item(parent.iter)]
    if isinstance(parent, (ast.Tuple, ast.List)):
        place = next(place for place, each in enumerate(parent.elts) if each is target)
        return [origin.item(parent, None if ast.Starred in map(type, parent.elts) else place)]
    return []


def _returned(resolver: Resolver, origin: Origin, call: ast.Call) -> list[Origin]:
    name = resolver.canonical(call.func) if call.args else None
    if name in _SAME_ITEMS and origin.places:
        return [origin.at(call.args[0])]
    if name == "builtins.next":
        return [origin.item(call.args[0])]
    if name == "builtins.enumerate" and origin.places[1:2] == (1,):
        return [Origin(call.args[0], (None, *origin.places[2:]), origin.calls)]
    functions = [each for each, _ in resolver.calls.callees(call) if getattr(each, "name", "") != "__init__"]
    results = (result for each in functions for result in resolver.view.module_of(each).results(each))
    return [Origin(result, origin.places, (*origin.calls, call)[-_MAX_NESTING:]) for result in results]


def _items(resolver: Resolver, origin: Origin) -> list[Origin]:
    node, (place, *further) = origin.node, origin.places
    if isinstance(node, (ast.ListComp, ast.GeneratorExp)):
        items = [node.elt]
    elif isinstance(node, ast.Tuple) and place is not None and ast.Starred not in map(type, node.elts):
        items = node.elts[place:][:1]
    elif isinstance(node, (ast.Tuple, ast.List, ast.Dict)):
        added = (item for item, is_many in resolver.storage.additions(node) if not is_many)
        items = [*(node.values if isinstance(node, ast.Dict) else node.elts), *added]
    else:
        return []
    return [Origin(item, tuple(further), origin.calls) for item in items]
