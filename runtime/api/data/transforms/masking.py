"""Transforms that hide parts of an image, or mix it with another."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ....core.arguments import typed, whole
from . import opencv, pillow
from .base import Draws, Library, TensorOperation, bounds, probability, transform


@transform("vision.Cutout", "py")
@transform("vision.CutOut", "merged c")
class CutOut(TensorOperation):
    """Zeros squares that may reach over the edge. That of `py_transforms` takes the channels first."""

    _library, _needs_picture = opencv, False

    def __init__(self, length: int, num_patches: int = 1, is_hwc: bool = True) -> None:
        self.length, self.num_patches = whole("length", length), whole("num_patches", num_patches)
        self.is_hwc = is_hwc and self._library is opencv

    def _span(self, draws: Draws, extent: int) -> slice:
        """In Python, the middle of a square is inside the image, and an odd length is rounded down."""
        if self._library is pillow:
            middle, half = int(draws.integers(extent + 1)), self.length // 2
            return slice(max(middle - half, 0), middle + half)
        end = int(draws.integers(extent + self.length + 1))
        return slice(max(end - self.length, 0), end)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        result = typed("the image", image, np.ndarray).copy()
        if image.ndim != 3 or self.length > min(image.shape[:2] if self.is_hwc else image.shape[1:]):
            raise RuntimeError(f"a square of {self.length} cannot be cut out of an image of shape {image.shape}")
        pixels = result if self.is_hwc else result.transpose(1, 2, 0)
        for _ in range(self.num_patches):
            pixels[self._span(draws, pixels.shape[0]), self._span(draws, pixels.shape[1])] = 0
        return result


@transform("vision.RandomErasing", "merged py")
class RandomErasing(TensorOperation):
    _library, _needs_picture = pillow, False

    def __init__(
        self,
        prob: float = 0.5,
        scale: Any = (0.02, 0.33),
        ratio: Any = (0.3, 3.3),
        value: Any = 0,
        inplace: bool = False,
        max_attempts: int = 10,
    ) -> None:
        self.prob, self.scale, self.ratio = probability(prob), bounds("scale", scale), bounds("ratio", ratio)
        self.value, self.inplace, self.max_attempts = value, inplace, whole("max_attempts", max_attempts)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        channels, height, width = typed("the image", image, np.ndarray).shape
        for _ in range(self.max_attempts if draws.random() < self.prob else 0):
            area, shape = draws.uniform(*self.scale) * height * width, draws.uniform(*self.ratio)
            across = round(math.sqrt(area * shape))
            if (down := round(across / shape)) < height and across < width:
                top, left = draws.integers(height - down + 1), draws.integers(width - across + 1)
                is_noise = isinstance(self.value, (str, bytes))
                fill = draws.normal(size=(channels, down, across)) if is_noise else np.reshape(self.value, (-1, 1, 1))
                result = image if self.inplace else image.copy()
                result[:, top : top + down, left : left + across] = fill
                return result
        return image


def _mixed(shares: Any, first: Any, second: Any) -> Any:
    shares = shares.reshape(-1, *[1] * (first.ndim - 1))
    return shares * first + (1 - shares) * second


@transform("vision.MixUp", "merged py")
class MixUp(TensorOperation):
    """Mixes each sample of a batch with the next, or with that of the mixed batch before."""

    _library, _needs_picture = pillow, False

    def __init__(self, batch_size: int, alpha: float, is_single: bool = True) -> None:
        self.batch_size, self.alpha, self.is_single = whole("batch_size", batch_size), alpha, is_single
        self._last: tuple[Any, ...] = ()

    def _apply(self, library: Library, draws: Draws, image: Any, label: Any) -> Any:
        shares, batch = draws.beta(self.alpha, self.alpha, self.batch_size), (image, label)
        others = [np.roll(values, -1, axis=0) for values in batch] if self.is_single else self._last or batch
        self._last = tuple(_mixed(shares, values, other) for values, other in zip(batch, others))
        return self._last
