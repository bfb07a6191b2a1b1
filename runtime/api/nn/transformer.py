"""The encoder blocks of `nn.transformer`, which is `parallel._transformer` in 2.0. They use half precision."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, NotImplementedInRuntime, Tensor, array, at_least, concrete, dtypes, export, ops, wrap
from ...core.arguments import typed, whole
from ...kernels import activations, linalg
from ...kernels.arrays import anp, cast
from ..common.initializers import initializer
from ..common.parameter import Parameter
from .activations import get_activation
from .cell import Cell
from .containers import CellList
from .dropout import Dropout
from .normalization import LayerNorm

_MASKED = -10000.0


def _as(x: Tensor, dtype: Any) -> Tensor:
    return ops.Cast()(x, dtype)


def _block(kind: Any) -> Any:
    """Register a class under both of its homes. What this returns builds the one of the active release."""
    name = f"layers.{kind.__name__}" if kind.__name__.startswith("_") else kind.__name__
    old = export(f"nn.transformer.{name}", before=V2_0)(type(kind.__name__, (kind,), {}))
    new = export(f"parallel._transformer.{name}", since=V2_0)(type(kind.__name__, (kind,), {}))
    return lambda *args, **kwargs: (new if at_least(V2_0) else old)(*args, **kwargs)


class _Placement:
    """How the work would be spread over devices, which does not change the result."""

    def __init__(self, **settings: Any) -> None:
        vars(self).update(settings)

    dp_mp_config = embedding_dp_mp_config = property(lambda self: self)


for _name in ("OpParallel", "EmbeddingOpParallel", "TransformerOpParallel", "TransformerRecompute"):
    _block(type(f"{_name}Config", (_Placement,), {}))


@_block
class MoEConfig:
    def __init__(self, **settings: Any) -> None:
        vars(self).update(settings)
        experts = whole("expert_num", settings["expert_num"])
        if whole("num_experts_chosen", settings["num_experts_chosen"]) > experts:
            raise ValueError(f"'num_experts_chosen' must be at most 'expert_num', {experts}")
        if settings["expert_group_size"] is not None:
            whole("expert_group_size", settings["expert_group_size"])
        capacity, loss = (typed(name, settings[name], float) for name in ("capacity_factor", "aux_loss_factor"))
        if not 0 < loss < 1 <= capacity:
            raise ValueError("'capacity_factor' must be at least 1, and 'aux_loss_factor' between 0 and 1")


def refuse_experts(moe_config: Any) -> None:
    if moe_config is not None and moe_config.expert_num > 1:
        raise NotImplementedInRuntime("a transformer layer with more than one expert")


def refuse_past(init_reset: Any, batch_valid_length: Any) -> None:
    if init_reset is not True or batch_valid_length is not None:
        raise TypeError("'init_reset' and 'batch_valid_length' can be given only with use_past=True")


def through_blocks(blocks: CellList, hidden_states: Tensor, *others: Any, **named: Any) -> Any:
    """The output of the last block, and the keys and values of each."""
    presents = []
    for block in blocks:
        hidden_states, present = block(hidden_states, *others, **named)
        presents.append(present)
    return hidden_states, tuple(presents)


@_block
class _LayerNorm(Cell):
    def __init__(
        self,
        normalized_shape: Any,
        eps: float = 1e-5,
        param_init_type: Any = dtypes.float32,
        is_self_defined: bool = False,
    ) -> None:
        super().__init__()
        self.layer_norm, self.eps = ops.LayerNorm(-1, -1, eps), eps
        self.gamma = Parameter(initializer("ones", normalized_shape, param_init_type))
        self.beta = Parameter(initializer("zeros", normalized_shape, param_init_type))

    construct: Any = LayerNorm.construct
    shard = Cell._scheduling


@_block
class _Linear(Cell):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bias: bool = True,
        activation: Any = None,
        transpose_b: bool = True,
        param_init_type: Any = dtypes.float32,
        compute_dtype: Any = dtypes.float16,
    ) -> None:
        super().__init__()
        shape = (out_channels, in_channels) if transpose_b else (in_channels, out_channels)
        self.weight = Parameter(initializer(weight_init, shape, param_init_type))
        self.bias = Parameter(initializer(bias_init, out_channels, param_init_type)) if has_bias else None
        self.matmul, self.bias_add, self.dtype = ops.MatMul(transpose_b=transpose_b), ops.Add(), compute_dtype
        self.activation = get_activation(activation) if isinstance(activation, str) else activation

    def construct(self, x: Tensor) -> Tensor:
        rows = self.matmul(_as(x, self.dtype).reshape(-1, x.shape[-1]), _as(self.weight, self.dtype))
        if self.bias is not None:
            rows = self.bias_add(rows, _as(self.bias, self.dtype))
        if self.activation is not None:
            rows = self.activation(rows)
        return _as(rows, x.dtype).reshape(*x.shape[:-1], -1)

    shard = Cell._scheduling


@_block
class AttentionMask(Cell):
    def __init__(self, seq_length: int, parallel_config: Any = None) -> None:
        super().__init__()
        self.seq_length = seq_length

    def construct(self, input_mask: Tensor) -> Tensor:
        present = concrete(input_mask) != 0
        return wrap(present[:, :, None] * present[:, None] * np.tri(self.seq_length, dtype=np.float32))


@_block
class VocabEmbedding(Cell):
    def __init__(
        self, vocab_size: int, embedding_size: int, parallel_config: Any = None, param_init: Any = "normal"
    ) -> None:
        super().__init__()
        self.vocab_size, self.embedding_size, self.gather = vocab_size, embedding_size, ops.Gather()
        self.embedding_table = Parameter(initializer(param_init, (vocab_size, embedding_size)))

    def construct(self, input_ids: Tensor) -> tuple[Tensor, Tensor]:
        return self.gather(self.embedding_table, input_ids, 0), self.embedding_table


@_block
class FeedForward(Cell):
    def __init__(
        self,
        hidden_size: int,
        ffn_hidden_size: int,
        dropout_rate: float,
        hidden_act: Any = "gelu",
        *,
        param_init_type: Any = dtypes.float32,
        parallel_config: Any = None,
    ) -> None:
        super().__init__()
        shared = {"transpose_b": False, "param_init_type": param_init_type}
        self.mapping = _Linear(hidden_size, ffn_hidden_size, activation=hidden_act, **shared)
        self.projection = _Linear(ffn_hidden_size, hidden_size, **shared)
        self.dropout = Dropout(1.0 - dropout_rate)

    def construct(self, x: Tensor) -> Tensor:
        return self.dropout(self.projection(self.mapping(_as(x, dtypes.float16))))


@_block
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
        parallel_config: Any = None,
    ) -> None:
        super().__init__()
        if hidden_size % num_heads:
            raise ValueError(f"'num_heads', {num_heads}, must divide 'hidden_size', {hidden_size}")
        self.src_seq_length = src_seq_length
        self.n_head, self.size_per_head = num_heads, hidden_size // num_heads
        self.dtype, self.softmax_dtype = compute_dtype, softmax_compute_type
        shared = {"compute_dtype": compute_dtype, "param_init_type": param_init_type}
        self.projection = _Linear(hidden_size, hidden_size, transpose_b=False, **shared)
        self.dropout, self.prob_dropout = Dropout(1.0 - hidden_dropout_rate), Dropout(1.0 - attention_dropout_rate)
        self.dense1, self.dense2, self.dense3 = (_Linear(hidden_size, hidden_size, **shared) for _ in range(3))

    def construct(self, query_tensor: Tensor, key_tensor: Tensor, value_tensor: Tensor, attention_mask: Any) -> Any:
        batch = query_tensor.size // query_tensor.shape[-1] // self.src_seq_length
        by_head = (batch, -1, self.n_head, self.size_per_head)
        query, key, value = (
            anp.swapaxes(anp.reshape(array(dense(_as(x, self.dtype))), by_head), 1, 2)
            for dense, x in zip((self.dense1, self.dense2, self.dense3), (query_tensor, key_tensor, value_tensor))
        )
        key, scale, wide = (
            anp.swapaxes(key, 2, 3),
            query.dtype.type(self.size_per_head**0.25),
            dtypes.to_numpy(self.softmax_dtype),
        )
        mask: Any = wrap(np.ones(())) if attention_mask is None and at_least(V2_0) else attention_mask
        visible = concrete(mask[:, None] if mask.ndim == 3 else mask).astype(wide)
        scores = cast(linalg.matmul(query / scale, key / scale), wide) + (1 - visible) * wide.type(_MASKED)
        shares = self.prob_dropout(wrap(cast(activations.softmax(scores), query.dtype)))
        merged = anp.reshape(anp.swapaxes(linalg.matmul(array(shares), value), 1, 2), query_tensor.shape)
        return _as(self.dropout(self.projection(wrap(merged))), query_tensor.dtype), wrap((key, value))


@_block
class TransformerEncoderLayer(Cell):
    def __init__(
        self,
        batch_size: int,
        hidden_size: int,
        ffn_hidden_size: int,
        num_heads: int,
        seq_length: int,
        attention_dropout_rate: float = 0.1,
        hidden_dropout_rate: float = 0.1,
        post_layernorm_residual: bool = False,
        layernorm_compute_type: Any = dtypes.float32,
        softmax_compute_type: Any = dtypes.float32,
        param_init_type: Any = dtypes.float32,
        hidden_act: Any = "gelu",
        moe_config: Any = None,
        parallel_config: Any = None,
    ) -> None:
        super().__init__()
        refuse_experts(moe_config)
        self.post_layernorm_residual = post_layernorm_residual
        self.layernorm1, self.layernorm2 = (
            _LayerNorm((hidden_size,)).to_float(layernorm_compute_type) for _ in range(2)
        )
        sizes, rates = (
            (batch_size, seq_length, seq_length, hidden_size, num_heads),
            (hidden_dropout_rate, attention_dropout_rate),
        )
        self.attention = MultiHeadAttention(*sizes, *rates, dtypes.float16, softmax_compute_type, param_init_type)
        self.output = FeedForward(
            hidden_size, ffn_hidden_size, hidden_dropout_rate, hidden_act, param_init_type=param_init_type
        )

    def construct(
        self, x: Tensor, input_mask: Any = None, init_reset: Any = True, batch_valid_length: Any = None
    ) -> Any:
        refuse_past(init_reset, batch_valid_length)
        norm_last = self.post_layernorm_residual and at_least(V2_0)  # 1.10 normalises first in either case
        normal = _as(x if norm_last else self.layernorm1(x), dtypes.float16)
        attention, present = self.attention(normal, normal, normal, input_mask)
        x = (normal if self.post_layernorm_residual else x) + attention
        normal = _as(self.layernorm2(x), dtypes.float16)
        x = (normal if self.post_layernorm_residual else x) + self.output(normal)
        return self.layernorm1(x) if norm_last else x, present


@_block
class TransformerEncoder(Cell):
    def __init__(self, num_layers: int, lambda_func: Any, offset: int, **layer: Any) -> None:
        """`lambda_func` and `offset` only assign the layers to pipeline stages."""
        super().__init__()
        self.num_layers = num_layers
        self.blocks = CellList()
        for _ in range(num_layers):  # filled after it is named, so the parameters' names lack "blocks."
            self.blocks.append(TransformerEncoderLayer(**layer))

    def construct(self, hidden_states: Tensor, attention_mask: Tensor, *incremental: Any, **named: Any) -> Any:
        return through_blocks(self.blocks, hidden_states, attention_mask, *incremental, **named)
