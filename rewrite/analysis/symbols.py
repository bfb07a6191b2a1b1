"""What imports, definitions and their aliases stand for across modules, and where each is used."""

from __future__ import annotations

import ast
import builtins
import os
from functools import cache

from ..source.syntax import FUNCTIONS, is_read
from .fixed_point import Fact, Solver
from .module import Module
from .names import bound_target, is_mindspore, name_of, star_exports
from .scopes import bound_name
from .values import Defined, Name, ProjectModule, Value, merge
from .view import ProjectView


@cache
def external_name(dotted: str) -> Name:
    return name_of(dotted) if is_mindspore(dotted) else Name(dotted, dotted)


class Symbols:
    """Knows nothing of calls or instances, so that classes can be told apart before any value is."""

    def __init__(self, view: ProjectView) -> None:
        self._view, self._project = view, view.project
        solver = Solver()
        self.value: Fact[ast.AST, Value] = Fact(solver, self._value, start=None, unknown=None)
        """What a dotted name or an item of an import stands for."""
        self._providers: Fact[tuple[Module, str], Module | Name | None]
        self._providers = Fact(solver, self._find_provider, start=None, unknown=None)
        self._reads: dict[tuple[Module, str], tuple[list[ast.expr], bool]] = {}

    def canonical(self, node: ast.AST) -> str | None:
        value = self.value(node)
        return value.canonical if isinstance(value, Name) else None

    def decorators(self, function: ast.AST) -> set[str | None]:
        return {self.canonical(getattr(node, "func", node)) for node in getattr(function, "decorator_list", ())}

    def _value(self, node: ast.AST) -> Value:
        if isinstance(node, ast.Attribute):
            return self.member(self.value(node.value), node.attr)
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            return Defined(node)
        if isinstance(node, ast.Constant):
            return merge(()) if node.value is None else None
        if isinstance(node, ast.IfExp):
            return merge(map(self.value, (node.body, node.orelse)))
        module = self._view.module_of(node)
        parent = module.index.parents[node]
        if isinstance(node, ast.alias) and isinstance(parent, (ast.Import, ast.ImportFrom)):
            return self._imported(module, parent, node)
        if not isinstance(node, ast.Name):
            return None
        if not is_read(node):
            return self.value(parent.value) if isinstance(parent, ast.Assign) else None
        bindings = module.scopes.reaching(node.id, node)
        return merge(self.value(binding.node) for binding in bindings) if bindings else self.unbound(module, node.id)

    def _imported(self, module: Module, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> Value:
        dotted = bound_target(statement, alias)
        home = _module_name(statement) if isinstance(statement, ast.ImportFrom) else dotted
        locations = self._project.find(module, home)
        if not locations:
            return external_name(dotted)
        if isinstance(statement, ast.Import):
            return merge(map(ProjectModule, locations))
        submodule = os.path.join(locations[0], alias.name)
        if self._project.file_at(locations[0]) == module.path and self._project.has(submodule):
            return ProjectModule(submodule)  # `from . import layers` in the package itself
        return merge(self.member(ProjectModule(location), alias.name) for location in locations)

    def member(self, owner: Value, name: str) -> Value:
        """An attribute of a module, or of something from outside the project."""
        if isinstance(owner, Name):
            return external_name(f"{owner.dotted}.{name}")
        if not isinstance(owner, ProjectModule):
            return None
        provider = self.provider(owner, name)
        if isinstance(provider, Module):
            return merge(map(self.value, provider.globals_named(name)))
        submodule = os.path.join(owner.location, name)
        return provider or (ProjectModule(submodule) if self._project.has(submodule) else None)

    def unbound(self, module: Module, name: str) -> Value:
        """A name that a module uses and does not bind: one from a `*` import, or a builtin."""
        provider = self._starred(module, name)
        if isinstance(provider, Module):
            return merge(map(self.value, provider.globals_named(name)))
        return provider or (Name(f"builtins.{name}", f"builtins.{name}") if hasattr(builtins, name) else None)

    def provider(self, owner: ProjectModule, name: str) -> Module | Name | None:
        """The module that binds a module's attribute, which may have come through `*` imports."""
        module = self._view.module_at(owner.location)
        return self._providers((module, name)) if module else None

    def _find_provider(self, wanted: tuple[Module, str]) -> Module | Name | None:
        module, name = wanted
        return module if module.globals_named(name) else self._starred(module, name)

    def _starred(self, module: Module, name: str) -> Module | Name | None:
        for star in module.star_modules:
            if is_mindspore(star) and star_exports(star, name):
                return name_of(f"{star}.{name}")
            for other in filter(None, map(self._view.module_at, self._project.find(module, star))):
                is_public = name[0] != "_" if other.public_names is None else name in other.public_names
                if is_public and (provider := self._providers((other, name))):
                    return provider
        return None

    def global_binders(self, node: ast.AST) -> list[ast.AST]:
        """What binds, in another module, the name that an import item, a `*` name or a module's attribute reaches."""
        module, provider, name = self._view.module_of(node), None, ""
        statement = module.index.parents[node]
        if isinstance(node, ast.alias) and isinstance(statement, ast.ImportFrom):
            name, locations = node.name, self._project.find(module, _module_name(statement))
            provider = self.provider(ProjectModule(locations[0]), name) if len(locations) == 1 else None
        elif isinstance(node, ast.Attribute) and isinstance(owner := self.value(node.value), ProjectModule):
            name, provider = node.attr, self.provider(owner, node.attr)
        elif isinstance(node, ast.Name):
            name, provider = node.id, self._starred(module, node.id)
        return provider.globals_named(name) if isinstance(provider, Module) else []

    def reads_elsewhere(self, module: Module, name: str) -> tuple[list[ast.expr], bool]:
        """Where other modules read a top-level name, through any re-exports, and whether that is certainly all."""
        if (module, name) not in self._reads:
            reads: list[ast.expr] = []
            is_complete, homes = True, [(module, name)]
            for home, known_as in homes:
                is_complete &= not self._view.may_hide(known_as, home)
                for other, node, is_certain in self.takers(home, known_as):
                    is_complete &= is_certain
                    if isinstance(node, ast.alias) and is_certain:
                        reads += other.scopes.uses(bound_name(node), node)
                        if other.scopes.scope_of(node) is other.tree and (other, bound_name(node)) not in homes:
                            homes.append((other, bound_name(node)))
                    elif isinstance(node, ast.expr):
                        reads.append(node)
            self._reads[module, name] = reads, is_complete
        return self._reads[module, name]

    def takers(self, home: Module, name: str) -> list[tuple[Module, ast.alias | ast.expr, bool]]:
        """The import items and expressions that take a top-level name from a module, and whether they certainly do."""
        found: list[tuple[Module, ast.alias | ast.expr, bool]] = []
        for other in self._view.mentioning(name) if home.path else ():
            if other is home:
                continue
            for statement, alias in other.imports:
                if alias.name == name and isinstance(statement, ast.ImportFrom):
                    locations = self._project.find(other, _module_name(statement))
                    if any(self.provider(ProjectModule(location), name) is home for location in locations):
                        found.append((other, alias, len(locations) == 1))
            for node in other.index.attributes.get(name, ()):
                owner = self.value(node.value)
                if isinstance(owner, ProjectModule) and self.provider(owner, name) is home:
                    found.append((other, node, True))
            if other.star_modules and self._starred(other, name) is home:
                names = filter(is_read, other.index.names.get(name, ()))
                found += ((other, node, True) for node in names if not other.scopes.reaching(name, node))
        return found

    def mentions(
        self, definition: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
    ) -> tuple[list[ast.expr], bool]:
        """Where a class or function is named in the project, and whether that is certainly all."""
        module = self._view.module_of(definition)
        own = module.scopes.uses(definition.name, definition)
        is_global = module.scopes.scope_of(definition) is module.tree
        others, is_complete = self.reads_elsewhere(module, definition.name) if is_global else ([], True)
        return [*own, *others], is_complete


def _module_name(statement: ast.ImportFrom) -> str:
    return "." * statement.level + (statement.module or "")
