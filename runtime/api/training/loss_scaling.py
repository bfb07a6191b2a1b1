"""`mindspore.amp`: scaling a loss, so that small gradients survive half precision."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ...core import Tensor, concrete, dtypes, export, function, ops
from ...core.arguments import typed, whole
from ..common.parameter import Parameter
from ..ops.arguments import arrays


@function("amp.init_status")
def init_status() -> Any:
    return np.zeros(8, np.float32)


@function("amp.all_finite")
def all_finite(inputs: Any, status: Any = None) -> Any:
    """`status` is Ascend's overflow register. Here, as on CPU and GPU, the values themselves are looked at."""
    return np.asarray(all(np.isfinite(concrete(x)).all() for x in arrays(inputs)))


@export("amp.LossScaler")
class LossScaler(ABC):
    @abstractmethod
    def scale(self, inputs: Any) -> Any: ...

    @abstractmethod
    def unscale(self, inputs: Any) -> Any: ...

    @abstractmethod
    def adjust(self, grads_finite: Tensor) -> Any: ...


class _Scaler(LossScaler):
    def __init__(self, scale_value: float) -> None:
        if typed("scale_value", scale_value, float, int) < 1:
            raise ValueError(f"'scale_value' must be at least 1, but got {scale_value}")
        self.scale_value = Parameter(Tensor(scale_value, dtypes.float32), "scale_value")

    def scale(self, inputs: Any) -> Any:
        return ops.HyperMap()(lambda x: x * self.scale_value.astype(x.dtype), inputs)

    def unscale(self, inputs: Any) -> Any:
        return ops.HyperMap()(lambda x: x * (1 / self.scale_value).astype(x.dtype), inputs)


@export("amp.StaticLossScaler")
class StaticLossScaler(_Scaler):
    def adjust(self, grads_finite: Tensor) -> bool:
        return False


@export("amp.DynamicLossScaler")
class DynamicLossScaler(_Scaler):
    def __init__(self, scale_value: float, scale_factor: int, scale_window: int) -> None:
        super().__init__(scale_value)
        self.scale_factor, self.scale_window = whole("scale_factor", scale_factor), whole("scale_window", scale_window)
        self.counter = Parameter(Tensor(0, dtypes.int32), "counter")

    def adjust(self, grads_finite: Tensor) -> bool:
        """An overflow shrinks the scale at once. It grows again after `scale_window` steps without one."""
        streak = (int(self.counter) + 1) % self.scale_window if grads_finite else 0
        grown = self.scale_value * self.scale_factor
        if not grads_finite:
            self.scale_value.set_data(max(float(self.scale_value) / self.scale_factor, 1.0))
        elif not streak and ops.isfinite(grown):
            self.scale_value.set_data(grown)
        self.counter.set_data(streak)
        return True
