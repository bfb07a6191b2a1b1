"""The initial weights of dense and convolution layers."""

from __future__ import annotations

import math
from typing import Any

from ...core import V2_1, at_least
from ..common.initializers import HeUniform, Uniform, fans, initializer
from ..common.parameter import Parameter


def or_default(init: Any) -> Any:
    """2.1 changed the default to None, which stands for an initialiser scaled by the fan-in."""
    return HeUniform(math.sqrt(5)) if init is None and at_least(V2_1) else init


def weight(init: Any, shape: tuple[int, ...], dtype: Any) -> Parameter:
    return Parameter(initializer(or_default(init), shape, dtype), name="weight")


def bias(init: Any, size: int, weights: Parameter, dtype: Any) -> Parameter:
    if init is None and at_least(V2_1):
        init = Uniform(fans(weights.shape)[0] ** -0.5)
    return Parameter(initializer(init, size, dtype), name="bias")
