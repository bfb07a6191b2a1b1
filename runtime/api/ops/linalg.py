"""Products of vectors and matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, V2_5, NotImplementedInRuntime, Tensor, array, at_least, concrete, primitive, promote
from ...kernels import linalg as k
from ...kernels import shapes
from ...kernels.arrays import Array, anp, cast, integers, require_rank
from ...kernels.elementwise import where
from ...kernels.reductions import vector_norm
from .arguments import arrays, attribute_types, operator

_CHECK_FLAGS = attribute_types(transpose_a=bool, transpose_b=bool)


@primitive("MatMul", setup=_CHECK_FLAGS)
def _matmul(x: Tensor, y: Tensor, *, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    require_rank("MatMul", array(x), 2)
    require_rank("MatMul", array(y), 2)
    return k.matmul(array(x), array(y), transpose_a, transpose_b)


@primitive("BatchMatMul", setup=_CHECK_FLAGS)
def _batch_matmul(x: Tensor, y: Tensor, *, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    left, right = array(x), array(y)
    if left.ndim < (2 if at_least(V2_0) else 3) or right.ndim < 2:
        raise ValueError(f"BatchMatMul needs batches of matrices, but got shapes {x.shape} and {y.shape}")
    if left.shape[:-2] != right.shape[:-2] and at_least(V2_0):
        raise ValueError(f"BatchMatMul does not broadcast shapes {x.shape} and {y.shape} on CPU or GPU")
    return k.matmul(left, right, transpose_a, transpose_b)


operator("mm .mm")(lambda x, mat2: _matmul(x, mat2))
operator("bmm .bmm")(lambda x, mat2: _batch_matmul(x, mat2))


@operator("matmul .matmul mv")
def matmul(x: Tensor, other: Tensor) -> Array:
    """Only 1.10 converts between dtypes."""
    pair = arrays((x, other))
    return k.matmul(*(pair if at_least(V2_0) else promote(x, other)))


@operator("dot .dot")
def dot(x: Tensor, other: Tensor) -> Array:
    if min(array(x).ndim, array(other).ndim) < 2:
        raise ValueError(f"dot needs at least 2 dimensions, but got shapes {x.shape} and {other.shape}")
    return k.dot(array(x), array(other))


@operator("tensor_dot")
def tensor_dot(x1: Tensor, x2: Tensor, axes: Any) -> Array:
    return k.tensordot(array(x1), array(x2), axes if isinstance(axes, int) else [integers("axes", a) for a in axes])


@operator("batch_dot")
def batch_dot(x1: Tensor, x2: Tensor, axes: Any = None) -> Array:
    pair = (x1.ndim - 1, max(x2.ndim - 2, 1)) if axes is None else (axes, axes) if isinstance(axes, int) else axes
    return k.batch_dot(array(x1), array(x2), pair)


@operator("Ger ger outer .ger .outer")
def outer(x: Tensor, vec2: Tensor) -> Array:
    return k.outer(array(x), array(vec2))


@operator("inner .inner")
def inner(x: Tensor, other: Tensor) -> Array:
    return k.tensordot(array(x), array(other), ([x.ndim - 1], [other.ndim - 1]) if x.ndim and other.ndim else 0)


def _add_product(x: Tensor, product: Array, beta: Any, alpha: Any) -> Array:
    return cast(beta * array(x) + alpha * product, product.dtype)


@operator("addmm .addmm")
def addmm(x: Tensor, mat1: Tensor, mat2: Tensor, beta: Any = 1, alpha: Any = 1) -> Array:
    return _add_product(x, _matmul(mat1, mat2), beta, alpha)


@operator("baddbmm .baddbmm")
def baddbmm(x: Tensor, batch1: Tensor, batch2: Tensor, beta: Any = 1, alpha: Any = 1) -> Array:
    if not at_least(V2_5):
        require_rank("baddbmm", array(batch1), 3)
    return _add_product(x, _batch_matmul(batch1, batch2), beta, alpha)


@operator("einsum")
def einsum(equation: str, *operands: Tensor) -> Array:
    return k.einsum(equation, *arrays(operands))


operator("Einsum")(lambda operands, *, equation: einsum(equation, *operands))
operator("kron")(lambda x, other: k.kron(array(x), array(other)))
operator("matrix_exp function.math_func.matrix_exp")(lambda x: k.matrix_exponential(array(x)))
operator("orgqr .orgqr function.math_func.orgqr")(lambda x, tau: k.householder_product(array(x), array(tau)))
operator("inverse .inverse")(lambda x: k.inverse(array(x)))
operator("MatrixDeterminant matrix_determinant det .matrix_determinant .det")(lambda x: k.determinant(array(x)))


@operator("MatrixInverse")
def _inverse(x: Tensor, *, adjoint: bool = False) -> Array:
    if adjoint and not at_least(V2_0):
        raise ValueError("MatrixInverse supports only adjoint=False")
    return k.inverse(anp.conj(anp.swapaxes(array(x), -1, -2)) if adjoint else array(x))


@operator("matrix_solve")
def matrix_solve(matrix: Tensor, rhs: Tensor, adjoint: bool = False) -> Array:
    return k.matmul(k.inverse(anp.conj(anp.swapaxes(array(matrix), -1, -2)) if adjoint else array(matrix)), array(rhs))


operator("MatrixSolve operations.math_ops.MatrixSolve")(lambda x, rhs, *, adjoint=False: matrix_solve(x, rhs, adjoint))


@operator("cdist")
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0) -> Array:
    return k.cdist(array(x1), array(x2), p)


operator("Cdist")(lambda x1, x2, *, p=2.0: cdist(x1, x2, p))


@operator("cross .cross")
def cross(x: Tensor, other: Tensor, dim: int | None = None) -> Array:
    return k.cross(array(x), array(other), x.shape.index(3) if dim is None else dim)


operator("Cross")(lambda x, other, *, dim=-65530: cross(x, other, None if dim == -65530 else dim))


@operator("addmv .addmv")
def addmv(x: Tensor, mat: Tensor, vec: Tensor, beta: Any = 1, alpha: Any = 1) -> Array:
    return _add_product(x, matmul(mat, vec), beta, alpha)


@operator("addr .addr")
def addr(x: Tensor, vec1: Tensor, vec2: Tensor, beta: Any = 1, alpha: Any = 1) -> Array:
    return _add_product(x, outer(vec1, vec2), beta, alpha)


@operator("svd .svd")
def svd(x: Tensor, full_matrices: bool = False, compute_uv: bool = True) -> Any:
    """(s, u, v). The sign of each pair of vectors is LAPACK's choice."""
    u, s, vh = anp.linalg.svd(array(x), full_matrices=full_matrices)
    return (s, u, anp.swapaxes(vh, -1, -2)) if compute_uv else s


