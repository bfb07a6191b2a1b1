from __future__ import annotations

from ....releases import V2_0, describe, releases_with
from ...api.rule import Outcome, Rule, manual
from ...api.site import Site
from .transformer import ADVICE, NEW_HOME

_REUSED = [f"nn.Transformer{part}" for part in ("", "Encoder", "Decoder", "EncoderLayer", "DecoderLayer")]

TRANSFORMER_NAMES = Rule(
    "transformer-names",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`nn.Transformer` and its encoder and decoder classes are unrelated classes in 2.x.",
    example="""
        + from mindspore.parallel._transformer import TransformerEncoderLayer
        - layer = nn.TransformerEncoderLayer(1, 8, 16, 2, 4)
        + layer = TransformerEncoderLayer(1, 8, 16, 2, 4)
          result = [parameter.name for parameter in layer.trainable_params()]
    """,
).moves({name: f"{NEW_HOME}.{name[3:]}" for name in _REUSED})


@TRANSFORMER_NAMES.on_name(*_REUSED)
def report_without_new_home(site: Site) -> Outcome | None:
    spelled = getattr(site.value(site.node), "dotted", "")
    if site.target.has(f"mindspore.{NEW_HOME}") or not site.target.has(spelled):
        return None
    homes = [release for release in site.target.releases if release in releases_with(f"mindspore.{NEW_HOME}")]
    way_out = f". On {describe(homes)} the old class is in `{NEW_HOME}`: narrow --to to port it" if homes else ""
    return manual(f"`{site.name.removeprefix('mindspore.')}` is an unrelated class from 2.0 on: {ADVICE}{way_out}")
