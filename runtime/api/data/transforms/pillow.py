"""Operations on a Pillow image, as MindSpore's Python transforms do them. The module `opencv` has the same ones."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .libraries import Border, Colour, Inter, Sides, need

_MODES = {Inter.NEAREST: "NEAREST", Inter.ANTIALIAS: "LANCZOS", Inter.LINEAR: "BILINEAR", Inter.CUBIC: "BICUBIC"}


def _mode(interpolation: Inter) -> Any:
    if interpolation not in _MODES:
        raise TypeError(f"{interpolation!r} cannot be used on a Pillow image")
    return need("PIL.Image").Resampling[_MODES[interpolation]]


def _colour(picture: Any, fill: Colour) -> Any:
    return fill[0] if len(picture.getbands()) == 1 else fill


def size(picture: Any) -> tuple[int, int]:
    return picture.height, picture.width


def decoded(content: Any) -> Any:
    pictures = need("PIL.Image")
    try:
        return pictures.open(io.BytesIO(content)).convert("RGB")
    except OSError as error:
        raise ValueError("the image cannot be decoded: it is damaged, or no image file") from error


def longer_side(shorter: int, long: int, short: int) -> int:
    return int(shorter * (long / short))


def resized(picture: Any, height: int, width: int, interpolation: Inter) -> Any:
    return picture.resize((width, height), _mode(interpolation))


def cropped(picture: Any, top: int, left: int, height: int, width: int) -> Any:
    return picture.crop((left, top, left + width, top + height))


def centre_cropped(picture: Any, height: int, width: int) -> Any:
    return cropped(picture, round((picture.height - height) / 2), round((picture.width - width) / 2), height, width)


def padded(picture: Any, sides: Sides, fill: Colour, mode: Border) -> Any:
    if mode is Border.CONSTANT:
        return need("PIL.ImageOps").expand(picture, sides, _colour(picture, fill))
    (left, top, right, bottom), values = sides, np.asarray(picture)
    return need("PIL.Image").fromarray(
        np.pad(values, [(top, bottom), (left, right), (0, 0)][: values.ndim], mode.value)
    )


def padded_to_hold(picture: Any, height: int, width: int, fill: Colour, mode: Border) -> Any:
    """Missing columns are added to the left and the top, and then missing rows to the right and the bottom."""
    columns = max(width - picture.width, 0)
    rows = max(height - picture.height - columns, 0)
    return padded(picture, (columns, columns, rows, rows), fill, mode)


def flipped(picture: Any, axis: int) -> Any:
    return (need("PIL.ImageOps").mirror if axis else need("PIL.ImageOps").flip)(picture)


def rotated(picture: Any, degrees: float, interpolation: Inter, expand: bool, centre: Any, fill: Colour) -> Any:
    return picture.rotate(degrees % 360, _mode(interpolation), expand, centre, fillcolor=_colour(picture, fill))


def shift_bounds(translate: Sequence[float], height: int, width: int) -> list[tuple[float, float]]:
    return [(-share * extent, share * extent) for share, extent in zip(translate, (width, height))]


def affine(
    picture: Any, degrees: float, shift: Any, scale: float, shear: Any, interpolation: Inter, fill: Colour
) -> Any:
    """Pillow wants the matrix that leads from the result back to the input."""
    first, second = np.radians(np.add(degrees, shear))
    back = np.array([[math.cos(first), math.sin(first)], [-math.sin(second), math.cos(second)]])
    back /= scale * math.cos(first - second)
    centre = np.array(picture.size) / 2 + 0.5
    matrix = np.column_stack([back, centre - back @ (centre + np.round(shift))]).ravel().tolist()
    method = need("PIL.Image").Transform.AFFINE
    return picture.transform(picture.size, method, matrix, _mode(interpolation), fillcolor=_colour(picture, fill))


def with_brightness(picture: Any, factor: float) -> Any:
    return need("PIL.ImageEnhance").Brightness(picture).enhance(factor)


def with_contrast(picture: Any, factor: float) -> Any:
    return need("PIL.ImageEnhance").Contrast(picture).enhance(factor)


def with_saturation(picture: Any, factor: float) -> Any:
    return need("PIL.ImageEnhance").Color(picture).enhance(factor)


def with_sharpness(picture: Any, factor: float) -> Any:
    return need("PIL.ImageEnhance").Sharpness(picture).enhance(factor)


def with_hue(picture: Any, shift: float) -> Any:
    if len(picture.getbands()) == 1:
        return picture
    hue, *others = picture.convert("HSV").split()
    turned = hue.point(lambda value: (value + int(shift * 255)) % 256)
    return need("PIL.Image").merge("HSV", (turned, *others)).convert(picture.mode)


def equalized(picture: Any) -> Any:
    return need("PIL.ImageOps").equalize(picture)


def auto_contrasted(picture: Any, cutoff: float, ignore: list[int]) -> Any:
    return need("PIL.ImageOps").autocontrast(picture, cutoff, ignore)


def inverted(picture: Any) -> Any:
    return need("PIL.ImageOps").invert(picture)
