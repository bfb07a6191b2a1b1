"""Element-wise functions of two or more tensors, which broadcast and convert implicitly."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import V2_0, V2_3, V2_5, V2_10, Tensor, array, as_array, at_least, promote, wrap
from ...kernels import elementwise as k
from ...kernels.arrays import Array, cast, one_of, plain, require_same_shape
from .arguments import arrays, floats, operands, operator, overloaded


def _register(names: str, kernel: Callable[[Array, Array], Array]) -> None:
    operator(names)(lambda x, other: kernel(*operands(x, other)))


def _logical(kernel: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    """From 2.5 on, any number counts as a truth value."""
    return lambda x, y: kernel(cast(x, bool), cast(y, bool)) if at_least(V2_5) else kernel(x, y)


for _names, _kernel in {
    "Add TensorAdd add": k.add,
    "Sub sub": k.subtract,
    "RealDiv": k.divide,
    "FloorDiv floor_div floor_divide .floor_divide": k.floor_div,
    "FloorMod floor_mod remainder .remainder": k.floor_mod,
    "TruncateDiv truncate_div": lambda x, y: (k.truncate_div if at_least(V2_0) else k.divide)(x, y),
    "Mod TruncateMod truncate_mod fmod .fmod": k.truncate_mod,
    "Pow pow .pow": k.power,
    "Maximum maximum .maximum": lambda x, y: k.maximum(x, y, share_ties=at_least(V2_0)),
    "Minimum minimum .minimum": lambda x, y: k.minimum(x, y, share_ties=at_least(V2_0)),
    "SquaredDifference": k.squared_difference,
    "DivNoNan": k.div_no_nan,
    "MulNoNan": k.mul_no_nan,
    "Xdivy xdivy .xdivy": k.xdivy,
    "Xlogy xlogy .xlogy": lambda x, y: k.multiply(x, k.log(y)),
    "Atan2 atan2 arctan2 .atan2 .arctan2": k.atan2,
    "Hypot hypot .hypot function.math_func.hypot": k.hypot,
    "gcd .gcd function.math_func.gcd": k.gcd,
    "lcm .lcm function.math_func.lcm": k.lcm,
    "heaviside .heaviside function.math_func.heaviside": k.heaviside,
    "logaddexp .logaddexp": k.logaddexp,
    "logaddexp2 .logaddexp2": k.logaddexp2,
    "Equal equal eq .equal .eq": k.equal,
    "NotEqual not_equal ne .not_equal .ne": k.not_equal,
    "Less less lt tensor_lt .less .lt": k.less,
    "LessEqual less_equal le .less_equal .le": k.less_equal,
    "Greater greater gt tensor_gt .greater .gt": k.greater,
    "GreaterEqual greater_equal ge .greater_equal .ge": k.greater_equal,
    "LogicalAnd logical_and .logical_and": _logical(k.logical_and),
    "LogicalOr logical_or .logical_or": _logical(k.logical_or),
    "LogicalXor logical_xor .logical_xor": _logical(k.logical_xor),
    "BitwiseAnd bitwise_and .bitwise_and": k.bitwise_and,
    "BitwiseOr bitwise_or .bitwise_or": k.bitwise_or,
    "BitwiseXor bitwise_xor .bitwise_xor": k.bitwise_xor,
    "operations._grad_ops.ACosGrad": k.acos_grad,
    "operations._grad_ops.TanhGrad": k.tanh_grad,
}.items():
    _register(_names, _kernel)


def _scaled(value: Any, factor: Any) -> Any:
    return value if factor == 1 else wrap(k.multiply(*promote(value, factor)))


@operator(".add")
def add(x: Tensor, other: Any, alpha: Any = 1) -> Array:
    return k.add(*operands(x, _scaled(other, alpha)))


@overloaded("sub", "subtract", y="other")
@operator("subtract")
def subtract(x: Tensor, other: Any, alpha: Any = 1) -> Array:
    return k.subtract(*operands(x, _scaled(other, alpha)))


def _narrowed(result: Array, x: Any, y: Any, *families: str) -> Array:
    """From 2.10 on, in Mul and Div alone, a 0-d tensor does not widen the result if both inputs are of one family."""
    if at_least(V2_10) and isinstance(x, Tensor) and isinstance(y, Tensor) and (x.ndim == 0) != (y.ndim == 0):
        if any({array(x).dtype.kind, array(y).dtype.kind} <= set(kinds) for kinds in families):
            return cast(result, array(x if x.ndim else y).dtype)
    return result


@operator("Mul mul multiply .mul .multiply")
def multiply(x: Any, other: Any) -> Array:
    return _narrowed(k.multiply(*operands(x, other)), x, other, "iu", "f", "c")


@operator("Div true_divide .true_divide")
def true_divide(x: Any, other: Any) -> Array:
    """The quotient of integers is an integer before 2.3, and float32 from then on."""
    if not at_least(V2_3):
        return k.divide(*operands(x, other))
    return _narrowed(k.divide(*map(floats, operands(x, other))), x, other, "f", "c")


@overloaded("div", "divide", value="other")
@operator("div divide")
def divide(x: Any, other: Any, rounding_mode: str | None = None) -> Array:
    one_of("rounding_mode", rounding_mode, (None, "floor", "trunc"))
    if rounding_mode is None:
        return true_divide(x, other)
    return (k.floor_div if rounding_mode == "floor" else k.truncate_div)(*operands(x, other))


@operator("approximate_equal .approximate_equal")
def approximate_equal(x: Tensor, other: Tensor, tolerance: float = 1e-5) -> Array:
    return np.abs(plain(k.subtract(*operands(x, other)))) < tolerance


@operator("ApproximateEqual")
def _approximate_equal(x: Tensor, other: Tensor, *, tolerance: float = 1e-5) -> Array:
    return approximate_equal(x, other, tolerance)


@operator("isclose .isclose")
def isclose(x: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Array:
    return np.isclose(plain(array(x)), plain(array(other)), rtol, atol, equal_nan)


@operator("AddN AccumulateNV2 addn accumulate_n")
def add_n(x: Any) -> Array:
    require_same_shape("AddN", *arrays(x))
    return functools.reduce(k.add, arrays(x))


@operator("Lerp lerp .lerp")
def lerp(x: Tensor, end: Tensor, weight: Any) -> Array:
    return k.lerp(array(x), array(end), as_array(weight))


@operator("Addcmul addcmul .addcmul")
def addcmul(x: Tensor, tensor1: Tensor, tensor2: Tensor, value: Any = 1) -> Array:
    return cast(array(x) + as_array(value) * array(tensor1) * array(tensor2), array(x).dtype)


@operator("Addcdiv addcdiv .addcdiv")
def addcdiv(x: Tensor, tensor1: Tensor, tensor2: Tensor, value: Any = 1) -> Array:
    return cast(array(x) + as_array(value) * array(tensor1) / array(tensor2), array(x).dtype)


@operator("EqualCount")
def equal_count(x: Tensor, y: Tensor) -> Array:
    require_same_shape("EqualCount", array(x), array(y))
    return np.array([np.sum(k.equal(array(x), array(y)))], array(x).dtype)
