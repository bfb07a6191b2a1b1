from __future__ import annotations

from ....releases import V2_0
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

POOL_INDICES = Rule(
    "adaptive-max-pool",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`ops.AdaptiveMaxPool2D` has lost `return_indices` and always gives the indices too.",
    example="""
        - result = ops.AdaptiveMaxPool2D((2, 2))(img)
        + result = nn.AdaptiveMaxPool2d((2, 2))(img)
    """,
    evident=False,
)


@POOL_INDICES.on_call("ops.AdaptiveMaxPool2D")
def use_the_layer(site: CallSite) -> Outcome | None:
    """The layer has no weights, takes the same arguments and does as the primitive did."""
    if site.form != "direct":
        return review("on 2.x this always gives (output, indices): use `nn.AdaptiveMaxPool2d`, which does as it did")
    return fix(site.replace(site.node.func, site.spell("nn.AdaptiveMaxPool2d")))
