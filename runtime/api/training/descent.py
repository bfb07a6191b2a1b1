"""The optimisers that follow the gradient with momentum or with a rate for each element, except the Adam family."""

from __future__ import annotations

from typing import Any

from ....releases import V2_3
from ...core import V2_0, Tensor, at_least, dtypes, export, ops
from ...core.arguments import typed
from ..common.parameter import Parameter
from .optimizer import BuiltInOptimizer, Gradients, Optimizer, not_negative

_SGD_DECAYS_FIRST = V2_3


def non_negative_float(name: str, value: Any) -> float:
    return not_negative(name, typed(name, value, float))


@export("nn.SGD")
class SGD(BuiltInOptimizer):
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
        # At first the operator added the decay, to every parameter. Before 2.0 that of a group is ignored.
        by_group = self.is_group and at_least(V2_0)
        late = 0.0 if at_least(_SGD_DECAYS_FIRST) else self.weight_decay if by_group else weight_decay
        self._steps = tuple(ops.SGD(self.dampening, float(decay), nesterov) for decay in self._for_each(late))
        self.opt = self._steps if at_least(V2_0) else self._steps[0]
        self.accum, self.stat = self.parameters.clone("accum", "zeros"), self.parameters.clone("stat", "ones")

    def _prepared(self, gradients: Gradients) -> Gradients:
        if at_least(_SGD_DECAYS_FIRST):
            return super()._prepared(gradients)
        return self.scale_grad(self.gradients_centralization(gradients))

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        self._steps[n](self._parameters[n], gradient, rate, self.accum[n], self.momentum, self.stat[n])


@export("nn.Momentum")
class Momentum(BuiltInOptimizer):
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
        self.momentum = Parameter(Tensor(non_negative_float("momentum", momentum), dtypes.float32))
        self.params, self.use_nesterov = self.parameters, typed("use_nesterov", use_nesterov, bool)
        self.moments, self.opt = self.parameters.clone("moments", "zeros"), ops.ApplyMomentum(use_nesterov)

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        self.opt(self._parameters[n], self.moments[n], rate, gradient, self.momentum)


@export("nn.RMSProp")
class RMSProp(BuiltInOptimizer):
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 0.1,
        decay: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.decay, self.momentum = non_negative_float("decay", decay), non_negative_float("momentum", momentum)
        self.epsilon, self.centered = typed("epsilon", epsilon, float), typed("centered", centered, bool)
        if epsilon <= 0:
            raise ValueError(f"'epsilon' must be positive, but got {epsilon}")
        self.opt = ops.ApplyCenteredRMSProp() if centered else ops.ApplyRMSProp()
        if centered:
            self.mg = self.parameters.clone("mean_grad", "zeros")
        self.ms, self.moment = self.parameters.clone("mean_square", "ones"), self.parameters.clone("moment", "zeros")

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        state, settings = (self.ms[n], self.moment[n]), (self.decay, self.momentum, self.epsilon)
        if self.centered:
            self.opt(self._parameters[n], self.mg[n], *state, gradient, rate, *settings)
        else:
            self.opt(self._parameters[n], *state, rate, gradient, *settings)


