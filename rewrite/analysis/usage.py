"""Where a file uses MindSpore: its mentions of names, and its calls."""

from __future__ import annotations

import ast
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from ..source.syntax import is_read, literal
from .flow import reads_of, stored_in
from .names import TENSOR, lineage, name_of
from .resolver import Resolver
from .scopes import bound_name
from .values import Defined, DefinedInstance, Instance, Name, TensorValue, Value

_NOT_CALLERS = (
    "builtins.isinstance",
    "builtins.issubclass",
    "builtins.hasattr",
    "inspect.signature",
    "functools.partial",
)


class Reference(NamedTuple):
    """A dotted chain such as `ms.nn.Dense`, as far as it goes."""

    node: ast.expr
    name: Name
    root: ast.expr
    """Where the chain starts: a name that an import binds, or a variable that such a name was assigned to."""
    imported: str
    """The dotted name that the root stands for."""


class Call(NamedTuple):
    """A call of something of MindSpore's."""

    node: ast.Call
    name: Name
    form: str = "direct"
    """One of "direct", "method", "partial", and "inherited" for a subclass or `super().__init__`."""
    skipped: int = 0
    """How many leading arguments are not the callee's own, such as `self` in `nn.Dense.__init__(self, ...)`."""


class Usage:
    """Starts from the imports, so that the rest of the file costs nothing. `packages` are the ones to follow."""

    def __init__(self, resolver: Resolver, packages: Collection[str]) -> None:
        self.resolver, self._packages = resolver, packages

    def _is_followed(self, value: object) -> bool:
        return isinstance(value, Name) and value.dotted.partition(".")[0] in self._packages

    def _roots(self) -> dict[ast.expr, Value]:
        """Each root, with its value if that needs no look at the scopes."""
        resolver, roots = self.resolver, {}
        for statement, alias in resolver.imports:
            if alias.name != "*" and self._is_followed(value := resolver.import_value(statement, alias)):
                is_sole = resolver.scopes.sole_import(bound_name(alias)) is alias
                roots.update(dict.fromkeys(resolver.scopes.uses(bound_name(alias), alias), value if is_sole else None))
        for name, nodes in resolver.index.names.items() if resolver.star_modules else ():
            roots.update((node, None) for node in nodes if is_read(node) and not resolver.scopes.reaching(name, node))
        return roots

    @cached_property
    def references(self) -> list[Reference]:
        resolver, parents, known = self.resolver, self.resolver.index.parents, self._roots()
        roots, references = list(known), []
        for root in roots:
            start = known[root] or resolver.value(root)
            if not isinstance(start, Name) or not (known[root] or self._is_followed(start)):
                continue
            node, dotted = root, start.dotted
            while True:
                parent = parents[node]
                if type(parent) is ast.Attribute and type(parent.ctx) is ast.Load:
                    node, dotted = parent, f"{dotted}.{parent.attr}"
                elif type(parent) is ast.Call and parent.func is not node and self._is_lookup(parent, node):
                    node, dotted = parent, f"{dotted}.{literal(parent.args[1])}"
                else:
                    break
            references.append(Reference(node, name_of(dotted), root, start.dotted))
            if type(parent) is not ast.Call and (target := stored_in(resolver, node)):
                aliases = [read for read in reads_of(resolver, target) or () if read not in known]
                known.update(dict.fromkeys(aliases))
                roots += aliases
        return references

    def _is_lookup(self, parent: ast.Call, node: ast.AST) -> bool:
        """Whether the parent is `getattr(node, "name")`."""
        if len(parent.args) != 2 or parent.args[0] is not node:
            return False
        return getattr(parent.func, "id", None) == "getattr" and isinstance(self.resolver.value(parent), Name)

    @cached_property
    def calls(self) -> list[Call]:
        """Calls of functions and classes."""
        resolver, calls = self.resolver, []
        for node, name, _, _ in self.references:
            parent = resolver.index.parents[node]
            if isinstance(parent, ast.Call):
                if parent.func is node and name.dotted.endswith(".__init__"):
                    calls.append(Call(parent, Name(name.dotted[:-9], name.canonical[:-9]), "inherited", 1))
                elif parent.func is node:
                    calls.append(Call(parent, name))
                elif parent.args[:1] == [node] and resolver.canonical(parent.func) == "functools.partial":
                    calls.append(Call(parent, name, "partial", 1))
            elif (
                isinstance(parent, ast.ClassDef) and lineage(name.canonical) and resolver.mindspore_base(parent) == name
            ):
                calls += (Call(call, name, "inherited") for call in self.base_constructions(parent))
        return calls

    def base_constructions(self, cls: ast.ClassDef) -> list[ast.Call]:
        """The calls whose arguments go straight to the constructor of the class's base."""
        resolver = self.resolver
        if cls in resolver.scopes.bindings("__init__"):
            return self._super_calls.get(cls, [])
        calls = []
        for read in resolver.scopes.uses(cls.name, cls):
            parent = resolver.index.parents[read]
            if isinstance(parent, ast.ClassDef) and parent is not cls and read in parent.bases:
                calls += self.base_constructions(parent)
            elif (call := resolver.index.call_of(read)) and isinstance(resolver.value(read), Defined):
                calls.append(call)
        return calls

    @cached_property
    def _super_calls(self) -> dict[ast.AST | None, list[ast.Call]]:
        index, calls = self.resolver.index, {}
        for node in index.attributes.get("__init__", ()):
            if getattr(getattr(node.value, "func", None), "id", None) == "super" and (call := index.call_of(node)):
                calls.setdefault(index.enclosing(node, ast.ClassDef), []).append(call)
        return calls

    def is_handed_on(self, reference: Reference) -> bool:
        """Whether a function or class is used as a value whose calls are not all among `calls`."""
        resolver, node = self.resolver, reference.node
        while isinstance(parent := resolver.index.parents[node], (ast.Tuple, ast.List, ast.Subscript)):
            node = parent
        if isinstance(parent, ast.Call):
            if parent.func is node:
                return node is not reference.node
            return resolver.canonical(parent.func) not in _NOT_CALLERS
        if isinstance(parent, ast.ClassDef):
            return parent not in resolver.scopes.bindings("__init__") and not self.base_constructions(parent)
        if node is reference.node and (target := stored_in(resolver, node)):
            reads = reads_of(resolver, target)
            return not reads or not all(isinstance(resolver.value(read), Name) for read in reads)
        if isinstance(node, ast.Tuple) and (target := stored_in(resolver, node)):  # most likely kept for isinstance
            holders = (resolver.index.parents[read] for read in reads_of(resolver, target) or ())
            return any(isinstance(holder, (ast.Subscript, ast.For, ast.comprehension)) for holder in holders)
        is_annotation = node in (getattr(parent, "annotation", None), getattr(parent, "returns", None))
        return not (is_annotation or isinstance(parent, (ast.Compare, ast.Attribute)))

    def owner_class(self, node: ast.expr) -> str | None:
        """The MindSpore class of which the expression is evidently an instance."""
        value = self.resolver.value(node)
        if isinstance(value, DefinedInstance):
            base = self.resolver.mindspore_base(value.cls)
            return base.canonical if base else None
        return value.cls if isinstance(value, Instance) else TENSOR if isinstance(value, TensorValue) else None
