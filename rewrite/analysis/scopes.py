"""Python's scoping rules: which bindings a use of a name can see."""

from __future__ import annotations

import ast
import bisect
import itertools
from collections import defaultdict
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from ..source.syntax import FUNCTIONS, SyntaxIndex, end_of, is_read, start_of

Position = tuple[int, int]

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = frozenset({*FUNCTIONS, ast.ClassDef, ast.Lambda, *COMPREHENSIONS})
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_START, _END = (0, 0), (1 << 30, 0)
_PATTERN_FIELDS = {"MatchAs": "name", "MatchStar": "name", "MatchMapping": "rest"}


class Binding(NamedTuple):
    """One place that gives a name a value."""

    node: ast.AST
    """A Name, an arg, an import's alias, a definition, an except clause or a match pattern."""
    scope: ast.AST
    begins: Position
    certain_until: Position
    """A use between `begins` and here has certainly been through this binding."""


class Scopes:
    """Works out a name's bindings the first time it is asked about; most names of a file never are."""

    def __init__(self, index: SyntaxIndex) -> None:
        self.index = index
        self._bindings: dict[str, dict[ast.AST, list[Binding]]] = {}
        self._uses: dict[str, dict[ast.AST, list[ast.Name]]] = {}
        self._reaching: dict[tuple[str, ast.AST], list[Binding]] = {}
        self._begins: dict[tuple[str, ast.AST], list[Position]] = {}

    def _binders(self, name: str) -> list[ast.AST]:
        stores = [node for node in self.index.names.get(name, ()) if type(node.ctx) is not ast.Load]
        return stores + self._other_binders.get(name, [])

    @cached_property
    def _other_binders(self) -> dict[str, list[ast.AST]]:
        """The binders that are not Name nodes."""
        binders: defaultdict[str, list[ast.AST]] = defaultdict(list)
        for argument in self.index.nodes(ast.arg):
            binders[argument.arg].append(argument)
        for alias in self.index.nodes(ast.alias):
            binders[bound_name(alias)].append(alias)
        fields = dict.fromkeys((*FUNCTIONS, ast.ClassDef, ast.ExceptHandler), "name")
        fields.update({getattr(ast, kind): field for kind, field in _PATTERN_FIELDS.items() if hasattr(ast, kind)})
        for kind, field in fields.items():
            for node in self.index.nodes(kind):
                binders[getattr(node, field)].append(node)
        return binders

    @cached_property
    def _declared(self) -> dict[tuple[ast.AST, str], ast.stmt]:
        declarations = [*self.index.nodes(ast.Global), *self.index.nodes(ast.Nonlocal)]
        return {(self.scope_of(node), name): node for node in declarations for name in node.names}

    def scope_of(self, node: ast.AST) -> ast.AST:
        """The module, class, function, lambda or comprehension in which the node is evaluated."""
        parents, start, below = self.index.parents, node, None
        while parent := parents.get(node):
            if type(parent) in _SCOPES and (isinstance(node, ast.stmt) or _is_inside(parent, node, below, start)):
                return parent
            below, node = node, parent
        return node

    def sole_import(self, name: str) -> ast.alias | None:
        """The import at the top level that is the name's only binding: the usual case, which needs no scopes."""
        return self._sole_imports.get(name)

    @cached_property
    def _sole_imports(self) -> dict[str, ast.alias]:
        parents, tree = self.index.parents, self.index.tree
        aliases = {bound_name(alias): alias for alias in self.index.nodes(ast.alias) if parents[parents[alias]] is tree}
        return {name: alias for name, alias in aliases.items() if len(self._binders(name)) == 1}

    def is_taken(self, name: str) -> bool:
        """Whether the file uses or binds the name anywhere."""
        return name in self.index.names or name in self._other_binders

    def bindings(self, name: str) -> dict[ast.AST, list[Binding]]:
        """All bindings of a name by scope, each list in source order."""
        if name not in self._bindings:
            found = self._bindings[name] = {}
            bindings = [self._binding(name, node) for node in self._binders(name)]
            for binding in sorted(bindings, key=attrgetter("begins")):
                found.setdefault(binding.scope, []).append(binding)
        return self._bindings[name]

    def _binding(self, name: str, node: ast.AST) -> Binding:
        parents = self.index.parents
        parent = parents[node]
        if type(parent) is ast.Assign and type(parents[parent]) is ast.FunctionDef and not self._declared:
            return Binding(node, parents[parent], end_of(parent), _END)  # by far the most usual
        scope = self.scope_of(node)
        if isinstance(parent, ast.NamedExpr):
            while isinstance(scope, COMPREHENSIONS):
                scope = self.scope_of(scope)
        if (scope, name) in self._declared:
            return Binding(node, self._declared_home(name, scope), _START, _START)
        if isinstance(node, ast.arg) or isinstance(scope, COMPREHENSIONS):
            return Binding(node, scope, _START, _END)
        if isinstance(node, ast.ExceptHandler):
            return Binding(node, scope, start_of(node), end_of(node))
        statement = self.index.statement(node)
        if isinstance(parent, ast.NamedExpr) or not isinstance(node, (ast.Name, ast.alias, ast.stmt)):
            return Binding(node, scope, end_of(parent if isinstance(parent, ast.NamedExpr) else node), _START)
        if isinstance(statement, (ast.For, ast.AsyncFor)):
            return Binding(node, scope, end_of(statement.iter), end_of(statement.body[-1]))
        if isinstance(statement, ast.AnnAssign) and statement.value is None:
            return Binding(node, scope, end_of(statement), _START)
        begins = end_of(node if isinstance(statement, (ast.With, ast.AsyncWith)) else statement)
        while isinstance(outer := self.index.parents[statement], (ast.With, ast.AsyncWith)):
            statement = outer
        return Binding(node, scope, begins, _END if outer is scope else end_of(self.index.block(statement)[-1]))

    def _declared_home(self, name: str, scope: ast.AST) -> ast.AST:
        if isinstance(self._declared[scope, name], ast.Global):
            return self.index.tree
        while scope is not self.index.tree and ((scope, name) in self._declared or not isinstance(scope, FUNCTIONS)):
            scope = self.scope_of(scope)
        return scope

    def reaching(self, name: str, use: ast.AST) -> list[Binding]:
        """The bindings that may have given the name its value at `use`; none for a builtin or a star import."""
        found = self._reaching.get((name, use))
        if found is None:
            found = self._reaching[name, use] = self._find_reaching(name, use)
        return found

    def _find_reaching(self, name: str, use: ast.AST) -> list[Binding]:
        by_scope = self.bindings(name)
        if not by_scope:
            return []
        scope, anchor, later = self.scope_of(use), use, False
        if self._declared and isinstance(self._declared.get((scope, name)), ast.Global):
            return by_scope.get(self.index.tree, [])
        while True:
            if scope in by_scope and (anchor is use or not isinstance(scope, ast.ClassDef)):
                found = self._reaching_in(name, scope, anchor, later)
                if found or not isinstance(scope, ast.ClassDef):
                    return found
            if scope is self.index.tree:
                return []
            later = later or isinstance(scope, (*FUNCTIONS, ast.Lambda, ast.GeneratorExp))
            anchor, scope = scope, self.scope_of(scope)

    def _reaching_in(self, name: str, scope: ast.AST, use: ast.AST, later: bool) -> list[Binding]:
        """With `later`, the use is in a function, which may run after any of the bindings that follow it."""
        bindings, position = self._bindings[name][scope], start_of(use)
        if len(bindings) == 1 and (later or bindings[0].begins <= position < bindings[0].certain_until):
            return bindings
        if (name, scope) not in self._begins:
            self._begins[name, scope] = [binding.begins for binding in bindings]
        begins = self._begins[name, scope]
        first_after = bisect.bisect_right(begins, position)
        found, certain = [], _START
        for place in range(first_after - 1, -1, -1):
            binding = bindings[place]
            if position < binding.certain_until:
                found.append(binding)
                certain = binding.begins
                break
            if not self._in_other_branch(binding, use):
                found.append(binding)
        if self._declared:  # then other scopes may bind the name
            elsewhere = itertools.takewhile(lambda binding: binding.begins == _START, bindings)
            found += [binding for binding in elsewhere if binding.certain_until == _START and binding not in found]
        horizon = _END if later else position
        for ancestor in self.index.ancestors(use) if not later and first_after < len(bindings) else ():
            if ancestor is scope:
                break
            if isinstance(ancestor, _LOOPS) and start_of(ancestor.body[0]) > certain:
                horizon = end_of(ancestor)
        return found[::-1] + bindings[first_after : bisect.bisect_right(begins, horizon)]

    def _in_other_branch(self, binding: Binding, use: ast.AST) -> bool:
        """Whether the binding is in the body of an `if` whose `else` holds the use, with no loop around both."""
        branch = next(
            (
                node
                for node in self.index.ancestors(binding.node)
                if isinstance(node, ast.If) and node.orelse and end_of(node.body[-1]) <= start_of(use) < end_of(node)
            ),
            None,
        )
        if branch is None or binding.begins > end_of(branch.body[-1]) or binding.begins < start_of(branch.body[0]):
            return False
        return not any(isinstance(node, _LOOPS) for node in self.index.ancestors(branch))

    def uses(self, name: str, binder: ast.AST) -> list[ast.Name]:
        """The reads of a name that the binding made by `binder` can reach."""
        if self.sole_import(name) is binder:
            return self.index.names.get(name, [])
        if name not in self._uses:
            uses = self._uses[name] = {}
            for node in filter(self._reads, self.index.names.get(name, ())):
                for binding in self.reaching(name, node):
                    uses.setdefault(binding.node, []).append(node)
        return list(self._uses[name].get(binder, ()))

    def _reads(self, node: ast.Name) -> bool:
        return is_read(node) or isinstance(self.index.parents[node], (ast.AugAssign, ast.Delete))


def _is_inside(scope: ast.AST, child: ast.AST, grandchild: ast.AST | None, start: ast.AST) -> bool:
    """Whether `start`, which lies under these nodes, is evaluated in the scope; defaults and the like are not."""
    if isinstance(scope, COMPREHENSIONS):
        return not (child is scope.generators[0] and grandchild is scope.generators[0].iter)
    if isinstance(child, ast.arguments):
        return grandchild is start and isinstance(start, ast.arg)
    return isinstance(scope, ast.Lambda)


def bound_name(alias: ast.alias) -> str:
    """The name that one item of an import binds."""
    return alias.asname or alias.name.partition(".")[0]
