"""The dense layer, and the blocks that add a normalisation and an activation to it or to a convolution."""

from __future__ import annotations

from typing import Any

from ...core import V2_5, Primitive, Tensor, array, at_least, dtypes, export, ops, wrap
from ...core.arguments import typed, whole
from ...kernels import linalg
from ..common.initializers import Uniform
from . import weights
from .activations import LeakyReLU, get_activation
from .cell import Cell
from .convolution import Conv2d
from .normalization import BatchNorm1d, BatchNorm2d


def _activation(activation: Any) -> Any:
    return (
        get_activation(activation)
        if isinstance(activation, str)
        else typed("activation", activation, Cell, Primitive, type(None))
    )


@export("nn.layer.basic.check_dense_input_shape")
def check_dense_input_shape(x: tuple[int, ...], prim_name: str | None = None) -> None:
    if len(x) < (1 if at_least(V2_5) else 2):
        raise ValueError(f"the input of {prim_name or 'Dense'} has too few dimensions: its shape is {x}")


@export("nn.Dense")
class Dense(Cell):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bias: bool = True,
        activation: Any = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels = whole("in_channels", in_channels), whole("out_channels", out_channels)
        self.has_bias = typed("has_bias", has_bias, bool)
        self.weight = weights.weight(weight_init, (out_channels, in_channels), dtype)
        self.bias = weights.bias(bias_init, out_channels, self.weight, dtype) if has_bias else None
        self.reshape, self.shape_op = ops.Reshape(), ops.Shape()
        self.matmul, self.bias_add = ops.MatMul(transpose_b=True), ops.BiasAdd()
        self.activation = _activation(activation)
        self.activation_flag = activation is not None

    def construct(self, x: Tensor) -> Tensor:
        shape = self.shape_op(x)
        check_dense_input_shape(shape)
        rows = self.matmul(self.reshape(x, (-1, shape[-1])), self.weight)
        if self.has_bias:
            rows = self.bias_add(rows, self.bias)
        if self.activation_flag:
            rows = self.activation(rows)
        return self.reshape(rows, (*shape[:-1], rows.shape[-1]))

    def extend_repr(self) -> str:
        settings = [f"input_channels={self.in_channels}", f"output_channels={self.out_channels}"]
        return ", ".join(
            settings + [f"{name}={getattr(self, name)}" for name in ("has_bias", "activation") if getattr(self, name)]
        )


class _Fused(Cell):
    """A layer, then batch normalisation, then an activation."""

    _layer_name: str
    _kinds: tuple[Any, Any]  # of the layer, and of its normalisation

    def __init__(
        self,
        *,
        has_bn: bool,
        momentum: float,
        eps: float,
        activation: Any,
        alpha: float,
        after_fake: bool,
        **layer: Any,
    ) -> None:
        super().__init__()
        make_layer, make_norm = self._kinds
        setattr(self, self._layer_name, make_layer(**layer))
        self.has_bn, self.has_act, self.after_fake = typed("has_bn", has_bn, bool), activation is not None, after_fake
        if has_bn:
            self.batchnorm = make_norm(layer["out_channels"], eps, momentum)
        self.activation = LeakyReLU(alpha) if activation == "leakyrelu" else _activation(activation)

    def construct(self, x: Tensor) -> Tensor:
        x = getattr(self, self._layer_name)(x)
        x = self.batchnorm(x) if self.has_bn else x
        return self.activation(x) if self.has_act else x


@export("nn.Conv2dBnAct")
class Conv2dBnAct(_Fused):
    _layer_name, _kinds = "conv", (Conv2d, BatchNorm2d)


@export("nn.DenseBnAct")
class DenseBnAct(_Fused):
    _layer_name, _kinds = "dense", (Dense, BatchNorm1d)


@export("nn.BiDense")
class BiDense(Cell):
    def __init__(
        self,
        in1_channels: int,
        in2_channels: int,
        out_channels: int,
        weight_init: Any = None,
        bias_init: Any = None,
        has_bias: bool = True,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__()
        self.in1_channels, self.in2_channels = whole("in1_channels", in1_channels), whole("in2_channels", in2_channels)
        self.out_channels, self.has_bias = whole("out_channels", out_channels), typed("has_bias", has_bias, bool)
        weight_init, bias_init = (Uniform(in1_channels**-0.5) if x is None else x for x in (weight_init, bias_init))
        self.weight = weights.weight(weight_init, (out_channels, in1_channels, in2_channels), dtype)
        self.bias = weights.bias(bias_init, out_channels, self.weight, dtype) if has_bias else None

    def construct(self, input1: Tensor, input2: Tensor) -> Tensor:
        first, second = input1.reshape(-1, self.in1_channels), input2.reshape(-1, self.in2_channels)
        rows = wrap(linalg.einsum("ni,oij,nj->no", array(first), array(self.weight), array(second)))
        return (rows + self.bias if self.has_bias else rows).reshape(*input1.shape[:-1], -1)
