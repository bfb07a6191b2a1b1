"""Migrates the Python fences of a Markdown text."""

from __future__ import annotations

from collections.abc import Iterator

from markdown_it import MarkdownIt

from ...rewrite.source.lines import Line
from ...rewrite.source.magics import hide_magics
from ...rewrite.source.text import split_lines
from ..api.findings import Migration, Note
from .blocks import Block, Migrate
from .examples import Placed, imports_of, migrate_example, prompted_blocks, splice

_LANGUAGES = frozenset({"ipython", "ipython3", "py", "py3", "pycon", "python", "python3"})


def migrate_markdown(text: str, migrate: Migrate) -> Migration:
    """Migrate each fence. It sees the imports of the fences above it, and gains any that it newly needs."""
    before: dict[str, str] = {}
    after: dict[str, str] = {}
    old: Placed = {}
    new: Placed = {}
    notes: list[Note] = []
    for example in _fences(text):
        blocks, example_notes = migrate_example(example, migrate, before, after)
        for index in example:
            before.update(imports_of(example[index].code))
            after.update(imports_of(blocks[index].code))
        old.update(example)
        new.update(blocks)
        notes += example_notes
    return splice(text, old, new, notes)


def _fences(text: str) -> Iterator[Placed]:
    source_lines = split_lines(text)
    for token in MarkdownIt("commonmark").disable(["inline", "html_block"]).parse(text):
        language = token.info.lower().strip("{.} \t").replace(",", " ").partition(" ")[0]
        if token.type != "fence" or language not in _LANGUAGES or not token.map or not token.content.strip():
            continue
        first = token.map[0] + 1
        lines = [_line(source, code) for source, code in zip(source_lines[first:], split_lines(token.content))]
        first_code = next(line for line in lines if line.rest.strip())
        if first_code.rest.lstrip().startswith(">>>"):
            yield prompted_blocks(lines, first)
        else:
            yield {first: _dedented(lines, first_code)}


def _line(source: str, code: str) -> Line:
    """What stands before the code is the indentation of a list, or the mark of a quotation."""
    content, code = source.rstrip("\r\n"), code.rstrip("\n")
    if not content.endswith(code):  # a tab reaches across the margin
        code = code.lstrip(" ")
    return Line.of(source, len(content) - len(code))


def _dedented(lines: list[Line], first_code: Line) -> Block:
    indent = first_code.rest[: len(first_code.rest) - len(first_code.rest.lstrip())]
    lines = [Line.of(line.text, len(line.shown + indent)) if line.rest.startswith(indent) else line for line in lines]
    return Block(hide_magics(lines), first_code.shown + indent)
