from __future__ import annotations

from ....releases import V2_0
from ....rewrite.analysis.ranks import PossibleRanks, Rank
from ...api.porting import visible_calls
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

FLATTEN = Rule(
    "flatten-vector",
    V2_0,
    evident=False,
    evidence="ran on 1.10 and 2.0",
    reason="Flattening a vector gave a column. `ops.flatten` now leaves it as it is, and `nn.Flatten` raises; the "
    "primitive has not changed.",
    example="""
        - result = ops.flatten(x[0])
        + result = ops.Flatten()(x[0])
    """,
)


@FLATTEN.on_call("ops.flatten")
def use_flatten_primitive(site: CallSite) -> Outcome | None:
    tensor = site.arg("input_x")
    if tensor is None or site.is_unpacked or site.resolver.ask(PossibleRanks).of(tensor) == {Rank.MATRIX_OR_MORE}:
        return None
    return fix(site.replace(site.node, f"{site.spell('ops.Flatten')}()({site.code(tensor)})"))


@FLATTEN.on_call("nn.Flatten")
def report_vector_input(site: CallSite) -> Outcome | None:
    """The layer is in most networks and fails loudly, so it is reported only where a vector is seen to reach it."""
    ranks = site.resolver.ask(PossibleRanks)
    lines = [call.lineno for call in visible_calls(site)[0] if call.args and Rank.VECTOR in ranks.of(call.args[0])]
    return review(f"this layer now raises for a vector, as on line {lines[0]}: use `ops.Flatten()`") if lines else None
