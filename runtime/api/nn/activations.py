"""Activation layers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ....releases import surface
from ...core import V2_0, Tensor, array, at_least, dtypes, export, generator, ops, store, wrap
from ...core.arguments import typed, whole
from ...core.registry import lookup
from ...core.tensor import returning_tensors
from ...kernels import activations as kernels
from ...kernels.arrays import require_rank
from ...kernels.elementwise import where
from ...state import release
from ..common.parameter import Parameter
from .cell import Cell

# Layers that only call a primitive: the attribute that holds it, and the primitive.
_WRAPPERS = {
    "ReLU": ("relu", "ReLU"),
    "ReLU6": ("relu6", "ReLU6"),
    "Sigmoid": ("sigmoid", "Sigmoid"),
    "Tanh": ("tanh", "Tanh"),
    "SeLU": ("selu", "SeLU"),
    "FastGelu": ("fast_gelu", "FastGeLU"),
    "Softsign": ("softsign", "Softsign"),
    "HSwish": ("hswish", "HSwish"),
    "HSigmoid": ("hsigmoid", "HSigmoid"),
    "Mish": ("mish", "Mish"),
    "Softmax": ("softmax", "Softmax"),
    "LogSoftmax": ("log_softmax", "LogSoftmax"),
    "ELU": ("elu", "Elu"),
    "CELU": ("celu", "CeLU"),
    "SoftShrink": ("softshrink", "SoftShrink"),
    "HShrink": ("hshrink", "HShrink"),
}
# Layers that only call a kernel, with their arguments in the order of the signature.
_FORMULAS: dict[str, Callable[..., Any]] = {
    "SiLU": kernels.silu,
    "Tanhshrink": kernels.tanh_shrink,
    "LogSigmoid": kernels.log_sigmoid,
    "Softmin": lambda x, axis: kernels.softmax(-x, axis),
    "GLU": lambda x, axis: kernels.glu(x, axis),
    "Threshold": lambda x, threshold, value: kernels.threshold(x, threshold, value),
    "GELU": lambda x, approximate: kernels.gelu(x, approximate),
}


def _wrapper(name: str, attribute: str, operator: str) -> type[Cell]:
    def __init__(self: Cell, **settings: Any) -> None:
        Cell.__init__(self)
        setattr(self, attribute, getattr(ops, operator)(**settings))

    def construct(self: Cell, x: Tensor) -> Tensor:
        return getattr(self, attribute)(x)

    return type(name, (Cell,), {"__init__": __init__, "construct": construct})


def _formula(name: str, kernel: Callable[..., Any]) -> type[Cell]:
    def __init__(self: Cell, **settings: Any) -> None:
        Cell.__init__(self)
        vars(self).update(settings, _settings=tuple(settings))

    def construct(self: Cell, x: Tensor) -> Tensor:
        return returning_tensors(kernel)(array(x), **{key: getattr(self, key) for key in self._settings})

    return type(name, (Cell,), {"__init__": __init__, "construct": construct})


for _name, _parts in _WRAPPERS.items():
    export(f"nn.{_name}")(_wrapper(_name, *_parts))
for _name, _kernel in _FORMULAS.items():
    export(f"nn.{_name}")(_formula(_name, _kernel))


@export("nn.Softmax2d")
class Softmax2d(Cell):
    def construct(self, x: Tensor) -> Tensor:
        require_rank(self.cls_name, x, 3, 4)
        return wrap(kernels.softmax(array(x), -3))


@export("nn.LeakyReLU")
class LeakyReLU(Cell):
    def __init__(self, alpha: float = 0.2) -> None:
        super().__init__()
        self.alpha = typed("alpha", alpha, float, int)
        self.select_op = ops.Minimum() if alpha > 1 else ops.Maximum()

    def construct(self, x: Tensor) -> Tensor:
        return self.select_op(x * Tensor(self.alpha, x.dtype), x)


@export("nn.Hardtanh")
class Hardtanh(Cell):
    def __init__(self, min_val: float = -1.0, max_val: float = 1.0) -> None:
        super().__init__()
        self.min_val, self.max_val = typed("min_val", min_val, float, int), typed("max_val", max_val, float, int)
        if min_val > max_val or (min_val == max_val and at_least(V2_0)):
            raise ValueError(f"'min_val', {min_val}, must be below 'max_val', {max_val}")

    def construct(self, x: Tensor) -> Tensor:
        if array(x).dtype not in (np.float16, np.float32) and not at_least(V2_0):
            raise TypeError(f"Hardtanh takes float16 or float32, but got {x.dtype}")
        return ops.Minimum()(ops.Maximum()(x, Tensor(self.min_val, x.dtype)), Tensor(self.max_val, x.dtype))


@export("nn.RReLU")
class RReLU(Cell):
    """The slopes are random in evaluation too. 1.10 draws them from NumPy's global stream."""

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3) -> None:
        super().__init__()
        if typed("lower", lower, float, int) > typed("upper", upper, float, int):
            raise ValueError(f"'lower', {lower}, cannot be above 'upper', {upper}")
        self.lower, self.upper = (
            Tensor(bound, dtypes.float32) if at_least(V2_0) else bound for bound in (lower, upper)
        )

    def construct(self, x: Tensor) -> Tensor:
        values = array(x)
        slopes = (generator() if at_least(V2_0) else np.random).uniform(float(self.lower), float(self.upper), x.shape)
        return wrap(where(values < 0, values * slopes.astype(values.dtype), values))


@export("nn.PReLU")
class PReLU(Cell):
    def __init__(self, channel: int = 1, w: Any = 0.25) -> None:
        super().__init__()
        typed("w", w, float, np.float32, list, Tensor)
        slopes = (
            w
            if isinstance(w, Tensor)
            else Tensor(w if isinstance(w, list) else [w] * whole("channel", channel), dtypes.float32)
        )
        if slopes.shape != (channel,) or slopes.dtype not in (dtypes.float16, dtypes.float32):
            raise ValueError(
                f"'w' must hold {channel} float16 or float32 values, but got {slopes.dtype}{list(slopes.shape)}"
            )
        self.w = Parameter(slopes, name="a")
        self.prelu = ops.PReLU()

    def construct(self, x: Tensor) -> Tensor:
        slopes = self.w
        if not at_least(V2_0):  # a negative slope counts as zero, and training makes it so
            slopes = ops.ReLU()(slopes)
            if self.training:
                store(self.w, array(slopes))
        return self.prelu(x, ops.Cast()(slopes, x.dtype))


_BY_NAME = {
    name.lower().replace("fastg", "fast_g"): name
    for name in (*_WRAPPERS, *_FORMULAS, "Softmax2d", "LeakyReLU", "Hardtanh", "RReLU", "PReLU")
    if name not in ("SeLU", "CELU", "GLU")
}


@export("nn.get_activation")
def get_activation(name: str | None, prim_name: str | None = None) -> Any:
    if name is None:
        return None
    if name not in _BY_NAME or not surface(release()).canonical(f"mindspore.nn.{_BY_NAME[name]}"):
        raise KeyError(f"there is no activation called {name!r}")
    return lookup(f"nn.{_BY_NAME[name]}", release())()
