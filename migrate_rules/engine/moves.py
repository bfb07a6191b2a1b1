"""Ports names that have moved or been renamed, in imports and where they are used."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator
from functools import cached_property, partial

from ...releases import V1_10, releases_with, surface
from ...rewrite.analysis.flow import is_shared
from ...rewrite.analysis.names import imported_name, name_of
from ...rewrite.analysis.scopes import bound_name
from ...rewrite.analysis.usage import Reference
from ...rewrite.analysis.values import Name
from ...rewrite.editing.import_items import change_imports
from ..api.draft import Draft
from ..api.rule import Move, Outcome, Rule, fix
from ..api.site import Site
from ..rules.tables.safety_net import IMPORT_PATH
from .dispatch import Match
from .rulebook import Rulebook


class Mover:
    def __init__(self, draft: Draft, book: Rulebook) -> None:
        self._draft, self._book = draft, book
        self._resolver, self._target = draft.resolver, draft.target

    def matches(self, inline: bool) -> Iterator[Match]:
        """Moves that respell each use come after the others, so that they can use the imports which those leave."""
        for statement, alias in () if inline else self._resolver.imports:
            dotted = imported_name(statement, alias).removesuffix(".*")
            if found := self._find(dotted):
                rule, move = found
                if not (move.inline and self._resolver.scopes.uses(bound_name(alias), alias)):
                    new = move.new + dotted[len(move.old) :]
                    yield Match(rule, alias, partial(self._port_import, statement, alias, dotted, new))
        for reference, rule, move in self._moved_references:
            if move.inline == inline and self._is_ported_here(reference, reference.imported, move):
                yield Match(rule, reference.node, partial(self._port_use, reference, move))

    @cached_property
    def _moved_references(self) -> list[tuple[Reference, Rule, Move]]:
        references = self._draft.usage.references
        found = {key: self._find(*key) for key in {(each.name.dotted, each.imported) for each in references}}
        return [(each, *row) for each in references if (row := found[each.name.dotted, each.imported])]

    def _find(self, dotted: str, imported: str = "") -> tuple[Rule, Move] | None:
        if not self._book.moves(dotted) and self._target.has(dotted, imported):
            return None
        for rule, move in self._book.moves(dotted):
            is_whole = self._target.has(move.new + dotted[len(move.old) :])
            if self._target.has(move.new) and (
                is_whole or len(move.old) <= len(imported) or not self._target.has(move.old)
            ):
                return rule, move
        if self._target.has(dotted, imported) or self._book.advice(dotted) or not self._target.has(imported):
            return None
        # The path is gone, but what it led to may still be at its main address.
        for path in itertools.accumulate(dotted.split("."), "{}.{}".format):
            canonical = name_of(path).canonical
            was_there = any(old < self._target.releases.last for old in releases_with(path))
            if was_there and canonical != path and self._target.has(canonical) and not self._target.has(path, imported):
                return IMPORT_PATH, Move(path, canonical, False)
        return None

    def _is_ported_here(self, reference: Reference, root: str, move: Move) -> bool:
        """If the moved part is what an import or a variable stands for, it is ported there instead."""
        if len(move.old) > len(root):
            return True
        if not isinstance(reference.root, ast.Name):
            return False
        bindings = self._resolver.scopes.reaching(reference.root.id, reference.root)
        if not bindings:  # from a star import, which is ported itself if its module is what moved
            return len(move.old) == len(root)
        return move.inline and isinstance(bindings[0].node, ast.alias)

    def _port_use(self, reference: Reference, move: Move) -> Outcome:
        node = reference.node
        for _ in range(reference.name.dotted.count(".") - move.old.count(".")):
            node = (
                node.value if isinstance(node, ast.Attribute) else node.args[0] if isinstance(node, ast.Call) else node
            )
        site, message = Site(self._draft, node), _message(move.old, move.new)
        name = move.new.rpartition(".")[2]
        if isinstance(node, ast.Attribute) and isinstance(owner := self._resolver.value(node.value), Name):
            found = self._find(owner.dotted)
            home = found[1].new + owner.dotted[len(found[1].old) :] if found else owner.dotted
            if self._draft.imports.is_same(f"{home}.{name}", move.new) and node.attr != name:
                return fix(site.rename(node, name), message=message)
        return fix(site.replace(node, self._spelling(site, reference, move)), message=message)

    def _spelling(self, site: Site, reference: Reference, move: Move) -> str:
        if move.new.startswith("builtins."):
            return move.new.partition(".")[2]
        root = self._resolver.value(reference.root)
        if isinstance(root, Name) and "." not in root.dotted and move.new.startswith(f"{root.dotted}."):
            if "._" not in move.new and site.node is not reference.root:  # keep the style of a full path
                return site.code(reference.root) + move.new[len(root.dotted) :]
        return site.spell(f":{move.new}")

    def _port_import(self, statement: ast.Import | ast.ImportFrom, alias: ast.alias, old: str, new: str) -> Outcome:
        module, _, name = new.rpartition(".")
        local, renames = bound_name(alias), []
        if alias.name == "*":
            item = (new, "*")
        elif isinstance(statement, ast.Import):
            is_bound = any(b.name == new and b.asname == alias.asname for _, b in self._resolver.imports)
            item = None if is_bound and not alias.asname else (None, new + f" as {local}" * bool(alias.asname))
        else:
            beside = f"{statement.module}.{name}"
            if beside != old and self._draft.imports.is_same(beside, new) and self._target.has(beside):
                module = statement.module
            twin = self._twin(alias, name, new)
            if not alias.asname and name != local and self._can_rename(alias, name, twin):
                renames = [
                    Site(self._draft, use).replace(use, name) for use in self._resolver.scopes.uses(local, alias)
                ]
                local = name
            item = None if twin and local == name else (module or None, name + f" as {local}" * (local != name))
        edits = change_imports(self._resolver, {**self._companions(statement, old), alias: item})
        return fix(*edits, *renames, message=_message(old, new))

    def _companions(self, statement: ast.Import | ast.ImportFrom, old: str) -> dict[ast.alias, tuple[str, str]]:
        """The items of a `from` import that the same row moves: they go together, so that they stay one statement."""
        row, companions = self._find(old), {}
        for alias in statement.names if row and getattr(statement, "module", None) == row[1].old else ():
            if row and alias.name != "*" and self._find(imported_name(statement, alias)) == row:
                companions[alias] = (row[1].new, alias.name + f" as {alias.asname}" * bool(alias.asname))
        return companions

    def _twin(self, alias: ast.alias, name: str, new: str) -> bool:
        """Whether an import before this one, or in the same statement, already binds `name` to the new home."""
        resolver = self._resolver
        bindings = [b for rows in resolver.scopes.bindings(name).values() for b in rows if b.node is not alias]
        if len(bindings) != 1 or bindings[0].scope is not resolver.scopes.scope_of(alias):
            return False
        value, statement = resolver.value(bindings[0].node), resolver.index.statement(alias)
        is_in_time = bindings[0].begins <= (statement.end_lineno, statement.end_col_offset) < bindings[0].certain_until
        is_import = isinstance(bindings[0].node, ast.alias) and isinstance(value, Name)
        return is_import and is_in_time and self._draft.imports.is_same(getattr(value, "dotted", ""), new)

    def _can_rename(self, alias: ast.alias, name: str, has_twin: bool) -> bool:
        """A private name, or a package's, says less than the one that the code uses now."""
        resolver, local = self._resolver, bound_name(alias)
        if name.startswith("_") or surface(V1_10).members(getattr(resolver.value(alias), "canonical", "")):
            return False
        if resolver.scopes.is_taken(name) and not has_twin:
            return False
        scope = resolver.scopes.scope_of(alias)
        if isinstance(scope, ast.ClassDef) or (scope is resolver.index.tree and is_shared(resolver, local)):
            return False
        return all(len(resolver.scopes.reaching(local, use)) == 1 for use in resolver.scopes.uses(local, alias))


def _message(old: str, new: str) -> str:
    return f"`{old.removeprefix('mindspore.')}` is now `{new.removeprefix('mindspore.').removeprefix('builtins.')}`"
