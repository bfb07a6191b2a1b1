from __future__ import annotations

import ast

from ....releases import V2_3, V2_5
from ....rewrite.analysis.results import dtype_of
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite
from ..tables.changed_results import narrow_integers

PRODUCT = Rule(
    "product",
    V2_3,
    evidence="read in v2.3.0 ops/function/math_func.py; ran on 2.0 and 2.5",
    reason="`Tensor.prod` and `ops.prod` give int64 for integers. `ReduceProd` does as both did.",
    example="""
        - result = x.prod(axis=1, keep_dims=True)
        + result = ops.ReduceProd(keep_dims=True)(x, 1)
    """,
    evident=False,
)


KEYWORDS_LOST = PRODUCT.also(
    V2_5,
    reason="`Tensor.prod` no longer takes `axis=`, `keep_dims=` or several axes.",
    evidence="read in v2.4.10 common/tensor.py; ran on 2.5",
)


@PRODUCT.on_method("Tensor.prod")
@PRODUCT.on_call("ops.prod")
def keep_integer_dtype(site: CallSite) -> Outcome | None:
    tensor = site.receiver or site.arg("input")
    is_narrow = narrow_integers(site, [dtype_of(site.value(tensor))]) and "dtype" not in site.passed
    return _use_reduce_prod(site) if is_narrow else None


@KEYWORDS_LOST.on_method("Tensor.prod")
@KEYWORDS_LOST.on_call("ops.prod")
def keep_axes(site: CallSite) -> Outcome | None:
    axis = site.arg("axis")
    has_axes = isinstance(site.resolver.definition(axis) if axis else None, (ast.Tuple, ast.List))
    has_old_keyword = any(keyword.arg in ("axis", "keep_dims") for keyword in site.node.keywords)
    keeps_all = site.setting("axis") is None and site.setting("keep_dims") is True
    if "dtype" in site.passed or not (keeps_all or (site.receiver and (has_old_keyword or has_axes))):
        return None
    outcome = _use_reduce_prod(site)
    return outcome and outcome._replace(evident=bool(outcome.edits))


def _use_reduce_prod(site: CallSite) -> Outcome | None:
    tensor = site.receiver or site.arg("input")
    axis, keep = site.arg("axis"), site.arg("keep_dims")
    keywords = {keyword.arg for keyword in site.node.keywords}
    if tensor is None or site.is_unpacked or not (site.is_certain or site.in_network or "keep_dims" in keywords):
        return None
    has_no_axis = site.setting("axis") is None
    if not site.is_certain and "keep_dims" not in keywords:
        return review("if this is a Tensor, pass one axis by position, or use `ops.ReduceProd`")
    primitive = f"{site.spell('ops.ReduceProd')}({f'keep_dims={site.code(keep)}' if keep else ''})"
    inputs = [tensor] if axis is None or has_no_axis else [tensor, axis]
    return fix(site.replace(site.node, f"{primitive}({', '.join(map(site.code, inputs))})"))
