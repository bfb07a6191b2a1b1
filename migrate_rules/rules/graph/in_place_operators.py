from __future__ import annotations

import ast

from ....releases import V2_10
from ....rewrite.analysis.values import Items, Plain
from ....rewrite.editing.node_edits import PlainAssignment
from ...api.rule import Outcome, Rule, fix
from ...api.site import Site
from ._compiled import is_compiled

# The operators that 2.10 applies in place.
_IN_PLACE = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)
_SEQUENCES = (ast.Tuple, ast.List, ast.ListComp)


IN_PLACE = Rule(
    "in-place-operators",
    V2_10,
    reason="In graph mode `x += y` now writes into x: every other name for that Tensor changes too, the caller's "
    "included, and the result can no longer take y's larger shape or wider dtype.",
    example="""
          class Block(nn.Cell):
              def construct(self, t):
                  skip = t
        -         t *= 2
        +         t = t * 2
                  return t + skip
          result = Block()(x)
    """,
    evident=False,
)


@IN_PLACE.on_node(ast.AugAssign)
def assign_a_new_tensor(site: Site) -> Outcome | None:
    node: ast.AugAssign = site.node
    if isinstance(node.target, ast.Attribute) or type(node.op) not in _IN_PLACE or isinstance(node.value, _SEQUENCES):
        return None  # on a Parameter, an update is what is meant
    if not is_compiled(site) or not _may_be_tensor(site, node.target) or not site.is_pure(node.target):
        return None
    if isinstance(site.value(node.value), Items) or site.value(node.value) in (Plain("shape"), Plain("str")):
        return None
    return fix(PlainAssignment(site.source, node))


def _may_be_tensor(site: Site, target: ast.expr) -> bool:
    if isinstance(target, ast.Subscript):  # an item of a Tensor was always written to; one of a list is shared
        return isinstance(site.resolver.definition(target.value), (ast.List, ast.ListComp))
    bindings = site.resolver.scopes.reaching(getattr(target, "id", ""), target)
    if any(isinstance(getattr(site.parent(binding.node), "value", None), _SEQUENCES) for binding in bindings):
        return False
    return any(not isinstance(site.resolver.value(binding.node), (Plain, Items)) for binding in bindings)
