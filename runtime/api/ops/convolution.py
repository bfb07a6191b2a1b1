"""Convolution and bias operators."""

from __future__ import annotations

from typing import Any

from ...core import V2_0, Tensor, array, at_least, concrete, function, primitive
from ...core.arguments import channels_first, per_axis, typed, whole
from ...kernels import linalg
from ...kernels.arrays import anp, one_of, require_rank, require_same_dtype
from ...kernels.convolution import convolve, convolve_transposed
from ...kernels.normalization import per_channel
from ...kernels.windows import Window, place
from ...state import session


def _set_up(op: Any) -> None:
    """Strides and dilations are stored with a 1 each for the batch and channel axes, as MindSpore shows them."""
    rank = 3 if "3D" in op.name else 2
    op.kernel_size = per_axis("kernel_size", op.kernel_size, rank)
    for name in ("stride", "dilation"):
        value = getattr(op, name)
        spatial = value[2:] if isinstance(value, tuple) and len(value) == rank + 2 else value
        op.add_prim_attr(name, (1, 1, *per_axis(name, spatial, rank)))
    op.add_prim_attr("pad", per_axis("pad", op.pad, 2 * rank, least=0))
    op.padding = op.pad
    spelling = typed("pad_mode", op.pad_mode, str) if op.name == "Conv2D" else op.pad_mode.lower()
    if one_of("pad_mode", spelling, ("valid", "same", "pad")) != "pad" and any(op.pad):
        raise ValueError(f"for {op.name}, 'pad' must be zero unless 'pad_mode' is 'pad', but got {op.pad}")
    one_of("mode", op.mode, [3 if op.name.startswith("Depthwise") else 1])
    op.format = channels_first(getattr(op, "data_format", "NCHW"), "NCHW" if rank == 2 else "NCDHW")
    if op.name == "Conv3D" and not at_least(V2_0) and session().context.get("device_target", "CPU") == "CPU":
        one_of("group", op.group, [1])
    op.add_prim_attr("groups", whole("group", op.group))


def _window(op: Any, x: Tensor, weight: Tensor, extent: tuple[int, ...]) -> Window:
    require_same_dtype(op.name, array(x), array(weight))
    require_rank(op.name, x, len(op.kernel_size) + 2)
    if weight.shape[2:] != op.kernel_size and op.name not in ("Conv2DBackpropInput", "Conv2DTranspose"):
        raise ValueError(f"the weight of {op.name} has shape {weight.shape}, but 'kernel_size' is {op.kernel_size}")
    mode = op.pad_mode.lower()
    return place(extent, weight.shape[2:], op.stride[2:], op.dilation[2:], op.pad if mode == "pad" else mode)


@primitive("Conv2D", "Conv3D", setup=_set_up)
def convolution(
    x: Tensor,
    weight: Tensor,
    *,
    operator: Any,
    out_channel: int,
    kernel_size: Any,
    mode: int = 1,
    pad_mode: str = "valid",
    pad: Any = 0,
    stride: Any = 1,
    dilation: Any = 1,
    group: int = 1,
    data_format: str = "NCHW",
) -> Any:
    window = _window(operator, x, weight, x.shape[2:])
    if weight.shape[0] != out_channel:
        raise ValueError(f"the weight of {operator.name} has shape {weight.shape}, but 'out_channel' is {out_channel}")
    return convolve(array(x), array(weight), window, group)


@primitive("DepthwiseConv2dNative", setup=_set_up)
def depthwise_convolution(
    x: Tensor,
    weight: Tensor,
    *,
    operator: Any,
    channel_multiplier: int,
    kernel_size: Any,
    mode: int = 3,
    pad_mode: str = "valid",
    pad: Any = 0,
    stride: Any = 1,
    dilation: Any = 1,
    group: int = 1,
) -> Any:
    window = _window(operator, x, weight, x.shape[2:])
    if weight.shape[:2] != (1, x.shape[1]) or channel_multiplier != 1:
        raise ValueError(f"a depthwise weight must have shape (1, {x.shape[1]}, ...), but got {weight.shape}")
    return convolve(array(x), anp.swapaxes(array(weight), 0, 1), window, x.shape[1])


