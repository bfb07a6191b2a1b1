"""The mistakes that a port can make, as edits of one expression each."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterator
from typing import NamedTuple

_TAKES_AXIS_FIRST = {"Concat", "Softmax", "LogSoftmax", "Stack", "Split", "Argmax", "L2Normalize", "Unstack"}
_RESIZES = {"ResizeBilinear", "ResizeBilinearV2", "ResizeNearestNeighbor"}
_SIDE_EFFECTS = {
    "cached result": "vars(self).setdefault('_result', ({0}))",
    "overwritten input": "(({0}) * 1, {1}.__setitem__(0, 0))[0]",
}
_OVERFLOWING = {
    "Softmax": "lambda x: x.exp() / x.exp().sum(-1, keepdims=True)",
    "Sigmoid": "lambda x: x.exp() / (1 + x.exp())",
    "Tanh": "lambda x: ((2 * x).exp() - 1) / ((2 * x).exp() + 1)",
}
_OTHER_NAMES = {"tril": "triu", "triu": "tril", "sin": "cos", "ones": "zeros"}
_OTHER_BOUNDS = {"Less": "LessEqual", "LessEqual": "Less", "Greater": "GreaterEqual", "GreaterEqual": "Greater"}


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
    for kind, statement, node, mutant in _mutants(ast.parse(source)):
        start = offsets[node.lineno - 1] + node.col_offset
        end = offsets[node.end_lineno - 1] + node.end_col_offset
        yield Mutation(kind, start, end, f"({ast.unparse(mutant)})", (statement.lineno, statement.end_lineno))


def _mutants(tree: ast.Module) -> Iterator[tuple[str, ast.stmt, ast.expr, ast.expr]]:
    for statement in ast.walk(tree):
        if isinstance(statement, (ast.Assign, ast.AugAssign, ast.Return, ast.Expr)):
            for node in ast.walk(statement):
                for kind, mutate in _KINDS.items():
                    if isinstance(node, ast.expr) and (mutant := mutate(node)):
                        yield kind, statement, node, mutant
        elif isinstance(statement, ast.FunctionDef) and statement.name == "construct" and statement.args.args[1:]:
            last, first_input = statement.body[-1], statement.args.args[1].arg
            if isinstance(last, ast.Return) and last.value:
                for kind, template in _SIDE_EFFECTS.items():
                    yield kind, last, last.value, _expression(template, ast.unparse(last.value), first_input)


def _expression(template: str, *parts: str) -> ast.expr:
    return ast.parse(template.format(*parts), mode="eval").body


def _called(node: ast.expr) -> str:
    return getattr(node.func, "attr", getattr(node.func, "id", "")) if isinstance(node, ast.Call) else ""


def _changed_argument(node: ast.expr, keywords: set[str], position: int | None, template: str) -> ast.expr | None:
    """The call with one argument, found by keyword or else by position, put into `template`."""
    if not isinstance(node, ast.Call):
        return None
    call = copy.deepcopy(node)
    for keyword in call.keywords:
        if keyword.arg in keywords:
            keyword.value = _expression(template, ast.unparse(keyword.value))
            return call
    if position is None or position >= len(call.args) or isinstance(call.args[position], ast.Starred):
        return None
    call.args[position] = _expression(template, ast.unparse(call.args[position]))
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


def _squeezed_batch(node: ast.expr) -> ast.expr | None:
    is_method = _called(node) == "squeeze" and len(node.args) == 1 and isinstance(node.args[0], ast.Constant)
    has_axis = _called(node) == "Squeeze" and (node.args or node.keywords)
    return ast.Call(node.func, [], []) if is_method or has_axis else None


def _pool_padding(node: ast.expr) -> ast.expr | None:
    """It shows on odd sizes only, if the window is as large as the stride."""
    if "Pool" not in _called(node) or "Adaptive" in _called(node):
        return None
    flipped = _changed_argument(node, {"pad_mode"}, None, "'valid' if ({}).lower() == 'same' else 'same'")
    return flipped or ast.Call(node.func, node.args, [*node.keywords, ast.keyword("pad_mode", ast.Constant("same"))])


def _epsilon(node: ast.expr) -> ast.expr | None:
    if _called(node) == "LayerNorm" and len(node.args) < 6 and all(k.arg != "epsilon" for k in node.keywords):
        return ast.Call(node.func, node.args, [*node.keywords, ast.keyword("epsilon", ast.Constant(1e-4))])
    is_small = isinstance(node, ast.Constant) and isinstance(node.value, float) and 0 < node.value < 1e-4
    return ast.Constant(1e-3) if is_small else None


def _table(node: ast.expr) -> ast.expr | None:
    is_numpy = isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "np"
    other = _OTHER_NAMES.get(node.attr) if is_numpy else None
    return ast.Attribute(node.value, other, ast.Load()) if other else None


def _training_mode(node: ast.expr) -> ast.expr | None:
    is_modal = _called(node).startswith("BatchNorm") or _called(node) == "Dropout"
    return _expression("{}.set_train(True)", ast.unparse(node)) if is_modal else None


def _overflow(node: ast.expr) -> ast.expr | None:
    is_plain = _called(node) in _OVERFLOWING and not node.args and not node.keywords
    return _expression(_OVERFLOWING[_called(node)]) if is_plain else None


def _comparison(node: ast.expr) -> ast.expr | None:
    """It shows only on inputs that are equal to the bound."""
    other = _OTHER_BOUNDS.get(getattr(node, "attr", ""))
    return ast.Attribute(node.value, other, ast.Load()) if other else None


_KINDS: dict[str, Callable[[ast.expr], ast.expr | None]] = {
    "swapped pair": _swapped_pair,
    "align_corners": _align_corners,
    "axis": _axis,
    "inverted probability": _inverted_probability,
    "dropped initialiser": _dropped_initialiser,
    "dtype": _dtype,
    "squeezed batch": _squeezed_batch,
    "pool padding": _pool_padding,
    "epsilon": _epsilon,
    "table": _table,
    "training mode": _training_mode,
    "overflow": _overflow,
    "comparison": _comparison,
}
