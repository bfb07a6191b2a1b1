from __future__ import annotations

from ....releases import V2_10
from ....rewrite.analysis.results import dtype_of
from ....rewrite.analysis.values import TensorValue, is_integer
from ...api.porting import has_float, is_cast, is_kind
from ...api.rule import Outcome, Rule, fix, manual, review
from ...api.site import CallSite

CLIP_DTYPE = Rule(
    "clip-dtype",
    V2_10,
    evident=False,
    reason="`Tensor.clip` kept the Tensor's dtype; it now promotes it to that of the bounds.",
    example="""
        - result = i.clip(-2.0, 5.0)
        + result = i.clip(-2.0, 5.0).astype(ms.int32)
    """,
)


@CLIP_DTYPE.on_method("Tensor.clip")
def keep_clip_dtype(site: CallSite) -> Outcome | None:
    bounds = [bound for name in ("min", "max") if (bound := site.arg(name))]
    if not site.is_certain:
        return None
    tensors = [bound for bound in bounds if isinstance(site.value(bound), TensorValue)]
    if tensors and any(is_kind(site, bound, "int", "float") for bound in bounds):
        return manual("`clip` no longer takes one number and one Tensor: make both bounds Tensors", evident=True)
    dtype = dtype_of(site.value(site.receiver))
    is_narrower = has_float(site, bounds) if is_integer(dtype) else dtype == "float16" and bool(tensors)
    if not is_narrower or is_cast(site, site.node):
        return None
    if dtype == "int":
        return review(f"{CLIP_DTYPE.reason} Cast the result to the Tensor's dtype.")
    return fix(site.append(site.node, f".astype({site.spell(str(dtype))})"))
