from __future__ import annotations

import ast

from ....releases import V2_3
from ....rewrite.analysis.flow import calls_of, stored_in
from ....rewrite.analysis.results import dtype_named
from ....rewrite.editing.edit_set import AnyEdit
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import CallSite, Site

SCALAR_CAST = Rule(
    "scalar-cast",
    V2_3,
    evidence="read in v2.2.14 and v2.3.1 ops/operations; ran on 2.0 and 2.5",
    reason="`ScalarCast` now refuses every dtype but int64, float64 and bool. It only ever did what `int`, `float` and "
    "`bool` do.",
    example="""
        - result = x * ops.ScalarCast()(2.7, ms.int32)
        + result = x * int(2.7)
    """,
)


@SCALAR_CAST.on_call("ops.ScalarCast", "ops.scalar_cast")
def use_builtin(site: CallSite) -> Outcome | None:
    is_function = bool(site.node.args)
    calls = [site.node] if is_function else calls_of(site.resolver, site.node)
    edits = [_conversion(site, call) for call in calls or ()]
    if calls is None or None in edits:
        return manual("replace each call of this by `int(x)`, `float(x)` or `bool(x)`, as its dtype says")
    if not is_function and stored_in(site.resolver, site.node):
        edits.append(site.delete(site.index.statement(site.node)))
    return fix(*filter(None, edits))


def _conversion(site: Site, call: ast.Call) -> AnyEdit | None:
    dtype = dtype_named(site.resolver.definition(call.args[1]), site.value) if len(call.args) == 2 else None
    builtin = next((name for name in ("int", "float", "bool") if name in (dtype or "")), None)
    if builtin is None or site.resolver.scopes.reaching(builtin, call):
        return None
    return site.replace(call, f"{builtin}({site.code(call.args[0])})")
