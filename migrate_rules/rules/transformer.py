"""The parallel Transformer layers of 1.x."""

from __future__ import annotations

from ...releases import V2_0
from ..api.rule import Outcome, Rule, manual
from ..api.site import Site

_NEW_HOME = "parallel._transformer"
_ADVICE = "the parallel Transformer layers have left the framework; take them from MindFormers, or rewrite the model"
_GONE_FROM_NN = (
    "AttentionMask EmbeddingOpParallelConfig FeedForward MoEConfig MultiHeadAttention OpParallelConfig "
    "TransformerOpParallelConfig TransformerRecomputeConfig VocabEmbedding"
).split()
_REUSED = [f"nn.Transformer{part}" for part in ("", "Encoder", "Decoder", "EncoderLayer", "DecoderLayer")]

TRANSFORMER = Rule(
    "transformer",
    V2_0,
    reason="`nn.transformer` is the private `parallel._transformer` in 2.0, and is gone in 2.10.",
    example="""
        - from mindspore.nn.transformer import AttentionMask
        + from mindspore.parallel._transformer import AttentionMask
          result = AttentionMask(seq_length=4)(x)
    """,
)
TRANSFORMER.moves({"nn.transformer": _NEW_HOME, "parallel.nn": _NEW_HOME})
TRANSFORMER.moves({f"nn.{name}": f"{_NEW_HOME}.{name}" for name in _GONE_FROM_NN})
TRANSFORMER.gone(
    " ".join(["nn.transformer parallel.nn", _NEW_HOME, *(f"nn.{name}" for name in _GONE_FROM_NN)]), _ADVICE
)

TRANSFORMER_NAMES = Rule(
    "transformer-names",
    V2_0,
    evident=False,
    reason="`nn.Transformer` and its encoder and decoder classes are unrelated classes in 2.x.",
    example="""
        + from mindspore.parallel._transformer import TransformerEncoderLayer
        - layer = nn.TransformerEncoderLayer(1, 8, 16, 2, 4)
        + layer = TransformerEncoderLayer(1, 8, 16, 2, 4)
          result = [parameter.name for parameter in layer.trainable_params()]
    """,
).moves({name: f"{_NEW_HOME}.{name[3:]}" for name in _REUSED})


@TRANSFORMER_NAMES.on_name(*_REUSED)
def report_without_new_home(site: Site) -> Outcome | None:
    spelled = getattr(site.value(site.node), "dotted", "")
    if site.target.has(f"mindspore.{_NEW_HOME}") or not site.target.has(spelled):
        return None
    return manual(f"`{site.name.removeprefix('mindspore.')}` is an unrelated class on {site.target}: {_ADVICE}")
