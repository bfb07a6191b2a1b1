"""Differentiation, by tracing with autograd."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import autograd
import numpy as np
from autograd.builtins import tuple as traced_tuple
from autograd.numpy.numpy_boxes import ArrayBox
from autograd.numpy.numpy_vspaces import ArrayVSpace
from autograd.tracer import getval

from ...core import (
    V2_0,
    V2_5,
    Tensor,
    array,
    as_array,
    at_least,
    concrete,
    dtypes,
    export,
    function,
    in_graph,
    ops,
    primitive,
    wrap,
)
from ...core.arguments import whole
from ...core.tensor import view_of
from ...core.tracing import new_trace
from ...kernels.arrays import cast, plain
from ...state import session
from .compilation import Mutable, is_jit
from .compiled_code import as_compiled, compiled, compiled_result
from .context import GRAPH_MODE, mode
from .parameter import Parameter, StandIn, uncast

make_vjp: Any = autograd.make_vjp
Pullback = Callable[[Sequence[Any]], list[Any]]

for _dtype in (*dtypes.INTEGERS, *dtypes.UNSIGNED):  # autograd traces arrays of integers, but not single ones
    ArrayBox.register(dtypes.to_numpy(_dtype).type)
    ArrayVSpace.register(dtypes.to_numpy(_dtype).type)


def _leaves(value: Any) -> list[Tensor]:
    if isinstance(value, (tuple, list, dict)):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(item)]
    return [value] if isinstance(value, Tensor) else []


def _refilled(value: Any, arrays: Iterator[Any]) -> Any:
    """`value` with its tensors replaced, in order."""
    if isinstance(value, dict):
        return {key: _refilled(item, arrays) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return (list if isinstance(value, list) else tuple)(_refilled(item, arrays) for item in value)
    return wrap(next(arrays)) if isinstance(value, Tensor) else value


def _linearise(compute: Callable[[list[Any]], list[Any]], arrays: list[Any]) -> tuple[list[Any], Pullback]:
    """The results of a function on arrays, and its transpose.

    Beside floats, integers are indices and labels: they get zeros. Alone, they are differentiated as in MindSpore.
    """
    kinds = "fc" if any(values.dtype.kind in "fc" for values in arrays) else "iuf"

    def varies(values: Any) -> bool:
        return values.dtype.kind in kinds

    variable = [position for position, values in enumerate(arrays) if varies(values)]
    results: list[Any] = []

    def traced(boxes: Any) -> Any:
        replacements = {position: boxes[n] for n, position in enumerate(variable)}
        results.extend(compute([replacements.get(position, values) for position, values in enumerate(arrays)]))
        # The inputs are results too, so that autograd sees a dependence even where there is none.
        return traced_tuple([*filter(varies, results), boxes])

    with new_trace():
        transpose, found = make_vjp(traced)(traced_tuple([arrays[position] for position in variable]))
    floats = iter([found[n] for n in range(len(found) - 1)])

    def pullback(sensitivities: Sequence[Any]) -> list[Any]:
        zeros = [np.zeros(values.shape, values.dtype) for values in arrays]
        seeds = [cast(g, y.dtype) + np.zeros(y.shape, y.dtype) for g, y in zip(sensitivities, results) if varies(y)]
        gradients = transpose(traced_tuple([*seeds, tuple(zeros[position] for position in variable)]))
        for n, position in enumerate(variable):
            zeros[position] = cast(gradients[n], arrays[position].dtype)
        if session().overflowed is False:
            session().overflowed = not all(np.isfinite(plain(gradient)).all() for gradient in zeros)
        return zeros

    return [next(floats) if varies(values) else values for values in results], pullback


def _standing_in(given: Any, traced: Any) -> Any:
    """An input that is a Parameter can still be assigned to."""
    return StandIn(given, array(traced)) if isinstance(given, Parameter) else traced


def _compiles() -> bool:
    """Graph mode compiles whatever is differentiated, be it a Cell or a function."""
    return in_graph() or mode() == GRAPH_MODE


def _call(fn: Callable[..., Any], inputs: list[Any]) -> Any:
    if in_graph() or not _compiles():
        return as_compiled(fn)(*inputs)
    with compiled():
        return compiled_result(as_compiled(fn)(*inputs))


@contextmanager
def _recorded(arguments: Sequence[Any]) -> Iterator[None]:
    """Mark the inputs of eager code, to whose items later releases refuse to assign while they record."""
    leaves = [] if _compiles() else _leaves(arguments)
    marked = [leaf for leaf in leaves if not (leaf._is_recorded_input or isinstance(leaf, Parameter))]
    for leaf in marked:
        leaf._is_recorded_input = True
    try:
        yield
    finally:
        for leaf in marked:
            leaf._is_recorded_input = False


def _trace(fn: Callable[..., Any], inputs: Sequence[Any], weights: Sequence[Parameter] = ()) -> tuple[Any, Pullback]:
    """`fn(*inputs)`, and a function from the sensitivity of each output tensor to each input tensor's and weight's."""
    sources = [uncast(weight) for weight in weights]
    before = [array(weight) for weight in sources]
    count = len(_leaves(inputs))
    trains_frozen = _compiles() or not at_least(V2_0)
    output = None

    def compute(arrays: list[Any]) -> list[Any]:
        nonlocal output
        boxes = arrays[count:]
        for weight, box in zip(sources, boxes):
            if trains_frozen or getattr(weight, "requires_grad", True):
                weight._held = box
        try:
            remaining = iter(arrays[:count])
            arguments = [_standing_in(value, _refilled(value, remaining)) for value in inputs]
            with _recorded(arguments):
                output = _call(fn, arguments)
            return [array(leaf) for leaf in _leaves(output)]
        finally:
            for weight, box, original in zip(sources, boxes, before):
                weight._held = original if weight._held is box else getval(weight._held)  # it may have been assigned to

    with np.errstate(all="ignore"):
        values, pullback = _linearise(compute, [*map(array, _leaves(inputs)), *before])
    return _refilled(output, iter(values)), np.errstate(all="ignore")(pullback)


def _trace_by_identity(fn: Callable[..., Any], inputs: Sequence[Any], weights: Sequence[Any]) -> tuple[Any, Pullback]:
    """As `_trace`. Eager code takes a Tensor that is passed twice for one input, whose gradient is the total."""
    if _compiles():
        return _trace(fn, inputs, weights)
    leaves = _leaves(inputs)
    last = {id(leaf): position for position, leaf in enumerate(leaves)}
    places = [last[id(leaf)] for leaf in leaves]
    if len(last) == len(leaves):
        return _trace(fn, inputs, weights)

    def joined(*traced: Any) -> Any:
        return fn(*_refilled(traced, (array(_leaves(traced)[place]) for place in places)))

    def repeating(sensitivities: Sequence[Any]) -> list[Any]:
        gradients = pullback(sensitivities)
        return [*(gradients[place] for place in places), *gradients[len(places) :]]

    output, pullback = _trace(joined, inputs, weights)
    return output, repeating if at_least(V2_5) else pullback


def _ones(output: Any) -> list[Any]:
    return [np.ones(leaf.shape, array(leaf).dtype) for leaf in _leaves(output)]


def _sensitivities(given: Any, output: Any) -> list[Any]:
    values = [as_array(item) for item in _leaves(given) or (given if isinstance(given, (tuple, list)) else [given])]
    if len(values) != len(_leaves(output)):
        raise ValueError(f"the function has {len(_leaves(output))} outputs, but got {len(values)} sensitivities")
    return values


def _split(gradients: list[Any], inputs: Sequence[Any]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """The gradients of the inputs, shaped like them, and those of the weights."""
    remaining = iter(gradients)
    return _refilled(tuple(inputs), remaining), wrap(tuple(remaining))


def _weights(weights: Any) -> list[Any]:
    return [] if weights is None else [weights] if isinstance(weights, Tensor) else list(weights)


def _is_variable(value: Any, is_compiled: bool) -> bool:
    """A sequence is a constant unless `mutable` has marked it for the compiler. `const_arg` does the reverse."""
    if isinstance(value, Tensor):
        return not (vars(value).get("const_arg") and is_compiled)
    return isinstance(value, Mutable) and is_compiled


@export("ops.GradOperation")
class GradOperation:
    def __init__(self, get_all: bool = False, get_by_list: bool = False, sens_param: bool = False) -> None:
        if not all(isinstance(flag, bool) for flag in (get_all, get_by_list, sens_param)):
            raise TypeError("the arguments of GradOperation must be bools")
        self.get_all, self.get_by_list, self.sens_param = get_all, get_by_list, sens_param

    def __call__(self, fn: Callable[..., Any], weights: Any = None) -> Callable[..., Any]:
        return lambda *args, **kwargs: self._with_output(fn, weights, args, kwargs)[1]

    def _with_output(self, fn: Any, weights: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
        sens = None
        if self.sens_param:
            args, sens = (args, kwargs.pop("sens")) if "sens" in kwargs else (args[:-1], args[-1])
        listed = _weights(weights) if self.get_by_list else ()
        output, pullback = _trace_by_identity(functools.partial(fn, **kwargs), args, listed)
        of_inputs, of_weights = _split(pullback(_ones(output) if sens is None else _sensitivities(sens, output)), args)
        is_compiled = _compiles() or is_jit(fn)
        of_inputs = compiled_result(tuple(g for g, given in zip(of_inputs, args) if _is_variable(given, is_compiled)))
        if not self.get_by_list:
            return output, of_inputs if self.get_all else of_inputs[0] if of_inputs else ()
        of_weights = of_weights[0] if isinstance(weights, Tensor) else of_weights
        return output, (of_inputs, of_weights) if self.get_all else of_weights


def _with_aux_stopped(fn: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any, **kwargs: Any) -> Any:
        output = as_compiled(fn)(*args, **kwargs)
        if not isinstance(output, tuple) or len(output) < 2:
            raise ValueError("with has_aux=True the function must return more than one value")
        return (output[0], *stop_gradient(output[1:]))

    return run


@export("ops.value_and_grad")
def value_and_grad(fn: Any, grad_position: Any = 0, weights: Any = None, has_aux: bool = False) -> Callable[..., Any]:
    if grad_position is None and weights is None:
        raise ValueError("'grad_position' and 'weights' cannot both be None")
    positions: Any = (
        () if grad_position is None else grad_position if isinstance(grad_position, tuple) else (grad_position,)
    )
    if not all(isinstance(position, int) for position in positions):
        raise TypeError(f"'grad_position' must be an integer or a tuple of them, but got {grad_position!r}")
    if any(position < 0 for position in positions):
        raise ValueError(f"'grad_position' cannot be negative, but got {grad_position}")
    forward = _with_aux_stopped(fn) if has_aux else fn

    def run(*args: Any, **kwargs: Any) -> Any:
        def of_chosen(*chosen: Any) -> Any:
            replacements = dict(zip(positions, chosen))
            inputs = (replacements.get(position, value) for position, value in enumerate(args))
            return as_compiled(forward)(*inputs, **kwargs)

        chosen = [args[position] for position in positions]
        with _recorded(args):
            output, pullback = _trace_by_identity(of_chosen, chosen, _weights(weights))
        of_inputs, of_weights = _split(pullback(_ones(output)), chosen)
        of_inputs = tuple(item for item in of_inputs if _leaves(item))  # a number has no gradient
        parts = [of_inputs[0] if len(of_inputs) == 1 else of_inputs] if positions else []
        if weights is not None:
            parts.append(of_weights[0] if isinstance(weights, Tensor) else of_weights)
        return output, parts[0] if len(parts) == 1 else tuple(parts)

    return run


@export("ops.grad")
def grad(fn: Any, grad_position: Any = 0, weights: Any = None, has_aux: bool = False) -> Callable[..., Any]:
    both = value_and_grad(fn, grad_position, weights, has_aux)

    def run(*args: Any, **kwargs: Any) -> Any:
        output, gradients = both(*args, **kwargs)
        return (gradients, output[1:]) if has_aux else gradients

    return run


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, (tuple, list)) else (value,)


def _only(values: tuple[Any, ...]) -> Any:
    return values[0] if len(values) == 1 else values


@export("ops.jvp")
def jvp(fn: Any, inputs: Any, v: Any, has_aux: bool = False) -> Any:
    """The pullback is linear, so its own pullback is the forward derivative, and kernels need define only one."""
    output, pullback = _trace(_with_aux_stopped(fn) if has_aux else fn, _as_tuple(inputs))
    _, transposed = _linearise(pullback, _ones(output))
    tangent = _refilled(output, iter(transposed(_sensitivities(v, inputs))))
    return (output[0], tangent[0], _only(output[1:])) if has_aux else (output, tangent)


@export("ops.linearize")
def linearize(fn: Any, inputs: Any) -> Any:
    return fn(*_as_tuple(inputs)), lambda v: jvp(fn, inputs, v)[1]


@export("ops.derivative")
def derivative(fn: Any, primals: Any, order: int) -> Any:
    """The value, and the derivative of this order as every element of every input grows at the same rate."""

    def differentiated(function: Any) -> Any:
        return lambda *inputs: jvp(function, inputs, tuple(map(ops.OnesLike(), inputs)))[1]

    inputs = tuple(x if x.dtype in dtypes.FLOATS else x.astype(dtypes.float32) for x in _as_tuple(primals))
    highest = fn
    for _ in range(whole("order", order)):
        highest = differentiated(highest)
    results = fn(*inputs), highest(*inputs)
    return tuple(list(part) if isinstance(part, tuple) else part for part in results)


@export("ops.vjp", before=V2_0)
def vjp_at(fn: Any, inputs: Any, v: Any) -> Any:
    output, pullback = _trace(fn, _as_tuple(inputs))
    return output, _only(_split(pullback(_sensitivities(v, output)), _as_tuple(inputs))[0])


@export("ops.vjp", since=V2_0)
def vjp(fn: Any, *inputs: Any, weights: Any = None, has_aux: bool = False) -> Any:
    output, pullback = _trace(_with_aux_stopped(fn) if has_aux else fn, inputs, _weights(weights))

    def backward(*v: Any) -> Any:
        seeds = [*_sensitivities(v, output[0]), *_ones(output[1:])] if has_aux else _sensitivities(v, output)
        of_inputs, of_weights = _split(pullback(seeds), inputs)
        return of_inputs if weights is None else (of_inputs, of_weights)

    return (output[0], backward, _only(output[1:])) if has_aux else (output, backward)


@function("ops.stop_gradient")
@primitive("StopGradient")
def stop_gradient(value: Any) -> Any:
    if isinstance(value, Tensor) and not in_graph() and (at_least(V2_5) or isinstance(value, Parameter)):
        return view_of(value, lambda: concrete(value))
    return _refilled(value, map(concrete, _leaves(value)))
