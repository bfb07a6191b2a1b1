"""An index of a syntax tree, built in one walk without recursion."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

N = TypeVar("N", bound=ast.AST)

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LEAF_FIELDS = frozenset(
    "ctx op ops id attr arg name asname module level kind type_comment type_ignores conversion is_async simple "
    "rest kwd_attrs tag str".split()
)


class _ChildFields(dict[type, tuple[str, ...]]):
    def __missing__(self, kind: Any) -> tuple[str, ...]:
        holds_no_nodes = kind.__name__ in ("Constant", "Global", "Nonlocal", "MatchSingleton", "NoneType", "str")
        self[kind] = () if holds_no_nodes else tuple(field for field in kind._fields if field not in _LEAF_FIELDS)
        return self[kind]


_CHILD_FIELDS = _ChildFields()


class SyntaxIndex:
    """Each node's parent, and the nodes of each type."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        parents: dict[Any, ast.AST] = {}
        by_type: defaultdict[type, list[Any]] = defaultdict(list)
        # This loop is the hottest in a migration, hence no calls but the list's own.
        # Names and constants are half of all nodes and have no children, so they skip the queue.
        queue: list[Any] = [tree]
        name, constant, attribute, call = ast.Name, ast.Constant, ast.Attribute, ast.Call
        names, constants = by_type[name], by_type[constant]
        for node in queue:
            kind = type(node)
            by_type[kind].append(node)
            if kind is attribute:
                children = (node.value,)
            elif kind is call:
                children = (node.func, *node.args, *node.keywords)
            else:
                children = []
                for field in _CHILD_FIELDS[kind]:
                    child = getattr(node, field)
                    if type(child) is list:
                        children += child
                    elif child is not None:
                        children.append(child)
            for child in children:
                parents[child] = node
                kind = type(child)
                (names if kind is name else constants if kind is constant else queue).append(child)
        parents.pop(None, None)  # a gap in a list, such as the key of `**` in a dictionary
        self.parents = parents
        self._by_type = by_type
        self._stores: dict[str, list[ast.Attribute]] = {}

    def nodes(self, kind: type[N]) -> list[N]:
        """The nodes of a type; for an operator such as `ast.Div`, the operations that use it."""
        if issubclass(kind, ast.operator):
            operations: list[Any] = [*self.nodes(ast.BinOp), *self.nodes(ast.AugAssign)]
            return [node for node in operations if type(node.op) is kind]
        return self._by_type.get(kind, [])

    @cached_property
    def names(self) -> dict[str, list[ast.Name]]:
        """Every Name node, read or written, by identifier."""
        names = defaultdict(list)
        for node in self.nodes(ast.Name):
            names[node.id].append(node)
        return dict(names)

    @cached_property
    def attributes(self) -> dict[str, list[ast.Attribute]]:
        """Every Attribute node, read or written, by attribute name."""
        attributes = defaultdict(list)
        for node in self.nodes(ast.Attribute):
            attributes[node.attr].append(node)
        return dict(attributes)

    def stores(self, attribute: str) -> list[ast.Attribute]:
        """Where an attribute is written or deleted."""
        if attribute not in self._stores:
            self._stores[attribute] = [node for node in self.attributes.get(attribute, ()) if not is_read(node)]
        return self._stores[attribute]

    @cached_property
    def item_stores(self) -> list[ast.Subscript]:
        """Where an item is written or deleted."""
        return [node for node in self.nodes(ast.Subscript) if not is_read(node)]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def enclosing(self, node: ast.AST, kind: type[N]) -> N | None:
        return next((ancestor for ancestor in self.ancestors(node) if isinstance(ancestor, kind)), None)

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that holds the node, or is it."""
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def top_statement(self, node: ast.AST) -> ast.stmt:
        while self.parents[node] is not self.tree:
            node = self.parents[node]
        return self.statement(node)

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The list of statements that the statement is in."""
        parent = self.parents[statement]
        for field in ("finalbody", "orelse"):
            block = getattr(parent, field, None)
            if block and start_of(block[0]) <= start_of(statement):
                return block
        return getattr(parent, "body", [])

    def call_of(self, node: ast.AST) -> ast.Call | None:
        """The call in which the node is what gets called."""
        parent = self.parents.get(node)
        return parent if isinstance(parent, ast.Call) and parent.func is node else None


def start_of(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def end_of(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset


def is_read(node: ast.AST) -> bool:
    return type(getattr(node, "ctx", None)) is ast.Load


def literal(node: ast.AST | None, otherwise: Any = ...) -> Any:
    """The value of a literal expression; `otherwise` for anything else."""
    if isinstance(node, ast.Constant):
        return node.value
    if not isinstance(node, (ast.Tuple, ast.List, ast.UnaryOp)):
        return otherwise
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return otherwise
