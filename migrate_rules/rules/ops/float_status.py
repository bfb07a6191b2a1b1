from __future__ import annotations

from ....releases import V2_3
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

FLOAT_STATUS = Rule(
    "float-status",
    V2_3,
    evident=False,
    reason="On Ascend 910B, an overflow now gives inf or NaN by default, and MindSpore reads the status register only "
    "in saturation mode. Loss scaling that reads the register itself may no longer see an overflow.",
    evidence="read in v2.2.14 and v2.3.1 nn/wrap/loss_scale.py; not run on a device",
    example="""
          def overflow_reader():
              return ops.NPUGetFloatStatus()
          result = overflow_reader.__name__
    """,
)


@FLOAT_STATUS.on_call("ops.NPUGetFloatStatus")
def report_status_register(site: CallSite) -> Outcome:
    return review(
        "from 2.3 on Ascend 910B, this may miss an overflow, and training then goes on with inf or NaN gradients: use "
        "`start_overflow_check` and `get_overflow_status` of `nn.TrainOneStepWithLossScaleCell`, or `amp.all_finite`"
    )
