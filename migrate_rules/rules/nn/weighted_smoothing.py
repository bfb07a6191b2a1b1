from __future__ import annotations

from ....releases import V2_0
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

SMOOTHING = Rule(
    "weighted-smoothing",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="With class weights and label smoothing together, cross entropy now weights the smoothing term too.",
    example="""
          loss = nn.CrossEntropyLoss(weight=Tensor([1.0, 2.0, 0.5, 3.0], ms.float32), label_smoothing=0.1)
          result = loss(x, Tensor([3, 0, 1], ms.int32))
    """,
)


@SMOOTHING.on_call("nn.CrossEntropyLoss", "ops.cross_entropy")
def report_weighted_smoothing(site: CallSite) -> Outcome | None:
    if site.setting("weight") is None or site.setting("label_smoothing") == 0:
        return None
    return review(f"{SMOOTHING.reason} The loss differs unless all weights are equal; no setting restores it.")
