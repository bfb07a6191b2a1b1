"""Ascend's overflow register. Here a gradient that is not finite sets it, and no other value does."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, primitive, store
from ...state import session

_SIZE = 8


@primitive("NPUAllocFloatStatus")
def allocate_status() -> Any:
    return np.zeros(_SIZE, np.float32)


@primitive("NPUClearFloatStatus")
def clear_status(x: Tensor) -> Any:
    session().overflowed = False
    return allocate_status()


@primitive("NPUGetFloatStatus")
def get_status(x: Tensor) -> Any:
    """The answer is written into `x`."""
    store(x, np.full(_SIZE, bool(session().overflowed), np.float32))
    return allocate_status()
