"""Spells, in one module, the names that edits need, and keeps its imports in step."""

from __future__ import annotations

import ast
import os

from ..analysis.module import Module as ParsedModule
from ..analysis.resolver import Resolver
from ..analysis.scopes import bound_name
from ..editing.edits import Edit, apply_edits
from ..editing.import_items import drop_orphans
from ..editing.imports import ImportEditor, NewImport
from ..source.text import Source
from .errors import RewriteError
from .modules import ClassSource, Module


class References:
    def __init__(self, module: Module) -> None:
        self._module, self._editor = module, ImportEditor(module.resolver)

    def _place(self, offset: int) -> ast.AST:
        """A node in the scope that holds `offset`: the last statement of its method, else its class."""
        source, index = self._module.source, self._module.index
        holders = [node for kind in (ast.ClassDef, ast.FunctionDef) for node in index.nodes(kind)]
        around = [node for node in holders if source.span(node)[0] <= offset <= source.line_end(source.span(node)[1])]
        if not around:
            return next(
                (node for node in reversed(source.tree.body) if source.span(node)[0] <= offset), source.tree.body[0]
            )
        innermost = max(around, key=lambda node: node.lineno)
        return innermost.body[-1] if isinstance(innermost, ast.FunctionDef) else innermost

    def symbol(self, dotted: str, offset: int) -> tuple[str, bool]:
        """The code for a dotted name, and whether that code works in this module."""
        home, _, name = dotted.rpartition(".")
        if home == self._module.name:
            return name, True
        if home.startswith("<") or home == "__main__":
            return name, bool(self._module.scopes.reaching(name, self._place(offset)))
        return self._editor.reference(dotted, self._place(offset)), True

    def sibling(self, owner: ClassSource, name: str, offset: int) -> str:
        """The code for the class `name`, which stands next to `owner`."""
        module = self._module
        if owner.module is module:
            return owner.qualified_name.removesuffix(owner.name) * self._is_in_class(owner) + name
        for statement, _ in module.resolver.imports:
            package = "." * statement.level + (statement.module or "") if isinstance(statement, ast.ImportFrom) else ""
            at_top = module.index.parents[statement] is module.index.tree
            if package and at_top and module.set.find(module, package) is owner.module:
                return self._add(statement, package, name)
        if owner.module.name and owner.module.name != "__main__":
            return self._editor.reference(f"{owner.module.name}.{name}", self._place(offset))
        relative = [s for s, _ in module.resolver.imports if getattr(s, "level", 0) and s in module.index.tree.body]
        if not (relative and module.path and owner.module.path):
            raise RewriteError(f"{module.label} cannot import {name} from {owner.module.label}")
        steps = os.path.relpath(owner.module.path.with_suffix(""), module.path.parent).split(os.sep)
        down = [step for step in steps if step not in (os.pardir, "__init__")]
        return self._add(relative[-1], "." * (1 + steps.count(os.pardir)) + ".".join(down), name)

    def _is_in_class(self, owner: ClassSource) -> bool:
        return isinstance(self._module.scopes.scope_of(owner.node), ast.ClassDef)

    def _add(self, anchor: ast.stmt, package: str, name: str) -> str:
        local = name + "_" * self._module.scopes.is_taken(name)
        self._editor.added.append(
            NewImport(anchor, f"from {package} import {name}" + f" as {local}" * (local != name), local)
        )
        return local

    def edits(self) -> list[Edit]:
        return self._editor.edits()

    def without_orphans(self, edited: Source) -> str:
        """The edited text without the imports that only erased code used."""
        old = self._module.resolver
        new = Resolver(ParsedModule(edited))
        names = {bound_name(alias) for _, alias in old.imports}
        lost = [name for name in names if name in old.index.names and name not in new.index.names]
        return apply_edits(edited.text, drop_orphans(new, lost)) if lost else edited.text
