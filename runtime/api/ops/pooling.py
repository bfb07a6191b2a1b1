"""Pooling operators."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import V2_0, V2_7, Tensor, array, at_least, dtypes, function, ops, primitive
from ...core.arguments import channels_first, per_axis, typed
from ...kernels import pooling
from ...kernels.arrays import anp, one_of, require_rank
from ...kernels.windows import Window, place


def both_sides(padding: Any, rank: int) -> tuple[int, ...]:
    """Padding given once, per axis or per side, as one amount per side."""
    if isinstance(padding, (tuple, list)) and len(padding) in (1, rank):
        padding = [amount for amount in padding for _ in range(2)] * (rank // len(padding))
    return per_axis("padding", padding, 2 * rank, least=0)


def _set_up(op: Any) -> None:
    rank = 3 if "3D" in op.name else 2
    for name in ("kernel_size", "strides"):
        op.add_prim_attr(name, (1, 1, *per_axis(name, getattr(op, name), rank)))
    modes = ("VALID", "SAME", "PAD")[:rank]
    op.add_prim_attr("pad_mode", one_of("pad_mode", typed("pad_mode", op.pad_mode, str).upper(), modes))
    op.format = channels_first(op.data_format, "NCHW" if rank == 2 else "NCDHW")
    op.padding = both_sides(getattr(op, "pad_list", getattr(op, "pad", 0)), rank)
    if op.pad_mode != "PAD" and (any(op.padding) or (op.name == "MaxPool3D" and op.ceil_mode is not None)):
        raise ValueError(f"for {op.name}, padding and 'ceil_mode' need 'pad_mode' to be 'pad'")


def _window(op: Any, x: Tensor, ceil_mode: Any = False) -> Window:
    require_rank(op.name, x, len(op.kernel_size))
    padding = op.padding if op.pad_mode == "PAD" else op.pad_mode.lower()
    return place(
        x.shape[2:], op.kernel_size[2:], op.strides[2:], None, padding, bool(ceil_mode) and op.pad_mode == "PAD"
    )


@primitive("MaxPool", setup=_set_up)
def max_pool(
    x: Tensor,
    *,
    operator: Any,
    kernel_size: Any = 1,
    strides: Any = 1,
    pad_mode: str = "valid",
    data_format: str = "NCHW",
) -> Any:
    return pooling.max_pool(array(x), _window(operator, x))


@primitive("AvgPool", setup=_set_up)
def average_pool(
    x: Tensor,
    *,
    operator: Any,
    kernel_size: Any = 1,
    strides: Any = 1,
    pad_mode: str = "valid",
    data_format: str = "NCHW",
) -> Any:
    return pooling.average_pool(array(x), _window(operator, x))


@primitive("MaxPoolWithArgmax", setup=_set_up)
def max_pool_with_argmax(
    x: Tensor,
    *,
    operator: Any,
    kernel_size: Any = 1,
    strides: Any = 1,
    pad_mode: str = "valid",
    data_format: str = "NCHW",
) -> Any:
    """The indices count through all the channels of one sample."""
    values, places = pooling.max_pool_with_places(array(x), _window(operator, x))
    return values, (places + np.arange(x.shape[1]).reshape(-1, 1, 1) * x.shape[2] * x.shape[3]).astype(np.int32)


@primitive("MaxPool3D", setup=_set_up)
def max_pool_3d(
    x: Tensor,
    *,
    operator: Any,
    kernel_size: Any = 1,
    strides: Any = 1,
    pad_mode: str = "VALID",
    pad_list: Any = 0,
    ceil_mode: Any = None,
    data_format: str = "NCDHW",
) -> Any:
    return pooling.max_pool(array(x), _window(operator, x, ceil_mode))


@primitive("AvgPool3D", setup=_set_up)
def average_pool_3d(
    x: Tensor,
    *,
    operator: Any,
    kernel_size: Any = 1,
    strides: Any = 1,
    pad_mode: str = "valid",
    pad: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int = 0,
    data_format: str = "NCDHW",
) -> Any:
    window = _window(operator, x, ceil_mode)
    if count_include_pad and pad_mode == "SAME":
        divisor_override = divisor_override or math.prod(window.size)
    return pooling.average_pool(array(x), window, operator.padding if count_include_pad else None, divisor_override)


def padded_max_pool(rank: int) -> Any:
    def pool(
        x: Tensor,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        dilation: Any = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> Any:
        require_rank(f"max_pool{rank}d", x, rank + 2)
        size, pads = per_axis("kernel_size", kernel_size, rank), both_sides(padding, rank)
        steps = per_axis("stride", stride or size, rank), per_axis("dilation", dilation, rank)
        window = place(x.shape[2:], size, *steps, pads, ceil_mode)
        return (pooling.max_pool_with_places if return_indices else pooling.max_pool)(array(x), window)

    return pool


def padded_average_pool(rank: int) -> Any:
    def pool(
        x: Tensor,
        kernel_size: Any = 1,
        stride: Any = 1,
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: Any = 0,
    ) -> Any:
        require_rank(f"avg_pool{rank}d", x, rank + 2)
        pads = both_sides(padding, rank)
        window = place(
            x.shape[2:],
            per_axis("kernel_size", kernel_size, rank),
            per_axis("stride", stride, rank),
            None,
            pads,
            ceil_mode,
        )
        return pooling.average_pool(array(x), window, pads if count_include_pad else None, divisor_override or 0)

    return pool


def _counts(x: Tensor, output_size: Any, rank: int) -> tuple[int, ...]:
    require_rank("adaptive pooling", x, rank + 1, rank + 2)
    if isinstance(output_size, (tuple, list)) and len(output_size) == rank:
        output_size = [own if size is None else size for size, own in zip(output_size, x.shape[-rank:])]
    return per_axis("output_size", output_size, rank)


def _adaptive_average_pool(rank: int) -> None:
    @function(f"ops.adaptive_avg_pool{rank}d")
    @primitive(f"AdaptiveAvgPool{rank}D")
    def pool(x: Tensor, *, output_size: Any) -> Any:
        return pooling.adaptive_average_pool(array(x), _counts(x, output_size, rank))


def adaptive_max_pool(rank: int) -> Any:
    def pool(x: Tensor, output_size: Any, return_indices: bool = False) -> Any:
        counts = _counts(x, output_size, rank)
        results = pooling.adaptive_max_pool(anp.reshape(array(x), (1, -1, *x.shape[-rank:])), counts)
        values, places = (anp.reshape(result, x.shape[:-rank] + counts) for result in results)
        return (values, places.astype(np.int32 if rank == 3 else np.int64)) if return_indices else values

    return pool


def _evenly_dividing(reduce: Any) -> Any:
    def pool(x: Tensor, output_size: int) -> Any:
        require_rank("adaptive pooling", x, 3)
        if x.shape[2] % _counts(x, output_size, 1)[0]:
            raise ValueError(
                f"'output_size' must divide the input's last dimension, {x.shape[2]}, but got {output_size}"
            )
        if x.dtype not in (dtypes.float16, dtypes.float32):
            raise TypeError(f"adaptive pooling takes float16 or float32, but got {x.dtype}")
        size = (x.shape[2] // output_size,)
        return reduce(array(x), place(x.shape[2:], size, size))

    return pool


for _rank in (2, 3):
    function(f"ops.max_pool{_rank}d")(padded_max_pool(_rank))
    function(f"ops.adaptive_max_pool{_rank}d")(adaptive_max_pool(_rank))
    _adaptive_average_pool(_rank)
for _rank in (1, 2, 3):
    function(f"ops.avg_pool{_rank}d", since=V2_0)(padded_average_pool(_rank))
function("ops.adaptive_avg_pool1d")(_evenly_dividing(pooling.average_pool))
function("ops.adaptive_max_pool1d")(_evenly_dividing(pooling.max_pool))


@function("ops.avg_pool2d", before=V2_0)
def avg_pool2d_by_mode(
    x: Tensor, kernel_size: Any = 1, strides: Any = 1, pad_mode: str = "valid", data_format: str = "NCHW"
) -> Any:
    return ops.AvgPool(kernel_size, strides, pad_mode, data_format)(x)


@primitive("AdaptiveMaxPool2D")
def _adaptive_max_pool(x: Tensor, *, output_size: Any, return_indices: bool = True) -> Any:
    """From 2.0 on there is no `return_indices`, and the indices always come too."""
    if at_least(V2_7) and isinstance(output_size, int):
        raise TypeError("the output_size of AdaptiveMaxPool2D must be a tuple or a list")
    return adaptive_max_pool(2)(x, output_size, return_indices)
