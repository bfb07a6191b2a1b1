"""The operators behind the built-in optimisers. Each changes a weight and its state in place."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, concrete, primitive, store
from ...kernels.arrays import Array, require_same_shape


def update(parameter: Tensor, values: Array) -> Array:
    """Write to a parameter, in its own dtype and shape."""
    own = concrete(parameter)
    return concrete(store(parameter, np.asarray(values, own.dtype).reshape(own.shape)))


def arrays_of_one_shape(*tensors: Tensor) -> list[Array]:
    """In the widest of their dtypes, so that a float16 gradient does not round the step."""
    arrays = list(map(concrete, tensors))
    require_same_shape("an optimiser's step", *arrays)
    return [values.astype(np.result_type(*arrays), copy=False) for values in arrays]


def numbers(*values: Any) -> list[float]:
    return [float(np.float32(concrete(value).item())) for value in values]


def running_average(state: Tensor, decay: float, news: Array) -> Array:
    return update(state, decay * concrete(state) + (1 - decay) * news)


@primitive("ApplyGradientDescent")
def apply_gradient_descent(var: Tensor, alpha: Any, delta: Tensor) -> Any:
    weight, gradient = arrays_of_one_shape(var, delta)
    return update(var, weight - numbers(alpha)[0] * gradient)


@primitive("ApplyMomentum")
def apply_momentum(
    variable: Tensor,
    accumulation: Tensor,
    learning_rate: Any,
    gradient: Tensor,
    momentum: Any,
    *,
    use_nesterov: bool = False,
    use_locking: bool = False,
    gradient_scale: float = 1.0,
) -> Any:
    (weight, speed, slope), (rate, keep) = (
        arrays_of_one_shape(variable, accumulation, gradient),
        numbers(learning_rate, momentum),
    )
    speed = update(accumulation, keep * speed + slope)
    return update(variable, weight - rate * (slope + keep * speed if use_nesterov else speed))


@primitive("SGD")
def sgd(
    parameters: Tensor,
    gradient: Tensor,
    learning_rate: Any,
    accum: Tensor,
    momentum: Any,
    stat: Tensor,
    *,
    dampening: float = 0.0,
    weight_decay: float = 0.0,
    nesterov: bool = False,
) -> Any:
    """`stat` is positive until the first step."""
    weight, slope, speed, is_first = arrays_of_one_shape(parameters, gradient, accum, stat)
    (rate, keep), slope = numbers(learning_rate, momentum), slope + weight_decay * weight
    if keep:
        speed = update(accum, np.where(is_first > 0, slope, keep * speed + (1 - dampening) * slope))
        update(stat, np.zeros_like(is_first))
        slope = slope + keep * speed if nesterov else speed
    return update(parameters, weight - rate * slope)


@primitive("Adam")
def adam(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    beta1_power: Any,
    beta2_power: Any,
    lr: Any,
    beta1: Any,
    beta2: Any,
    epsilon: Any,
    gradient: Tensor,
    *,
    use_locking: bool = False,
    use_nesterov: bool = False,
) -> Any:
    weight, slope, *_ = arrays_of_one_shape(var, gradient, m, v)
    power1, power2, rate, keep1, keep2, eps = numbers(beta1_power, beta2_power, lr, beta1, beta2, epsilon)
    mean, square = running_average(m, keep1, slope), running_average(v, keep2, slope**2)
    ahead = keep1 * mean + (1 - keep1) * slope if use_nesterov else mean
    return (
        update(var, weight - rate * (1 - power2) ** 0.5 / (1 - power1) * ahead / (np.sqrt(square) + eps)),
        mean,
        square,
    )


@primitive("ApplyAdamWithAmsgrad")
def adam_with_amsgrad(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    vhat: Tensor,
    beta1_power: Any,
    beta2_power: Any,
    lr: Any,
    grad: Tensor,
    *,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    use_locking: bool = False,
) -> Any:
    weight, slope, greatest, *_ = arrays_of_one_shape(var, grad, vhat, m, v)
    power1, power2, rate, keep1, keep2 = numbers(beta1_power, beta2_power, lr, beta1, beta2)
    mean, square = running_average(m, keep1, slope), running_average(v, keep2, slope**2)
    greatest = update(vhat, np.maximum(greatest, square))
    weight = update(var, weight - rate * (1 - power2) ** 0.5 / (1 - power1) * mean / (np.sqrt(greatest) + epsilon))
    return weight, mean, square, greatest


@primitive("AdamWeightDecay")
def adam_weight_decay(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    lr: Any,
    beta1: Any,
    beta2: Any,
    epsilon: Any,
    decay: Any,
    gradient: Tensor,
    *,
    use_locking: bool = False,
) -> Any:
    """Unlike AdamW elsewhere, it does not correct the averages for their start at zero."""
    weight, slope, *_ = (values.astype(np.float32, copy=False) for values in arrays_of_one_shape(var, gradient, m, v))
    rate, keep1, keep2, eps, shrink = numbers(lr, beta1, beta2, epsilon, decay)
    mean, square = running_average(m, keep1, slope), running_average(v, keep2, slope**2)
    return update(var, weight - rate * (mean / (np.sqrt(square) + eps) + shrink * weight)), mean, square


@primitive("operations._inner_ops.Lamb")
def lamb(
    var: Tensor,
    m: Tensor,
    v: Tensor,
    lr: Any,
    beta1: Any,
    beta2: Any,
    epsilon: Any,
    decay: Any,
    global_step: Any,
    gradient: Tensor,
) -> Any:
    weight, slope, *_ = (values.astype(np.float32, copy=False) for values in arrays_of_one_shape(var, gradient, m, v))
    rate, keep1, keep2, eps, shrink, steps = numbers(lr, beta1, beta2, epsilon, decay, global_step)
    mean, square = (
        running_average(m, keep1, slope) / (1 - keep1**steps),
        running_average(v, keep2, slope**2) / (1 - keep2**steps),
    )
    size, step_size = np.linalg.norm(weight), np.linalg.norm(mean / np.sqrt(square + eps) + shrink * weight)
    trust = min(size / step_size, 10) if size > 0 and slope.any() else 1
    return update(var, weight - trust * rate * (mean / (np.sqrt(square) + eps) + shrink * weight))


def _rms_step(var: Tensor, moment: Tensor, slope: Array, spread: Array, *settings: Any) -> Array:
    rate, keep, eps = numbers(*settings)
    speed = update(moment, keep * concrete(moment) + rate * slope / np.sqrt(spread + eps))
    return update(var, concrete(var) - speed)


@primitive("ApplyRMSProp")
def apply_rms_prop(
    var: Tensor,
    mean_square: Tensor,
    moment: Tensor,
    learning_rate: Any,
    grad: Tensor,
    decay: Any,
    momentum: Any,
    epsilon: Any,
    *,
    use_locking: bool = False,
) -> Any:
    slope, *_ = arrays_of_one_shape(grad, var, mean_square, moment)
    square = running_average(mean_square, numbers(decay)[0], slope**2)
    return _rms_step(var, moment, slope, square, learning_rate, momentum, epsilon)


@primitive("ApplyCenteredRMSProp")
def apply_centered_rms_prop(
    var: Tensor,
    mean_gradient: Tensor,
    mean_square: Tensor,
    moment: Tensor,
    grad: Tensor,
    learning_rate: Any,
    decay: Any,
    momentum: Any,
    epsilon: Any,
    *,
    use_locking: bool = False,
) -> Any:
    (slope, *_), (keep,) = arrays_of_one_shape(grad, var, mean_gradient, mean_square, moment), numbers(decay)
    variance = running_average(mean_square, keep, slope**2) - running_average(mean_gradient, keep, slope) ** 2
    return _rms_step(var, moment, slope, variance, learning_rate, momentum, epsilon)


@primitive("ApplyAdagrad")
def apply_adagrad(var: Tensor, accum: Tensor, lr: Any, grad: Tensor, *, update_slots: bool = True) -> Any:
    weight, total, slope = arrays_of_one_shape(var, accum, grad)
    total = update(accum, total + slope**2 * update_slots)
    return update(var, weight - numbers(lr)[0] * slope / np.sqrt(total + 1e-6)), total


@primitive("ApplyFtrl")
def apply_ftrl(
    var: Tensor,
    accum: Tensor,
    linear: Tensor,
    grad: Tensor,
    lr: Any,
    l1: Any,
    l2: Any,
    lr_power: Any,
    *,
    use_locking: bool = False,
) -> Any:
    (weight, total, pull, slope), (rate, lasso, ridge, power) = (
        arrays_of_one_shape(var, accum, linear, grad),
        numbers(lr, l1, l2, lr_power),
    )
    before = total**-power
    after = update(accum, total + slope**2) ** -power
    pull = update(linear, pull + (slope - (after - before) / rate * weight))
    return update(var, np.where(abs(pull) > lasso, (lasso * np.sign(pull) - pull) / (after / rate + 2 * ridge), 0))


@primitive("LARSUpdate")
def lars_update(
    weight: Tensor,
    gradient: Tensor,
    norm_weight: Any,
    norm_gradient: Any,
    weight_decay: Any,
    learning_rate: Any,
    *,
    epsilon: float = 1e-5,
    hyperpara: float = 0.001,
    use_clip: bool = False,
) -> Any:
    """The gradient at the layer's own rate. The two norms are sums of squares."""
    values, slope = arrays_of_one_shape(weight, gradient)
    squares, slope_squares, decay, rate = numbers(norm_weight, norm_gradient, weight_decay, learning_rate)
    trust = hyperpara * squares**0.5 / (decay * squares**0.5 + slope_squares**0.5 + epsilon)
    if use_clip:
        trust = min(trust / rate, 1) if rate else 1
    return trust * (slope + decay * values)
