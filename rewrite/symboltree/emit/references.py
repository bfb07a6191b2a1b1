"""Spells, in one module, the names that edits need, and keeps its imports in step."""

from __future__ import annotations

import ast
import os

from ...analysis.module import Module
from ...analysis.names import imported_name
from ...analysis.project import location_of
from ...analysis.resolver import Resolver
from ...analysis.scopes import bound_name
from ...analysis.values import Defined
from ...editing.edits import Edit, apply_edits
from ...editing.import_items import drop_orphans
from ...editing.imports import ImportEditor, NewImport
from ...source.text import Source
from ..model.errors import RewriteError
from ..model.sources import ClassSource, ModuleFile


class References:
    def __init__(self, file: ModuleFile) -> None:
        self.file, self._project = file, file.sources.analysis.project
        self._editor = ImportEditor(Resolver(file.syntax, self._project))

    def symbol(self, dotted: str, at: ast.AST) -> tuple[str, bool]:
        """The code for a dotted name, and whether that code works in this module."""
        home, _, name = dotted.rpartition(".")
        if home == self.file.name:
            return name, True
        if home.isdecimal() or home == "__main__":
            return name, bool(self.file.scopes.reaching(name, at))
        return self._editor.reference(dotted, at), True

    def sibling(self, owner: ClassSource, name: str, at: ast.AST) -> str:
        """The code for the class `name`, which stands next to `owner`."""
        file, home = self.file, owner.module
        if home is file:
            is_in_class = isinstance(file.scopes.scope_of(owner.node), ast.ClassDef)
            return owner.qualified_name.removesuffix(owner.name) * is_in_class + name
        known = file.meaning_of(name)
        if isinstance(known, Defined) and file.sources.module_of(known.node) is home.syntax:
            return name
        imports = [statement for statement, _ in file.syntax.imports if statement in file.index.tree.body]
        if not (home.path and imports):
            raise RewriteError(f"{file.label} cannot import {name} from {home.label}")
        location = location_of(str(home.path))
        for statement in imports:
            package = "." * statement.level + (statement.module or "") if isinstance(statement, ast.ImportFrom) else ""
            if package and self._project.find(file.syntax, package) == [location]:
                return self._add(statement, package, name)
        relative = [statement for statement in imports if getattr(statement, "level", 0)]
        parts = location.split(os.sep)
        firsts = {imported_name(*item).partition(".")[0] for item in file.syntax.imports}
        names = [".".join(parts[-count:]) for count in range(1, len(parts))]
        absolute = [each for each in names if self._project.find(file.syntax, each) == [location]]
        dotted = home.name or min(absolute, key=lambda each: each.partition(".")[0] not in firsts, default=None)
        if dotted and dotted != "__main__" and not relative:
            return self._editor.reference(f"{dotted}.{name}", at)
        if not (relative and file.path):
            raise RewriteError(f"{file.label} cannot import {name} from {home.label}")
        steps = os.path.relpath(location, file.path.parent).split(os.sep)
        down = [step for step in steps if step not in (os.pardir, os.curdir)]
        return self._add(relative[-1], "." * (1 + steps.count(os.pardir)) + ".".join(down), name)

    def _add(self, anchor: ast.stmt, package: str, name: str) -> str:
        local = name + "_" * self.file.scopes.is_taken(name)
        line = f"from {package} import {name}" + f" as {local}" * (local != name)
        self._editor.added.append(NewImport(anchor, line, local))
        return local

    def edits(self) -> list[Edit]:
        return self._editor.edits()

    def without_orphans(self, edited: Source) -> str:
        """The edited text without the imports that only erased code used."""
        old, new = self.file.syntax, Module(edited, self.file.syntax.path)
        names = {bound_name(alias) for _, alias in old.imports}
        lost = [name for name in names if name in old.index.names and name not in new.index.names]
        return apply_edits(edited.text, drop_orphans(Resolver(new, self._project), lost)) if lost else edited.text
