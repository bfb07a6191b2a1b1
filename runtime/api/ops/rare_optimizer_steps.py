"""The operators behind the optimisers that few programs use, and those that step only some rows of a weight."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...core import Tensor, concrete, primitive, wrap
from ...kernels.arrays import Array
from .optimizer_steps import adam, apply_ftrl, apply_momentum, arrays_of_one_shape, numbers, running_average, update


@primitive("ApplyAdaMax")
def apply_ada_max(
    var: Tensor, m: Tensor, v: Tensor, beta1_power: Any, lr: Any, beta1: Any, beta2: Any, epsilon: Any, grad: Tensor
) -> Any:
    weight, greatest, slope, _ = arrays_of_one_shape(var, v, grad, m)
    power, rate, keep1, keep2, eps = numbers(beta1_power, lr, beta1, beta2, epsilon)
    mean, greatest = running_average(m, keep1, slope), update(v, np.maximum(keep2 * greatest, abs(slope)))
    return update(var, weight - rate / (1 - power) * mean / (greatest + eps)), mean, greatest


@primitive("ApplyAdadelta")
def apply_adadelta(
    var: Tensor, accum: Tensor, accum_update: Tensor, lr: Any, rho: Any, epsilon: Any, grad: Tensor
) -> Any:
    (weight, steps, slope, _), (rate, keep, eps) = (
        arrays_of_one_shape(var, accum_update, grad, accum),
        numbers(lr, rho, epsilon),
    )
    square = running_average(accum, keep, slope**2)
    step = np.sqrt((steps + eps) / (square + eps)) * slope
    return update(var, weight - rate * step), square, running_average(accum_update, keep, step**2)


@primitive("ApplyAdagradV2")
def apply_adagrad_v2(
    var: Tensor, accum: Tensor, lr: Any, grad: Tensor, *, epsilon: float, update_slots: bool = True
) -> Any:
    weight, total, slope = arrays_of_one_shape(var, accum, grad)
    total = update(accum, total + slope**2 * update_slots)
    return update(var, weight - numbers(lr)[0] * slope / (np.sqrt(total) + epsilon)), total


def _proximal_step(var: Tensor, rate: Array, slope: Array, l1: Any, l2: Any) -> Array:
    moved, (lasso, ridge) = concrete(var) - rate * slope, numbers(l1, l2)
    return update(var, np.sign(moved) * np.maximum(abs(moved) - rate * max(lasso, 0), 0) / (1 + rate * ridge))


@primitive("ApplyProximalGradientDescent")
def apply_proximal_gradient_descent(var: Tensor, alpha: Any, l1: Any, l2: Any, delta: Tensor) -> Any:
    return _proximal_step(var, numbers(alpha)[0], arrays_of_one_shape(delta, var)[0], l1, l2)


@primitive("ApplyProximalAdagrad")
def apply_proximal_adagrad(
    var: Tensor, accum: Tensor, lr: Any, l1: Any, l2: Any, grad: Tensor, *, use_locking: bool = False
) -> Any:
    total, slope, _ = arrays_of_one_shape(accum, grad, var)
    total = update(accum, total + slope**2)
    return _proximal_step(var, numbers(lr)[0] / np.sqrt(total), slope, l1, l2), total


@primitive("FusedWeightScaleApplyMomentum")
def apply_momentum_with_decay(
    weight_decay: Any,
    loss_scale: Any,
    variable: Tensor,
    accumulation: Tensor,
    learning_rate: Any,
    gradient: Tensor,
    momentum: Any,
) -> Any:
    """`loss_scale` is the factor that undoes the scaling."""
    decay, scale = numbers(weight_decay, loss_scale)
    slope = wrap((decay * concrete(variable) + concrete(gradient)) * scale)
    return apply_momentum(variable, accumulation, learning_rate, slope, momentum)


def _on_rows(step: Callable[..., Any], state: Sequence[Tensor], grad: Tensor, indices: Tensor, *, merged: bool) -> Any:
    """Calls `step` on rows of the state and the gradient. Those of a repeated index are summed, or taken in turn."""
    places, slopes, arrays = concrete(indices), concrete(grad), [concrete(part).copy() for part in state]
    if slopes.shape != (len(places), *arrays[0].shape[1:]) or not ((places >= 0) & (places < len(arrays[0]))).all():
        raise ValueError(f"a gradient of shape {slopes.shape} for the rows {places} does not fit {arrays[0].shape}")
    turns = [([place], slopes[n : n + 1]) for n, place in enumerate(places)]
    for rows, slope in [(np.unique(places), _dense(state[0], grad, indices)[np.unique(places)])] if merged else turns:
        parts = [wrap(values[rows]) for values in arrays]
        step(*parts, wrap(slope))
        for values, part in zip(arrays, parts):
            values[rows] = concrete(part)
    return tuple(map(update, state, arrays))


def _dense(var: Tensor, grad: Tensor, indices: Tensor) -> Array:
    slope = np.zeros_like(concrete(var))
    np.add.at(slope, concrete(indices), concrete(grad))
    return slope


@primitive("SparseApplyAdagrad")
def sparse_apply_adagrad(
    var: Tensor,
    accum: Tensor,
    grad: Tensor,
    indices: Tensor,
    *,
    lr: float,
    update_slots: bool = True,
    use_locking: bool = False,
) -> Any:
    def step(weight: Tensor, total: Tensor, slope: Tensor) -> None:
        apply_adagrad_v2(weight, total, lr, slope, epsilon=0, update_slots=update_slots)

    return _on_rows(step, (var, accum), grad, indices, merged=True)


@primitive("FusedSparseFtrl", "SparseApplyFtrl")
def sparse_apply_ftrl(
    var: Tensor,
    accum: Tensor,
    linear: Tensor,
    grad: Tensor,
    indices: Tensor,
    *,
    operator: Any,
    lr: float,
    l1: float,
    l2: float,
    lr_power: float,
    use_locking: bool = False,
) -> Any:
    def step(weight: Tensor, total: Tensor, pull: Tensor, slope: Tensor) -> None:
        apply_ftrl(weight, total, pull, slope, lr, l1, l2, lr_power)

    return _on_rows(step, (var, accum, linear), grad, indices, merged=operator.name.startswith("Fused"))


@primitive("FusedSparseProximalAdagrad")
def sparse_apply_proximal_adagrad(
    var: Tensor, accum: Tensor, lr: Any, l1: Any, l2: Any, grad: Tensor, indices: Tensor, *, use_locking: bool = False
) -> Any:
    def step(weight: Tensor, total: Tensor, slope: Tensor) -> None:
        apply_proximal_adagrad(weight, total, lr, l1, l2, slope)

    return _on_rows(step, (var, accum), grad, indices, merged=True)


@primitive("FusedSparseLazyAdam")
def sparse_lazy_adam(
    var: Tensor, m: Tensor, v: Tensor, *others: Any, use_locking: bool = False, use_nesterov: bool = False
) -> Any:
    *settings, grad, indices = others

    def step(weight: Tensor, mean: Tensor, square: Tensor, slope: Tensor) -> None:
        operands: Any = (weight, mean, square, *settings, slope)
        adam(*operands, use_nesterov=use_nesterov)

    return _on_rows(step, (var, m, v), grad, indices, merged=True)


@primitive("FusedSparseAdam")
def sparse_adam(var: Tensor, *others: Any, use_locking: bool = False, use_nesterov: bool = False) -> Any:
    """The rows without a gradient move on too."""
    operands: Any = (var, *others[:-2], wrap(_dense(var, *others[-2:])))
    return adam(*operands, use_nesterov=use_nesterov)
