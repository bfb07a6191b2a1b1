from __future__ import annotations

import ast

from ....releases import V2_9
from ...api.porting import is_kind, visible_calls
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

NUMBER_FIRST = Rule(
    "number-first-comparison",
    V2_9,
    evidence="ran on 2.8 and 2.9",
    reason="`Equal` and `Less` no longer take a Python number as their first input; the operators do.",
    example="""
        - result = ops.less(2, x)
        + result = 2 < x
    """,
)


@NUMBER_FIRST.on_call("ops.Equal", "ops.Less", "ops.equal", "ops.less", "ops.tensor_lt")
def use_operator(site: CallSite) -> Outcome | None:
    for call in [site.node] if site.node.args else visible_calls(site)[0]:
        if len(call.args) == 2 and is_kind(site, call.args[0], "int", "float"):
            symbol = "==" if site.name.lower().endswith("equal") else "<"
            code = f"{site.operand(call.args[0])} {symbol} {site.operand(call.args[1])}"
            stands_alone = isinstance(site.parent(call), (ast.stmt, ast.keyword, ast.Tuple, ast.List))
            is_argument = call in getattr(site.parent(call), "args", ())
            return fix(site.replace(call, code if stands_alone or is_argument else f"({code})"))
    return None
