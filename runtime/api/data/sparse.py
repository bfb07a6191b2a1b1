"""Sparse matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, array, concrete, export, ops, wrap
from ...core.arguments import typed
from ...core.registry import member
from ...core.signatures import Adapted
from ..common import validation_of_shapes as checks


class _Sparse:
    _api_name: str
    indices: Tensor
    values: Tensor
    shape: tuple[int, ...]

    dtype = property(lambda self: self.values.dtype)
    size = property(lambda self: self.values.size)
    itemsize = property(lambda self: self.values.itemsize)
    ndim = property(lambda self: len(self.shape))

    def __getattr__(self, name: str) -> Any:
        return member(self._api_name, name)

    def _coordinates(self) -> Tensor:
        return self.indices

    def to_tuple(self) -> tuple[Any, ...]:
        return self.indices, self.values, self.shape

    def to_dense(self) -> Tensor:
        return ops.ScatterNd()(self._coordinates(), self.values, self.shape)

    def _with(self, values: Tensor) -> Any:
        return type(self)(*self.to_tuple()[:-2], values, self.shape)  # type: ignore[call-arg]

    def astype(self, dtype: Any) -> Any:
        return self._with(self.values.astype(dtype))

    def abs(self) -> Any:
        return self._with(abs(self.values))

    def __neg__(self) -> Any:
        return self._with(-self.values)


@export("COOTensor")
class COOTensor(_Sparse):
    def __init__(self, indices: Any = None, values: Any = None, shape: Any = None, coo_tensor: Any = None) -> None:
        given = (indices, values, shape) if coo_tensor is None else coo_tensor.to_tuple()
        checks.check_sparse_tensor_input(*given)
        self.indices, self.values, self.shape = given
        checks.check_coo_tensor_shape(self.indices.shape, self.values.shape, self.shape)
        checks.check_coo_tensor_dtype(self.indices.dtype)

    def to_csr(self) -> CSRTensor:
        rows, columns = concrete(self.indices).T
        order = np.lexsort((columns, rows))
        starts = np.searchsorted(rows[order], np.arange(self.shape[0] + 1)).astype(rows.dtype)
        return CSRTensor(wrap(starts), wrap(columns[order]), wrap(array(self.values)[order]), self.shape)


@export("CSRTensor")
class CSRTensor(_Sparse):
    def __init__(
        self, indptr: Any = None, indices: Any = None, values: Any = None, shape: Any = None, csr_tensor: Any = None
    ) -> None:
        given = (indptr, indices, values, shape) if csr_tensor is None else csr_tensor.to_tuple()
        checks.check_csr_tensor_input(*given)
        self.indptr, self.indices, self.values, self.shape = given
        checks.check_csr_tensor_shape(self.indptr.shape, self.indices.shape, self.values.shape, self.shape)
        checks.check_csr_tensor_dtype(self.indptr.dtype, self.indices.dtype)

    def _coordinates(self) -> Tensor:
        columns = concrete(self.indices)
        rows = np.repeat(np.arange(self.shape[0], dtype=columns.dtype), np.diff(concrete(self.indptr)))
        return wrap(np.stack([rows, columns], 1))

    def to_tuple(self) -> tuple[Any, ...]:
        return (self.indptr, *super().to_tuple())

    def to_coo(self) -> COOTensor:
        return COOTensor(self._coordinates(), self.values, self.shape)

    def mv(self, dense_vector: Tensor) -> Tensor:
        return ops.MatMul()(self.to_dense(), typed("the dense factor", dense_vector, Tensor))

    mm = Adapted(mv, "CSRTensor.mm", skip=1)
