from __future__ import annotations

import ast

from ....releases import V2_0
from ...api.porting import is_kind, through_wrapper, wrap_values
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

ARANGE = Rule(
    "arange",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`ops.arange` of ints gives int64 where it gave int32; `stop` is now `end`, and `rtype` is `dtype`.",
    example="""
        - result = ops.arange(1, stop=7, step=2), ops.arange(3, rtype=ms.float32)
        + result = ops.arange(1, end=7, step=2, dtype=ms.int32), ops.arange(3, dtype=ms.float32)
    """,
)
wrap_values(ARANGE, "ops.arange")


@ARANGE.on_call("ops.arange")
def keep_arange_dtype(site: CallSite) -> Outcome | None:
    if site.is_unpacked:
        return through_wrapper(site)
    bounds = [bound for name in ("start", "stop", "step") if (bound := site.arg(name))]
    has_dtype = site.setting("rtype") is not None and isinstance(site.value(site.arg("rtype")), tuple)
    is_float = any(is_kind(site, bound, "float") for bound in bounds) and "rtype" not in site.passed
    is_int = all(is_kind(site, bound, "int") for bound in bounds) and "rtype" not in site.passed
    arguments, edits = site.arguments(), []
    if "rtype" in site.passed:
        arguments.set_keyword(site.passed["rtype"], "dtype")
    if not (has_dtype or is_float or is_int):  # this one still chooses the dtype by the arguments, as 1.x did
        edits.append(site.replace(site.node.func, site.spell("numpy.arange")))
    elif isinstance(site.passed.get("stop"), ast.keyword):
        arguments.set_keyword(site.passed["stop"], "end")
    if is_int:
        arguments.add(site.spell("int32"), "dtype")
    if not (edit := arguments.edit()).is_empty:
        edits.append(edit)
    return fix(*edits) if edits else None
