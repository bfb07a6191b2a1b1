"""Resizing and sampling images."""

from __future__ import annotations

import math
from typing import Any

from ...core import V2_0, V2_5, NotImplementedInRuntime, Tensor, array, at_least, primitive
from ...core.arguments import per_axis, typed
from ...kernels import pooling, sampling
from ...kernels import resize as k
from ...kernels.arrays import Array, integers, one_of, require_rank
from ...kernels.convolution import convolve
from ...kernels.normalization import per_channel
from ...kernels.windows import place
from .arguments import operator, python_value

# The ranks of input that each mode of ops.interpolate takes from 2.0 on.
_RANKS = {
    "nearest": (3, 4, 5),
    "nearest-exact": (3, 4),
    "linear": (3,),
    "bilinear": (4,),
    "bicubic": (4,),
    "trilinear": (5,),
    "area": (3, 4, 5),
}


def _coordinates(align_corners: bool, half_pixel_centers: bool) -> str:
    typed("align_corners", align_corners, bool)
    if align_corners and half_pixel_centers:
        raise ValueError("align_corners and half_pixel_centers cannot both be True")
    return "align_corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"


def _image_size(x: Tensor, size: Any) -> tuple[int, ...]:
    require_rank("resizing", array(x), 4)
    size = integers("size", python_value(size))
    if len(size) != 2:
        raise ValueError(f"size must be a height and a width, but got {size}")
    return size


def _check_resize(op: Any) -> None:
    typed("size", op.size, tuple, list)
    _coordinates(op.align_corners, op.half_pixel_centers)


@operator("ResizeBilinearV2 operations.image_ops.ResizeBilinearV2")
def bilinear_v2(x: Tensor, size: Any, *, align_corners: bool = False, half_pixel_centers: bool = False) -> Array:
    return k.resize_linear(array(x), _image_size(x, size), _coordinates(align_corners, half_pixel_centers))


@primitive("ResizeBilinear", setup=_check_resize)
def bilinear(x: Tensor, *, size: Any, align_corners: bool = False, half_pixel_centers: bool = False) -> Array:
    return bilinear_v2(x, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers)


@operator("ResizeNearestNeighborV2")
def nearest_v2(
    x: Tensor, size: Any, *, align_corners: bool = False, half_pixel_centers: bool = False, data_format: str = "NCHW"
) -> Array:
    """Only 2.0 has `data_format`, where it defaults to NHWC."""
    one_of("data_format", data_format, ("NCHW", "NHWC"))
    size, coordinates = _image_size(x, size), _coordinates(align_corners, half_pixel_centers)
    return k.resize_nearest(array(x), (*size, x.shape[3]) if data_format == "NHWC" else size, coordinates)


@primitive("ResizeNearestNeighbor", setup=_check_resize)
def nearest(x: Tensor, *, size: Any, align_corners: bool = False, half_pixel_centers: bool = False) -> Array:
    return nearest_v2(x, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers)


@operator("interpolate", before=V2_0)
def interpolate_linearly(
    x: Tensor,
    roi: Any = None,
    scales: Any = None,
    sizes: Any = None,
    coordinate_transformation_mode: str = "align_corners",
    mode: str = "linear",
) -> Array:
    """`roi` is reserved: no mode of this release reads it."""
    one_of("mode", mode, ("linear", "bilinear"))
    require_rank(f"the mode {mode!r}", array(x), *_RANKS[mode])
    if (scales is None) == (sizes is None):
        raise ValueError("exactly one of scales and sizes must be given")
    typed("scales or sizes", sizes if scales is None else scales, tuple)
    if scales is not None:
        if len(scales) != x.ndim or tuple(scales[:2]) != (1.0, 1.0):
            raise ValueError(f"scales must have a number for each axis, and start with 1.0, 1.0, but got {scales}")
        for scale in scales:
            typed("each scale", scale, float)
        sizes = [int(size * scale) for size, scale in zip(x.shape[2:], scales[2:])]
    return k.resize_linear(array(x), _spatial("sizes", sizes, x), coordinate_transformation_mode)


def _spatial(name: str, value: Any, x: Tensor) -> list[Any]:
    values = list(value) if isinstance(value, (tuple, list)) else [value] * (x.ndim - 2)
    if len(values) != x.ndim - 2:
        raise ValueError(f"{name} {value} does not fit shape {x.shape}")
    return values


def _target_size(x: Tensor, size: Any, scale_factor: Any, mode: str, recompute: bool | None) -> list[int]:
    if (size is None) == (scale_factor is None):
        raise ValueError("exactly one of size and scale_factor must be given")
    if size is not None:
        if recompute:
            raise ValueError("recompute_scale_factor cannot be used with size")
        return _spatial("size", python_value(size), x)
    scales = _spatial("scale_factor", scale_factor, x)
    for scale in scales:
        typed("scale_factor", scale, float)
    if not recompute and mode != "area":
        if x.ndim < 5:
            raise ValueError(f"the mode {mode!r} takes scale_factor only with recompute_scale_factor=True")
        if any(scale % 1 for scale in scales):
            raise NotImplementedInRuntime("ops.interpolate of volumes by a fractional scale_factor")
    return [math.floor(old * scale) for old, scale in zip(x.shape[2:], scales)]


@operator("interpolate upsample", since=V2_0)
def interpolate(
    x: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Array:
    one_of("mode", mode, list(_RANKS))
    require_rank(f"the mode {mode!r}", array(x), *_RANKS[mode])
    if x.ndim == 5 and mode != "area" and not at_least(V2_5):
        raise ValueError(f"the mode {mode!r} does not take volumes in this release")
    size = _target_size(x, size, scale_factor, mode, recompute_scale_factor)
    if mode.endswith(("linear", "cubic")):
        kernel = k.resize_cubic if mode == "bicubic" else k.resize_linear
        from_corner = align_corners or (mode == "linear" and size == [1])
        return kernel(array(x), size, "align_corners" if from_corner else "half_pixel")
    if align_corners is not None:
        raise ValueError(f"the mode {mode!r} does not take align_corners")
    if mode == "area":
        return pooling.adaptive_average_pool(array(x), per_axis("size", size, len(size)))
    return k.resize_nearest(array(x), size, "asymmetric" if mode == "nearest" else "half_pixel")


@operator("grid_sample")
def grid_sample(
    x: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool | None = False
) -> Array:
    if mode == "bicubic" and at_least(V2_5):
        raise NotImplementedInRuntime("ops.grid_sample with mode='bicubic'")
    return sampling.grid_sample(array(x), array(grid), mode, padding_mode, bool(align_corners))


@operator("affine_grid")
def affine_grid(theta: Tensor, size: Any, align_corners: bool = False) -> Array:
    return sampling.affine_grid(array(theta), python_value(size), align_corners)


@operator("deformable_conv2d")
def deformable_conv2d(
    x: Tensor,
    weight: Tensor,
    offsets: Tensor,
    kernel_size: Any,
    strides: Any,
    padding: Any,
    bias: Any = None,
    dilations: Any = (1, 1, 1, 1),
    groups: int = 1,
    deformable_groups: int = 1,
) -> Array:
    """The channels of `offsets` are (x, y or weight; deformable group; tap's row; tap's column)."""
    window = place(x.shape[2:], tuple(kernel_size), tuple(strides[2:]), tuple(dilations[2:]), tuple(padding))
    taps = sampling.deformed_taps(array(x), array(offsets), window, deformable_groups)
    result = convolve(taps, array(weight), place(taps.shape[2:], window.size, window.size), groups)
    return result if bias is None else result + per_channel(array(bias), result)
