from __future__ import annotations

from ....releases import V2_10
from ....rewrite.analysis.dtypes import COLUMN, PossibleDtypes, is_whole
from ....rewrite.analysis.values import TensorValue, is_float
from ...api.porting import is_cast, pin_defaults
from ...api.rule import Outcome, Rule, review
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
    tensor = site.receiver or site.arg("a")
    value = site.value(tensor)
    if tensor is None or not isinstance(value, TensorValue) or is_float(value.dtype) or is_cast(site, site.node):
        return None
    possible = {value.dtype} if value.dtype else site.resolver.ask(PossibleDtypes).of(tensor)
    if "dtype" in site.passed or not any(it == COLUMN or (is_whole(it) and it != "int64") for it in possible):
        return None
    if value.dtype and value.dtype != "int":
        return pin_defaults(site, {"dtype": site.spell("int32" if value.dtype == "bool" else value.dtype)}, SUM.reason)
    if value.dtype == "int" and site.is_pure(tensor):
        return pin_defaults(site, {"dtype": f"{site.operand(tensor)}.dtype"}, SUM.reason)
    return review(f"{SUM.reason} If `{site.code(tensor)}` holds such numbers, pass the old dtype as `dtype=`.")
