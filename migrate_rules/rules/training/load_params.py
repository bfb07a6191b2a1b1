from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.flow import reads_of, stored_in
from ....rewrite.source.syntax import literal
from ...api.porting import wrap_values
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import CallSite

LOAD_PARAMS = Rule(
    "load-params",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`load_param_into_net` returned the names that it did not load; it now returns a pair of lists.",
    example="""
        - result = ms.load_param_into_net(nn.BatchNorm1d(2), {})
        + result = ms.load_param_into_net(nn.BatchNorm1d(2), {})[0]
    """,
)
wrap_values(LOAD_PARAMS, "load_param_into_net")


@LOAD_PARAMS.on_call("load_param_into_net")
def take_first_list(site: CallSite) -> Outcome | None:
    parent, target = site.parent(), stored_in(site.resolver, site.node)
    takes_one_list = isinstance(parent, ast.Subscript) and literal(parent.slice) in (0, 1)
    if takes_one_list or isinstance(parent, ast.Expr) or isinstance(target, (ast.Tuple, ast.List)):
        return None
    if site.form == "partial":
        return review(f"{LOAD_PARAMS.reason} Take [0] where the result is used.")
    is_local = isinstance(target, ast.Name) and site.index.enclosing(target, ast.FunctionDef) is not None
    is_unused = target is not None and is_local and not reads_of(site.resolver, target)
    return None if is_unused else fix(site.append(site.node, "[0]"))
