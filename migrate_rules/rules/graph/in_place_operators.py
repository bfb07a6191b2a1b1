from __future__ import annotations

import ast

from ....releases import V2_10
from ....rewrite.analysis.values import Items, Plain
from ....rewrite.editing.edits import Edit
from ...api.rule import Outcome, Rule, fix
from ...api.site import Site
from ._compiled import is_compiled

# Each operator that 2.10 applies in place, with how tightly it binds.
_IN_PLACE = {ast.Add: ("+", 1), ast.Sub: ("-", 1), ast.Mult: ("*", 2), ast.Div: ("/", 2)}
_IN_PLACE.update({ast.FloorDiv: ("//", 2), ast.Mod: ("%", 2)})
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
    symbol, strength = _IN_PLACE[type(node.op)]
    (start, end), after_target = site.span(node.value), site.span(node.target)[1]
    operator_at = site.source.text.index(f"{symbol}=", after_target)
    edits = [Edit(operator_at, operator_at + len(symbol) + 1, f"= {site.code(node.target)} {symbol}")]
    # Parentheses also keep the order in which floats are added.
    if "(" not in site.source.text[operator_at:start] and _strength(node.value) <= strength:
        edits += [Edit(start, start, "("), Edit(end, end, ")")]
    return fix(*edits)


def _may_be_tensor(site: Site, target: ast.expr) -> bool:
    if isinstance(target, ast.Subscript):  # an item of a Tensor was always written to; one of a list is shared
        return isinstance(site.resolver.definition(target.value), (ast.List, ast.ListComp))
    bindings = site.resolver.scopes.reaching(getattr(target, "id", ""), target)
    if any(isinstance(getattr(site.parent(binding.node), "value", None), _SEQUENCES) for binding in bindings):
        return False
    return any(not isinstance(site.resolver.value(binding.node), (Plain, Items)) for binding in bindings)


def _strength(node: ast.expr) -> int:
    if isinstance(node, ast.BinOp):
        return {ast.Pow: 3, ast.MatMult: 2}.get(type(node.op)) or _IN_PLACE.get(type(node.op), ("", 0))[1]
    is_loose = isinstance(node, (ast.IfExp, ast.BoolOp, ast.Compare, ast.Lambda))
    return 0 if is_loose or isinstance(getattr(node, "op", None), ast.Not) else 3
