"""A class or a function as a LibCST tree, with the node that stands for each of its `ast` nodes."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from ...editing.cst import parsing
from ...source.errors import SourceError
from ...source.text import Source
from ..model.errors import RewriteError
from ..model.language import first_part
from ..model.markers import MARKER_FUNCTION
from ..model.network import NetworkModel

_STATEMENTS = (cst.BaseSmallStatement, cst.BaseCompoundStatement)


class UnitSyntax(cst.CSTVisitor):
    """`span` is the whole lines of the unit in its module's text, without the last line end."""

    def __init__(self, source: Source, unit: ast.stmt) -> None:
        self.source, self.newline, self.margin = source, source.newline, source.indent(unit)
        first = first_part(unit) if isinstance(unit, (ast.ClassDef, ast.FunctionDef)) else unit
        self.span = source.line_start(source.span(first)[0]), source.line_end(source.span(unit)[1])
        text = source.text[self.span[0] : self.span[1]].lstrip("\f")
        try:
            module = parsing.parse_module(f"if 1:{self.newline}{text}" if self.margin else text, self.newline)
        except SourceError:
            raise RewriteError(f"LibCST cannot parse the code at line {unit.lineno}") from None
        module = module.visit(_ExplicitIndents(module.default_indent))
        top: Any = module.body[0]
        self.root: Any = top.body.body[0] if self.margin else top
        self.parents: dict[cst.CSTNode, Any] = {}
        self._first_line = first.lineno - 1 - bool(self.margin)
        self._positions = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
        self._nodes: dict[tuple[Any, ...], Any] = {}
        self._path: list[cst.CSTNode] = []
        module.visit(self)

    def on_visit(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.BaseParenthesizableWhitespace):
            return False
        if self._path:
            self.parents[node] = self._path[-1]
        if isinstance(node, (cst.BaseExpression, cst.LeftParen, *_STATEMENTS)):
            start, end = self._positions[node].start, self._positions[node].end
            ending = (
                (end.line, end.column) if isinstance(node, cst.BaseExpression) else (isinstance(node, cst.LeftParen),)
            )
            if not isinstance(node, (cst.Tuple, cst.GeneratorExp, cst.StarredElement)):
                self._nodes.setdefault((start.line, start.column, *ending), node)
        self._path.append(node)
        return True

    def on_leave(self, original_node: cst.CSTNode) -> None:
        if self._path and self._path[-1] is original_node:
            self._path.pop()

    def node(self, syntax: ast.AST) -> Any:
        """`ast` counts the parentheses of a tuple or a generator as a part of it, so those are found from within."""
        if isinstance(syntax, ast.GeneratorExp):
            return self.parents[self.node(syntax.elt)]
        if isinstance(syntax, ast.Starred):
            return self.parents[self.node(syntax.value)]
        if isinstance(syntax, ast.Tuple) and syntax.elts:
            element = self.node(syntax.elts[0])
            return self.parents[element if isinstance(element, cst.StarredElement) else self.parents[element]]
        start, end = map(self._position, self.source.span(syntax))
        if isinstance(syntax, ast.Tuple):
            return self.parents[self._nodes[(*start, True)]]
        return self._nodes[(*start, False) if isinstance(syntax, ast.stmt) else (*start, *end)]

    def _position(self, offset: int) -> tuple[int, int]:
        line, column = self.source.position(offset)
        return line - self._first_line, len(parsing.escaped(self.source.text[offset - column + 1 : offset]))

    def text(self, statements: Sequence[Any]) -> str:
        """Statements as they stand at the unit's margin."""
        block = cst.IndentedBlock(statements, indent=self.margin) if self.margin else cst.Module(statements)
        return (
            parsing.code_of(block, self.newline)
            .removeprefix(self.newline * bool(self.margin))
            .removesuffix(self.newline)
        )

    @property
    def indent(self) -> str:
        return getattr(self.root.body, "indent", None) or "    "

    def statements(self, lines: Sequence[str]) -> list[Any]:
        """New code, indented as this unit is."""
        module = parsing.parse_module("\n".join(lines)).visit(_ExplicitIndents(self.indent))
        first, *others = module.body
        return [first.with_changes(leading_lines=[*module.header, *first.leading_lines]), *others]


class Syntaxes:
    """The units of a network that have been parsed."""

    def __init__(self, network: NetworkModel) -> None:
        self._parsed: dict[ast.stmt, UnitSyntax] = {}

    def of(self, source: Source, unit: ast.stmt) -> UnitSyntax:
        if unit not in self._parsed:
            self._parsed[unit] = UnitSyntax(source, unit)
        return self._parsed[unit]


class _ExplicitIndents(cst.CSTTransformer):
    """LibCST leaves out an indent that is the module's usual one, and a node may be printed without its module."""

    def __init__(self, indent: str) -> None:
        self._indent = indent

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not isinstance(node, (cst.SimpleStatementLine, cst.BaseExpression))

    def leave_IndentedBlock(
        self, original_node: cst.IndentedBlock, updated_node: cst.IndentedBlock
    ) -> cst.IndentedBlock:
        return updated_node.with_changes(indent=updated_node.indent or self._indent)


class _Replacer(cst.CSTTransformer):
    def __init__(self, replacements: Mapping[cst.CSTNode, Any]) -> None:
        self._replacements = replacements

    def on_visit(self, node: cst.CSTNode) -> bool:
        return node not in self._replacements

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        return self._replacements.get(original_node, updated_node)


def replaced(root: Any, replacements: Mapping[cst.CSTNode, Any]) -> Any:
    changed = {old: new for old, new in replacements.items() if old is not new}
    return root.visit(_Replacer(changed)) if changed else root


class _MarkerFiller(cst.CSTTransformer):
    def __init__(self, fill: Callable[[str, str | None], Any]) -> None:
        self._fill, self._functions = fill, list[str]()

    def visit_FunctionDef(self, node: cst.FunctionDef) -> None:
        self._functions.append(node.name.value)

    def leave_FunctionDef(self, original_node: cst.FunctionDef, updated_node: cst.FunctionDef) -> cst.FunctionDef:
        self._functions.pop()
        return updated_node

    def leave_Call(self, original_node: cst.Call, updated_node: Any) -> cst.BaseExpression:
        if getattr(updated_node.func, "value", None) != MARKER_FUNCTION:
            return updated_node
        new = self._fill(updated_node.args[0].value.raw_value, next(iter(self._functions), None))
        return (
            updated_node
            if new is None
            else new.with_changes(lpar=updated_node.lpar or new.lpar, rpar=updated_node.rpar or new.rpar)
        )


def filled(root: Any, fill: Callable[[str, str | None], Any]) -> Any:
    """`root` with the node that `fill(key, name of the function around it)` gives for each marker, unless None."""
    return root.visit(_MarkerFiller(fill))


def as_block(suite: Any, indent: str) -> Any:
    """A body that stands on its header's line moves to a line of its own."""
    if isinstance(suite, cst.IndentedBlock):
        return suite
    line = cst.SimpleStatementLine(suite.body, trailing_whitespace=suite.trailing_whitespace)
    return cst.IndentedBlock([line], indent=indent)


def parenthesised(node: Any) -> Any:
    return node if node.lpar else node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def is_atom(node: cst.CSTNode) -> bool:
    """Whether it binds tighter than any operator."""
    kinds = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.BaseList, cst.BaseDict, cst.BaseSet, cst.BaseString)
    return isinstance(node, kinds) or bool(getattr(node, "lpar", None))
