"""How the methods of a class use attributes, which decides what an edit may drop, reuse or renumber."""

from __future__ import annotations

import ast
import math
from typing import NamedTuple

ANY_ATTRIBUTE = "*"


class AttributeUse(NamedTuple):
    """One mention of `self.name` (`own`), or of `.name` on anything else."""

    name: str
    method: str
    own: bool
    stored: bool
    field: str | None  # the `weight` of `self.name.weight`
    depth: float  # how many levels of containers the code looks into before it calls: 0 for `self.name(x)`
    chained: bool  # in `for cell in self.name: x = cell(x)`
    tested: bool = False  # only asked whether it is there, as in `if self.name is not None`


def attribute_uses(function: ast.FunctionDef) -> list[AttributeUse]:
    parameters = [*function.args.posonlyargs, *function.args.args]
    receiver = parameters[0].arg if parameters else ""
    parents: dict[ast.AST, ast.AST] = {}
    reads: dict[str, list[ast.Name]] = {}
    attributes = []
    nodes: list[ast.AST] = [function]
    for node in nodes:
        if isinstance(node, ast.Attribute):
            attributes.append(node)
        elif isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load):
                reads.setdefault(node.id, []).append(node)
            continue
        for child in ast.iter_child_nodes(node):
            parents[child] = node
            nodes.append(child)
    depths: dict[str, float] = {}

    def variable_depth(target: ast.AST) -> float:
        if not isinstance(target, ast.Name):
            return math.inf
        if target.id not in depths:
            depths[target.id] = math.inf  # for a variable that is defined by itself
            depths[target.id] = max(map(depth, reads.get(target.id, ())), default=0)
        return depths[target.id]

    def depth(node: ast.AST) -> float:
        parent = parents[node]
        if isinstance(parent, ast.Call) and parent.func is node:
            return 0
        if isinstance(parent, ast.Compare) and isinstance(parent.ops[0], (ast.Is, ast.IsNot)):
            return 0
        if isinstance(parent, ast.Subscript) and parent.value is node:
            return max(1, depth(parent)) if isinstance(parent.slice, ast.Slice) else 1 + depth(parent)
        if isinstance(parent, (ast.For, ast.comprehension)) and parent.iter is node:
            return 1 + variable_depth(parent.target)
        if isinstance(parent, ast.Assign) and parent.value is node:
            return max(map(variable_depth, parent.targets))
        if isinstance(parent, ast.Call) and isinstance(parent.func, ast.Name) and node in parent.args:
            target = getattr(parents[parent], "target", None)
            if parent.func.id == "len":
                return 1
            if parent.func.id in ("zip", "enumerate") and isinstance(target, ast.Tuple):
                index = [each is node for each in parent.args].index(True) + (parent.func.id == "enumerate")
                return 1 + variable_depth(target.elts[index]) if index < len(target.elts) else math.inf
        return math.inf

    # What a function made in the constructor reads, it reads later.
    nested = (node for node in nodes[1:] if isinstance(node, (ast.Lambda, ast.FunctionDef)))
    deferred = {inner for node in nested for inner in ast.walk(node)} if function.name == "__init__" else ()
    found = []
    for node in attributes:
        method = "<function>" if node in deferred else function.name
        parent = parents[node]
        own = isinstance(node.value, ast.Name) and node.value.id == receiver
        field = parent.attr if isinstance(parent, ast.Attribute) else None
        stored = not isinstance(node.ctx, ast.Load)
        chained, tested = _chains(parent, node), _tests(parent, node)
        found.append(AttributeUse(node.attr, method, own, stored, field, 0 if tested else depth(node), chained, tested))
    for name in reads.get(receiver, ()):
        parent = parents[name]
        if isinstance(parent, ast.Call) and getattr(parent.func, "id", "") == "getattr":
            literals = [argument.value for argument in parent.args[1:2] if isinstance(argument, ast.Constant)]
            known = str(literals[0]) if literals else ANY_ATTRIBUTE
            found.append(AttributeUse(known, function.name, True, False, None, depth(parent), False))
    return found


def _tests(parent: ast.AST, node: ast.AST) -> bool:
    if isinstance(parent, ast.Compare):
        return isinstance(parent.ops[0], (ast.Is, ast.IsNot)) and isinstance(parent.comparators[0], ast.Constant)
    return isinstance(parent, (ast.If, ast.IfExp)) and parent.test is node


def _chains(loop: ast.AST, iterated: ast.AST) -> bool:
    if not (isinstance(loop, ast.For) and loop.iter is iterated and len(loop.body) == 1):
        return False
    step = loop.body[0]
    if not (isinstance(step, ast.Assign) and isinstance(step.targets[0], ast.Name)):
        return False
    return ast.unparse(step) == "{0} = {1}({0})".format(step.targets[0].id, ast.unparse(loop.target))
