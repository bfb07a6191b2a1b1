"""Element-wise arithmetic, comparison and selection. Two inputs broadcast and must have one dtype."""

from __future__ import annotations

import functools
import math
from typing import Any, Callable

import numpy as np
from autograd.extend import defvjp, primitive
from autograd.tracer import isbox

from .arrays import Array, anp, cast, dtype_of, floating, plain, require_kind, require_same_dtype, unbroadcast

_NUMBERS = "iufc"
_ANY = "biufc"


def _float_function(name: str) -> Callable[[Array], Array]:
    def kernel(x: Array) -> Array:
        return getattr(anp, name)(x)

    kernel.__name__ = name
    return floating(kernel)


exp, exp2, expm1, sqrt = map(_float_function, ("exp", "exp2", "expm1", "sqrt"))
log, log2, log10, log1p = map(_float_function, ("log", "log2", "log10", "log1p"))
sin, cos, tan, sinh, cosh, tanh = map(_float_function, ("sin", "cos", "tan", "sinh", "cosh", "tanh"))
asin, acos, atan = map(_float_function, ("arcsin", "arccos", "arctan"))
asinh, acosh, atanh = map(_float_function, ("arcsinh", "arccosh", "arctanh"))
reciprocal, deg2rad, rad2deg = map(_float_function, ("reciprocal", "deg2rad", "rad2deg"))


def special(name: str, slope: Callable[[Array, Array], Array]) -> Callable[[Array], Array]:
    """A function of scipy.special, whose derivative at x with result y is `slope(x, y)`."""

    @primitive
    def kernel(x: Array) -> Array:
        import scipy.special  # slow to import, and few networks need it

        return getattr(scipy.special, name)(x)

    defvjp(kernel, lambda y, x: lambda g: g * slope(x, y))
    kernel.__name__ = name
    return floating(kernel)


erf = special("erf", lambda x, _: 2 / math.sqrt(math.pi) * anp.exp(-x * x))
erfc = special("erfc", lambda x, _: -2 / math.sqrt(math.pi) * anp.exp(-x * x))
erfinv = special("erfinv", lambda _, y: math.sqrt(math.pi) / 2 * anp.exp(y * y))


@floating
def rsqrt(x: Array) -> Array:
    return 1 / anp.sqrt(x)


@floating
def sinc(x: Array) -> Array:
    at_zero = plain(x) == 0
    angle = math.pi * where(at_zero, 1, x)
    return where(at_zero, 1, anp.sin(angle) / angle)


@floating
def logit(x: Array, eps: float | None = None) -> Array:
    x = x if eps is None else clip(x, eps, 1 - eps)
    return anp.log(x / (1 - x))


def neg(x: Array) -> Array:
    require_kind("neg", _NUMBERS, x)
    return anp.negative(x)


def absolute(x: Array) -> Array:
    return anp.abs(x)


def square(x: Array) -> Array:
    return multiply(x, x)


def sign(x: Array) -> Array:
    require_kind("sign", _NUMBERS, x)
    return np.sign(plain(x))


def _rounding(function: Callable[..., Any]) -> Callable[..., Array]:
    def kernel(x: Array, *args: Any) -> Array:
        require_kind(function.__name__, "iuf", x)
        return function(plain(x), *args).astype(dtype_of(x))

    return kernel


floor, ceil, trunc, round_ = map(_rounding, (np.floor, np.ceil, np.trunc, np.round))  # round_: halves go to even


def frac(x: Array) -> Array:
    return x - trunc(x)


def is_nan(x: Array) -> Array:
    return np.isnan(plain(x))


def is_inf(x: Array) -> Array:
    return np.isinf(plain(x))


def is_finite(x: Array) -> Array:
    return np.isfinite(plain(x))


def logical_not(x: Array) -> Array:
    require_kind("logical_not", "b", x)
    return ~plain(x)


def invert(x: Array) -> Array:
    require_kind("invert", "biu", x)
    return ~plain(x)


