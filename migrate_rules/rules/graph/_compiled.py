"""Which code runs compiled."""

from __future__ import annotations

import ast

from ...api.site import Site

_CALL_DEPTH = 3


def is_compiled(site: Site, depth: int = _CALL_DEPTH) -> bool:
    """Whether the site is in a network, or in a function or method of this file whose result a network uses."""
    if "construct" not in site.source.text and "ms_function" not in site.source.text and "jit" not in site.source.text:
        return False
    function = site.index.enclosing(site.node, ast.FunctionDef)
    if site.in_network or function is None or function.decorator_list or not depth:
        return site.in_network  # a decorator may be constexpr, whose function runs as plain Python
    if isinstance(site.parent(function), ast.ClassDef):
        mentions = [node for node in site.index.attributes.get(function.name, ()) if is_on_self(node)]
    else:
        mentions = site.resolver.scopes.uses(function.name, function)
    calls = [call for call in map(site.index.call_of, mentions) if call and not isinstance(site.parent(call), ast.Expr)]
    return any(is_compiled(Site(site.draft, call), depth - 1) for call in calls)


def is_on_self(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self"
