from __future__ import annotations

import ast

from ....releases import V2_8
from ....rewrite.analysis.dtypes import PossibleDtypes, is_fractional, is_whole, wider
from ....rewrite.analysis.half_precision import HalfPrecision
from ....rewrite.analysis.ranks import PossibleRanks, Rank
from ....rewrite.analysis.values import TensorValue
from ....rewrite.editing.edit_set import AnyEdit
from ...api.porting import visible_calls
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite, Site

PROMOTION = Rule(
    "scalar-promotion",
    V2_8,
    evident=False,
    evidence="ran on 2.7 and 2.8",
    reason="Multiplying or dividing by a Tensor of shape () gave the wider of the two dtypes. It now keeps the dtype "
    "of the other Tensor, so float16 times a float32 loss scale can overflow.",
    example="""
          half, scale = x.astype(ms.float16), Tensor(65536, ms.float32)
        - result = half * scale
        + result = half.astype(ms.float32) * scale
    """,
)


def _is_narrower(dtype: str, other: str) -> bool:
    is_float = {dtype, other} <= {"float16", "float32", "float64"}
    is_integer = all(is_whole(each) and each not in ("bool", "int") for each in (dtype, other))
    return (is_float or is_integer) and wider(dtype, other) != dtype


def _keep_width(site: Site, operands: list[ast.expr]) -> Outcome | None:
    if len(operands) != 2 or any(isinstance(operand, (ast.Constant, ast.List, ast.Tuple)) for operand in operands):
        return None
    if not all(isinstance(site.value(operand), TensorValue) for operand in operands[::-1]):
        return None
    dtypes, ranks = site.resolver.ask(PossibleDtypes), site.resolver.ask(PossibleRanks)
    for tensor, scalar in (operands, operands[::-1]):
        if Rank.SCALAR not in ranks.of(scalar) or ranks.of(tensor) == {Rank.SCALAR}:
            continue
        own, other = dtypes.of(tensor), dtypes.of(scalar)
        # Where both may have one dtype, a setting such as `compute_type` chooses it for both.
        wide = next((it for it in sorted(other) if any(_is_narrower(dtype, it) for dtype in own - other)), None)
        half = site.resolver.ask(HalfPrecision)
        if wide is None or (wide == "float32" and half.is_known_at(site.node)):  # there, the scalar is cast too
            continue
        is_always_wide = other == {wide} and all(wider(dtype, wide) == wide for dtype in own)
        if not is_always_wide or (is_fractional(wide) and half.may_hold_at(site.node)):
            return review(f"{PROMOTION.reason} If `{site.code(scalar)}` is the wider, cast the other to its dtype.")
        return fix(_widened(site, tensor, site.spell(wide)))
    return None


def _widened(site: Site, tensor: ast.expr, dtype: str) -> AnyEdit:
    update = site.parent(tensor)
    if not isinstance(update, ast.AugAssign) or tensor is not update.target:
        return site.append(tensor, f".astype({dtype})")
    name, symbol = site.code(tensor), "*" if isinstance(update.op, ast.Mult) else "/"
    return site.replace(update, f"{name} = {name}.astype({dtype}) {symbol} {site.operand(update.value)}")


@PROMOTION.on_node(ast.Mult, ast.Div)
def widen_operand(site: Site) -> Outcome | None:
    node = site.node
    if isinstance(node, ast.AugAssign):
        return _keep_width(site, [node.target, node.value]) if isinstance(node.target, ast.Name) else None
    return _keep_width(site, [node.left, node.right])


@PROMOTION.on_call("ops.mul", "ops.tensor_mul", "ops.div")
def widen_argument(site: CallSite) -> Outcome | None:
    return _keep_width(site, site.positional)


@PROMOTION.on_call("ops.Mul", "ops.Div")
def widen_input(site: CallSite) -> Outcome | None:
    return next(filter(None, (_keep_width(site, call.args) for call in visible_calls(site)[0])), None)
