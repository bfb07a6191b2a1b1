from __future__ import annotations

from ....releases import V2_0
from ...api.porting import as_primitive, last_name, wrap_values
from ...api.rule import Outcome, Rule
from ...api.site import CallSite

MAX_MIN = Rule(
    "max-min-pair",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`ops.max`, `ops.min` and `Tensor.arg*_with_value` returned (index, value), and now return (value, index).",
    example="""
        - index, value = ops.max(x, 1)
        + index, value = ops.ArgMaxWithValue(1)(x)
          result = index, value
    """,
)
wrap_values(MAX_MIN, "ops.max", "ops.min")


@MAX_MIN.on_call("ops.max", "ops.min")
@MAX_MIN.on_method("Tensor.argmax_with_value", "Tensor.argmin_with_value")
def keep_order(site: CallSite) -> Outcome | None:
    """The primitives have kept the order. No other library has methods of these names, so any receiver will do."""
    if "axis" in site.passed and site.setting("axis") is None:  # 1.x took only an int
        return None
    return as_primitive(site, "ops.ArgMaxWithValue" if "max" in last_name(site) else "ops.ArgMinWithValue")
