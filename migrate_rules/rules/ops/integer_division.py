from __future__ import annotations

import ast

from ....releases import V2_10
from ....rewrite.analysis.values import TensorValue, is_integer
from ...api.porting import has_float, visible_calls
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite, Site

DIVISION = Rule(
    "integer-division",
    V2_10,
    evident=False,
    reason="Dividing integer Tensors gave a truncated integer, and now gives float32; `RealDiv` still truncates.",
    example="""
        - result = i / 2, ops.Div()(i, i[0])
        + result = ops.RealDiv()(i, 2), ops.RealDiv()(i, i[0])
    """,
)


@DIVISION.on_call("ops.Div")
def use_real_div(site: CallSite) -> Outcome | None:
    calls, is_handed_on = visible_calls(site)
    if site.form != "direct" or (not is_handed_on and all(has_float(site, call.args) for call in calls)):
        return None
    return fix(site.replace(site.node.func, site.spell("ops.RealDiv")))


@DIVISION.on_call("ops.div")
def divide_with_real_div(site: CallSite) -> Outcome | None:
    operands = [operand for name in ("input", "other") if (operand := site.arg(name))]
    if "rounding_mode" in site.passed or site.form != "direct" or has_float(site, operands):
        return None
    if site.node.keywords and len(operands) == 2:
        return fix(site.replace(site.node, f"{site.spell('ops.RealDiv')}()({', '.join(map(site.code, operands))})"))
    return fix(site.replace(site.node.func, f"{site.spell('ops.RealDiv')}()"))


@DIVISION.on_node(ast.Div)
def divide_integer_tensors(site: Site) -> Outcome | None:
    node = site.node
    operands = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.target, node.value]
    if has_float(site, operands[::-1]):  # the divisor is usually the quicker to tell
        return None
    if not any(isinstance(value, TensorValue) and is_integer(value.dtype) for value in map(site.value, operands)):
        return None
    if not (isinstance(node, ast.BinOp) or site.is_pure(node.target)):
        return None
    quotient = f"{site.spell('ops.RealDiv')}()({', '.join(map(site.code, operands))})"
    return fix(
        site.replace(node, quotient if isinstance(node, ast.BinOp) else f"{site.code(node.target)} = {quotient}")
    )
