"""A network's parameters: listing them, and filling them with values that keep its signal alive."""

from __future__ import annotations

import collections
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .hooks import MADE_AT
from .layers import intake_of
from .messages import ParameterInfo, PassRequest
from .values import dtype_name, is_float, noise, sketch, to_array

_SAMPLE_SIZE = 16_381  # a prime, so that a repeated sample falls in step with no layer's width
_FINGERPRINT_SIZE = 509
_NEAR_ONE = re.compile(r"var|gamma|scale|sigma|std|temperature")
_NEAR_ZERO = re.compile(r"bias|beta|mean")


class HeldParameter(NamedTuple):
    """A parameter, and the attribute path and kind of the layer that holds it."""

    parameter: Any
    layer: str
    layer_kind: str


class NetworkWeights:
    """`listed` are the parameters that a checkpoint holds. `all` adds those of `strays`: Cells in a plain list, say."""

    def __init__(self, ms: Any, layers: list[tuple[str, Any]], strays: Sequence[Any]) -> None:
        self._ms = ms
        self.listed = _by_name(layers)
        known = {id(held.parameter) for held in self.listed.values()}
        others = _by_name([("", layer) for layer in strays])
        unlisted = {f"stray {name}": held for name, held in others.items() if id(held.parameter) not in known}
        self.all = {**self.listed, **unlisted}
        self._fillings: dict[str, object] = {}

    def describe(self) -> tuple[list[ParameterInfo], list[ParameterInfo]]:
        """The listed parameters, and the others."""
        found = [_describe(name, held) for name, held in self.all.items()]
        return found[: len(self.listed)], found[len(self.listed) :]

    def save(self, frozen_only: bool = False) -> dict[str, np.ndarray]:
        return {
            name: to_array(held.parameter).copy()
            for name, held in self.all.items()
            if not (frozen_only and held.parameter.requires_grad)
        }

    def restore(self, saved: dict[str, np.ndarray]) -> None:
        for name, values in saved.items():
            now = to_array(self.all[name].parameter) if name in self.all else None
            if now is not None and now.shape == values.shape and not np.array_equal(now, values):
                self._assign(name, values.copy())

    def forget_fillings(self) -> None:
        self._fillings = {}

    def prepare(self, request: PassRequest) -> None:
        for name, held in self.all.items():
            parameter, shape = held.parameter, tuple(held.parameter.shape)
            is_kept = name in request.kept or not is_float(parameter)
            jitter = 0 if is_kept else request.jitter  # a mask must stay a mask
            if name in request.shared:
                self._fillings.pop(name, None)
                self._assign(name, jittered(np.resize(request.shared[name], shape), name, jitter))
            elif request.gains is not None and not is_kept:
                gain = request.gains.get(name, 1.0)
                if self._fillings.get(name) != (gain, jitter):
                    values = np.asarray(_filling(name, shape, request.seed) * np.float32(gain))
                    self._assign(name, jittered(values, name, jitter))
                    self._fillings[name] = gain, jitter
            elif jitter:
                self._assign(name, jittered(to_array(parameter), name, jitter))

    def _assign(self, name: str, values: np.ndarray) -> None:
        parameter = self.all[name].parameter
        parameter.set_data(self._ms.Tensor(values, parameter.dtype))


def _by_name(layers: list[tuple[str, Any]]) -> dict[str, HeldParameter]:
    """The parameters by the name that a checkpoint gives them; a repeated name is numbered."""
    found: dict[str, HeldParameter] = {}
    seen: set[int] = set()
    uses: collections.Counter[str] = collections.Counter()
    for path, layer in layers:
        for parameter in layer.get_parameters(expand=False):
            if id(parameter) not in seen:
                seen.add(id(parameter))
                name, intake = str(parameter.name), intake_of(layer)
                uses[name] += 1
                held = HeldParameter(parameter, path, intake.kind if intake else "")
                found[name if uses[name] == 1 else f"{name}#{uses[name]}"] = held
    return found


def _describe(name: str, held: HeldParameter) -> ParameterInfo:
    parameter = held.parameter
    flat = to_array(parameter).reshape(-1)
    is_large = flat.size > _SAMPLE_SIZE
    with np.errstate(all="ignore"):
        # Infinities, as in a mask, would leave nothing of the other values in the fold.
        fingerprint = sketch(np.clip(flat, -6e4, 6e4) if is_float(parameter) else flat, _FINGERPRINT_SIZE)
    return ParameterInfo(
        name,
        dtype_name(parameter),
        tuple(int(size) for size in parameter.shape),
        bool(parameter.requires_grad),
        held.layer,
        held.layer_kind,
        getattr(parameter, MADE_AT, None),
        flat[np.arange(_SAMPLE_SIZE) * 1_000_003 % flat.size] if is_large else flat.copy(),
        fingerprint if is_large else None,
    )


def _filling(name: str, shape: tuple[int, ...], seed: int) -> np.ndarray:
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


def jittered(values: np.ndarray, key: str, share: float, exact: Sequence[float] = ()) -> np.ndarray:
    """`values` disturbed by `share`, but for those among `exact`."""
    if not share or values.dtype.kind != "f":
        return values
    moved = np.asarray(values * (1 + share * noise(f"jitter {key}", values.shape)), values.dtype)
    return np.where(np.isin(values, np.asarray(exact, values.dtype)), values, moved) if exact else moved
