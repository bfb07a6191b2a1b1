from __future__ import annotations

from ....releases import V2_0
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

PRELU = Rule(
    "prelu-clamp",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`nn.PReLU` clamped its weight at zero before use; it now uses the weight as it is.",
    example="""
          layer = nn.PReLU(4, [0.25, -0.5, -1.0, 0.1])
          result = [name for name in ("relu", "assign") if hasattr(layer, name)]
    """,
)


@PRELU.on_call("nn.PReLU")
def report_clamp(site: CallSite) -> Outcome:
    advice = "Results differ once a weight is negative, in a checkpoint or in training; to keep them, apply relu to it."
    return review(f"{PRELU.reason} {advice}")
