from __future__ import annotations

from ....releases import V2_0
from ...api.rule import Outcome, Rule, manual, review
from ...api.site import CallSite

DATA_SINK = Rule(
    "data-sink",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`data_sink(fn, dataset, steps, sink_size, jit)` is now `data_sink(fn, dataset, sink_size, jit_config)`.",
    example="""
          def sink(step, data):
              return ms.data_sink(step, data, 100)
          result = sink.__name__
    """,
    evident=False,
)


@DATA_SINK.on_call("data_sink")
def report_data_sink(site: CallSite) -> Outcome | None:
    if "steps" not in site.passed:
        return None
    advice = "take out `steps`, whose place `sink_size` has taken, and pass `jit_config=JitConfig()` for `jit=True`"
    return review(advice) if len(site.positional) == 3 and not site.node.keywords else manual(advice)
