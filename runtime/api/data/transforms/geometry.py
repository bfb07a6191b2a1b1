"""Transforms that move pixels: resizing, cropping, padding, flipping and turning."""

from __future__ import annotations

import math
from typing import Any

from ....core import V2_0, at_least
from ....core.arguments import per_axis, typed, whole
from ..rows import Row
from . import opencv, pillow
from .base import Draws, Library, TensorOperation, bounds, probability, transform
from .conversions import file_content
from .libraries import Border, Colour, Inter, Sides, is_picture

_ONLY_IN = {Inter.AREA: opencv, Inter.PILCUBIC: opencv, Inter.ANTIALIAS: pillow}


def _colour(fill_value: Any) -> Colour:
    if max(colour := per_axis("fill_value", fill_value, 3, least=0)) > 255:
        raise ValueError(f"'fill_value' must lie between 0 and 255, but got {fill_value}")
    return colour


class _Interpolating(TensorOperation):
    def _interpolate(self, interpolation: Inter) -> None:
        self.interpolation = typed("interpolation", interpolation, Inter)
        self._library = self._library or _ONLY_IN.get(interpolation)

    def _library_for(self, inputs: Row) -> Library:
        """Called on a Pillow image it uses Pillow, and fails if Pillow lacks the interpolation."""
        has_choice = self._is_merged and type(self)._library is None
        return pillow if has_choice and is_picture(inputs[0]) else super()._library_for(inputs)


@transform("vision.Resize")
class Resize(_Interpolating):
    """One number is the length of the shorter side."""

    def __init__(self, size: Any, interpolation: Inter = Inter.LINEAR) -> None:
        self.size = whole("size", size) if isinstance(size, int) else per_axis("size", size, 2)
        self._interpolate(interpolation)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        (height, width), size = library.size(image), self.size
        if isinstance(size, int):
            longer = library.longer_side(size, max(height, width), min(height, width))
            size = (size, longer) if height < width else (longer, size)
        return library.resized(image, *size, self.interpolation)


@transform("vision.RandomResize", "merged c")
class RandomResize(Resize):
    _library = opencv

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        self.interpolation = Inter(draws.choice([Inter.LINEAR, Inter.NEAREST, Inter.CUBIC, Inter.AREA]))
        return super()._apply(library, draws, image)


@transform("vision.CenterCrop")
class CenterCrop(TensorOperation):
    def __init__(self, size: Any) -> None:
        self.size = per_axis("size", size, 2)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.centre_cropped(image, *self.size)


@transform("vision.Crop", "merged c")
class Crop(TensorOperation):
    _library = opencv

    def __init__(self, coordinates: Any, size: Any) -> None:
        self.coordinates = per_axis("coordinates", typed("coordinates", coordinates, tuple, list), 2, least=0)
        self.size = per_axis("size", size, 2)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.cropped(image, *self.coordinates, *self.size)


class _Padding(TensorOperation):
    def _pad_with(self, padding: Any, fill_value: Any, padding_mode: Border) -> None:
        """Two numbers were for the left and top, and the right and bottom. From 2.0 they are for x and y."""
        if isinstance(padding, (tuple, list)) and len(padding) == 2:
            first, second = padding
            padding = (first, second, first, second) if at_least(V2_0) else (first, first, second, second)
        left, top, right, bottom = per_axis("padding", padding, 4, least=0)
        self.padding: Sides = (left, top, right, bottom)
        self.fill_value, self.padding_mode = _colour(fill_value), typed("padding_mode", padding_mode, Border)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.padded(image, self.padding, self.fill_value, self.padding_mode)


@transform("vision.Pad")
class Pad(_Padding):
    def __init__(self, padding: Any, fill_value: Any = 0, padding_mode: Border = Border.CONSTANT) -> None:
        self._pad_with(padding, fill_value, padding_mode)


