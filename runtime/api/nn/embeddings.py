"""Layers that look rows up in a table."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, array, concrete, dtypes, export, ops, wrap
from ...core.arguments import typed, whole
from ...kernels.arrays import one_of
from ...kernels.indexing import take_or_zero
from ..common.context import get_context
from ..common.initializers import initializer
from ..common.parameter import Parameter
from .arithmetic import ClipByNorm
from .cell import Cell


@export("nn.Embedding")
class Embedding(Cell):
    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Any = "normal",
        dtype: Any = dtypes.float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        self.vocab_size, self.embedding_size = (
            typed("vocab_size", vocab_size, int),
            typed("embedding_size", embedding_size, int),
        )
        self.use_one_hot, self.dtype, self.padding_idx = typed("use_one_hot", use_one_hot, bool), dtype, padding_idx
        table = initializer(embedding_table, (vocab_size, embedding_size))  # `dtype` is only that of the one-hot rows
        if padding_idx is not None:
            if whole("padding_idx", padding_idx, least=0) >= vocab_size:
                raise ValueError(f"'padding_idx' must be below {vocab_size}, but got {padding_idx}")
            table = Tensor(table)
            table[padding_idx] = 0
        self.embedding_table = Parameter(table, name="embedding_table")
        self.gather = ops.Gather()

    def construct(self, ids: Tensor) -> Tensor:
        if self.use_one_hot and self.dtype != self.embedding_table.dtype and self._precision is None:
            raise TypeError(f"one-hot rows of {self.dtype} cannot multiply a table of {self.embedding_table.dtype}")
        return self.gather(self.embedding_table, ids, 0)


class _Lookup(Cell):
    """An index outside the table gives a row of zeros. How the table would be sliced over devices does not matter."""

    BATCH_SLICE, FIELD_SLICE = "batch_slice", "field_slice"
    TABLE_ROW_SLICE, TABLE_COLUMN_SLICE = "table_row_slice", "table_column_slice"

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        param_init: Any = "normal",
        target: str = "CPU",
        slice_mode: str = BATCH_SLICE,
        manual_shapes: Any = None,
        max_norm: float | None = None,
        sparse: bool = True,
        vocab_cache_size: int = 0,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__()
        self.vocab_size, self.embedding_size = whole("vocab_size", vocab_size), whole("embedding_size", embedding_size)
        self.target, self.sparse, self.max_norm = one_of("target", target, ("CPU", "DEVICE")), sparse, max_norm
        if target == "CPU" and not sparse:
            raise ValueError("'sparse' must be True when 'target' is 'CPU'")
        # A cache holds some of the rows on the device, which changes no result.
        self.vocab_cache_size = whole("vocab_cache_size", vocab_cache_size, least=0)
        if vocab_cache_size and not (target == "DEVICE" and sparse and get_context("device_target") == "Ascend"):
            raise ValueError("'vocab_cache_size' needs Ascend, the target 'DEVICE' and sparse gradients")
        self.embedding_table = Parameter(initializer(param_init, (vocab_size, embedding_size), dtype))

    def _rows(self, indices: Tensor) -> Tensor:
        return wrap(take_or_zero(array(self.embedding_table), concrete(indices), from_end=False))

    def construct(self, indices: Tensor) -> Tensor:
        found = self._rows(indices)
        return found if self.max_norm is None else ClipByNorm(indices.ndim)(found, Tensor(self.max_norm))


@export("nn.EmbeddingLookup")
class EmbeddingLookup(_Lookup):
    pass


@export("nn.EmbeddingLookupThor")
class EmbeddingLookupThor(_Lookup):
    """For the THOR optimiser, a table on the device keeps how often each row is read, and its gradients' products."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, dtype=dtypes.float16)
        self.thor = True
        self.matrix_a = Parameter(np.zeros(self.vocab_size, np.float32), requires_grad=False)
        self.matrix_g = Parameter(np.zeros((self.embedding_size,) * 2, np.float32), requires_grad=False)

    def save_gradient(self, dout: Tensor) -> Tensor:
        rows = dout.reshape(-1, self.embedding_size)
        self.matrix_g = ops.MatMul(transpose_a=True)(rows, rows) / len(dout)
        return dout

    def _rows(self, indices: Tensor) -> Tensor:
        if self.target == "CPU" or not self.thor:
            return super()._rows(indices)
        self.matrix_a = wrap((concrete(indices).reshape(-1, 1) == np.arange(self.vocab_size)).sum(0, np.float32))
        return ops.InsertGradientOf(self.save_gradient)(super()._rows(indices))
