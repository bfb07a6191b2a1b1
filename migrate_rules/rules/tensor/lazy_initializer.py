from __future__ import annotations

import ast

from ....releases import V2_3
from ....rewrite.analysis.operators import operator_key
from ....rewrite.analysis.values import Instance, TensorValue
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite, Site

LAZY_INITIALIZER = Rule(
    "lazy-initializer",
    V2_3,
    evident=False,
    evidence="read in v2.2.14 and v2.3.1 common/tensor.py; ran on 2.0, 2.5, 2.7 and 2.10",
    reason="A Tensor from `initializer` or `Tensor(init=...)` drew its values when one of its methods was called, and "
    "an operator took it for zeros. Both now give zeros, or raise, unless `init_data` was called first.",
    example="""
          from mindspore.common.initializer import initializer
        - result = initializer("ones", (1, 4)).reshape(-1)
        + result = initializer("ones", (1, 4)).init_data().reshape(-1)
    """,
)
_NEED_NO_HELP = frozenset("init_data to_tensor asnumpy shape dtype size ndim init has_init".split())
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.AugAssign, ast.Subscript)


@LAZY_INITIALIZER.on_call("common.initializer.initializer", "Tensor")
def draw_the_values(site: CallSite) -> Outcome | None:
    init = site.arg("init")
    if site.form != "direct" or init is None or site.constant(init) is None:
        return None
    if isinstance(site.value(init), TensorValue):  # `initializer` returns that Tensor as it is
        return None
    view, uses = site.resolver.view, list(site.resolver.calls.uses([site.node]))
    attributes = {getattr(view.parent(node), "attr", "shape") for node, wraps in uses if not wraps}
    if "init_data" in attributes:
        return None
    is_operand = any(_is_operand(site, node, wraps) for node, wraps in uses)
    if attributes - _NEED_NO_HELP or (is_operand and _is_zero(site, init)):
        return fix(site.append(site.node, ".init_data()"))
    advice = "Add `.init_data()` to get the initialiser's values, or make it zeros to keep the old result."
    return review(f"{LAZY_INITIALIZER.reason} {advice}") if is_operand else None


def _is_operand(site: Site, node: ast.expr, wraps: int) -> bool:
    parent = site.resolver.view.parent(node)
    if not isinstance(parent, ast.Call):
        return not wraps and isinstance(parent, _OPERATIONS) and not isinstance(getattr(parent, "op", None), ast.Not)
    callee = site.value(parent.func)
    name = callee.cls if isinstance(callee, Instance) else getattr(callee, "canonical", "")
    computes = name.startswith(("mindspore.ops.", "mindspore.numpy."))
    return computes and wraps >= 0 and operator_key(name) not in ("shape", "dtype", "rank", "size")


def _is_zero(site: Site, init: ast.expr) -> bool:
    value, constant = site.value(init), site.constant(init)
    name = value.cls if isinstance(value, Instance) else constant if isinstance(constant, str) else ""
    return constant == 0 or operator_key(name) in ("zero", "zeros")
