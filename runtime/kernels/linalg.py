"""Products of vectors and matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import Array, anp, cast, dtype_of, floating, one_axis, plain, require_same_dtype
from .reductions import vector_norm


def _contract(name: str, product: Any, *arrays: Array) -> Array:
    """BLAS has no half precision, so that goes through single."""
    require_same_dtype(name, *arrays)
    dtype = dtype_of(arrays[0])
    return cast(product(*(cast(x, np.float32) if dtype == np.float16 else x for x in arrays)), dtype)


def matmul(x: Array, y: Array, transpose_x: bool = False, transpose_y: bool = False) -> Array:
    """NumPy's matmul, after swapping the last two axes of either input."""
    x = anp.swapaxes(x, -1, -2) if transpose_x else x
    y = anp.swapaxes(y, -1, -2) if transpose_y else y
    if not x.ndim or not y.ndim or x.shape[-1] != y.shape[max(y.ndim - 2, 0)]:
        raise ValueError(f"cannot multiply matrices of shapes {x.shape} and {y.shape}")
    if x.ndim > 2 and y.ndim == 2 and x.size:  # one large product is much faster than a batch of small ones
        return anp.reshape(matmul(anp.reshape(x, (-1, x.shape[-1])), y), (*x.shape[:-1], y.shape[1]))
    return _contract("matmul", anp.matmul, x, y)


def tensordot(x: Array, y: Array, axes: Any) -> Array:
    return _contract("tensordot", lambda left, right: anp.tensordot(left, right, axes), x, y)


def dot(x: Array, y: Array) -> Array:
    return _contract("dot", anp.dot, x, y)


def batch_dot(x: Array, y: Array, axes: Sequence[int]) -> Array:
    """Contract one axis of each input, sample by sample."""
    left, right = one_axis(axes[0], x.ndim), one_axis(axes[1], y.ndim)
    if 0 in (left, right) or x.shape[0] != y.shape[0]:
        raise ValueError(f"batch_dot needs a shared batch axis, not shapes {x.shape} and {y.shape} with axes {axes}")
    x, y = anp.moveaxis(x, left, x.ndim - 1), anp.moveaxis(y, right, 1)
    product = matmul(anp.reshape(x, (len(x), -1, x.shape[-1])), anp.reshape(y, (len(y), y.shape[1], -1)))
    shape = (*x.shape[:-1], *y.shape[2:])
    return anp.reshape(product, shape if len(shape) > 1 else (*shape, 1))


def outer(x: Array, y: Array) -> Array:
    require_same_dtype("outer", x, y)
    return anp.reshape(x, (-1, 1)) * anp.reshape(y, (1, -1))


def einsum(equation: str, *arrays: Array) -> Array:
    return _contract("einsum", lambda *wide: anp.einsum(equation.replace(" ", ""), *wide), *arrays)


def kron(x: Array, y: Array) -> Array:
    return _contract("kron", anp.kron, x, y)


def cross(x: Array, y: Array, axis: int = -1) -> Array:
    require_same_dtype("cross", x, y)
    x, y = anp.swapaxes(x, axis, -1), anp.swapaxes(y, axis, -1)
    if x.shape[-1] != 3 or y.shape[-1] != 3:
        raise ValueError(f"cross needs vectors of 3 elements, not {x.shape[-1]} and {y.shape[-1]}")
    ahead, behind = [1, 2, 0], [2, 0, 1]
    return anp.swapaxes(x[..., ahead] * y[..., behind] - x[..., behind] * y[..., ahead], axis, -1)


def _require_square(name: str, x: Array) -> None:
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"{name} needs square matrices, not shape {plain(x).shape}")


@floating
def inverse(x: Array) -> Array:
    _require_square("inverse", x)
    return anp.linalg.inv(x)


@floating
def determinant(x: Array) -> Array:
    _require_square("determinant", x)
    return anp.linalg.det(x)


@floating
def cdist(x: Array, y: Array, p: float = 2.0) -> Array:
    """The distance from each row of `x` to each row of `y`."""
    return vector_norm(x[..., :, None, :] - y[..., None, :, :], p, -1)


@floating
def matrix_exponential(x: Array) -> Array:
    """A Taylor series of a fraction of `x`, squared until it is whole again."""
    _require_square("matrix_exp", x)
    halvings = max(0, int(np.frexp(np.abs(plain(x)).sum(-1).max(initial=0))[1]))
    small, identity = cast(x, np.promote_types(x.dtype, np.float64)) / 2**halvings, np.eye(x.shape[-1])
    result = identity
    for order in range(18, 0, -1):
        result = identity + anp.matmul(small, result) / order
    for _ in range(halvings):
        result = anp.matmul(result, result)
    return result


@floating
def householder_product(x: Array, factors: Array) -> Array:
    """The first columns of the product of reflections, whose vectors lie under the diagonal of `x`."""
    if x.ndim < 2 or not factors.shape[-1] <= x.shape[-1] <= x.shape[-2]:
        raise ValueError(f"reflectors of shape {x.shape} do not fit factors of shape {factors.shape}")
    result = identity = np.eye(*x.shape[-2:])
    vectors = x * np.tri(x.shape[-2], x.shape[-1], -1) + identity
    for n in reversed(range(factors.shape[-1])):
        vector = vectors[..., n : n + 1]
        result = result - factors[..., n, None, None] * vector * anp.sum(anp.conj(vector) * result, -2, keepdims=True)
    return result