@primitive("Conv2DBackpropInput", "Conv2DTranspose", setup=_set_up)
def transposed_convolution(
    x: Tensor,
    weight: Tensor,
    input_size: Any,
    *,
    operator: Any,
    out_channel: int,
    kernel_size: Any,
    pad_mode: str = "valid",
    pad: Any = 0,
    mode: int = 1,
    stride: Any = 1,
    dilation: Any = 1,
    group: int = 1,
    data_format: str = "NCHW",
) -> Any:
    extent = tuple(concrete(input_size).tolist()[2:])
    return convolve_transposed(array(x), array(weight), _window(operator, x, weight, extent), extent, group)


def transposed_extent(op: Any, extent: tuple[int, ...]) -> tuple[int, ...]:
    """The smallest spatial size that the convolution `op` turns into `extent`; for "same", the largest."""
    if op.pad_mode.lower() == "same":
        return tuple(length * step for length, step in zip(extent, op.stride[2:]))
    reach = Window(op.kernel_size, op.stride[2:], op.dilation[2:], (), extent).reach
    return tuple(length - sum(op.pad[2 * axis : 2 * axis + 2]) for axis, length in enumerate(reach))


@primitive("Conv3DTranspose", setup=_set_up)
def transposed_convolution_3d(
    x: Tensor,
    weight: Tensor,
    *,
    operator: Any,
    in_channel: int,
    out_channel: int,
    kernel_size: Any,
    mode: int = 1,
    pad_mode: str = "valid",
    pad: Any = 0,
    stride: Any = 1,
    dilation: Any = 1,
    group: int = 1,
    output_padding: Any = 0,
    data_format: str = "NCDHW",
) -> Any:
    extra = per_axis("output_padding", output_padding, 3, least=0)
    if any(extra) and pad_mode.lower() != "pad":
        raise ValueError("'output_padding' must be zero unless 'pad_mode' is 'pad'")
    extent = tuple(length + more for length, more in zip(transposed_extent(operator, x.shape[2:]), extra))
    window = _window(operator, x, weight, extent)._replace(positions=x.shape[2:])
    return convolve_transposed(array(x), array(weight), window, extent, group)


@function("ops.bias_add")
@primitive("BiasAdd", setup=lambda op: one_of("data_format", op.data_format, ("NCHW", "NCDHW")))
def bias_add(x: Tensor, bias: Tensor, *, data_format: str = "NCHW") -> Any:
    require_same_dtype("BiasAdd", array(x), array(bias))
    return array(x) + per_channel(array(bias), array(x))


def _functional(rank: int) -> Any:
    def conv(
        x: Tensor,
        weight: Tensor,
        bias: Any = None,
        stride: Any = 1,
        pad_mode: str = "valid",
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Any:
        require_same_dtype("convolution", array(x), array(weight))
        if isinstance(padding, (tuple, list)) and len(padding) == rank and at_least(V2_0):
            padding = [amount for amount in padding for _ in range(2)]
        pads = per_axis("padding", padding, 2 * rank, least=0)
        if one_of("pad_mode", typed("pad_mode", pad_mode, str), ("valid", "same", "pad")) != "pad" and any(pads):
            raise ValueError(f"'padding' must be zero unless 'pad_mode' is 'pad', but got {padding}")
        steps = per_axis("stride", stride, rank), per_axis("dilation", dilation, rank)
        require_rank(f"conv{rank}d", x, rank + 2)
        window = place(x.shape[2:], weight.shape[2:], *steps, pads if pad_mode == "pad" else pad_mode)
        result = convolve(array(x), array(weight), window, groups)
        return result if bias is None else result + per_channel(array(bias), result)

    return conv


for _rank in (1, 2, 3):
    function(f"ops.conv{_rank}d")(_functional(_rank))


@function("ops.dense")
@primitive("Dense")
def dense(x: Tensor, weight: Tensor, bias: Any = None) -> Any:
    flat = linalg.matmul(
        anp.reshape(array(x), (-1, x.shape[-1])), anp.reshape(array(weight), (-1, weight.shape[-1])), transpose_y=True
    )
    result = anp.reshape(flat, x.shape[:-1] + weight.shape[:-1])
    return result if bias is None else result + array(bias)
