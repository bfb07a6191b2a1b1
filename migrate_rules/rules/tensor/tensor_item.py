from __future__ import annotations

import ast

from ....releases import V2_3, V2_5
from ...api.porting import is_cast, is_kind
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import CallSite

ITEM = Rule(
    "tensor-item",
    V2_3,
    evidence="read in v2.3.0 common/tensor.py; ran on 2.0 and 2.5",
    evident=False,
    reason="`Tensor.item` returned a 0-d Tensor; it now returns a Python number and takes no index.",
    example="""
        - result = x[0, :1].item(), x.item(5), x.item((1, 2))
        + result = x[0, :1].reshape(()), x.reshape(-1)[5], x[(1, 2)]
    """,
)

WITHOUT_INDEX = ITEM.also(
    V2_5, reason="`Tensor.item` takes no index.", evidence="read in v2.4.10 common/tensor.py; ran on 2.5", evident=True
)


def _element(site: CallSite) -> str | None:
    """Code for the element that the index names, if it can be told whether that is an int or a tuple."""
    index, tensor = site.arg("index") or site.node, site.operand(site.receiver or site.node)
    if is_kind(site, index, "int"):
        return f"{tensor}.reshape(-1)[{site.code(index)}]"
    return f"{tensor}[{site.code(index)}]" if isinstance(site.resolver.definition(index), ast.Tuple) else None


@ITEM.on_method("Tensor.item")
def keep_tensor(site: CallSite) -> Outcome | None:
    def port() -> Outcome | None:
        if site.arg("index") is None:
            if is_cast(site, site.node) or isinstance(site.parent(), (ast.FormattedValue, ast.Compare)):
                return None
            code = f"{site.operand(site.receiver or site.node)}.reshape(())"
        elif not (code := _element(site)):
            return manual("`item` takes no index: write `t.reshape(-1)[index]` for an int, or `t[index]` for a tuple")
        return fix(site.replace(site.node, code), message=ITEM.reason)

    return on_tensor(site, port)


@WITHOUT_INDEX.on_method("Tensor.item")
def index_then_convert(site: CallSite) -> Outcome | None:
    """Code for 2.3 and 2.4 gets a number here. Older code has been ported by then, and keeps its Tensor."""
    outcome = keep_tensor(site) if site.arg("index") else None
    element = _element(site)
    return fix(site.replace(site.node, f"{element}.item()")) if outcome and outcome.edits and element else outcome
