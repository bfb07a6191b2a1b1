from __future__ import annotations

from ....releases import V2_2, V2_3
from ....rewrite.analysis.dtypes import COLUMN, PossibleDtypes, is_whole
from ....rewrite.analysis.values import TensorValue, is_float
from ...api.porting import is_cast, pin_defaults
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

SUM = Rule(
    "integer-sum",
    V2_2,
    evidence="read in v2.1.1 and v2.2.14 ops/function/math_func.py; ran on 2.0 and 2.5",
    evident=False,
    reason="The sum of an integer or bool Tensor is now int64; it had the Tensor's dtype, or int32 for bool.",
    example="""
        - result = i.sum(axis=1), (x > 0).sum()
        + result = i.sum(axis=1, dtype=ms.int32), (x > 0).sum(dtype=ms.int32)
    """,
)

OF_INTEGERS = SUM.also(
    V2_3,
    reason="Only the sum of bools changed in 2.2. That of integers followed, in `ops.sum` too.",
    evidence="read in v2.2.14 and v2.3.1 ops/function/math_func.py; ran on 2.0 and 2.5",
)


def _is_of_bools(site: CallSite) -> bool:
    return site.value(site.receiver or site.arg("a") or site.arg("input")) == TensorValue("bool")


@SUM.on_call("numpy.sum")
@SUM.on_method("Tensor.sum")
def keep_count_dtype(site: CallSite) -> Outcome | None:
    return _keep_dtype(site) if _is_of_bools(site) else None


@OF_INTEGERS.on_call("numpy.sum", "ops.sum")
@OF_INTEGERS.on_method("Tensor.sum")
def keep_sum_dtype(site: CallSite) -> Outcome | None:
    return None if _is_of_bools(site) else _keep_dtype(site)


def _keep_dtype(site: CallSite) -> Outcome | None:
    tensor = site.receiver or site.arg("a") or site.arg("input")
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
