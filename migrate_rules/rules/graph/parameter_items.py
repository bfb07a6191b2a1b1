from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.memory.weights import is_parameter
from ...api.rule import Outcome, Rule, review
from ...api.site import Site
from ._compiled import is_compiled

PARAMETER_ITEMS = Rule(
    "parameter-items",
    V2_0,
    evident=False,
    evidence="ran on 1.10 and 2.0",
    reason="In a graph, 1.10 forgot an assignment to items of a Parameter when the call ended. Now the Parameter "
    "may keep it.",
    example="""
          class Counter(nn.Cell):
              def __init__(self):
                  super().__init__()
                  self.counts = ms.Parameter(Tensor(np.zeros(2, np.float32)), name="counts")
              def construct(self, t):
                  self.counts[0] += t.sum()
                  return self.counts + 1
          ms.set_context(mode=ms.GRAPH_MODE)
          counter = Counter()
          result = counter(x), counter(x)
    """,
)


@PARAMETER_ITEMS.on_found(lambda resolver: resolver.index.item_stores)
def report_lasting_assignment(site: Site) -> Outcome | None:
    whole = site.node.value
    if not is_parameter(site.resolver, site.resolver.definition(whole) if isinstance(whole, ast.Name) else whole):
        return None
    if not is_compiled(site):
        return None
    return review(
        f"in graph mode, 1.10 forgot this assignment when the call ended; on 2.x, the Parameter `{site.code(whole)}` "
        "may keep it. Assign to a `.copy()` for the old result, or store the result with `ops.assign` to keep it"
    )
