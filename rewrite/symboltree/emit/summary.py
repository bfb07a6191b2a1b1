"""A node's own code on one line."""

from __future__ import annotations

import ast
from typing import Any, cast

import libcst as cst

from ...editing.cst.parsing import code_of
from ...editing.cst.whitespace import NO_SPACE, SPACE
from ..edit.operands import value_of
from ..model.graph import Op
from ..model.markers import substitute
from ..model.members import Members
from ..model.values import NodeType
from .methods import MethodWriter


class _OnOneLine(cst.CSTTransformer):
    def leave_ParenthesizedWhitespace(self, original_node: Any, updated_node: Any) -> cst.SimpleWhitespace:
        return SPACE

    def leave_TrailingWhitespace(self, original_node: Any, updated_node: Any) -> cst.TrailingWhitespace:
        return cst.TrailingWhitespace()

    def leave_EmptyLine(self, original_node: Any, updated_node: Any) -> cst.RemovalSentinel:
        return cst.RemoveFromParent()

    def leave_Semicolon(self, original_node: Any, updated_node: Any) -> cst.Semicolon:
        return cst.Semicolon(NO_SPACE, SPACE)


class _FlatWriter(MethodWriter):
    """Nothing has been nested, so operands are names; bodies are left out."""

    def suite(self, block: Any, old: Any) -> cst.BaseSuite:
        return cst.IndentedBlock([])

    def _alternative(self, op: Op, parent: Any) -> None:
        return None


def one_line(op: Op) -> str:
    if op.kind is NodeType.Input:
        return op.targets[0]
    if op.parent:
        return "else:"
    if isinstance(op.block, Members):
        return f"self.{op.place}" if op.block.layer is None and op.place else f"[{op.place}]"
    if op.block is None:
        arguments = (f"{slot.keyword}={value_of(slot)}" if slot.keyword else str(value_of(slot)) for slot in op.args)
        code = f"{op.stem or (op.layer and (op.layer.recipe or op.layer.type_name))}({', '.join(arguments)})"
    else:
        writer = _FlatWriter(op.owner.graph)
        is_statement = isinstance(op.syntax, ast.stmt) or op.is_new_branch
        node = writer.statement(op) if is_statement else writer.value(op)
        if not (is_statement or isinstance(node, (cst.Tuple, cst.GeneratorExp))):
            node = node.with_changes(lpar=[], rpar=[])
        lines = code_of(cast(Any, node).visit(_OnOneLine())).splitlines()
        code = " ".join(line.strip().removesuffix("\\").strip() for line in lines[: -1 if op.body else None]).rstrip(
            "; "
        )
    if op.targets and not isinstance(op.syntax, ast.stmt):
        code = f"{', '.join(op.targets)} = {code}"
    return substitute(code, lambda dotted: dotted.removeprefix("mindspore."))
