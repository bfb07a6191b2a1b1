"""Reading and changing the shape of one tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import (
    V2_0,
    V2_3,
    V2_5,
    V2_6,
    V2_7,
    V2_10,
    NotImplementedInRuntime,
    Tensor,
    array,
    at_least,
    constant,
    dtypes,
    in_graph,
    primitive,
    wrap,
)
from ...core.arguments import typed
from ...kernels import shapes as k
from ...kernels.arrays import Array, anp, integers, one_axis, one_of, require_rank
from ..common.views import viewing
from .arguments import (
    attribute_types,
    int_tuple,
    operator,
    overloaded,
    python_value,
    varargs,
)
from .reductions import sum_method

operator("Shape shape shape_")(lambda x: tuple(array(x).shape))
operator("Rank rank .ndimension .dim")(lambda x: array(x).ndim)
operator("Size size numel .numel .nelement")(lambda x: int(array(x).size))
operator("DType dtype")(lambda x: dtypes.from_numpy(array(x).dtype))


@operator("TensorShape dyn_shape")
def tensor_shape(x: Tensor) -> Array:
    return np.array(array(x).shape, np.int64)


@operator("DynamicShape")
def dynamic_shape(x: Tensor) -> Array:
    if at_least(V2_10):
        raise RuntimeError("DynamicShape no longer runs in this release")
    return tensor_shape(x)


@operator("Reshape reshape reshape_", view=True)
def reshape(x: Tensor, shape: Any) -> Array:
    return k.reshape(array(x), int_tuple("the shape", shape, lists_since=V2_0))


@operator(".reshape", view=True)
def reshape_method(x: Tensor, *shape: Any) -> Array:
    return k.reshape(array(x), varargs(shape))


@operator(".view", view=True)
def view(x: Tensor, *shape: Any) -> Array:
    if at_least(V2_5) and shape and isinstance(shape[0], dtypes.Type):
        raise NotImplementedInRuntime("Tensor.view with a dtype")
    return k.reshape(array(x), int_tuple("the shape", varargs(shape), lists_since=V2_7))


@operator(".view_as .reshape_as", view=True)
def reshape_as(x: Tensor, other: Tensor) -> Array:
    return k.reshape(array(x), other.shape)


@operator("Flatten")
@operator("flatten", before=V2_0)
def flatten_samples(x: Tensor) -> Array:
    return k.flatten(array(x))


@operator("flatten", since=V2_0)
def flatten(x: Tensor, order: str = "C", start_dim: int = 1, end_dim: int = -1) -> Array:
    if not isinstance(order, str):
        raise TypeError(f"order must be a str, but got {type(order).__name__}")
    one_of("order", order, ("C", "F"))
    values = anp.transpose(array(x)) if order == "F" else array(x)
    return anp.ravel(values) if x.ndim < 2 else k.flatten(values, start_dim, end_dim)


@operator(".flatten", before=V2_5, view=True)
def flatten_method(x: Tensor, order: str = "C", start_dim: int = 0, end_dim: int = -1) -> Array:
    return flatten(x, order, start_dim, end_dim)


@operator(".flatten", since=V2_5, view=True)
def flatten_either(x: Tensor, *args: Any, **kwargs: Any) -> Array:
    """A first argument that is no order is PyTorch's start_dim."""
    if args and isinstance(args[0], int):
        return flatten_method(x, "C", *args, **kwargs)
    return flatten_method(x, *args, **kwargs)


@operator("ravel .ravel", view=True)
def ravel(x: Tensor) -> Array:
    return anp.ravel(array(x))


@overloaded("unsqueeze", dim="axis", view=True)
@operator("ExpandDims expand_dims unsqueeze .expand_dims", view=True)
def expand_dims(x: Tensor, axis: int) -> Array:
    return k.expand_dims(array(x), python_value(axis))


