"""Layers whose weights or results are fake-quantised. A layer's own `quant_dtype` is that of its activations only."""

from __future__ import annotations

from typing import Any

from ...core import Tensor, array, dtypes, export, ops, store
from ...core.arguments import per_axis, typed
from ...core.registry import Namespace
from ..common.context import get_context
from ..common.initializers import initializer
from ..common.parameter import Parameter
from ..nn.cell import Cell
from ..nn.convolution import _Convolution
from ..nn.dense import Dense
from ..nn.normalization import BatchNorm2d
from .observers import DEFAULT_CONFIG, LEARNED, QuantDtype

_nn = Namespace("nn")
CONVOLUTION = "in_channels out_channels kernel_size stride pad_mode padding dilation group has_bias".split()


def settings_of(conv: Any, *others: str) -> dict[str, Any]:
    return {name: getattr(conv, name) for name in (*CONVOLUTION, *others)}


class _Quantised(_Convolution):
    def __init__(self, quant_config: Any = DEFAULT_CONFIG, quant_dtype: Any = None, **layer: Any) -> None:
        self._create(
            **{**layer, **{key: per_axis(key, layer[key], 2) for key in ("kernel_size", "stride", "dilation")}}
        )
        self.conv = ops.Conv2D(self.out_channels, **self._attributes())
        self.fake_quant_weight = quant_config.weight(channel_axis=0, num_channels=self.out_channels)

    def construct(self, x: Tensor) -> Tensor:
        return self._with_bias(self.conv(x, self.fake_quant_weight(self.weight)))


@export("nn.Conv2dQuant")
class Conv2dQuant(_Quantised):
    @classmethod
    def from_float(cls, conv: Any, quant_config: Any) -> Any:
        return cls(**settings_of(conv, "weight_init", "bias_init"), quant_config=quant_config)


class _WithNorm(_Quantised):
    @classmethod
    def from_float(cls, convbn: Any, quant_config: Any, extra_args: dict[str, Any] | None = None) -> Any:
        settings = settings_of(convbn.conv, "weight_init", "bias_init")
        if convbn.has_bn:
            norm = convbn.batchnorm
            settings.update(eps=norm.eps, momentum=norm.momentum)
            if issubclass(cls, _Folded):
                settings.update(beta_init=norm.beta_init, gamma_init=norm.gamma_init)
                settings.update(mean_init=norm.moving_mean_init, var_init=norm.moving_var_init)
        return cls(**{**settings, **(extra_args or {})}, quant_config=quant_config)


@export("nn.Conv2dBnWithoutFoldQuant")
class Conv2dBnWithoutFoldQuant(_WithNorm):
    def __init__(self, eps: float, momentum: float, **layer: Any) -> None:
        super().__init__(**layer)
        self._params.move_to_end("weight")
        self.batchnorm = BatchNorm2d(self.out_channels, eps, momentum)

    def construct(self, x: Tensor) -> Tensor:
        return self.batchnorm(super().construct(x))


def _by_channel(values: Tensor) -> Tensor:
    return values.reshape(1, -1, 1, 1)


class _Folded(_WithNorm):
    """The weights are quantised as they will be deployed: times the scale of the batch normalisation."""

    def __init__(self, eps: float, momentum: float, fake: bool, freeze_bn: Any = False, **layer: Any) -> None:
        starts = [layer.pop(f"{name}_init") for name in ("gamma", "beta", "mean", "var")]
        super().__init__(**layer)
        self.eps, self.fake, self.freeze_bn = eps, typed("fake", fake, bool), freeze_bn
        for name, start in zip(("gamma", "beta", "moving_mean", "moving_variance"), starts):
            setattr(self, name, Parameter(initializer(start, self.out_channels), name, "moving" not in name))
        self.bn_train, self.bn_infer = ops.BatchNorm(True, eps, 1 - momentum), ops.BatchNorm(False, eps)
        self._share = 1 - momentum

    def scale(self) -> Tensor:
        return self.gamma / ops.Sqrt()(self.moving_variance + self.eps)

    def _folded(self, x: Tensor, scale: Tensor) -> Tensor:
        weight = self.weight * scale.reshape(-1, 1, 1, 1)
        return self.conv(x, self.fake_quant_weight(weight) if self.fake else weight)

    def _frozen(self, folded: Tensor, scale: Tensor) -> Tensor:
        return folded + _by_channel(self.beta - scale * self.moving_mean)


