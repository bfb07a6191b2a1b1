"""Cells that wrap a network."""

from __future__ import annotations

from typing import Any

from ...core import Tensor, dtypes, export, ops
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
