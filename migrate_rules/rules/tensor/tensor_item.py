from __future__ import annotations

import ast

from ....releases import V2_10
from ...api.porting import is_cast, is_kind
from ...api.receivers import on_tensor
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import CallSite

ITEM = Rule(
    "tensor-item",
    V2_10,
    evident=False,
    reason="`Tensor.item` returned a 0-d Tensor; it now returns a Python number and takes no index.",
    example="""
        - result = x[0, :1].item(), x.item(5), x.item((1, 2))
        + result = x[0, :1].reshape(()), x.reshape(-1)[5], x[(1, 2)]
    """,
)


@ITEM.on_method("Tensor.item")
def keep_tensor(site: CallSite) -> Outcome | None:
    def port() -> Outcome | None:
        index, tensor = site.arg("index"), site.operand(site.receiver or site.node)
        if index is None:
            is_indifferent = isinstance(site.parent(), (ast.FormattedValue, ast.Compare))
            code = None if is_cast(site, site.node) or is_indifferent else f"{tensor}.reshape(())"
        elif is_kind(site, index, "int"):
            code = f"{tensor}.reshape(-1)[{site.code(index)}]"
        elif isinstance(site.resolver.definition(index), ast.Tuple):
            code = f"{tensor}[{site.code(index)}]"
        else:
            advice = "`item` takes no index: write `t.reshape(-1)[index]` for an int, or `t[index]` for a tuple"
            return manual(advice, evident=True)
        return fix(site.replace(site.node, code), message=ITEM.reason, evident=index is not None) if code else None

    return on_tensor(site, port)
