"""Variances and norms."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, V2_5, Tensor, array, at_least, primitive
from ...core.arguments import typed
from ...kernels import elementwise
from ...kernels import reductions as k
from ...kernels.arrays import Array, cast, integers, one_axis
from .arguments import as_dtype, attribute_types, floats, operator, overloaded

Pair = tuple[Array, Array]


@overloaded("var", dim="axis", keepdim="keepdims")
@operator("var")
def var(x: Tensor, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Array:
    values = array(x)
    if values.dtype.kind in "fc":
        return k.variance(values, axis, keepdims, int(ddof))
    # The mean of integers is cut to an integer, and before 2.5 so is the result.
    squares = k.reduce_sum(elementwise.square(values - k.reduce_mean(values, axis, True)), axis, keepdims)
    count = values.size // squares.size - int(ddof)
    return floats(squares) / np.float32(count) if at_least(V2_5) else cast(squares // count, values.dtype)


@overloaded("std", dim="axis", keepdim="keepdims")
@operator("std", since=V2_0)
def std(x: Tensor, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Array:
    if array(x).dtype.kind in "fc":
        return k.deviation(array(x), axis, keepdims, int(ddof))
    return elementwise.sqrt(floats(var(x, axis, ddof, keepdims)))


@operator("std", before=V2_0)
def std_and_mean(x: Tensor, axis: Any = (), unbiased: bool = True, keep_dims: bool = False) -> Pair:
    typed("unbiased", unbiased, bool)
    return std_mean(x, axis, unbiased, keep_dims)


@operator("std_mean")
def std_mean(x: Tensor, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Pair:
    return std(x, axis, ddof, keepdims), k.reduce_mean(array(x), axis, keepdims)


@operator("var_mean")
def var_mean(x: Tensor, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Pair:
    return var(x, axis, ddof, keepdims), k.reduce_mean(array(x), axis, keepdims)


@operator("norm .norm", before=V2_0)
def lp_norm(x: Tensor, axis: Any, p: int = 2, keep_dims: bool = False, epsilon: float = 1e-12) -> Array:
    """`epsilon` is the least result."""
    typed("p", p, int)
    return elementwise.clip(k.vector_norm(array(x), p, integers("axis", axis), keep_dims), epsilon)


@primitive("LpNorm", setup=attribute_types(axis=(int, tuple, list), p=int, keep_dims=bool, epsilon=float))
def _lp_norm(x: Tensor, *, axis: Any, p: int = 2, keep_dims: bool = False, epsilon: float = 1e-12) -> Array:
    return lp_norm(x, axis, p, keep_dims, epsilon)


@operator("norm .norm", since=V2_0)
def norm(x: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Array:
    """NumPy's norm: of vectors along one axis, or of matrices in two."""
    values = as_dtype(array(x), dtype)
    if ord is None:
        return k.vector_norm(values, 2, dim, keepdim)
    axes = tuple(range(x.ndim)) if dim is None else integers("dim", dim)
    if len(axes) == 2:
        return k.matrix_norm(values, ord, (axes[0], axes[1]), keepdim)
    if len(axes) != 1 or isinstance(ord, str):
        raise ValueError(f"there is no norm of order {ord!r} over {len(axes)} axes")
    return k.vector_norm(values, ord, axes, keepdim)


@primitive("L2Normalize", setup=attribute_types(axis=(int, tuple, list), epsilon=(int, float)))
def l2_normalize(x: Tensor, *, axis: Any = 0, epsilon: float = 1e-4) -> Array:
    if len(integers("axis", axis)) != 1:
        raise TypeError(f"L2Normalize takes one axis, but got {axis}")
    return k.l2_normalize(array(x), axis, epsilon)


@operator("L2Loss")
def l2_loss(x: Tensor) -> Array:
    return k.l2loss(array(x))


@operator("SquareSumAll")
def square_sum_all(x: Tensor, y: Tensor) -> Pair:
    return k.reduce_sum(elementwise.square(array(x))), k.reduce_sum(elementwise.square(array(y)))


@operator("cosine_similarity")
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Array:
    lengths = k.vector_norm(array(x1), 2, dim) * k.vector_norm(array(x2), 2, dim)
    return k.reduce_sum(array(x1) * array(x2), dim) / elementwise.clip(lengths, eps)


@operator("renorm .renorm")
def renorm(x: Tensor, p: int, axis: int, maxnorm: float) -> Array:
    """Shrink each slice along `axis` whose norm is over `maxnorm`."""
    others = [item for item in range(x.ndim) if item != one_axis(axis, x.ndim)]
    lengths = k.vector_norm(array(x), p, others, True) if others else elementwise.absolute(array(x))
    return cast(array(x) * (maxnorm / elementwise.clip(lengths, maxnorm)), lengths.dtype)


operator("Renorm")(lambda x, *, p, dim, maxnorm: renorm(x, p, dim, maxnorm))


@operator("BondEnergy")
def bond_energy(
    places: Tensor,
    scale: Tensor,
    first: Tensor,
    second: Tensor,
    stiffness: Tensor,
    rest: Tensor,
    *,
    bond_numbers: int,
    atom_numbers: int,
) -> Array:
    """Of springs between pairs of atoms. Coordinates are uint32 that wrap around, as in a periodic box."""
    if places.shape != (atom_numbers, 3) or any(x.shape != (bond_numbers,) for x in (first, second, stiffness, rest)):
        raise ValueError(f"the inputs of BondEnergy do not describe {atom_numbers} atoms and {bond_numbers} bonds")
    apart = (array(places)[array(first)] - array(places)[array(second)]).astype(np.int32).astype(np.float32)
    return array(stiffness) * (k.vector_norm(apart * array(scale), 2, 1) - array(rest)) ** 2
