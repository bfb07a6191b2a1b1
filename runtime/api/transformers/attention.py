"""Attention in the parallel Transformer: full, with a memory of earlier steps, or in a fixed sparse pattern."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, Tensor, array, at_least, concrete, dtypes, wrap
from ...core.arguments import typed
from ...kernels import activations, linalg
from ...kernels.arrays import Array, anp, cast, one_of, plain
from ..nn.cell import Cell
from ..nn.dropout import Dropout
from .blocks import _Linear, block

_MASKED = -10000.0


def check_past(use_past: bool, **given: Any) -> None:
    """The inputs for step-by-step decoding are Tensors with `use_past`, and are left out without it."""
    for name, value in given.items():
        typed(name, value, Tensor if use_past else bool if name == "init_reset" else type(None))


def _filled(keys: Array) -> np.ndarray:
    """How many steps of each sample have a key. MindSpore takes a key that starts with 0 for an empty place."""
    return np.count_nonzero(plain(keys)[:, 0, 0], axis=-1).reshape(-1, 1, 1, 1)


@block
class MultiHeadAttention(Cell):
    def __init__(
        self,
        batch_size: int,
        src_seq_length: int,
        tgt_seq_length: int,
        hidden_size: int,
        num_heads: int,
        hidden_dropout_rate: float = 0.1,
        attention_dropout_rate: float = 0.1,
        compute_dtype: Any = dtypes.float16,
        softmax_compute_type: Any = dtypes.float32,
        param_init_type: Any = dtypes.float32,
        use_past: bool = False,
        parallel_config: Any = None,
    ) -> None:
        super().__init__()
        if hidden_size % num_heads:
            raise ValueError(f"'num_heads', {num_heads}, must divide 'hidden_size', {hidden_size}")
        self.src_seq_length, self.use_past, self.is_first_iteration = src_seq_length, use_past, True
        self.n_head, self.size_per_head = num_heads, hidden_size // num_heads
        self.dtype, self.softmax_dtype = compute_dtype, softmax_compute_type
        shared = {"compute_dtype": compute_dtype, "param_init_type": param_init_type}
        self.projection = _Linear(hidden_size, hidden_size, transpose_b=False, **shared)
        self.dropout, self.prob_dropout = Dropout(1.0 - hidden_dropout_rate), Dropout(1.0 - attention_dropout_rate)
        self.dense1, self.dense2, self.dense3 = (_Linear(hidden_size, hidden_size, **shared) for _ in range(3))

    def construct(
        self,
        query_tensor: Tensor,
        key_tensor: Tensor,
        value_tensor: Tensor,
        attention_mask: Any,
        key_past: Any = None,
        value_past: Any = None,
        batch_valid_length: Any = None,
    ) -> Any:
        """Gives the output, and the keys (with the steps last) and values to remember."""
        check_past(self.use_past, key_past=key_past, value_past=value_past, batch_valid_length=batch_valid_length)
        one_step = self.use_past and not self.is_first_iteration
        batch = query_tensor.size // query_tensor.shape[-1] // (1 if one_step else self.src_seq_length)
        by_head = (batch, -1, self.n_head, self.size_per_head)
        query, key, value = (
            anp.swapaxes(anp.reshape(array(dense(x.astype(self.dtype))), by_head), 1, 2)
            for dense, x in zip((self.dense1, self.dense2, self.dense3), (query_tensor, key_tensor, value_tensor))
        )
        key, steps = anp.swapaxes(key, 2, 3), np.arange(self.src_seq_length)
        present = key, value
        if one_step:
            place = steps == _filled(array(key_past))
            key, value = present = array(key_past) + key * place, array(value_past) + value * place.swapaxes(2, 3)
            attention_mask = wrap(steps < _filled(key))
        elif self.use_past:
            valid = steps < concrete(batch_valid_length).reshape(-1, 1, 1, 1)
            present = key * valid, value * valid.swapaxes(2, 3)
        merged = anp.reshape(anp.swapaxes(self._attend(query, key, value, attention_mask), 1, 2), query_tensor.shape)
        return self.dropout(self.projection(wrap(merged))).astype(query_tensor.dtype), wrap(present)

    def _attend(self, query: Array, key: Array, value: Array, mask: Any) -> Array:
        scale, wide = query.dtype.type(self.size_per_head**0.25), dtypes.to_numpy(self.softmax_dtype)
        mask = wrap(np.ones(())) if mask is None and at_least(V2_0) else mask
        visible = concrete(mask[:, None] if mask.ndim == 3 else mask).astype(wide)
        scores = cast(linalg.matmul(query / scale, key / scale), wide) + (1 - visible) * wide.type(_MASKED)
        shares = self.prob_dropout(wrap(cast(activations.softmax(scores), query.dtype)))
        return linalg.matmul(array(shares), value)


@block
class FixedSparseAttention(Cell):
    """A token sees its own block up to itself, and one quarter of each earlier block. The head decides which."""

    def __init__(
        self,
        batch_size: int,
        num_heads: int,
        size_per_head: int,
        block_size: int,
        seq_length: int = 1024,
        num_different_global_patterns: int = 4,
        parallel_config: Any = None,
    ) -> None:
        super().__init__()
        one_of("num_different_global_patterns", num_different_global_patterns, [4])
        self.batch_size, self.num_heads = batch_size, num_heads
        self.size_per_head = one_of("size_per_head", size_per_head, [64, 128])
        self.block_size = one_of("block_size", block_size, [64])
        self.seq_length = one_of("seq_length", seq_length, [1024])

    def construct(self, q: Tensor, k: Tensor, v: Tensor, attention_mask: Tensor) -> Tensor:
        size, blocks = self.block_size, self.seq_length // self.block_size
        if any(x.dtype != dtypes.float16 for x in (q, k, v)):
            raise TypeError("FixedSparseAttention takes float16 queries, keys and values")
        shape = (self.batch_size, self.seq_length, self.num_heads, self.size_per_head)
        query, key, value = (anp.swapaxes(anp.reshape(cast(array(x), np.float32), shape), 1, 2) for x in (q, k, v))

        # `seen` lists the keys of each head and block: the block's own, and then a quarter of every block.
        heads, own = np.arange(self.num_heads)[:, None, None], np.arange(self.seq_length).reshape(blocks, size)
        quarters = own.reshape(blocks, 4, -1).swapaxes(0, 1).reshape(4, -1)[3 - heads[..., 0] % 4]
        seen = np.concatenate([part + np.zeros((self.num_heads, blocks, 1), int) for part in (own, quarters)], -1)
        real = concrete(attention_mask)[:, -1].reshape(-1, 1, blocks, size)
        near = real[..., None] * real[..., None, :] * np.tri(size)
        far = (quarters[0] // size < np.arange(blocks)[:, None])[:, None] + np.zeros_like(near[..., :1])
        hidden = (1 - np.concatenate([near, far], -1)).astype(np.float32)

        scores = linalg.matmul(query[:, :, own], key[:, heads, seen], transpose_y=True) / self.size_per_head
        result = linalg.matmul(activations.softmax(scores + hidden * np.float32(_MASKED)), value[:, heads, seen])
        return wrap(cast(anp.reshape(anp.transpose(result, (0, 2, 3, 1, 4)), (*shape[:2], -1)), np.float16))
