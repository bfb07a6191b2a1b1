"""Layers without weights that compute something small."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import Tensor, array, dtypes, export, ops, wrap
from ...core.arguments import typed
from ...kernels import linalg, normalization, shapes, special
from ...kernels.arrays import anp, cast, many_axes
from ...kernels.elementwise import maximum
from .cell import Cell


@export("nn.Identity")
class Identity(Cell):
    def __init__(self, *ignored: Any, **also_ignored: Any) -> None:
        super().__init__()

    def construct(self, x: Any) -> Any:
        return x


@export("nn.MatMul")
class MatMul(Cell):
    def __init__(self, transpose_x1: bool = False, transpose_x2: bool = False) -> None:
        super().__init__()
        self.transpose_x1, self.transpose_x2 = transpose_x1, transpose_x2

    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        return wrap(
            linalg.matmul(array(x1), array(x2), self.transpose_x1 and x1.ndim > 1, self.transpose_x2 and x2.ndim > 1)
        )


class _Reduction(Cell):
    def __init__(self, axis: Any = (), keep_dims: bool | None = False) -> None:
        super().__init__()
        self.axis, self.keep_dims = () if axis is None else axis, bool(keep_dims)


@export("nn.Norm")
class Norm(_Reduction):
    def construct(self, x: Tensor) -> Tensor:
        return ops.Sqrt()(ops.ReduceSum(self.keep_dims)(x * x, self.axis))


@export("nn.ReduceLogSumExp")
class ReduceLogSumExp(_Reduction):
    def construct(self, x: Tensor) -> Tensor:
        peak = ops.ReduceMax()(x)
        return ops.Log()(ops.ReduceSum(self.keep_dims)(ops.Exp()(x - peak), self.axis)) + peak


@export("nn.Moments")
class Moments(_Reduction):
    def construct(self, x: Tensor) -> tuple[Tensor, ...]:
        axes = many_axes(self.axis, x.ndim)
        found = [cast(moment, array(x).dtype) for moment in normalization.moments(array(x), axes)]
        return wrap(tuple(moment if self.keep_dims else anp.squeeze(moment, axes) for moment in found))


@export("nn.ClipByNorm")
class ClipByNorm(Cell):
    def __init__(self, axis: Any = None) -> None:
        super().__init__()
        self.axis = axis

    def construct(self, x: Tensor, clip_norm: Tensor) -> Tensor:
        values, limit = cast(array(x), np.float32), cast(array(clip_norm), np.float32)
        squares = anp.sum(values * values, axis=many_axes(self.axis, x.ndim), keepdims=True)
        return wrap(values * limit / anp.sqrt(maximum(squares, limit * limit)))


@export("nn.L1Regularizer")
class L1Regularizer(Cell):
    def __init__(self, scale: float) -> None:
        super().__init__()
        if not 0 < typed("scale", scale, int, float) < np.inf:
            raise ValueError(f"'scale' must be positive and finite, but got {scale}")
        self.scale = Tensor(scale, dtypes.float32)

    def construct(self, weights: Tensor) -> Tensor:
        return self.scale * ops.ReduceSum()(abs(weights))


@export("nn.OneHot")
class OneHot(Cell):
    def __init__(
        self, axis: int = -1, depth: int = 1, on_value: Any = 1.0, off_value: Any = 0.0, dtype: Any = dtypes.float32
    ) -> None:
        super().__init__()
        self.depth, self.on_value, self.off_value, self.dtype = depth, on_value, off_value, dtype
        self.onehot = ops.OneHot(axis)

    def construct(self, indices: Tensor) -> Tensor:
        return self.onehot(indices, self.depth, Tensor(self.on_value, self.dtype), Tensor(self.off_value, self.dtype))


@export("nn.Range")
class Range(Cell):
    def __init__(self, start: float, limit: float | None = None, delta: float = 1) -> None:
        super().__init__()
        if delta == 0:
            raise ValueError("'delta' cannot be zero")
        values = np.arange(start, limit, delta)
        self.result_tensor = Tensor(values, dtypes.float32 if values.dtype.kind == "f" else dtypes.int32)

    def construct(self) -> Tensor:
        return self.result_tensor


@export("nn.Tril")
class Tril(Cell):
    def construct(self, x: Tensor, k: int = 0) -> Tensor:
        return wrap(shapes.triangle(array(x), k, upper=False))


@export("nn.Triu")
class Triu(Cell):
    def construct(self, x: Tensor, k: int = 0) -> Tensor:
        return wrap(shapes.triangle(array(x), k, upper=True))


@export("nn.MatrixDiag")
class MatrixDiag(Cell):
    def construct(self, input_x: Tensor) -> Tensor:
        return wrap(shapes.matrix_diag(array(input_x)))


@export("nn.MatrixDiagPart")
class MatrixDiagPart(Cell):
    def construct(self, input_x: Tensor) -> Tensor:
        return wrap(shapes.diagonal(array(input_x), 0, -2, -1))


def _register_function(name: str, compute: Callable[..., Any]) -> None:
    export(f"nn.{name}")(type(name, (Cell,), {"construct": lambda self, x: wrap(compute(array(x)))}))


_register_function("LGamma", special.log_gamma)
_register_function("DiGamma", special.digamma)
_register_function("MatInverse", linalg.inverse)
_register_function("MatDet", linalg.determinant)


@export("nn.SparseTensorDenseMatmul")
class SparseTensorDenseMatmul(Cell):
    def __init__(self, adjoint_st: bool = False, adjoint_dt: bool = False) -> None:
        super().__init__()
        self.sparse_dense_matmul = ops.SparseTensorDenseMatmul(adjoint_st, adjoint_dt)

    def construct(self, indices: Tensor, values: Tensor, sparse_shape: Any, dense: Tensor) -> Tensor:
        return self.sparse_dense_matmul(indices, values, sparse_shape, dense)


@export("nn.SparseToDense")
class SparseToDense(Cell):
    def construct(self, sparse_tensor: Any) -> Tensor:
        return sparse_tensor.to_dense()
