from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.values import Items
from ...api.porting import as_primitive, is_kind, wrap_values
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule
from ...api.site import CallSite

SPLIT = Rule(
    "split",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`split` took an axis and a number of parts; it now takes the size of a part and an axis.",
    example="""
        - result = ops.split(x, 1, 2), x.split(axis=0, output_num=3)
        + result = ops.Split(1, 2)(x), ops.Split(axis=0, output_num=3)(x)
    """,
)
wrap_values(SPLIT, "ops.split")


@SPLIT.on_call("ops.split")
@SPLIT.on_method("Tensor.split")
def use_split_primitive(site: CallSite) -> Outcome | None:
    axis = site.arg("axis")
    if is_kind(site, axis, "str", "NoneType") or isinstance(site.value(axis), Items):  # str's, or 2.x's sections
        return None
    if isinstance(site.passed.get("output_num"), ast.keyword):
        return as_primitive(site, "ops.Split")
    if site.receiver is not None and not site.passed and not site.is_unpacked:  # far more likely str's
        return None
    return on_tensor(site, lambda: as_primitive(site, "ops.Split", SPLIT.reason))
