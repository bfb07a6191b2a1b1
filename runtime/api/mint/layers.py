"""The layers of `mint.nn`. Most of them only keep their arguments, and pass them to a function."""

from __future__ import annotations

from typing import Any

from ...core import NotImplementedInRuntime, Tensor, dtypes, export, ops
from ...core.arguments import per_axis
from ...core.registry import Namespace
from ..common.initializers import Normal, initializer
from ..common.parameter import Parameter
from ..nn import weights
from ..nn.cell import Cell

_functional = Namespace("mint.nn.functional")
_FUNCTIONS = {
    "ELU": "elu",
    "GELU": "gelu",
    "GLU": "glu",
    "Hardtanh": "hardtanh",
    "LogSigmoid": "logsigmoid",
    "ReLU6": "relu6",
    "SiLU": "silu",
    "Softmax": "softmax",
    "LogSoftmax": "log_softmax",
    "Threshold": "threshold",
    "Flatten": "flatten",
    "PixelShuffle": "pixel_shuffle",
    "Upsample": "interpolate",
    "MaxPool2d": "max_pool2d",
    **{f"AvgPool{rank}d": f"avg_pool{rank}d" for rank in (1, 2, 3)},
    **{f"AdaptiveAvgPool{rank}d": f"adaptive_avg_pool{rank}d" for rank in (1, 2, 3)},
    "MSELoss": "mse_loss",
    "L1Loss": "l1_loss",
    "SmoothL1Loss": "smooth_l1_loss",
    "KLDivLoss": "kl_div",
    "NLLLoss": "nll_loss",
    "CrossEntropyLoss": "cross_entropy",
    "BCELoss": "binary_cross_entropy",
    "BCEWithLogitsLoss": "binary_cross_entropy_with_logits",
}
_PADDING_MODES = {"Zero": "constant", "Constant": "constant", "Reflection": "reflect", "Replication": "replicate"}


class _Layer(Cell):
    """Keeps the constructor's arguments as attributes."""

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        vars(self).update(settings, _setting_names=tuple(settings))

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._setting_names}


def _register(name: str, base: type = _Layer, **members: Any) -> None:
    export(f"mint.nn.{name}")(type(name, (base,), members))


def _calling(function: str) -> Any:
    return lambda self, *inputs: getattr(_functional, function)(*inputs, **self._settings())


def _dropping(function: str) -> Any:
    return lambda self, input: getattr(_functional, function)(input, training=self.training, **self._settings())


def _padding(mode: str, rank: int) -> Any:
    def construct(self: _Layer, input: Tensor) -> Tensor:
        sides = (self.padding,) * 2 * rank if isinstance(self.padding, int) else self.padding
        return _functional.pad(input, sides, mode, self._settings().get("value"))

    return construct


for _name, _function in _FUNCTIONS.items():
    _register(_name, construct=_calling(_function))
for _name, _function in {"Sigmoid": "sigmoid", "Tanh": "tanh", "Mish": "mish", "SELU": "selu"}.items():
    _register(_name, construct=lambda self, input, function=_function: getattr(ops, function)(input))
for _name in ("Dropout", "Dropout2d"):
    _register(_name, construct=_dropping(_name.lower()))
for _name, _mode in _PADDING_MODES.items():
    for _rank in (1, 2, 3):
        _register(f"{_name}Pad{_rank}d", construct=_padding(_mode, _rank))


def _filled(init: Any, shape: Any, dtype: Any, name: str, requires_grad: bool = True) -> Parameter:
    return Parameter(initializer(init, shape, dtype or dtypes.float32), name, requires_grad)


@export("mint.nn.Linear")
class Linear(Cell):
    def __init__(
        self, in_features: int, out_features: int, bias: bool, weight_init: Any, bias_init: Any, dtype: Any
    ) -> None:
        super().__init__()
        self.in_features, self.out_features, self.has_bias = in_features, out_features, bias
        self.weight = weights.weight(weight_init, (out_features, in_features), dtype or dtypes.float32)
        self.bias = weights.bias(bias_init, out_features, self.weight, self.weight.dtype) if bias else None

    def construct(self, x: Tensor) -> Tensor:
        return ops.dense(x, self.weight, self.bias)


