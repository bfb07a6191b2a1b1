from __future__ import annotations

from ....releases import V2_5
from ....rewrite.source.syntax import literal
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

TRANSPOSE = Rule(
    "transpose-pair",
    V2_5,
    evidence="read in v2.5.0 api_def/transpose.yaml; ran on 2.0 and 2.5",
    reason="Two numbers given to `Tensor.transpose` were the new order of the axes; run eagerly, they now name two "
    "axes to swap. That differs for (0, 1).",
    example="""
        - result = x.transpose(0, 1)
        + result = x.transpose((0, 1))
    """,
    evident=False,
)


@TRANSPOSE.on_method("Tensor.transpose")
def pass_one_order(site: CallSite) -> Outcome | None:
    if [literal(node) for node in site.positional] not in ([0, 1], [-2, -1]):
        return None
    arguments = site.arguments()
    arguments.set_value(site.positional[0], f"({', '.join(map(site.code, site.positional))})")
    arguments.remove(site.positional[1])
    return on_tensor(site, lambda: fix(arguments.edit(), message=TRANSPOSE.reason))
