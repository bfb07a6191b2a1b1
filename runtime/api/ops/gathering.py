"""Reading parts of a tensor, and sorting."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, V2_3, V2_5, Tensor, array, at_least, concrete, in_graph, primitive
from ...kernels import indexing, shapes
from ...kernels.arrays import Array, anp, one_axis, one_of, require_rank
from .arguments import attribute_types, operator, overloaded, python_value

Pair = tuple[Array, Array]


@operator("gather")
@operator("Gather", before=V2_0)
@operator(".gather", before=V2_5)
def gather(x: Tensor, input_indices: Tensor, axis: int, batch_dims: int = 0) -> Array:
    """Before 2.3, an index out of range gives zeros."""
    values, indices = array(x), array(input_indices)
    axis = one_axis(python_value(axis), values.ndim)
    if at_least(V2_3) or batch_dims:
        return indexing.take(values, indices, axis, batch_dims)
    return indexing.take_or_zero(values, indices, axis, from_end=True)


@operator("Gather", since=V2_0)
def _gather(x: Tensor, input_indices: Tensor, axis: int, *, batch_dims: int = 0) -> Array:
    return gather(x, input_indices, axis, batch_dims)


operator("SparseGatherV2")(lambda x, indices, axis: gather(x, indices, axis))  # its gradient is dense here


@operator("GatherV2")
def _gather_v2(x: Tensor, indices: Tensor, axis: int) -> Array:
    if at_least(V2_5) and not in_graph():
        raise RuntimeError("GatherV2 runs only in compiled code in this release")
    return gather(x, indices, axis)


@operator(".gather", since=V2_5)
def gather_either(x: Tensor, *args: Any, **kwargs: Any) -> Array:
    """An axis in first place makes it PyTorch's gather."""
    by_element = "dim" in kwargs or (args and isinstance(args[0], int))
    return (gather_elements if by_element else gather)(x, *args, **kwargs)


@operator("GatherD gather_d gather_elements .gather_elements")
def gather_elements(x: Tensor, dim: int, index: Tensor) -> Array:
    axis = one_axis(python_value(dim), x.ndim)
    others = [[size for item, size in enumerate(shape) if item != axis] for shape in (x.shape, index.shape)]
    if others[0] != others[1] and not at_least(V2_5):
        raise ValueError(f"the shapes {x.shape} and {index.shape} may differ only along axis {axis}")
    return indexing.take_along_axis(array(x), array(index), axis)


@operator("GatherNd gather_nd .gather_nd")
def gather_nd(x: Tensor, indices: Tensor) -> Array:
    return indexing.gather_nd(array(x), array(indices))


@overloaded("index_select", dim="axis")
@operator("index_select")
def index_select(x: Tensor, axis: int, index: Tensor) -> Array:
    require_rank("index_select", array(index), 1)
    return indexing.take(array(x), array(index), axis)


@operator(".take")
def take(x: Tensor, indices: Tensor, axis: int | None = None, mode: str = "clip") -> Array:
    one_of("mode", mode, ("raise", "wrap", "clip"))
    values = anp.ravel(array(x)) if axis is None else array(x)
    size = values.shape[one_axis(axis or 0, values.ndim)]
    positions = np.arange(size).take(array(indices), mode="wrap" if mode == "wrap" else "clip")
    return indexing.take(values, array(indices) if mode == "raise" else positions, axis or 0)


@operator("EmbeddingLookup")
def embedding_lookup(table: Tensor, indices: Tensor, offset: int) -> Array:
    return indexing.take_or_zero(array(table), array(indices) - offset, from_end=False)


@operator("Slice slice", view=True)
def block(x: Tensor, begin: Any, size: Any) -> Array:
    return indexing.block(array(x), python_value(begin), python_value(size))


@operator("narrow .narrow", view=True)
def narrow(x: Tensor, axis: int, start: int, length: int) -> Array:
    begin, size = [0] * x.ndim, list(x.shape)
    begin[one_axis(axis, x.ndim)], size[axis] = start + x.shape[axis] * (start < 0), length
    return indexing.block(array(x), begin, size)


@operator("strided_slice", view=True)
def strided_slice(
    x: Tensor,
    begin: Any,
    end: Any,
    strides: Any,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Array:
    masks = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    return indexing.strided_slice(array(x), *python_value((begin, end, strides)), masks)  # type: ignore[call-arg]


@operator("StridedSlice", view=True)
def _strided_slice(
    x: Tensor,
    begin: Any,
    end: Any,
    strides: Any,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Array:
    return strided_slice(x, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)


@operator("MaskedSelect masked_select .masked_select")
def masked_select(x: Tensor, mask: Tensor) -> Array:
    return indexing.masked_select(array(x), array(mask))


@operator("NonZero nonzero argwhere .nonzero .argwhere")
def nonzero(x: Tensor, as_tuple: bool = False) -> Any:
    found = np.argwhere(concrete(x)).astype(np.int64)
    return tuple(found.T) if as_tuple else found


@operator("topk .topk")
def topk(x: Tensor, k: int, dim: int | None = None, largest: bool = True, sorted: bool = True) -> Pair:
    """`sorted=False` leaves the order open, so the sorted order serves for it too."""
    values, order = indexing.top_k(array(x), python_value(k), -1 if dim is None else dim, largest)
    return values, order.astype(np.int32)


operator("top_k .top_k")(lambda x, k, sorted=True: topk(x, k, sorted=sorted))
operator("TopK")(lambda x, k, *, sorted=True: topk(x, k, sorted=sorted))


@overloaded("sort", dim="axis")
@operator("sort", since=V2_0)
def sort(x: Tensor, axis: int = -1, descending: bool = False) -> Pair:
    values, order = indexing.sort(array(x), axis, descending)
    return values, order.astype(np.int32)


@primitive("Sort", setup=attribute_types(axis=int, descending=bool))
def _sort(x: Tensor, *, axis: int = -1, descending: bool = False) -> Pair:
    return sort(x, axis, descending)


operator("sort", before=V2_0)(lambda x: sort(x))


@overloaded("argsort", dim="axis")
@operator("argsort")
def argsort(x: Tensor, axis: int = -1, descending: bool = False) -> Array:
    return sort(x, axis, descending)[1]


@operator("unique")
def unique(x: Tensor) -> Pair:
    values, positions = indexing.unique(array(x))
    return values, positions.astype(np.int64 if values.dtype == np.int64 else np.int32)


@operator("Unique")
def _unique(x: Tensor) -> Pair:
    require_rank("Unique", array(x), 1)
    return unique(x)


@operator("UniqueWithPad unique_with_pad .unique_with_pad")
def unique_with_pad(x: Tensor, pad_num: Any) -> Pair:
    values, positions = _unique(x)
    return shapes.pad(values, [(0, x.size - values.size)], value=python_value(pad_num)), positions


@operator("intopk")
def in_top_k(scores: Tensor, targets: Tensor, k: int) -> Array:
    values = concrete(scores)
    return (values > np.take_along_axis(values, concrete(targets)[:, None], 1)).sum(1) < k


operator("InTopK")(lambda scores, targets, *, k: in_top_k(scores, targets, k))


@operator("InvertPermutation")
def invert_permutation(order: Any) -> tuple[int, ...]:
    if sorted(order) != list(range(len(order))):
        raise ValueError(f"{order} is not a permutation")
    return tuple(np.argsort(order).tolist())
