"""The image libraries, which are optional, and the settings that both understand."""

from __future__ import annotations

import enum
import importlib
import sys
from typing import Any

from ....core import NotImplementedInRuntime, constant

Sides = tuple[int, int, int, int]  # left, top, right, bottom
Colour = tuple[int, ...]
_PACKAGES = {"cv2": "OpenCV", "PIL": "Pillow"}


class Inter(enum.IntEnum):
    NEAREST = 0
    ANTIALIAS = 1
    BILINEAR = LINEAR = 2
    BICUBIC = CUBIC = 3
    AREA = 4
    PILCUBIC = 5


class Border(str, enum.Enum):
    CONSTANT, EDGE, REFLECT, SYMMETRIC = "constant", "edge", "reflect", "symmetric"


class MissingPackage(NotImplementedInRuntime):
    def __str__(self) -> str:
        return f"this image transform needs {self.feature}: run `pip install 'msrewrite[training]'`"


def need(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingPackage(_PACKAGES[module.partition(".")[0]]) from error


def is_picture(value: Any) -> bool:
    """Whether it is a Pillow image. There is none before Pillow has been imported."""
    return isinstance(value, getattr(sys.modules.get("PIL.Image"), "Image", ()))


constant("dataset.vision.Inter", Inter)
constant("dataset.vision.Border", Border)
constant("dataset.vision.py_transforms_util.is_pil", is_picture)
