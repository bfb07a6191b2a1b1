from __future__ import annotations

from ....releases import V2_3, V2_7
from ...api.porting import pin_defaults
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

CUSTOM = Rule(
    "custom-operator-type",
    V2_7,
    evidence="read in v2.6.0 ops/operations/custom_ops.py; recorded from 2.7",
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


HYBRID_ON_ASCEND = CUSTOM.also(
    V2_3,
    reason="MindSpore no longer lists hybrid operators as supported on Ascend.",
    evidence="read in v2.2.0 and v2.3.0 ops/operations/custom_ops.py; not run on a device",
)


@HYBRID_ON_ASCEND.on_call("ops.Custom")
def report_hybrid(site: CallSite) -> Outcome | None:
    if site.setting("func_type") != "hybrid":
        return None
    return review('from 2.3, "hybrid" is not listed for Ascend: to run there, write the kernel in Ascend C ("aot")')
