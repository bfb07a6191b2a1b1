"""Line breaks and comments inside brackets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Union

import libcst as cst

Gap = Union[cst.SimpleWhitespace, cst.ParenthesizedWhitespace, cst.BaseParenthesizableWhitespace]

NO_SPACE, SPACE = cst.SimpleWhitespace(""), cst.SimpleWhitespace(" ")


def line_break(indent: str) -> cst.ParenthesizedWhitespace:
    return cst.ParenthesizedWhitespace(last_line=cst.SimpleWhitespace(indent))


def indent_after(gap: Gap) -> str | None:
    """The white space that starts the line on which the gap ends; None if it has no line break."""
    if isinstance(gap, cst.ParenthesizedWhitespace):
        return gap.last_line.value
    _, backslash, rest = getattr(gap, "value", "").rpartition("\\")
    return rest.lstrip("\r\n") if backslash else None


def comments_in(gap: Gap) -> list[cst.Comment]:
    lines = (gap.first_line, *gap.empty_lines) if isinstance(gap, cst.ParenthesizedWhitespace) else ()
    return [line.comment for line in lines if line.comment]


def with_comments(gap: Gap, comments: Sequence[cst.Comment], indent: str, *, first: bool = False) -> Gap:
    """The gap with more comments, after its own or (`first`) before them. New lines start with `indent`."""
    if not comments:
        return gap
    broken = gap if isinstance(gap, cst.ParenthesizedWhitespace) else line_break(indent)
    own = broken.first_line.comment
    beside, below = (comments[0], [*comments[1:], *filter(None, [own])]) if first or not own else (own, comments)
    lines = [cst.EmptyLine(whitespace=cst.SimpleWhitespace(indent), comment=comment) for comment in below]
    first_line = broken.first_line
    if beside is not own:
        first_line = first_line.with_changes(whitespace=cst.SimpleWhitespace("  "), comment=beside)
    empty_lines = [*lines, *broken.empty_lines] if first else [*broken.empty_lines, *lines]
    return broken.with_changes(first_line=first_line, empty_lines=empty_lines)
