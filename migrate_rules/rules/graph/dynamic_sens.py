from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.modes import PYNATIVE, Modes
from ....rewrite.analysis.values import DefinedInstance
from ....rewrite.source.syntax import literal
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

DYNAMIC_SENS = Rule(
    "dynamic-sens",
    V2_0,
    evident=False,
    reason="In graph mode, the sensitivity that is passed to a gradient function may no longer have a dynamic shape.",
    evidence="ran on 1.10 and 2.0",
    example="""
          class Gradient(nn.Cell):
              def __init__(self):
                  super().__init__()
                  self.net, self.grad = nn.ReLU(), ops.GradOperation(sens_param=True)
              def construct(self, t, sens):
                  return self.grad(self.net)(t, sens)
          ms.set_context(mode=ms.GRAPH_MODE)
          gradient = Gradient()
          rows = Tensor(shape=[None, 4], dtype=ms.float32)
          gradient.set_inputs(rows, rows)
          result = gradient(x, x)
    """,
)


@DYNAMIC_SENS.on_method("nn.Cell.set_inputs")
def report_dynamic_sens(site: CallSite) -> Outcome | None:
    cell, resolver = site.value(site.receiver), site.resolver
    if not isinstance(cell, DefinedInstance) or len(site.positional) < 2:
        return None
    keywords = (it for cls in resolver.classes.lineage(cell.cls) for it in ast.walk(cls) if isinstance(it, ast.keyword))
    if not any(it.arg == "sens_param" and literal(it.value) is not False for it in keywords):
        return None
    shapes = (it.value for it in getattr(resolver.definition(site.positional[-1]), "keywords", ()) if it.arg == "shape")
    is_dynamic = any(isinstance(shape := site.constant(it), (list, tuple)) and None in shape for it in shapes)
    if not is_dynamic or resolver.ask(Modes).program_modes == {PYNATIVE}:
        return None
    return review("if the last input is the sensitivity, graph mode rejects its dynamic shape: give it a fixed shape")
