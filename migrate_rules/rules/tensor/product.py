from __future__ import annotations

import ast

from ....releases import V2_10
from ....rewrite.analysis.results import dtype_of
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite
from ..tables.changed_results import narrow_integers

PRODUCT = Rule(
    "product",
    V2_10,
    reason="`Tensor.prod` no longer takes `axis=`, `keep_dims=` or several axes, and like `ops.prod` it gives int64 "
    "for integers. `ReduceProd` does as both did.",
    example="""
        - result = x.prod(axis=1, keep_dims=True)
        + result = ops.ReduceProd(keep_dims=True)(x, 1)
    """,
    evident=False,
)


@PRODUCT.on_method("Tensor.prod")
@PRODUCT.on_call("ops.prod")
def use_reduce_prod(site: CallSite) -> Outcome | None:
    tensor = site.receiver or site.arg("input")
    axis, keep = site.arg("axis"), site.arg("keep_dims")
    keywords = {keyword.arg for keyword in site.node.keywords}
    if tensor is None or site.is_unpacked or not (site.is_certain or site.in_network or "keep_dims" in keywords):
        return None
    has_no_axis = site.setting("axis") is None
    has_axes = isinstance(site.resolver.definition(axis) if axis else None, (ast.Tuple, ast.List))
    raises = bool(site.receiver and (keywords or has_axes)) or (has_no_axis and site.setting("keep_dims") is True)
    if not raises and not narrow_integers(site, [dtype_of(site.value(tensor))]):
        return None
    if not site.is_certain and "keep_dims" not in keywords:
        return review("if this is a Tensor, pass one axis by position, or use `ops.ReduceProd`")
    primitive = f"{site.spell('ops.ReduceProd')}({f'keep_dims={site.code(keep)}' if keep else ''})"
    inputs = [tensor] if axis is None or has_no_axis else [tensor, axis]
    return fix(site.replace(site.node, f"{primitive}({', '.join(map(site.code, inputs))})"), evident=raises)
