from __future__ import annotations

import ast

from ....releases import V2_8
from ....rewrite.analysis.memory.weights import is_parameter
from ....rewrite.analysis.tensor_doubt import TensorDoubt
from ....rewrite.analysis.values import TensorValue
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import Site

PARAMETER_DATA = Rule(
    "parameter-data",
    V2_8,
    evidence="ran on 2.7 and 2.10",
    evident=False,
    reason="`parameter.data` was the Parameter itself, and is now a plain Tensor, which has none of a Parameter's "
    "methods, and passes no gradient on to it.",
    example="""
          weight = ms.Parameter(x, name="weight")
        - weight.data.set_data(x * 2)
        + weight.set_data(x * 2)
          result = weight
    """,
)
_OF_PARAMETERS = frozenset("set_data clone name requires_grad init_data inited_param layerwise_parallel".split())
_OF_PARAMETERS_ALONE = _OF_PARAMETERS - {"clone", "name", "requires_grad"}


@PARAMETER_DATA.on_attribute("data")
def use_the_parameter(site: Site) -> Outcome | None:
    holder, owner = site.parent(), site.node.value
    if not isinstance(holder, ast.Attribute) or holder.attr not in _OF_PARAMETERS:
        needs_gradient = site.in_network and is_parameter(site.resolver, owner)
        return fix(site.replace(site.node, site.operand(owner))) if needs_gradient else None
    if isinstance(site.value(owner), TensorValue) or (
        holder.attr in _OF_PARAMETERS_ALONE and site.value(owner) is None
    ):
        return fix(site.replace(site.node, site.operand(owner)))
    if site.value(owner) is None and site.resolver.ask(TensorDoubt).may_hold_tensor(owner):
        return review(f"if `{site.code(owner)}` is a MindSpore Parameter, leave `.data` out: {PARAMETER_DATA.reason}")
    return None
