"""Adam, and the optimisers that are built on its two running averages."""

from __future__ import annotations

from typing import Any

from ...core import V2_0, Tensor, at_least, dtypes, export, ops
from ...core.arguments import typed
from ...core.registry import Namespace
from ..common.parameter import Parameter
from ..ops.optimizer_steps import update
from .optimizer import COUNTS_EVERY_STEP, BuiltInOptimizer, Gradients


def _checked(beta1: float, beta2: float, eps: float) -> tuple[float, float, float]:
    if not (0 < typed("beta1", beta1, float) < 1 and 0 < typed("beta2", beta2, float) < 1):
        raise ValueError(f"'beta1' and 'beta2' must lie between 0 and 1, but got {beta1} and {beta2}")
    if typed("eps", eps, float) <= 0:
        raise ValueError(f"'eps' must be positive, but got {eps}")
    return beta1, beta2, eps


class _Corrected(BuiltInOptimizer):
    """Adam itself. Its lazy and offloaded forms differ only for sparse gradients, and in where they run."""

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
        self.beta1, self.beta2, self.eps = (Tensor(value, dtypes.float32) for value in _checked(beta1, beta2, eps))
        start = 1 if isinstance(self, Adam) and at_least(V2_0) else [1]
        self.beta1_power, self.beta2_power = (Parameter(Tensor(start, dtypes.float32)) for _ in range(2))
        self.use_nesterov, self.use_locking = typed("use_nesterov", use_nesterov, bool), use_locking
        self.moment1, self.moment2 = (self.parameters.clone(name, "zeros") for name in ("moment1", "moment2"))
        self.opt = ops.Adam(use_locking, use_nesterov)

    def construct(self, gradients: Gradients) -> Any:
        for power, beta in ((self.beta1_power, self.beta1), (self.beta2_power, self.beta2)):
            update(power, power * beta)
        return super().construct(gradients)

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        state = (self._parameters[n], self.moment1[n], self.moment2[n], self.beta1_power, self.beta2_power)
        self.opt(*state, rate, self.beta1, self.beta2, self.eps, gradient)


@export("nn.Adam")
class Adam(_Corrected):
    def __init__(self, use_amsgrad: bool = False, **settings: Any) -> None:
        variants = [settings.pop(name, False) for name in ("use_lazy", "use_offload")]
        super().__init__(**settings)
        if sum(variants) + typed("use_amsgrad", use_amsgrad, bool) > 1:
            raise ValueError("only one of 'use_amsgrad', 'use_lazy' and 'use_offload' can be set")
        self.use_amsgrad = use_amsgrad
        if use_amsgrad or not at_least(V2_0):
            self.vhat = self.parameters.clone("vhat", "zeros")
        if use_amsgrad:
            self.opt = ops.ApplyAdamWithAmsgrad(float(self.beta1), float(self.beta2), float(self.eps))

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        if self.use_amsgrad:
            state = (self._parameters[n], self.moment1[n], self.moment2[n], self.vhat[n])
            self.opt(*state, self.beta1_power, self.beta2_power, rate, gradient)
        else:
            super()._step(n, gradient, rate)


@export("nn.LazyAdam")
class LazyAdam(_Corrected):
    pass


@export("nn.AdamOffload")
class AdamOffload(_Corrected):
    def _prepared(self, gradients: Gradients) -> Gradients:
        return self.scale_grad(self.decay_weight(gradients))


@export("nn.AdaMax")
class AdaMax(BuiltInOptimizer):
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        weight_decay: Any = 0.0,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.beta1, self.beta2, self.eps = (Tensor(value, dtypes.float32) for value in _checked(beta1, beta2, eps))
        self.beta1_power, self.opt = Parameter(Tensor([1], dtypes.float32)), ops.ApplyAdaMax()
        self.moment1, self.moment2 = (self.parameters.clone(name, "zeros") for name in ("moment1", "moment2"))

    def construct(self, gradients: Gradients) -> Any:
        update(self.beta1_power, self.beta1_power * self.beta1)
        return super().construct(gradients)

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        state = (self._parameters[n], self.moment1[n], self.moment2[n], self.beta1_power)
        self.opt(*state, rate, self.beta1, self.beta2, self.eps, gradient)


class _Decoupled(BuiltInOptimizer):
    """The decay shrinks the weight directly, and stays out of the averages."""

    _PREFIX: str

    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-6,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self.beta1, self.beta2, self.eps = (Tensor([value], dtypes.float32) for value in _checked(beta1, beta2, eps))
        self.moments1, self.moments2 = (self.parameters.clone(f"{self._PREFIX}_{name}", "zeros") for name in "mv")

    def construct(self, gradients: Gradients) -> Any:
        # They belong to the step that `get_lr` is about to move on from.
        decays = self._for_each(self.get_weight_decay())
        self._decays = [float(decay) if applies else 0.0 for decay, applies in zip(decays, self.decay_flags)]
        return super().construct(gradients)

    def _operands(self, n: int, rate: Tensor) -> tuple[Any, ...]:
        state = (self._parameters[n], self.moments1[n], self.moments2[n])
        return (*state, rate, self.beta1, self.beta2, self.eps, self._decays[n])


@export("nn.AdamWeightDecay")
class AdamWeightDecay(_Decoupled):
    _PREFIX = "adam"
    fused_opt = property(lambda self: ops.AdamWeightDecay())

    def _prepared(self, gradients: Gradients) -> Gradients:
        return gradients

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        self.fused_opt(*self._operands(n, rate), gradient)


@export("nn.Lamb")
class Lamb(_Decoupled):
    _PREFIX = "lamb"
    params = property(lambda self: self._parameters)

    def _prepared(self, gradients: Gradients) -> Gradients:
        return self.gradients_centralization(gradients)

    def _counts_steps(self) -> bool:
        return at_least(COUNTS_EVERY_STEP) or not self._is_dynamic_lr_or_weight_decay()

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        Namespace("ops.operations._inner_ops").Lamb()(*self._operands(n, rate), self.global_step, gradient)
