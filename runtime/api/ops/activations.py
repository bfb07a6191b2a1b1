"""Activation functions."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, array, primitive, store
from ...kernels import activations as k
from ...kernels.arrays import Array, cast, integers, one_of, plain, require_rank
from ...kernels.elementwise import where
from .arguments import as_dtype, attribute_types, operator
from .unary import real_input, register_unary

for _names, _kernel in {
    "ReLU": k.relu,
    "ReLU6 relu6": k.relu6,
    "GeLU Gelu": k.gelu,
    "FastGeLU FastGelu fast_gelu": k.fast_gelu,
    "SeLU selu": k.selu,
    "HSwish hardswish": k.hswish,
    "HSigmoid hardsigmoid function.nn_func.hardsigmoid": k.hsigmoid,
    "Softplus": k.softplus,
    "Softsign softsign": k.softsign,
    "Mish mish": k.mish,
    "SiLU silu": k.silu,
    "logsigmoid": k.log_sigmoid,
    "tanhshrink": k.tanh_shrink,
}.items():
    register_unary(_names, _kernel)

register_unary("Sigmoid sigmoid .sigmoid", k.sigmoid, real_input)


@operator("relu")
def relu(x: Tensor, inplace: bool = False) -> Any:
    result = k.relu(array(x))
    return store(x, result) if inplace else result


@operator("PReLU prelu")
def prelu(x: Tensor, weight: Tensor) -> Array:
    return k.prelu(array(x), array(weight))


@operator("leaky_relu")
def leaky_relu(x: Tensor, alpha: float = 0.2) -> Array:
    return k.leaky_relu(array(x), alpha)


def _check_unit_alpha(alpha: float) -> None:
    if alpha != 1.0:
        raise ValueError(f"Elu supports only alpha 1.0, but got {alpha}")


@operator("elu")
def elu(x: Tensor, alpha: float = 1.0) -> Array:
    _check_unit_alpha(alpha)
    return k.elu(array(x))


@primitive("Elu", setup=lambda op: _check_unit_alpha(op.alpha))
def _elu(x: Tensor, *, alpha: float = 1.0) -> Array:
    return elu(x, alpha)


@operator("celu")
def celu(x: Tensor, alpha: float = 1.0) -> Array:
    return k.celu(array(x), alpha)


@operator("CeLU")
def _celu(x: Tensor, *, alpha: float = 1.0) -> Array:
    return celu(x, alpha)


@operator("hardshrink .hardshrink")
def hard_shrink(x: Tensor, lambd: float = 0.5) -> Array:
    return k.hard_shrink(array(x), lambd)


@operator("HShrink")
def _hard_shrink(x: Tensor, *, lambd: float = 0.5) -> Array:
    return hard_shrink(x, lambd)


@operator("soft_shrink softshrink .soft_shrink")
def soft_shrink(x: Tensor, lambd: float = 0.5) -> Array:
    if lambd < 0:
        raise ValueError(f"lambd must not be negative, but got {lambd}")
    return k.soft_shrink(array(x), lambd)


@operator("SoftShrink")
def _soft_shrink(x: Tensor, *, lambd: float = 0.5) -> Array:
    return soft_shrink(x, lambd)


@operator("gelu")
def gelu(x: Tensor, approximate: str = "none") -> Array:
    one_of("approximate", approximate, ("none", "tanh"))
    return k.gelu(array(x), approximate == "tanh")


@operator("softplus")
def softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Array:
    values = array(x)
    scaled = cast(values * beta, values.dtype)
    return where(plain(scaled) > threshold, values, cast(k.softplus(scaled) / beta, values.dtype))


@operator("hardtanh")
def hardtanh(x: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Array:
    return k.hardtanh(array(x), min_val, max_val)


@operator("threshold")
def threshold(x: Tensor, thr: float, value: float) -> Array:
    return k.threshold(array(x), thr, value)


@operator("glu")
def glu(x: Tensor, axis: int = -1) -> Array:
    return k.glu(array(x), axis)


@operator("softmax .softmax")
def softmax(x: Tensor, axis: Any = -1, dtype: Any = None) -> Array:
    if len(integers("axis", axis)) != 1:
        raise ValueError(f"softmax takes one axis, but got {axis}")
    return k.softmax(as_dtype(array(x), dtype), axis)


@primitive("Softmax", setup=attribute_types(axis=(int, tuple)))
def _softmax(x: Tensor, *, axis: Any = -1) -> Array:
    return softmax(x, axis)


@operator("softmin")
def softmin(x: Tensor, axis: Any = -1, dtype: Any = None) -> Array:
    return k.softmax(-as_dtype(array(x), dtype), axis)


@operator("log_softmax")
def log_softmax(x: Tensor, axis: int = -1) -> Array:
    return k.log_softmax(array(x), axis)


@primitive("LogSoftmax", setup=attribute_types(axis=int))
def _log_softmax(x: Tensor, *, axis: int = -1) -> Array:
    return log_softmax(x, axis)


@operator("ReLUV2")
def relu_v2(x: Tensor) -> tuple[Array, Array]:
    """The mask has the shape of Ascend's bit layout. The CPU kernel fills it with a byte for each leading element."""
    values = array(x)
    require_rank("ReLUV2", values, 4)
    (batch, channels, *image), group = x.shape, 32 if x.itemsize == 1 else 16
    mask = np.zeros((batch, -(-channels // group), *image, group // 8), np.uint8)
    mask.flat[: x.size] = (plain(values).ravel() > 0)[: mask.size]
    return k.relu(values), mask
