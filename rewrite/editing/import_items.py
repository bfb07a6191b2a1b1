"""Changing and dropping single items of import statements."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Mapping

from ..analysis.flow import is_shared
from ..analysis.resolver import Resolver
from ..analysis.scopes import bound_name
from .edits import Edit
from .statements import insert_after, remove_statements


def change_imports(resolver: Resolver, changes: Mapping[ast.alias, tuple[str | None, str] | None]) -> list[Edit]:
    """Replace items, each by `from module import item` or (for no module) `import item`; None drops the item.

    An item stays in its statement where that fits, and otherwise gets a statement of its own right after.
    """
    by_statement: defaultdict[ast.Import | ast.ImportFrom, list[ast.alias]] = defaultdict(list)
    for statement, alias in resolver.imports:
        if alias in changes:
            by_statement[statement].append(alias)
    emptied = [s for s in by_statement if all(alias in changes and changes[alias] is None for alias in s.names)]
    edits = [_changed(resolver, statement, changes) for statement in by_statement if statement not in emptied]
    return edits + remove_statements(resolver.source, resolver.index, emptied)


def _changed(
    resolver: Resolver,
    statement: ast.Import | ast.ImportFrom,
    changes: Mapping[ast.alias, tuple[str | None, str] | None],
) -> Edit:
    from .cst.statement_nodes import changed_import, new_import

    source = resolver.source
    module = "." * statement.level + (statement.module or "") if isinstance(statement, ast.ImportFrom) else None
    items = [changes.get(alias, (module, ast.unparse(alias))) for alias in statement.names]
    modules = list(dict.fromkeys(item[0] for item in items if item))
    lines = {
        name: new_import(name, list(dict.fromkeys(item[1] for item in items if item and item[0] == name)))
        for name in modules
    }
    home = module if module in modules else modules[0]
    first = lines.pop(home)
    start, end = source.span(statement)
    if (home is None) == (module is None):
        staying = [item[1] if item and item[0] == home else None for item in items]
        kept = [None if item in staying[:place] else item for place, item in enumerate(staying)]
        first = changed_import(source.code(statement), source.newline, home, kept)
    rest = insert_after(source, statement, list(lines.values()))
    return Edit(start, rest.end, first + source.text[end : rest.start] + rest.text).trimmed(source.text)


def drop_orphans(resolver: Resolver, were_used: Collection[str]) -> list[Edit]:
    """Drop the imports of names in `were_used` that nothing reads any more, here or in the files around."""
    changes: dict[ast.alias, None] = {}
    for _, alias in resolver.imports:
        if bound_name(alias) not in were_used or resolver.scopes.uses(bound_name(alias), alias):
            continue
        at_module_level = resolver.scopes.scope_of(alias) is resolver.index.tree
        if not (at_module_level and is_shared(resolver, bound_name(alias))):
            changes[alias] = None
    return change_imports(resolver, changes)
