"""Layers that reshape, pad, shuffle or resize."""

from __future__ import annotations

from typing import Any

from ...core import V2_0, Tensor, array, at_least, dtypes, export, ops, wrap
from ...core.arguments import per_axis, typed, whole
from ...kernels import shapes
from ...kernels.arrays import anp, one_axis, one_of, require_rank
from ...kernels.windows import place, unfold
from .cell import Cell


@export("nn.Flatten")
class Flatten(Cell):
    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim, self.end_dim = start_dim, end_dim

    def construct(self, x: Tensor) -> Tensor:
        if not at_least(V2_0):
            return ops.Reshape()(x, (x.shape[0], -1))
        one_axis(self.start_dim, x.ndim or 1)
        return wrap(shapes.flatten(array(x), self.start_dim, self.end_dim))


@export("nn.Unflatten")
class Unflatten(Cell):
    def __init__(self, axis: int, unflattened_size: Any) -> None:
        super().__init__()
        self.axis, self.unflattened_size = (
            typed("axis", axis, int),
            tuple(typed("unflattened_size", unflattened_size, tuple, list)),
        )

    def construct(self, input_x: Tensor) -> Tensor:
        shape = input_x.shape
        return ops.Reshape()(input_x, (*shape[: self.axis], *self.unflattened_size, *shape[self.axis :][1:]))


@export("nn.ChannelShuffle")
class ChannelShuffle(Cell):
    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = whole("groups", groups)

    def construct(self, x: Tensor) -> Tensor:
        if x.ndim < 3 or x.shape[1] % self.groups:
            raise ValueError(f"cannot shuffle the channels of an input of shape {x.shape} in {self.groups} groups")
        return ops.channel_shuffle(x, self.groups)


@export("nn.PixelShuffle")
class PixelShuffle(Cell):
    def __init__(self, upscale_factor: int) -> None:
        super().__init__()
        self.upscale_factor = upscale_factor

    def construct(self, x: Tensor) -> Tensor:
        return ops.pixel_shuffle(x, self.upscale_factor)


@export("nn.PixelUnshuffle")
class PixelUnshuffle(Cell):
    def __init__(self, downscale_factor: int) -> None:
        super().__init__()
        self.downscale_factor = downscale_factor

    def construct(self, x: Tensor) -> Tensor:
        return ops.pixel_unshuffle(x, self.downscale_factor)


@export("nn.Roll")
class Roll(Cell):
    def __init__(self, shift: Any, axis: Any) -> None:
        super().__init__()
        self.shift, self.axis = shift, axis

    def construct(self, input_x: Tensor) -> Tensor:
        return wrap(shapes.roll(array(input_x), self.shift, self.axis))


@export("nn.Unfold")
class Unfold(Cell):
    """The arguments are in NHWC order although the data is NCHW, and the channel varies fastest in the result."""

    def __init__(self, ksizes: Any, strides: Any, rates: Any, padding: str = "valid") -> None:
        super().__init__()
        named = {"ksizes": ksizes, "strides": strides, "rates": rates}
        sizes = [per_axis(name, typed(name, value, tuple, list), 4) for name, value in named.items()]
        if any(size[0] != 1 or size[3] != 1 for size in sizes):
            raise ValueError("'ksizes', 'strides' and 'rates' must each have the form (1, rows, columns, 1)")
        vars(self).update(named, padding=padding)
        self._geometry: Any = (*(size[1:3] for size in sizes), one_of("padding", padding.lower(), ("valid", "same")))

    def construct(self, input_x: Tensor) -> Tensor:
        require_rank(self.cls_name, input_x, 4)
        window = place(input_x.shape[2:], *self._geometry)
        return wrap(
            anp.reshape(anp.swapaxes(unfold(array(input_x), window), 1, 2), (len(input_x), -1, *window.positions))
        )


@export("nn.Pad")
class Pad(Cell):
    def __init__(self, paddings: Any, mode: str = "CONSTANT") -> None:
        super().__init__()
        self.mode = one_of("mode", mode, ("CONSTANT", "REFLECT", "SYMMETRIC"))
        if len(typed("paddings", paddings, tuple)) > 4 or any(len(pair) != 2 for pair in paddings):
            raise ValueError(f"'paddings' must hold at most 4 pairs, but got {paddings}")
        self.paddings = paddings if mode == "CONSTANT" else Tensor(paddings, dtypes.int64)
        self.pad = ops.Pad(paddings) if mode == "CONSTANT" else ops.MirrorPad(mode)

    def construct(self, x: Tensor) -> Tensor:
        return self.pad(x) if self.mode == "CONSTANT" else self.pad(x, self.paddings)


class _EdgePad(Cell):
    """Padding is given from the last axis backwards: (left, right, top, bottom, ...)."""

    _rank: int
    _mode: str

    def __init__(self, padding: Any, value: float = 0) -> None:
        super().__init__()
        amounts = (padding,) * 2 * self._rank if isinstance(typed("padding", padding, int, tuple), int) else padding
        if len(amounts) % 2 or (self._mode == "constant" and len(amounts) > 2 * self._rank):
            raise ValueError(f"'padding' must hold up to {self._rank} pairs of numbers, but got {padding}")
        if self._mode == "reflect" and min(amounts, default=0) < 0:
            raise ValueError(f"'padding' cannot be negative, but got {padding}")
        self.padding = [list(pair) for pair in zip(amounts[::2], amounts[1::2])][::-1]
        self.value = typed("value", value, int, float)

    def construct(self, x: Tensor) -> Tensor:
        if self._mode == "edge":
            require_rank(self.cls_name, x, self._rank + 1, self._rank + 2)
            if len(self.padding) != self._rank:
                raise ValueError(f"{self.cls_name} takes {self._rank} pairs of padding, but got {self.padding}")
        pairs = [(0, 0)] * (x.ndim - len(self.padding)) + [(before, after) for before, after in self.padding]
        if len(pairs) > x.ndim or any(
            size + sum(pair) < 1 or size + min(pair) < 0 for size, pair in zip(x.shape, pairs)
        ):
            raise ValueError(f"{self.cls_name} cannot pad an input of shape {x.shape} by {self.padding}")
        return wrap(shapes.pad(array(x), pairs, self._mode, self.value))


for _family, _mode in {
    "Constant": "constant",
    "Zero": "constant",
    "Reflection": "reflect",
    "Replication": "edge",
}.items():
    for _rank in (2,) if _family == "Zero" else (1, 2, 3):
        _name = f"{_family}Pad{_rank}d"
        export(f"nn.{_name}")(type(_name, (_EdgePad,), {"_rank": _rank, "_mode": _mode}))


@export("nn.ResizeBilinear")
class ResizeBilinear(Cell):
    def __init__(self, half_pixel_centers: bool = False) -> None:
        super().__init__()
        self.half_pixel_centers = half_pixel_centers

    def construct(
        self, x: Tensor, size: Any = None, scale_factor: int | None = None, align_corners: bool = False
    ) -> Tensor:
        if (size is None) == (scale_factor is None):
            raise ValueError("give either 'size' or 'scale_factor'")
        size = size or tuple(whole("scale_factor", scale_factor) * length for length in x.shape[2:])
        return ops.ResizeBilinear(size, align_corners, self.half_pixel_centers)(x)


@export("nn.Upsample")
class Upsample(Cell):
    _SETTINGS = ("size", "scale_factor", "mode", "align_corners", "recompute_scale_factor")

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        vars(self).update(settings)

    def construct(self, x: Tensor) -> Tensor:
        return ops.interpolate(x, *(getattr(self, name) for name in self._SETTINGS))
