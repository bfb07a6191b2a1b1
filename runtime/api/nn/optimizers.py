"""The base that users' own optimisers build on, and SGD: the parts of training whose results differ by release."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, V2_10, NotImplementedInRuntime, Tensor, at_least, concrete, dtypes, export, ops, wrap
from ...core.arguments import typed, whole
from ...state import release
from ..common.parameter import Parameter, ParameterTuple
from .cell import Cell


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


class _ListedRates(LearningRateSchedule):
    def __init__(self, rates: Tensor) -> None:
        super().__init__()
        self.learning_rate = Parameter(rates)

    def construct(self, global_step: Tensor) -> Tensor:
        return ops.Gather()(self.learning_rate, global_step, 0)


@export("nn.Optimizer")
class Optimizer(Cell):
    def __init__(self, learning_rate: Any, parameters: Any, weight_decay: Any = 0.0, loss_scale: float = 1.0) -> None:
        super().__init__(auto_prefix=False)
        parameters = list(parameters)
        if not parameters:
            raise ValueError("an optimiser needs at least one parameter")
        if isinstance(parameters[0], dict) or isinstance(weight_decay, Cell):
            raise NotImplementedInRuntime(f"{self.cls_name} with parameter groups or a changing weight decay")
        self.global_step = Parameter(Tensor([0], dtypes.int32))
        self.global_step_increase_tensor = Tensor([1] if at_least(V2_10) else 1, dtypes.int32)
        if not isinstance(learning_rate, Cell):
            rates = Tensor(learning_rate, dtypes.float32)
            learning_rate = _ListedRates(rates) if rates.ndim else Parameter(rates)
        self.learning_rate, self.dynamic_lr = learning_rate, isinstance(learning_rate, Cell)
        self.parameters = self._parameters = ParameterTuple(parameters)
        self.loss_scale, self.weight_decay = float(loss_scale), Tensor(weight_decay * loss_scale, dtypes.float32)
        self.decay_flags = tuple("beta" not in weight.name and "gamma" not in weight.name for weight in parameters)
        self.is_group = self.is_group_lr = False
        self.assignadd, self.hyper_map, self.map_ = ops.AssignAdd(), ops.HyperMap(), ops.Map()

    def get_lr(self) -> Any:
        """Until 2.10 this also moves a schedule on by one step."""
        if not self.dynamic_lr:
            return self.learning_rate
        rate = self.learning_rate(self.global_step).reshape(())
        if not at_least(V2_10):
            self.global_step.assign_value(self.global_step + 1)
        return rate

    def decay_weight(self, gradients: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(
            gradient + weight * self.weight_decay.astype(weight.dtype) if decays else gradient
            for gradient, weight, decays in zip(gradients, self.parameters, self.decay_flags)
        )

    def scale_grad(self, gradients: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(gradient / self.loss_scale for gradient in gradients)

    def gradients_centralization(self, gradients: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """Only a parameter group can ask for centralisation."""
        return gradients

    flatten_gradients = gradients_centralization


@export("nn.SGD")
class SGD(Optimizer):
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
        params = list(params)
        if not params or min(typed("momentum", momentum, float, int), dampening, weight_decay) < 0:
            raise ValueError("SGD needs parameters, and a momentum, dampening and weight decay that are not negative")
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("'nesterov' needs a momentum, and no dampening")
        groups = params if isinstance(params[0], dict) else [{"params": params}]
        super().__init__(learning_rate, [weight for group in groups for weight in group["params"]], 0.0, loss_scale)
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
        self.momentum, self.dampening, self.nesterov = momentum, dampening, nesterov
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
