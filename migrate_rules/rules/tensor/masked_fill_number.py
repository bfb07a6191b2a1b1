from __future__ import annotations

from ....releases import V2_3, V2_5, V2_9
from ....rewrite.analysis.results import tensor_dtype
from ....rewrite.analysis.values import is_float, is_integer
from ....rewrite.source.syntax import literal
from ...api.porting import is_kind
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

MASKED_FILL = Rule(
    "masked-fill-number",
    V2_3,
    evident=False,
    evidence="read in v2.2.14 and v2.3.1 ops/function/array_func.py; ran on 2.0, 2.5, 2.8, 2.9 and 2.10",
    reason="`masked_fill` converted a number to the Tensor's dtype. On CPU it now raises for an int with a Tensor of "
    "floats, and the other way round.",
    example="""
        - result = ops.masked_fill(x, x > 2, 0), x.masked_fill(x > 2, -1)
        + result = ops.masked_fill(x, x > 2, 0.0), x.masked_fill(x > 2, -1.0)
    """,
)
AS_METHOD = MASKED_FILL.also(
    V2_5,
    until=V2_9,
    reason="`Tensor.masked_fill` raises in the same way.",
    evidence="read in v2.4.10 common/tensor.py; ran on 2.5, 2.8 and 2.9",
)


@MASKED_FILL.on_call("ops.masked_fill")
def convert_number(site: CallSite) -> Outcome | None:
    tensor, number = site.receiver or site.arg("input_x") or site.arg("x"), site.arg("value")
    dtype = tensor_dtype(site.value(tensor))
    if not (tensor and number and is_kind(site, number, "float" if is_integer(dtype) else "int")):
        return None
    if is_float(dtype) or is_integer(dtype):
        convert, constant = float if is_float(dtype) else int, literal(number)
        code = f"{convert.__name__}({site.code(number)})" if constant is ... else repr(convert(constant))
    elif site.is_pure(tensor):
        code = f"{site.spell('ops.scalar_to_tensor')}({site.code(number)}, {site.operand(tensor)}.dtype)"
    else:
        return review(f"{MASKED_FILL.reason} If this Tensor holds floats, fill it with a float.")
    return fix(site.replace(number, code), message=MASKED_FILL.reason)


@AS_METHOD.on_method("Tensor.masked_fill")
def convert_number_for_method(site: CallSite) -> Outcome | None:
    return on_tensor(site, lambda: convert_number(site))
