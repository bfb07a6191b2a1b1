from __future__ import annotations

import ast

from ....releases import V2_5, V2_9
from ....rewrite.analysis.results import tensor_dtype
from ....rewrite.analysis.values import TensorValue, is_integer
from ...api.porting import has_float, is_cast, is_kind, last_name
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

CLIP_DTYPE = Rule(
    "clip-dtype",
    V2_9,
    evidence="ran on 2.8 and 2.9",
    evident=False,
    reason="`clip` and `clamp` kept the Tensor's dtype; they now promote it to that of the bounds.",
    example="""
        - result = i.clip(-2.0, 5.0)
        + result = i.clip(-2.0, 5.0).astype(ms.int32)
    """,
)

MIXED_BOUNDS = CLIP_DTYPE.also(
    V2_5,
    reason="`clip` no longer takes one number and one Tensor as its bounds. From 2.8, a Tensor of shape () will do.",
    evidence="read in v2.5.0 api_def/clamp.yaml; ran on 2.0, 2.5, 2.7, 2.8 and 2.10",
)


def _bounds(site: CallSite) -> tuple[list[ast.expr], list[ast.expr]]:
    """The bounds, and those of them that are Tensors."""
    bounds = [bound for name in ("min", "max") if (bound := site.arg(name))] if site.is_certain else []
    return bounds, [bound for bound in bounds if isinstance(site.value(bound), TensorValue)]


@MIXED_BOUNDS.on_method("Tensor.clip", "Tensor.clamp")
def clip_twice(site: CallSite) -> Outcome | None:
    bounds, tensors = _bounds(site)
    if site.receiver is None or not tensors or not any(is_kind(site, bound, "int", "float") for bound in bounds):
        return None
    low, high = map(site.code, bounds)
    once = f"{site.operand(site.receiver)}.{last_name(site)}"
    return fix(site.replace(site.node, f"{once}({low}, None).{last_name(site)}(None, {high})"))


@CLIP_DTYPE.on_method("Tensor.clip", "Tensor.clamp")
@CLIP_DTYPE.on_call("ops.clip", "ops.clamp")
def keep_clip_dtype(site: CallSite) -> Outcome | None:
    bounds, tensors = _bounds(site)
    dtype = tensor_dtype(site.value(site.receiver or site.arg("input") or site.arg("x")))
    is_narrower = has_float(site, bounds) if is_integer(dtype) else dtype == "float16" and bool(tensors)
    if not is_narrower or is_cast(site, site.node):
        return None
    if dtype == "int":
        return review(f"{CLIP_DTYPE.reason} Cast the result to the Tensor's dtype.")
    return fix(site.append(site.node, f".astype({site.spell(str(dtype))})"))
