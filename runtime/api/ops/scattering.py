"""Writing into a tensor: in place for a Parameter, or into a copy."""

from __future__ import annotations

from typing import Any

import numpy as np
from autograd.tracer import isbox

from ...core import V2_0, V2_5, V2_10, Tensor, array, as_array, at_least, store, wrap
from ...kernels import elementwise, linalg
from ...kernels import indexing as k
from ...kernels.arrays import Array, cast, integers, one_of, plain
from .arguments import operator, python_value


def _store(variable: Tensor, values: Array) -> Any:
    """The variable keeps no gradient, but the result has one."""
    store(variable, plain(values))
    return values if isbox(values) else variable


def _converted(value: Any, variable: Tensor) -> Array:
    return cast(as_array(value), array(variable).dtype)


@operator("Assign assign")
def assign(variable: Tensor, value: Any) -> Array:
    values = _converted(value, variable)
    if values.ndim != variable.ndim and at_least(V2_0):
        raise RuntimeError(f"a value with {values.ndim} axes cannot be assigned to a variable with {variable.ndim}")
    return _overwrite(variable, values)


def _overwrite(variable: Tensor, values: Array) -> Array:
    if values.shape != variable.shape and not values.size == variable.size == 1:
        raise ValueError(f"cannot assign shape {values.shape} to a variable of shape {variable.shape}")
    return array(store(variable, plain(values).reshape(variable.shape)))


def _accumulate(kernel: Any, variable: Tensor, value: Any) -> Any:
    """From 2.5 on the result is the variable's own memory. Only 2.10 gives it a gradient."""
    total = wrap(kernel(array(variable), _converted(value, variable)))
    stored = _overwrite(variable, array(total))
    if isbox(array(total)) and at_least(V2_10):
        return total
    return variable if at_least(V2_5) else stored


@operator("AssignAdd assign_add")
def assign_add(variable: Tensor, value: Any) -> Tensor:
    return _accumulate(elementwise.add, variable, value)


@operator("AssignSub assign_sub")
def assign_sub(variable: Tensor, value: Any) -> Tensor:
    return _accumulate(elementwise.subtract, variable, value)


@operator("ScatterNd scatter_nd")
def scatter_nd(indices: Tensor, updates: Tensor, shape: Any) -> Array:
    return k.scatter_nd(array(indices), array(updates), python_value(shape))


def _register(combine: str) -> None:
    """The scatters that exist for each way of combining an old value with its update."""
    title = combine.title()

    @operator(f"TensorScatter{title} tensor_scatter_{combine} .scatter_{combine}")
    def into_copy(x: Tensor, indices: Tensor, updates: Tensor) -> Array:
        return k.scatter(array(x), k.nd_subscript(x.shape, array(indices)), array(updates), combine)

    # There is one thread, so use_locking changes nothing.
    @operator(f"scatter_nd_{combine}")
    def at_points(x: Tensor, indices: Tensor, updates: Tensor, use_locking: bool = False) -> Tensor:
        return _store(x, into_copy(x, indices, wrap(_converted(updates, x))))

    @operator(f"scatter_{combine}")
    def at_rows(x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        rows = k.axis_subscript(x.shape, array(indices))
        return _store(x, k.scatter(array(x), rows, _converted(updates, x), combine))

    operator(f"ScatterNd{title}")(lambda x, indices, updates, *, use_locking=False: at_points(x, indices, updates))
    operator(f"Scatter{title}")(lambda x, indices, updates, *, use_locking=False: at_rows(x, indices, updates))


for _combine in ("update", "add", "sub", "mul", "div", "max", "min"):
    _register(_combine)


def _register_rows(combine: str) -> None:
    """Despite their name, these return a copy."""

    @operator(f"inplace_{combine} .inplace_{combine}")
    def rows(x: Tensor, v: Tensor, indices: Any) -> Array:
        named = np.array(integers("indices", python_value(indices)))
        return k.scatter(array(x), k.axis_subscript(x.shape, named), array(v), combine)

    operator(f"Inplace{combine.title()}")(lambda x, v, *, indices: rows(x, v, indices))


for _combine in ("update", "add", "sub"):
    _register_rows(_combine)


def _register_segments(name: str, combine: str) -> None:
    @operator(f"UnsortedSegment{name.title()} unsorted_segment_{name} .unsorted_segment_{name}")
    def reduce(x: Tensor, segment_ids: Tensor, num_segments: Any) -> Array:
        return k.segment_reduce(array(x), array(segment_ids), python_value(num_segments), combine)


for _name, _combine in {"sum": "add", "prod": "mul", "max": "max", "min": "min"}.items():
    _register_segments(_name, _combine)


@operator("tensor_scatter_elements")
def scatter_elements(x: Tensor, indices: Tensor, updates: Tensor, axis: int = 0, reduction: str = "none") -> Array:
    one_of("reduction", reduction, ("none", "add"))
    subscript = k.element_subscript(x.shape, array(indices), axis)
    return k.scatter(array(x), subscript, array(updates), "add" if reduction == "add" else "update")


@operator("scatter .scatter")
def scatter(x: Tensor, axis: int, index: Tensor, src: Tensor) -> Array:
    return scatter_elements(x, index, src, axis)


@operator("index_add")
def index_add(x: Tensor, indices: Tensor, y: Tensor, axis: int, use_lock: bool = True) -> Tensor:
    return _store(x, k.scatter(array(x), k.axis_subscript(x.shape, array(indices), axis), array(y), "add"))


operator("IndexAdd")(lambda x, indices, y, *, axis, use_lock=True: index_add(x, indices, y, axis))


@operator("index_fill .index_fill")
def index_fill(x: Tensor, axis: Any, index: Tensor, value: Any) -> Array:
    chosen = np.zeros(x.shape, bool)
    chosen[k.axis_subscript(x.shape, array(index), python_value(axis))] = True
    return elementwise.where(chosen, _converted(value, x), array(x))


@operator(".itemset")
def itemset(x: Tensor, *args: Any) -> Array:
    """A copy with one element replaced: `itemset(value)`, or `itemset(position, value)`."""
    if len(args) not in (1, 2) or (len(args) == 1 and x.size != 1):
        raise ValueError("itemset needs a position and a value, unless the tensor has one element")
    chosen, position = np.zeros(x.shape, bool), args[0] if len(args) == 2 else 0
    (chosen if isinstance(position, tuple) else chosen.flat)[position] = True
    return elementwise.where(chosen, _converted(args[-1], x), array(x))


@operator("SparseToDense")
def sparse_to_dense(indices: Tensor, values: Tensor, sparse_shape: Any) -> Array:
    return scatter_nd(indices, values, sparse_shape)


@operator("SparseTensorDenseMatmul")
def sparse_matmul(
    indices: Tensor, values: Tensor, shape: Any, dense: Tensor, *, adjoint_st: bool = False, adjoint_dt: bool = False
) -> Array:
    return linalg.matmul(scatter_nd(indices, values, shape), array(dense), adjoint_st, adjoint_dt)
