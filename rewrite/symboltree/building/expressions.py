"""Turns expressions into operations."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from ...analysis.scopes import COMPREHENSIONS
from ...source.syntax import start_of
from ..model.graph import Block, Graph, Op, Slot
from ..model.language import dotted_name, own_names
from ..model.values import NodeType

_STEMS = {
    ast.Name: "name_assign",
    ast.Attribute: "attribute_assign",
    ast.Constant: "constant_assign",
    ast.IfExp: "if_expression",
    ast.JoinedStr: "string",
    **dict.fromkeys(COMPREHENSIONS, "comprehension"),
}


def _is_literal(node: ast.AST) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _index_parts(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, (ast.Tuple, ast.Slice)):
        for child in ast.iter_child_nodes(node):
            yield from _index_parts(child)
    elif isinstance(node, ast.expr):
        yield node


class ExpressionBuilder:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.bound: frozenset[str] = frozenset()

    def variable(self, node: ast.AST) -> str | None:
        """The name that `node` reads, unless it is an attribute of a local value, which is an operation."""
        name = dotted_name(node)
        if name and "." in name:
            root = name.partition(".")[0]
            return None if root in self.graph.variables or root in self.bound else name
        return name

    def operand(self, node: ast.expr, block: Block, delimited: bool = False) -> Slot:
        """A slot for `node`. What has to be computed first is appended to `block`."""
        if isinstance(node, ast.Starred):
            slot = self.operand(node.value, block)
            slot.keyword = "*"
            return slot
        slot = Slot(self.variable(node), node, delimited=delimited)
        if slot.name is None and not _is_literal(node):
            op = block.append(self.operation(node, block))
            op.home = slot
            stem = node.attr if isinstance(node, ast.Attribute) else op.stem.removeprefix("binop_")
            slot.name = self.graph.names.fresh(f"{stem}_var")
            op.targets = [slot.name]
            self.graph.variables[slot.name] = True
        return slot

    def lazy(self, node: ast.expr, op: Op, bound: Iterable[str] = ()) -> Slot:
        region = Block(self.graph, op, frozenset(bound))
        outer, self.bound = self.bound, self.bound.union(bound)
        slot = self.operand(node, region)
        slot.region, self.bound = region, outer
        self.graph.variables.update(dict.fromkeys(bound, False))
        return slot

    def verbatim(self, node: ast.AST) -> Slot:
        """A slot for code that is not taken apart. It still knows each name that the code reads."""
        reads: dict[ast.AST, Slot] = {}
        fixed: list[Slot] = []
        pending = [(node, False, frozenset[str]())]
        while pending:
            current, in_string, hidden = pending.pop()
            name = self.variable(current) if isinstance(getattr(current, "ctx", None), ast.Load) else None
            if isinstance(current, ast.AugAssign) and isinstance(current.target, ast.Name):
                fixed.append(Slot(current.target.id, fixed=True))
            if isinstance(current, ast.Name) and isinstance(current.ctx, ast.Del):
                fixed.append(Slot(current.id, fixed=True))
            if name is None:
                in_string = in_string or isinstance(current, ast.JoinedStr)
                children = list(ast.iter_child_nodes(current))
                outside = _evaluated_outside(current)
                inner = hidden | own_names(current)
                pending += [(child, in_string, inner) for child in children if child not in outside]
                pending += [(child, in_string, hidden) for child in outside]
            elif name.partition(".")[0] in hidden:
                continue
            elif in_string:
                fixed.append(Slot(name, fixed=True))
            else:
                reads[current] = Slot(name, current)
        return Slot(syntax=node, parts=[*(reads[read] for read in sorted(reads, key=start_of)), *fixed])

    def operation(self, node: ast.expr, block: Block) -> Op:
        """The operation at the top of `node`, which the caller appends to `block`."""
        stem = _STEMS.get(type(node), type(node).__name__.lower())
        op = Op(NodeType.CallMethod, stem, syntax=node, layout=node, line=node.lineno)

        def eager(nodes: Iterable[ast.expr], delimited: bool = False) -> list[Slot]:
            return [self.operand(child, block, delimited) for child in nodes]

        def lazy(nodes: Iterable[ast.expr], bound: Iterable[str] = ()) -> list[Slot]:
            return [self.lazy(child, op, bound) for child in nodes]

        if self.variable(node) is not None or _is_literal(node):
            op.args = eager([node], True)
        elif isinstance(node, ast.Call):
            self._call(node, op, block)
        elif isinstance(node, ast.Attribute):
            op.args = eager([node.value])
        elif isinstance(node, ast.Subscript):
            op.args = eager([node.value]) + eager(_index_parts(node.slice), True)
        elif isinstance(node, (ast.Tuple, ast.List, ast.Set)):
            op.args = eager(node.elts, True)
        elif isinstance(node, ast.Dict):
            op.args = eager((part for pair in zip(node.keys, node.values) for part in pair if part), True)
        elif isinstance(node, (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare)):
            operator = node.ops[0] if isinstance(node, ast.Compare) else node.op
            op.kind, op.stem = NodeType.MathOps, f"{stem}_{type(operator).__name__.lower()}"
            operands = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
            always = 1 if isinstance(node, ast.BoolOp) else 2
            op.args = eager(operands[:always]) + lazy(operands[always:])
        elif isinstance(node, ast.IfExp):
            op.kind, op.args = NodeType.ControlFlow, eager([node.test]) + lazy([node.body, node.orelse])
        elif isinstance(node, COMPREHENSIONS):
            loops = node.generators
            inside = [part for loop in loops for part in (loop.iter, *loop.ifs)][1:]
            inside += [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            op.kind = NodeType.ControlFlow
            op.args = eager([loops[0].iter]) + lazy(inside, own_names(node))
        else:
            op.kind = NodeType.CallMethod if isinstance(node, ast.JoinedStr) else NodeType.Python
            op.slots = [self.verbatim(node)]
        if isinstance(node, (ast.Lambda, ast.GeneratorExp)):
            self.graph.captured.update(n.id for n in ast.walk(node) if isinstance(n, ast.Name))
        op.slots = op.slots or op.args
        return op

    def _call(self, node: ast.Call, op: Op, block: Block) -> None:
        function = head = node.func
        op.kind = NodeType.CallFunction
        if self.variable(function) is not None:
            op.callee = first = self.operand(function, block)
        elif isinstance(function, ast.Attribute):
            first = self.operand(function.value, block)
        else:  # `P.Add()(x, y)` and `self.cells[i](x)` are one call each
            while isinstance(head, (ast.Call, ast.Subscript)):
                head = head.func if isinstance(head, ast.Call) else head.value
            if any(isinstance(inner, ast.Call) and inner is not function for inner in ast.walk(function)):
                op.callee = first = self.operand(function, block)
            else:
                op.callee = first = self.verbatim(function)
        op.stem = getattr(head, "attr", None) or getattr(head, "id", "call")
        op.args = [self.operand(argument, block, True) for argument in node.args]
        for keyword in node.keywords:
            op.args.append(self.operand(keyword.value, block, True))
            op.args[-1].keyword = keyword.arg or "**"
        op.slots = [first, *op.args]


def _evaluated_outside(node: ast.AST) -> list[ast.AST]:
    """The parts of a scope that the enclosing scope evaluates."""
    if isinstance(node, COMPREHENSIONS):
        return [node.generators[0].iter]
    if isinstance(node, (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef)):
        return [node.args]
    return []
