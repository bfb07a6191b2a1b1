"""One step of training, with and without a loss scale that follows overflows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core import V2_0, Tensor, at_least, concrete, dtypes, export, ops, wrap
from ...core.arguments import typed, whole
from ..common.context import get_auto_parallel_context, get_context
from ..common.parameter import Parameter, ParameterTuple
from ..nn.cell import Cell
from ..nn.wrappers import WithLossCell
from ..ops.optimizer_steps import update
from .loss_scaling import all_finite
from .optimizer import Gradients, scaled_gradient


def _loss_and_gradients(network: Any, weights: Any, inputs: Sequence[Any], scale: Any) -> tuple[Any, Gradients]:
    """One pass gives both, as the compiler's does, so that running statistics move once.

    The scale enters at the loss, where it keeps small gradients from vanishing in half precision.
    """

    def scaled(*arguments: Any) -> Any:
        loss = network(*arguments)
        return ops.HyperMap()(lambda part: scaled_gradient(scale, part), loss), loss

    (_, loss), gradients = ops.value_and_grad(scaled, None, weights, has_aux=True)(*inputs)
    return loss, gradients


@export("nn.DistributedGradReducer")
class DistributedGradReducer(Cell):
    """There is one device, so the sum over devices is the gradient itself."""

    def __init__(
        self, parameters: Any, mean: Any = None, degree: int | None = None, fusion_type: int = 1, group: Any = None
    ) -> None:
        super().__init__(auto_prefix=False)
        self.mean = get_auto_parallel_context("gradients_mean") if mean is None else mean
        self.degree = Tensor(1 / whole("degree", 1 if degree is None else degree), dtypes.float32)

    def construct(self, grads: Gradients) -> Gradients:
        return tuple(scaled_gradient(self.degree, gradient) if self.mean else gradient for gradient in grads)


@export("nn.TrainOneStepCell")
class TrainOneStepCell(Cell):
    def __init__(self, network: Cell, optimizer: Any, sens: Any = 1.0, return_grad: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.optimizer = network.set_grad(), optimizer
        self.weights, self.sens, self.return_grad = optimizer.parameters, 1.0 if sens is None else sens, return_grad
        self.grad = ops.GradOperation(get_by_list=True, sens_param=True)
        if at_least(V2_0):
            self.grad_no_sens = ops.GradOperation(get_by_list=True)
        self.parallel_mode = get_auto_parallel_context("parallel_mode")
        self.grad_reducer, self.reducer_flag = lambda gradients: gradients, False

    def construct(self, *inputs: Any) -> Any:
        loss, gradients = _loss_and_gradients(self.network, self.weights, inputs, self.sens)
        gradients = self.grad_reducer(gradients)
        self.optimizer(gradients)
        if self.return_grad:
            return loss, dict(zip((weight.name for weight in self.weights), gradients))
        return loss


@export("nn.FixedLossScaleUpdateCell")
class FixedLossScaleUpdateCell(Cell):
    def __init__(self, loss_scale_value: float) -> None:
        super().__init__()
        self.loss_scale_value = loss_scale_value

    def get_loss_scale(self) -> float:
        return self.loss_scale_value

    def construct(self, loss_scale: Parameter, overflow: Tensor) -> Tensor:
        return overflow


@export("nn.DynamicLossScaleUpdateCell")
class DynamicLossScaleUpdateCell(Cell):
    def __init__(self, loss_scale_value: float, scale_factor: float, scale_window: int) -> None:
        super().__init__()
        self.loss_scale_value, self.minimum_loss_scale = loss_scale_value, Tensor(1, dtypes.float32)
        self.scale_factor, self.scale_window = Tensor(scale_factor, dtypes.float32), Tensor(scale_window, dtypes.int32)
        self.cur_iter = Parameter(Tensor(1, dtypes.int32), "current_iterator_step")
        self.last_overflow_iter = Parameter(Tensor(0, dtypes.int32), "last_overflow_iterator_step")

    def get_loss_scale(self) -> float:
        return self.loss_scale_value

    def construct(self, loss_scale: Parameter, overflow: Tensor) -> Tensor:
        """An overflow shrinks the scale at once. It grows again after `scale_window` steps without one."""
        scale, factor, now = concrete(loss_scale), concrete(self.scale_factor), int(self.cur_iter)
        if overflow or now - int(self.last_overflow_iter) >= int(self.scale_window):
            update(
                loss_scale, np.maximum(scale / factor, float(self.minimum_loss_scale)) if overflow else scale * factor
            )
            update(self.last_overflow_iter, now)
        update(self.cur_iter, now + 1)
        return overflow


@export("nn.TrainOneStepWithLossScaleCell")
class TrainOneStepWithLossScaleCell(TrainOneStepCell):
    """A step whose gradients are not all finite changes no weight."""

    def __init__(self, network: Cell, optimizer: Any, scale_sense: Any) -> None:
        super().__init__(network, optimizer)
        self.hyper_map, self.less_equal, self.allreduce = ops.HyperMap(), ops.LessEqual(), ops.AllReduce()
        self.base, self.reduce_sum = Tensor(1, dtypes.float32), ops.ReduceSum(keep_dims=False)
        self.is_distributed = self.parallel_mode != "stand_alone"
        self.gpu_target = get_context("device_target") == "GPU"
        is_managed = isinstance(typed("scale_sense", scale_sense, Cell, Tensor), Cell)
        self.loss_scaling_manager = scale_sense if is_managed else None
        start = Tensor(scale_sense.get_loss_scale(), dtypes.float32) if is_managed else scale_sense
        if start.shape not in ((), (1,)):
            raise ValueError(f"'scale_sense' must be one number, but has the shape {start.shape}")
        self.scale_sense = Parameter(start, "scale_sense")

    def set_sense_scale(self, sens: Tensor) -> None:
        self.scale_sense.set_data(typed("sens", sens, Tensor))

    def start_overflow_check(self, pre_cond: Any, compute_input: Any) -> tuple[Any, Any]:
        """The status is Ascend's overflow register. Here, as on a GPU, the gradients themselves are looked at."""
        return False, compute_input

    def get_overflow_status(self, status: Any, compute_output: Any) -> Tensor:
        return wrap(np.asarray(not all_finite(compute_output)))

    def process_loss_scale(self, overflow: Tensor) -> Tensor:
        manager = self.loss_scaling_manager
        return overflow if manager is None else manager(self.scale_sense, overflow)

    def construct(self, *inputs: Any) -> Any:
        scale = self.scale_sense * 1
        loss, gradients = _loss_and_gradients(self.network, self.weights, inputs, scale)
        gradients = self.grad_reducer(tuple(scaled_gradient(1 / scale, gradient) for gradient in gradients))
        overflow = self.get_overflow_status(False, gradients)
        if not self.process_loss_scale(overflow):
            self.optimizer(gradients)
        return loss, overflow, self.scale_sense


@export("nn.WithGradCell")
class WithGradCell(Cell):
    def __init__(self, network: Cell, loss_fn: Any = None, sens: Any = None) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.loss_fn, self.sens = network, loss_fn, sens
        self.weights = ParameterTuple(network.trainable_params())
        self.grad = ops.GradOperation(get_by_list=True, sens_param=sens is not None)
        self.network_with_loss = (network if loss_fn is None else WithLossCell(network, loss_fn)).set_train()

    def construct(self, *inputs: Any) -> Any:
        return self.grad(self.network_with_loss, self.weights)(*inputs, *[self.sens] * (self.sens is not None))


@export("nn.ParameterUpdate")
class ParameterUpdate(Cell):
    def __init__(self, param: Parameter) -> None:
        super().__init__(auto_prefix=False)
        self._param = typed("param", param, Parameter)

    def construct(self, x: Tensor) -> Tensor:
        update(self._param, concrete(x))
        return x
