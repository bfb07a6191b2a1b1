"""The edits that are made to a text in one go."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import Union

from ..source.text import Source
from .edits import Edit
from .node_edits import NodeEdit

AnyEdit = Union[Edit, NodeEdit]


class EditSet:
    """Collects groups of edits, and turns down a group that would change what an earlier one changes."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._groups: list[list[AnyEdit]] = []
        self._nodes: set[ast.AST] = set()
        # A flag for each offset: whether it is within a changed node, and whether a text edit touches it.
        self._in_node, self._in_text = bytearray(len(source.text) + 1), bytearray(len(source.text) + 1)

    def __bool__(self) -> bool:
        return bool(self._groups)

    def add(self, edits: Iterable[AnyEdit]) -> bool:
        group = list(edits)
        nodes = [node for edit in group if isinstance(edit, NodeEdit) for node in _changed_nodes(edit)]
        spans = [self._span(edit) for edit in group]
        if not self._nodes.isdisjoint(nodes) or any(
            self._in_text.find(1, *span) >= 0 or (isinstance(edit, Edit) and self._in_node.find(1, *span) >= 0)
            for edit, span in zip(group, spans)
        ):
            return False
        self._groups.append(group)
        self._nodes.update(nodes)
        for edit, (start, end) in zip(group, spans):
            flags = self._in_text if isinstance(edit, Edit) else self._in_node
            flags[start:end] = b"\1" * (end - start)
        return True

    def _span(self, edit: AnyEdit) -> tuple[int, int]:
        """Two text edits clash even where they only meet, because their order would matter."""
        return (edit.start, edit.end + 1) if isinstance(edit, Edit) else self._source.span(edit.node)

    def printed(self) -> list[Edit]:
        """The edits as text. Raises SourceError if one of them makes code that is not valid."""
        texts = [edit for group in self._groups for edit in group if isinstance(edit, Edit)]
        if not self._nodes:
            return texts
        from .cst.printing import print_edits

        return [*print_edits(self._source, self._groups), *texts]


def text_edits(source: Source, edits: Iterable[AnyEdit]) -> list[Edit]:
    """Print edits that belong together."""
    taken = EditSet(source)
    taken.add(edits)
    return taken.printed()


def _changed_nodes(edit: NodeEdit) -> Iterator[ast.AST]:
    """The edited node, and all below it that is not within a part."""
    parts = {part.node for part in edit.parts}
    pending = [] if edit.node in parts else [*ast.iter_child_nodes(edit.node)]
    yield edit.node
    while pending:
        if (node := pending.pop()) not in parts:
            pending += ast.iter_child_nodes(node)
            if isinstance(node, ast.expr):  # the parser shares operators and contexts between nodes
                yield node
