"""Nodes as short text."""

from __future__ import annotations

import re

from .binding import value_of
from .graph import Op, Piece
from .language import STRING_OR_COMMENT
from .layers import Members
from .markers import substitute
from .values import NodeType


def one_line(op: Op) -> str:
    if op.kind is NodeType.Input:
        return op.targets[0]
    if op.block is None and op.parent is None:
        arguments = (f"{slot.keyword}={value_of(slot)}" if slot.keyword else str(value_of(slot)) for slot in op.args)
        name = op.stem or (op.layer and (op.layer.recipe or op.layer.type_name))
        code = f"{name}({', '.join(arguments)})"
    elif isinstance(op.owner, Members):
        return f"self.{op.place}" if op.owner.layer is None and op.place else f"[{op.place}]"
    else:
        code = "else:" if op.parent else _join(op.pieces)
    if op.targets and not op.body and op.role not in ("augmented", "store") and op.kind is not NodeType.Python:
        code = f"{', '.join(op.targets)} = {code}"
    code = substitute(code, lambda dotted: dotted.removeprefix("mindspore."))
    code = re.sub(STRING_OR_COMMENT, lambda match: "" if match[0][0] == "#" else match[0], code, flags=re.DOTALL)
    return re.sub(r"\s*\\?[\r\n]\s*", " ", code).strip()


def _join(pieces: list[Piece]) -> str:
    return "".join(
        piece if isinstance(piece, str) else (not piece.fixed and piece.name) or _join(piece.pieces) for piece in pieces
    )
