from __future__ import annotations

import ast

from ....releases import V2_6
from ....rewrite.analysis.values import TensorValue
from ....rewrite.source.syntax import literal
from ...api.porting import is_cast
from ...api.rule import Outcome, Rule, fix
from ...api.site import Site
from ._compiled import is_compiled

MASK_TIMES_ONE = Rule(
    "mask-times-one",
    V2_6,
    evident=False,
    evidence="ran on 2.5 and 2.7; 2.6 has no wheel, and is taken to have the change",
    reason="Multiplying a bool Tensor by 1 made it int64. A graph now leaves the multiplication out, so it stays bool.",
    example="""
          class Positive(nn.Cell):
              def construct(self, t):
        -         return (t > 0) * 1
        +         return (t > 0).astype(ms.int64)
          ms.set_context(mode=ms.GRAPH_MODE)
          result = Positive()(x)
    """,
)


@MASK_TIMES_ONE.on_node(ast.Mult)
def cast_mask(site: Site) -> Outcome | None:
    node = site.node
    for mask, one in ((node.left, node.right), (node.right, node.left)) if isinstance(node, ast.BinOp) else ():
        is_one = type(number := literal(one)) is int and number == 1
        if is_one and site.value(mask) == TensorValue("bool") and is_compiled(site) and not is_cast(site, node):
            return fix(site.replace(node, f"{site.operand(mask)}.astype({site.spell('int64')})"))
    return None
