"""Checks that edited code parses, without parsing again what the edits leave alone."""

from __future__ import annotations

import ast
import bisect
import re
from collections.abc import Sequence
from operator import attrgetter

from .edits import Edit, apply_edits
from .errors import SourceError
from .source import Source, parse
from .statements import is_alone
from .syntax import SyntaxIndex

_SIMPLE_STATEMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Import, ast.ImportFrom)
_CONTINUED = re.compile(r"\\(?:[\r\n]|$)")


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
