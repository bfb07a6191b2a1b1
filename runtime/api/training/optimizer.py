"""The base of all optimisers, users' own included: parameter groups, schedules, decay and scaling."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ....releases import V2_2, V2_5, V2_7
from ...core import Tensor, as_array, at_least, constant, dtypes, export, ops, wrap
from ...core.arguments import typed
from ...kernels.arrays import one_of
from ..common.composites import MultitypeFuncGraph
from ..common.context import get_context
from ..common.parameter import Parameter, ParameterTuple
from ..nn.cell import Cell
from ..nn.containers import CellList
from ..ops.optimizer_steps import update
from .schedules import LearningRateSchedule, ListedRates

Gradients = tuple[Tensor, ...]
COUNTS_EVERY_STEP = V2_2  # earlier, `get_lr` moved `global_step` on, and only for a schedule
_STEP_INCREASE_IS_A_VECTOR = V2_5
_NO_PARAMETER_SERVERS = V2_7
_SET_ONLY_WHEN_USED = {"vhat", "mg", "group_params", "group_lr", "group_weight_decay", "group_grad_centralization"}
_GROUP_KEYS = {"params", "lr", "weight_decay", "grad_centralization", "order_params"}


def not_negative(name: str, value: Any) -> float:
    if typed(name, value, float, int) < 0:
        raise ValueError(f"'{name}' cannot be negative, but got {value}")
    return float(value)


def scaled_gradient(scale: Any, gradient: Tensor) -> Tensor:
    if isinstance(scale, (int, float)) and scale == 1:
        return gradient
    return gradient * wrap(as_array(scale)).astype(gradient.dtype)


def _rate(given: Any, name: str) -> Any:
    """A Parameter for a constant learning rate, and a Cell for one that changes."""
    if isinstance(given, LearningRateSchedule):
        return given
    if not isinstance(given, Tensor):
        given = list(given) if isinstance(given, Iterable) else not_negative("learning_rate", given)
    rates = Parameter(Tensor(given, dtypes.float32), name)
    if rates.ndim > 1:
        raise ValueError(f"a learning rate must be a number or a vector, but has the shape {rates.shape}")
    return ListedRates(rates) if rates.ndim else rates


def _per_parameter(groups: list[dict[str, Any]]) -> list[tuple[Parameter, int]]:
    """Each parameter with the number of its group, in the order that the gradients come in."""
    if unknown := {key for group in groups for key in group} - _GROUP_KEYS:
        raise KeyError(f"a group of parameters has no setting called {min(unknown)!r}")
    orders = [group for group in groups if "order_params" in group]
    if any(len(group) > 1 for group in orders) or not all(group["params"] for group in groups if group not in orders):
        raise ValueError("a group needs either some 'params', or 'order_params' and nothing else")
    entries = [(weight, n) for n, group in enumerate(groups) for weight in group.get("params", ())]
    by_name = {typed("params", weight, Parameter).name: (weight, n) for weight, n in entries}
    if len(by_name) < len(entries):
        raise RuntimeError("a parameter is in more than one group")
    order = [weight.name for weight in orders[-1]["order_params"]] if orders else list(by_name)
    if sorted(order) != sorted(by_name):
        raise ValueError("'order_params' must list the parameters of all groups, each once")
    return [by_name[name] for name in order]


class _ScaledDecay(Cell):
    def __init__(self, weight_decay: Cell, loss_scale: float) -> None:
        super().__init__()
        self.weight_decay, self.loss_scale = weight_decay, loss_scale

    def construct(self, global_step: Tensor) -> Tensor:
        return self.weight_decay(global_step) * self.loss_scale


@export("nn.Optimizer")
class Optimizer(Cell):
    def __init__(self, learning_rate: Any, parameters: Any, weight_decay: Any = 0.0, loss_scale: float = 1.0) -> None:
        super().__init__(auto_prefix=False)
        given = list(parameters or ())
        if not given or typed("loss_scale", loss_scale, float, int) <= 0:
            raise ValueError("an optimiser needs at least one parameter, and a positive 'loss_scale'")
        self.loss_scale, self.need_scale = float(loss_scale), loss_scale != 1
        self.reciprocal_scale = Tensor(1 / loss_scale, dtypes.float32)
        self.global_step = Parameter(Tensor([0], dtypes.int32))
        self.global_step_increase_tensor = Tensor([1] if at_least(_STEP_INCREASE_IS_A_VECTOR) else 1, dtypes.int32)
        self.is_group = isinstance(given[0], dict)
        groups = [typed("a group", group, dict) for group in given] if self.is_group else [{"params": given}]
        members = _per_parameter(groups) if self.is_group else [(weight, 0) for weight in given]
        self._set_rates(learning_rate, groups, [n for _, n in members])
        self.parameters = self._parameters = ParameterTuple(weight for weight, _ in members)
        self._groups = [groups[n] for _, n in members]
        self._set_decays(weight_decay)
        self.grad_centralization_flags = tuple(
            typed("grad_centralization", group.get("grad_centralization", False), bool) for group in self._groups
        )
        if not at_least(_NO_PARAMETER_SERVERS):
            self.ps_parameters = tuple(weight.is_param_ps for weight in self.parameters)
            self.cache_enable = tuple(weight.cache_enable for weight in self.parameters)
        self.grad_centralization = any(self.grad_centralization_flags)
        self.is_group_params_ordered = any("order_params" in group for group in groups)
        if self.is_group:
            self.group_params = list(self.parameters)
            self.group_grad_centralization = list(self.grad_centralization_flags)
        self._target, self._unique = get_context("device_target"), True
        self.use_parallel, self.param_rank, self.enable_tuple_broaden = False, None, True
        self.param_length, self.optim_filter = len(members), (True,) * len(members)
        self.assignadd, self.hyper_map, self.map_ = ops.AssignAdd(), ops.HyperMap(), ops.Map()
        self.hyper_map_reverse, self.map_reverse = ops.HyperMap(None, True), ops.Map(None, True)

    def _set_rates(self, learning_rate: Any, groups: list[dict[str, Any]], owners: list[int]) -> None:
        shared = _rate(learning_rate, "learning_rate")
        own = {n: _rate(group["lr"], f"learning_rate_group_{n}") for n, group in enumerate(groups) if "lr" in group}
        changing = [rate for rate in (shared, *own.values()) if isinstance(rate, Cell)]
        if len({rate.learning_rate.size for rate in changing if isinstance(rate, ListedRates)}) > 1:
            raise ValueError("the lists of learning rates differ in length")
        self.is_group_lr, self.dynamic_lr = bool(own), bool(changing)
        rates = [own.get(n, shared) for n in owners]
        if self.is_group:
            self.group_lr = rates
        if not own:
            self.learning_rate = shared
        elif changing:
            schedules = [rate if isinstance(rate, Cell) else ListedRates(rate) for rate in rates]
            self.learning_rate = CellList(schedules, auto_prefix=False)
        else:
            self.learning_rate = ParameterTuple(rates)

    def _set_decays(self, weight_decay: Any) -> None:
        """Without groups, the parameters of normalisation layers are spared."""
        given: list[Any] = [group.get("weight_decay", weight_decay) for group in self._groups]
        decays = [
            _ScaledDecay(decay, self.loss_scale)
            if isinstance(decay, Cell)
            else Tensor(not_negative("weight_decay", decay) * self.loss_scale, dtypes.float32)
            for decay in given
        ]
        active = tuple(isinstance(decay, Cell) or decay > 0 for decay in given)
        spared = [("beta" in weight.name or "gamma" in weight.name) for weight in self.parameters]
        self.decay_flags = active if self.is_group else tuple(not flag for flag in spared)
        self.weight_decay: Any = tuple(decays) if self.is_group else decays[0]
        self.exec_weight_decay = any(active)
        changing = tuple(isinstance(decay, Cell) for decay in decays)
        self.dynamic_decay_flags = changing if self.is_group else changing[0]
        if self.is_group:
            self.group_weight_decay = [decay if isinstance(decay, Cell) else float(decay) for decay in decays]
        self.dynamic_weight_decay = any(isinstance(decay, Cell) for decay in (weight_decay, *given))

    def __getattr__(self, name: str) -> Any:
        if name in _SET_ONLY_WHEN_USED:
            raise AttributeError(f"'{self.cls_name}' object has no attribute '{name}'")
        return super().__getattr__(name)

    @property
    def unique(self) -> bool:
        """Whether the indices of a sparse gradient are merged. Gradients are dense here."""
        return self._unique

    @unique.setter
    def unique(self, value: bool) -> None:
        self._unique = typed("unique", value, bool)

    @property
    def target(self) -> str:
        return self._target

    @target.setter
    def target(self, value: str) -> None:
        """An optimiser that can run apart from its network overrides this, and calls `_set_base_target`."""
        raise NotImplementedError

    def _set_base_target(self, value: str) -> None:
        self._target = one_of("target", typed("target", value, str), {"CPU", self._target})
        self._is_device = value != "CPU"

    def _is_dynamic_lr_or_weight_decay(self) -> bool:
        return self.dynamic_lr or self.dynamic_weight_decay

    def _count_step(self) -> None:
        update(self.global_step, int(self.global_step) + 1)

    def _now(self, value: Any) -> Any:
        return value(self.global_step) if isinstance(value, Cell) else value

    def get_weight_decay(self) -> Any:
        return tuple(map(self._now, self.weight_decay)) if self.is_group else self._now(self.weight_decay)

    def _current_rates(self) -> Any:
        if not self.dynamic_lr:
            return self.learning_rate
        rates: Any = self.learning_rate if self.is_group_lr else [self.learning_rate]
        found = tuple(self._now(rate).reshape(()) for rate in rates)
        return found if self.is_group_lr else found[0]

    def get_lr(self) -> Any:
        rates = self._current_rates()
        if self._is_dynamic_lr_or_weight_decay() and not at_least(COUNTS_EVERY_STEP):
            self._count_step()
        return rates

    def get_lr_parameter(self, param: Any) -> Any:
        if isinstance(param, list):
            return [self.get_lr_parameter(weight) for weight in param]
        position = [id(weight) for weight in self.parameters].index(id(typed("param", param, Parameter)))
        rate: Any = list(self.learning_rate)[position] if self.is_group_lr else self.learning_rate
        return rate.learning_rate if isinstance(rate, ListedRates) else rate

    def _for_each(self, value: Any) -> tuple[Any, ...]:
        return tuple(value) if isinstance(value, tuple) else (value,) * self.param_length

    def decay_weight(self, gradients: Gradients) -> Gradients:
        if not self.exec_weight_decay:
            return gradients
        decays = self._for_each(self.get_weight_decay())
        return tuple(
            gradient + weight * decay.astype(weight.dtype) if applies else gradient
            for gradient, weight, decay, applies in zip(gradients, self.parameters, decays, self.decay_flags)
        )

    def scale_grad(self, gradients: Gradients) -> Gradients:
        if not self.need_scale:
            return gradients
        return tuple(scaled_gradient(self.reciprocal_scale, gradient) for gradient in gradients)

    def gradients_centralization(self, gradients: Gradients) -> Gradients:
        """Takes its mean from each filter of a convolution whose input channels come in sixteens."""
        return tuple(
            gradient - ops.ReduceMean(True)(gradient, tuple(range(1, gradient.ndim)))
            if wanted and gradient.ndim > 1 and gradient.shape[1] % 16 == 0
            else gradient
            for gradient, wanted in zip(gradients, self.grad_centralization_flags)
        )

    def flatten_gradients(self, gradients: Gradients) -> Gradients:
        """Weights are never stored flat here, and gradients are never sparse."""
        return gradients

    _grad_sparse_indices_deduplicate = flatten_gradients

    def construct(self, gradients: Gradients) -> Any:
        raise NotImplementedError


class BuiltInOptimizer(Optimizer):
    """A subclass gives `_step`, which updates the parameter of that number."""

    @Optimizer.target.setter
    def target(self, value: str) -> None:
        self._set_base_target(value)

    def _prepared(self, gradients: Gradients) -> Gradients:
        return self.scale_grad(self.gradients_centralization(self.decay_weight(gradients)))

    def _counts_steps(self) -> bool:
        return at_least(COUNTS_EVERY_STEP)

    def _step(self, n: int, gradient: Tensor, rate: Tensor) -> None:
        raise NotImplementedError

    def construct(self, gradients: Gradients) -> Any:
        if len(gradients) != self.param_length:
            raise ValueError(f"{self.cls_name} has {self.param_length} parameters, but got {len(gradients)} gradients")
        gradients, rates = self._prepared(gradients), self._for_each(self.get_lr())
        if self._counts_steps():
            self._count_step()
        for n, (gradient, rate) in enumerate(zip(gradients, rates)):
            self._step(n, gradient, rate)
        return tuple(self.parameters)


_grad_scale = MultitypeFuncGraph("grad_scale")
_grad_scale.register("Number", "Tensor")(scaled_gradient)
_grad_scale.register("Tensor", "Tensor")(scaled_gradient)
constant("nn.optim.optimizer._grad_scale", _grad_scale)
