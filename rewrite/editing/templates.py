"""Code with holes for the parts of the old code that stay.

LibCST is shown only the nodes that change: each part that stays is one name to it. So a part keeps every byte, takes
no time however large it is, and can have edits of its own.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from ..source.text import Source
from .edits import Edit, apply_edits
from .precedence import Precedence, required

HOLE = re.compile(r"_msrewrite_(\d+)_")
# How far below a node new code is searched for its parts: call, keyword, list of pairs, pair, number.
_PART_DEPTH = 4


class Part(NamedTuple):
    """An expression that stays, and the precedence that its new place requires."""

    node: ast.expr
    required: Precedence = Precedence.COMMA


class Holes:
    """The parts of one edit. The name of a hole holds the part's position in `parts`."""

    def __init__(self, source: Source, node: ast.AST) -> None:
        self._source, self._node = source, node
        self.parts: list[Part] = []

    def add(self, node: ast.expr, required: Precedence = Precedence.COMMA) -> str:
        self.parts.append(Part(node, required))
        return f"_msrewrite_{len(self.parts) - 1}_"

    @cached_property
    def _old(self) -> dict[str, deque[ast.expr]]:
        old: defaultdict[str, deque[ast.expr]] = defaultdict(deque)
        for node in _expressions_in(self._node):
            old[self._source.code(node)].append(node)
        return old

    def in_new_code(self, code: Source, root: ast.AST, skipped: ast.AST | None = None) -> str:
        """The text of `code`, with a hole wherever an expression below `root` repeats one of the old code exactly."""
        holes, pending = [], [(root, child) for child in _children(root) if child is not skipped][::-1]
        while pending:
            parent, node = pending.pop()
            if _can_be_part(node) and (twins := self._old.get(code.code(node))):
                twin = twins.popleft() if len(twins) > 1 else twins[0]
                hole = self.add(twin, required(code, parent, node))
                holes.append(Edit(*code.span(node), f"({hole})" if _shares_parentheses(code, parent, node) else hole))
            else:
                pending += [(node, child) for child in _children(node)][::-1]
        return apply_edits(code.text, holes)


def with_names(source: Source, node: ast.AST, names: Iterable[tuple[ast.AST, str]]) -> str:
    """The node's text, with a name in place of each of some nodes below it."""
    start, end = source.span(node)
    edits = []
    for inner, name in names:
        first, last = source.span(inner)
        text = f"({name})" if _shares_parentheses(source, node, inner) else name
        edits.append(Edit(first - start, last - start, text))
    return apply_edits(source.text[start:end], edits)


def _shares_parentheses(source: Source, call: ast.AST, node: ast.AST) -> bool:
    """Whether the node is a generator expression that uses the parentheses of the call as its own."""
    is_generator_call = isinstance(call, ast.Call) and isinstance(node, ast.GeneratorExp)
    return is_generator_call and source.span(call)[1] == source.span(node)[1]


def _can_be_part(node: ast.AST) -> bool:
    return isinstance(node, ast.expr) and not isinstance(node, (ast.Starred, ast.Slice))


def _children(node: ast.AST) -> Iterable[ast.AST]:
    return () if isinstance(node, ast.JoinedStr) else ast.iter_child_nodes(node)


def _expressions_in(node: ast.AST) -> Iterator[ast.expr]:
    level = [node]
    for _ in range(_PART_DEPTH + 1):
        yield from (each for each in level if isinstance(each, ast.expr) and _can_be_part(each))
        level = [child for each in level for child in _children(each)]
