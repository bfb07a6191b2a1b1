from __future__ import annotations

import ast

from ....releases import V2_0
from ...api.rule import Outcome, Rule, fix
from ...api.site import Site

TENSOR_TYPE = Rule(
    "tensor-type",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="The type object `dtype.tensor` is now `tensor_type`, and the class `tensor_type` is now `TensorType`.",
    example="""
        - result = isinstance(ops.typeof(x), type(ms.dtype.tensor)), isinstance(ops.typeof(x), ms.dtype.tensor_type)
        + result = isinstance(ops.typeof(x), type(ms.dtype.tensor_type)), isinstance(ops.typeof(x), ms.dtype.TensorType)
    """,
).moves({"common.dtype.tensor": "common.dtype.tensor_type", "dtype.tensor": "dtype.tensor_type"})


@TENSOR_TYPE.on_name("common.dtype.tensor_type")
def tensor_class(site: Site) -> Outcome | None:
    """Only a class can be called or be the second argument of isinstance, so these uses are evidently of 1.x."""
    node = site.parent() if isinstance(site.parent(), ast.Tuple) else site.node
    call = site.parent(node)
    if not isinstance(call, ast.Call):
        return None
    is_checked = site.resolver.canonical(call.func) == "builtins.isinstance" and call.args[1:] == [node]
    if not is_checked and call.func is not node:
        return None
    if isinstance(site.node, ast.Attribute):
        return fix(site.rename(site.node, "TensorType"))
    return fix(site.replace(site.node, site.spell("common.dtype.TensorType")))
