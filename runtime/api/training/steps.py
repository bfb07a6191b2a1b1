"""One step of training."""

from __future__ import annotations

from typing import Any

from ...core import export, ops
from ..nn.cell import Cell


@export("nn.TrainOneStepCell")
class TrainOneStepCell(Cell):
    def __init__(self, network: Cell, optimizer: Any, sens: Any = 1.0, return_grad: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.optimizer = network.set_grad(), optimizer
        self.weights, self.sens, self.return_grad = optimizer.parameters, 1.0 if sens is None else sens, return_grad
        self.grad = ops.GradOperation(get_by_list=True, sens_param=True)
        self.grad_reducer, self.reducer_flag = lambda gradients: gradients, False

    def construct(self, *inputs: Any) -> Any:
        # One pass gives both results, as the compiler's does, so that running statistics move once.
        loss, gradients = ops.value_and_grad(self.network, None, self.weights)(*inputs)
        gradients = self.grad_reducer(tuple(gradient * self.sens for gradient in gradients))
        self.optimizer(gradients)
        return (loss, dict(zip((weight.name for weight in self.weights), gradients))) if self.return_grad else loss
