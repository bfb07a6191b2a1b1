"""Where a file uses MindSpore: its mentions of names, and its calls."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..source.syntax import is_read, literal
from .module import Module
from .names import bound_target, name_of
from .project import Project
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


def usage_in(resolver: Resolver, packages: frozenset[str]) -> Usage:
    """For a module as it is in the project, the one that all who ask share."""
    if resolver.project.has_module(resolver.module):
        return resolver.ask_project(_UsageIn(resolver.module, packages))
    return Usage(resolver, packages)


class _UsageIn(NamedTuple):
    module: Module
    packages: frozenset[str]

    def __call__(self, project: Project) -> Usage:
        return Usage(Resolver(self.module, project), self.packages)


class Usage:
    """Starts from the imports, so that the rest of the file costs nothing. `packages` are the ones to follow."""

    def __init__(self, resolver: Resolver, packages: frozenset[str]) -> None:
        self.resolver, self._packages = resolver, packages
        self.references = self._references()
        self.calls = [*self._calls(), *self._inherited_calls()]
        """Calls of functions and classes."""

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

    def _references(self) -> list[Reference]:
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

    def _calls(self) -> Iterator[Call]:
        resolver = self.resolver
        for node, name, _, _ in self.references:
            parent = resolver.index.parents[node]
            if isinstance(parent, ast.Call):
                if parent.func is node and name.dotted.endswith(".__init__"):
                    yield Call(parent, Name(name.dotted[:-9], name.canonical[:-9]), "inherited", 1)
                elif parent.func is node:
                    yield Call(parent, name)
                elif parent.args[:1] == [node] and resolver.symbols.canonical(parent.func) == "functools.partial":
                    yield Call(parent, name, "partial", 1)

    def _inherited_calls(self) -> Iterator[Call]:
        """Calls of the project's classes, and of `super().__init__`, whose arguments go straight to MindSpore's."""
        index, classes = self.resolver.index, self.resolver.classes
        for call in filter(None, map(index.call_of, index.attributes.get("__init__", ()))):
            owner = getattr(call.func, "value", call)
            if getattr(getattr(owner, "func", None), "id", None) == "super":
                cls = index.enclosing(call, ast.ClassDef)
                if base := cls and classes.passes_arguments_to(cls, inherited=True):
                    yield Call(call, base, "inherited")
            elif base := self._base_of(owner):
                yield Call(call, base, "inherited", 1)
        for name in self._possible_classes():
            for node in index.names.get(name, ()):
                while isinstance(parent := index.parents[node], ast.Attribute):
                    node = parent
                if (call := index.call_of(node)) and (base := self._base_of(node)):
                    yield Call(call, base, "inherited")

    def _base_of(self, node: ast.AST) -> Name | None:
        named = self.resolver.symbols.value(node)
        cls = named.node if isinstance(named, Defined) else None
        return self.resolver.classes.passes_arguments_to(cls) if isinstance(cls, ast.ClassDef) else None

    def _possible_classes(self) -> Iterable[str]:
        """The names that may stand for a class of the project, or for a module that holds one."""
        resolver, module = self.resolver, self.resolver.module
        if module.star_modules:
            return resolver.index.names
        names = [cls.name for cls in resolver.index.nodes(ast.ClassDef)]
        names += (bound_name(it) for _, it in module.imports if not isinstance(resolver.symbols.value(it), Name))
        names += (it.id for each in module.dotted_assignments for it in each.targets if isinstance(it, ast.Name))
        return dict.fromkeys(names)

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
