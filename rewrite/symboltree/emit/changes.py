"""The changes that a plan asks of one class or function, and how they are made in its LibCST tree."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Optional, Union, cast

import libcst as cst

from ...editing.cst.comma_lists import CommaList
from ...editing.cst.parsing import parse_expression
from ...editing.cst.whitespace import SPACE, indent_after
from ..edit.call_arguments import arguments_of, with_arguments, with_values, without_comments
from ..model.markers import OLD, marker
from .syntax import UnitSyntax, as_block, filled


@dataclass(frozen=True)
class NewExpression:
    """Code in place of an expression, which itself stands where the code has the marker OLD."""

    code: str


@dataclass(frozen=True)
class NewElements:
    """Any number of expressions in place of one element of a list, or of one argument."""

    codes: tuple[str, ...]


@dataclass(frozen=True)
class NewArguments:
    values: tuple[tuple[str, str], ...]
    positional: tuple[str, ...]


@dataclass(frozen=True)
class NamedArguments:
    """The arguments of a call, which have become pairs of a key and a layer, go into an OrderedDict."""


@dataclass(frozen=True)
class Removal:
    """A statement goes."""


@dataclass(frozen=True)
class NewMethod:
    code: str
    node: cst.FunctionDef = field(compare=False)


@dataclass(frozen=True)
class LastLines:
    """Statements to run whenever the constructor of the class ends. In them, `self` is the instance."""

    lines: tuple[str, ...]


Change = Union[NewExpression, NewElements, NewArguments, NamedArguments, Removal, NewMethod, LastLines]
Key = tuple[ast.AST, str]  # a node, and which of the things that can be done to it is meant
Changes = dict[Key, Optional[Change]]  # None: that must stay as it is

# In the order in which they apply to one node.
CLASS_NAME, ARGUMENTS, PLACE, MEMBERS, METHOD, CONSTRUCTOR = (
    "class name",
    "arguments",
    "place",
    "members",
    "method",
    "end",
)
_ORDER = (CLASS_NAME, ARGUMENTS, PLACE, MEMBERS, METHOD, CONSTRUCTOR)


def changed_unit(syntax: UnitSyntax, changes: Changes) -> Any:
    by_node: dict[cst.CSTNode, list[Change]] = {}
    for (node, _), change in sorted(changes.items(), key=lambda item: _ORDER.index(item[0][1])):
        if change:
            by_node.setdefault(syntax.node(node), []).append(change)
    return syntax.root.visit(_Changer(syntax, by_node))


class _Changer(cst.CSTTransformer):
    def __init__(self, syntax: UnitSyntax, changes: Mapping[cst.CSTNode, list[Change]]) -> None:
        self._syntax, self._changes = syntax, changes

    def _first(self, node: cst.CSTNode, kind: type) -> Any:
        return next((change for change in self._changes.get(node, ()) if isinstance(change, kind)), None)

    def on_visit(self, node: cst.CSTNode) -> bool:
        return self._first(node, NewMethod) is None

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        node: Any = updated_node
        if isinstance(node, (cst.List, cst.Call)):
            node = self._with_elements(original_node, node)
        elif isinstance(node, (cst.IndentedBlock, cst.SimpleStatementSuite)):
            node = self._without_removed(original_node, node)
        for change in self._changes.get(original_node, ()):
            if isinstance(change, NewExpression):
                node = _around(change.code, node)
            elif isinstance(change, NewArguments):
                node = with_values(node, dict(change.values), change.positional)
            elif isinstance(change, NamedArguments):
                node = _with_named_arguments(node)
            elif isinstance(change, NewMethod):
                node = cast(Any, change.node)
            elif isinstance(change, LastLines):
                node = with_last_lines(self._syntax, node, change.lines)
        return node

    def _with_elements(self, original: Any, node: Any) -> Any:
        is_call = isinstance(node, cst.Call)
        changes = [self._first(item.value, NewElements) for item in (original.args if is_call else original.elements)]
        if not any(changes):
            return node
        items = (
            arguments_of(node)
            if is_call
            else CommaList(node.lbracket.whitespace_after, node.elements, node.rbracket.whitespace_before)
        )
        breaks = [gap for gap in items.gaps[1:-1] or items.gaps[:1] if indent_after(gap) is not None]
        gap = without_comments(breaks[0]) if len(breaks) >= max(len(items.items) - 1, 1) else SPACE
        for index, change in reversed(list(enumerate(changes))):
            if change:
                _replace_item(items, index, change.codes, gap)
        if is_call:
            return with_arguments(node, items)
        opening, elements, closing = items.finished()
        return node.with_changes(
            lbracket=cst.LeftSquareBracket(opening), elements=elements, rbracket=cst.RightSquareBracket(closing)
        )

    def _without_removed(self, original: Any, node: Any) -> Any:
        """The comments and blank lines above a statement stay."""
        if isinstance(node, cst.SimpleStatementSuite):
            return self._without_small(original, node)
        lines, carried = [], []
        for old, line in zip(original.body, node.body):
            line = self._without_small(old, line) if isinstance(line, cst.SimpleStatementLine) else line
            if isinstance(line, cst.SimpleStatementLine) and not line.body:
                carried += line.leading_lines
            else:
                lead = line.leading_lines
                is_twice_blank = bool(carried and lead) and not (carried[-1].comment or lead[0].comment)
                lines.append(line.with_changes(leading_lines=[*carried, *lead[is_twice_blank:]]) if carried else line)
                carried = []
        return node.with_changes(body=lines, footer=[*(line for line in carried if line.comment), *node.footer])

    def _without_small(self, original: Any, line: Any) -> Any:
        kept = [small for old, small in zip(original.body, line.body) if not self._first(old, Removal)]
        if len(kept) == len(line.body):
            return line
        return line.with_changes(body=[small.with_changes(semicolon=cst.MaybeSentinel.DEFAULT) for small in kept])


def _around(code: str, old: Any) -> Any:
    new = parse_expression(code)
    if code.startswith(marker(OLD)):  # a method is called on it
        return filled(new, lambda key, _: old if key == OLD else None)
    bare = old if isinstance(old, cst.Tuple) else old.with_changes(lpar=[], rpar=[])
    new = filled(new, lambda key, _: bare if key == OLD else None)
    return new if bare is old or not old.lpar else new.with_changes(lpar=old.lpar, rpar=old.rpar)


def _replace_item(items: CommaList, index: int, codes: Sequence[str], gap: Any) -> None:
    """A comment after the item stays beside it, and goes with it."""
    item = items.items[index]
    if not codes:
        after = items.gaps[index + 1]
        if isinstance(after, cst.ParenthesizedWhitespace) and (
            index == 0 or indent_after(items.gaps[index]) is not None
        ):
            items.gaps[index + 1] = after.with_changes(first_line=cst.TrailingWhitespace())
        items.remove(index)
        return
    own = next((number for number, code in enumerate(codes) if marker(OLD) in code), 0)
    new = [type(item)(_around(code, item.value)) for code in codes]
    items.items[index] = item.with_changes(value=new[own].value)
    for offset, element in enumerate(new[own + 1 :], 1):
        items.insert(index + offset, element, gap)
        if index + offset < len(items.items) - 1:
            items.gaps[index + offset : index + offset + 2] = items.gaps[index + offset : index + offset + 2][::-1]
    for element in reversed(new[:own]):
        items.items.insert(index, element)
        items.gaps.insert(index + 1, gap)


def _with_named_arguments(call: cst.Call) -> cst.Call:
    opening, arguments, closing = arguments_of(call).finished()
    elements = [cst.Element(each.value, each.comma) for each in arguments]
    pairs = cst.List(elements, cst.LeftSquareBracket(opening), cst.RightSquareBracket(closing))
    return cst.Call(
        call.func,
        [cst.Arg(_around(f"{marker('collections.OrderedDict')}({marker(OLD)})", pairs))],
        call.lpar,
        call.rpar,
    )


class _BeforeReturns(cst.CSTTransformer):
    def __init__(self, statements: Sequence[Any], indent: str) -> None:
        self._statements, self._indent = statements, indent

    def visit_FunctionDef(self, node: cst.FunctionDef) -> bool:
        return False

    def leave_SimpleStatementLine(self, original_node: Any, updated_node: Any) -> Any:
        if not isinstance(updated_node.body[-1], cst.Return):
            return updated_node
        *earlier, last = (small.with_changes(semicolon=cst.MaybeSentinel.DEFAULT) for small in updated_node.body)
        lines = [cst.SimpleStatementLine(earlier)] if earlier else []
        return cst.FlattenSentinel([*lines, *self._statements, updated_node.with_changes(body=[last])])

    def leave_SimpleStatementSuite(self, original_node: Any, updated_node: Any) -> Any:
        is_return = isinstance(updated_node.body[-1], cst.Return)
        return as_block(updated_node, self._indent).visit(self) if is_return else updated_node


class _Receiver(cst.CSTTransformer):
    def __init__(self, name: str) -> None:
        self._name = name

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.Name:
        return updated_node.with_changes(value=self._name) if updated_node.value == "self" else updated_node


def with_last_lines(syntax: UnitSyntax, cls: Any, lines: Sequence[str]) -> Any:
    """A class without a constructor gets one."""
    block = as_block(cls.body, syntax.indent)
    body = list(block.body)
    methods = [index for index, each in enumerate(body) if isinstance(each, cst.FunctionDef)]
    index = next((index for index in reversed(methods) if body[index].name.value == "__init__"), None)
    if index is None:
        text = [
            "def __init__(self, *args, **kwargs):",
            *(f"    {line}" for line in ("super().__init__(*args, **kwargs)", *lines)),
        ]
        (new,), index, blank = syntax.statements(text), next(iter(methods), len(body)), cst.EmptyLine(indent=False)
        lead = list(body[index].leading_lines) if methods else [blank]
        count = next((number for number, line in enumerate(lead) if line.comment), len(lead))
        following = [each.with_changes(leading_lines=[blank, *lead[count:]]) for each in body[index : index + 1]]
        body[index : index + 1] = [new.with_changes(leading_lines=lead[:count]), *following]
    else:
        function = body[index]
        receiver = _Receiver(
            [*(each.name.value for each in (*function.params.posonly_params, *function.params.params)), "self"][0]
        )
        statements = [each.visit(receiver) for each in syntax.statements(lines)]
        inner = as_block(function.body, syntax.indent)
        returns = (
            bool(inner.body)
            and isinstance(inner.body[-1], cst.SimpleStatementLine)
            and isinstance(inner.body[-1].body[-1], cst.Return)
        )
        inner = inner.visit(_BeforeReturns(statements, syntax.indent))
        body[index] = function.with_changes(
            body=inner.with_changes(body=[*inner.body, *(() if returns else statements)])
        )
    return cls.with_changes(body=block.with_changes(body=body))
