"""The decoder blocks of `nn.transformer`, and the whole Transformer."""

from __future__ import annotations

from typing import Any

from ...core import Tensor, dtypes
from .cell import Cell
from .containers import CellList
from .transformer import (
    FeedForward,
    MultiHeadAttention,
    TransformerEncoder,
    _as,
    _block,
    _LayerNorm,
    refuse_experts,
    refuse_past,
    through_blocks,
)


@_block
class TransformerDecoderLayer(Cell):
    def __init__(
        self,
        hidden_size: int,
        ffn_hidden_size: int,
        num_heads: int,
        batch_size: int,
        src_seq_length: int,
        tgt_seq_length: int,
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
        norms = [_LayerNorm((hidden_size,)).to_float(layernorm_compute_type) for _ in range(3)]
        settings = (hidden_dropout_rate, attention_dropout_rate, dtypes.float16, softmax_compute_type, param_init_type)
        self.layernorm1, self.layernorm2 = norms[:2]
        self.attention, self.cross_attention = (
            MultiHeadAttention(batch_size, tgt_seq_length, attended, hidden_size, num_heads, *settings)
            for attended in (tgt_seq_length, src_seq_length)
        )
        self.cross_attention_layernorm = norms[2]
        self.output = FeedForward(
            hidden_size, ffn_hidden_size, hidden_dropout_rate, hidden_act, param_init_type=param_init_type
        )

    def _branch(self, x: Tensor, norm: Cell) -> tuple[Tensor, Tensor]:
        """The input of a sublayer, and what its output is added to."""
        normal = _as(norm(x), dtypes.float16)
        return normal, normal if self.post_layernorm_residual else x

    def construct(
        self,
        hidden_stats: Tensor,
        decoder_mask: Any,
        encoder_output: Any = None,
        memory_mask: Any = None,
        init_reset: Any = True,
        batch_valid_length: Any = None,
    ) -> Any:
        refuse_past(init_reset, batch_valid_length)
        normal, residual = self._branch(hidden_stats, self.layernorm1)
        update, present = self.attention(normal, normal, normal, decoder_mask)
        if encoder_output is not None:
            normal, residual = self._branch(residual + update, self.cross_attention_layernorm)
            update, remembered = self.cross_attention(normal, encoder_output, encoder_output, memory_mask)
            present = (*present, *remembered)
        normal, residual = self._branch(residual + update, self.layernorm2)
        return residual + self.output(normal), present


@_block
class TransformerDecoder(Cell):
    def __init__(self, num_layers: int, lambda_func: Any, offset: int, **layer: Any) -> None:
        """As the encoder, it fills its list after naming it."""
        super().__init__()
        self.num_layers, self.blocks = num_layers, CellList()
        for _ in range(num_layers):
            self.blocks.append(TransformerDecoderLayer(**layer))

    def construct(self, hidden_states: Tensor, attention_mask: Any, *others: Any, **named: Any) -> Any:
        return through_blocks(self.blocks, hidden_states, attention_mask, *others, **named)


@_block
class Transformer(Cell):
    def __init__(
        self, encoder_layers: int, decoder_layers: int, src_seq_length: int, tgt_seq_length: int, **shared: Any
    ) -> None:
        super().__init__()
        if encoder_layers <= 0 < decoder_layers:
            raise ValueError("a Transformer with decoder layers needs encoder layers: use TransformerDecoder")
        lengths = {"src_seq_length": src_seq_length, "tgt_seq_length": tgt_seq_length}
        self.encoder = (
            TransformerEncoder(num_layers=encoder_layers, seq_length=src_seq_length, **shared)
            if encoder_layers > 0
            else None
        )
        self.decoder = TransformerDecoder(decoder_layers, **lengths, **shared) if decoder_layers > 0 else None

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
        refuse_past(init_reset, batch_valid_length)
        output = encoded = decoded = None
        if self.encoder is not None:
            output, encoded = self.encoder(encoder_inputs, encoder_masks)
        if self.decoder is not None:
            output, decoded = self.decoder(decoder_inputs, decoder_masks, output, memory_mask)
        return output, encoded, decoded
