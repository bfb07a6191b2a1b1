"""The parts of `nn.transformer`, which is `parallel._transformer` in 2.0. They use half precision."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, Tensor, at_least, concrete, dtypes, export, ops, wrap
from ..common.initializers import initializer
from ..common.parameter import Parameter
from ..nn.activations import get_activation
from ..nn.cell import Cell
from ..nn.dropout import Dropout
from ..nn.normalization import LayerNorm


def block(kind: Any, module: str = "") -> Any:
    """Register a class under both of its homes. What this returns builds the one of the active release."""
    name = f"layers.{kind.__name__}" if kind.__name__.startswith("_") else module + kind.__name__
    old = export(f"nn.transformer.{name}", before=V2_0)(type(kind.__name__, (kind,), {}))
    new = export(f"parallel._transformer.{name}", since=V2_0)(type(kind.__name__, (kind,), {}))
    return lambda *args, **kwargs: (new if at_least(V2_0) else old)(*args, **kwargs)


class _Placement:
    """How the work would be spread over devices, which does not change the result."""

    def __init__(self, **settings: Any) -> None:
        vars(self).update(settings)

    dp_mp_config = embedding_dp_mp_config = moe_parallel_config = dpmp = property(lambda self: self)


for _name in ("OpParallel", "EmbeddingOpParallel", "TransformerOpParallel", "TransformerRecompute"):
    block(type(f"{_name}Config", (_Placement,), {}))
block(type("MoEParallelConfig", (_Placement,), {}), "op_parallel_config.")


@block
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


@block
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
        expert_num: int = 1,
        param_init_type: Any = dtypes.float32,
        compute_dtype: Any = dtypes.float16,
    ) -> None:
        super().__init__()
        shape = (out_channels, in_channels) if transpose_b else (in_channels, out_channels)
        # With several experts, each has its own weights and takes an equal share of the rows.
        self._experts = (expert_num,) if expert_num > 1 else ()
        bias_shape = (1, expert_num, 1, out_channels) if self._experts else out_channels
        self.weight = Parameter(initializer(weight_init, (*self._experts, *shape), param_init_type))
        self.bias = Parameter(initializer(bias_init, bias_shape, param_init_type)) if has_bias else None
        self.matmul = (ops.BatchMatMul if self._experts else ops.MatMul)(transpose_b=transpose_b)
        self.bias_add, self.dtype = ops.Add(), compute_dtype
        self.activation = get_activation(activation) if isinstance(activation, str) else activation and activation()

    def construct(self, x: Tensor) -> Tensor:
        rows = x.astype(self.dtype).reshape(*self._experts, -1, x.shape[-1])
        rows = self.matmul(rows, self.weight.astype(self.dtype))
        if self.bias is not None:
            rows = self.bias_add(rows, self.bias.astype(self.dtype))
        if self.activation is not None:
            rows = self.activation(rows)
        return rows.astype(x.dtype).reshape(*x.shape[:-1], -1)

    shard = Cell._scheduling


@block
class AttentionMask(Cell):
    def __init__(self, seq_length: int, parallel_config: Any = None) -> None:
        super().__init__()
        self.seq_length = seq_length

    def construct(self, input_mask: Tensor) -> Tensor:
        present = concrete(input_mask) != 0
        return wrap(present[:, :, None] * present[:, None] * np.tri(self.seq_length, dtype=np.float32))


@block
class VocabEmbedding(Cell):
    def __init__(
        self, vocab_size: int, embedding_size: int, parallel_config: Any = None, param_init: Any = "normal"
    ) -> None:
        super().__init__()
        self.vocab_size, self.embedding_size, self.gather = vocab_size, embedding_size, ops.Gather()
        self.embedding_table = Parameter(initializer(param_init, (vocab_size, embedding_size)))

    def construct(self, input_ids: Tensor) -> tuple[Tensor, Tensor]:
        return self.gather(self.embedding_table, input_ids, 0), self.embedding_table


@block
class FeedForward(Cell):
    def __init__(
        self,
        hidden_size: int,
        ffn_hidden_size: int,
        dropout_rate: float,
        hidden_act: Any = "gelu",
        expert_num: int = 1,
        expert_group_size: int | None = None,
        param_init_type: Any = dtypes.float32,
        parallel_config: Any = None,
    ) -> None:
        """`expert_group_size` only guides the search for a parallel strategy."""
        super().__init__()
        shared = {"transpose_b": False, "expert_num": expert_num, "param_init_type": param_init_type}
        self.mapping = _Linear(hidden_size, ffn_hidden_size, activation=hidden_act, **shared)
        self.projection = _Linear(ffn_hidden_size, hidden_size, **shared)
        self.dropout = Dropout(1.0 - dropout_rate)

    def construct(self, x: Tensor) -> Tensor:
        return self.dropout(self.projection(self.mapping(x.astype(dtypes.float16))))


@block
class CrossEntropyLoss(Cell):
    def __init__(self, parallel_config: Any = None) -> None:
        super().__init__()

    def construct(self, logits: Tensor, label: Tensor, input_mask: Tensor) -> Tensor:
        """The mean over the tokens that the mask counts."""
        scores, counted = logits.astype(dtypes.float32), input_mask.reshape(-1)
        chosen = ops.OneHot()(label, logits.shape[-1], Tensor(1.0), Tensor(0.0))
        losses = -(ops.Log()(ops.Softmax()(scores) + 1e-24) * chosen).sum(-1)
        return (losses * counted).sum() / (counted.sum() + Tensor([1e-5]))
