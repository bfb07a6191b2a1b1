"""mindspore.numpy: moving elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, NotImplementedInRuntime, Tensor, array, at_least, function, promote, wrap
from ...kernels import indexing
from ...kernels import shapes as k
from ...kernels.arrays import Array, anp, cast, integers, one_axis, require_rank
from ...kernels.elementwise import where
from ..common.views import viewing
from ..ops import gathering, joining
from ..ops import shapes as ops
from ..ops.arguments import arrays, python_value
from .creation import operand

for _name, _compute in {
    "ravel": viewing(ops.ravel),
    "squeeze": viewing(ops.squeeze),
    "expand_dims": viewing(ops.expand_dims),
    "swapaxes": viewing(ops.swapaxes),
    "moveaxis": viewing(ops.moveaxis),
    "repeat": ops.repeat,
    "tril": ops.tril,
    "triu": ops.triu,
    "diagonal": ops.diagonal,
    "trace": ops.trace,
    "take": gathering.take,
    "hstack": joining.hstack,
    "vstack": joining.vstack,
    "reshape": viewing(lambda x, new_shape: k.reshape(array(x), python_value(new_shape))),
    "transpose": viewing(lambda a, axes=None: ops.permute(a, axes)),
    "broadcast_to": lambda x, shape: k.broadcast_to(array(x), python_value(shape)),
    "tile": lambda a, reps: k.tile(array(a), python_value(reps)),
    "flip": lambda m, axis=None: k.flip(array(m), axis),
    "rot90": lambda a, turns=1, axes=(0, 1): ops.rot90(a, turns, axes),
    "flipud": lambda m: k.flip(array(m), 0),
    "fliplr": lambda m: k.flip(array(m), 1),
    "size": lambda a, axis=None: a.size if axis is None else a.shape[axis],
    "dstack": lambda tup: k.concat([anp.atleast_3d(part) for part in arrays(tup)], 2),
    "column_stack": lambda tup: k.concat(
        [part if part.ndim > 1 else k.reshape(part, (-1, 1)) for part in arrays(tup)], 1
    ),
}.items():
    function(f"numpy.{_name}")(_compute)


def _register_atleast(name: str) -> None:
    @function(f"numpy.{name}")
    def atleast(*arys: Tensor) -> Any:
        results = [getattr(anp, name)(part) for part in arrays(arys)]
        return results[0] if len(results) == 1 else results


for _rank in (1, 2, 3):
    _register_atleast(f"atleast_{_rank}d")


@function("numpy.roll")
def roll(a: Tensor, shift: Any, axis: Any = None) -> Array:
    """1.10 always gives float32."""
    return k.roll(array(a) if at_least(V2_0) else cast(array(a), np.float32), shift, axis)


def _converted(tensors: Any) -> list[Array]:
    """A Tensor counts as the sequence of its rows."""
    return list(k.unstack(array(tensors))) if isinstance(tensors, Tensor) else promote(*wrap(arrays(tensors)))


@function("numpy.concatenate")
def concatenate(tensors: Any, axis: int | None = 0) -> Array:
    parts = _converted(tensors)
    return k.concat([anp.ravel(part) for part in parts]) if axis is None else k.concat(parts, axis)


@function("numpy.stack")
def stack(tensors: Any, axis: int = 0) -> Array:
    return k.stack(_converted(tensors), axis)


@function("numpy.append")
def append(arr: Tensor, values: Tensor, axis: int | None = None) -> Array:
    return concatenate((arr, values), axis)


@function("numpy.array_split")
def array_split(x: Tensor, indices_or_sections: Any, axis: int = 0) -> Any:
    parts = joining.tensor_split(x, indices_or_sections, axis)
    return parts if isinstance(indices_or_sections, int) else list(parts)


@function("numpy.split")
def split(x: Tensor, indices_or_sections: Any, axis: int = 0) -> Any:
    if isinstance(indices_or_sections, int):
        return k.split_evenly(array(x), indices_or_sections, axis)
    return array_split(x, indices_or_sections, axis)


def _splitting(axis: int) -> Any:
    return lambda x, indices_or_sections: split(x, indices_or_sections, axis)


for _name, _axis in {"vsplit": 0, "hsplit": 1, "dsplit": 2}.items():
    function(f"numpy.{_name}")(_splitting(_axis))


@function("numpy.rollaxis")
def rollaxis(x: Tensor, axis: int, start: int = 0) -> Array:
    axis, start = one_axis(axis, x.ndim), start + x.ndim * (start < 0)
    return anp.moveaxis(array(x), axis, start - (axis < start))


@function("numpy.broadcast_arrays")
def broadcast_arrays(*args: Tensor) -> list[Array]:
    return [k.broadcast_to(array(x), np.broadcast_shapes(*(other.shape for other in args))) for x in args]


@function("numpy.choose")
def choose(a: Tensor, choices: Any, mode: str = "clip") -> Array:
    options = [wrap(operand(choice)) for choice in choices]
    index, *spread = broadcast_arrays(a, *wrap(promote(*options)))
    return indexing.take_along_axis(k.stack(spread), np.arange(len(spread)).take(index, mode=mode)[None], 0)[0]  # type: ignore[call-overload]


@function("numpy.select")
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Array:
    conditions, choices = operand(condlist), operand(choicelist)
    result = cast(operand(default), choices.dtype)
    for position in reversed(range(len(conditions))):
        result = where(cast(conditions[position], bool), choices[position], result)
    return result


@function("numpy.apply_along_axis")
def apply_along_axis(func1d: Any, axis: int, arr: Tensor, *args: Any, **kwargs: Any) -> Array:
    axis = one_axis(axis, arr.ndim)
    moved = anp.moveaxis(array(arr), axis, -1)
    rows = k.unstack(anp.reshape(moved, (-1, arr.shape[axis])))
    results = k.stack([operand(func1d(wrap(row), *args, **kwargs)) for row in rows])
    joined = anp.reshape(results, (*moved.shape[:-1], *results.shape[1:]))
    return anp.moveaxis(joined, range(arr.ndim - 1, joined.ndim), range(axis, axis + results.ndim - 1))


@function("numpy.apply_over_axes")
def apply_over_axes(func: Any, a: Tensor, axes: Any) -> Tensor:
    for axis in integers("axes", axes):
        result = func(a, axis=axis)
        a = result if result.ndim == a.ndim else result.expand_dims(axis)
    return a


@function("numpy.diag")
def diag(v: Tensor, offset: int = 0) -> Array:
    require_rank("diag", array(v), 1, 2)
    if v.ndim == 2:
        return k.diagonal(array(v), offset)
    pair = (max(-offset, 0), max(offset, 0))
    return k.pad(k.matrix_diag(array(v)), [pair, pair[::-1]])


@function("numpy.pad")
def pad(arr: Tensor, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Array:
    if mode not in ("constant", "reflect", "symmetric", "edge", "wrap"):
        raise NotImplementedInRuntime(f"numpy.pad with mode={mode!r}")
    widths, values = (np.broadcast_to(given, (arr.ndim, 2)).tolist() for given in (pad_width, constant_values))
    if mode != "constant" or np.ndim(constant_values) == 0:
        return k.pad(array(arr), widths, mode, constant_values)
    result = array(arr)
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, values)):
        for pair, value in (((before, 0), first), ((0, after), last)):
            result = k.pad(result, [pair if item == axis else (0, 0) for item in range(arr.ndim)], value=value)
    return result


@function("numpy.take_along_axis")
def take_along_axis(arr: Tensor, indices: Tensor, axis: int | None) -> Array:
    values = anp.ravel(array(arr)) if axis is None else array(arr)
    axis = one_axis(axis or 0, values.ndim)
    others = [1 if item == axis else size for item, size in enumerate(values.shape)]
    spread = np.broadcast_to(array(indices), np.broadcast_shapes(indices.shape, tuple(others)))
    sizes = [values.shape[axis] if item == axis else size for item, size in enumerate(spread.shape)]
    return indexing.take_along_axis(k.broadcast_to(values, sizes), spread, axis)


@function("numpy.unique")
def unique(x: Tensor, return_inverse: bool = False) -> Any:
    values, positions = gathering.unique(wrap(anp.ravel(array(x))))
    return (values, positions) if return_inverse else values
