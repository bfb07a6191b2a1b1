"""SGD, the one optimiser whose results differ between the releases."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, NotImplementedInRuntime, Tensor, at_least, concrete, export, wrap
from ...core.arguments import typed
from ...state import release
from ..common.parameter import ParameterTuple
from .cell import Cell


@export("nn.SGD")
class SGD(Cell):
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(auto_prefix=False)
        params = list(params)
        if not params or min(typed("momentum", momentum, float, int), dampening, weight_decay) < 0:
            raise ValueError("SGD needs parameters, and a momentum, dampening and weight decay that are not negative")
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("'nesterov' needs a momentum, and no dampening")
        groups = params if isinstance(params[0], dict) else [{"params": params}]
        self._rates, self._decays = [], []
        for group in groups:
            rate = group.get("lr", learning_rate)
            if not isinstance(rate, (int, float)) or set(group) - {"params", "lr", "weight_decay"}:
                raise NotImplementedInRuntime("SGD with a changing learning rate, or an order or centralisation,")
            decay = (
                group.get("weight_decay", weight_decay) if at_least(V2_0) else weight_decay
            )  # 1.10 ignores a group's
            if release() == V2_0 and "weight_decay" in group:
                decay *= loss_scale
            self._rates += [rate] * len(group["params"])
            self._decays += [decay] * len(group["params"])
        self.parameters = ParameterTuple(parameter for group in groups for parameter in group["params"])
        self.momentum, self.dampening, self.nesterov, self.loss_scale = momentum, dampening, nesterov, loss_scale
        self._velocities: dict[int, Any] = {}

    def construct(self, gradients: tuple[Tensor, ...]) -> Any:
        for n, (parameter, gradient) in enumerate(zip(self.parameters, gradients)):
            values = concrete(parameter)
            step = concrete(gradient) / self.loss_scale + self._decays[n] * values
            if self.momentum:
                velocity = (
                    self.momentum * self._velocities[n] + (1 - self.dampening) * step if n in self._velocities else step
                )
                self._velocities[n] = velocity
                step = step + self.momentum * velocity if self.nesterov else velocity
            parameter.assign_value(wrap(np.asarray(values - self._rates[n] * step, values.dtype)))
        return tuple(self.parameters)
