"""The encoder and decoder of the parallel Transformer. With several experts, each also returns their loss."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_0, NotImplementedInRuntime, Tensor, array, at_least, dtypes, store
from ..common.parameter import Parameter
from ..nn.cell import Cell
from ..nn.containers import CellList
from .attention import MultiHeadAttention, check_past
from .blocks import FeedForward, _LayerNorm, block
from .experts import MoE


class _Layer(Cell):
    def _create(
        self,
        length: int,
        memory_length: int | None,
        *,
        batch_size: int,
        hidden_size: int,
        ffn_hidden_size: int,
        num_heads: int,
        attention_dropout_rate: float,
        hidden_dropout_rate: float,
        post_layernorm_residual: bool,
        layernorm_compute_type: Any,
        softmax_compute_type: Any,
        param_init_type: Any,
        hidden_act: Any,
        use_past: bool,
        moe_config: Any = None,
        parallel_config: Any = None,
    ) -> None:
        def norm() -> Cell:
            return _LayerNorm((hidden_size,)).to_float(layernorm_compute_type)

        def attention(attended: int) -> Cell:
            rates = (hidden_dropout_rate, attention_dropout_rate)
            types = (dtypes.float16, softmax_compute_type, param_init_type)
            return MultiHeadAttention(batch_size, length, attended, hidden_size, num_heads, *rates, *types, use_past)

        Cell.__init__(self)
        self.post_layernorm_residual, self.use_past = post_layernorm_residual, use_past
        self.use_moe = moe_config is not None and moe_config.expert_num > 1
        if self.use_moe and getattr(parallel_config, "data_parallel", 1) > 1:
            raise NotImplementedInRuntime("a layer whose experts are spread over several devices")
        self.layernorm1, self.layernorm2, self.attention = norm(), norm(), attention(length)
        if memory_length is not None:
            self.cross_attention, self.cross_attention_layernorm = attention(memory_length), norm()
        settings = (hidden_size, ffn_hidden_size, hidden_dropout_rate, hidden_act)
        if self.use_moe:
            self.output = MoE(moe_config, *settings, param_init_type=param_init_type)
        else:
            self.output = FeedForward(*settings, param_init_type=param_init_type)
        self.key_past = self.value_past = None
        if use_past:
            values = np.zeros((batch_size, num_heads, length, hidden_size // num_heads), np.float16)
            self.key_past, self.value_past = Parameter(values.swapaxes(2, 3)), Parameter(values)

    def _branch(self, x: Tensor, norm: Cell | None) -> tuple[Tensor, Tensor]:
        """The input of a sublayer, and what its output is added to."""
        normal = (x if norm is None else norm(x)).astype(dtypes.float16)
        return normal, normal if self.post_layernorm_residual else x

    def _finish(self, x: Tensor, present: tuple[Tensor, ...]) -> tuple[Any, ...]:
        normal, residual = self._branch(x, self.layernorm2)
        update, *loss = self.output(normal) if self.use_moe else [self.output(normal)]
        return (residual + update, present, *loss)


@block
class TransformerEncoderLayer(_Layer):
    def __init__(self, seq_length: int, **settings: Any) -> None:
        self._create(seq_length, None, **settings)

    def _past(self, init_reset: Any, batch_valid_length: Any) -> tuple[Any, ...]:
        """What attention needs of earlier steps. Despite its name, `init_reset` clears them when it is False."""
        check_past(self.use_past, init_reset=init_reset, batch_valid_length=batch_valid_length)
        memories = (self.key_past, self.value_past)
        for memory in filter(lambda memory: memory is not None, memories):
            store(memory, array(memory * init_reset.astype(dtypes.float16)))
        return (*memories, batch_valid_length)

    def construct(
        self, x: Tensor, input_mask: Any = None, init_reset: Any = True, batch_valid_length: Any = None
    ) -> Any:
        past = self._past(init_reset, batch_valid_length)
        norm_last = self.post_layernorm_residual and at_least(V2_0)  # 1.10 normalises first in either case
        normal, residual = self._branch(x, None if norm_last else self.layernorm1)
        update, present = self.attention(normal, normal, normal, input_mask, *past)
        if self.use_past:
            self.key_past, self.value_past = present
        output, *others = self._finish(residual + update, present)
        return (self.layernorm1(output) if norm_last else output, *others)


@block
class TransformerDecoderLayer(_Layer):
    def __init__(self, src_seq_length: int, tgt_seq_length: int, **settings: Any) -> None:
        if settings["use_past"]:
            raise ValueError("a decoder layer cannot have 'use_past'")
        self._create(tgt_seq_length, src_seq_length, **settings)

    def construct(
        self,
        hidden_stats: Tensor,
        decoder_mask: Any,
        encoder_output: Any = None,
        memory_mask: Any = None,
        init_reset: Any = True,
        batch_valid_length: Any = None,
    ) -> Any:
        check_past(False, init_reset=init_reset, batch_valid_length=batch_valid_length)
        normal, residual = self._branch(hidden_stats, self.layernorm1)
        update, present = self.attention(normal, normal, normal, decoder_mask)
        if encoder_output is not None:
            normal, residual = self._branch(residual + update, self.cross_attention_layernorm)
            update, remembered = self.cross_attention(normal, encoder_output, encoder_output, memory_mask)
            present = (*present, *remembered)
        return self._finish(residual + update, present)


def _summed(losses: list[Tensor]) -> tuple[Tensor, ...]:
    return (sum(losses[1:], losses[0]),) if losses else ()


class _Stack(Cell):
    _layer: Any

    def __init__(self, num_layers: int, lambda_func: Any, offset: int, **layer: Any) -> None:
        """`lambda_func` and `offset` only assign the layers to pipeline stages."""
        super().__init__()
        self.num_layers, self.blocks = num_layers, CellList()
        for _ in range(num_layers):  # filled after it is named, so the parameters' names lack "blocks."
            self.blocks.append(self._layer(**layer))

    def construct(self, hidden_states: Tensor, attention_mask: Any, *others: Any, **named: Any) -> Any:
        """The output of the last layer, and the keys and values of each."""
        presents, losses = [], []
        for layer in self.blocks:
            hidden_states, present, *loss = layer(hidden_states, attention_mask, *others, **named)
            presents.append(present)
            losses += loss
        return (hidden_states, tuple(presents), *_summed(losses))


@block
class TransformerEncoder(_Stack):
    _layer = staticmethod(TransformerEncoderLayer)


@block
class TransformerDecoder(_Stack):
    _layer = staticmethod(TransformerDecoderLayer)


@block
class Transformer(Cell):
    def __init__(
        self, encoder_layers: int, decoder_layers: int, src_seq_length: int, tgt_seq_length: int, **shared: Any
    ) -> None:
        super().__init__()
        if encoder_layers <= 0 < decoder_layers:
            raise ValueError("a Transformer with decoder layers needs encoder layers: use TransformerDecoder")
        self.encoder = self.decoder = None
        if encoder_layers > 0:
            self.encoder = TransformerEncoder(num_layers=encoder_layers, seq_length=src_seq_length, **shared)
        if decoder_layers > 0:
            lengths = {"src_seq_length": src_seq_length, "tgt_seq_length": tgt_seq_length}
            self.decoder = TransformerDecoder(decoder_layers, **lengths, **shared)

    def construct(
        self,
        encoder_inputs: Tensor,
        encoder_masks: Any,
        decoder_inputs: Any = None,
        decoder_masks: Any = None,
        memory_mask: Any = None,
        init_reset: Any = True,
        batch_valid_length: Any = None,
    ) -> Any:
        output = encoded = decoded = None
        losses, past = [], (init_reset, batch_valid_length)
        if self.encoder is not None:
            output, encoded, *losses = self.encoder(encoder_inputs, encoder_masks, *past)
        if self.decoder is not None:
            output, decoded, *more = self.decoder(decoder_inputs, decoder_masks, output, memory_mask, *past)
            losses += more
        return (output, encoded, decoded, *_summed(losses))
