"""Bounding boxes, as rows of (x1, y1, x2, y2). Both ends are inclusive unless a kernel says otherwise."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .arrays import Array, anp, floating, one_of, plain, require_same_shape
from .elementwise import clip


def _require_rows(name: str, width: int, *arrays: Array) -> None:
    for x in arrays:
        if x.ndim != 2 or x.shape[1] != width:
            raise ValueError(f"{name} needs boxes of shape (n, {width}), not {x.shape}")


def _centre_and_size(boxes: Array) -> tuple[Array, Array]:
    return (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2] + 1


def _overlap(first: np.ndarray, second: np.ndarray, extra: int) -> np.ndarray:
    sides = np.minimum(first[..., 2:4], second[..., 2:4]) - np.maximum(first[..., :2], second[..., :2]) + extra
    return np.maximum(sides, 0).prod(-1)


def _area(boxes: np.ndarray, extra: int) -> np.ndarray:
    return (boxes[..., 2:4] - boxes[..., :2] + extra).prod(-1)


@floating
def iou(anchors: Array, truths: Array, mode: str = "iou") -> Array:
    """A row for each truth: the overlap with each anchor, over their union ("iou") or the truth's area ("iof")."""
    one_of("mode", mode, ("iou", "iof"))
    _require_rows("iou", 4, anchors, truths)
    anchors = plain(anchors)
    truths = plain(truths).astype(anchors.dtype)[:, None]
    overlap = _overlap(anchors, truths, 1)
    return overlap / (_area(truths, 1) + (_area(anchors, 1) - overlap if mode == "iou" else 0) + 1e-10)


@floating
def encode(anchors: Array, truths: Array, means: Sequence[float], stds: Sequence[float]) -> Array:
    """The normalised offsets that take each anchor to its truth."""
    _require_rows("encode", 4, anchors)
    require_same_shape("encode", anchors, truths)
    (centre, size), (true_centre, true_size) = _centre_and_size(anchors), _centre_and_size(truths)
    offsets = anp.concatenate([(true_centre - centre) / size, anp.log(true_size / size)], 1)
    return (offsets - np.asarray(means)) / np.asarray(stds)


@floating
def decode(
    anchors: Array, offsets: Array, means: Sequence[float], stds: Sequence[float], limits: Sequence[int], ratio: float
) -> Array:
    """The inverse of `encode`, held within `limits` (height, width) and a change of size by `ratio`."""
    _require_rows("decode", 4, anchors)
    require_same_shape("decode", anchors, offsets)
    offsets = offsets * np.asarray(stds) + np.asarray(means)
    centre, size = _centre_and_size(anchors)
    most = abs(math.log(ratio))
    centre, reach = centre + size * offsets[:, :2], (size * anp.exp(clip(offsets[:, 2:], -most, most)) - 1) / 2
    corners = anp.concatenate([centre - reach, centre + reach], 1)
    return clip(corners, 0, np.array([*limits[::-1]] * 2, corners.dtype))


def inside_image(boxes: Array, image: Array) -> np.ndarray:
    """`image` holds a height, a width and a factor that scales both."""
    _require_rows("inside_image", 4, boxes)
    boxes, (height, width, factor) = plain(boxes), plain(image)
    return (boxes[:, :2] >= 0).all(1) & (boxes[:, 2] <= width * factor - 1) & (boxes[:, 3] <= height * factor - 1)


def suppress(boxes: Array, threshold: float) -> tuple[Array, np.ndarray]:
    """Sort boxes by their score, the fifth column, and mark those that no better kept box overlaps.

    Here the ends of a box are exclusive.
    """
    _require_rows("suppress", 5, boxes)
    boxes = boxes[np.argsort(-plain(boxes)[:, 4], kind="stable")]
    corners = plain(boxes).astype(np.float32)
    areas, kept = _area(corners, 0), np.ones(len(corners), bool)
    for best in range(len(corners)):
        if kept[best]:
            overlap = _overlap(corners[best], corners[best + 1 :], 0)
            with np.errstate(all="ignore"):
                kept[best + 1 :] &= ~(overlap / (areas[best] + areas[best + 1 :] - overlap) > threshold)
    return boxes, kept
