"""MindSpore releases, and the API that each of them has. Only the releases themselves are public."""

from .release import BY_PRECEDENCE as BY_PRECEDENCE
from .release import (
    EVERY_2X,
    V1_2,
    V1_3,
    V1_4,
    V1_5,
    V1_6,
    V1_7,
    V1_8,
    V1_9,
    V1_10,
    V2_0,
    V2_1,
    V2_2,
    V2_3,
    V2_4,
    V2_5,
    V2_6,
    V2_7,
    V2_8,
    V2_9,
    V2_10,
    Release,
    ReleaseRange,
)
from .release import MEASURED as MEASURED
from .release import RELEASES as RELEASES
from .release import describe as describe
from .signature import Signature as Signature
from .surface import Surface as Surface
from .surface import releases_with as releases_with
from .surface import surface as surface

__all__ = [
    "EVERY_2X",
    "V1_2",
    "V1_3",
    "V1_4",
    "V1_5",
    "V1_6",
    "V1_7",
    "V1_8",
    "V1_9",
    "V1_10",
    "V2_0",
    "V2_1",
    "V2_2",
    "V2_3",
    "V2_4",
    "V2_5",
    "V2_6",
    "V2_7",
    "V2_8",
    "V2_9",
    "V2_10",
    "Release",
    "ReleaseRange",
]
