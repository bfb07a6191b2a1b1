from __future__ import annotations

from ....releases import V2_0
from ....rewrite.source.syntax import literal
from ...api.rule import Outcome, Rule, fix
from ...api.site import CallSite

TUPLE_LEN = Rule(
    "tuple-len",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason='There is no primitive named "tuple_len" any more; `len` does the same.',
    example="""
          class Count(nn.Cell):
              def __init__(self):
                  super().__init__()
        -         self.count = ops.Primitive("tuple_len")
        +         self.count = len
              def construct(self, *inputs):
                  return inputs[0] * self.count(inputs)
          result = Count()(x, x)
    """,
)


@TUPLE_LEN.on_call("ops.Primitive")
def use_len(site: CallSite) -> Outcome | None:
    if site.form == "direct" and literal(site.arg("name")) in ("tuple_len", "list_len"):
        return fix(site.replace(site.node, "len"))
    return None
