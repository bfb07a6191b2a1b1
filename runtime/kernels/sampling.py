"""Reading images at positions between pixels."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from .arrays import Array, anp, floating, integers, one_of, plain, require_kind, require_rank
from .elementwise import clip, where
from .windows import Window


def _reflect(position: Array, low: float, high: float) -> Array:
    span = high - low
    if span == 0:
        return position * 0
    return high - anp.abs(anp.mod(anp.abs(position - low), 2 * span) - span)


def _pixel_position(unit: Array, size: int, padding: str, align_corners: bool) -> Array:
    margin = 0 if align_corners else 0.5
    position = (unit + 1) / 2 * (size - 1 + 2 * margin) - margin
    if padding == "reflection":
        position = _reflect(position, -margin, size - 1 + margin)
    return position if padding == "zeros" else clip(position, 0, size - 1)


@floating
def grid_sample(x: Array, grid: Array, mode: str, padding: str, align_corners: bool) -> Array:
    """`x` is (N, C, ...). The last axis of `grid` holds coordinates in [-1, 1], the width's first."""
    one_of("the interpolation mode", mode, ("bilinear", "nearest"))
    one_of("the padding mode", padding, ("zeros", "border", "reflection"))
    require_rank("grid_sample", x, 4, 5)
    sizes = x.shape[2:]
    if grid.ndim != x.ndim or grid.shape[0] != x.shape[0] or grid.shape[-1] != len(sizes):
        raise ValueError(f"a grid of shape {grid.shape} does not fit images of shape {x.shape}")
    taps = []
    for axis, size in enumerate(sizes):
        position = _pixel_position(grid[..., -1 - axis], size, padding, align_corners)
        low = np.floor(plain(position))
        linear = [(low, 1 - (position - low)), (low + 1, position - low)]
        near = linear if mode == "bilinear" else [(np.rint(plain(position)), np.ones_like(low))]
        taps.append(
            [(np.clip(at, 0, size - 1).astype(np.intp), where((at >= 0) & (at < size), w, 0)) for at, w in near]
        )
    pixels, samples = anp.moveaxis(x, 1, x.ndim - 1), np.arange(len(x)).reshape(-1, *[1] * len(sizes))
    result = sum(
        pixels[(samples, *[index for index, _ in corner])] * math.prod(weight[..., None] for _, weight in corner)
        for corner in itertools.product(*taps)
    )
    return anp.moveaxis(result, x.ndim - 1, 1)


@floating
def deformed_taps(x: Array, offsets: Array, window: Window, groups: int) -> Array:
    """What each tap of each window reads once it is shifted and weighted. The windows lie side by side."""
    (n, channels, *extent), (rows, columns) = x.shape, window.positions
    shifts = anp.reshape(offsets, (n, 3, groups, *window.size, rows, columns))
    shifts = anp.reshape(anp.transpose(shifts, (1, 0, 2, 5, 3, 6, 4)), (3, n * groups, rows * window.size[0], -1))
    units = []
    for axis, (size, stride, dilation, before, count) in enumerate(zip(*window)):
        unshifted = (np.arange(count)[:, None] * stride - before + np.arange(size) * dilation).astype(x.dtype)
        pixel = shifts[1 - axis] + unshifted.reshape((-1, 1) if axis == 0 else -1)
        units.append((2 * pixel + 1) / extent[axis] - 1)
    images = anp.reshape(x, (n * groups, channels // groups, *extent))
    taps = grid_sample(images, anp.stack(units[::-1], -1), "bilinear", "zeros", False) * shifts[2][:, None]
    return anp.reshape(taps, (n, channels, *taps.shape[2:]))


@floating
def affine_grid(theta: Array, shape: Sequence[int], align_corners: bool) -> Array:
    """The grid for `grid_sample` that applies one affine map to each image of `shape`."""
    count, _, *sizes = integers("the size", shape)
    if theta.shape != (count, len(sizes), len(sizes) + 1):
        raise ValueError(f"maps of shape {theta.shape} do not fit images of shape {tuple(shape)}")
    lines = [np.linspace(-1, 1, n) * ((n > 1) if align_corners else (n - 1) / n) for n in sizes]
    points = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(sizes)], -1).astype(theta.dtype)
    moved = anp.matmul(points.reshape(-1, len(sizes) + 1), anp.swapaxes(theta, 1, 2))
    return anp.reshape(moved, (count, *sizes, len(sizes)))


