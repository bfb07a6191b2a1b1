"""Operators that make an optimiser's step, in place."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_5, Tensor, as_array, at_least, concrete, primitive, store


@primitive("ApplyAdagradDA")
def apply_adagrad_dual_averaging(
    var: Tensor,
    gradient_accumulator: Tensor,
    gradient_squared_accumulator: Tensor,
    grad: Tensor,
    lr: Any,
    l1: Any,
    l2: Any,
    global_step: Any,
    *,
    use_locking: bool = False,
) -> Any:
    rate, lasso, ridge, steps = (as_array(number).item() for number in (lr, l1, l2, global_step))
    total = concrete(gradient_accumulator) + concrete(grad)
    squares = concrete(gradient_squared_accumulator) + concrete(grad) ** 2
    # The CPU kernel of every release subtracts first. The documented formula shrinks the absolute value towards 0.
    shrunk = np.sign(total) * abs(total - max(lasso, 0) * steps)
    weights = -rate * shrunk / (ridge * steps * rate + np.sqrt(squares))
    state = (var, gradient_accumulator, gradient_squared_accumulator)
    for parameter, values in zip(state, (weights, total, squares)):
        store(parameter, values)
    results = tuple(map(concrete, state))
    return results[0] if at_least(V2_5) else results
