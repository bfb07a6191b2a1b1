"""Spelling a name in a file's own style, with the import that it needs."""

from __future__ import annotations

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ...releases import MEASURED, Release, surface
from ..analysis.module import Import
from ..analysis.names import ROOT, bound_target, imported_name, is_mindspore
from ..analysis.resolver import Resolver
from ..analysis.scopes import bound_name
from ..analysis.values import Name
from ..source.syntax import end_of, start_of
from .edits import Edit
from .statements import insert_after, insert_before

# Modules that people use as a prefix, with the names they give them.
_MODULE_ALIASES = {
    "mindspore": "ms",
    "mindspore.nn": "nn",
    "mindspore.ops": "ops",
    "mindspore.numpy": "mnp",
    "mindspore.dataset": "ds",
    "mindspore.dataset.vision": "vision",
    "mindspore.dataset.transforms": "transforms",
    "mindspore.common.dtype": "mstype",
    "mindspore.ops.operations._inner_ops": "_inner_ops",
    "mindspore._checkparam": "_checkparam",
    "numpy": "np",
}
# Other modules that are meant to offer part of a module's names. The rest that have them merely import them.
_SIDE_DOORS = {
    "mindspore": ("mindspore.common.dtype", "mindspore.context"),
    "mindspore.context": ("mindspore",),
    "mindspore.ops": ("mindspore.ops.operations", "mindspore.ops.functional"),
}


class NewImport(NamedTuple):
    """An import to add after `anchor`, or at the top of the file."""

    anchor: ast.stmt | None
    line: str
    name: str


