from __future__ import annotations

import ast

from ....releases import V2_6
from ...api.porting import as_function
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule
from ...api.site import CallSite

REPEAT = Rule(
    "tensor-repeat",
    V2_6,
    evidence="read in v2.6.0 api_def/repeat.yaml; ran on 2.5 and 2.7",
    evident=False,
    reason="`Tensor.repeat` repeated each element, as NumPy's does; it now tiles the Tensor and has no axis.",
    example="""
        + import mindspore.numpy as mnp
        - result = x.repeat(2, axis=1)
        + result = mnp.repeat(x, 2, axis=1)
    """,
)


@REPEAT.on_method("Tensor.repeat")
def use_numpy_repeat(site: CallSite) -> Outcome | None:
    def port() -> Outcome:
        outcome = as_function(site, site.spell("numpy.repeat"), REPEAT.reason)
        return outcome._replace(evident=isinstance(site.passed.get("axis"), ast.keyword))

    return on_tensor(site, port)