@operator("squeeze .squeeze", view=True)
def squeeze(x: Tensor, axis: Any = None) -> Array:
    """From 2.5 on, a named axis that is longer than 1 is kept, not refused."""
    named = () if axis is None else integers("axis", axis)
    if named and at_least(V2_5):
        named = tuple(item for item in named if x.shape[one_axis(item, x.ndim)] == 1)
        if not named:
            return array(x)
    return k.squeeze(array(x), named)


@primitive("Squeeze", setup=attribute_types(axis=(int, tuple, list)))
@viewing
def _squeeze(x: Tensor, *, axis: Any = ()) -> Array:
    return squeeze(x, axis)


@operator("Transpose transpose permute", view=True)
def transpose(x: Tensor, order: Any) -> Array:
    return k.transpose(array(x), int_tuple("the permutation", order, lists_since=V2_7))


@operator(".permute", view=True)
@operator(".transpose", before=V2_5, view=True)
def permute(x: Tensor, *axes: Any) -> Array:
    return anp.transpose(array(x)) if axes in ((), (None,)) else k.transpose(array(x), varargs(axes))


@operator(".transpose", since=V2_5, view=True)
def permute_or_swap(x: Tensor, *axes: Any, **pair: int) -> Array:
    """In eager code, two integers are PyTorch's pair of axes to swap, even for a matrix."""
    if pair or (len(axes) == 2 and not in_graph()):
        return swapaxes(x, *axes, **pair)
    return permute(x, *axes)


@operator("swapaxes swapdims .swapaxes .swapdims", view=True)
def swapaxes(x: Tensor, dim0: int, dim1: int) -> Array:
    return anp.swapaxes(array(x), one_axis(dim0, x.ndim), one_axis(dim1, x.ndim))


@operator("moveaxis movedim .moveaxis .movedim", view=True)
def moveaxis(x: Tensor, source: Any, destination: Any) -> Array:
    return anp.moveaxis(array(x), source, destination)


@operator("t .t", view=True)
def transpose_matrix(x: Tensor) -> Array:
    require_rank("t", array(x), 0, 1, 2)
    return anp.transpose(array(x))


constant("Tensor.T", property(lambda x: wrap(viewing(permute)(x))))


@operator("broadcast_to .broadcast_to", view=True)
def broadcast_to(x: Tensor, shape: Any) -> Array:
    return k.broadcast_to(array(x), int_tuple("the shape", shape, lists_since=V2_5), copy=False)


@primitive("BroadcastTo", setup=lambda op: op.add_prim_attr("shape", int_tuple("shape", op.shape, lists_since=V2_5)))
@viewing
def _broadcast_to(x: Tensor, *, shape: Any) -> Array:
    return broadcast_to(x, shape)


@operator(".expand_as", view=True)
def expand_as(tensor: Tensor, x: Tensor) -> Array:
    return k.broadcast_to(array(tensor), x.shape, copy=False)


@operator("Tile tile .tile")
def tile(x: Tensor, multiples: Any) -> Array:
    multiples = int_tuple("the multiples", multiples)
    if (len(multiples) < array(x).ndim or 0 in multiples) and not at_least(V2_5):
        raise ValueError(f"Tile needs a positive multiple for each axis of shape {x.shape}, but got {multiples}")
    return k.tile(array(x), multiples)


@operator("repeat_elements")
def repeat_elements(x: Tensor, rep: int, axis: int = 0) -> Array:
    typed("rep", rep, int)
    repeated = k.repeat(array(x), rep, axis)
    if axis >= 0 or at_least(V2_3):
        return repeated
    # Before 2.3 the copies of a negative axis are stacked in the wrong place, and then given the right shape.
    return k.reshape(k.stack([array(x)] * rep, axis + 1), repeated.shape)


@operator(".repeat", before=V2_6)
def repeat(x: Tensor, repeats: Any, axis: int | None = None) -> Array:
    return k.repeat(array(x), python_value(repeats), axis)


