from __future__ import annotations

from ....releases import V2_0
from ...api.porting import as_primitive, is_kind, wrap_values
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule
from ...api.site import CallSite

NORM = Rule(
    "norm",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`norm` took (axis, p) and now takes (ord, dim), where `ord=2` over two axes is the spectral norm.",
    example="""
        - result = ops.norm(x, 1), x.norm((0, 1), p=2)
        + result = ops.LpNorm(1)(x), ops.LpNorm((0, 1), p=2)(x)
    """,
)
wrap_values(NORM, "ops.norm")


@NORM.on_call("ops.norm")
@NORM.on_method("Tensor.norm")
def use_lp_norm(site: CallSite) -> Outcome | None:
    if is_kind(site, site.arg("axis"), "str", "float", "NoneType"):  # only an order can be one of these
        return None
    keywords = {keyword.arg for keyword in site.node.keywords}
    if keywords & {"keep_dims", "epsilon"}:
        return as_primitive(site, "ops.LpNorm")
    return on_tensor(site, lambda: as_primitive(site, "ops.LpNorm", NORM.reason))
