from __future__ import annotations

from ....releases import V2_10
from ...api.porting import pin_defaults
from ...api.rule import Outcome, Rule
from ...api.site import CallSite

CUSTOM = Rule(
    "custom-operator-type",
    V2_10,
    reason="The default `func_type` of `ops.Custom` went from hybrid to pyfunc.",
    example="""
          def build(kernel):
        -     return ops.Custom(kernel)
        +     return ops.Custom(kernel, func_type="hybrid")
          result = build.__name__
    """,
    evident=False,
)


@CUSTOM.on_call("ops.Custom")
def keep_hybrid(site: CallSite) -> Outcome | None:
    return pin_defaults(site, {"func_type": site.string("hybrid")})
