from __future__ import annotations

from ....releases import V2_2
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

FILL_NONE = Rule(
    "fill-none",
    V2_2,
    reason="`Tensor.fill(None)` filled with NaN, and now raises.",
    evidence="ran on 2.0 and 2.5; read in v2.2.14 common/tensor.py",
    example="""
        - result = x.fill(None)
        + result = x.fill(float("nan"))
    """,
)


@FILL_NONE.on_method("Tensor.fill")
def fill_with_nan(site: CallSite) -> Outcome | None:
    value = site.arg("value")
    if value is None or not site.is_certain or site.constant(value) is not None:
        return None
    return fix(site.replace(value, f"float({site.string('nan')})"))
