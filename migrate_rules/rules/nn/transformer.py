from __future__ import annotations

from ....releases import V2_0
from ...api.rule import Rule

NEW_HOME = "parallel._transformer"
ADVICE = "the parallel Transformer layers have left the framework; take them from MindFormers, or rewrite the model"
_GONE_FROM_NN = (
    "AttentionMask EmbeddingOpParallelConfig FeedForward MoEConfig MultiHeadAttention OpParallelConfig "
    "TransformerOpParallelConfig TransformerRecomputeConfig VocabEmbedding"
).split()

TRANSFORMER = Rule(
    "transformer",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`nn.transformer` is the private `parallel._transformer` from 2.0 to 2.6, and is gone from 2.7 on.",
    example="""
        - from mindspore.nn.transformer import AttentionMask
        + from mindspore.parallel._transformer import AttentionMask
          result = AttentionMask(seq_length=4)(x)
    """,
)
TRANSFORMER.moves({"nn.transformer": NEW_HOME, "parallel.nn": NEW_HOME})
TRANSFORMER.moves({f"nn.{name}": f"{NEW_HOME}.{name}" for name in _GONE_FROM_NN})
TRANSFORMER.gone(" ".join(["nn.transformer parallel.nn", NEW_HOME, *(f"nn.{name}" for name in _GONE_FROM_NN)]), ADVICE)
