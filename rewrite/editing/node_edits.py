"""Edits of one node each. They only describe the change; `EditSet` has LibCST make and print it."""

from __future__ import annotations

import abc
import ast
from typing import TYPE_CHECKING, Any

from ..source.text import Source
from .precedence import Precedence, is_parenthesised, needs_brackets, operand_precedence, precedence, required
from .templates import Holes, with_names

if TYPE_CHECKING:
    import libcst


class NodeEdit(abc.ABC):
    """A change of `node` in which `parts` stay. Edits inside those parts are made in the same go."""

    def __init__(self, source: Source, node: ast.AST) -> None:
        self.source, self.node = source, node
        self.holes = Holes(source, node)
        self.parts = self.holes.parts
        self.precedence = precedence(source, node)
        """Of the new code."""
        self.required = Precedence.COMMA
        """What the node's place requires of the new code."""
        self.new_code = ""
        """The code that was given for it. A comment found there has been moved on purpose."""

    @property
    def is_empty(self) -> bool:
        return False

    @abc.abstractmethod
    def build(self) -> libcst.CSTNode:
        """The new node, with a hole for each part."""

    def _parse_with_holes(self, *children: tuple[ast.expr, str]) -> Any:
        from .cst.parsing import parse_expression, parse_statement

        parse = parse_statement if isinstance(self.node, ast.stmt) else parse_expression
        return parse(with_names(self.source, self.node, children), self.source.newline)


class Replacement(NodeEdit):
    """New code for an expression or a simple statement. Wherever it repeats a piece of the old code, that is a part."""

    def __init__(self, source: Source, parent: ast.AST, node: ast.AST, code: str) -> None:
        super().__init__(source, node)
        self.new_code = code
        if isinstance(node, ast.stmt):
            parsed = Source(code)
            self._template = self.holes.in_new_code(parsed, parsed.tree)
            return
        parsed = Source(f"[{code}\n]")
        display: Any = getattr(parsed.tree.body[0], "value", None)
        self._template = self.holes.in_new_code(parsed, display)[1:-2]
        self.required = required(source, parent, node)
        if len(display.elts) != 1 or code.endswith(","):
            self.precedence = Precedence.COMMA
        elif is_parenthesised(parsed, display.elts[0]):
            self.precedence = Precedence.ATOM
        else:
            self.precedence = precedence(parsed, display.elts[0])
        if needs_brackets(code) and not needs_brackets(source.code(node)) and not isinstance(parent, _BRACKETS):
            self.precedence = Precedence.COMMA

    def build(self) -> libcst.CSTNode:
        from .cst.parsing import parse_expression, parse_statement, with_newline

        parse = parse_statement if isinstance(self.node, ast.stmt) else parse_expression
        return parse(with_newline(self._template, self.source.newline), self.source.newline)


_BRACKETS = (ast.keyword, ast.Dict, ast.List, ast.Set)


class Renaming(NodeEdit):
    """Another name after the dot."""

    def __init__(self, source: Source, node: ast.Attribute, attribute: str) -> None:
        super().__init__(source, node)
        self._attribute, self._owner = attribute, (node.value, self.holes.add(node.value))

    def build(self) -> libcst.CSTNode:
        old = self._parse_with_holes(self._owner)
        return old.with_changes(attr=old.attr.with_changes(value=self._attribute))


class NewOperator(NodeEdit):
    """Another operator of the same precedence, such as `//` for `/`."""

    def __init__(self, source: Source, node: ast.BinOp, symbol: str) -> None:
        super().__init__(source, node)
        self._symbol = symbol
        self._operands = [(operand, self.holes.add(operand)) for operand in (node.left, node.right)]

    def build(self) -> libcst.CSTNode:
        from .cst.parsing import parse_expression

        old = self._parse_with_holes(*self._operands)
        kind = type(parse_expression(f"a {self._symbol} b").operator)
        return old.with_changes(operator=kind(old.operator.whitespace_before, old.operator.whitespace_after))


class PlainAssignment(NodeEdit):
    """`x = x + y` for `x += y`. Parentheses keep the order in which floats are added."""

    def __init__(self, source: Source, node: ast.AugAssign) -> None:
        super().__init__(source, node)
        self._operator = node.op
        is_closed = is_parenthesised(source, node.value)
        place = Precedence.COMMA if is_closed else operand_precedence(node.op, is_right=True)
        self._operands = (node.target, self.holes.add(node.target)), (node.value, self.holes.add(node.value, place))

    def build(self) -> libcst.CSTNode:
        from .cst.parsing import parse_statement

        old = self._parse_with_holes(*self._operands)
        new = parse_statement(f"a = {ast.unparse(ast.BinOp(ast.Name('a'), self._operator, ast.Name('b')))}")
        operator = new.value.operator
        if not old.operator.whitespace_after.empty:
            operator = operator.with_changes(whitespace_after=old.operator.whitespace_after)
        value = new.value.with_changes(left=old.target, operator=operator, right=old.value)
        return new.with_changes(targets=[new.targets[0].with_changes(target=old.target)], value=value)
