from __future__ import annotations

from ....releases import V2_0
from ....rewrite.analysis.results import tensor_dtype
from ....rewrite.analysis.values import TensorValue, is_integer
from ...api.porting import has_float
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

CLIP_BY_VALUE = Rule(
    "clip-by-value",
    V2_0,
    evident=False,
    reason="`clip_by_value` promoted its input to the dtype of the bounds; it now keeps the input's dtype.",
    example="""
          low, high = Tensor(-1, ms.float32), Tensor(1, ms.float32)
        - result = ops.clip_by_value(x.astype(ms.float16), low, high)
        + result = ops.maximum(ops.minimum(x.astype(ms.float16), high), low)
    """,
)


@CLIP_BY_VALUE.on_call("ops.clip_by_value")
def keep_promotion(site: CallSite) -> Outcome | None:
    tensor = site.arg("x")
    bounds = {
        function: bound
        for function, name in (("ops.minimum", "clip_value_max"), ("ops.maximum", "clip_value_min"))
        if (bound := site.arg(name)) and site.constant(bound) is not None
    }
    if tensor is None or site.is_unpacked or not site.can_reorder(bounds.values()):
        return None
    dtype, values = tensor_dtype(site.value(tensor)), [site.value(bound) for bound in bounds.values()]
    wide = [value.dtype for value in values if isinstance(value, TensorValue) and value.dtype in ("float32", "float64")]
    if not (has_float(site, list(bounds.values())) if is_integer(dtype) else any(other != dtype for other in wide)):
        return None
    code = site.code(tensor)
    for function, bound in bounds.items():
        code = f"{site.spell(function)}({code}, {site.code(bound)})"
    return fix(site.replace(site.node, code))
