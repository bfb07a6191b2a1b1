"""Transforms that change the colours of an image."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....core.arguments import per_axis, typed
from ....kernels.arrays import one_of
from . import opencv, pillow
from .base import Draws, Library, TensorOperation, bounds, probability, transform

_NEUTRAL = {"brightness": 1, "contrast": 1, "saturation": 1, "hue": 0}


def _factors(name: str, value: Any) -> tuple[float, float]:
    """One number is the greatest distance from the factor that changes nothing."""
    if isinstance(value, (int, float)):
        value = (-value, value) if name == "hue" else (max(1 - value, 0), 1 + value)
    least, most = bounds(name, value)
    if not (max(-least, most) <= 0.5 if name == "hue" else least >= 0):
        raise ValueError(f"'{name}' is out of range: {value}")
    return least, most


@transform("vision.RandomColorAdjust")
class RandomColorAdjust(TensorOperation):
    def __init__(
        self, brightness: Any = (1, 1), contrast: Any = (1, 1), saturation: Any = (1, 1), hue: Any = (0, 0)
    ) -> None:
        given = (brightness, contrast, saturation, hue)
        self.brightness, self.contrast, self.saturation, self.hue = map(_factors, _NEUTRAL, given)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        for name in draws.permutation(list(_NEUTRAL)):
            # With Pillow, a hue that stays the same still goes to HSV and back, which rounds.
            if library is pillow or getattr(self, name) != (_NEUTRAL[name],) * 2:
                image = getattr(library, f"with_{name}")(image, draws.uniform(*getattr(self, name)))
        return image


@transform("vision.RandomColor")
class RandomColor(TensorOperation):
    def __init__(self, degrees: Any = (0.1, 1.9)) -> None:
        self.degrees = _factors("degrees", typed("degrees", degrees, tuple, list))

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.with_saturation(image, draws.uniform(*self.degrees))


@transform("vision.RandomSharpness")
class RandomSharpness(RandomColor):
    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.with_sharpness(image, draws.uniform(*self.degrees))


def _adjustment(quality: str) -> None:
    class Adjust(TensorOperation):
        _library, _kind = opencv if quality == "sharpness" else None, f"Adjust{quality.title()}"

        def __init__(self, factor: float) -> None:
            self.factor, _ = _factors(quality, (factor, factor))

        def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
            return getattr(library, f"with_{quality}")(image, self.factor)

    transform(f"vision.{Adjust._kind}", "merged")(Adjust)


for _quality in (*_NEUTRAL, "sharpness"):
    _adjustment(_quality)


@transform("vision.AutoContrast")
class AutoContrast(TensorOperation):
    def __init__(self, cutoff: float = 0.0, ignore: Any = None) -> None:
        if not 0 <= typed("cutoff", cutoff, int, float) < 50:
            raise ValueError(f"'cutoff' is a percentage below 50, but got {cutoff}")
        self.cutoff, self.ignore = cutoff, [ignore] if isinstance(ignore, int) else list(ignore or ())

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.auto_contrasted(image, self.cutoff, self.ignore)


@transform("vision.Equalize")
class Equalize(TensorOperation):
    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.equalized(image)


@transform("vision.Invert")
class Invert(TensorOperation):
    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.inverted(image)


@transform("vision.Grayscale", "merged py")
class Grayscale(TensorOperation):
    _library = pillow

    def __init__(self, num_output_channels: int = 1) -> None:
        self.num_output_channels = one_of("num_output_channels", num_output_channels, (1, 3))

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return image.convert("L").convert("L" if self.num_output_channels == 1 else "RGB")


@transform("vision.RandomGrayscale", "merged py")
class RandomGrayscale(TensorOperation):
    _library = pillow

    def __init__(self, prob: float = 0.1) -> None:
        self.prob = probability(prob)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return image.convert("L").convert("RGB") if draws.random() < self.prob and image.mode != "L" else image


@transform("vision.GaussianBlur", "merged c")
class GaussianBlur(TensorOperation):
    _library = opencv

    def __init__(self, kernel_size: Any, sigma: Any = None) -> None:
        self.kernel_size = per_axis("kernel_size", kernel_size, 2)
        if not all(size % 2 for size in self.kernel_size):
            raise ValueError(f"'kernel_size' must be odd, but got {kernel_size}")
        given = sigma if isinstance(sigma, (tuple, list)) else (sigma, sigma)
        self.sigma = [value or 0.15 * size + 0.35 for value, size in zip(given, self.kernel_size)]

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.blurred(image, self.kernel_size, self.sigma)


@transform("vision.Posterize", "merged")
@transform("vision.RandomPosterize", "merged c")
class RandomPosterize(TensorOperation):
    _library = opencv

    def __init__(self, bits: Any = (8, 8)) -> None:
        self.bits = bounds("bits", per_axis("bits", bits, 2, least=0))

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return image & np.uint8(0xFF00 >> int(draws.integers(*self.bits, endpoint=True)) & 0xFF)


@transform("vision.Solarize", "merged")
class Solarize(TensorOperation):
    """Inverts the values between two thresholds or, if they are equal, all from there up."""

    _library = opencv

    def __init__(self, threshold: Any = (0, 255)) -> None:
        self.threshold = bounds("threshold", (threshold,) * 2 if isinstance(threshold, (int, float)) else threshold)

    def _thresholds(self, draws: Draws) -> Any:
        return self.threshold

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        least, most = self._thresholds(draws)
        return np.where((image >= least) & ((image <= most) | (least == most)), 255 - image, image)


@transform("vision.RandomSolarize", "merged c")
class RandomSolarize(Solarize):
    def _thresholds(self, draws: Draws) -> Any:
        return sorted(draws.integers(*self.threshold, 2, endpoint=True))
