"""A project as seen from one of its modules, whose text may differ from what is on disk."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TypeVar

from .module import Module
from .project import Project

N = TypeVar("N", bound=ast.AST)


class ProjectView:
    """The `subject`, if there is one, stands in for the file at its path. Nodes of any module can be asked about."""

    def __init__(self, project: Project, subject: Module | None = None) -> None:
        self.project, self._subject = project, subject
        self._own = subject.index.parents if subject else {}
        self._path = subject.path if subject else None

    def module(self, path: str) -> Module | None:
        return self._subject if path == self._path else self.project.module(path)

    def module_at(self, location: str) -> Module | None:
        path = self.project.file_at(location)
        return self.module(path) if path else None

    def module_of(self, node: ast.AST) -> Module:
        if self._subject and (node in self._own or node is self._subject.tree):
            return self._subject
        return self.project.homes[node]

    def is_own(self, node: ast.AST) -> bool:
        return node in self._own

    def parent(self, node: ast.AST) -> ast.AST:
        return self._own.get(node) or self.project.homes[node].index.parents[node]

    def call_of(self, node: ast.AST) -> ast.Call | None:
        return self.module_of(node).index.call_of(node)

    def enclosing(self, node: ast.AST, kind: type[N]) -> N | None:
        return self.module_of(node).index.enclosing(node, kind)

    def scope_of(self, node: ast.AST) -> ast.AST:
        return self.module_of(node).scopes.scope_of(node)

    def mentioning(self, name: str) -> Iterator[Module]:
        """The subject, and the other modules in which a name occurs."""
        if self._subject:
            yield self._subject
        for path in self.project.mentioning(name):
            if path != self._path and (module := self.project.module(path)):
                yield module

    def outside_attributes(self, name: str) -> list[ast.Attribute]:
        """Where the project reads or writes an attribute on something other than `self`."""
        others = (nodes for path, nodes in self.project.outside_attributes(name).items() if path != self._path)
        own = self._subject.attributes_by_owner(name).get(None, ()) if self._subject else ()
        return [*own, *(node for nodes in others for node in nodes)]

    def may_hide(self, name: str, home: Module | None = None) -> bool:
        """Whether a file that does not parse may use a name, as an attribute or by importing it from `home`."""
        hidden = [path for path in self.project.mentioning(name) if self.module(path) is None]
        return bool(hidden) and (home is None or not set(hidden).isdisjoint(self.project.importers(home.path)))
