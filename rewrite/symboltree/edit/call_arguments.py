"""Sets arguments in a call of a layer's class."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

import libcst as cst

from ...editing.cst.comma_lists import CommaList
from ...editing.cst.parsing import parse_expression
from ...editing.cst.whitespace import NO_SPACE, SPACE, Gap, indent_after
from ..model import library, reflection
from ..model.layers import Layer


def positional_names(layer: Layer) -> tuple[str, ...]:
    if layer.instance is not None:
        found = reflection.parameters_of(type(layer.instance))
        return tuple(each.name for each in found if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD))
    signature = library.constructor_signature(layer)
    return signature.positional if signature else ()


def obstacle(call: ast.expr, names: Sequence[str], positional: Sequence[str]) -> str | None:
    """Why those arguments cannot be set in the call."""
    if not isinstance(call, ast.Call):
        return "it is not made by a plain call"
    for name in (name for name in names if all(keyword.arg != name for keyword in call.keywords)):
        index = positional.index(name) if name in positional else len(call.args)
        if any(isinstance(argument, ast.Starred) for argument in call.args[: index + 1]):
            return f"{name} may be among the *arguments of {ast.unparse(call)}"
        is_spread = any(keyword.arg is None for keyword in call.keywords)
        if index >= len(call.args) and (is_spread or len(call.args) > len(positional)):
            return f"{ast.unparse(call)} may pass {name} already"
    return None


def with_values(call: cst.Call, values: Mapping[str, str], positional: Sequence[str]) -> cst.Call:
    for name, code in values.items():
        names = [arg.keyword.value if arg.keyword else [*positional[i:], ""][0] for i, arg in enumerate(call.args)]
        value = parse_expression(code)
        if name in names:
            args = [arg.with_changes(value=value) if key == name else arg for key, arg in zip(names, call.args)]
            call = call.with_changes(args=args)
        else:
            call = with_further_argument(call, argument(value, name))
    return call


def argument(value: cst.BaseExpression, keyword: str | None) -> cst.Arg:
    if keyword in (None, "*", "**"):
        return cst.Arg(value, star=keyword or "")  # type: ignore[arg-type]
    return cst.Arg(value, cst.Name(keyword or ""), cst.AssignEqual(NO_SPACE, NO_SPACE))


def with_further_argument(call: cst.Call, new: cst.Arg) -> cst.Call:
    items = arguments_of(call)
    gaps = items.gaps[:-1]
    one_per_line = len(gaps) > 1 and all(indent_after(gap) is not None for gap in gaps[1:])
    items.insert(len(items.items), new, without_comments(gaps[-1]) if one_per_line else SPACE)
    return with_arguments(call, items)


def arguments_of(call: cst.Call) -> CommaList:
    args = list(call.args)
    if args and isinstance(args[0].value, cst.GeneratorExp) and not args[0].value.lpar:
        args[0] = args[0].with_changes(
            value=args[0].value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
        )
    closing = args[-1].whitespace_after_arg if args else NO_SPACE
    return CommaList(
        call.whitespace_before_args, [arg.with_changes(whitespace_after_arg=NO_SPACE) for arg in args], closing
    )


def with_arguments(call: cst.Call, arguments: CommaList) -> cst.Call:
    opening, items, closing = arguments.finished()
    items[-1:] = [item.with_changes(whitespace_after_arg=closing) for item in items[-1:]]
    return call.with_changes(whitespace_before_args=opening, args=items)


def without_comments(gap: Gap) -> Gap:
    if isinstance(gap, cst.ParenthesizedWhitespace):
        return gap.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=[])
    return gap
