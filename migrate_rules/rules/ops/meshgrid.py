from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.values import Items, Plain, TensorValue
from ...api.porting import as_primitive
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

MESHGRID = Rule(
    "meshgrid",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`ops.meshgrid` took one tuple of Tensors; it now takes them as separate arguments.",
    example="""
        - result = ops.meshgrid((i[0], i[1, :2]), "ij")
        + result = ops.meshgrid(i[0], i[1, :2], indexing="ij")
    """,
)


@MESHGRID.on_call("ops.meshgrid")
def unpack_inputs(site: CallSite) -> Outcome | None:
    inputs, indexing = site.arg("inputs"), site.passed.get("indexing")
    second = site.value(indexing) if isinstance(indexing, ast.expr) else Plain("str")
    if (
        inputs is None
        or isinstance(second, TensorValue)
        or (second is None and not isinstance(site.value(inputs), Items))
    ):
        return None
    if isinstance(site.passed["inputs"], ast.keyword):
        return as_primitive(site, "ops.Meshgrid")
    arguments = site.arguments()
    is_display = isinstance(inputs, (ast.Tuple, ast.List)) and len(inputs.elts) > 2 - (indexing is not None)
    is_display = is_display or (
        isinstance(inputs, ast.Tuple) and all(isinstance(site.value(e), TensorValue) for e in inputs.elts)
    )
    if is_display and "\n" not in site.code(inputs):
        arguments.set_value(site.passed["inputs"], ", ".join(map(site.code, getattr(inputs, "elts", ()))))
    else:
        arguments.remove(site.passed["inputs"])
        arguments.add(f"*{site.operand(inputs)}")
    if isinstance(indexing, ast.expr):
        arguments.set_keyword(indexing, "indexing")
    return fix(arguments.edit(), evident=isinstance(site.value(inputs), Items))
