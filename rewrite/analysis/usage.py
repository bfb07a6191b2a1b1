"""Where a file uses MindSpore: its mentions of names, and its calls."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from ..source.syntax import is_read, literal
from .names import bound_target, name_of
from .resolver import Resolver
from .scopes import bound_name
from .symbols import external_name
from .values import Defined, Name, ProjectModule, Value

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
    unpacked: tuple[str, ...] = ()
    """Keywords that come through `**`, where they have been looked for."""


class Usage:
    """Starts from the imports, so that the rest of the file costs nothing. `packages` are the ones to follow."""

    def __init__(self, resolver: Resolver, packages: Collection[str]) -> None:
        self.resolver, self._packages = resolver, packages

    def _followed(self, value: Value) -> Name | None:
        return value if isinstance(value, Name) and value.dotted.partition(".")[0] in self._packages else None

    def _roots(self) -> dict[ast.expr, Name | None]:
        """The expressions at which a followed name may enter the file, each with that name if it is certain."""
        resolver, scopes, roots = self.resolver, self.resolver.scopes, {}
        for statement, alias in resolver.imports:
            name, value = bound_name(alias), resolver.symbols.value(alias)
            # A team's own package may lie in the project, and still goes by the name under which it is imported.
            written = self._followed(external_name(bound_target(statement, alias)))
            if alias.name != "*" and (followed := self._followed(value) or written):
                for use in scopes.uses(name, alias):
                    is_sole = scopes.sole_import(name) is alias or len(scopes.reaching(name, use)) == 1
                    roots[use] = followed if is_sole else None
            elif isinstance(value, ProjectModule):
                roots.update(dict.fromkeys(map(self._past_modules, scopes.uses(name, alias))))
        for name, nodes in resolver.index.names.items() if resolver.module.star_modules else ():
            roots.update((node, None) for node in nodes if is_read(node) and not scopes.reaching(name, node))
        roots.update(dict.fromkeys(self._inherited_attributes()))
        return roots

    def _past_modules(self, node: ast.expr) -> ast.expr:
        """`common.ops` for the `common` in it."""
        value, parents = self.resolver.symbols.value, self.resolver.index.parents
        while isinstance(value(node), ProjectModule) and isinstance(parent := parents[node], ast.Attribute):
            node = parent
        return node

    def _inherited_attributes(self) -> Iterator[ast.Attribute]:
        """Reads of attributes to which a relative in another module gives a followed name."""
        resolver, view = self.resolver, self.resolver.view
        for cls in resolver.index.nodes(ast.ClassDef):
            for module in dict.fromkeys(map(view.module_of, resolver.classes.family(cls))):
                for name, assigned in module.attribute_aliases if module is not resolver.module else ():
                    if name in resolver.index.attributes and self._followed(resolver.symbols.value(assigned)):
                        yield from filter(is_read, resolver.module.attributes_by_owner(name).get(cls, ()))

    @cached_property
    def references(self) -> list[Reference]:
        resolver, parents, known = self.resolver, self.resolver.index.parents, self._roots()
        roots, references = list(known), []
        for root in roots:
            start = known[root] or self._followed(resolver.value(root))
            if start is None:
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
            if type(parent) is not ast.Call and (target := resolver.storage.stored_in(node)):
                reads = filter(resolver.view.is_own, resolver.storage.reads(target) or ())
                aliases = [read for read in reads if read not in known]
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
        return [*calls, *self._inherited_calls()]

    def _inherited_calls(self) -> Iterator[Call]:
        """Calls of the project's classes, and of `super().__init__`, whose arguments go straight to MindSpore's."""
        resolver, index, classes = self.resolver, self.resolver.index, self.resolver.classes
        for call in index.nodes(ast.Call):
            callee, base, skipped = call.func, None, 0
            if isinstance(callee, ast.Attribute) and callee.attr == "__init__":
                callee, skipped = callee.value, 1
                if getattr(getattr(callee, "func", None), "id", None) == "super":
                    cls, skipped = index.enclosing(call, ast.ClassDef), 0
                    base = cls and classes.passes_arguments_to(cls, inherited=True)
            if isinstance(callee, (ast.Name, ast.Attribute)) and self._may_name_class(callee):
                named = resolver.symbols.value(callee)
                if isinstance(named, Defined) and isinstance(named.node, ast.ClassDef):
                    base = classes.passes_arguments_to(named.node)
            if base:
                yield Call(call, base, "inherited", skipped)

    def _may_name_class(self, callee: ast.Name | ast.Attribute) -> bool:
        """Most callees are methods, layers or imports from outside the project, which is quick to tell."""
        root = callee
        while isinstance(root, ast.Attribute):
            root = root.value
        if not isinstance(root, ast.Name) or root.id == "self":
            return False
        sole = self.resolver.scopes.sole_import(root.id)
        return not (sole and isinstance(self.resolver.symbols.value(sole), Name))

    def is_handed_on(self, reference: Reference) -> bool:
        """Whether a function or class is used as a value whose calls are not all among some file's `calls`."""
        resolver, node = self.resolver, reference.node
        while isinstance(parent := resolver.index.parents[node], (ast.Tuple, ast.List, ast.Subscript)):
            node = parent
        if isinstance(parent, ast.Call):
            if parent.func is node:
                return node is not reference.node
            return resolver.canonical(parent.func) not in _NOT_CALLERS
        if isinstance(parent, ast.ClassDef):
            return self._has_unseen_constructions(parent)
        if node is reference.node and (target := resolver.storage.stored_in(node)):
            reads = resolver.storage.reads(target)
            return not reads or not all(map(self._is_seen_as_name, reads))
        if isinstance(node, ast.Tuple) and (target := resolver.storage.stored_in(node)):  # most likely for isinstance
            holders = map(resolver.view.parent, resolver.storage.reads(target) or ())
            return any(isinstance(holder, (ast.Subscript, ast.For, ast.comprehension)) for holder in holders)
        is_annotation = node in (getattr(parent, "annotation", None), getattr(parent, "returns", None))
        return not (is_annotation or isinstance(parent, (ast.Compare, ast.Attribute)))

    def _is_seen_as_name(self, read: ast.expr) -> bool:
        """Another module sees the name in a variable that it imports, or in an attribute of its `self`."""
        resolver = self.resolver
        on_self = isinstance(read, ast.Attribute) and resolver.view.module_of(read).class_of_self(read.value)
        is_found = resolver.view.is_own(read) or on_self or resolver.symbols.canonical(read)
        return bool(is_found) and isinstance(resolver.value(read), Name)

    def _has_unseen_constructions(self, cls: ast.ClassDef) -> bool:
        """Whether a class that takes its base's arguments is handed on, or is there only for code that is not seen."""
        resolver, classes = self.resolver, self.resolver.classes
        if not classes.passes_arguments_to(cls):
            return False
        subclasses = classes.subclasses(cls)
        heirs = [heir for heir in (cls, *subclasses) if classes.passes_arguments_to(heir)]
        made = [resolver.calls.constructions(heir) for heir in heirs]
        callees = [resolver.symbols.value(call.func) for callers in made for call, _ in callers.invocations]
        is_used = bool(callees) or len(heirs) <= len(subclasses)
        return not (is_used and all(callees) and all(callers.is_complete for callers in made))
