"""Normalisation operators."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_3, V2_5, Tensor, array, at_least, concrete, function, ops, primitive, store, wrap
from ...core.arguments import channels_first, typed
from ...kernels import normalization as kernels
from ...kernels.arrays import anp, cast, one_axis, one_of, plain, require_rank
from ..common.parameter import uncast


def _set_up_batch_norm(op: Any) -> None:
    valid = 0 < typed("epsilon", op.epsilon, float) <= 1 and 0 <= typed("momentum", op.momentum, float) <= 1
    if not valid and not at_least(V2_5):
        raise ValueError(f"'epsilon' and 'momentum' must lie between 0 and 1, but got {op.epsilon} and {op.momentum}")
    op.format = channels_first(op.data_format)


def _track(moving: Tensor, current: Any, momentum: float) -> None:
    store(moving, (1 - momentum) * concrete(moving) + momentum * plain(current))


@primitive("BatchNorm", setup=_set_up_batch_norm)
def batch_norm_operator(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    is_training: bool = False,
    epsilon: float = 1e-5,
    momentum: float = 0.1,
    data_format: str = "NCHW",
) -> Any:
    """Of the five results only the first, and in training the last two, have a meaning on real MindSpore."""
    statistics = array(mean), array(variance)
    if is_training:
        scale, bias, mean, variance = map(uncast, (scale, bias, mean, variance))  # `to_float` spares these
        statistics = tuple(map(anp.ravel, kernels.moments(array(x), (0, *range(2, x.ndim)))))
    y = kernels.batch_norm(array(x), statistics[0], statistics[1], array(scale), array(bias), epsilon)
    if is_training:
        count = x.size // x.shape[1]
        correction = count / (count - 1) if at_least(V2_5) and count > 1 else 1  # earlier, the variance is biased
        _track(mean, statistics[0], momentum)
        _track(variance, statistics[1] * correction, momentum)
    return y, array(scale), array(bias), *statistics


def _set_up_format(op: Any) -> None:
    op.format = channels_first(op.data_format)


@primitive("BNTrainingReduce", before=V2_3, setup=_set_up_format)
@primitive("deprecated.BNTrainingReduce", since=V2_3, setup=_set_up_format)
def channel_sums(x: Tensor, *, data_format: str = "NCHW") -> Any:
    require_rank("BNTrainingReduce", x, 4)
    values = cast(array(x), np.float32)
    return anp.sum(values, axis=(0, 2, 3)), anp.sum(values * values, axis=(0, 2, 3))


@primitive("BNTrainingUpdate", before=V2_3, setup=_set_up_format)
@primitive("deprecated.BNTrainingUpdate", since=V2_3, setup=_set_up_format)
def batch_norm_from_sums(
    x: Tensor,
    total: Tensor,
    square_sum: Tensor,
    scale: Tensor,
    b: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    isRef: bool = True,
    epsilon: float = 1e-5,
    factor: float = 0.1,
    data_format: str = "NCHW",
) -> Any:
    """Only Ascend has a kernel. There the moving variance is unbiased, and the batch's own is not."""
    require_rank("BNTrainingUpdate", x, 4)
    count = x.size // x.shape[1]
    centre = array(total) / count
    spread = array(square_sum) / count - centre * centre
    _track(mean, centre, factor)
    _track(variance, spread * (count / (count - 1) if count > 1 else 0), factor)
    y = kernels.batch_norm(array(x), centre, spread, array(scale), array(b), epsilon)
    return y, concrete(mean), concrete(variance), centre, spread


@function("ops.batch_norm")
def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor,
    bias: Tensor,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Any:
    return ops.BatchNorm(training, eps, momentum)(x, weight, bias, running_mean, running_var)[0]


@primitive("InstanceNorm")
def instance_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.1,
) -> Any:
    """Always uses each sample's own statistics. The moving ones are kept, but never read."""
    means, variances = kernels.moments(array(x), tuple(range(2, x.ndim)))
    count = x.size // means.size
    _track(mean, plain(means).mean(axis=0).ravel(), momentum)
    _track(variance, plain(variances).mean(axis=0).ravel() * count / max(1, count - 1), momentum)
    y = kernels.group_norm(array(x), x.shape[1], array(scale), array(bias), epsilon)
    return y, anp.ravel(means), anp.ravel(variances)


@primitive("LayerNorm", setup=lambda op: typed("epsilon", op.epsilon, float))
def layer_norm_operator(
    x: Tensor,
    gamma: Tensor,
    beta: Tensor,
    *,
    begin_norm_axis: int = 1,
    begin_params_axis: int = 1,
    epsilon: float = 1e-7,
) -> Any:
    expected = x.shape[one_axis(begin_params_axis, x.ndim) :]
    if gamma.shape != expected or beta.shape != expected:
        raise ValueError(
            f"for an input of shape {x.shape}, gamma and beta need shape {expected}, but got {gamma.shape}"
        )
    mean, variance = kernels.moments(array(x), tuple(range(one_axis(begin_norm_axis, x.ndim), x.ndim)))
    return kernels.normalize(array(x), mean, variance, array(gamma), array(beta), epsilon), mean, variance


def _affine(weight: Any, bias: Any, shape: Any) -> tuple[Any, Any]:
    return np.ones(shape) if weight is None else array(weight), np.zeros(shape) if bias is None else array(bias)


@function("ops.layer_norm")
def layer_norm(x: Tensor, normalized_shape: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5) -> Any:
    gamma, beta = wrap(_affine(weight, bias, normalized_shape))
    first = -gamma.ndim
    return layer_norm_operator(x, gamma, beta, begin_norm_axis=first, begin_params_axis=first, epsilon=eps)[0]


@function("ops.group_norm")
def group_norm(x: Tensor, num_groups: int, weight: Any = None, bias: Any = None, eps: float = 1e-5) -> Any:
    if x.ndim < 2 or x.shape[1] % num_groups:
        raise ValueError(f"{num_groups} groups do not divide the channels of an input of shape {x.shape}")
    return kernels.group_norm(array(x), num_groups, *_affine(weight, bias, x.shape[1]), eps)


@function("ops.lrn")
@primitive("LRN")
def local_response_norm(
    x: Tensor,
    *,
    depth_radius: int = 5,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
    norm_region: str = "ACROSS_CHANNELS",
) -> Any:
    one_of("norm_region", norm_region, ["ACROSS_CHANNELS"])
    require_rank("LRN", x, 4)
    return kernels.local_response_norm(array(x), depth_radius, bias, alpha, beta)