@export("nn.Conv2dBnFoldQuantOneConv")
class Conv2dBnFoldQuantOneConv(_Folded):
    def construct(self, x: Tensor) -> Tensor:
        """MindSpore never adds the bias here."""
        scale = self.scale()
        folded, state = self._folded(x, scale), (self.gamma, self.beta, self.moving_mean, self.moving_variance)
        if self.freeze_bn:
            return self._frozen(folded, scale)
        return (self.bn_train if self.training else self.bn_infer)(folded / _by_channel(scale), *state)[0]


@export("nn.Conv2dBnFoldQuant")
class Conv2dBnFoldQuant(_Folded):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.step = Parameter(Tensor([0], dtypes.int32), "step", False)

    def construct(self, x: Tensor) -> Tensor:
        """A second, unquantised convolution gives the statistics. Only on a GPU do they freeze."""
        scale, deviation = self.scale(), ops.Sqrt()(self.moving_variance + self.eps)
        folded = self._with_bias(self._folded(x, scale))
        frozen = int(self.step) >= self.freeze_bn and get_context("device_target") != "Ascend"
        self.step.set_data(self.step + int(self.training))
        if frozen or not self.training:
            return self._frozen(folded, scale)
        exact = self._with_bias(self.conv(x, self.weight))
        mean, variance = _nn.Moments((0, 2, 3))(exact)
        count = exact.size // self.out_channels
        for moving, now in ((self.moving_mean, mean), (self.moving_variance, variance * count / max(count - 1, 1))):
            store(moving, array(moving + self._share * (now - moving)))
        spread = ops.Sqrt()(variance + self.eps)
        return folded * _by_channel(deviation / spread) + _by_channel(self.beta - self.gamma * mean / spread)


@export("nn.DenseQuant")
class DenseQuant(Cell):
    def __init__(self, quant_config: Any = DEFAULT_CONFIG, quant_dtype: Any = None, **layer: Any) -> None:
        super().__init__()
        plain = Dense(**layer)
        for name in "in_channels out_channels has_bias weight bias matmul bias_add activation activation_flag".split():
            setattr(self, name, getattr(plain, name))
        self.fake_quant_weight = quant_config.weight(channel_axis=0, num_channels=self.out_channels)

    @classmethod
    def from_float(cls, dense: Any, quant_config: Any) -> Any:
        names = {"weight_init": dense.weight, "bias_init": dense.bias, "activation": dense.activation}
        sizes = {name: getattr(dense, name) for name in ("in_channels", "out_channels", "has_bias")}
        return cls(quant_config=quant_config, **sizes, **names)

    def construct(self, x: Tensor) -> Tensor:
        rows = self.matmul(x, self.fake_quant_weight(self.weight))
        rows = self.bias_add(rows, self.bias) if self.has_bias else rows
        return self.activation(rows) if self.activation_flag else rows


@export("nn.ActQuant")
class ActQuant(Cell):
    def __init__(
        self,
        activation: Cell,
        fake_before: bool,
        quant_config: Any = DEFAULT_CONFIG,
        quant_dtype: Any = QuantDtype.INT8,
        **averaging: Any,
    ) -> None:
        super().__init__()
        if not isinstance(activation, Cell):
            raise ValueError(f"'activation' must be a Cell, but got {activation!r}")
        self.act, self.fake_before = activation, typed("fake_before", fake_before, bool)
        settings, preset = (
            {"min_init": -6, "max_init": 6, "quant_dtype": quant_dtype, **averaging},
            quant_config.activation,
        )
        if fake_before:
            self.fake_quant_act_before = preset(**settings)
        self.neg_trunc = preset.p.keywords.get("mode") == LEARNED and type(activation) in (_nn.ReLU, _nn.ReLU6)
        self.narrow_range = not self.neg_trunc and preset.p.keywords.get("narrow_range", False)
        self.fake_quant_act = preset(**settings, neg_trunc=self.neg_trunc, narrow_range=self.narrow_range)

    def get_origin(self) -> Cell:
        return self.act

    def construct(self, x: Tensor) -> Tensor:
        return self.fake_quant_act(self.act(self.fake_quant_act_before(x) if self.fake_before else x))


class _Arithmetic(Cell):
    def __init__(
        self, ema_decay: float, quant_config: Any = DEFAULT_CONFIG, quant_dtype: Any = QuantDtype.INT8
    ) -> None:
        super().__init__()
        settings = {"ema": True, "ema_decay": ema_decay, "quant_dtype": quant_dtype}
        self.fake_quant_act = quant_config.activation(min_init=-6, max_init=6, **settings)


@export("nn.TensorAddQuant")
class TensorAddQuant(_Arithmetic):
    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        return self.fake_quant_act(x1 + x2)


@export("nn.MulQuant")
class MulQuant(_Arithmetic):
    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        return self.fake_quant_act(x1 * x2)
