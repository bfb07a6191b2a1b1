"""Cells that wrap a network."""

from __future__ import annotations

from typing import Any

from ...core import Primitive, Tensor, array, dtypes, export, ops, wrap
from ...core.arguments import typed
from ...kernels import shapes
from ...kernels.arrays import anp
from ..common.gradients import jvp, vjp_at
from .cell import Cell


@export("nn.WithLossCell")
class WithLossCell(Cell):
    def __init__(self, backbone: Cell, loss_fn: Any) -> None:
        super().__init__(auto_prefix=False)
        self._backbone, self._loss_fn = backbone, loss_fn

    @property
    def backbone_network(self) -> Cell:
        return self._backbone

    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(self._backbone(data), label)


@export("nn.WithEvalCell")
class WithEvalCell(Cell):
    def __init__(self, network: Cell, loss_fn: Any, add_cast_fp32: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self._network, self._loss_fn, self.add_cast_fp32 = network, loss_fn, add_cast_fp32

    def construct(self, data: Any, label: Any) -> Any:
        outputs = self._network(data)
        if self.add_cast_fp32:
            outputs, label = ops.Cast()(outputs, dtypes.float32), ops.mixed_precision_cast(dtypes.float32, label)
        return self._loss_fn(outputs, label), outputs, label


class _Derivative(Cell):
    """Called with the function's inputs, and then the vector."""

    def __init__(self, fn: Any) -> None:
        super().__init__()
        self.fn = fn


@export("nn.Jvp")
class Jvp(_Derivative):
    def construct(self, *args: Tensor) -> Any:
        return jvp(self.fn, args[:-1], args[-1])


@export("nn.Vjp")
class Vjp(_Derivative):
    def construct(self, *args: Tensor) -> Any:
        return vjp_at(self.fn, args[:-1], args[-1])


@export("nn.grad.cell_grad._VjpInner")
class _VjpInner(Cell):
    def construct(self, fn: Any, *args: Tensor) -> Any:
        return vjp_at(fn, args[:-1], args[-1])


@export("nn.ForwardValueAndGrad")
class ForwardValueAndGrad(Cell):
    def __init__(
        self,
        network: Any,
        weights: Any = None,
        get_all: bool = False,
        get_by_list: bool = False,
        sens_param: bool = False,
    ) -> None:
        super().__init__(auto_prefix=False)
        if get_by_list:
            typed("weights", weights, tuple, list)
        self.network, self.weights = network, weights
        self.get_all, self.get_by_list, self.sens_param = get_all, get_by_list, sens_param
        self.grad = ops.GradOperation(get_all, get_by_list, sens_param)

    def construct(self, *inputs: Any) -> Any:
        return self.grad._with_output(self.network, self.weights, inputs, {})


@export("nn.TimeDistributed")
class TimeDistributed(Cell):
    """Applies a layer to each step. With `reshape_with_axis` it does so in one call, the steps joined to that axis."""

    def __init__(self, layer: Any, time_axis: int, reshape_with_axis: int | None = None) -> None:
        super().__init__()
        self.layer, self.time_axis = typed("layer", layer, Cell, Primitive), typed("time_axis", time_axis, int)
        self.reshape_with_axis = typed("reshape_with_axis", reshape_with_axis, int, type(None))

    def construct(self, inputs: Tensor) -> Tensor:
        if array(inputs).ndim < 3:
            raise ValueError(f"the input of TimeDistributed needs 3 or more dimensions, but has shape {inputs.shape}")
        time = self.time_axis % inputs.ndim
        if self.reshape_with_axis is None:
            return ops.Stack(time)([self.layer(step) for step in ops.Unstack(time)(inputs)])
        partner = self.reshape_with_axis % inputs.ndim
        beside = partner + 1 if time > partner else partner - 1
        moved, first = anp.moveaxis(array(inputs), time, beside), min(beside, partner)
        outputs = self.layer(wrap(shapes.flatten(moved, first, first + 1)))
        return outputs.reshape(*outputs.shape[:first], *moved.shape[first : first + 2], *outputs.shape[first + 1 :])
