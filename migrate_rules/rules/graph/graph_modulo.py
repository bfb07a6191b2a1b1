from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.origins import origins
from ....rewrite.analysis.values import Method
from ....rewrite.source.syntax import literal
from ...api.porting import is_kind
from ...api.rule import Outcome, Rule, review
from ...api.site import Site
from ._compiled import is_compiled

MODULO = Rule(
    "graph-modulo",
    V2_0,
    evident=False,
    evidence="ran on 1.10 and 2.0",
    reason="In graph mode, `%` between Python integers had the sign of the left one on 1.x, so -3 % 4 was -3. It is "
    "now 1, as in Python.",
    example="""
          class Shift(nn.Cell):
              def construct(self, t):
                  return t + -t.shape[0] % 4
          ms.set_context(mode=ms.GRAPH_MODE)
          result = Shift()(x)
    """,
)


@MODULO.on_node(ast.Mod)
def report_negative_remainder(site: Site) -> Outcome | None:
    node = site.node
    operands = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.target, node.value]
    if isinstance(operands[0], (ast.JoinedStr, ast.Constant)) and not isinstance(literal(operands[0]), int):
        return None
    if _is_compared_with_zero(site) or not is_compiled(site):
        return None
    if not all(is_kind(site, it, "int") or isinstance(site.value(it), (Method, type(None))) for it in operands):
        return None
    if not any(_may_be_negative(site, operand) for operand in operands):
        return None
    return review(f"{MODULO.reason} If an operand can be negative here, the old result is `-(-a % b)` for a < 0 < b.")


def _is_compared_with_zero(site: Site) -> bool:
    parent = site.parent()
    if isinstance(parent, ast.Compare):
        return isinstance(parent.ops[0], (ast.Eq, ast.NotEq)) and literal(parent.comparators[0]) == 0
    return getattr(parent, "test", None) is site.node


def _may_be_negative(site: Site, node: ast.AST, depth: int = 3) -> bool:
    """Whether a minus sign leads to the number."""
    for made, *_ in origins(site.resolver, node) if depth else ():
        update = site.resolver.view.parent(made)
        if isinstance(made, ast.UnaryOp) and isinstance(made.op, ast.USub):
            return True
        if isinstance(update, ast.AugAssign) and made is update.target and isinstance(update.op, ast.Sub):
            return True
        if isinstance(made, ast.BinOp) and isinstance(made.op, ast.Sub):
            if not _stays_positive(site, made):
                return True
        elif isinstance(made, ast.BinOp) and any(
            _may_be_negative(site, it, depth - 1) for it in (made.left, made.right)
        ):
            return True
    return False


def _stays_positive(site: Site, difference: ast.BinOp) -> bool:
    """`k - n % k`, and a length less one."""
    left, right = difference.left, site.resolver.definition(difference.right)
    if isinstance(right, ast.BinOp) and isinstance(right.op, ast.Mod):
        return ast.dump(right.right) == ast.dump(left)
    return literal(right) == 1 and all(is_kind(site, it.node, "shape") for it in origins(site.resolver, left))