@operator("LogMatrixDeterminant log_matrix_determinant slogdet .log_matrix_determinant .slogdet")
def slogdet(x: Tensor) -> tuple[Array, Array]:
    sign, logarithm = anp.linalg.slogdet(array(x))
    return sign, logarithm


@operator("pdist")
def pdist(x: Tensor, p: float = 2.0) -> Array:
    first, second = np.triu_indices(x.shape[-2], 1)
    return vector_norm(array(x)[..., first, :] - array(x)[..., second, :], p, -1)


def _require_main_diagonal(name: str, offset: Any, *sizes: Any) -> None:
    if any(np.any(concrete(value) != default) for value, default in zip((offset, *sizes), (0, -1, -1))):
        raise NotImplementedInRuntime(f"ops.{name} off the main diagonal of a square matrix")


@operator("matrix_diag")
def matrix_diag(x: Tensor, k: Any = 0, num_rows: Any = -1, num_cols: Any = -1, padding_value: Any = 0) -> Array:
    _require_main_diagonal("matrix_diag", k, num_rows, num_cols)
    padding = cast(concrete(padding_value), array(x).dtype)
    return where(np.eye(x.shape[-1], dtype=bool), shapes.matrix_diag(array(x)), padding)


@operator("matrix_diag_part")
def matrix_diag_part(x: Tensor, k: Any = 0, padding_value: Any = 0) -> Array:
    """The main diagonal needs no padding."""
    _require_main_diagonal("matrix_diag_part", k)
    return shapes.diagonal(array(x), 0, -2, -1)
