"""What the rules for NumPy and Pillow share. Their ports work on the old versions and on the new ones."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterator, Mapping
from typing import Optional

from ....rewrite.analysis.resolver import Resolver
from ....rewrite.editing.import_items import change_imports
from ....rewrite.source.syntax import is_read, literal
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import Site

Port = Callable[[Site], Optional[Outcome]]

_LIBRARIES = ("numpy", "PIL")
_PROBING_ERRORS = {"AttributeError", "ImportError", "ModuleNotFoundError"}
_PROBED_METHODS = ("getbbox", "getlength", "getsize", "textbbox", "textlength", "textsize")


def on_members(rule: Rule, module: str, ports: Mapping[str, Port]) -> None:
    """Show a port each use of its name in `module`: as an attribute, or as a name that a star import provides."""

    def starred(resolver: Resolver) -> Iterator[ast.AST]:
        for name in ports if module in resolver.module.star_modules else ():
            nodes = [] if hasattr(builtins, name) else resolver.index.names.get(name, [])
            yield from (node for node in nodes if is_read(node) and not resolver.storage.binders(node))

    @rule.on_found(starred)
    def port(site: Site) -> Outcome | None:
        return None if is_guarded(site) else ports[_name(site.node)](site)

    @rule.on_attribute(*ports)
    def port_attribute(site: Site) -> Outcome | None:
        canonical = site.resolver.symbols.canonical
        if canonical(site.node.value) != module:
            return None
        is_put_back = any(canonical(node.value) == module for node in site.index.stores(site.node.attr))
        return None if is_put_back else port(site)


def on_imports(rule: Rule, module: str, ports: Mapping[str, Port]) -> None:
    """Show a port each item of `from module import ...` that has its name."""

    def find(resolver: Resolver) -> Iterator[ast.AST]:
        items = ((statement, alias) for statement, alias in resolver.imports if alias.name in ports)
        return (alias for statement, alias in items if getattr(statement, "module", None) == module)

    @rule.on_found(find)
    def port(site: Site) -> Outcome | None:
        return None if is_guarded(site) else ports[site.node.name](site)


def ports(rule: Rule, module: str, table: Mapping[str, Port]) -> None:
    on_members(rule, module, table)
    on_imports(rule, module, table)


def renames(rule: Rule, module: str, table: Mapping[str, str]) -> None:
    """Old names of a module and their new ones. A new name with a leading colon is the full name of something else."""
    full = {old: new[1:] if new.startswith(":") else f"{module}.{new}" for old, new in table.items()}
    ports(rule, module, dict.fromkeys(table, lambda site: moved(site, module, full[_name(site.node)])))


def moved(site: Site, module: str, new: str) -> Outcome:
    """Port a use or an import of a name of `module` to the dotted name `new`. An import keeps its local name."""
    node, (home, _, name) = site.node, new.rpartition(".")
    message = f"`{module}.{_name(node)}` is now `{new.removeprefix('builtins.')}`"
    if isinstance(node, ast.alias):
        local = node.asname or node.name
        item = (home or None, name + f" as {local}" * (local != name))
        is_built_in = new == f"builtins.{local}" and not _is_taken_elsewhere(site)
        return fix(*change_imports(site.resolver, {node: None if is_built_in else item}), message=message)
    if isinstance(node, ast.Attribute) and home == module:
        return fix(site.rename(node, name), message=message)
    return fix(site.replace(node, spelled(site, new)), message=message)


def _is_taken_elsewhere(site: Site) -> bool:
    return bool(site.resolver.symbols.takers(site.resolver.module, site.node.name))


def spelled(site: Site, name: str) -> str:
    """Code for a dotted name. A built-in name is written alone, unless the file uses that name for something else."""
    home, _, short = name.rpartition(".")
    if home != "builtins":
        return site.spell(f":{name}")
    is_hidden = site.resolver.scopes.reaching(short, site.node) or "numpy" in site.resolver.module.star_modules
    return f"{site.spell(':builtins')}.{short}" if is_hidden else short


def as_code(template: str, module: str) -> Port:
    """Port a name to an expression, in which `{0}` stands for the module."""

    def port(site: Site) -> Outcome:
        if isinstance(site.node, ast.alias):
            return manual(f"`{module}.{site.node.name}` is gone: write `{template.format(module)}` in its place")
        return fix(site.replace(site.node, template.format(owner_code(site, module))))

    return port


def owner_code(site: Site, module: str) -> str:
    return site.code(site.node.value) if isinstance(site.node, ast.Attribute) else site.spell(f":{module}")


def _name(node: ast.Attribute | ast.Name | ast.alias) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else node.name


def is_guarded(site: Site) -> bool:
    """Whether the code chooses by the version of the library here, and so is right as it stands."""
    for parent in site.index.ancestors(site.node):
        if isinstance(parent, ast.Try) and len(parent.body) <= 2:
            types = (node for handler in parent.handlers if handler.type for node in ast.walk(handler.type))
            if any(getattr(node, "id", None) in _PROBING_ERRORS for node in types) and _has_two_ways(site, parent):
                return True
        tests = [parent.test] if isinstance(parent, (ast.If, ast.IfExp)) else []
        tests += parent.values[:1] if isinstance(parent, ast.BoolOp) else []
        if any(_is_probe(site, node) for test in tests for node in _parts(site, test)):
            return True
    return False


def _has_two_ways(site: Site, attempt: ast.Try) -> bool:
    """Whether both the attempt and its fallback do something: an optional import only sets None or passes."""
    statements = (statement for handler in attempt.handlers for statement in handler.body)
    values = (getattr(one, "value", one) for one in statements if not isinstance(one, (ast.Pass, ast.Raise)))
    return any(literal(value) is not None for value in values)


def _parts(site: Site, test: ast.expr) -> Iterator[ast.AST]:
    for node in ast.walk(test):
        yield from ast.walk(site.resolver.definition(node)) if isinstance(node, ast.Name) else [node]


def _is_probe(site: Site, node: ast.AST) -> bool:
    def is_library(owner: ast.expr) -> bool:
        return (site.resolver.canonical(owner) or "").partition(".")[0] in _LIBRARIES

    if isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("hasattr", "getattr") and len(node.args) > 1:
        return is_library(node.args[0]) or literal(node.args[1]) in _PROBED_METHODS
    return isinstance(node, ast.Attribute) and node.attr in ("__version__", "version") and is_library(node.value)
