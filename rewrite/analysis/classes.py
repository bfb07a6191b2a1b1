"""The classes of a project: their bases, their subclasses and their members."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..source.syntax import FUNCTIONS
from .fixed_point import reachable
from .names import CELL, lineage
from .symbols import Symbols
from .values import Defined, Name
from .view import ProjectView


class Classes:
    def __init__(self, view: ProjectView, symbols: Symbols) -> None:
        self._view, self._symbols = view, symbols
        self._lineages: dict[ast.ClassDef, list[ast.ClassDef]] = {}
        self._parents: dict[ast.ClassDef, list[ast.ClassDef]] = {}
        self._children: dict[ast.ClassDef, list[ast.ClassDef]] = {}
        self._families: dict[ast.ClassDef, dict[ast.ClassDef, None]] = {}
        self._outside: dict[ast.ClassDef, list[Name | None]] = {}

    def lineage(self, cls: ast.ClassDef) -> list[ast.ClassDef]:
        """A class and its ancestors in the project, nearest first."""
        if cls not in self._lineages:
            self._lineages[cls] = reachable([cls], self._parents_of)
        return self._lineages[cls]

    def _parents_of(self, cls: ast.ClassDef) -> list[ast.ClassDef]:
        if cls not in self._parents:
            nodes = [base.node for base in map(self._symbols.value, cls.bases) if isinstance(base, Defined)]
            self._parents[cls] = [node for node in nodes if isinstance(node, ast.ClassDef)]
        return self._parents[cls]

    def subclasses(self, cls: ast.ClassDef) -> list[ast.ClassDef]:
        """The classes that derive from this one, directly or not."""
        return reachable([cls], self._children_of)[1:]

    def _children_of(self, cls: ast.ClassDef) -> list[ast.ClassDef]:
        if cls not in self._children:
            holders = map(self._view.parent, self._symbols.mentions(cls)[0])
            self._children[cls] = [holder for holder in holders if isinstance(holder, ast.ClassDef)]
        return self._children[cls]

    def family(self, cls: ast.ClassDef) -> dict[ast.ClassDef, None]:
        """The classes whose methods may run on an instance of this one: its ancestors and its subclasses."""
        if cls not in self._families:
            self._families[cls] = dict.fromkeys([*self.lineage(cls), *self.subclasses(cls)])
        return self._families[cls]

    def outside_bases(self, cls: ast.ClassDef) -> list[Name | None]:
        """The ancestors that come from outside the project; None for one that cannot be told."""
        if cls not in self._outside:
            bases = (self._symbols.value(base) for member in self.lineage(cls) for base in member.bases)
            named = (base if isinstance(base, Name) else None for base in bases if not isinstance(base, Defined))
            self._outside[cls] = [base for base in named if not base or base.canonical not in _PLAIN_BASES]
        return self._outside[cls]

    def mindspore_base(self, cls: ast.ClassDef) -> Name | None:
        """The MindSpore class that a class derives from, directly or through others of the project."""
        return next((base for base in self.outside_bases(cls) if base and lineage(base.canonical)), None)

    def derives_from(self, cls: ast.ClassDef, canonical: str) -> bool:
        return any(base and canonical in lineage(base.canonical) for base in self.outside_bases(cls))

    def is_cell(self, cls: ast.ClassDef) -> bool:
        """Whether it derives from `nn.Cell`, or has a `construct` and a base from a library that may."""
        if self.derives_from(cls, CELL):
            return True
        is_open = any(base is None or not lineage(base.canonical) for base in self.outside_bases(cls))
        return is_open and bool(self.members(cls, "construct"))

    def own_members(self, cls: ast.ClassDef, name: str) -> list[ast.AST]:
        """What the body of this very class binds to a name."""
        return [binding.node for binding in self._view.module_of(cls).scopes.bindings(name).get(cls, ())]

    def members(self, cls: ast.ClassDef, name: str, *, inherited: bool = False) -> list[ast.AST]:
        """What the nearest class of the lineage that has the name binds to it; `inherited` asks as `super()` does."""
        found = (self.own_members(member, name) for member in self.lineage(cls)[inherited:])
        return next(filter(None, found), [])

    def implementations(self, cls: ast.ClassDef, name: str) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
        """The methods that a call may reach on an instance of the class or of a subclass."""
        overrides = (node for subclass in self.subclasses(cls) for node in self.own_members(subclass, name))
        return (node for node in (*self.members(cls, name), *overrides) if isinstance(node, FUNCTIONS))

    def passes_arguments_to(self, cls: ast.ClassDef, *, inherited: bool = False) -> Name | None:
        """The MindSpore class whose constructor gets a class's arguments as they are, with no `__init__` between."""
        return None if self.members(cls, "__init__", inherited=inherited) else self.mindspore_base(cls)


_PLAIN_BASES = frozenset({"builtins.object", "abc.ABC"})
