"""Listing a network's parameters, and filling them with values that keep its signal alive."""

from __future__ import annotations

import collections
import re
from typing import Any, NamedTuple

import numpy as np

from .hooks import MADE_AT
from .messages import ParameterInfo
from .values import dtype_name, noise, to_array

_SAMPLE_SIZE = 16_384
_NEAR_ONE = re.compile(r"var|gamma|scale|sigma|std|temperature")
_NEAR_ZERO = re.compile(r"bias|beta|mean")


class HeldParameter(NamedTuple):
    """A parameter, and the attribute path of the layer that holds it."""

    parameter: Any
    layer: str


def find_slots(layers: list[tuple[str, Any]]) -> dict[str, HeldParameter]:
    """The parameters by the name that a checkpoint gives them; a repeated name is numbered."""
    slots: dict[str, HeldParameter] = {}
    seen: set[int] = set()
    uses: collections.Counter[str] = collections.Counter()
    for path, layer in layers:
        for parameter in layer.get_parameters(expand=False):
            if id(parameter) not in seen:
                seen.add(id(parameter))
                name = str(parameter.name)
                uses[name] += 1
                slots[name if uses[name] == 1 else f"{name}#{uses[name]}"] = HeldParameter(parameter, path)
    return slots


def describe_slot(name: str, slot: HeldParameter) -> ParameterInfo:
    parameter = slot.parameter
    flat = to_array(parameter).reshape(-1)
    if flat.size > _SAMPLE_SIZE:
        flat = flat[np.arange(_SAMPLE_SIZE) * 1_000_003 % flat.size]
    shape, site = tuple(int(size) for size in parameter.shape), getattr(parameter, MADE_AT, None)
    return ParameterInfo(
        name, dtype_name(parameter), shape, bool(parameter.requires_grad), slot.layer, site, flat.copy()
    )


def filling(name: str, shape: tuple[int, ...], seed: int) -> np.ndarray:
    """The values of parameter `name`, which are the same on both sides."""
    unit = noise(f"{seed} {name}", shape)
    role = name.rpartition(".")[2].lower()
    if _NEAR_ONE.search(role):
        return 1 + 0.3 * unit
    if _NEAR_ZERO.search(role):
        return 0.2 * unit
    if len(shape) < 2:  # slopes and the like: both signs, never near zero
        return np.copysign(np.float32(0.2), unit) + 0.5 * unit
    if "embedding" not in role:
        unit *= np.float32(np.sqrt(3 / max(np.prod(shape[1:]), 1)))
    return unit


def jittered(values: np.ndarray, key: str, share: float) -> np.ndarray:
    if not share or values.dtype.kind != "f":
        return values
    return np.asarray(values * (1 + share * noise(f"jitter {key}", values.shape)), values.dtype)
