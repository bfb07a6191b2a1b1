"""Where a value goes within its module, for edits that must see every use of it."""

from __future__ import annotations

import ast

from .resolver import Resolver
from .results import RETURNS_SELF
from .values import Instance


def reads_of(resolver: Resolver, target: ast.AST) -> list[ast.expr] | None:
    """The expressions that may read what is assigned to a variable or `self.` attribute.

    None for any other target, such as an item of a list, and for one that another module reads too.
    """
    reads = resolver.storage.reads(target)
    return reads if reads is not None and all(map(resolver.view.is_own, reads)) else None


def stored_in(resolver: Resolver, node: ast.AST) -> ast.expr | None:
    """The single target to which the expression is assigned."""
    return resolver.storage.stored_in(node)


def is_shared(resolver: Resolver, name: str) -> bool:
    """Whether code outside the file may rely on a module-level name: by `__all__`, as a package, or by an import."""
    for node in resolver.index.names.get("__all__", ()):
        statement = resolver.index.statement(node)
        if any(isinstance(item, ast.Constant) and item.value == name for item in ast.walk(statement)):
            return True
    if resolver.module.path.endswith("__init__.py") and not name.startswith("_"):
        return True
    return resolver.view.may_hide(name, resolver.module) or bool(resolver.symbols.takers(resolver.module, name))


def configured(resolver: Resolver, construction: ast.expr) -> ast.expr:
    """A construction together with the calls, such as `.shard(...)`, that follow it and give the same object."""
    while getattr(parent := resolver.index.parents[construction], "attr", None) in RETURNS_SELF:
        if (call := resolver.index.call_of(parent)) is None:
            break
        construction = call
    return construction


def calls_of(resolver: Resolver, construction: ast.Call) -> list[ast.Call] | None:
    """Every call of the object that `construction` makes; None if it may also be used in ways that are not seen."""
    whole = configured(resolver, construction)
    if call := resolver.index.call_of(whole):
        return [call]
    made, target = resolver.value(construction), stored_in(resolver, whole)
    reads = reads_of(resolver, target) if target else None
    if reads is None or not isinstance(made, Instance):
        return None
    if isinstance(target, ast.Name) and resolver.scopes.scope_of(target) is resolver.index.tree:
        if is_shared(resolver, target.id):
            return None
    calls = []
    for read in reads:
        call, value = resolver.index.call_of(read), resolver.value(read)
        if call is None or not isinstance(value, Instance) or construction not in value.origins:
            return None
        calls.append(call)
    return calls
