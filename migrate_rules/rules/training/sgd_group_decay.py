from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.source.syntax import literal
from ...api.rule import Outcome, Rule, review
from ...api.site import CallSite

SGD_GROUPS = Rule(
    "sgd-group-decay",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    evident=False,
    reason="`nn.SGD` ignored the `weight_decay` of a parameter group; it now applies it.",
    example="""
          weight = ms.Parameter(x, name="weight")
          nn.SGD([{"params": [weight], "weight_decay": 0.5}], learning_rate=0.1)((x,))
          result = weight
    """,
)


@SGD_GROUPS.on_call("nn.SGD")
def report_group_decay(site: CallSite) -> Outcome | None:
    groups = site.arg("params")
    made = site.resolver.definition(groups) if groups else None
    if isinstance(made, ast.Call) and getattr(made.func, "attr", "") in ("trainable_params", "get_parameters"):
        return None
    # Groups are often built step by step or in another function, so the key may be anywhere in the file.
    is_written_out = isinstance(made, ast.List) and made.elts and made is groups
    nodes = ast.walk(made) if made and is_written_out else site.index.nodes(ast.Dict)
    keys = (key for node in nodes if isinstance(node, ast.Dict) for key in node.keys)
    comes_from_elsewhere = isinstance(made, ast.Call) and "group" in site.code(made.func).lower()
    if not comes_from_elsewhere and not any(literal(key) == "weight_decay" for key in keys):
        return None
    return review(f"{SGD_GROUPS.reason} If a group sets one, training changes; remove the key to keep the old numbers.")