@transform("vision.RandomCrop")
class RandomCrop(_Padding):
    _takes_several = True

    def __init__(
        self,
        size: Any,
        padding: Any = None,
        pad_if_needed: bool = False,
        fill_value: Any = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        self.size, self.pad_if_needed = per_axis("size", size, 2), typed("pad_if_needed", pad_if_needed, bool)
        self._pad_with(padding or 0, fill_value, padding_mode)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        image = super()._apply(library, draws, image)
        if self.pad_if_needed:
            image = library.padded_to_hold(image, *self.size, self.fill_value, self.padding_mode)
        spare = [found - wanted for found, wanted in zip(library.size(image), self.size)]
        if min(spare) < 0:
            error = ValueError if library is pillow else RuntimeError
            raise error(f"a crop of {self.size} does not fit an image of {library.size(image)}")
        return library.cropped(image, *(int(draws.integers(room + 1)) for room in spare), *self.size)


@transform("vision.RandomResizedCrop")
class RandomResizedCrop(_Interpolating):
    _takes_several = True

    def __init__(
        self,
        size: Any,
        scale: Any = (0.08, 1.0),
        ratio: Any = (3 / 4, 4 / 3),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: int = 10,
    ) -> None:
        self.size, self.scale, self.ratio = per_axis("size", size, 2), bounds("scale", scale), bounds("ratio", ratio)
        self.max_attempts = whole("max_attempts", max_attempts)
        self._interpolate(interpolation)

    def _box(self, library: Library, draws: Draws, height: int, width: int) -> tuple[int, ...]:
        """A box of a random area and shape. If none fits, the largest in the middle that has an allowed shape."""
        nearest = round if library is pillow else lambda number: math.floor(number + 0.5)
        for _ in range(self.max_attempts):
            area = draws.uniform(*self.scale) * height * width
            shape = math.exp(draws.uniform(math.log(self.ratio[0]), math.log(self.ratio[1])))
            across = max(nearest(math.sqrt(area * shape)), 1)
            down = max(nearest(across / shape), 1)
            if down <= height and across <= width:
                return int(draws.integers(height - down + 1)), int(draws.integers(width - across + 1)), down, across
        down, across = min(height, nearest(width / self.ratio[0])), min(width, nearest(height * self.ratio[1]))
        return nearest((height - down) / 2), nearest((width - across) / 2), max(down, 1), max(across, 1)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        part = library.cropped(image, *self._box(library, draws, *library.size(image)))
        return library.resized(part, *self.size, self.interpolation)


@transform("vision.RandomCropDecodeResize", "merged c")
class RandomCropDecodeResize(RandomResizedCrop):
    _library, _kind = opencv, "RandomResizedCrop"

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return super()._apply(library, draws, library.decoded(file_content(image)))


@transform("vision.RandomHorizontalFlip")
class RandomHorizontalFlip(TensorOperation):
    _takes_several, _axis = True, 1

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = probability(prob)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.flipped(image, self._axis) if draws.random() < self.prob else image


@transform("vision.RandomVerticalFlip")
class RandomVerticalFlip(RandomHorizontalFlip):
    _axis = 0


@transform("vision.HorizontalFlip", "merged c")
class HorizontalFlip(TensorOperation):
    _library, _axis = opencv, 1

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        return library.flipped(image, self._axis)


@transform("vision.VerticalFlip", "merged c")
class VerticalFlip(HorizontalFlip):
    _axis = 0


def _either_way(name: str, value: Any) -> tuple[float, float]:
    return bounds(name, (-value, value) if isinstance(value, (int, float)) else value)


@transform("vision.RandomRotation")
class RandomRotation(_Interpolating):
    def __init__(
        self,
        degrees: Any,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: Any = None,
        fill_value: Any = 0,
    ) -> None:
        self.degrees, self.expand, self.center = self._angles(degrees), typed("expand", expand, bool), center
        self.fill_value = _colour(fill_value)
        self._interpolate(resample)

    def _angles(self, degrees: Any) -> tuple[float, float]:
        return _either_way("degrees", degrees)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        angle = draws.uniform(*self.degrees)
        return library.rotated(image, angle, self.interpolation, self.expand, self.center, self.fill_value)


@transform("vision.Rotate", "merged c")
class Rotate(RandomRotation):
    _library = opencv

    def _angles(self, degrees: Any) -> tuple[float, float]:
        return typed("degrees", degrees, int, float), degrees


@transform("vision.RandomAffine")
class RandomAffine(_Interpolating):
    def __init__(
        self,
        degrees: Any,
        translate: Any = None,
        scale: Any = None,
        shear: Any = None,
        resample: Inter = Inter.NEAREST,
        fill_value: Any = 0,
    ) -> None:
        self.degrees, self.translate = _either_way("degrees", degrees), translate or (0, 0)
        self.scale_, self.fill_value = bounds("scale", scale or (1, 1)), _colour(fill_value)
        along_both = isinstance(shear, (tuple, list)) and len(shear) == 4
        self.shear = [
            _either_way("shear", part) for part in ((shear[:2], shear[2:]) if along_both else (shear or 0, 0))
        ]
        self._interpolate(resample)

    def _apply(self, library: Library, draws: Draws, image: Any) -> Any:
        shift = [draws.uniform(*sorted(pair)) for pair in library.shift_bounds(self.translate, *library.size(image))]
        angle, scale, *shear = (draws.uniform(*pair) for pair in (self.degrees, self.scale_, *self.shear))
        return library.affine(image, angle, shift, scale, shear, self.interpolation, self.fill_value)
