"""Convolution layers. As in MindSpore, a one-dimensional layer holds a two-dimensional weight of height 1."""

from __future__ import annotations

from typing import Any

from ...core import V2_5, Tensor, array, at_least, dtypes, export, ops, wrap
from ...core.arguments import channels_first, per_axis, typed, whole
from ...kernels import shapes
from ...kernels.arrays import require_rank
from ..ops.convolution import transposed_extent
from . import weights
from .cell import Cell


class _Convolution(Cell):
    def _create(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: tuple[int, ...],
        stride: tuple[int, ...],
        pad_mode: str,
        padding: Any,
        dilation: tuple[int, ...],
        group: int,
        has_bias: bool,
        weight_init: Any,
        bias_init: Any,
        data_format: str = "NCHW",
        transposed: bool = False,
        dtype: Any = dtypes.float32,
    ) -> None:
        Cell.__init__(self)
        self.in_channels, self.out_channels = whole("in_channels", in_channels), whole("out_channels", out_channels)
        self.kernel_size, self.stride, self.dilation = kernel_size, stride, dilation
        self.pad_mode, self.padding = pad_mode, typed("padding", padding, int, tuple)
        self.group, self.has_bias = whole("group", group), typed("has_bias", has_bias, bool)
        self.weight_init, self.bias_init = weights.or_default(weight_init), bias_init
        self.data_format = channels_first(data_format, "NCDHW" if len(kernel_size) == 3 else "NCHW")
        if in_channels % group or out_channels % group:
            raise ValueError(f"'group', {group}, must divide both channel counts, {in_channels} and {out_channels}")
        first, second = (in_channels, out_channels) if transposed else (out_channels, in_channels)
        self.weight = weights.weight(weight_init, (first, second // group, *kernel_size), dtype)
        self.bias = weights.bias(bias_init, out_channels, self.weight, dtype) if has_bias else None
        self.bias_add = ops.BiasAdd()

    def _attributes(self) -> dict[str, Any]:
        shared = {name: getattr(self, name) for name in ("kernel_size", "pad_mode", "stride", "dilation", "group")}
        return {**shared, "pad": self.padding}

    def _with_bias(self, output: Tensor) -> Tensor:
        return self.bias_add(output, self.bias) if self.has_bias else output

    def extend_repr(self) -> str:
        names = "kernel_size stride pad_mode padding dilation group has_bias weight_init bias_init".split()
        settings = "".join(f"{name}={getattr(self, name)}, " for name in names)
        channels = f"input_channels={self.in_channels}, output_channels={self.out_channels}"
        return f"{channels}, {settings}format={self.data_format}"


@export("nn.layer.conv._Conv")
class _Conv(_Convolution):
    """Private to MindSpore, but a base that users' own layers build on."""

    __init__: Any = _Convolution._create


class _Layer(_Conv):
    _rank: int
    _transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        pad_mode: str = "same",
        padding: Any = 0,
        dilation: Any = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        data_format: str | None = None,
        output_padding: Any = 0,
        dtype: Any = dtypes.float32,
    ) -> None:
        named = {"kernel_size": kernel_size, "stride": stride, "dilation": dilation}
        kernel_size, stride, dilation = (self._sizes(name, value) for name, value in named.items())
        if self._rank == 1:
            padding = (0, 0, *per_axis("padding", typed("padding", padding, int), 2, least=0))
            if isinstance(weight_init, Tensor):
                require_rank(type(self).__name__, weight_init, 3)
                weight_init = wrap(array(weight_init)[:, :, None])
        layout = data_format or ("NCDHW" if self._rank == 3 else "NCHW")
        geometry = (kernel_size, stride, pad_mode, padding, dilation, group)
        self._create(
            in_channels, out_channels, *geometry, has_bias, weight_init, bias_init, layout, self._transposed, dtype
        )
        self.output_padding = output_padding
        self._add_operator()
        if self._rank == 1:
            self.squeeze = ops.Squeeze(2)

    def _sizes(self, name: str, value: Any) -> tuple[int, ...]:
        if self._rank == 1:
            return (1, whole(name, value))
        if self._rank == 2 and isinstance(value, tuple) and len(value) != 2:
            raise TypeError(f"'{name}' must be an integer or a pair of them, but got {value}")
        return per_axis(name, typed(name, value, int, tuple), self._rank)

    def _add_operator(self) -> None:
        self.conv2d = ops.Conv2D(self.out_channels, **self._attributes())

    def _convolve(self, x: Tensor) -> Tensor:
        return self._with_bias(self.conv2d(x, self.weight))

    def construct(self, x: Tensor) -> Tensor:
        if self._rank != 1:
            return self._convolve(x)
        require_rank(self.cls_name, x, 3)
        return self._convolve(x[:, :, None])[:, :, 0]


class _TransposedLayer(_Layer):
    _transposed = True

    def _add_operator(self) -> None:
        self.conv2d_transpose = ops.Conv2DTranspose(self.in_channels, **self._attributes())
        self.is_valid, self.is_same, self.is_pad = (self.pad_mode == mode for mode in ("valid", "same", "pad"))
        self.padding_top, self.padding_bottom, self.padding_left, self.padding_right = self.conv2d_transpose.pad

    def _convolve(self, x: Tensor) -> Tensor:
        require_rank(self.cls_name, x, 4)
        extent = transposed_extent(self.conv2d_transpose, x.shape[2:])
        if self.pad_mode == "valid":  # never less than "same" gives
            extent = tuple(max(size, length * step) for size, length, step in zip(extent, x.shape[2:], self.stride))
        output = self._with_bias(self.conv2d_transpose(x, self.weight, (x.shape[0], self.out_channels, *extent)))
        if self.output_padding == 0 or (self.has_bias and not at_least(V2_5)):  # with a bias, 2.0 ignores it
            return output
        extra = per_axis("output_padding", self.output_padding, 2, least=0)
        limits = map(max, self.stride, self.dilation)
        if any(more >= limit for more, limit in zip(extra, limits)) or (any(extra) and self.pad_mode != "pad"):
            raise ValueError("'output_padding' needs pad_mode='pad', and must be less than the stride or the dilation")
        return wrap(shapes.pad(array(output), [(0, 0), (0, 0), (0, extra[0]), (0, extra[1])]))


@export("nn.Conv1d")
class Conv1d(_Layer):
    _rank = 1


@export("nn.Conv2d")
class Conv2d(_Layer):
    _rank = 2


@export("nn.Conv3d")
class Conv3d(_Layer):
    _rank = 3

    def _add_operator(self) -> None:
        self.conv3d = ops.Conv3D(self.out_channels, **self._attributes())

    def _convolve(self, x: Tensor) -> Tensor:
        return self._with_bias(self.conv3d(x, self.weight))


@export("nn.Conv1dTranspose")
class Conv1dTranspose(_TransposedLayer):
    _rank = 1


@export("nn.Conv2dTranspose")
class Conv2dTranspose(_TransposedLayer):
    _rank = 2


@export("nn.Conv3dTranspose")
class Conv3dTranspose(_TransposedLayer):
    _rank = 3

    def _add_operator(self) -> None:
        channels = self.in_channels, self.out_channels
        self.conv3d_transpose = ops.Conv3DTranspose(*channels, output_padding=self.output_padding, **self._attributes())

    def _convolve(self, x: Tensor) -> Tensor:
        return self._with_bias(self.conv3d_transpose(x, self.weight))
