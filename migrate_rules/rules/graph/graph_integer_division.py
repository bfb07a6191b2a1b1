from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.values import Instance, Items, Method, Name, Plain, Value
from ....rewrite.editing.node_edits import NewOperator
from ....rewrite.source.syntax import literal
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import Site
from ._compiled import is_compiled, is_on_self

_TAKES_SIZES = frozenset(
    "reshape view tile zeros ones fill broadcastto slice stridedslice range split resizenearestneighbor resizebilinear "
    "resizebilinearv2 pad".split()
)


INTEGER_QUOTIENT = Rule(
    "graph-integer-division",
    V2_0,
    evidence="ran on 1.10 and 2.0",
    reason="In graph mode `/` between Python integers gave an integer on 1.x; it now gives a float, as Python does.",
    example="""
          class Halve(nn.Cell):
              def construct(self, t):
        -         return t[:, :t.shape[1] / 2]
        +         return t[:, :t.shape[1] // 2]
          ms.set_context(mode=ms.GRAPH_MODE)
          result = Halve()(x)
    """,
    evident=False,
)


@INTEGER_QUOTIENT.on_node(ast.Div)
def keep_integer_quotient(site: Site) -> Outcome | None:
    node = site.node
    if not isinstance(node, ast.BinOp) or any(isinstance(literal(it), float) for it in (node.left, node.right)):
        return None
    if site.resolver.symbols.canonical(getattr(site.parent(), "func", node)) == "builtins.int" or not is_compiled(site):
        return None
    # Telling what a Tensor is takes long, and the divisor is usually the simpler operand.
    kinds = (_kind(site, operand) for operand in (node.right, node.left))
    if (first := next(kinds)) == "other":
        return None
    if not _is_used_as_size(site, node):
        if first != "int" or next(kinds) != "int":
            return None
        advice = "write `//` if the code ran in graph mode and relied on it"
        quotient = site.code(node)
        return review(f"`{quotient}` was cut to an integer in graph mode on 1.x, though not in PyNative mode: {advice}")
    if next(kinds) == "other":
        return None
    return fix(NewOperator(site.source, node, "//"), evident=True)  # a float is no size on any release


def _kind(site: Site, node: ast.expr) -> str:
    value = site.value(node)
    if isinstance(node, ast.BinOp) and isinstance(getattr(node.right, "value", None), float):
        return "other"
    return "unknown" if value is None or isinstance(value, Method) else "int" if value == Plain("int") else "other"


def _is_used_as_size(site: Site, node: ast.AST, depth: int = 4) -> bool:
    """Whether the number, or one worked out from it, is an index or part of a shape."""
    parent = site.parent(node)
    while isinstance(parent, (ast.Tuple, ast.List, ast.UnaryOp, ast.BinOp, ast.keyword)):
        if isinstance(parent, ast.BinOp) and not _may_be_plain(site.value(parent)):
            return False
        node, parent = node if isinstance(parent, ast.keyword) else parent, site.parent(parent)
    if isinstance(parent, (ast.Slice, ast.Subscript)):
        return isinstance(parent, ast.Slice) or (parent.slice is node and site.value(node) == Plain("float"))
    if isinstance(parent, ast.Call):
        callee = site.value(parent.func)
        name = callee.canonical if isinstance(callee, Name) else callee.cls if isinstance(callee, Instance) else None
        key = (name or getattr(parent.func, "attr", "")).rpartition(".")[2].replace("_", "").lower()
        # Beside a shape, most of these take a Tensor or a value to fill with.
        is_method = isinstance(callee, (Method, type(None))) and isinstance(parent.func, ast.Attribute)
        takes_only_sizes = key == "range" or (key in ("reshape", "view") and is_method and not is_on_self(parent.func))
        return key in _TAKES_SIZES and (isinstance(node, (ast.Tuple, ast.List)) or takes_only_sizes)
    targets = parent.targets if isinstance(parent, ast.Assign) else []
    if isinstance(parent, ast.AugAssign) and _may_be_plain(site.resolver.value(parent.target)):
        targets = [parent.target] if isinstance(parent.target, ast.Name) else []
    names = [name for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)]
    uses = (use for name in names for use in site.resolver.scopes.uses(name.id, name))
    return bool(depth) and any(_is_used_as_size(site, use, depth - 1) for use in uses)


def _may_be_plain(value: Value) -> bool:
    return value is None or isinstance(value, (Plain, Items))
