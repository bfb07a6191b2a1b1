"""The functions of a `MultitypeFuncGraph`, which are called through `HyperMap` on each gradient or weight."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from .operators import operator_key
from .resolver import Resolver
from .values import Instance


class Given(NamedTuple):
    """What a parameter gets: the expression itself, or each of its items in turn."""

    node: ast.expr
    is_item: bool


def given_to(resolver: Resolver, parameter: ast.arg) -> Iterator[Given]:
    """What is passed for a parameter of a registered function, as in `hyper_map(partial(graph, scale), grads)`."""
    if not (found := resolver.calls.registration(parameter)):
        return
    (register, place), storage = found, resolver.storage
    graphs = storage.binders(getattr(register.func, "value", register))
    pending: list[tuple[ast.expr, list[Given]]] = [(read, []) for it in graphs for read in storage.reads(it) or ()]
    for start, bound in pending:
        for node, wraps in resolver.calls.uses([start]):
            call = resolver.view.parent(node)
            if wraps or not isinstance(call, ast.Call) or ast.Starred in map(type, call.args):
                continue
            key = _key(resolver, call.func) if call.args[:1] == [node] else ""
            if key == "partial" and all(call is not seen for seen, _ in pending):
                pending.append((call, [*bound, *(Given(it, False) for it in call.args[1:])]))
            elif key in ("hypermap", "map"):
                yield from [*bound, *(Given(it, True) for it in call.args[1:])][place : place + 1]
            elif call.func is node:
                yield from [*bound, *(Given(it, False) for it in call.args)][place : place + 1]


def _key(resolver: Resolver, callee: ast.expr) -> str:
    value = resolver.value(callee)
    return operator_key(value.cls if isinstance(value, Instance) else getattr(value, "canonical", ""))
