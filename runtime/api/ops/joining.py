"""Joining, splitting, padding and rearranging blocks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core import V2_0, V2_5, Tensor, array, at_least, concrete, primitive
from ...core.arguments import typed
from ...kernels import shapes as k
from ...kernels.arrays import Array, anp, integers, one_axis, one_of, require_same_dtype
from ..common.views import viewing
from .arguments import arrays, attribute_types, operator, overloaded, python_value

Arrays = tuple[Array, ...]
_CHECK_AXIS = attribute_types(axis=int)


@operator("concat cat")
def concat(tensors: Any, axis: int = 0) -> Array:
    return k.concat(arrays(tensors), axis)


@primitive("Concat", setup=_CHECK_AXIS)
def _concat(tensors: Any, *, axis: int = 0) -> Array:
    return concat(tensors, axis)


@primitive("Concat", since=V2_0, before=V2_5, setup=_CHECK_AXIS)
def _concat_loosely(*tensors: Any, axis: int = 0) -> Array:
    """2.0 alone also takes the tensors as separate arguments."""
    return concat(tensors[0] if len(tensors) == 1 else tensors, axis)


@operator("stack pack")
def stack(tensors: Any, axis: int = 0) -> Array:
    return k.stack(arrays(tensors), axis)


@primitive("Stack", "Pack", setup=_CHECK_AXIS)
def _stack(tensors: Any, *, axis: int = 0) -> Array:
    return stack(tensors, axis)


@operator("hstack")
def hstack(tensors: Any) -> Array:
    parts = [anp.atleast_1d(part) for part in arrays(tensors)]
    return k.concat(parts, 0 if all(part.ndim == 1 for part in parts) else 1)


@operator("vstack")
def vstack(tensors: Any) -> Array:
    return k.concat([anp.atleast_2d(part) for part in arrays(tensors)])


@operator("split .split", before=V2_0)
def split_by_count(x: Tensor, axis: int = 0, output_num: int = 1) -> Arrays:
    return k.split_evenly(array(x), output_num, axis)


@primitive("Split", setup=attribute_types(axis=int, output_num=int))
@viewing
def _split(x: Tensor, *, axis: int = 0, output_num: int = 1) -> Arrays:
    return split_by_count(x, axis, output_num)


@overloaded("split", since=V2_0, dim="axis", split_size="split_size_or_sections", view=True)
@operator("split", since=V2_0, view=True)
def split_by_size(x: Tensor, split_size_or_sections: Any, axis: int = 0) -> Arrays:
    sizes = split_size_or_sections
    typed("split_size_or_sections", sizes, int, tuple, list)
    if isinstance(sizes, int):
        if sizes < 1:
            raise ValueError(f"the size of a part must be positive, but got {sizes}")
        whole, rest = divmod(x.shape[one_axis(axis, x.ndim)], sizes)
        sizes = [sizes] * whole + [rest] * (rest > 0)
    return k.split(array(x), sizes, axis)


@overloaded("chunk", dim="axis", view=True)
@operator("chunk", view=True)
def chunk(x: Tensor, chunks: int, axis: int = 0) -> Arrays:
    if chunks < 1:
        raise ValueError(f"chunks must be positive, but got {chunks}")
    return split_by_size(x, -(-x.shape[one_axis(axis, x.ndim)] // chunks), axis)


@operator("tensor_split .tensor_split")
def tensor_split(x: Tensor, indices_or_sections: Any, axis: int = 0) -> Arrays:
    axis = one_axis(axis, x.ndim)
    parts = np.array_split(np.arange(x.shape[axis]), indices_or_sections)
    return tuple(array(x)[(*[slice(None)] * axis, part)] for part in parts)


@operator("SplitV")
def split_v(x: Tensor, *, size_splits: Sequence[int], split_dim: int, num_split: int) -> Arrays:
    if len(size_splits) != num_split:
        raise ValueError(f"{list(size_splits)} are not {num_split} sizes")
    rest = x.shape[one_axis(split_dim, x.ndim)] - sum(size_splits) - 1
    return k.split(array(x), [rest if size == -1 else size for size in size_splits], split_dim)


@overloaded("unbind", dim="axis", view=True)
@operator("unstack unbind", view=True)
def unstack(x: Tensor, axis: int = 0) -> Arrays:
    return k.unstack(array(x), axis)


@primitive("Unstack", setup=_CHECK_AXIS)
@viewing
def _unstack(x: Tensor, *, axis: int = 0, num: int | None = None) -> Arrays:
    parts = unstack(x, axis)
    if num not in (None, len(parts)):
        raise ValueError(f"shape {x.shape} does not have {num} parts along axis {axis}")
    return parts


@operator("Unpack")
def _unpack(x: Tensor, *, axis: int = 0) -> Arrays:
    if at_least(V2_0) and not at_least(V2_5):
        raise RuntimeError("Unpack does not run in this release")
    return unstack(x, axis)


@operator("meshgrid", before=V2_0)
def meshgrid_of_tuple(inputs: Any, indexing: str = "xy") -> Arrays:
    vectors = arrays(inputs)
    require_same_dtype("meshgrid", *vectors)
    if len(vectors) < 2 or any(vector.ndim > 1 for vector in vectors):
        raise ValueError("meshgrid needs at least two tensors of one dimension")
    return k.meshgrid(vectors, indexing)


@operator("meshgrid", since=V2_0)
def meshgrid(*inputs: Tensor, indexing: str = "xy") -> Arrays:
    if len(inputs) < 2 and not at_least(V2_5):
        raise ValueError("meshgrid needs at least two tensors")
    return meshgrid_of_tuple(inputs, indexing)


@primitive("Meshgrid", setup=lambda op: one_of("indexing", op.indexing, ("xy", "ij")))
def _meshgrid(inputs: Any, *, indexing: str = "xy") -> Arrays:
    return meshgrid_of_tuple(inputs, indexing)


@primitive("Pad", setup=attribute_types(paddings=tuple))
def _pad(x: Tensor, *, paddings: Any) -> Array:
    if any(count < 0 for pair in paddings for count in pair):
        raise ValueError(f"paddings must not be negative, but got {paddings}")
    return k.pad(array(x), paddings)


@operator("pad", before=V2_0)
def pad_by_pairs(x: Tensor, paddings: Any) -> Array:
    typed("paddings", paddings, tuple)
    for pair in paddings:
        typed("each of the paddings", pair, tuple, list)
    return k.pad(array(x), paddings)


@operator("pad", since=V2_0)
def pad(x: Tensor, padding: Any, mode: str = "constant", value: Any = None) -> Array:
    """`padding` is flat, and starts from the last axis."""
    modes = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
    one_of("mode", mode, list(modes))
    counts = integers("padding", python_value(padding))
    if len(counts) % 2 or len(counts) > 2 * x.ndim:
        raise ValueError(f"the padding {counts} is not a pair for each of the last axes of shape {x.shape}")
    if value is not None and mode != "constant":
        raise ValueError(f"the mode {mode!r} takes no value")
    pairs = [(0, 0)] * (x.ndim - len(counts) // 2) + list(zip(counts[::2], counts[1::2]))[::-1]
    return k.pad(array(x), pairs, modes[mode], python_value(value) or 0)


@operator("mirror_pad")
def mirror_pad(x: Tensor, paddings: Tensor, mode: str) -> Array:
    one_of("mode", mode, ("REFLECT", "SYMMETRIC"))
    return k.pad(array(x), concrete(paddings).tolist(), mode.lower())


operator("MirrorPad")(lambda x, paddings, *, mode="REFLECT": mirror_pad(x, paddings, mode))
operator("DepthToSpace")(lambda x, *, block_size: k.depth_to_space(array(x), block_size))
operator("SpaceToDepth")(lambda x, *, block_size: k.space_to_depth(array(x), block_size))


def _on_images(kernel: Any, x: Tensor, factor: int) -> Array:
    """Apply an NCHW kernel to a tensor with any number of leading axes."""
    images = kernel(k.reshape(array(x), (-1, *x.shape[-3:])), factor, channels_first=True)
    return k.reshape(images, (*x.shape[:-3], *images.shape[1:]))


operator("pixel_shuffle")(lambda x, upscale_factor: _on_images(k.depth_to_space, x, upscale_factor))
operator("pixel_unshuffle")(lambda x, downscale_factor: _on_images(k.space_to_depth, x, downscale_factor))


def _blocks(size: Any) -> Sequence[int]:
    return (size, size) if isinstance(size, int) else size


@operator("space_to_batch_nd")
def space_to_batch(x: Tensor, block_size: Any, paddings: Any) -> Array:
    return k.space_to_batch(array(x), _blocks(block_size), paddings)


@operator("batch_to_space_nd")
def batch_to_space(x: Tensor, block_shape: Any, crops: Any) -> Array:
    return k.batch_to_space(array(x), _blocks(block_shape), crops)


operator("SpaceToBatchND")(lambda x, *, block_shape, paddings: space_to_batch(x, block_shape, paddings))
operator("BatchToSpaceND")(lambda x, *, block_shape, crops: batch_to_space(x, block_shape, crops))
operator("SpaceToBatch")(lambda x, *, block_size, paddings: space_to_batch(x, block_size, paddings))
operator("BatchToSpace")(lambda x, *, block_size, crops: batch_to_space(x, block_size, crops))


@operator("padding")
def pad_last_axis(x: Tensor, pad_dim_size: int = 8) -> Array:
    if x.ndim < 2 or x.shape[-1] != 1:
        raise ValueError(f"Padding needs a last axis of size 1, but got shape {x.shape}")
    return k.pad(array(x), [*[(0, 0)] * (x.ndim - 1), (0, pad_dim_size - 1)])


operator("Padding")(lambda x, *, pad_dim_size=8: pad_last_axis(x, pad_dim_size))


@operator("channel_shuffle")
def channel_shuffle(x: Tensor, groups: int) -> Array:
    return k.reshape(anp.swapaxes(k.reshape(array(x), (x.shape[0], groups, -1, *x.shape[2:])), 1, 2), x.shape)
