"""Migrates a module together with the `>>>` examples in its docstrings."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ...rewrite.source.errors import SourceError
from ...rewrite.source.lines import Line
from ...rewrite.source.text import comments, split_lines, try_parse
from ..api.findings import Migration, Status
from .blocks import Block, Migrate
from .examples import Placed, imports_of, migrate_example, prompted_blocks, splice

_OPENING = re.compile(r"[ \t]*[rRuU]?(\"\"\"|''')")
_OTHER_QUOTES = {'"""': "'''", "'''": '"""'}


def migrate_with_docstrings(text: str, migrate: Migrate) -> Migration:
    """Migrate the code, then each docstring's examples. As under doctest, they see the module's imports."""
    module = migrate(text)
    tree = try_parse(module.text)
    if tree is None or any(finding.status is Status.ERROR for finding in module.findings):
        return module
    before, after = imports_of(text), imports_of(module.text)
    suppressions = [comment for _, comment in comments(text) if "ignore-file" in comment] if "msrewrite" in text else []
    old: Placed = {}
    new: Placed = {}
    notes = list(module.notes)
    for example, quotes in _examples(tree, split_lines(module.text)):
        blocks, example_notes = migrate_example(example, migrate, before, after, suppressions)
        old.update(example)
        new.update({index: _quoted(block, quotes) for index, block in blocks.items()})
        notes += example_notes
    result = splice(module.text, old, new, notes, module.findings)
    if result.text != module.text and try_parse(result.text) is None:
        raise SourceError("a migrated example does not fit inside its docstring: run without --docstrings")
    return result


def _examples(tree: ast.Module, lines: list[str]) -> Iterator[tuple[Placed, str]]:
    """The prompted lines of each triple-quoted docstring, and its quotes."""
    for node in ast.walk(tree):
        if not isinstance(node, (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
            continue
        if ">>>" not in (ast.get_docstring(node, clean=False) or ""):
            continue
        first, last = node.body[0].lineno, node.body[0].end_lineno or 0
        opening = _OPENING.match(lines[first - 1])
        if opening and last > first:
            body = [Line.of(text) for text in lines[first:last]]
            code, quotes, tail = body[-1].rest.partition(opening[1])
            body[-1] = Line("", code, quotes + tail + body[-1].end)
            yield prompted_blocks(body, first), opening[1]


def _quoted(block: Block, quotes: str) -> Block:
    """A helper that the migrator added may have a docstring, which must not end the one that holds it."""
    lines = [line._replace(rest=line.rest.replace(quotes, _OTHER_QUOTES[quotes])) for line in block.lines]
    return block._replace(lines=lines)
