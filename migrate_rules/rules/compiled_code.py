"""Python operators whose meaning in graph mode has changed."""

from __future__ import annotations

import ast

from ...releases import V2_0, V2_10
from ...rewrite.analysis.values import Instance, Items, Method, Name, Plain, Value
from ...rewrite.editing.edits import Edit
from ..api.rule import Outcome, Rule, fix, review
from ..api.site import Site

# Each operator that 2.10 applies in place, with how tightly it binds.
_IN_PLACE = {ast.Add: ("+", 1), ast.Sub: ("-", 1), ast.Mult: ("*", 2), ast.Div: ("/", 2)}
_IN_PLACE.update({ast.FloorDiv: ("//", 2), ast.Mod: ("%", 2)})
_SEQUENCES = (ast.Tuple, ast.List, ast.ListComp)
_TAKES_SIZES = frozenset(
    "reshape view tile zeros ones fill broadcastto slice stridedslice range split resizenearestneighbor resizebilinear "
    "resizebilinearv2 pad".split()
)
_CALL_DEPTH = 3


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
    if not _is_compiled(site) or not _may_be_tensor(site, node.target) or not site.is_pure(node.target):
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


def _is_compiled(site: Site, depth: int = _CALL_DEPTH) -> bool:
    """Whether the site is in a network, or in a function or method of this file whose result a network uses."""
    if "construct" not in site.source.text and "ms_function" not in site.source.text and "jit" not in site.source.text:
        return False
    function = site.index.enclosing(site.node, ast.FunctionDef)
    if site.in_network or function is None or function.decorator_list or not depth:
        return site.in_network  # a decorator may be constexpr, whose function runs as plain Python
    if isinstance(site.parent(function), ast.ClassDef):
        mentions = [node for node in site.index.attributes.get(function.name, ()) if _is_on_self(node)]
    else:
        mentions = site.resolver.scopes.uses(function.name, function)
    calls = [call for call in map(site.index.call_of, mentions) if call and not isinstance(site.parent(call), ast.Expr)]
    return any(_is_compiled(Site(site.workspace, call), depth - 1) for call in calls)


def _is_on_self(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self"


def _may_be_tensor(site: Site, target: ast.expr) -> bool:
    if isinstance(target, ast.Subscript):  # an item of a Tensor was always written to; one of a list is shared
        return isinstance(site.resolver.definition(target.value), (ast.List, ast.ListComp))
    bindings = site.resolver.scopes.reaching(getattr(target, "id", ""), target)
    if any(isinstance(getattr(site.parent(binding.node), "value", None), _SEQUENCES) for binding in bindings):
        return False
    return any(not isinstance(site.resolver.binder_value(binding.node), (Plain, Items)) for binding in bindings)


def _strength(node: ast.expr) -> int:
    if isinstance(node, ast.BinOp):
        return {ast.Pow: 3, ast.MatMult: 2}.get(type(node.op)) or _IN_PLACE.get(type(node.op), ("", 0))[1]
    is_loose = isinstance(node, (ast.IfExp, ast.BoolOp, ast.Compare, ast.Lambda))
    return 0 if is_loose or isinstance(getattr(node, "op", None), ast.Not) else 3


INTEGER_QUOTIENT = Rule(
    "graph-integer-division",
    V2_0,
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
    if not isinstance(node, ast.BinOp) or not _is_compiled(site):
        return None
    if site.resolver.canonical(getattr(site.parent(), "func", node)) == "builtins.int":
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
    slash = site.source.text.index("/", site.span(node.left)[1])
    return fix(Edit(slash, slash, "/"), evident=True)  # a float is no size on any release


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
        takes_only_sizes = key == "range" or (key in ("reshape", "view") and is_method and not _is_on_self(parent.func))
        return key in _TAKES_SIZES and (isinstance(node, (ast.Tuple, ast.List)) or takes_only_sizes)
    targets = parent.targets if isinstance(parent, ast.Assign) else []
    if isinstance(parent, ast.AugAssign) and _may_be_plain(site.resolver.binder_value(parent.target)):
        targets = [parent.target] if isinstance(parent.target, ast.Name) else []
    names = [name for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)]
    uses = (use for name in names for use in site.resolver.scopes.uses(name.id, name))
    return bool(depth) and any(_is_used_as_size(site, use, depth - 1) for use in uses)


def _may_be_plain(value: Value) -> bool:
    return value is None or isinstance(value, (Plain, Items))
