"""Learning rates that change from step to step."""

from __future__ import annotations

from ...core import Tensor, dtypes, export, ops
from ...core.arguments import typed, whole
from ..common.parameter import Parameter
from ..nn.cell import Cell


@export("nn.learning_rate_schedule.LearningRateSchedule")
class LearningRateSchedule(Cell):
    def construct(self, global_step: Tensor) -> Tensor:
        raise NotImplementedError


@export("nn.WarmUpLR")
class WarmUpLR(LearningRateSchedule):
    def __init__(self, learning_rate: float, warmup_steps: int) -> None:
        super().__init__()
        self.learning_rate = typed("learning_rate", learning_rate, float)
        self.warmup_steps = whole("warmup_steps", warmup_steps)

    def construct(self, global_step: Tensor) -> Tensor:
        done = ops.Minimum()(global_step, self.warmup_steps).astype(dtypes.float32)
        return self.learning_rate * (done / self.warmup_steps)


class ListedRates(LearningRateSchedule):
    """A rate for each step, or one for all of them."""

    def __init__(self, rates: Parameter) -> None:
        super().__init__()
        self.learning_rate = rates

    def construct(self, global_step: Tensor) -> Tensor:
        rates = self.learning_rate
        return ops.Gather()(rates, global_step, 0) if rates.ndim else rates * 1
