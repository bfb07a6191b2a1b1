"""Parses edited code without parsing again what the edits leave alone."""

from __future__ import annotations

import ast
import bisect
import itertools
import re
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from .edits import Edit, apply_edits, moved_offsets
from .errors import SourceError
from .source import Lines, Source, parse
from .statements import is_alone
from .syntax import FUNCTIONS, SyntaxIndex

_SIMPLE_STATEMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Import, ast.ImportFrom)
_CONTINUED = re.compile(r"\\(?:[\r\n]|$)")


def edited_source(source: Source, index: SyntaxIndex, edits: Sequence[Edit]) -> Source:
    """The module after the edits. It takes over the definitions that they do not touch, so `source` is spent."""
    text = apply_edits(source.text, edits)
    sections = _sections(source)
    starts = [start for start, _ in sections]
    touched = set()
    for edit in edits:  # an edit at the very start of a section may also be the end of the one before
        touched.update(range(max(bisect.bisect_left(starts, edit.start) - 1, 0), bisect.bisect_right(starts, edit.end)))
    lines, new_starts = Lines(text), [0, *moved_offsets(starts[1:], edits), len(text)]
    body, shifts = [], {}
    for is_touched, run in itertools.groupby(range(len(sections)), touched.__contains__):
        first, last = (places := list(run))[0], places[-1]
        line = lines.position(new_starts[first])[0]
        if is_touched:
            try:
                body += parse("\n" * (line - 1) + text[new_starts[first] : new_starts[last + 1]]).body
            except SourceError:
                return Source(text)
        else:
            body += (statement for _, statements in sections[first : last + 1] for statement in statements)
            old_line = source.position(starts[first])[0]
            end = source.position(starts[last + 1])[0] if last + 1 < len(starts) else len(source.line_starts) + 1
            shifts.update(dict.fromkeys(range(old_line, end) if line != old_line else (), line - old_line))
    nodes: Iterable[Any] = index.parents if shifts else ()
    for node in nodes:
        if shift := shifts.get(getattr(node, "lineno", 0)):
            node.lineno += shift
            node.end_lineno += shift
    return Source(text, ast.Module(body, []))


def _sections(source: Source) -> list[tuple[int, list[ast.stmt]]]:
    """The module cut before each `class` and `def` that has no decorator: where each part starts, and what it holds."""
    sections: list[tuple[int, list[ast.stmt]]] = [(0, [])]
    for statement in source.tree.body:
        if isinstance(statement, (ast.ClassDef, *FUNCTIONS)) and not statement.decorator_list and statement.lineno > 1:
            sections.append((source.line_starts[statement.lineno - 1], []))
        sections[-1][1].append(statement)
    return sections


def check_syntax(source: Source, index: SyntaxIndex, edits: Sequence[Edit]) -> None:
    """Raise SourceError if the module does not parse after the edits."""
    if not _statements_parse(source, index, edits):
        parse(apply_edits(source.text, edits))


def _statements_parse(source: Source, index: SyntaxIndex, edits: Sequence[Edit]) -> bool:
    """Whether the edits only turn simple statements, each alone on its lines, into statements that fit their place."""
    statements = sorted((node for kind in _SIMPLE_STATEMENTS for node in index.nodes(kind)), key=attrgetter("lineno"))
    first_lines = [statement.lineno for statement in statements]
    by_statement: dict[ast.stmt, list[Edit]] = {}
    for edit in edits:
        place = bisect.bisect_right(first_lines, source.position(edit.start)[0])
        if not place:
            return False
        by_statement.setdefault(statements[place - 1], []).append(edit)
    blocks = [_as_block(source, statement, its_edits) for statement, its_edits in by_statement.items()]
    try:
        parsed = parse("".join(filter(None, blocks))).body
    except SourceError:
        return False
    return len(parsed) == len(blocks) and all(len(getattr(block, "body", ())) > 2 for block in parsed)


def _as_block(source: Source, statement: ast.stmt, edits: list[Edit]) -> str | None:
    """The edited lines of a statement between two others, with which their indentation must agree."""
    start, end = source.span(statement)
    start, end = source.line_start(start), source.line_end(end)
    if not is_alone(source, statement) or any(edit.end > end for edit in edits):
        return None
    code = apply_edits(source.text[start:end], (Edit(e.start - start, e.end - start, e.text) for e in edits))
    if _CONTINUED.search(source.text[max(start - 3, 0) : start] + code):
        return None  # a backslash could join these lines to their neighbours
    indent = source.indent(statement)
    if not indent:
        indent, code = " ", " " + re.sub(r"\r\n|\r|\n", "\n ", code)
    return f"if _:\n{indent}before\n{code}\n{indent}after\n"
