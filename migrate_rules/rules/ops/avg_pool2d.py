from __future__ import annotations

import ast

from ....releases import V2_0
from ...api.porting import as_primitive, is_kind, wrap_values
from ...api.rule import Outcome, Rule
from ...api.site import CallSite

AVG_POOL2D = Rule(
    "avg-pool2d",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`ops.avg_pool2d` has lost `strides`, `pad_mode` and `data_format`; the primitive still has them.",
    example="""
        - result = ops.avg_pool2d(img, 3, strides=2, pad_mode="same")
        + result = ops.AvgPool(3, strides=2, pad_mode="same")(img)
    """,
)
wrap_values(AVG_POOL2D, "ops.avg_pool2d")


@AVG_POOL2D.on_call("ops.avg_pool2d")
def use_avg_pool(site: CallSite) -> Outcome | None:
    keywords = {name for name, argument in site.passed.items() if isinstance(argument, ast.keyword)}
    is_unchanged = not site.is_unpacked and keywords <= {"kernel_size"} and "pad_mode" not in site.passed
    if is_unchanged or is_kind(site, site.arg("pad_mode"), "int"):
        return None
    return as_primitive(site, "ops.AvgPool")._replace(evident=is_kind(site, site.arg("pad_mode"), "str"))
