from __future__ import annotations

from ....releases import V2_0
from ...api.porting import last_name
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

KEPT_DIMENSIONS = Rule(
    "keepdims-without-axis",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="Without an axis, `Tensor.max` and `Tensor.min` now ignore `keepdims`.",
    example="""
        - result = x.max(keepdims=True)
        + result = ops.ReduceMax(keep_dims=True)(x)
    """,
    evident=False,
)


@KEPT_DIMENSIONS.on_method("Tensor.max", "Tensor.min")
def keep_dimensions(site: CallSite) -> Outcome | None:
    if site.setting("keepdims") is not True or site.setting("axis") is not None or site.receiver is None:
        return None
    if not site.is_certain or {"initial", "where"} & site.passed.keys():
        return review("on a Tensor this now gives shape (): name the axes") if site.in_network else None
    primitive = site.spell(f"ops.Reduce{last_name(site).title()}")
    return fix(site.replace(site.node, f"{primitive}(keep_dims=True)({site.code(site.receiver)})"))
