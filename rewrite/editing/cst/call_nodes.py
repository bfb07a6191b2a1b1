"""Makes the changes of an ArgumentList in a call's nodes."""

from __future__ import annotations

import re
from typing import Any

import libcst as cst

from ..call_changes import ArgumentChange, CallChanges
from ..edits import LINE_LENGTH
from ..templates import HOLE
from .comma_lists import CommaList
from .parsing import code_of, parse_expression, with_newline
from .whitespace import NO_SPACE, SPACE, Gap, comments_in, indent_after, line_break

_EQUAL = cst.AssignEqual(NO_SPACE, NO_SPACE)
_CLOSERS = re.compile(r"[)\]},:]*")


def edited_call(edit: CallChanges) -> cst.Call:
    old = parse_expression(edit.template, edit.source.newline)
    closing = old.args[-1].whitespace_after_arg if old.args else NO_SPACE
    arguments = CommaList(old.whitespace_before_args, old.args, closing)
    is_one_per_line = len(old.args) > 1 and all(indent_after(gap) is not None for gap in arguments.gaps[1:-1])
    for index, change in reversed(list(enumerate(edit.changes))):
        if change.value is None:
            arguments.remove(index)
            continue
        first, *more = _arguments(edit, change.value)
        arguments.items[index] = _changed(old.args[index], change, first)
        for offset, argument in enumerate(more, 1):
            arguments.insert(index + offset, argument, SPACE)
    callee = _arguments(edit, edit.callee)[0].value
    if not callee.lpar:
        callee = callee.with_changes(lpar=old.func.lpar, rpar=old.func.rpar)
    call = old.with_changes(func=callee, args=[])
    for addition in edit.added:
        for offset, argument in enumerate(_arguments(edit, addition.code)):
            index = offset if addition.is_first else _place(arguments.items, argument)
            is_alone = is_one_per_line or bool(arguments.items and comments_in(arguments.gaps[-1]))
            arguments.insert(index, argument, _gap(edit, call, arguments, index, argument, is_alone))
    call = _with_arguments(call, arguments)
    return cst.Call(call, _arguments(edit, edit.inputs)) if edit.inputs else call


def _arguments(edit: CallChanges, code: str) -> Any:
    newline = edit.source.newline
    return parse_expression(with_newline(f"_({code})", newline), newline).args


def _changed(old: cst.Arg, change: ArgumentChange, new: cst.Arg) -> cst.Arg:
    value = new.value if new.value.lpar else new.value.with_changes(lpar=old.value.lpar, rpar=old.value.rpar)
    if change.keyword is None:
        keyword, equal = None, cst.MaybeSentinel.DEFAULT
    else:
        keyword, equal = cst.Name(change.keyword), old.equal if old.keyword else _EQUAL
    return old.with_changes(value=value, keyword=keyword, equal=equal, star=old.star or new.star)


def _place(arguments: list[cst.Arg], new: cst.Arg) -> int:
    """After the others of its kind."""

    def rank(argument: cst.Arg) -> int:
        return 2 if argument.star == "**" else 1 if argument.keyword else 0

    return next((index for index, other in enumerate(arguments) if rank(other) > rank(new)), len(arguments))


def _with_arguments(call: cst.Call, arguments: CommaList) -> cst.Call:
    opening, items, closing = arguments.finished()
    gaps = [*[NO_SPACE] * (len(items) - 1), closing]
    items = [
        item if item.whitespace_after_arg.empty and gap.empty else item.with_changes(whitespace_after_arg=gap)
        for item, gap in zip(items, gaps)
    ]
    return call.with_changes(whitespace_before_args=opening, args=items)


def _gap(edit: CallChanges, call: cst.Call, arguments: CommaList, index: int, new: cst.Arg, is_alone: bool) -> Gap:
    """A new argument gets a line of its own if the others have one, or if its line would grow too long."""
    source, (start, end) = edit.source, edit.source.span(edit.node)
    line_start = source.line_start(start)
    if not edit.can_break or not arguments.items or start - line_start > LINE_LENGTH:
        return SPACE
    if not is_alone and _has_room(edit):
        return SPACE
    before, width = source.text[line_start:start], len(_written(edit, new).splitlines()[0])
    if not is_alone:
        marked = arguments.copy()
        marked.insert(index, new.with_changes(value=cst.Name("_msrewrite_")), SPACE)
        text = before + _written(edit, _with_arguments(call, marked)) + _CLOSERS.findall(source.text, end, end + 20)[0]
        line = next(line for line in text.splitlines() if "_msrewrite_" in line)
        if len(line) - len("_msrewrite_") + len(_written(edit, new.value).splitlines()[0]) <= LINE_LENGTH:
            return SPACE
    indents = [indent for gap in arguments.gaps[:-1] if (indent := indent_after(gap)) is not None]
    opening = (before + _written(edit, call.with_changes(whitespace_before_args=arguments.gaps[0]))).splitlines()[-1]
    indent = re.sub(r"[^\t]", " ", indents[-1] if indents else opening[:-1])
    return line_break(indent if len(indent) + width < LINE_LENGTH else source.indent(edit.node) + "    ")


def _has_room(edit: CallChanges) -> bool:
    """Whether all that is new would fit on any line of the call. This saves printing most calls twice."""
    source, (start, end) = edit.source, edit.source.span(edit.node)
    lines = source.text[source.line_start(start) : source.line_end(end)].splitlines()
    keywords = sum(len(change.keyword or "") + 1 for change in edit.changes)
    growth = len(edit.new_code) + keywords + len(", ") * len(edit.added)
    return all(change.value for change in edit.changes) and max(map(len, lines)) + growth <= LINE_LENGTH


def _written(edit: CallChanges, node: cst.CSTNode) -> str:
    return HOLE.sub(lambda hole: edit.source.code(edit.parts[int(hole[1])].node), code_of(node))
