"""How tightly an expression binds, and how tightly it must bind to stand in a place without parentheses."""

from __future__ import annotations

import ast
import enum

from ..source.text import Source, try_parse


class Precedence(enum.IntEnum):
    """From the loosest to the tightest, as in the Python language reference."""

    COMMA = enum.auto()
    WALRUS = enum.auto()
    LAMBDA = enum.auto()
    CONDITIONAL = enum.auto()
    OR = enum.auto()
    AND = enum.auto()
    NOT = enum.auto()
    COMPARISON = enum.auto()
    BIT_OR = enum.auto()
    BIT_XOR = enum.auto()
    BIT_AND = enum.auto()
    SHIFT = enum.auto()
    SUM = enum.auto()
    PRODUCT = enum.auto()
    SIGN = enum.auto()
    POWER = enum.auto()
    AWAIT = enum.auto()
    INTEGER = enum.auto()
    """A whole number binds like any atom, except that a dot after it would be its decimal point."""
    ATOM = enum.auto()

    @property
    def tighter(self) -> Precedence:
        return Precedence(self + 1)


_BY_TYPE: dict[type, Precedence] = {
    **dict.fromkeys((ast.NamedExpr, ast.Yield, ast.YieldFrom), Precedence.WALRUS),
    ast.Lambda: Precedence.LAMBDA,
    ast.IfExp: Precedence.CONDITIONAL,
    ast.Or: Precedence.OR,
    ast.And: Precedence.AND,
    ast.Not: Precedence.NOT,
    ast.Compare: Precedence.COMPARISON,
    ast.BitOr: Precedence.BIT_OR,
    ast.BitXor: Precedence.BIT_XOR,
    ast.BitAnd: Precedence.BIT_AND,
    **dict.fromkeys((ast.LShift, ast.RShift), Precedence.SHIFT),
    **dict.fromkeys((ast.Add, ast.Sub), Precedence.SUM),
    **dict.fromkeys((ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod), Precedence.PRODUCT),
    **dict.fromkeys((ast.UAdd, ast.USub, ast.Invert), Precedence.SIGN),
    ast.Pow: Precedence.POWER,
    ast.Await: Precedence.AWAIT,
}


def precedence(source: Source, node: ast.AST) -> Precedence:
    """Of the node's own text, without any parentheses around it."""
    if isinstance(node, ast.Tuple):
        return Precedence.ATOM if _is_one_element(source.code(node)) else Precedence.COMMA
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return Precedence.INTEGER
    kind = type(node.op) if isinstance(node, (ast.BinOp, ast.BoolOp, ast.UnaryOp)) else type(node)
    return _BY_TYPE.get(kind, Precedence.ATOM)


def required(source: Source, parent: ast.AST, node: ast.AST) -> Precedence:
    """What code needs in order to stand in the place of `node`. Several expressions fit where commas part items."""
    if isinstance(node, ast.GeneratorExp) and source.span(node)[1] == source.span(parent)[1]:
        return Precedence.ATOM
    if is_parenthesised(source, node):
        return Precedence.COMMA
    if isinstance(parent, ast.BinOp):
        return operand_precedence(parent.op, is_right=node is parent.right)
    if isinstance(parent, (ast.BoolOp, ast.Compare, ast.Await)):
        return precedence(source, parent).tighter
    if isinstance(parent, ast.UnaryOp):
        return precedence(source, parent)
    if isinstance(parent, ast.IfExp):
        return Precedence.LAMBDA if node is parent.orelse else Precedence.OR
    if isinstance(parent, (ast.comprehension, ast.FormattedValue)):
        return Precedence.OR
    if isinstance(parent, ast.Starred) or (isinstance(parent, ast.Dict) and None in parent.keys):
        return Precedence.BIT_OR
    if isinstance(parent, ast.Attribute):
        return Precedence.ATOM
    if (isinstance(parent, ast.Call) and node is parent.func) or (
        isinstance(parent, ast.Subscript) and node is parent.value
    ):
        return Precedence.INTEGER
    return Precedence.COMMA if isinstance(parent, (ast.Call, ast.List, ast.Tuple, ast.Set)) else Precedence.LAMBDA


def operand_precedence(operator: ast.operator, *, is_right: bool) -> Precedence:
    if isinstance(operator, ast.Pow):
        return Precedence.SIGN if is_right else Precedence.AWAIT
    return _BY_TYPE[type(operator)].tighter if is_right else _BY_TYPE[type(operator)]


def is_parenthesised(source: Source, node: ast.AST) -> bool:
    """Whether parentheses hold the node and nothing else. They may be those of a call."""
    (before, after), text = source.span(node), source.text
    while before and text[before - 1].isspace():
        before -= 1
    while after < len(text) and text[after].isspace():
        after += 1
    opens = text[before - 1 : before] == "("
    # A parenthesis at the end of an earlier line may belong to a comment.
    is_sure = opens and (text[before : before + 1] not in "\r\n" or "#" not in text[source.line_start(before) : before])
    return is_sure and text[after : after + 1] == ")"


def needs_brackets(code: str) -> bool:
    """Whether an expression has a line break that only the brackets around it allow."""
    if "\n" not in code and "\r" not in code:
        return False
    module = try_parse(code)
    return module is None or len(module.body) != 1


def _is_one_element(code: str) -> bool:
    module = try_parse(f"[{code}]") if code.startswith("(") and code.endswith(")") else None
    return module is not None and len(getattr(getattr(module.body[0], "value", None), "elts", ())) == 1
