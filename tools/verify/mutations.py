"""The mistakes that a port can make, as edits of one expression each."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterator
from typing import NamedTuple

_TAKES_AXIS_FIRST = {"Concat", "Softmax", "LogSoftmax", "Stack", "Split", "Argmax", "L2Normalize", "Unstack"}
_RESIZES = {"ResizeBilinear", "ResizeBilinearV2", "ResizeNearestNeighbor"}


class Mutation(NamedTuple):
    """Replace bytes `start` to `end`, which lie in the statement on `lines`."""

    kind: str
    start: int
    end: int
    text: str
    lines: tuple[int, int]

    def applied(self, source: bytes) -> bytes:
        return source[: self.start] + self.text.encode() + source[self.end :]


def mutations(source: bytes) -> Iterator[Mutation]:
    offsets = [0]
    for line in source.splitlines(keepends=True):
        offsets.append(offsets[-1] + len(line))
    for statement in ast.walk(ast.parse(source)):
        if isinstance(statement, (ast.Assign, ast.AugAssign, ast.Return, ast.Expr)):
            for node in ast.walk(statement):
                for kind, mutate in _KINDS.items():
                    if isinstance(node, ast.expr) and (mutant := mutate(node)):
                        start = offsets[node.lineno - 1] + node.col_offset
                        end = offsets[node.end_lineno - 1] + node.end_col_offset
                        lines = statement.lineno, statement.end_lineno
                        yield Mutation(kind, start, end, f"({ast.unparse(mutant)})", lines)


def _called(node: ast.expr) -> str:
    return getattr(node.func, "attr", getattr(node.func, "id", "")) if isinstance(node, ast.Call) else ""


def _changed_argument(node: ast.expr, keywords: set[str], position: int | None, template: str) -> ast.expr | None:
    """The call with one argument, found by keyword or else by position, put into `template`."""
    if not isinstance(node, ast.Call):
        return None
    call = copy.deepcopy(node)
    for keyword in call.keywords:
        if keyword.arg in keywords:
            keyword.value = ast.parse(template.format(ast.unparse(keyword.value)), mode="eval").body
            return call
    if position is None or position >= len(call.args) or isinstance(call.args[position], ast.Starred):
        return None
    call.args[position] = ast.parse(template.format(ast.unparse(call.args[position])), mode="eval").body
    return call


def _swapped_pair(node: ast.expr) -> ast.expr | None:
    if isinstance(node, (ast.Tuple, ast.List)) and len(node.elts) == 2 and len(set(map(ast.dump, node.elts))) == 2:
        if not any(isinstance(item, ast.Slice) for item in node.elts):
            return type(node)(node.elts[::-1], node.ctx)
    elif isinstance(node, ast.Call) and _called(node).lower() in ("sub", "div", "realdiv") and len(node.args) == 2:
        return ast.Call(node.func, node.args[::-1], node.keywords)
    return None


def _align_corners(node: ast.expr) -> ast.expr | None:
    name = _called(node)
    position = {"ResizeBilinearV2": 0, "ResizeBilinear": 1, "ResizeNearestNeighbor": 1}.get(name)
    flipped = _changed_argument(node, {"align_corners"}, position, "not ({})")
    if not flipped and name in _RESIZES and (node.args or name.endswith("V2")):
        return ast.Call(node.func, node.args, [*node.keywords, ast.keyword("align_corners", ast.Constant(True))])
    return flipped


def _axis(node: ast.expr) -> ast.expr | None:
    name = _called(node)
    if name in ("Softmax", "LogSoftmax") and not node.args and not node.keywords:
        return ast.Call(node.func, [ast.Constant(-2)], [])
    if "transpose" in name.lower() and node.args and len(getattr(node.args[-1], "elts", ())) > 2:
        *rest, a, b = node.args[-1].elts
        return ast.Call(node.func, [*node.args[:-1], ast.Tuple([*rest, b, a], ast.Load())], node.keywords)
    position = 0 if name in _TAKES_AXIS_FIRST else 1 if name in ("mean", "sum", "reduce_mean", "reduce_sum") else None
    return _changed_argument(node, {"axis", "begin_norm_axis"}, position, "({}) - 1")


def _inverted_probability(node: ast.expr) -> ast.expr | None:
    return _changed_argument(node, {"p", "keep_prob"}, 0, "1 - ({})") if _called(node).startswith("Dropout") else None


def _dropped_initialiser(node: ast.expr) -> ast.expr | None:
    names = [keyword.arg for keyword in getattr(node, "keywords", ()) if (keyword.arg or "").endswith("_init")]
    if not names:
        return None
    dropped = names[node.lineno % len(names)]
    return ast.Call(node.func, node.args, [keyword for keyword in node.keywords if keyword.arg != dropped])


def _dtype(node: ast.expr) -> ast.expr | None:
    other = {"float32": "float16", "float16": "float32", "int32": "int64"}.get(getattr(node, "attr", ""))
    return ast.Attribute(node.value, other, ast.Load()) if other else None


_KINDS: dict[str, Callable[[ast.expr], ast.expr | None]] = {
    "swapped pair": _swapped_pair,
    "align_corners": _align_corners,
    "axis": _axis,
    "inverted probability": _inverted_probability,
    "dropped initialiser": _dropped_initialiser,
    "dtype": _dtype,
}
