"""Operations on an image that is an array of height, width and channels, as MindSpore's C++ transforms do them.

The module `pillow` has the same functions. Where NumPy gives the same result, OpenCV is not needed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .....releases import V2_5
from ....core import at_least
from .libraries import Border, Colour, Inter, Sides, need

_KEEPS_TWO_AXES = V2_5
_MODES = {Inter.NEAREST: "NEAREST", Inter.LINEAR: "LINEAR", Inter.CUBIC: "CUBIC", Inter.AREA: "AREA"}


def _mode(interpolation: Inter) -> int:
    if interpolation not in _MODES:
        raise TypeError(f"{interpolation!r} cannot be used on an array here")
    return getattr(need("cv2"), f"INTER_{_MODES[interpolation]}")


def _like(result: Any, image: Any) -> Any:
    """OpenCV drops a last axis of size 1."""
    return result.reshape(*result.shape[:2], *image.shape[2:])


def size(image: Any) -> tuple[int, int]:
    if image.ndim not in (2, 3):
        raise RuntimeError(f"an image has 2 or 3 axes, but got the shape {image.shape}: it may need Decode first")
    return image.shape[:2]


def decoded(content: Any, name: str = "the image") -> Any:
    cv2 = need("cv2")
    is_file = content.ndim == 1 and content.size
    image = cv2.imdecode(content, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION) if is_file else None
    if image is None:
        raise RuntimeError(f"{name} cannot be decoded: it is damaged, or no image file")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def longer_side(shorter: int, long: int, short: int) -> int:
    """The longer side of an image of `long` by `short`, once its shorter side is `shorter`."""
    return int(np.float32(long) / np.float32(short) * np.float32(shorter))


def resized(image: Any, height: int, width: int, interpolation: Inter) -> Any:
    if size(image) == (height, width):
        return image
    if interpolation is Inter.PILCUBIC:
        pictures = need("PIL.Image")
        return np.array(pictures.fromarray(image).resize((width, height), pictures.Resampling.BICUBIC))
    return _like(need("cv2").resize(image, (width, height), interpolation=_mode(interpolation)), image)


def cropped(image: Any, top: int, left: int, height: int, width: int) -> Any:
    if top + height > size(image)[0] or left + width > size(image)[1]:
        raise RuntimeError(f"a crop of {height}x{width} at ({top}, {left}) does not fit an image of {size(image)}")
    return image[top : top + height, left : left + width]


def centre_cropped(image: Any, height: int, width: int) -> Any:
    """An image that is too small is padded with zeros."""
    rows, columns = (max(wanted - found, 0) for wanted, found in zip((height, width), size(image)))
    image = padded(image, (columns - columns // 2, rows - rows // 2, columns // 2, rows // 2), (0,), Border.CONSTANT)
    return cropped(image, (len(image) - height) // 2, (image.shape[1] - width) // 2, height, width)


def padded(image: Any, sides: Sides, fill: Colour, mode: Border) -> Any:
    (left, top, right, bottom), (height, width) = sides, size(image)
    if mode is not Border.CONSTANT:
        return np.pad(image, [(top, bottom), (left, right), (0, 0)][: image.ndim], mode.value)
    result = np.empty((top + height + bottom, left + width + right, *image.shape[2:]), image.dtype)
    result[...] = np.resize(fill, image.shape[2:])
    result[top : top + height, left : left + width] = image
    return result


def padded_to_hold(image: Any, height: int, width: int, fill: Colour, mode: Border) -> Any:
    """What is missing is added on both sides."""
    rows, columns = (max(wanted - found, 0) for wanted, found in zip((height, width), size(image)))
    return padded(image, (columns, rows, columns, rows), fill, mode)


def flipped(image: Any, axis: int) -> Any:
    size(image)
    return np.flip(image, axis)


def _warped(image: Any, matrix: Any, shape: Sequence[int], interpolation: Inter, fill: Colour) -> Any:
    result = need("cv2").warpAffine(image, matrix, tuple(shape[::-1]), flags=_mode(interpolation), borderValue=fill)
    return _like(result, image)


def rotated(image: Any, degrees: float, interpolation: Inter, expand: bool, centre: Any, fill: Colour) -> Any:
    shape = np.array(size(image))
    matrix = need("cv2").getRotationMatrix2D(tuple(map(float, centre or (shape[::-1] - 1) / 2)), degrees, 1.0)
    if expand:
        bounds = abs(matrix[:, :2]) @ shape
        matrix[:, 2] += (bounds - shape)[::-1] / 2
        shape = np.rint(bounds).astype(int)
    return _warped(image, matrix, shape.tolist(), interpolation, fill[::-1])  # MindSpore takes the colour for BGR


def shift_bounds(translate: Sequence[float], height: int, width: int) -> list[tuple[float, float]]:
    """The least and the greatest shift along x, and along y."""
    least_x, most_x, least_y, most_y = (*translate, 0, 0)[:4]
    return [(least_x * width, most_x * width), (least_y * height, most_y * height)]


def affine(image: Any, degrees: float, shift: Any, scale: float, shear: Any, interpolation: Inter, fill: Colour) -> Any:
    turn, along_x, along_y = np.radians([degrees, shear[0], -shear[1]])
    first = np.array([math.cos(turn + along_y), math.sin(turn + along_y)]) / math.cos(along_y)
    linear = scale * np.stack([first, [-math.sin(turn), math.cos(turn)] - first * math.tan(along_x)], axis=1)
    centre = (np.array(size(image))[::-1] - 1) / 2
    matrix = np.column_stack([linear, centre - linear @ centre + shift]).astype(np.float32)
    return _warped(image, matrix, size(image), interpolation, fill)


def _rgb(image: Any) -> Any:
    if image.ndim != 3 or image.shape[2] != 3:
        raise RuntimeError(f"this transform needs an image with 3 channels, but got the shape {image.shape}")
    return image


def _grey(image: Any) -> Any:
    return need("cv2").cvtColor(_rgb(image), need("cv2").COLOR_RGB2GRAY)


def _blended(image: Any, other: Any, factor: float) -> Any:
    return _like(need("cv2").addWeighted(other, 1 - factor, image, factor, 0), image)


def with_brightness(image: Any, factor: float) -> Any:
    return _blended(_rgb(image), np.zeros_like(image), factor)


def with_contrast(image: Any, factor: float) -> Any:
    mean = _grey(image).mean(dtype=float)
    return _blended(image, np.full_like(image, mean if image.dtype.kind == "f" else round(mean)), factor)


def with_saturation(image: Any, factor: float) -> Any:
    return _blended(image, np.dstack([_grey(image)] * 3), factor)


def with_hue(image: Any, shift: float) -> Any:
    cv2 = need("cv2")
    planes = cv2.cvtColor(_rgb(image), cv2.COLOR_RGB2HSV_FULL)
    if image.dtype == np.uint8:  # of a float image, MindSpore changes only the last bits
        planes[..., 0] += np.uint8(int(shift * 255) % 256)
    return cv2.cvtColor(planes, cv2.COLOR_HSV2RGB_FULL)


def with_sharpness(image: Any, factor: float) -> Any:
    weights, smooth = np.full((3, 3), 1 / 13, np.float32), image.copy()
    weights[1, 1] = 5 / 13
    smooth[1:-1, 1:-1] = _like(need("cv2").filter2D(image, -1, weights), image)[1:-1, 1:-1]
    return _blended(image, smooth, factor)


def _by_channel(image: Any, change: Any) -> Any:
    planes = np.moveaxis(image.reshape(*size(image), -1), 2, 0)
    result = np.dstack([change(np.ascontiguousarray(plane)) for plane in planes])
    return _like(result, image) if at_least(_KEEPS_TWO_AXES) else result


def equalized(image: Any) -> Any:
    return _by_channel(image, need("cv2").equalizeHist)


def auto_contrasted(image: Any, cutoff: float, ignore: list[int]) -> Any:
    def stretched(plane: Any) -> Any:
        kept = np.sort(plane[~np.isin(plane, ignore)]).astype(int)
        cut = int(cutoff / 100 * len(kept))
        if len(kept) <= 2 * cut or kept[cut] >= kept[-1 - cut]:
            return plane
        scale = np.float32(255) / np.float32(kept[-1 - cut] - kept[cut])
        return np.clip(plane * scale - np.float32(kept[cut]) * scale, 0, 255).astype(plane.dtype)

    return _by_channel(image, stretched)


def inverted(image: Any) -> Any:
    return 255 - _rgb(image)


def blurred(image: Any, kernel: Sequence[int], sigma: Sequence[float]) -> Any:
    return _like(need("cv2").GaussianBlur(image, tuple(kernel), sigmaX=sigma[0], sigmaY=sigma[1]), image)
