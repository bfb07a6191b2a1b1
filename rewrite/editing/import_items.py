"""Changing and dropping single items of import statements."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from ..analysis.flow import is_shared
from ..analysis.resolver import Resolver
from ..analysis.scopes import bound_name
from .edits import Edit
from .layout import import_layout
from .statements import is_alone, remove_statements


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
    source = resolver.source
    layout = import_layout(re.sub(r"\r\n?", "\n", source.code(statement)))
    module = "." * statement.level + (statement.module or "") if isinstance(statement, ast.ImportFrom) else None
    items = [changes.get(alias, (module, item)) for alias, item in zip(statement.names, layout.items)]
    modules = list(dict.fromkeys(item[0] for item in items if item))
    home = module if module in modules else modules[0]
    if home != module:
        keeps_form = home is not None and module is not None
        head = re.sub(r"(?<=from)\s+[\w.]+", f" {home}", layout.head, count=1) if keeps_form else _head(home)
        layout = layout._replace(head=head) if keeps_form else import_layout(head + ", ".join("_" * len(items)))
    layout = layout._replace(items=tuple(item[1] if item else "" for item in items))
    for place in reversed(range(len(items))):
        if not (item := items[place]) or item[0] != home or item in items[:place]:
            layout = layout.without(place)
    lines = [layout.text()]
    for other in (name for name in modules if name != home):
        lines.append(_head(other) + ", ".join(dict.fromkeys(item[1] for item in items if item and item[0] == other)))
    start, end = source.span(statement)
    if is_alone(source, statement):
        comment, end = source.text[end : source.line_end(end)], source.line_end(end)
        text = f"\n{source.indent(statement)}".join([lines[0] + comment, *lines[1:]])
    else:
        text = "; ".join(lines)
    return Edit(start, end, text.replace("\n", source.newline)).trimmed(source.text)


def _head(module: str | None) -> str:
    return f"from {module} import " if module else "import "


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
