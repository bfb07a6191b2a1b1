"""Where a value goes: the places that read it again after it is stored."""

from __future__ import annotations

import ast
import re

from ..source.syntax import is_read
from .resolver import Resolver
from .results import RETURNS_SELF
from .values import DefinedInstance, Instance


def reads_of(resolver: Resolver, target: ast.AST) -> list[ast.expr] | None:
    """The expressions of this file that may read what is assigned to a variable or `self.` attribute.

    None for any other target, such as an item of a list.
    """
    if isinstance(target, ast.Name):
        reads: list[ast.expr] = list(resolver.scopes.uses(target.id, target))
        if isinstance(resolver.scopes.scope_of(target), ast.ClassDef):
            reads += filter(is_read, resolver.index.attributes.get(target.id, ()))
        return reads
    if isinstance(target, ast.Attribute) and isinstance(owner := resolver.value(target.value), DefinedInstance):
        nodes = (*resolver.attribute_nodes(owner.cls, target.attr), *resolver.attribute_nodes(None, target.attr))
        return list(filter(is_read, nodes))
    return None


def stored_in(resolver: Resolver, node: ast.AST) -> ast.expr | None:
    """The single target to which the expression is assigned."""
    parent = resolver.index.parents[node]
    if isinstance(parent, ast.Assign) and len(parent.targets) == 1 and parent.value is node:
        return parent.targets[0]
    if isinstance(parent, ast.Tuple) and isinstance(targets := stored_in(resolver, parent), ast.Tuple):
        pairs = list(zip(parent.elts, targets.elts))
        is_one_to_one = len(parent.elts) == len(targets.elts) and not any(ast.Starred in map(type, p) for p in pairs)
        return next(target for item, target in pairs if item is node) if is_one_to_one else None
    return parent.target if isinstance(parent, ast.AnnAssign) and parent.value is node else None


def is_shared(resolver: Resolver, name: str) -> bool:
    """Whether code outside the file may rely on a module-level name: by `__all__`, as a package, or by an import."""
    for node in resolver.index.names.get("__all__", ()):
        statement = resolver.index.statement(node)
        if any(isinstance(item, ast.Constant) and item.value == name for item in ast.walk(statement)):
            return True
    if resolver.path is None:
        return False
    if resolver.path.name == "__init__.py" and not name.startswith("_"):
        return True
    return resolver.project is not None and resolver.project.is_imported_from(resolver.path, name)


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
    if isinstance(target, ast.Attribute) and _is_used_elsewhere(resolver, target):
        return None
    calls = []
    for read in reads:
        call, value = resolver.index.call_of(read), resolver.value(read)
        if call is None or not isinstance(value, Instance) or construction not in value.origins:
            return None
        calls.append(call)
    return calls


def other_files_with(resolver: Resolver, word: str) -> list[str]:
    """The texts of the project's other files that hold a word."""
    files = resolver.project.files_with(resolver.path, word) if resolver.project and resolver.path else None
    return list(files.values()) if files else []


def _is_used_elsewhere(resolver: Resolver, attribute: ast.Attribute) -> bool:
    """Whether a file that names the class reads an attribute of this name that it does not set itself."""
    cls = resolver.index.enclosing(attribute, ast.ClassDef)
    read, written = re.compile(rf"\.{attribute.attr}\b"), re.compile(rf"self\.{attribute.attr}\s*=[^=]")
    texts = other_files_with(resolver, cls.name) if cls else []
    return any(read.search(text) and not written.search(text) for text in texts)
