from __future__ import annotations

from ....releases import V2_0
from ...api.porting import pin_defaults, wrap_values
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

BCE = Rule(
    "bce-reduction",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason='The default reduction of `nn.BCELoss` went from "none" to "mean".',
    example="""
        - result = nn.BCELoss()(ops.sigmoid(x), ops.ones_like(x))
        + result = nn.BCELoss(reduction="none")(ops.sigmoid(x), ops.ones_like(x))
    """,
)


@BCE.on_call("nn.BCELoss")
def keep_reduction(site: CallSite) -> Outcome | None:
    return pin_defaults(site, {"reduction": site.string("none")})


wrap_values(BCE, "nn.BCELoss", port=lambda _: review(f'{BCE.reason} Where this is called, pass reduction="none".'))
