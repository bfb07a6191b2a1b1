from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.values import Name
from ...api.porting import is_kind, last_name
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

EMPTY_DTYPE = Rule(
    "empty-dtype",
    V2_0,
    evident=False,
    reason="`empty` and `empty_like` of `mindspore.numpy` no longer take a string or a Python type as the dtype. "
    "`zeros` and `zeros_like` do, and `empty` now gives zeros too.",
    evidence="ran on 1.10 and 2.0",
    example="""
        - result = str(ms.numpy.empty((2, 3), "int32").dtype), ms.numpy.empty_like(x, float).shape
        + result = str(ms.numpy.zeros((2, 3), "int32").dtype), ms.numpy.zeros_like(x, float).shape
    """,
)


@EMPTY_DTYPE.on_call("numpy.empty", "numpy.empty_like")
def use_zeros(site: CallSite) -> Outcome | None:
    dtype = site.arg("dtype")
    value = site.value(dtype)
    is_python_type = isinstance(value, Name) and value.canonical.startswith("builtins.")
    fails = is_python_type or is_kind(site, dtype, "str")
    if dtype is None or not (fails or (value is None and getattr(dtype, "attr", None) != "dtype")):
        return None
    name = last_name(site).replace("empty", "zeros")
    arguments = site.arguments()
    if isinstance(first := site.passed.get("prototype"), ast.keyword):
        arguments.set_keyword(first, "a")
    callee = site.callee
    edit = (
        site.rename(callee, name)
        if isinstance(callee, ast.Attribute)
        else site.replace(callee, site.spell(f"numpy.{name}"))
    )
    return fix(edit, *[arguments.edit()] * isinstance(first, ast.keyword), evident=fails)