class ImportEditor:
    """Gives spellings that work on all of `releases`, and collects the imports that they need in `added`."""

    def __init__(self, resolver: Resolver, releases: Sequence[Release] = MEASURED) -> None:
        self._resolver, self._releases = resolver, releases
        self.added: list[NewImport] = []

    def reference(self, dotted: str, at: ast.AST) -> str:
        """Code that means `dotted` at the node `at`."""
        return next(self._existing_spellings(dotted, at), None) or self._imported_spelling(dotted, at)

    def edits(self) -> list[Edit]:
        source, by_anchor = self._resolver.source, defaultdict(list)
        for anchor, line, _ in dict.fromkeys(self.added):
            by_anchor[anchor].append(line)
        return [
            insert_after(source, anchor, sorted(lines)) if anchor else self._at_top(sorted(lines))
            for anchor, lines in by_anchor.items()
        ]

    def is_same(self, spelling: str, dotted: str) -> bool:
        """Whether both names reach one object, on each of the releases that has `dotted`."""
        if spelling == dotted:
            return True
        pairs = [(surface(r).canonical(spelling), surface(r).canonical(dotted)) for r in self._releases]
        pairs = [pair for pair in pairs if pair[1]]
        # A constant such as GRAPH_MODE has no identity, so it counts as the same wherever it is exported.
        is_constant = dotted.rpartition(".")[2].isupper() and spelling.rpartition(".")[2] == dotted.rpartition(".")[2]
        return bool(pairs) and all(ours == theirs or (ours and is_constant) for ours, theirs in pairs)

    def _existing_spellings(self, dotted: str, at: ast.AST) -> Iterator[str]:
        module, _, name = dotted.rpartition(".")
        candidates = []
        for statement, alias in self._resolver.imports:
            target, local = bound_target(statement, alias), bound_name(alias)
            if alias.name != "*" and isinstance(passed_on := self._resolver.symbols.value(alias), Name):
                target = passed_on.dotted  # it may come by way of another module of the project
            if target.partition(".")[0] != dotted.partition(".")[0]:
                continue
            home = self._canonical(target)
            if alias.name == "*":
                if not self._resolver.scopes.bindings(name) and self._stars_give(target[:-2], name, dotted):
                    yield name
            elif self.is_same(target, dotted):
                candidates.append((0, alias, local))
            elif home in (module, *_SIDE_DOORS.get(module, ())) and self._offers(home, name, dotted):
                candidates.append((1, alias, f"{local}.{name}"))
            elif target == ROOT and module in ("mindspore.nn", "mindspore.ops", "mindspore.context"):
                candidates.append((2, alias, local + dotted[len(ROOT) :]))
        for _, alias, code in sorted(candidates, key=lambda candidate: candidate[0]):
            reaching = self._resolver.scopes.reaching(bound_name(alias), at)
            meaning = self._resolver.value(alias)
            if any(b.node is alias for b in reaching) and all(
                self._resolver.value(b.node) == meaning for b in reaching
            ):
                yield code

    def _canonical(self, dotted: str) -> str:
        return (is_mindspore(dotted) and surface(self._releases[-1]).canonical(dotted)) or dotted

    def _offers(self, module: str, name: str, dotted: str) -> bool:
        if module == "mindspore.ops.functional" and name[:1].isupper():
            return False
        return self.is_same(f"{module}.{name}", dotted)

    def _stars_give(self, module: str, name: str, dotted: str) -> bool:
        if self._resolver.module.star_modules[0] != module or not self.is_same(f"{module}.{name}", dotted):
            return False
        listings = [surface(release).members(module) or {} for release in self._releases]
        return all(name in members and members[name].star_exported for members in listings)

    def _imported_spelling(self, dotted: str, at: ast.AST) -> str:
        module, _, name = dotted.rpartition(".")
        anchor = self._anchor(at)
        is_value = name.isupper() or name.startswith(("int", "uint", "float", "bool"))
        if not module or (dotted in _MODULE_ALIASES and dotted != ROOT):
            return self._add(anchor, dotted, _MODULE_ALIASES.get(dotted, name))
        if module in _MODULE_ALIASES and (module != ROOT or is_value or not self._prefers_from):
            return f"{self._add(anchor, module, _MODULE_ALIASES[module])}.{name}"
        return self._add(anchor, dotted, name, is_module=False)

    def _add(self, anchor: ast.stmt | None, dotted: str, wish: str, *, is_module: bool = True) -> str:
        parent, _, last = dotted.rpartition(".")
        names = itertools.chain([wish, f"ms_{wish.lstrip('_')}"], (f"{wish}_{n}" for n in itertools.count(2)))
        for local in names:
            if parent and (not is_module or (self._prefers_from and local == last) or last.startswith("_")):
                line = f"from {parent} import {last}" + f" as {local}" * (local != last)
            else:
                line = f"import {dotted}" + f" as {local}" * (local != dotted)
            taken = any(new.name == local and new.line != line for new in self.added)
            if not taken and not self._resolver.scopes.is_taken(local):
                self.added.append(NewImport(anchor, line, local))
                return local
        raise AssertionError("there are infinitely many names")

    @cached_property
    def _mindspore_imports(self) -> list[Import]:
        return [item for item in self._resolver.imports if is_mindspore(imported_name(*item))]

    @cached_property
    def _prefers_from(self) -> bool:
        """Whether the file writes `from mindspore import nn` at least as often as `import mindspore.nn as nn`."""
        dotted = sum(isinstance(statement, ast.Import) for statement, _ in self._mindspore_imports)
        return dotted <= sum(getattr(statement, "module", None) == ROOT for statement, _ in self._mindspore_imports)

    def _anchor(self, at: ast.AST) -> ast.stmt | None:
        """The last MindSpore import that has certainly run before `at`, so that a lazy import stays lazy."""
        index = self._resolver.index
        holders = {at, *index.ancestors(at)}
        top = index.top_statement(at)

        def precedes(statement: ast.stmt) -> bool:
            parent = index.parents[statement]
            if isinstance(parent, ast.Try) and index.parents[parent] is index.tree and statement in parent.body:
                return parent is not top and not any(_has_import(handler) for handler in parent.handlers)
            in_reach = any(later in holders for later in index.block(statement))
            return in_reach and end_of(statement) <= start_of(at) and not isinstance(parent, ast.ClassDef)

        ours = [statement for statement, _ in self._mindspore_imports if precedes(statement)]
        others = [s for s, _ in self._resolver.imports if index.parents[s] is index.tree and precedes(s)]
        return ([s for s in ours if index.parents[s] is index.tree] or ours or others or [None])[-1]

    def _at_top(self, lines: list[str]) -> Edit:
        source = self._resolver.source
        body = source.tree.body
        if ast.get_docstring(source.tree, clean=False) is not None:
            return insert_after(source, body[0], lines)
        return insert_before(source, body[0], "\n".join(lines))


def _has_import(node: ast.AST) -> bool:
    return any(isinstance(inner, (ast.Import, ast.ImportFrom)) for inner in ast.walk(node))
