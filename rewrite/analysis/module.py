"""One parsed module, with what can be told about it from its own syntax tree."""

from __future__ import annotations

import ast
import os
from functools import cached_property
from typing import Union

from ..source.syntax import FUNCTIONS, SyntaxIndex, literal, start_of
from ..source.text import Source
from .names import ROOT, imported_name, is_mindspore
from .scopes import Scopes

Import = tuple[Union[ast.Import, ast.ImportFrom], ast.alias]


class Module:
    """`path` is absolute; it is empty for a text that is no file."""

    def __init__(self, source: Source, path: str = "") -> None:
        self.source, self.path, self.tree = source, path, source.tree
        self.folder = os.path.dirname(path)
        self.index = SyntaxIndex(source.tree)
        self.scopes = Scopes(self.index)
        self._by_owner: dict[str, dict[ast.ClassDef | None, list[ast.Attribute]]] = {}

    def __repr__(self) -> str:
        return f"<Module {self.path}>"

    @cached_property
    def imports(self) -> list[Import]:
        """Every item of every import statement, in source order."""
        statements = sorted([*self.index.nodes(ast.Import), *self.index.nodes(ast.ImportFrom)], key=start_of)
        return [(statement, alias) for statement in statements for alias in statement.names]

    @cached_property
    def imports_mindspore(self) -> bool:
        """By a statement, or by a string such as "mindspore.nn" in a module that uses `importlib`."""
        packages = {imported_name(*item).partition(".")[0] for item in self.imports}
        texts = (node.value for node in self.index.nodes(ast.Constant)) if "importlib" in packages else ()
        return ROOT in packages or any(isinstance(text, str) and is_mindspore(text) for text in texts)

    @cached_property
    def star_modules(self) -> list[str]:
        """The modules imported with `*`, the one that wins first."""
        stars = [imported_name(statement, alias) for statement, alias in self.imports if alias.name == "*"]
        return [name[:-2] if name.strip(".*") else name[:-1] for name in reversed(stars)]

    @cached_property
    def public_names(self) -> set[str] | None:
        """The strings in `__all__`; None if there is none, or if it is put together from other lists."""
        statements = [self.index.statement(node) for node in self.index.names.get("__all__", ())]
        lists = [literal(getattr(statement, "value", None), None) for statement in statements]
        if not lists or not all(isinstance(names, (list, tuple)) for names in lists):
            return None
        return {name for names in lists for name in names if isinstance(name, str)}

    @cached_property
    def main_guard(self) -> ast.If | None:
        """The `if __name__ == "__main__":` of a script."""
        for node in self.index.names.get("__name__", ()):
            test, statement = self.index.parents[node], self.index.statement(node)
            if isinstance(test, ast.Compare) and isinstance(statement, ast.If) and isinstance(test.ops[0], ast.Eq):
                if "__main__" in map(literal, [test.left, *test.comparators]):
                    return statement
        return None

    @cached_property
    def is_script(self) -> bool:
        return self.path.endswith((".ipynb", "__main__.py")) or self.main_guard is not None

    @cached_property
    def dotted_assignments(self) -> list[ast.Assign]:
        """The assignments that may give a second name to a module, a class or a function."""
        return [it for it in self.index.nodes(ast.Assign) if isinstance(it.value, (ast.Name, ast.Attribute, ast.IfExp))]

    def globals_named(self, name: str) -> list[ast.AST]:
        """The nodes that bind a name at the top level."""
        return [binding.node for binding in self.scopes.bindings(name).get(self.tree, ())]

    def class_of_self(self, node: ast.AST) -> ast.ClassDef | None:
        """For the first parameter of a method, or a name that can only be that, the class."""
        if isinstance(node, ast.Name) and len(bindings := self.scopes.reaching(node.id, node)) == 1:
            node = bindings[0].node
        return self._first_parameters.get(node)

    @cached_property
    def _first_parameters(self) -> dict[ast.AST, ast.ClassDef]:
        found = {}
        for cls in self.index.nodes(ast.ClassDef):
            for method in (node for node in cls.body if isinstance(node, FUNCTIONS)):
                if not any(
                    getattr(node, "id", "") in ("staticmethod", "classmethod") for node in method.decorator_list
                ):
                    found.update(dict.fromkeys([*method.args.posonlyargs, *method.args.args][:1], cls))
        return found

    def attributes_by_owner(self, name: str) -> dict[ast.ClassDef | None, list[ast.Attribute]]:
        """Where an attribute is read or written on the `self` of each class; under None, on anything else."""
        if name not in self._by_owner:
            found = self._by_owner[name] = {}
            for node in self.index.attributes.get(name, ()):
                found.setdefault(self.class_of_self(node.value), []).append(node)
        return self._by_owner[name]

    @cached_property
    def attribute_aliases(self) -> list[tuple[str, ast.expr]]:
        """The attributes that are assigned a dotted name, as in `self.split = ops.split`, each with that name."""
        found = []
        for statement in self.dotted_assignments:
            target, is_in_class = statement.targets[0], isinstance(self.index.parents[statement], ast.ClassDef)
            if is_in_class or isinstance(target, ast.Attribute):
                found.append((getattr(target, "attr", None) or getattr(target, "id", ""), statement.value))
        return found

    def results(self, function: ast.AST) -> list[ast.expr]:
        """The expressions that a function returns."""
        return [function.body] if isinstance(function, ast.Lambda) else self._given_by[ast.Return].get(function, [])

    def yields(self, function: ast.AST) -> list[ast.expr]:
        """The expressions that a generator yields one at a time."""
        return self._given_by[ast.Yield].get(function, [])

    @cached_property
    def _given_by(self) -> dict[type, dict[ast.AST, list[ast.expr]]]:
        given: dict[type, dict[ast.AST, list[ast.expr]]] = {ast.Return: {}, ast.Yield: {}}
        for node in (*self.index.nodes(ast.Return), *self.index.nodes(ast.Yield)):
            if node.value:
                given[type(node)].setdefault(self.scopes.scope_of(node), []).append(node.value)
        return given
