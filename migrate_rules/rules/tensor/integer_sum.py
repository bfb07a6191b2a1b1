from __future__ import annotations

from ....releases import V2_10
from ....rewrite.analysis.values import TensorValue, is_integer
from ...api.porting import is_cast, pin_defaults
from ...api.rule import Outcome, Rule
from ...api.site import CallSite

SUM = Rule(
    "integer-sum",
    V2_10,
    evident=False,
    reason="The sum of an integer or bool Tensor is now int64; it had the Tensor's dtype, or int32 for bool.",
    example="""
        - result = i.sum(axis=1), (x > 0).sum()
        + result = i.sum(axis=1, dtype=ms.int32), (x > 0).sum(dtype=ms.int32)
    """,
)


@SUM.on_call("numpy.sum")
@SUM.on_method("Tensor.sum")
def keep_sum_dtype(site: CallSite) -> Outcome | None:
    value = site.value(site.receiver or site.arg("a"))
    dtype = value.dtype if isinstance(value, TensorValue) else None
    if dtype == "int64" or not (dtype == "bool" or is_integer(dtype)) or is_cast(site, site.node):
        return None
    return pin_defaults(site, {"dtype": site.spell("int32" if dtype == "bool" else str(dtype))}, SUM.reason)
