from __future__ import annotations

from ....releases import V2_0
from ....rewrite.analysis.dtypes import REAL, WHOLE, PossibleDtypes, is_whole
from ....rewrite.analysis.half_precision import HalfPrecision
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

CLIP_BY_VALUE = Rule(
    "clip-by-value",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`clip_by_value` promoted its input to the dtype of the bounds; it now keeps the input's dtype.",
    example="""
          half, low, high = x.astype(ms.float16), Tensor(-1, ms.float32), Tensor(1, ms.float32)
        - result = ops.clip_by_value(half, low, high)
        + result = ops.clip_by_value(half.astype(ms.float32), low, high)
    """,
)


@CLIP_BY_VALUE.on_call("ops.clip_by_value")
def keep_promotion(site: CallSite) -> Outcome | None:
    tensor, dtypes = site.arg("x"), site.resolver.ask(PossibleDtypes)
    bounds = [bound for name in ("clip_value_min", "clip_value_max") if (bound := site.arg(name))]
    limits = frozenset().union(*map(dtypes.of, bounds))
    if tensor is None or not limits & {"float32", "float64", REAL}:
        return None
    wide = "float64" if "float64" in limits else "float32"
    own = dtypes.of(tensor)
    narrow = {"float16", "float32"} - {wide} if wide in limits else set()
    if not any(is_whole(dtype) or dtype in narrow for dtype in own):
        return None
    if wide == "float32" and site.resolver.ask(HalfPrecision).is_known_at(site.node):
        return None  # there, the bounds are cast too
    if limits <= {wide, REAL, WHOLE} and (wide in limits or all(map(is_whole, own))):
        return fix(site.append(tensor, f".astype({site.spell(wide)})"))
    return review(f"{CLIP_BY_VALUE.reason} If the bounds are wider than `{site.code(tensor)}`, cast it to their dtype.")
