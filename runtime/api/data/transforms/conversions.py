"""Transforms that change how an image is held: its encoding, its layout and the range of its numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core import dtypes
from ....core.arguments import typed
from . import opencv, pillow
from .arrays import ArrayOperation
from .base import Draws, Library, TensorOperation, transform
from .libraries import is_picture, need


def file_content(value: Any) -> Any:
    """Bytes, however the source holds them, as a vector of uint8."""
    values = np.asarray(value)
    if values.dtype.kind == "S" and values.size == 1:
        return np.frombuffer(values.tobytes(), np.uint8)
    if values.ndim != 1 or values.dtype != np.uint8:
        raise TypeError(f"an encoded image is bytes or a vector of uint8, but got {values.dtype}{list(values.shape)}")
    return values


@transform("vision.Decode", "merged py")
class Decode(TensorOperation):
    _needs_picture = False

    def __init__(self, to_pil: bool = False) -> None:
        self.to_pil = typed("to_pil", to_pil, bool)
        self._library = self._library or (pillow if to_pil else opencv)

    def _apply(self, library: Library, draws: Draws, content: Any) -> Any:
        return library.decoded(file_content(content))


@transform("vision.Decode", "c")
class DecodeToRgb(Decode):
    def __init__(self, rgb: bool = True) -> None:
        self.rgb = rgb

    def _apply(self, library: Library, draws: Draws, content: Any) -> Any:
        if not self.rgb:
            raise RuntimeError("Decode can give only RGB")
        return super()._apply(library, draws, content)


@transform("vision.ToPIL", "merged py")
class ToPIL(ArrayOperation):
    _library = pillow

    def _compute(self, values: Any) -> Any:
        if is_picture(values):
            return values
        if typed("the image", values, np.ndarray).ndim not in (2, 3) or values.shape[2:] > (4,):
            raise ValueError(f"an image has a height, a width and at most 4 channels, but got {values.shape}")
        return need("PIL.Image").fromarray(values[..., 0] if values.shape[2:] == (1,) else values)


@transform("vision.ToNumpy", "merged")
class ToNumpy(ArrayOperation):
    def _compute(self, values: Any) -> Any:
        return values


@transform("vision.HWC2CHW")
class HWC2CHW(ArrayOperation):
    def _compute(self, values: Any) -> Any:
        opencv.size(typed("the image", values, np.ndarray))
        return values if values.ndim == 2 else values.transpose(2, 0, 1).copy()


@transform("vision.ToTensor", "merged py")
class ToTensor(ArrayOperation):
    def __init__(self, output_type: Any = np.float32) -> None:
        self.output_type = dtypes.lenient(output_type)

    def _compute(self, values: Any) -> Any:
        values = np.asarray(values)
        planes = values.reshape(*opencv.size(values), -1).transpose(2, 0, 1)
        scaled = planes / 255.0 if self._library is pillow else planes.astype(np.float32) * np.float32(1 / 255)
        return scaled.astype(self.output_type, order="C")


@transform("vision.Rescale", "merged c")
class Rescale(ArrayOperation):
    def __init__(self, rescale: float, shift: float) -> None:
        self.rescale, self.shift = typed("rescale", rescale, float, int), typed("shift", shift, float, int)

    def _compute(self, values: Any) -> Any:
        return values.astype(np.float32) * np.float32(self.rescale) + np.float32(self.shift)


@transform("vision.Normalize")
class Normalize(ArrayOperation):
    """That of `py_transforms` takes the channels first, and only floats."""

    def __init__(self, mean: Sequence[float], std: Sequence[float], is_hwc: bool = True) -> None:
        if len(typed("mean", mean, list, tuple)) != len(typed("std", std, list, tuple)):
            raise ValueError(f"'mean' and 'std' must be of one length, but got {mean} and {std}")
        most = 1 if self._library is pillow else 255
        if not (all(0 <= x <= most for x in mean) and all(0 < x <= most for x in std)):
            raise ValueError(f"'mean' and 'std' must lie between 0 and {most}, and no 'std' can be 0: {mean}, {std}")
        self.mean, self.std, self.is_hwc = mean, std, is_hwc and self._library is opencv

    def _compute(self, values: Any) -> Any:
        in_python = self._library is pillow
        if in_python and (typed("the image", values, np.ndarray).ndim != 3 or values.dtype.kind != "f"):
            raise TypeError("this Normalize needs floats with the channels first: use ToTensor before it")
        channels = 1 if values.ndim == 2 else values.shape[-1 if self.is_hwc else -3] if values.ndim > 2 else 0
        if not channels or len(self.mean) not in (1, channels):
            error = ValueError if in_python else RuntimeError
            raise error(f"an image of shape {values.shape} does not have {len(self.mean)} channels")
        dtype, shape = values.dtype if in_python else np.float32, (-1,) if self.is_hwc else (-1, 1, 1)
        mean, std = (np.array(numbers, dtype).reshape(shape) for numbers in (self.mean, self.std))
        return ((values.astype(dtype) - mean) / std).reshape(values.shape)
