"""Checks that edited code parses, without parsing again what the edits leave alone."""

from __future__ import annotations

import ast
import bisect
from collections.abc import Sequence
from operator import attrgetter

from .edits import Edit, apply_edits
from .errors import SourceError
from .source import Source, parse
from .statements import is_alone
from .syntax import SyntaxIndex

_SIMPLE_STATEMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Import, ast.ImportFrom)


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
    return all(_fits(source, statement, its_edits) for statement, its_edits in by_statement.items())


def _fits(source: Source, statement: ast.stmt, edits: list[Edit]) -> bool:
    start, end = source.span(statement)
    start, end = source.line_start(start), source.line_end(end)
    if not is_alone(source, statement) or any(edit.end > end for edit in edits):
        return False
    code = apply_edits(source.text[start:end], (Edit(e.start - start, e.end - start, e.text) for e in edits))
    # The statements around it stand for the rest of its block, with which the indentation must still agree.
    indent = source.indent(statement)
    try:
        block = parse(f"{'if _:' * bool(indent)}\n{indent}before\n{code}\n{indent}after\n").body
    except SourceError:
        return False
    is_joined = source.text[start - 3 : start].rstrip("\r\n").endswith("\\")
    return not is_joined and (len(block) == 1 and len(getattr(block[0], "body", ())) > 2 if indent else len(block) > 2)
