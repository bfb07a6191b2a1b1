"""Prints node edits, from the innermost outwards, and turns the result into edits of the text."""

from __future__ import annotations

import ast
import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Union

import libcst as cst

from ...source.errors import SourceError
from ...source.text import Source, comments
from ..edits import Edit
from ..node_edits import NodeEdit
from ..precedence import Precedence, precedence
from ..templates import HOLE, Part
from .parsing import code_of, escaped
from .whitespace import NO_SPACE, with_comments

# New text, or a range of offsets whose old text is repeated.
Piece = Union[str, range]


class _Printed(NamedTuple):
    start: int
    end: int
    pieces: list[Piece]
    precedence: Precedence


def print_edits(source: Source, groups: Sequence[Sequence[Edit | NodeEdit]]) -> list[Edit]:
    """The node edits of the groups as edits of the text. What stays in its order is not within any of them."""
    edits: list[tuple[NodeEdit, str]] = []
    for group in groups:
        new_code = "".join(edit.text if isinstance(edit, Edit) else edit.new_code for edit in group)
        edits += [(edit, new_code) for edit in group if isinstance(edit, NodeEdit)]
    done: list[_Printed] = []
    for edit, new_code in sorted(edits, key=lambda pair: _inner_first(pair[0])):
        start, inner = source.span(edit.node)[0], []
        while done and done[-1].start >= start:
            inner.append(done.pop())
        try:
            done.append(_print(edit, inner[::-1], new_code))
        except cst.CSTValidationError as error:
            raise SourceError(str(error), source.position(start)[0]) from error
    return [edit for printed in done for edit in _text_edits(source.text, printed)]


def _inner_first(edit: NodeEdit) -> tuple[int, int, bool, bool]:
    start, end = edit.source.span(edit.node)
    return end, -start, isinstance(edit.node, ast.stmt), any(part.node is edit.node for part in edit.parts)


def _print(edit: NodeEdit, inner: list[_Printed], new_code: str) -> _Printed:
    source, (start, end) = edit.source, edit.source.span(edit.node)
    starts = [printed.start for printed in inner]
    parts = [_printed_part(source, part, inner, starts) for part in edit.parts]
    node: Any = edit.build()
    loose = {index for index, part in enumerate(edit.parts) if parts[index].precedence < part.required}
    if loose:
        node = node.visit(_Parenthesiser(loose))
    level = edit.precedence
    if level < edit.required:
        node, level = _parenthesised(node), Precedence.ATOM
    if lost := _lost_comments(edit, node, new_code):
        node = _with_comments(node, lost, source.indent(edit.node) + "    ")
    pieces: list[Piece] = []
    for index, text in enumerate(HOLE.split(code_of(node, source.newline))):
        pieces += parts[int(text)].pieces if index % 2 else [text] * bool(text)
    pieces = _kept_apart(source.text, start, end, pieces)
    return _Printed(start, end, _anchored(source.text, start, pieces), level)


def _printed_part(source: Source, part: Part, inner: list[_Printed], starts: list[int]) -> _Printed:
    """The part with the edits that have been made in it."""
    start, end = source.span(part.node)
    within = inner[bisect.bisect_left(starts, start) : bisect.bisect_left(starts, end)]
    if within and (within[0].start, within[0].end) == (start, end):
        return within[0]
    pieces, cursor = [], start
    for printed in within:
        pieces += [range(cursor, printed.start), *printed.pieces]
        cursor = printed.end
    pieces = [piece for piece in (*pieces, range(cursor, end)) if piece]
    return _Printed(start, end, pieces, precedence(source, part.node))


def _parenthesised(node: Any) -> Any:
    return node.with_changes(lpar=[cst.LeftParen(), *node.lpar], rpar=[*node.rpar, cst.RightParen()])


class _Parenthesiser(cst.CSTTransformer):
    def __init__(self, holes: set[int]) -> None:
        super().__init__()
        self._holes = holes

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.Name:
        hole = HOLE.fullmatch(updated_node.value)
        is_bare = hole and int(hole[1]) in self._holes and not updated_node.lpar
        return _parenthesised(updated_node) if is_bare else updated_node


def _lost_comments(edit: NodeEdit, new: cst.CSTNode, new_code: str) -> list[str]:
    """The comments of the old code that are neither in a part, nor in the new node, nor moved by the fix."""
    source = edit.source
    if source.text.find("#", *source.span(edit.node)) < 0:
        return []
    kept = _comments(code_of(new))
    for node in {part.node for part in edit.parts}:
        kept += _comments(source.code(node))
    lost = _comments(source.code(edit.node)) - kept
    return [comment for comment in lost.elements() if comment in kept or comment not in new_code]


def _comments(code: str) -> Counter[str]:
    return Counter(comment for _, comment in comments(f"({code}\n)"))


def _with_comments(node: Any, texts: list[str], indent: str) -> Any:
    """Comments can only stand inside brackets: those of a call, or else new ones."""
    lost = [cst.Comment(escaped(text)) for text in texts]
    if isinstance(node, cst.Call):
        return node.with_changes(whitespace_before_args=with_comments(node.whitespace_before_args, lost, indent))
    if isinstance(node, cst.BaseExpression):
        opening = cst.LeftParen(with_comments(NO_SPACE, lost, indent))
        return node.with_changes(lpar=[opening, *node.lpar], rpar=[*node.rpar, cst.RightParen()])
    if getattr(node, "value", None) is None:
        raise cst.CSTValidationError("the new statement has no place for the comments of the old one")
    return node.with_changes(value=_with_comments(node.value, texts, indent))


def _kept_apart(text: str, start: int, end: int, pieces: list[Piece]) -> list[Piece]:
    """A keyword may touch a bracket, as in `return(x)`, but not a name; and `{{` in an f-string starts no field."""

    def gap(left: str, right: str) -> list[str]:
        return [" "] if left and right and (f"_{left}{right}".isidentifier() or left == right == "{") else []

    first, last = _text(text, pieces[0][:1]), _text(text, pieces[-1][-1:])
    return [*gap(text[start - 1 : start], first), *pieces, *gap(last, text[end : end + 1])]


def _text(text: str, piece: Piece) -> str:
    return piece if isinstance(piece, str) else text[piece.start : piece.stop]


def _anchored(text: str, start: int, pieces: list[Piece]) -> list[Piece]:
    """Where new code is put before the old, count the first old character as new: a finding there stays in front."""
    for index, piece in enumerate(pieces):
        if index and isinstance(piece, range) and piece.start == start:
            return [*pieces[:index], text[start], *filter(None, [piece[1:]]), *pieces[index + 1 :]]
    return pieces


def _text_edits(text: str, printed: _Printed) -> Iterator[Edit]:
    cursor, new = printed.start, []
    for piece in (*printed.pieces, range(printed.end, printed.end)):
        if isinstance(piece, range) and piece.start >= cursor:
            if (code := "".join(new)) != text[cursor : piece.start]:
                yield Edit(cursor, piece.start, code)
            cursor, new = piece.stop, []
        else:
            new.append(_text(text, piece))