@operator(".repeat", since=V2_6)
def repeat_whole(x: Tensor, *repeats: Any) -> Array:
    """PyTorch's repeat, which tiles."""
    counts = integers("the repeats", varargs(repeats))
    if len(counts) < x.ndim:
        raise ValueError(f"{len(counts)} repeats are too few for shape {x.shape}")
    return k.tile(array(x), counts)


@overloaded("repeat_interleave", dim="axis")
@operator("repeat_interleave")
def repeat_interleave(x: Tensor, repeats: Any, axis: int | None = None) -> Array:
    if at_least(V2_5):
        return repeat(x, repeats, axis)
    return repeat_elements(wrap(ravel(x)) if axis is None else x, repeats, axis or 0)


@operator("flip reverse .flip .reverse")
def flip(x: Tensor, dims: Any) -> Array:
    return k.flip(array(x), dims) if len(dims) else array(x)


@primitive("ReverseV2", setup=attribute_types(axis=(tuple, list)))
def _flip(x: Tensor, *, axis: Any) -> Array:
    return flip(x, axis)


@operator("roll .roll")
def roll(x: Tensor, shifts: Any, dims: Any = None) -> Array:
    return k.roll(array(x), shifts, dims)


@operator("reverse_sequence .reverse_sequence")
def reverse_sequence(x: Tensor, seq_lengths: Tensor, seq_dim: int = 0, batch_dim: int = 0) -> Array:
    return k.reverse_sequence(array(x), array(seq_lengths), seq_dim, batch_dim)


@operator("ReverseSequence")
def _reverse_sequence(x: Tensor, seq_lengths: Tensor, *, seq_dim: int, batch_dim: int = 0) -> Array:
    return reverse_sequence(x, seq_lengths, seq_dim, batch_dim)


@operator("tril .tril")
def tril(x: Tensor, diagonal: int = 0) -> Array:
    return k.triangle(array(x), diagonal, upper=False)


@operator("triu .triu")
def triu(x: Tensor, diagonal: int = 0) -> Array:
    return k.triangle(array(x), diagonal, upper=True)


operator("Tril")(lambda x, *, diagonal=0: tril(x, diagonal))
operator("Triu")(lambda x, *, diagonal=0: triu(x, diagonal))


@operator("Diag diag .diag")
def diag(x: Tensor) -> Array:
    return k.reshape(k.matrix_diag(anp.ravel(array(x))), x.shape * 2)


@operator("DiagPart")
def diag_part(x: Tensor) -> Array:
    half = x.shape[: x.ndim // 2]
    if x.shape != half * 2:
        raise ValueError(f"DiagPart needs a shape whose halves are equal, but got {x.shape}")
    return k.reshape(k.diagonal(k.reshape(array(x), (int(np.prod(half)), -1))), half)


@operator("diagonal .diagonal", view=True)
def diagonal(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    return k.diagonal(array(x), offset, axis1, axis2)


@operator(".trace")
def trace(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Array:
    return sum_method(wrap(diagonal(x, offset, axis1, axis2)), -1, dtype)


@operator("rot90 .rot90")
def rot90(x: Tensor, turns: int, dims: Any) -> Array:
    values = array(x)
    for _ in range(turns % 4):
        values = anp.swapaxes(k.flip(values, dims[1]), *dims)
    return values


@operator("matrix_band_part")
def band_part(x: Tensor, lower: Any, upper: Any) -> Array:
    """A negative count keeps that whole triangle."""
    below, above = python_value(lower), python_value(upper)
    values = array(x) if below < 0 else k.triangle(array(x), -below, upper=True)
    return values if above < 0 else k.triangle(values, above, upper=False)


@operator(".resize")
def resize(x: Tensor, *new_shape: Any) -> Array:
    """A copy with the elements cut off, or continued by zeros."""
    shape = integers("the shape", varargs(new_shape)) if new_shape else x.shape
    return k.reshape(k.pad(ravel(x), [(0, int(np.prod(shape)) - x.size)]), shape)