def _binary(kinds: str, *, same_dtype_out: bool = True) -> Callable[..., Callable[[Array, Array], Array]]:
    def decorate(function: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
        name = function.__name__

        @functools.wraps(function, assigned=("__name__", "__doc__"), updated=())
        def kernel(x: Array, y: Array) -> Array:
            require_kind(name, kinds, x, y)
            require_same_dtype(name, x, y)
            with np.errstate(all="ignore"):
                result = function(x, y)  # NumPy raises the ValueError for shapes that do not broadcast
            return cast(result, dtype_of(x)) if same_dtype_out else result

        return kernel

    return decorate


add, subtract, multiply = map(_binary(_ANY), (anp.add, anp.subtract, anp.multiply))
floor_div, floor_mod = map(_binary("iuf"), (anp.floor_divide, anp.mod))
atan2, hypot, logaddexp, logaddexp2 = map(_binary("f"), (anp.arctan2, anp.hypot, anp.logaddexp, anp.logaddexp2))
bitwise_and, bitwise_or, bitwise_xor = map(_binary("biu"), (np.bitwise_and, np.bitwise_or, np.bitwise_xor))
gcd, lcm = map(_binary("i"), (np.gcd, np.lcm))
logical_and, logical_or, logical_xor = map(_binary("b"), (np.logical_and, np.logical_or, np.logical_xor))
equal, not_equal, less, less_equal, greater, greater_equal = map(
    _binary(_ANY, same_dtype_out=False),
    (anp.equal, anp.not_equal, anp.less, anp.less_equal, anp.greater, anp.greater_equal),
)


@_binary(_NUMBERS)
def divide(x: Array, y: Array) -> Array:
    """Integers stay integers, and their quotient is cut towards zero."""
    return truncate_div(x, y) if dtype_of(x).kind in "iu" else x / y


@_binary("iuf")
def truncate_div(x: Array, y: Array) -> Array:
    """An integer divided by 0 gives the largest or smallest integer."""
    x, y = plain(x), plain(y)
    if x.dtype.kind == "f":
        return np.trunc(x / y)
    quotient, limits = (x - np.fmod(x, y)) // y, np.iinfo(x.dtype)
    return np.select([(y == 0) & (x > 0), (y == 0) & (x < 0)], np.array([limits.max, limits.min], x.dtype), quotient)


@_binary("iuf")
def truncate_mod(x: Array, y: Array) -> Array:
    """The remainder with the sign of `x`."""
    remainder = np.fmod(plain(x), plain(y))
    if remainder.dtype.kind != "f":
        return remainder
    linear = x - y * truncate_div(x, y)
    return linear - plain(linear) + remainder  # the exact value, with the gradient of the linear form


@_binary(_NUMBERS)
def power(x: Array, y: Array) -> Array:
    if dtype_of(x).kind == "i" and np.any(y < 0):
        return np.power(x.astype(np.float64), y)  # NumPy refuses negative integer powers
    return anp.power(x, y)


def _extreme(function: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    checked = _binary(_ANY)(function)

    def kernel(x: Array, y: Array, share_ties: bool = True) -> Array:
        """Equal inputs get half of the gradient each, or else `x` gets all of it."""
        result = checked(x, y)
        return result if share_ties or not isbox(result) else where(plain(x) == plain(y), x, result)

    return kernel


maximum, minimum = map(_extreme, (anp.maximum, anp.minimum))


@_binary(_NUMBERS)
def squared_difference(x: Array, y: Array) -> Array:
    return square(x - y)


@_binary("iuf")
def heaviside(x: Array, at_zero: Array) -> Array:
    return where(plain(x) == 0, at_zero, (plain(x) > 0).astype(dtype_of(x)))


@_binary("fc")
def xdivy(x: Array, y: Array) -> Array:
    """x / y, and 0 where x is 0."""
    return x / where((plain(x) == 0) & ~(np.abs(plain(y)) > 0), 1, y)


@_binary("fc")
def xlogy(x: Array, y: Array) -> Array:
    """x log y, and 0 where x is 0."""
    return x * anp.log(where((plain(x) == 0) & ~(plain(y) > 0), 1, y))


@_binary(_NUMBERS)
def div_no_nan(x: Array, y: Array) -> Array:
    """x / y, and 0 where y is 0."""
    zero = plain(y) == 0
    return where(zero, 0, divide(x, where(zero, 1, y)))


@_binary(_NUMBERS)
def mul_no_nan(x: Array, y: Array) -> Array:
    """x y, and 0 where y is 0."""
    return where(plain(y) == 0, 0, x) * y


@_binary("f")
def acos_grad(x: Array, dy: Array) -> Array:
    return -dy * rsqrt(1 - x * x)


@_binary("fc")
def tanh_grad(y: Array, dy: Array) -> Array:
    """The gradient of tanh, from its result `y`."""
    return dy * (1 - y * y)


@primitive
def _choose(condition: np.ndarray, x: Array, y: Array) -> Array:
    return np.where(condition, x, y)


defvjp(
    _choose,
    lambda _, condition, x, y: lambda g: unbroadcast(where(condition, g, 0), plain(x).shape),
    lambda _, condition, x, y: lambda g: unbroadcast(where(condition, 0, g), plain(y).shape),
    argnums=(1, 2),
)


def where(condition: Array, x: Array, y: Array) -> Array:
    """`x` where `condition` holds, else `y`. One of the two may be a Python number."""
    require_kind("the condition", "b", condition)
    x = np.asarray(x, dtype_of(y)) if type(x) in (bool, int, float) else x
    y = np.asarray(y, dtype_of(x)) if type(y) in (bool, int, float) else y
    require_same_dtype("where", x, y)
    return _choose(plain(condition), x, y)


def clip(x: Array, low: Array = None, high: Array = None) -> Array:
    """`x` held between bounds, which may be Python numbers; the upper one wins if they cross."""
    require_kind("clip", "iuf", x)
    if low is not None:
        x = where(plain(x) < plain(low), low, x)
    return x if high is None else where(plain(x) > plain(high), high, x)


def lerp(start: Array, end: Array, weight: Array) -> Array:
    require_kind("lerp", "f", start, end)
    return cast(start + weight * (end - start), dtype_of(start))
