"""The Cell that tracks a range of values and rounds them, and the settings that layers make theirs from."""

from __future__ import annotations

import enum
import functools
from typing import Any, NamedTuple

import numpy as np

from ...core import Tensor, array, concrete, constant, export, wrap
from ...core.arguments import typed, whole
from ...kernels.arrays import one_of
from ...kernels.quantisation import fake_quantise, learned_scale_quantise
from ..common.context import get_context
from ..common.parameter import Parameter
from ..nn.cell import Cell

LEARNED = "LEARNED_SCALE"


class Named(enum.Enum):
    def __str__(self) -> str:
        return self.name


class _Width(Named):
    @property
    def num_bits(self) -> int:
        return int(self.name[-1])

    @staticmethod
    def is_signed(dtype: Any) -> bool:
        return dtype.name.startswith("INT")

    @staticmethod
    def switch_signed(dtype: Any) -> Any:
        return QuantDtype[f"U{dtype}".replace("UU", "")]


_WIDTHS = [f"{kind}{bits}" for kind in ("INT", "UINT") for bits in range(2, 9)]
QuantDtype: Any = _Width("QuantDtype", dict(zip(_WIDTHS, _WIDTHS)))  # type: ignore[call-arg]
constant("compression.common.QuantDtype", QuantDtype)


class Preset:
    """An observer's class with some of its arguments."""

    def __init__(self, make: Any, **settings: Any) -> None:
        self.p = functools.partial(make, **settings)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.p(*args, **kwargs)

    def partial_init(self, **settings: Any) -> Preset:
        return Preset(self.p, **settings)


@export("nn.FakeQuantWithMinMaxObserver")
class FakeQuantWithMinMaxObserver(Cell):
    partial_init: Any = classmethod(Preset)

    def __init__(self, min_init: Any, max_init: Any, quant_dtype: Any = QuantDtype.INT8, **settings: Any) -> None:
        super().__init__()
        vars(self).update(settings, _steps=0)
        whole("quant_delay", self.quant_delay, least=0)
        learns = one_of("mode", self.mode, ("DEFAULT", LEARNED)) == LEARNED
        if learns and (not self.symmetric or self.neg_trunc == self.narrow_range):
            raise ValueError("a learned scale needs 'symmetric', and one of 'neg_trunc' and 'narrow_range'")
        low, high, top = self._start(quant_dtype, min_init, max_init)
        self.minq = Parameter(low, "minq" if learns else "quant_min", learns)
        self.maxq = Parameter(high, "maxq" if learns else "quant_max", learns)
        if learns:
            self.quant_max = Parameter(top, "quant_max", False)

    def _start(self, quant_dtype: Any, min_init: Any, max_init: Any) -> list[Tensor]:
        """The first bounds, and the highest level of a learned scale."""
        self.quant_dtype, self.num_bits = quant_dtype, quant_dtype.num_bits
        self.min_init, self.max_init, count = min_init, max_init, self.num_channels if self.per_channel else 1
        low, high = (
            np.array(bound if isinstance(bound, list) else [typed("a bound", bound, int, float)] * count, np.float32)
            for bound in (min_init, max_init)
        )
        if len(low) != count or len(high) != count or (low >= high).any():
            raise ValueError(f"'min_init' and 'max_init' must be {count} numbers each, the first ones below the others")
        unsigned = self.mode == LEARNED and self.neg_trunc
        return wrap([low * (not unsigned) + 0, high, np.array([2 ** (self.num_bits - (not unsigned)) - 1], np.float32)])

    def reset(self, quant_dtype: Any = QuantDtype.INT8, min_init: Any = -6, max_init: Any = 6) -> None:
        one_of("the mode of an observer that is reset", self.mode, [LEARNED])
        for state, start in zip((self.minq, self.maxq, self.quant_max), self._start(quant_dtype, min_init, max_init)):
            state.set_data(start)

    def _observe(self, x: np.ndarray) -> None:
        """The range always takes in 0."""
        axes = tuple(axis for axis in range(x.ndim) if not self.per_channel or axis != self.channel_axis)
        kept = self.ema_decay if self.ema else 0
        for bound, find, limit in ((self.minq, np.min, np.minimum), (self.maxq, np.max, np.maximum)):
            bound.set_data(wrap(limit(kept * concrete(bound) + (1 - kept) * find(x, axes), 0).astype(np.float32)))

    def construct(self, x: Tensor) -> Tensor:
        shape = [-1 if self.per_channel and axis == self.channel_axis else 1 for axis in range(x.ndim)]
        if self.training:
            self._steps += 1
            if self.mode != LEARNED:
                self._observe(concrete(x))
            elif not self.neg_trunc:
                self.minq = -self.maxq
            if self._steps <= self.quant_delay and get_context("device_target") != "Ascend":  # which never waits
                return x
        if self.mode == LEARNED:
            scale = array(self.maxq).reshape(shape)
            return wrap(learned_scale_quantise(array(x), scale, concrete(self.quant_max), not self.neg_trunc))
        low, high = (concrete(bound).reshape(shape) for bound in (self.minq, self.maxq))
        return wrap(fake_quantise(array(x), low, high, range(self.narrow_range, 2**self.num_bits), self.symmetric))


class QuantConfig(NamedTuple):
    weight: Any
    activation: Any


DEFAULT_CONFIG = QuantConfig(Preset(FakeQuantWithMinMaxObserver), Preset(FakeQuantWithMinMaxObserver))
constant("nn.layer.quant.QuantConfig", QuantConfig)
constant("nn.layer.quant.quant_config_default", DEFAULT_CONFIG)


@export("compression.quant.create_quant_config")
def create_quant_config(
    quant_observer: Any = (FakeQuantWithMinMaxObserver,),
    quant_dtype: Any = (QuantDtype.INT8,),
    mode: str = "DEFAULT",
    **pairs: Any,
) -> QuantConfig:
    """Of each sequence, the first item is for weights and the last for activations."""
    if pairs["per_channel"][-1]:
        raise ValueError("activations cannot be quantised per channel")
    pairs["quant_dtype"] = quant_dtype
    return QuantConfig(
        *(quant_observer[n].partial_init(mode=mode, **{key: pair[n] for key, pair in pairs.items()}) for n in (0, -1))
    )