@export("nn.Adagrad")
class Adagrad(BuiltInOptimizer):
    def __init__(
        self,
        params: Any,
        accum: float = 0.1,
        learning_rate: Any = 0.001,
        update_slots: bool = True,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.accum = self.parameters.clone("accum", non_negative_float("accum", accum))
        self.opt = ops.ApplyAdagrad(typed("update_slots", update_slots, bool))

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        self.opt(self._parameters[n], self.accum[n], rate, gradient)


@export("nn.ProximalAdagrad")
class ProximalAdagrad(BuiltInOptimizer):
    def __init__(
        self,
        params: Any,
        accum: float = 0.1,
        learning_rate: Any = 0.001,
        l1: float = 0.0,
        l2: float = 0.0,
        use_locking: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.accum, self.opt = (
            self.parameters.clone("accum", non_negative_float("accum", accum)),
            ops.ApplyProximalAdagrad(),
        )
        self.l1, self.l2 = Tensor(non_negative_float("l1", l1)), Tensor(non_negative_float("l2", l2))

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        self.opt(self._parameters[n], self.accum[n], rate, self.l1, self.l2, gradient)


@export("nn.Adadelta")
class Adadelta(BuiltInOptimizer):
    def __init__(
        self,
        params: Any,
        learning_rate: Any = 1.0,
        rho: float = 0.9,
        epsilon: float = 1e-6,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.rho, self.epsilon = non_negative_float("rho", rho), non_negative_float("epsilon", epsilon)
        if rho > 1:
            raise ValueError(f"'rho' must lie between 0 and 1, but got {rho}")
        self.accum, self.accum_update = (self.parameters.clone(name, "zeros") for name in ("accum", "accum_update"))
        self.opt = ops.ApplyAdadelta()

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        self.opt(self._parameters[n], self.accum[n], self.accum_update[n], rate, self.rho, self.epsilon, gradient)


@export("nn.FTRL")
class FTRL(BuiltInOptimizer):
    def __init__(
        self,
        params: Any,
        initial_accum: float = 0.1,
        learning_rate: float = 0.001,
        lr_power: float = -0.5,
        l1: float = 0.0,
        l2: float = 0.0,
        use_locking: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Any = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        if self.dynamic_lr or self.is_group_lr or typed("lr_power", lr_power, float) > 0:
            raise ValueError("FTRL needs one constant learning rate, and 'lr_power' cannot be positive")
        self.moments = self.parameters.clone("moments", non_negative_float("initial_accum", initial_accum))
        self.linear, self.opt = self.parameters.clone("linear", "zeros"), ops.ApplyFtrl()
        self.l1, self.l2 = non_negative_float("l1", l1), non_negative_float("l2", l2)
        self.lr, self.lr_power, self.use_locking = learning_rate, lr_power, use_locking
        if not self.is_group:
            self.decay_flags = (True,) * self.param_length

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        self.opt(self._parameters[n], self.moments[n], self.linear[n], gradient, rate, self.l1, self.l2, self.lr_power)


def _has_own_rate(weight: Parameter) -> bool:
    return "LayerNorm" not in weight.name and "bias" not in weight.name


@export("nn.LARS")
class LARS(Optimizer):
    """Scales the gradient of each layer, and hands it to another optimiser, whose decay and scaling it takes over."""

    def __init__(
        self,
        optimizer: Optimizer,
        epsilon: float = 1e-5,
        coefficient: float = 0.001,
        use_clip: bool = False,
        lars_filter: Any = _has_own_rate,
    ) -> None:
        super().__init__(0.0, [Parameter(Tensor(0.0), "fake_param")])
        self.opt, self.use_clip = typed("optimizer", optimizer, Optimizer), typed("use_clip", use_clip, bool)
        self.lars = ops.LARSUpdate(typed("epsilon", epsilon, float), typed("coefficient", coefficient, float), use_clip)
        taken = "global_step parameters param_length is_group loss_scale reciprocal_scale need_scale"
        for name in f"{taken} weight_decay decay_flags dynamic_decay_flags dynamic_weight_decay".split():
            setattr(self, name, getattr(optimizer, name))
        self.lars_flag = tuple(map(lars_filter, self.parameters))
        self.learning_rate = Parameter(Tensor(0.0), "fake_lr")
        if use_clip and optimizer.is_group_lr and optimizer.dynamic_lr:
            raise ValueError("'use_clip' cannot be used with groups whose learning rates change")
        optimizer.decay_flags = (False,) * self.param_length
        optimizer.need_scale = optimizer.exec_weight_decay = optimizer.dynamic_weight_decay = False

    def _scaled(self, weight: Parameter, gradient: Tensor, decay: Any, rate: Tensor) -> Tensor:
        return self.lars(weight, gradient, (weight * weight).sum(), (gradient * gradient).sum(), decay, rate)

    def construct(self, gradients: Gradients) -> Any:
        rates = self._for_each(self.opt._current_rates() if self.use_clip else self.learning_rate)
        decays = [
            decay / self.loss_scale if applies else 0.0
            for decay, applies in zip(self._for_each(self.get_weight_decay()), self.decay_flags)
        ]
        layers = zip(self.lars_flag, self.parameters, self.scale_grad(gradients), decays, rates)
        scaled = (self._scaled(w, g, decay, rate) if wanted else g for wanted, w, g, decay, rate in layers)
        result = self.opt(tuple(scaled))
        if self.dynamic_weight_decay and not self.opt.dynamic_lr:
            self._count_step()
        return result