@floating
def crop_and_resize(x: Array, boxes: Array, owners: Array, size: Sequence[int], nearest: bool, outside: float) -> Array:
    """`x` is NHWC. Box n, (y1, x1, y2, x2) as fractions of the image, is cut from image `owners[n]`."""
    require_rank("crop_and_resize", x, 4)
    require_kind("the box indices", "iu", owners)
    if boxes.shape != (*owners.shape, 4) or len(size) != 2:
        raise ValueError(f"boxes of shape {boxes.shape} do not fit indices of shape {owners.shape} and size {size}")
    taps, inside = [], np.ones((), bool)
    for axis, (count, shape) in enumerate(zip(integers("the crop size", size), [(-1, 1, 1), (1, -1, 1)])):
        last = x.shape[1 + axis] - 1
        start, end = boxes[:, axis, None] * last, boxes[:, axis + 2, None] * last
        steps = np.arange(count, dtype=np.float32)
        position = start + steps * ((end - start) / (count - 1)) if count > 1 else (start + end) / 2
        position = anp.reshape(position, (len(owners), *shape))
        inside = inside & (plain(position) >= 0) & (plain(position) <= last)
        low = np.floor(plain(position) + (0.5 if nearest else 0))
        near = [(low, 1)] if nearest else [(low, 1 - (position - low)), (low + 1, position - low)]
        taps.append([(np.clip(index[..., 0], 0, last).astype(np.intp), weight) for index, weight in near])
    corners = itertools.product(*taps)
    blend = sum(x[owners[:, None, None], row, column] * down * across for (row, down), (column, across) in corners)
    return where(inside, blend, outside)


def _bin_weights(start: float, length: float, bins: int, samples: int, size: int) -> tuple[slice, np.ndarray]:
    """The pixels that a box touches along one axis, and the share of each in each bin's mean."""
    samples = samples if samples > 0 else int(length / bins)
    if samples < 1:
        return slice(0, 1), np.full((bins, 1), np.nan, np.float32)  # the mean of no samples
    positions = start + (np.arange(bins * samples) + 0.5) * (length / (bins * samples))
    held = np.clip(positions, 0, size - 1)
    pixels = np.arange(int(held.min()), min(int(held.max()) + 2, size))
    shares = np.maximum(1 - np.abs(held[:, None] - pixels), 0) * ((positions >= -1) & (positions <= size))[:, None]
    return slice(pixels[0], pixels[-1] + 1), shares.reshape(bins, samples, -1).mean(1).astype(np.float32)


@floating
def roi_align(x: Array, rois: Array, size: Sequence[int], scale: float, samples: int, end_mode: int) -> Array:
    """`x` is NCHW and each row of `rois` is (image, x1, y1, x2, y2). With `end_mode` 1, x2 and y2 are inclusive."""
    require_rank("roi_align", x, 4)
    if rois.ndim != 2 or rois.shape[1] != 5:
        raise ValueError(f"roi_align needs boxes of shape (n, 5), not {rois.shape}")
    pooled = []
    for image, *corners in plain(rois).tolist():
        starts = np.array(corners[1::-1]) * scale
        lengths = (np.array(corners[:1:-1]) + end_mode) * scale - starts
        lengths = lengths if end_mode else np.maximum(lengths, 1)
        (rows, down), (columns, across) = map(_bin_weights, starts, lengths, size, [samples] * 2, x.shape[2:])
        pooled.append(anp.matmul(down, anp.matmul(x[int(image), :, rows, columns], across.T)))
    return anp.stack(pooled) if pooled else np.zeros((0, x.shape[1], *size), x.dtype)


def _bin_shares(ends: np.ndarray, count: int, length: int) -> np.ndarray:
    """For each of `count` bins between two ends, the share that each pixel has in its mean."""
    edges = ends[0] + np.arange(count + 1, dtype=ends.dtype) * (np.maximum(ends[1] - ends[0], 0.1) / count)
    stops = np.minimum(np.ceil(edges[1:, None]), length - 1)  # MindSpore never reads the last row or column
    inside = (np.arange(length) >= np.floor(edges[:-1, None])) & (np.arange(length) < stops)
    return inside / np.maximum(inside.sum(axis=1, keepdims=True), 1)


@floating
def position_sensitive_pool(x: Array, regions: np.ndarray, bins: int, scale: float) -> Array:
    """Each bin of a region (image, left, top, right, bottom) is the mean of channels of its own."""
    maps, pooled = anp.reshape(x, (x.shape[0], -1, bins, bins, *x.shape[2:])), []
    for region in regions.astype(x.dtype):
        corners = np.trunc(region[1:] * scale + np.copysign(0.5, region[1:]))
        down, across = _bin_shares(corners[1::2], bins, x.shape[2]), _bin_shares(corners[::2], bins, x.shape[3])
        shares = np.einsum("ih,jw->ijhw", down, across).astype(x.dtype)
        pooled.append(anp.sum(maps[int(region[0])] * shares, axis=(3, 4)))
    return anp.stack(pooled)
