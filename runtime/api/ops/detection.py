"""Operators for object detection."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import NotImplementedInRuntime, Tensor, array, concrete, primitive
from ...core.arguments import typed, whole
from ...kernels import boxes, sampling
from ...kernels.arrays import Array, cast, one_of
from .arguments import attribute_types, operator, python_value

_MEANS = (0.0, 0.0, 0.0, 0.0)
_STDS = (1.0, 1.0, 1.0, 1.0)


@operator("iou")
def iou(anchor_boxes: Tensor, gt_boxes: Tensor, mode: str = "iou") -> Array:
    return boxes.iou(array(anchor_boxes), array(gt_boxes), mode)


operator("IOU")(lambda anchor_boxes, gt_boxes, *, mode="iou": iou(anchor_boxes, gt_boxes, mode))


@operator("bounding_box_encode")
def encode(anchor_box: Tensor, groundtruth_box: Tensor, means: Any = _MEANS, stds: Any = _STDS) -> Array:
    return boxes.encode(array(anchor_box), array(groundtruth_box), means, stds)


@operator("BoundingBoxEncode")
def _encode(anchor_box: Tensor, groundtruth_box: Tensor, *, means: Any = _MEANS, stds: Any = _STDS) -> Array:
    return encode(anchor_box, groundtruth_box, means, stds)


@operator("bounding_box_decode")
def decode(
    anchor_box: Tensor,
    deltas: Tensor,
    max_shape: Any,
    means: Any = _MEANS,
    stds: Any = _STDS,
    wh_ratio_clip: float = 0.016,
) -> Array:
    return boxes.decode(array(anchor_box), array(deltas), means, stds, max_shape, wh_ratio_clip)


@operator("BoundingBoxDecode")
def _decode(
    anchor_box: Tensor,
    deltas: Tensor,
    *,
    max_shape: Any,
    means: Any = _MEANS,
    stds: Any = _STDS,
    wh_ratio_clip: float = 0.016,
) -> Array:
    return decode(anchor_box, deltas, max_shape, means, stds, wh_ratio_clip)


@operator("CheckValid check_valid")
def check_valid(bboxes: Tensor, img_metas: Tensor) -> Array:
    return boxes.inside_image(array(bboxes), array(img_metas))


@primitive("NMSWithMask", setup=attribute_types(iou_threshold=float))
def nms_with_mask(bboxes: Tensor, *, iou_threshold: float = 0.5) -> tuple[Array, Array, Array]:
    """The second output counts the sorted boxes; it does not say where they came from."""
    ordered, kept = boxes.suppress(array(bboxes), iou_threshold)
    return ordered, np.arange(len(kept), dtype=np.int32), kept


@primitive("ROIAlign", setup=attribute_types(pooled_height=int, pooled_width=int, spatial_scale=float, sample_num=int))
def roi_align(
    features: Tensor,
    rois: Tensor,
    *,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sample_num: int = 2,
    roi_end_mode: int = 1,
) -> Array:
    one_of("roi_end_mode", roi_end_mode, (0, 1))
    size = (pooled_height, pooled_width)
    return sampling.roi_align(array(features), array(rois), size, spatial_scale, sample_num, roi_end_mode)


def _check_bins(op: Any) -> None:
    if typed("spatial_scale", op.spatial_scale, float) <= 0:
        raise ValueError(f"'spatial_scale' must be positive, but got {op.spatial_scale}")
    whole("group_size", op.group_size)
    whole("output_dim", op.output_dim)


@primitive("operations.nn_ops.PSROIPooling", setup=_check_bins)
def ps_roi_pooling(features: Tensor, rois: Tensor, *, spatial_scale: float, group_size: int, output_dim: int) -> Array:
    """Although `rois` has 5 as its second axis, the CPU kernel takes each five numbers in a row for a region."""
    if rois.ndim != 3 or rois.shape[1] != 5 or features.ndim != 4 or features.shape[1] != output_dim * group_size**2:
        raise RuntimeError(f"features of shape {features.shape} and regions of shape {rois.shape} do not fit the bins")
    regions = concrete(rois).reshape(-1, 5)
    return sampling.position_sensitive_pool(array(features), regions, group_size, spatial_scale)


@operator("crop_and_resize")
def crop_and_resize(
    image: Tensor,
    boxes: Tensor,
    box_indices: Tensor,
    crop_size: Any,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
) -> Array:
    if method == "bilinear_v2":
        raise NotImplementedInRuntime("CropAndResize with method='bilinear_v2'")
    one_of("method", method, ("bilinear", "nearest"))
    inputs = cast(array(image), np.float32), array(boxes), array(box_indices)
    return sampling.crop_and_resize(*inputs, python_value(crop_size), method == "nearest", extrapolation_value)


@operator("CropAndResize")
def _crop_and_resize(*inputs: Any, method: str = "bilinear", extrapolation_value: float = 0.0) -> Array:
    return crop_and_resize(*inputs, method=method, extrapolation_value=extrapolation_value)
