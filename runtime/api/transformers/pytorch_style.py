"""`nn.Transformer` and its parts as 2.x has them, modelled on PyTorch's. Time comes first unless `batch_first`."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import V2_0, V2_5, Tensor, array, at_least, dtypes, export, ops, wrap
from ...kernels import activations, linalg, shapes
from ...kernels.arrays import Array, anp, cast, one_of, require_rank
from ..common.initializers import HeUniform, Uniform, initializer
from ..common.parameter import Parameter
from ..nn.cell import Cell
from ..nn.containers import CellList
from ..nn.dense import Dense
from ..nn.dropout import Dropout
from ..nn.normalization import LayerNorm


def _dense(inputs: int, outputs: int, dtype: Any, has_bias: bool = True) -> Dense:
    settings = {"dtype": dtype} if at_least(V2_5) else {}
    return Dense(inputs, outputs, HeUniform(math.sqrt(5)), Uniform(inputs**-0.5), has_bias, **settings)


def _norm(size: int, epsilon: float, dtype: Any) -> LayerNorm:
    return LayerNorm((size,), epsilon=epsilon, **({"dtype": dtype} if at_least(V2_5) else {}))


def _penalty(attn_mask: Any, padding_mask: Any, shape: tuple[int, ...]) -> Array:
    """What is added to scores of `shape`. True hides a key, but counts as 1 where it is added to a mask of floats."""
    batch, heads, queries, keys = shape
    masks = []
    if attn_mask is not None:
        one_of("the shape of 'attn_mask'", attn_mask.shape, [(queries, keys), (batch * heads, queries, keys)])
        mask = array(attn_mask.astype(dtypes.bool_) if attn_mask.dtype == dtypes.uint8 else attn_mask)
        masks.append(anp.reshape(mask, shape) if mask.ndim == 3 else mask)
    if padding_mask is not None:
        one_of("the shape of 'key_padding_mask'", padding_mask.shape, [(batch, keys), (keys,)])
        masks.append(anp.reshape(array(padding_mask), (batch, 1, 1, keys)))
    if any(mask.dtype.kind not in "bf" for mask in masks):
        raise ValueError("a mask must hold bools or floats")
    if masks and masks[0].dtype == bool:
        return np.where(sum(cast(mask, bool) for mask in masks), -np.inf, 0)
    return sum(masks, np.zeros(keys))


@export("nn.MultiheadAttention")
class MultiheadAttention(Cell):
    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        has_bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__()
        if embed_dim % num_heads:
            raise ValueError(f"'num_heads', {num_heads}, must divide 'embed_dim', {embed_dim}")
        self.embed_dim, self.kdim, self.vdim = embed_dim, kdim or embed_dim, vdim or embed_dim
        self.num_heads, self.head_dim, self.dropout = num_heads, embed_dim // num_heads, dropout
        self.batch_first, self.add_zero_attn, dtype = batch_first, add_zero_attn, dtype or dtypes.float32

        def weight(wanted: bool, init: str, *shape: int) -> Parameter | None:
            return Parameter(initializer(init, shape, dtype)) if wanted else None

        packed = self.kdim == self.vdim == embed_dim
        self.in_proj_weight = weight(packed, "xavier_uniform", 3 * embed_dim, embed_dim)
        self.q_proj_weight, self.k_proj_weight, self.v_proj_weight = (
            weight(not packed, "xavier_uniform", embed_dim, size) for size in (embed_dim, self.kdim, self.vdim)
        )
        self.in_proj_bias = weight(has_bias, "zeros", 3 * embed_dim)
        self.out_proj = _dense(embed_dim, embed_dim, dtype, has_bias)
        self.bias_k, self.bias_v = (weight(add_bias_kv, "xavier_normal", 1, 1, embed_dim) for _ in range(2))

    def _heads(self, part: int, x: Tensor) -> Array:
        """The queries (0), keys (1) or values (2), with the axes (batch, head, time, feature)."""
        rows = slice(part * self.embed_dim, (part + 1) * self.embed_dim)
        own: Any = (self.q_proj_weight, self.k_proj_weight, self.v_proj_weight)[part]
        x = x[None] if x.ndim == 2 else x if self.batch_first else x.swapaxes(0, 1)
        matrix = array(self.in_proj_weight)[rows] if own is None else array(own)
        steps = linalg.matmul(array(x), matrix, transpose_y=True)
        if self.in_proj_bias is not None:
            steps = steps + array(self.in_proj_bias)[rows]
        if (learnt := (None, self.bias_k, self.bias_v)[part]) is not None:
            steps = anp.concatenate([steps, shapes.tile(array(learnt), (len(steps), 1, 1))], 1)
        if part and self.add_zero_attn:
            steps = shapes.pad(steps, [(0, 0), (0, 1), (0, 0)])
        return anp.swapaxes(anp.reshape(steps, (len(steps), -1, self.num_heads, self.head_dim)), 1, 2)

    def construct(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Any = None,
        need_weights: bool = True,
        attn_mask: Any = None,
        average_attn_weights: bool = True,
    ) -> tuple[Tensor, ...]:
        require_rank(self.cls_name, query, 2, 3)
        queries, keys, values = (self._heads(part, x) for part, x in enumerate((query, key, value)))
        scores = linalg.matmul(queries, keys, transpose_y=True) / queries.dtype.type(self.head_dim**0.5)
        added = (self.bias_k is not None) + self.add_zero_attn  # keys that no mask hides
        penalty = _penalty(attn_mask, key_padding_mask, (*scores.shape[:3], scores.shape[3] - added))
        penalty = shapes.pad(cast(penalty, scores.dtype), [*[(0, 0)] * (penalty.ndim - 1), (0, added)])
        shares = wrap(activations.softmax(scores + penalty))
        shares = ops.dropout(shares, self.dropout, self.training and self.dropout > 0)
        merged = anp.swapaxes(linalg.matmul(array(shares), values), 1, 2)
        output = self.out_proj(wrap(anp.reshape(merged, (*merged.shape[:2], -1))))
        shares = shares.mean(1) if average_attn_weights else shares
        if query.ndim == 2:
            return (output[0], shares[0])[: 1 + need_weights]
        return (output if self.batch_first else output.swapaxes(0, 1), shares)[: 1 + need_weights]


class _Layer(Cell):
    _attentions: tuple[str, ...]

    def __init__(self, dtype: Any = dtypes.float32, **settings: Any) -> None:
        super().__init__()
        self._settings = {**settings, "dtype": dtype} if at_least(V2_5) else settings
        size, inner, rate = (settings[name] for name in ("d_model", "dim_feedforward", "dropout"))
        self.norm_first, typed = settings["norm_first"], {"dtype": dtype} if at_least(V2_5) else {}
        for name in self._attentions:
            attention = MultiheadAttention(size, settings["nhead"], rate, batch_first=settings["batch_first"], **typed)
            setattr(self, name, attention)
        self._dense_names = ("dense1", "dense2") if at_least(V2_5) else ("linear1", "linear2")
        setattr(self, self._dense_names[0], _dense(size, inner, dtype))
        self.dropout = Dropout(p=rate)
        setattr(self, self._dense_names[1], _dense(inner, size, dtype))
        numbers = range(1, len(self._attentions) + 2)
        for number in numbers:
            setattr(self, f"norm{number}", _norm(size, settings["layer_norm_eps"], dtype))
        for number in numbers:
            setattr(self, f"dropout{number}", Dropout(p=rate))
        functions = {"relu": ops.relu, "gelu": ops.gelu}
        choices = [*functions, *functions.values()] if at_least(V2_5) else list(functions)
        self.activation = functions.get(one_of("activation", settings["activation"], choices), settings["activation"])

    def _feed_forward(self, x: Tensor) -> Tensor:
        widen, narrow = (getattr(self, name) for name in self._dense_names)
        return narrow(self.dropout(self.activation(widen(x))))

    def _through(self, x: Tensor, *attentions: Callable[[Tensor], Tensor]) -> Tensor:
        for number, sublayer in enumerate((*attentions, self._feed_forward), 1):
            norm, dropout = getattr(self, f"norm{number}"), getattr(self, f"dropout{number}")
            x = x + dropout(sublayer(norm(x))) if self.norm_first else norm(x + dropout(sublayer(x)))
        return x


@export("nn.TransformerEncoderLayer", since=V2_0)
class TransformerEncoderLayer(_Layer):
    _attentions = ("self_attn",)

    def construct(self, src: Tensor, src_mask: Any = None, src_key_padding_mask: Any = None) -> Tensor:
        return self._through(src, lambda x: self.self_attn(x, x, x, src_key_padding_mask, False, src_mask)[0])


@export("nn.TransformerDecoderLayer", since=V2_0)
class TransformerDecoderLayer(_Layer):
    _attentions = ("self_attn", "multihead_attn")

    def construct(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
    ) -> Tensor:
        return self._through(
            tgt,
            lambda x: self.self_attn(x, x, x, tgt_key_padding_mask, False, tgt_mask)[0],
            lambda x: self.multihead_attn(x, memory, memory, memory_key_padding_mask, False, memory_mask)[0],
        )


class _Stack(Cell):
    _layer: type[_Layer]

    def __init__(self, layer: Any, num_layers: int, norm: Cell | None = None) -> None:
        """2.0 copies the layer. 2.5 takes only its settings, so the weights start afresh."""
        super().__init__()
        model = self._layer(**layer._settings) if at_least(V2_5) else layer
        self.layers = CellList([copy.deepcopy(model) for _ in range(num_layers)])
        self.num_layers, self.norm = num_layers, norm

    def construct(self, x: Tensor, *others: Any, **masks: Any) -> Tensor:
        for layer in self.layers:
            x = layer(x, *others, **masks)
        return x if self.norm is None else self.norm(x)


@export("nn.TransformerEncoder", since=V2_0)
class TransformerEncoder(_Stack):
    _layer = TransformerEncoderLayer


@export("nn.TransformerDecoder", since=V2_0)
class TransformerDecoder(_Stack):
    _layer = TransformerDecoderLayer


@export("nn.Transformer", since=V2_0)
class Transformer(Cell):
    def __init__(
        self, num_encoder_layers: int, num_decoder_layers: int, custom_encoder: Any, custom_decoder: Any, **layer: Any
    ) -> None:
        def stack(kind: type[_Stack], depth: int) -> Cell:
            norm = _norm(layer["d_model"], layer["layer_norm_eps"], layer.get("dtype", dtypes.float32))
            return kind(kind._layer(**layer), depth, norm)

        super().__init__()
        self.d_model, self.nhead, self.batch_first = layer["d_model"], layer["nhead"], layer["batch_first"]
        self.encoder = stack(TransformerEncoder, num_encoder_layers) if custom_encoder is None else custom_encoder
        self.decoder = stack(TransformerDecoder, num_decoder_layers) if custom_decoder is None else custom_decoder
        for matrix in (parameter for parameter in self.get_parameters() if parameter.ndim > 1):
            matrix.set_data(initializer("xavier_uniform", matrix.shape, matrix.dtype))

    def construct(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Any = None,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        src_key_padding_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
    ) -> Tensor:
        memory = self.encoder(src, src_mask=src_mask, src_key_padding_mask=src_key_padding_mask)
        paddings = {"tgt_key_padding_mask": tgt_key_padding_mask, "memory_key_padding_mask": memory_key_padding_mask}
        return self.decoder(tgt, memory, tgt_mask=tgt_mask, memory_mask=memory_mask, **paddings)
