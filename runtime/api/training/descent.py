"""SGD, Momentum and Adam."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, V2_10, Tensor, at_least, concrete, dtypes, export, store
from ...core.arguments import typed
from ...kernels.arrays import Array
from ...state import release
from ..common.parameter import Parameter
from .optimizer import Gradients, Optimizer, not_negative


def _store(parameter: Parameter, values: Array) -> Array:
    return concrete(store(parameter, np.asarray(values)))


class _Descent(Optimizer):
    def _decayed(self, gradients: Gradients) -> Gradients:
        return self.decay_weight(gradients)

    def _direction(self, position: int, gradient: Array) -> Array:
        """What the learning rate multiplies. It also updates the optimiser's state for that parameter."""
        raise NotImplementedError

    def construct(self, gradients: Gradients) -> Any:
        if len(gradients) != self.param_length:
            raise ValueError(f"{self.cls_name} has {self.param_length} parameters, but got {len(gradients)} gradients")
        gradients = self.scale_grad(self.gradients_centralization(self._decayed(gradients)))
        rates = self._for_each(self.get_lr())
        if at_least(V2_10):
            self.global_step.assign_value(self.global_step + 1)
        for position, (weight, gradient, rate) in enumerate(zip(self.parameters, gradients, rates)):
            _store(weight, concrete(weight) - concrete(rate) * self._direction(position, concrete(gradient)))
        return tuple(self.parameters)


@export("nn.SGD")
class SGD(_Descent):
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
        super().__init__(learning_rate, params, not_negative("weight_decay", weight_decay), loss_scale)
        if self.dynamic_weight_decay and at_least(V2_0):
            raise TypeError("SGD takes no weight decay that changes")
        self.dampening, self.nesterov = not_negative("dampening", dampening), typed("nesterov", nesterov, bool)
        self.momentum = Parameter(Tensor(not_negative("momentum", momentum), dtypes.float32))
        if nesterov and (momentum == 0 or dampening != 0):
            raise ValueError("'nesterov' needs a momentum, and no dampening")
        # Before 2.10 the decay is added last, and to every parameter. 1.10 ignores that of a group.
        by_group = self.is_group and release() == V2_0
        late = self.weight_decay if by_group else 0.0 if at_least(V2_10) else weight_decay
        self._late_decays = [float(decay) for decay in self._for_each(late)]
        self.accum, self.stat = self.parameters.clone("accum", "zeros"), self.parameters.clone("stat", "ones")

    def _decayed(self, gradients: Gradients) -> Gradients:
        return self.decay_weight(gradients) if at_least(V2_10) else gradients

    def _direction(self, position: int, gradient: Array) -> Array:
        gradient = gradient + self._late_decays[position] * concrete(self.parameters[position])
        momentum, velocity, is_first = float(self.momentum), self.accum[position], self.stat[position]
        if not momentum:
            return gradient
        later = momentum * concrete(velocity) + (1 - self.dampening) * gradient
        speed = _store(velocity, np.where(concrete(is_first) > 0, gradient, later))
        _store(is_first, np.zeros(gradient.shape))
        return gradient + momentum * speed if self.nesterov else speed


@export("nn.Momentum")
class Momentum(_Descent):
    def __init__(
        self,
        params: Any,
        learning_rate: Any,
        momentum: float,
        weight_decay: Any = 0.0,
        loss_scale: float = 1.0,
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum = Parameter(Tensor(not_negative("momentum", typed("momentum", momentum, float)), dtypes.float32))
        self.params, self.use_nesterov = self.parameters, typed("use_nesterov", use_nesterov, bool)
        self.moments = self.parameters.clone("moments", "zeros")

    def _direction(self, position: int, gradient: Array) -> Array:
        momentum, velocity = float(self.momentum), self.moments[position]
        speed = _store(velocity, momentum * concrete(velocity) + gradient)
        return gradient + momentum * speed if self.use_nesterov else speed


@export("nn.Adam")
class Adam(_Descent):
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        use_locking: bool = False,
        use_nesterov: bool = False,
        weight_decay: Any = 0.0,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        if not (0 < typed("beta1", beta1, float) < 1 and 0 < typed("beta2", beta2, float) < 1 and eps > 0):
            raise ValueError("'beta1' and 'beta2' must lie between 0 and 1, and 'eps' must be positive")
        self.beta1, self.beta2, self.eps = (Tensor(value, dtypes.float32) for value in (beta1, beta2, eps))
        start = Tensor([1] if not at_least(V2_10) else 1, dtypes.float32)
        self.beta1_power, self.beta2_power = Parameter(start), Parameter(start)
        self.use_nesterov, self.use_locking = typed("use_nesterov", use_nesterov, bool), use_locking
        self.moment1, self.moment2 = (self.parameters.clone(name, "zeros") for name in ("moment1", "moment2"))

    def construct(self, gradients: Gradients) -> Any:
        self.beta1_power, self.beta2_power = self.beta1_power * self.beta1, self.beta2_power * self.beta2
        return super().construct(gradients)

    def _direction(self, position: int, gradient: Array) -> Array:
        beta1, beta2, first, second = float(self.beta1), float(self.beta2), self.moment1, self.moment2
        mean = _store(first[position], beta1 * concrete(first[position]) + (1 - beta1) * gradient)
        square = _store(second[position], beta2 * concrete(second[position]) + (1 - beta2) * gradient**2)
        ahead = beta1 * mean + (1 - beta1) * gradient if self.use_nesterov else mean
        correction = (1 - float(self.beta2_power)) ** 0.5 / (1 - float(self.beta1_power))
        return correction * ahead / (np.sqrt(square) + float(self.eps))
