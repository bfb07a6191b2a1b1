from __future__ import annotations

import ast

from ....releases import V2_7
from ....rewrite.analysis.names import CELL, lineage
from ....rewrite.analysis.values import Method
from ...api.rule import Outcome, Rule, fix
from ...api.site import Site

CELL_CAST = Rule(
    "cell-cast",
    V2_7,
    evidence="read in v2.6.0 nn/cell.py; ran on 2.5 and 2.7",
    reason="Every Cell had a `cast` of its own, and no longer has.",
    example="""
          class Half(nn.Cell):
              def construct(self, t):
        -         return self.cast(t, ms.float16)
        +         return ops.cast(t, ms.float16)
          result = Half()(x)
    """,
)


@CELL_CAST.on_attribute("cast")
def use_cast_function(site: Site) -> Outcome | None:
    value = site.value(site.node)
    if not isinstance(value, Method) or CELL not in lineage(value.cls) or site.target.has(f"{value.cls}.cast"):
        return None
    if isinstance(site.node.value, ast.Name):
        return fix(site.replace(site.node, site.spell("ops.cast")))
    return None
