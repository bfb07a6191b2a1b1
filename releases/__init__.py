"""MindSpore releases, and the API that each of them has."""

from .release import MEASURED, V1_10, V2_0, V2_10, Release
from .signature import Signature
from .surface import Surface, surface

__all__ = ["MEASURED", "V1_10", "V2_0", "V2_10", "Release", "Signature", "Surface", "surface"]
