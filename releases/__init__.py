"""MindSpore releases, and the API that each of them has. Only the releases themselves are public."""

from .release import EVERY_2X, V1_10, V2_0, V2_10, Release, ReleaseRange
from .release import MEASURED as MEASURED
from .signature import Signature as Signature
from .surface import Surface as Surface
from .surface import surface as surface

__all__ = ["EVERY_2X", "V1_10", "V2_0", "V2_10", "Release", "ReleaseRange"]
