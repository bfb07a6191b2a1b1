"""Element-wise functions of one tensor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import V1_10, V2_0, V2_2, V2_3, V2_5, Tensor, array, at_least, by_release, concrete
from ...kernels import elementwise as k
from ...kernels.arrays import Array, cast, require_kind
from .arguments import floats, operator


def real_input(x: Tensor) -> Array:
    """From 2.5 on, functions of real numbers read integers as float32; before, they refuse them."""
    return floats(array(x)) if at_least(V2_5) else array(x)


def float_input(x: Tensor) -> Array:
    require_kind("the operator", "fc", array(x))
    return array(x)


def register_unary(names: str, kernel: Callable[[Array], Array], read: Callable[[Tensor], Array] = array) -> None:
    operator(names)(lambda x: kernel(read(x)))


for _names, _kernel in {
    "Sqrt sqrt .sqrt": k.sqrt,
    "Rsqrt rsqrt .rsqrt": k.rsqrt,
    "exp2": k.exp2,
    "Expm1 expm1 .expm1": k.expm1,
    "Log log .log": k.log,
    "log2 .log2": k.log2,
    "log10 .log10": k.log10,
    "Log1p log1p .log1p": k.log1p,
    "Sin sin .sin": k.sin,
    "Cos cos .cos": k.cos,
    "Tan tan .tan": k.tan,
    "Sinh sinh .sinh": k.sinh,
    "Cosh cosh .cosh": k.cosh,
    "Tanh tanh .tanh": k.tanh,
    "Asin asin arcsin .asin .arcsin": k.asin,
    "ACos acos arccos .acos .arccos": k.acos,
    "Atan atan arctan .atan .arctan": k.atan,
    "Asinh asinh arcsinh .asinh .arcsinh": k.asinh,
    "Acosh acosh arccosh .acosh .arccosh": k.acosh,
    "Atanh atanh arctanh .atanh .arctanh": k.atanh,
    "Erf erf .erf": k.erf,
    "Erfc erfc .erfc": k.erfc,
    "Erfinv erfinv .erfinv": k.erfinv,
    "deg2rad .deg2rad": k.deg2rad,
    "rad2deg .rad2deg": k.rad2deg,
}.items():
    register_unary(_names, _kernel, real_input)

for _names, _kernel in {
    "Abs abs absolute .abs .absolute": k.absolute,
    "Neg neg negative .neg .negative": k.neg,
    "Square square .square": k.square,
    "Sign sign .sign": k.sign,
    "Trunc trunc .trunc": k.trunc,
    "frac .frac": k.frac,
    "IsNan isnan .isnan": k.is_nan,
    "IsInf isinf .isinf": k.is_inf,
    "IsFinite isfinite .isfinite": k.is_finite,
    "Invert invert .invert": k.invert,
    "Identity identity": lambda x: x,
}.items():
    register_unary(_names, _kernel)

for _names, _kernel in {"Exp exp .exp": k.exp, "Ceil ceil .ceil": k.ceil, "Rint": k.round_}.items():
    register_unary(_names, _kernel, float_input)


@operator("sinc .sinc function.math_func.sinc")
def sinc(x: Tensor) -> Array:
    return k.sinc(floats(array(x)))


@operator("Floor floor .floor")
def floor(x: Tensor) -> Array:
    return k.floor(array(x) if at_least(V2_5) else float_input(x))


@operator("Round round .round")
def round_(x: Tensor, decimals: int = 0) -> Array:
    return k.round_(array(x), decimals)


@operator("Inv inv .inv")
@operator("Reciprocal", before=V2_3)
def inverse(x: Tensor) -> Array:
    """Integers stay integers."""
    return cast(k.reciprocal(floats(array(x))), array(x).dtype)


@operator("reciprocal .reciprocal")
@operator("Reciprocal", since=V2_3)
def reciprocal(x: Tensor) -> Array:
    return k.reciprocal(floats(array(x)))


@operator("LogicalNot", before=V2_5)
@operator("logical_not", before=V2_0)
def logical_not(x: Tensor) -> Array:
    return k.logical_not(array(x))


@operator("LogicalNot", since=V2_5)
@operator("logical_not .logical_not", since=V2_0)
def is_zero(x: Tensor) -> Array:
    return k.logical_not(cast(array(x), bool))


@operator("logit .logit")
def logit(x: Tensor, eps: float | None = None) -> Array:
    return k.logit(array(x), eps if eps is not None and eps >= 0 else None)


@operator("nan_to_num .nan_to_num")
def nan_to_num(x: Tensor, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Array:
    values = concrete(x)
    return k.where(np.isfinite(values), array(x), np.nan_to_num(values, nan=nan or 0.0, posinf=posinf, neginf=neginf))


@operator("Eps")
def eps(x: Tensor) -> Array:
    dtype = float_input(x).dtype
    early = {"float16": 2.0**-14, "float32": 2.0**-16}.get(dtype.name, 2.0**-52)
    return np.full(x.shape, by_release({V1_10: early, V2_2: np.finfo(dtype).eps}), dtype)


@operator("FloatStatus")
def float_status(x: Tensor) -> Array:
    return np.array([not k.is_finite(float_input(x)).all()], np.float32)


operator("isreal .isreal")(lambda x: np.isreal(concrete(x)))
