"""What tells a Model how to scale its loss."""

from __future__ import annotations

from typing import Any

from ...core import export
from ...core.arguments import whole
from .steps import DynamicLossScaleUpdateCell, FixedLossScaleUpdateCell


def _scale(value: float) -> float:
    if value < 1:
        raise ValueError(f"a loss scale must be at least 1, but got {value}")
    return value


@export("LossScaleManager")
class LossScaleManager:
    """The user's subclass overrides these three."""

    def get_loss_scale(self) -> Any: ...

    def update_loss_scale(self, overflow: bool) -> None: ...

    def get_update_cell(self) -> Any: ...


@export("FixedLossScaleManager")
class FixedLossScaleManager(LossScaleManager):
    def __init__(self, loss_scale: float = 128.0, drop_overflow_update: bool = True) -> None:
        self._loss_scale, self._drop_overflow_update = _scale(loss_scale), drop_overflow_update

    def get_loss_scale(self) -> float:
        return self._loss_scale

    def get_drop_overflow_update(self) -> bool:
        return self._drop_overflow_update

    def get_update_cell(self) -> Any:
        return FixedLossScaleUpdateCell(self._loss_scale) if self._drop_overflow_update else None


@export("DynamicLossScaleManager")
class DynamicLossScaleManager(LossScaleManager):
    """Its own count only mirrors that of its update cell, which is what training uses."""

    def __init__(self, init_loss_scale: float = 2**24, scale_factor: float = 2, scale_window: int = 2000) -> None:
        if scale_factor <= 0:
            raise ValueError(f"'scale_factor' must be positive, but got {scale_factor}")
        self.loss_scale, self.scale_window = _scale(init_loss_scale), whole("scale_window", scale_window)
        self.scale_factor, self.increase_ratio, self.decrease_ratio = scale_factor, scale_factor, 1 / scale_factor
        self.cur_iter, self.last_overflow_iter, self.bad_step, self.bad_step_max = 1, 0, 0, 1000

    def get_loss_scale(self) -> float:
        return self.loss_scale

    def get_drop_overflow_update(self) -> bool:
        return True

    def get_update_cell(self) -> Any:
        return DynamicLossScaleUpdateCell(self.loss_scale, self.scale_factor, self.scale_window)

    def update_loss_scale(self, overflow: bool) -> None:
        self.bad_step = self.bad_step + 1 if overflow else 0
        if self.bad_step > self.bad_step_max:
            raise RuntimeError(f"the gradients have overflowed in {self.bad_step} steps in a row")
        if overflow:
            self.loss_scale, self.last_overflow_iter = max(self.loss_scale * self.decrease_ratio, 1), self.cur_iter
        elif (self.cur_iter - self.last_overflow_iter) % self.scale_window == 0:
            self.loss_scale *= self.increase_ratio
        self.cur_iter += 1