class _Convolution(_Layer):
    _function: str
    _rank: int

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        bias: bool,
        padding_mode: str,
        dtype: Any,
        **geometry: Any,
    ) -> None:
        super().__init__(**geometry)
        if padding_mode != "zeros":
            raise NotImplementedInRuntime(f"a convolution of mint with padding_mode={padding_mode!r}")
        self.in_channels, self.out_channels = in_channels, out_channels
        self.kernel_size = per_axis("kernel_size", kernel_size, self._rank)
        first, second = (in_channels, out_channels) if "transpose" in self._function else (out_channels, in_channels)
        self.weight = weights.weight(None, (first, second // self.groups, *self.kernel_size), dtype or dtypes.float32)
        self.bias = weights.bias(None, out_channels, self.weight, self.weight.dtype) if bias else None

    def construct(self, input: Tensor) -> Tensor:
        return getattr(_functional, self._function)(input, self.weight, self.bias, **self._settings())


class _BatchNorm(_Layer):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        size, dtype, tracked = self.num_features, self.dtype, self.track_running_stats
        self.weight = _filled("ones", size, dtype, "weight") if self.affine else None
        self.bias = _filled("zeros", size, dtype, "bias") if self.affine else None
        self.running_mean = _filled("zeros", size, dtype, "running_mean", False) if tracked else None
        self.running_var = _filled("ones", size, dtype, "running_var", False) if tracked else None
        self.num_batches_tracked = _filled("zeros", (), dtypes.int64, "num_batches_tracked", False) if tracked else None

    def construct(self, input: Tensor) -> Tensor:
        momentum = self.momentum
        if self.training and self.track_running_stats and self.num_batches_tracked is not None:
            ops.assign_add(self.num_batches_tracked, 1)
            momentum = 1 / int(self.num_batches_tracked) if momentum is None else momentum
        from_batch = self.training or not self.track_running_stats
        state = self.running_mean, self.running_var, self.weight, self.bias
        return _functional.batch_norm(input, *state, from_batch, momentum or 0.0, self.eps)


for _rank in (1, 2, 3):
    _register(f"Conv{_rank}d", _Convolution, _function=f"conv{_rank}d", _rank=_rank)
    _register(f"BatchNorm{_rank}d", _BatchNorm)
_register("ConvTranspose2d", _Convolution, _function="conv_transpose2d", _rank=2)


@export("mint.nn.LayerNorm")
class LayerNorm(Cell):
    def __init__(self, normalized_shape: Any, eps: float, elementwise_affine: bool, bias: bool, dtype: Any) -> None:
        super().__init__()
        shape = (normalized_shape,) if isinstance(normalized_shape, int) else tuple(normalized_shape)
        self.normalized_shape, self.eps, self.elementwise_affine = shape, eps, elementwise_affine
        self.weight = _filled("ones", shape, dtype, "weight") if elementwise_affine else None
        self.bias = _filled("zeros", shape, dtype, "bias") if elementwise_affine and bias else None

    def construct(self, input: Tensor) -> Tensor:
        return ops.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


@export("mint.nn.GroupNorm")
class GroupNorm(_Layer):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.weight = _filled("ones", self.num_channels, self.dtype, "weight", self.affine)
        self.bias = _filled("zeros", self.num_channels, self.dtype, "bias", self.affine)

    def construct(self, input: Tensor) -> Tensor:
        return ops.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)


@export("mint.nn.Embedding")
class Embedding(Cell):
    def __init__(
        self, num_embeddings: int, embedding_dim: int, padding_idx: Any, _weight: Any, _freeze: bool, dtype: Any
    ) -> None:
        super().__init__()
        self.num_embeddings, self.embedding_dim, self.padding_idx = num_embeddings, embedding_dim, padding_idx
        table = Normal(1, 0) if _weight is None else _weight
        self.weight = _filled(table, (num_embeddings, embedding_dim), dtype, "weight", not _freeze)
        if _weight is None and padding_idx is not None:
            self.weight[padding_idx] = 0

    def construct(self, input: Tensor) -> Tensor:
        return _functional.embedding(input, self.weight, self.padding_idx)


@export("mint.nn.PReLU")
class PReLU(Cell):
    def __init__(self, num_parameters: int, init: float, dtype: Any) -> None:
        super().__init__()
        self.weight = _filled(init, num_parameters, dtype, "weight")

    def construct(self, input: Tensor) -> Tensor:
        return ops.prelu(input, self.weight)
