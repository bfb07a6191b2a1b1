"""The initial weights of dense and convolution layers."""

from __future__ import annotations

import math
from typing import Any

from ...core import V2_10, at_least
from ..common.initializers import HeUniform, Uniform, fans, initializer
from ..common.parameter import Parameter


def weight(init: Any, shape: tuple[int, ...], dtype: Any) -> Parameter:
    """2.10 changed the default to None, which stands for an initialiser scaled by the fan-in."""
    if init is None and at_least(V2_10):
        init = HeUniform(math.sqrt(5))
    return Parameter(initializer(init, shape, dtype), name="weight")


def bias(init: Any, size: int, weights: Parameter, dtype: Any) -> Parameter:
    if init is None and at_least(V2_10):
        init = Uniform(fans(weights.shape)[0] ** -0.5)
    return Parameter(initializer(init, size, dtype), name="bias")
