from __future__ import annotations

from ....releases import V1_10
from ...api.porting import pin_defaults
from ...api.rule import Outcome, Rule
from ...api.site import CallSite

REDUCER_MEAN = Rule(
    "reducer-mean",
    V1_10,
    evident=False,
    evidence="read in v1.9.0 and v1.10.0 nn/wrap/grad_reducer.py",
    reason="`DistributedGradReducer` averaged the gradients by default. It now follows `gradients_mean` of the "
    "parallel context, and so adds them up unless that is set.",
    example="""
          def reducer_of(optimizer):
        -     return nn.DistributedGradReducer(optimizer.parameters)
        +     return nn.DistributedGradReducer(optimizer.parameters, mean=True)
          result = reducer_of.__name__
    """,
)


@REDUCER_MEAN.on_call("nn.DistributedGradReducer")
def keep_mean(site: CallSite) -> Outcome | None:
    return pin_defaults(site, {"mean": "True"})
