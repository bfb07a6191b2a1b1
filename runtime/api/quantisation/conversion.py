"""`mindspore.compression.quant`: turning a float network into one with fake quantisation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core import Primitive, Tensor, concrete, constant, export
from ...core.arguments import typed, whole
from ...core.registry import Namespace
from ...kernels.quantisation import clipping_threshold
from ..nn.cell import Cell
from ..nn.dense import Conv2dBnAct, DenseBnAct
from . import layers
from .observers import LEARNED, FakeQuantWithMinMaxObserver, Named, QuantDtype

_nn, _quant = Namespace("nn"), Namespace("compression.quant")
_QUANTISED_OPERATORS = ("Add", "Sub", "Mul", "RealDiv", "ReduceMean")
_STATISTICS = ("gamma", "beta", "moving_mean", "moving_variance")


class OptimizeOption(Named):
    QAT = "QAT"
    LEARNED_SCALE = LEARNED


constant("compression.quant.OptimizeOption", OptimizeOption)


def _learned_range(weight: Tensor, norm: Any, per_channel: bool, quant_dtype: Any) -> dict[str, list[float]]:
    """Where a learned scale starts. `norm` holds the statistics that are folded into the weight, if there are any."""
    values = concrete(weight)
    if norm is not None:
        values = values * (concrete(norm.gamma) / np.sqrt(concrete(norm.moving_variance) + 1e-5)).reshape(-1, 1, 1, 1)
    bounds = [clipping_threshold(part, quant_dtype.num_bits) for part in (values if per_channel else [values])]
    return {"min_init": [-bound for bound in bounds], "max_init": bounds}


class _AddFakeQuantAfterSubCell(Cell):
    def __init__(self, subcell: Any, observer: Cell) -> None:
        super().__init__(auto_prefix=False)
        self.subcell, self.fake_quant_act = subcell, observer

    def construct(self, *data: Any) -> Tensor:
        return self.fake_quant_act(self.subcell(*data))


@export("compression.quant.QuantizationAwareTraining")
class QuantizationAwareTraining:
    def __init__(
        self,
        bn_fold: bool,
        freeze_bn: int,
        one_conv_fold: bool,
        optimize_option: Any = OptimizeOption.QAT,
        quant_dtype: Any = QuantDtype.INT8,
        **settings: Any,
    ) -> None:
        given = {**settings, "quant_dtype": quant_dtype, "options": optimize_option}
        pairs = {key: list(value) if isinstance(value, (list, tuple)) else [value] for key, value in given.items()}
        self.optimize_option = pairs.pop("options")
        if max(map(len, pairs.values())) > 2 or not all(isinstance(o, OptimizeOption) for o in self.optimize_option):
            raise ValueError("a setting takes one value or two, and 'optimize_option' takes OptimizeOptions")
        self.bn_fold, self.freeze_bn = typed("bn_fold", bn_fold, bool), whole("freeze_bn", freeze_bn, least=0)
        self.one_conv_fold = typed("one_conv_fold", one_conv_fold, bool)
        self.weight_dtype, self.act_dtype = pairs["quant_dtype"][0], pairs["quant_dtype"][-1]
        self.weight_channel = pairs["per_channel"][0]
        self.mode = LEARNED if OptimizeOption.LEARNED_SCALE in self.optimize_option else "DEFAULT"
        suits = all(pairs["symmetric"] + pairs["narrow_range"]) and not any([freeze_bn, *pairs["quant_delay"]])
        if self.mode == LEARNED and not suits:
            raise ValueError("a learned scale needs 'symmetric' and 'narrow_range', and no 'freeze_bn' or delay")
        self.quant_config = _quant.create_quant_config(mode=self.mode, **pairs)

    def quantize(self, network: Cell) -> Cell:
        network.update_cell_prefix()
        self._convert(network)
        network.update_cell_type("quant")
        return network

    def _convert(self, network: Cell) -> None:
        for child in network.cells():
            if isinstance(child, (Conv2dBnAct, DenseBnAct)):
                self._convert_block(child)
                child.update_parameters_name(f"{child.param_prefix}.")
            elif not hasattr(child, "fake_quant_weight") and not hasattr(child, "fake_quant_act"):
                self._convert(child)
        for name, operator in list(vars(network).items()):
            if isinstance(operator, Primitive) and operator.name in _QUANTISED_OPERATORS and name[0] != "_":
                wrapper = self._observed(operator)
                wrapper.update_parameters_name(f"{network.param_prefix}.{name}.".lstrip("."))
                del vars(network)[name]
                network.insert_child_to_cell(name, wrapper)

    def _observed(self, operator: Any) -> Cell:
        bound = 16 if self.mode == LEARNED else 6
        observer = self.quant_config.activation(min_init=-bound, max_init=bound, ema=True)
        return _AddFakeQuantAfterSubCell(operator, observer)

    def _convert_block(self, block: Any) -> None:
        name = block._layer_name
        old, config = getattr(block, name), self.quant_config
        if self.mode == LEARNED:
            norm = block.batchnorm if block.has_bn else None
            start = _learned_range(old.weight, norm, self.weight_channel, self.weight_dtype)
            config = config._replace(weight=config.weight.partial_init(**start))
        if name == "conv":
            new = self._convolution(block, config)
        else:
            new = _nn.DenseQuant(old.in_channels, old.out_channels, has_bias=old.has_bias, quant_config=config)
        new.weight, new.bias = old.weight, old.bias
        setattr(block, name, new)
        if block.has_act:
            block.activation = self._activation(block.activation)
        elif block.after_fake:
            block.has_act, block.activation = True, self._observed(lambda x: x)

    def _convolution(self, block: Any, config: Any) -> Any:
        settings = {**layers.settings_of(block.conv), "quant_config": config}
        if not block.has_bn:
            return layers.Conv2dQuant(**settings)
        norm = block.batchnorm
        settings.update(eps=norm.eps, momentum=1 - norm.momentum)
        if not self.bn_fold:
            new = layers.Conv2dBnWithoutFoldQuant(**settings)
        elif self.one_conv_fold:
            new = layers.Conv2dBnFoldQuantOneConv(**settings)
        else:
            new = layers.Conv2dBnFoldQuant(**settings, freeze_bn=self.freeze_bn)
        for name in _STATISTICS:
            setattr(new if self.bn_fold else new.batchnorm, name, getattr(norm, name))
        del block.batchnorm
        block.batchnorm, block.has_bn = None, False
        return new

    def _activation(self, activation: Cell) -> Cell:
        around = type(activation) in (_nn.LeakyReLU, _nn.HSigmoid, _nn.HSwish)
        if not around and type(activation) not in (_nn.ReLU, _nn.ReLU6, _nn.Sigmoid):
            raise ValueError(f"{type(activation).__name__} cannot be quantised")
        settings = {"ema": around, "fake_before": around, "quant_dtype": self.act_dtype}
        return layers.ActQuant(activation, quant_config=self.quant_config, **settings)


@export("compression.quant.query_quant_layers")
def query_quant_layers(network: Cell) -> None:
    for name, cell in network.cells_and_names():
        if isinstance(cell, FakeQuantWithMinMaxObserver):
            print(f"{name:60}\t{cell.quant_dtype!s:10}")


@export("compression.quant.load_nonquant_param_into_quant_net")
def load_nonquant_param_into_quant_net(quant_model: Cell, params_dict: Any, quant_new_params: Any = None) -> None:
    """Parameters are matched by the last part of their names, in order."""
    typed("quant_new_params", quant_new_params, list, type(None))
    endings = {"minq", "maxq", "quant_max", *(name.rpartition(".")[2] for name in params_dict)}
    waiting: dict[str, Iterator[str]] = {end: iter([n for n in params_dict if n.endswith(end)]) for end in endings}
    for name, parameter in quant_model.parameters_and_names():
        ending = name.rpartition(".")[2]
        if ending not in waiting and ending not in quant_new_params:
            raise ValueError(f"there is no value for {name}, and 'quant_new_params' does not list it")
        if source := next(waiting.get(ending, iter(())), None):
            parameter.set_data(params_dict[source])
            print(f"init model param {name} with checkpoint param {source}")
    for _, cell in quant_model.cells_and_names():
        observer = getattr(cell, "fake_quant_weight", None)
        if observer is not None and observer.mode == LEARNED:
            norm = cell if hasattr(cell, "gamma") else None
            start = _learned_range(cell.weight, norm, observer.per_channel, observer.quant_dtype)
            observer.reset(observer.quant_dtype, **start)
