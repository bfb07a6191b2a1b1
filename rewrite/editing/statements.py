"""Edits that add and remove whole statements."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from ..source.syntax import SyntaxIndex
from ..source.text import Source, comments
from .edits import Edit


def starts_line(source: Source, node: ast.AST) -> bool:
    start = source.span(node)[0]
    return not source.text[source.line_start(start) : start].strip()


def is_alone(source: Source, statement: ast.stmt) -> bool:
    """Whether the statement shares its lines with nothing but a comment."""
    end = source.span(statement)[1]
    return starts_line(source, statement) and source.text[end : source.line_end(end)].strip()[:1] in ("", "#")


def insert_after(source: Source, statement: ast.stmt, lines: Sequence[str]) -> Edit:
    """Add statements after a simple statement, in its block. On a shared line, they must be simple too."""
    from .cst.statement_nodes import indented, on_one_line

    end = source.span(statement)[1]
    if not is_alone(source, statement):
        return Edit(end, end, on_one_line(["_", *lines]).removeprefix("_"))
    end = source.line_end(end)
    return Edit(end, end, indented("\n".join(lines), source.indent(statement), source.newline) if lines else "")


def insert_before(source: Source, statement: ast.stmt, text: str) -> Edit:
    """Add lines above a statement that starts its line, and above its decorators and the comments that lead it."""
    first = (getattr(statement, "decorator_list", None) or [statement])[0]
    line = first.lineno
    while line > 3 and _line_above(source, line).startswith("#"):
        line -= 1
    start = source.line_starts[(first.lineno if _line_above(source, line) else line) - 1]
    indent = source.indent(statement)
    return Edit(start, start, "".join((indent + row if row else "") + source.newline for row in text.split("\n")))


def _line_above(source: Source, line: int) -> str:
    return source.text[source.line_starts[line - 2] : source.line_starts[line - 1]].strip() if line > 1 else ""


def remove_statements(source: Source, index: SyntaxIndex, statements: Sequence[ast.stmt]) -> list[Edit]:
    """Remove simple statements. Their comments stay, and so does a `pass` where a block would be left empty."""
    edits = []
    for statement in statements:
        start, end = source.span(statement)
        block = index.block(statement)
        notes = [comment for _, comment in comments(source.text[start : source.line_end(end)])]
        needs_pass = block is not index.tree.body and statement is block[0] and set(block) <= set(statements)
        if needs_pass or not is_alone(source, statement):
            following = re.compile(r"[ \t]*;[ \t]*(?=[^\s#])").match(source.text, end)
            edits.append(Edit(start, following.end(), "") if following and not needs_pass else Edit(start, end, "pass"))
            continue
        kept = [source.indent(statement) + note + source.newline for note in notes if not _is_directive(note)]
        after = source.line_starts[statement.end_lineno : (statement.end_lineno or 0) + 1]
        edits.append(Edit(source.line_start(start), after[0] if after else len(source.text), "".join(kept)))
    return edits


def _is_directive(comment: str) -> bool:
    return bool(re.match(r"#\s*(noqa|pylint:|type:|pyright:)", comment))
