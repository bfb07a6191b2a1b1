"""The functions of `mint.nn.functional`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import NotImplementedInRuntime, Tensor, array, concrete, ops, wrap
from ...core.arguments import per_axis
from ...kernels import activations, indexing, losses, reductions
from ...kernels.arrays import Array, cast
from ...kernels.convolution import convolve_transposed
from ...kernels.elementwise import clip, where
from ...kernels.normalization import per_channel
from ...kernels.windows import Window, place
from ..ops.arguments import as_dtype
from ..ops.pooling import both_sides, padded_average_pool, padded_max_pool
from .functions import register


def _along(kernel: Callable[[Array, int], Array]) -> Callable[..., Array]:
    return lambda input, dim=None, dtype=None: kernel(as_dtype(array(input), dtype), -1 if dim is None else dim)


def _convolution(rank: int) -> Callable[..., Any]:
    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Any = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Any:
        if input.ndim == rank + 1:
            return conv(input[None], weight, bias, stride, padding, dilation, groups)[0]
        mode, padding = (padding, 0) if isinstance(padding, str) else ("pad", padding)
        return getattr(ops, f"conv{rank}d")(input, weight, bias, stride, mode, padding, dilation, groups)

    return conv


def _conv_transpose2d(
    input: Tensor, weight: Tensor, bias: Any, stride: Any, padding: Any, output_padding: Any, groups: int, dilation: Any
) -> Array:
    steps, pads = (per_axis("stride", stride, 2), per_axis("dilation", dilation, 2)), both_sides(padding, 2)
    reach = Window(weight.shape[2:], *steps, (), input.shape[2:]).reach
    extra = per_axis("output_padding", output_padding, 2, least=0)
    extent = tuple(reach[axis] - 2 * pads[2 * axis] + extra[axis] for axis in range(2))
    window = place(extent, weight.shape[2:], *steps, pads)._replace(positions=input.shape[2:])
    result = convolve_transposed(array(input), array(weight), window, extent, groups)
    return result if bias is None else result + per_channel(array(bias), result)


def _average_pool(rank: int) -> Callable[..., Array]:
    def pool(input: Tensor, kernel_size: Any, stride: Any = None, **settings: Any) -> Array:
        return padded_average_pool(rank)(input, kernel_size, stride or kernel_size, **settings)

    return pool


def _batch_norm(
    input: Tensor,
    running_mean: Any,
    running_var: Any,
    weight: Any,
    bias: Any,
    training: bool,
    momentum: float,
    eps: float,
) -> Any:
    def given_or(value: Any, number: int) -> Tensor:
        return wrap(np.full(input.shape[1], number, np.float32)) if value is None else value

    state = map(given_or, (running_mean, running_var, weight, bias), (0, 1, 1, 0))
    return ops.batch_norm(input, *state, training, momentum, eps)


def _embedding(input: Tensor, weight: Tensor, padding_idx: int | None = None) -> Array:
    """The row at `padding_idx` is read like any other, but gets no gradient."""
    rows = indexing.take(array(weight), array(input))
    if padding_idx is None:
        return rows
    return where((concrete(input) == padding_idx % len(weight))[..., None], concrete(wrap(rows)), rows)


def _one_hot(tensor: Tensor, num_classes: int = -1) -> Array:
    depth = int(concrete(tensor).max()) + 1 if num_classes == -1 else num_classes
    return indexing.one_hot(array(tensor), depth, np.int64(1), 0)


def _normalize(input: Tensor, p: float = 2.0, dim: int = 1, eps: float = 1e-12) -> Array:
    return array(input) / clip(reductions.vector_norm(array(input), p, dim, True), eps)


def _interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Any:
    if scale_factor is not None and size is None:
        scales = np.broadcast_to(scale_factor, input.ndim - 2) * input.shape[2:]
        if (scales % 1).any() and not recompute_scale_factor:
            raise NotImplementedInRuntime("mint's interpolate by a scale_factor that gives a fractional size")
        size, scale_factor = tuple(map(math.floor, scales)), None
    return ops.interpolate(input, size, scale_factor, mode, align_corners)


def _kl_div(input: Tensor, target: Tensor, reduction: str = "mean", log_target: bool = False) -> Array:
    loss = losses.kl_divergence(array(input), array(ops.exp(target) if log_target else target))
    if reduction == "batchmean":
        return cast(reductions.reduce_sum(loss) / len(loss), loss.dtype)
    return losses.reduce_loss(loss, reduction)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "elu": lambda input, alpha: activations.elu(array(input), alpha),
    "gelu": lambda input, approximate="none": ops.gelu(input, approximate=approximate),
    "glu": lambda input, dim: ops.glu(input, dim),
    "hardtanh": lambda input, min_val, max_val: ops.hardtanh(input, min_val, max_val),
    "leaky_relu": lambda input, negative_slope: ops.leaky_relu(input, negative_slope),
    "logsigmoid": lambda input: ops.logsigmoid(input),
    "mish": lambda input: ops.mish(input),
    "relu6": lambda input: ops.relu6(input),
    "selu": lambda input: ops.selu(input),
    "silu": lambda input: ops.silu(input),
    "softplus": lambda input, beta, threshold: ops.softplus(input, beta, threshold),
    "threshold": lambda input, threshold, value: ops.threshold(input, threshold, value),
    "softmax": _along(activations.softmax),
    "log_softmax": _along(activations.log_softmax),
    "dropout": lambda input, p, training: ops.dropout(input, p, training),
    "dropout2d": lambda input, p, training: ops.dropout2d(input, p, training),
    **{f"conv{rank}d": _convolution(rank) for rank in (1, 2, 3)},
    "conv_transpose2d": _conv_transpose2d,
    **{f"avg_pool{rank}d": _average_pool(rank) for rank in (1, 2, 3)},
    "max_pool2d": padded_max_pool(2),
    "adaptive_avg_pool1d": lambda input, output_size: ops.adaptive_avg_pool2d(
        input[..., None], (*per_axis("output_size", output_size, 1), 1)
    )[..., 0],
    "adaptive_avg_pool2d": lambda input, output_size: ops.adaptive_avg_pool2d(input, output_size),
    "adaptive_avg_pool3d": lambda input, output_size: ops.adaptive_avg_pool3d(input, output_size),
    "batch_norm": _batch_norm,
    "normalize": _normalize,
    "embedding": _embedding,
    "one_hot": _one_hot,
    "flatten": lambda input, start_dim, end_dim: input.flatten(start_dim=start_dim, end_dim=end_dim),
    "pad": lambda input, pad, mode, value: ops.pad(input, pad, mode, value if mode == "constant" else None),
    "pixel_shuffle": lambda input, upscale_factor: ops.pixel_shuffle(input, upscale_factor),
    "interpolate upsample": _interpolate,
    "mse_loss": lambda input, target, reduction: ops.mse_loss(input, target, reduction),
    "l1_loss": lambda input, target, reduction: ops.l1_loss(input, target, reduction),
    "smooth_l1_loss": lambda input, target, reduction, beta: ops.smooth_l1_loss(input, target, beta, reduction),
    "kl_div": _kl_div,
    "nll_loss": lambda input, target, weight, ignore_index, reduction: ops.nll_loss(
        input, target, weight, ignore_index, reduction
    ),
    "cross_entropy": lambda input, target, weight, ignore_index, reduction, label_smoothing: ops.cross_entropy(
        input, target, weight, ignore_index, reduction, label_smoothing
    ),
    "binary_cross_entropy": lambda input, target, weight, reduction: ops.binary_cross_entropy(
        input, target, weight, reduction
    ),
    "binary_cross_entropy_with_logits": lambda input, target, weight, reduction, pos_weight: (
        ops.binary_cross_entropy_with_logits(input, target, weight, pos_weight, reduction)
    ),
}
register(_FUNCTIONS, "mint.nn.functional")
register({"log_softmax": _along(activations.log_softmax)}, "mint.special")
