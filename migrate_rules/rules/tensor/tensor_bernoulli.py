from __future__ import annotations

from ....releases import V2_6
from ...api.porting import as_function
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule
from ...api.site import CallSite

BERNOULLI = Rule(
    "tensor-bernoulli",
    V2_6,
    evidence="read in v2.6.0 common/tensor.py; ran on 2.5 and 2.7",
    reason="`Tensor.bernoulli` now takes its probabilities from the Tensor itself; `ops.bernoulli` still takes `p`.",
    example="""
          def draw(t: Tensor):
        -     return t.bernoulli(0.2)
        +     return ops.bernoulli(t, 0.2)
          result = draw.__name__
    """,
    evident=False,
)


@BERNOULLI.on_method("Tensor.bernoulli")
def use_the_function(site: CallSite) -> Outcome | None:
    reason = "call `ops.bernoulli(tensor, p)`, as the method no longer takes `p`"
    return on_tensor(site, lambda: as_function(site, site.spell("ops.bernoulli"), reason))
