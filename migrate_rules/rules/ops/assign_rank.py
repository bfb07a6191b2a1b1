from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.ranks import PossibleRanks, Rank
from ....rewrite.analysis.values import TensorValue
from ...api.porting import visible_calls
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

ASSIGN_RANK = Rule(
    "assign-rank",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`Assign` took shape (1,) for shape (), and the other way round. The two shapes must now be the same.",
    example="""
          rate = ms.Parameter(Tensor(0.1, ms.float32), name="rate")
        - ops.assign(rate, Tensor([0.5], ms.float32))
        + ops.assign(rate, Tensor([0.5], ms.float32).reshape(rate.shape))
          result = rate * 1
    """,
)


@ASSIGN_RANK.on_call("ops.Assign", "ops.assign")
def match_shape(site: CallSite) -> Outcome | None:
    for call in [site.node] if site.node.args else visible_calls(site)[0]:
        if len(call.args) == 2 and site.resolver.view.is_own(call) and _may_differ(site, *call.args):
            parameter, value = call.args
            if not (site.is_pure(parameter) and isinstance(site.value(value), TensorValue)):
                return review(f"{ASSIGN_RANK.reason} Make `{site.code(value)}` a Tensor of the Parameter's shape.")
            return fix(site.append(value, f".reshape({site.operand(parameter)}.shape)"))
    return None


def _may_differ(site: CallSite, parameter: ast.expr, value: ast.expr) -> bool:
    ranks = site.resolver.ask(PossibleRanks)
    # An optimiser's rate can be assigned to only if it is a single number.
    own = {Rank.SCALAR} if getattr(parameter, "attr", "") == "learning_rate" else ranks.of(parameter)
    other = Rank.VECTOR if own == {Rank.SCALAR} else Rank.SCALAR if own == {Rank.VECTOR} else None
    return other in ranks.of(value)
