"""Learning rates that change: as Cells of the step, and as lists with a rate for each step."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core import Tensor, concrete, export, ops, wrap
from ...core.arguments import typed, whole
from ..common.parameter import Parameter
from ..nn.cell import Cell


def _rate(name: str, value: Any, *, may_be_zero: bool = False) -> float:
    if not 0 <= typed(name, value, float) < math.inf or not (value or may_be_zero):
        raise ValueError(f"'{name}' must be finite and {'not negative' if may_be_zero else 'positive'}: got {value}")
    return value


@export("nn.learning_rate_schedule.LearningRateSchedule")
class LearningRateSchedule(Cell):
    def __init__(self) -> None:
        super().__init__()

    def construct(self, global_step: Tensor) -> Tensor:
        raise NotImplementedError


class ListedRates(LearningRateSchedule):
    """A rate for each step, or one for all of them."""

    def __init__(self, rates: Parameter) -> None:
        super().__init__()
        self.learning_rate = rates

    def construct(self, global_step: Tensor) -> Tensor:
        rates = self.learning_rate
        return ops.Gather()(rates, global_step, 0) if rates.ndim else rates * 1


class _Formula(LearningRateSchedule):
    """A subclass gives `_at`, for an array of steps or epochs."""

    def _at(self, time: Any) -> Any:
        raise NotImplementedError

    def construct(self, global_step: Tensor) -> Tensor:
        return wrap(np.asarray(self._at(concrete(global_step).astype(float)), np.float32))

    def _listed(self, total_step: int, step_per_epoch: int) -> list[float]:
        return self._at(np.arange(whole("total_step", total_step)) // whole("step_per_epoch", step_per_epoch)).tolist()


@export("nn.WarmUpLR")
class WarmUpLR(_Formula):
    def __init__(self, learning_rate: float, warmup_steps: int) -> None:
        super().__init__()
        self.learning_rate = _rate("learning_rate", learning_rate, may_be_zero=True)
        self.warmup_steps = whole("warmup_steps", warmup_steps)

    def _at(self, time: Any) -> Any:
        return self.learning_rate * np.minimum(time, self.warmup_steps) / self.warmup_steps


class _Decay(_Formula):
    def __init__(self, learning_rate: float, decay_rate: float, decay_steps: int, is_stair: bool = False) -> None:
        super().__init__()
        self.learning_rate, self.decay_rate = _rate("learning_rate", learning_rate), _rate("decay_rate", decay_rate)
        self.decay_steps, self.is_stair = whole("decay_steps", decay_steps), typed("is_stair", is_stair, bool)

    def _periods(self, time: Any) -> Any:
        return time // self.decay_steps if self.is_stair else time / self.decay_steps


@export("nn.ExponentialDecayLR")
class ExponentialDecayLR(_Decay):
    def _at(self, time: Any) -> Any:
        return self.learning_rate * self.decay_rate ** self._periods(time)


@export("nn.NaturalExpDecayLR")
class NaturalExpDecayLR(_Decay):
    def _at(self, time: Any) -> Any:
        return self.learning_rate * np.exp(-self.decay_rate * self._periods(time) * self.decay_steps)


@export("nn.InverseDecayLR")
class InverseDecayLR(_Decay):
    def _at(self, time: Any) -> Any:
        return self.learning_rate / (1 + self.decay_rate * self._periods(time))


@export("nn.CosineDecayLR")
class CosineDecayLR(_Formula):
    def __init__(self, min_lr: float, max_lr: float, decay_steps: int) -> None:
        super().__init__()
        self.min_lr, self.max_lr = _rate("min_lr", min_lr, may_be_zero=True), _rate("max_lr", max_lr)
        self.decay_steps, self.delta = whole("decay_steps", decay_steps), (max_lr - min_lr) / 2
        if min_lr >= max_lr:
            raise ValueError(f"'min_lr' must be less than 'max_lr', but got {min_lr} and {max_lr}")

    def _at(self, time: Any) -> Any:
        return self.min_lr + self.delta * (1 + np.cos(np.pi * np.minimum(time / self.decay_steps, 1)))


@export("nn.PolynomialDecayLR")
class PolynomialDecayLR(_Formula):
    def __init__(
        self,
        learning_rate: float,
        end_learning_rate: float,
        decay_steps: int,
        power: float,
        update_decay_steps: bool = False,
    ) -> None:
        super().__init__()
        self.start_learning_rate, self.power = _rate("learning_rate", learning_rate), _rate("power", power)
        self.end_learning_rate = _rate("end_learning_rate", end_learning_rate, may_be_zero=True)
        self.diff_learning_rate, self.decay_steps = learning_rate - end_learning_rate, whole("decay_steps", decay_steps)
        self.update_decay_steps = typed("update_decay_steps", update_decay_steps, bool)

    def _at(self, time: Any) -> Any:
        periods = time / self.decay_steps
        done = periods / np.maximum(np.ceil(periods), 1) if self.update_decay_steps else np.minimum(periods, 1)
        return self.diff_learning_rate * (1 - done) ** self.power + self.end_learning_rate


@export("nn.piecewise_constant_lr")
def piecewise_constant_lr(milestone: Sequence[int], learning_rates: Sequence[float]) -> list[float]:
    ends = [whole("a milestone", step) for step in typed("milestone", milestone, tuple, list)]
    if len(ends) != len(typed("learning_rates", learning_rates, tuple, list)) or ends != sorted(ends):
        raise ValueError("'milestone' must rise, and have an element for each of 'learning_rates'")
    return np.repeat([typed("a rate", rate, float) for rate in learning_rates], np.diff([0, *ends])).tolist()


def _register_list(name: str, schedule: Any) -> None:
    @export(f"nn.{name}_decay_lr")
    def listed(
        learning_rate: float,
        decay_rate: float,
        total_step: int,
        step_per_epoch: int,
        decay_epoch: int,
        is_stair: bool = False,
    ) -> list[float]:
        return schedule(learning_rate, decay_rate, decay_epoch, is_stair)._listed(total_step, step_per_epoch)


_register_list("exponential", ExponentialDecayLR)
_register_list("natural_exp", NaturalExpDecayLR)
_register_list("inverse", InverseDecayLR)


@export("nn.cosine_decay_lr")
def cosine_decay_lr(min_lr: float, max_lr: float, total_step: int, step_per_epoch: int, decay_epoch: int) -> Any:
    return CosineDecayLR(min_lr, max_lr, decay_epoch)._listed(total_step, step_per_epoch)


@export("nn.polynomial_decay_lr")
def polynomial_decay_lr(
    learning_rate: float,
    end_learning_rate: float,
    total_step: int,
    step_per_epoch: int,
    decay_epoch: int,
    power: float,
    update_decay_epoch: bool = False,
) -> list[float]:
    schedule = PolynomialDecayLR(learning_rate, end_learning_rate, decay_epoch, power, update_decay_epoch)
    return schedule._listed(total_step, step_per_epoch)


@export("nn.warmup_lr")
def warmup_lr(learning_rate: float, total_step: int, step_per_epoch: int, warmup_epoch: int) -> list[float]:
    return WarmUpLR(learning_rate, warmup_epoch)._listed(total_step, step_per_epoch)
