"""Layers whose weights are normal distributions, and turning an ordinary network into one of them."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import NotImplementedInRuntime, Tensor, dtypes, export, ops
from ...core.arguments import per_axis, typed, whole
from ...kernels.arrays import one_of
from ..common.parameter import Parameter
from ..nn.activations import get_activation
from ..nn.cell import Cell
from ..nn.convolution import Conv2d, _Conv
from ..nn.dense import Dense
from ..training.optimizer import not_negative
from ..training.steps import TrainOneStepCell

_HOME = "nn.probability.bnn_layers"


def divergence(mean: Any, std: Any, other_mean: Any, other_std: Any) -> Tensor:
    """Of one normal distribution from another, by Kullback and Leibler, summed over all elements."""
    ratio = std / other_std
    return ((((mean - other_mean) / other_std) ** 2 + ratio**2 - 1) / 2 - ops.Log()(ratio)).sum()


def sampled(mean: Tensor, std: Tensor) -> Tensor:
    return mean + std * ops.standard_normal(mean.shape).astype(mean.dtype)


class _Normal(Cell):
    def construct(self, name: str, *inputs: Any) -> Any:
        raise NotImplementedInRuntime(f"asking a {self.cls_name} for its {name!r}")


@export(f"{_HOME}.NormalPrior")
class NormalPrior(_Normal):
    def __init__(self, dtype: Any = dtypes.float32, mean: Any = 0, std: Any = 0.1) -> None:
        super().__init__()
        self._moments = Tensor(mean, dtype), Tensor(std, dtype)


@export(f"{_HOME}.NormalPosterior")
class NormalPosterior(_Normal):
    def __init__(self, name: str, shape: Any, dtype: Any = dtypes.float32, **start: float) -> None:
        super().__init__()
        for attribute, key in (("mean", "loc"), ("untransformed_std", "untransformed_scale")):
            # From NumPy's global stream and in this order, the numbers are those of real MindSpore.
            values = np.random.normal(start[f"{key}_mean"], start[f"{key}_std"], typed("shape", shape, tuple, list))
            setattr(self, attribute, Parameter(Tensor(values, dtype), f"{name}_{attribute}"))

    @property
    def _moments(self) -> tuple[Tensor, Tensor]:
        return self.mean, 1e-6 + ops.Softplus()(self.untransformed_std)


class _Variational(Cell):
    def _add_distributions(self, shape: list[int], makers: dict[str, Any]) -> None:
        self._parts = ("weight", "bias")[: 1 + self.has_bias]
        for part, size in zip(self._parts, (shape, shape[:1])):
            prior = makers.get(f"{part}_prior_fn", NormalPrior)
            posterior = makers.get(f"{part}_posterior_fn", NormalPosterior)(name=f"bnn_{part}", shape=size)
            for role, made in (("prior", prior if isinstance(prior, Cell) else prior()), ("posterior", posterior)):
                if not isinstance(made, _Normal):
                    raise NotImplementedInRuntime(f"a {role} other than NormalPrior and NormalPosterior")
                setattr(self, f"{part}_{role}", made)

    def _finish(self, output: Tensor) -> Tensor:
        return ops.BiasAdd()(output, sampled(*self.bias_posterior._moments)) if self.has_bias else output

    def compute_kl_loss(self) -> Any:
        pairs = ((getattr(self, f"{part}_prior"), getattr(self, f"{part}_posterior")) for part in self._parts)
        return sum(divergence(*prior._moments, *posterior._moments) for prior, posterior in pairs)


@export(f"{_HOME}.DenseReparam")
class DenseReparam(_Variational):
    def __init__(self, in_channels: int, out_channels: int, activation: Any, has_bias: bool, **makers: Any) -> None:
        super().__init__()
        self.in_channels, self.out_channels = whole("in_channels", in_channels), whole("out_channels", out_channels)
        self.has_bias = typed("has_bias", has_bias, bool)
        self._add_distributions([out_channels, in_channels], makers)
        self.activation = get_activation(activation) if isinstance(activation, str) else activation

    def construct(self, x: Tensor) -> Tensor:
        output = self._finish(ops.MatMul(transpose_b=True)(x, sampled(*self.weight_posterior._moments)))
        return output if self.activation is None else self.activation(output)


@export(f"{_HOME}.ConvReparam")
class ConvReparam(_Variational, _Conv):
    def __init__(self, **layer: Any) -> None:
        """It has a plain weight and bias too, which are neither used nor trained."""
        makers = {key: layer.pop(key) for key in list(layer) if key.endswith("_fn")}
        layer.update({key: per_axis(key, layer[key], 2) for key in ("kernel_size", "stride", "dilation")})
        self._create(**layer, weight_init="normal", bias_init="zeros")
        for parameter in self.get_parameters():
            parameter.requires_grad = False
        self._add_distributions(list(self.weight.shape), makers)
        self.conv2d = ops.Conv2D(self.out_channels, **self._attributes())

    def construct(self, inputs: Tensor) -> Tensor:
        return self._finish(self.conv2d(inputs, sampled(*self.weight_posterior._moments)))


@export(f"{_HOME}.WithBNNLossCell")
class WithBNNLossCell(Cell):
    def __init__(self, backbone: Cell, loss_fn: Any, dnn_factor: float = 1, bnn_factor: float = 1) -> None:
        super().__init__(auto_prefix=False)
        self._backbone, self._loss_fn = backbone, loss_fn
        self.dnn_factor, self.bnn_factor = (
            not_negative("dnn_factor", dnn_factor),
            not_negative("bnn_factor", bnn_factor),
        )

    backbone_network = property(lambda self: self._backbone)

    def construct(self, x: Tensor, label: Tensor) -> Tensor:
        layers = [cell for name, cell in self._backbone.cells_and_names() if name and isinstance(cell, _Variational)]
        loss = self._loss_fn(self._backbone(x), label)
        return loss * self.dnn_factor + sum(layer.compute_kl_loss() for layer in layers) * self.bnn_factor


_SETTINGS = {
    Dense: "in_channels out_channels has_bias activation",
    Conv2d: "in_channels out_channels has_bias kernel_size stride pad_mode padding dilation group",
}


@export("nn.probability.transforms.TransformToBNN")
class TransformToBNN:
    def __init__(self, trainable_dnn: Any, dnn_factor: float = 1, bnn_factor: float = 1) -> None:
        self.dnn_factor, self.bnn_factor = (
            not_negative("dnn_factor", dnn_factor),
            not_negative("bnn_factor", bnn_factor),
        )
        self.optimizer, self.loss_fn = trainable_dnn.optimizer, trainable_dnn.network._loss_fn
        self.backbone = trainable_dnn.network.backbone_network

    def transform_to_bnn_model(
        self,
        get_dense_args: Any = None,
        get_conv_args: Any = None,
        add_dense_args: Any = None,
        add_conv_args: Any = None,
    ) -> Cell:
        self._replace(self.backbone, Dense, DenseReparam, get_dense_args, add_dense_args)
        return self.transform_to_bnn_layer(Conv2d, ConvReparam, get_conv_args, add_conv_args)

    def transform_to_bnn_layer(
        self, dnn_layer_type: Any, bnn_layer_type: Any, get_args: Any = None, add_args: Any = None
    ) -> Cell:
        one_of("dnn_layer_type", dnn_layer_type, _SETTINGS)
        one_of("bnn_layer_type", bnn_layer_type, (DenseReparam, ConvReparam))
        self._replace(self.backbone, dnn_layer_type, bnn_layer_type, get_args, add_args)
        self.backbone.update_parameters_name()
        # Of the optimiser's settings, only those that it holds as Parameters are carried over.
        kind, held = type(self.optimizer), self.optimizer._params
        kept = {name: held[name].asnumpy().tolist() for name in inspect.signature(kind).parameters if name in held}
        with_loss = WithBNNLossCell(self.backbone, self.loss_fn, self.dnn_factor, self.bnn_factor)
        return TrainOneStepCell(with_loss, kind(self.backbone.trainable_params(), **kept))

    def _replace(self, parent: Cell, old: Any, new: Any, read: Callable[[Cell], Any] | None, added: Any) -> None:
        for name, cell in parent.name_cells().items():
            if isinstance(cell, old):
                settings = read(cell) if read else {key: getattr(cell, key) for key in _SETTINGS[old].split()}
                setattr(parent, name, new(**settings, **(added or {})))
            else:
                self._replace(cell, old, new, read, added)
