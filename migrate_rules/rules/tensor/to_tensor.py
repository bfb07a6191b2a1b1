from __future__ import annotations

import ast

from ....releases import V2_0
from ...api.rule import Outcome, Rule, fix, manual
from ...api.site import CallSite

TO_TENSOR = Rule(
    "to-tensor",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="`Tensor.to_tensor` is gone; `init_data` does the same.",
    example="""
          from mindspore.common.initializer import initializer
        - result = initializer("ones", (2, 3)).to_tensor()
        + result = initializer("ones", (2, 3)).init_data()
    """,
)


@TO_TENSOR.on_method("Tensor.to_tensor")
def use_init_data(site: CallSite) -> Outcome | None:
    if site.is_certain and isinstance(site.node.func, ast.Attribute):
        return fix(site.rename(site.node.func, "init_data"))
    if site.node.args or site.node.keywords:
        return None
    return manual("if this is a MindSpore Tensor, call `init_data()`: `to_tensor` is gone")
