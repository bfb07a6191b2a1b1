"""A gradient that the user writes: `Cell.bprop`, and the `bprop` of an operator."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import isbox

from ...core import NotImplementedInRuntime, Tensor, array, as_array, wrap
from ...core import primitive as primitive_operator


def intercepting(values: tuple[Any, ...], intercept: Callable[[tuple[Any, ...]], Any]) -> tuple[Any, ...]:
    """`values`, whose gradients pass through `intercept` on their way back. None from it leaves them as they are."""
    positions = [position for position, value in enumerate(values) if isinstance(value, Tensor)]

    def bprop(*arguments: Any) -> Any:
        replaced = intercept(arguments[-1])
        return arguments[-1] if replaced is None else replaced

    passed = dict(zip(positions, call_with_bprop(lambda *same: same, bprop, [values[n] for n in positions], {})))
    return tuple(passed.get(position, value) for position, value in enumerate(values))


@primitive_operator("InsertGradientOf")
def insert_gradient_of(x: Tensor, *, f: Callable[[Tensor], Any]) -> Tensor:
    return intercepting((x,), lambda gradients: f(gradients[0]))[0]


@primitive_operator("HookBackward")
def hook_backward(x: Tensor, *, hook_fn: Callable[[Any], Any], cell_id: str = "") -> Tensor:
    return intercepting((x,), hook_fn)[0]


def call_with_bprop(forward: Callable[..., Any], bprop: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """`forward(*args)`, whose gradient is `bprop(*args, output, output_gradient)`."""
    traced = [position for position, value in enumerate(args) if isinstance(value, Tensor) and isbox(array(value))]
    if not traced:
        return forward(*args, **kwargs)

    def inputs(arrays: Any) -> list[Any]:
        replacements = dict(zip(traced, wrap(tuple(arrays))))
        return [replacements.get(position, value) for position, value in enumerate(args)]

    several = False

    @primitive
    def run(*arrays: Any) -> Any:
        nonlocal several
        output = forward(*inputs(arrays), **kwargs)
        several = isinstance(output, tuple)
        results = tuple(map(array, output if several else (output,)))
        if any(map(isbox, results)):
            raise NotImplementedInRuntime("the gradient of weights inside a Cell that has its own bprop")
        return results

    def gradient(argnums: Any, outputs: Any, arrays: Any, _: Any) -> Callable[[Any], Any]:
        def backward(sensitivities: Any) -> list[Any]:
            output, sensitivity = (wrap(tuple(values)) for values in (outputs, sensitivities))
            found = bprop(*inputs(arrays), *((output, sensitivity) if several else (output[0], sensitivity[0])))
            found = found if isinstance(found, tuple) else (found,)
            return [as_array(found[traced[n]]) + np.zeros(arrays[n].shape, arrays[n].dtype) for n in argnums]

        return backward

    defvjp_argnums(run, gradient)
    outputs = wrap(tuple(run(*(array(args[position]) for position in traced))))
    return outputs if several else outputs[0]
