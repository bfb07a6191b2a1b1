"""Turns the statements of a method into its graph."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ...analysis.scopes import COMPREHENSIONS, bound_name
from ...source.syntax import FUNCTIONS
from ..model.graph import Block, Graph, NamePool, Op
from ..model.language import dotted_name, parameters, stored_names
from ..model.values import NodeType
from .expressions import ExpressionBuilder

_ELSE = re.compile(r"[ \t]*else\b")
_WORD = re.compile(r"[^\W\d]\w*")
_SCOPES = (*FUNCTIONS, ast.ClassDef, ast.Lambda)
_JUMPS = {ast.Break: "break", ast.Continue: "continue", ast.Raise: "raise", ast.Return: "return"}
_MAX_DEPTH = 100  # a statement that nests deeper stays opaque, well clear of the recursion limit


def build_graph(graph: Graph) -> None:
    """Fill `graph` from the syntax of its method."""
    _StatementBuilder(graph).build()


def _bound_in(statement: ast.AST) -> Iterator[str]:
    """The names that `statement` binds in the method's own scope."""
    pending = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield bound_name(node)
        elif isinstance(node, COMPREHENSIONS):
            pending += [inner.target for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr)]
        else:
            name = getattr(node, "name", None) or getattr(node, "rest", None)
            if isinstance(name, str):
                yield name
            if not isinstance(node, _SCOPES):
                pending += ast.iter_child_nodes(node)


def _escapes(node: ast.AST) -> Iterator[str]:
    if isinstance(node, (ast.Break, ast.Continue)):
        yield _JUMPS[type(node)]
    elif not isinstance(node, (ast.expr, *_SCOPES)):
        for child in node.orelse if isinstance(node, (ast.For, ast.While)) else ast.iter_child_nodes(node):
            yield from _escapes(child)


def _is_plain(statement: ast.stmt, depth: int) -> bool:
    """Whether the statement's own expressions can be taken apart without changing what they mean."""
    level = [child for child in ast.iter_child_nodes(statement) if not isinstance(child, ast.stmt)]
    while level and depth < _MAX_DEPTH:
        if any(isinstance(node, (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)) for node in level):
            return False
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        depth += 1
    return depth < _MAX_DEPTH


def _leaves(target: ast.expr) -> Iterator[ast.expr]:
    if isinstance(target, (ast.Tuple, ast.List)):
        for element in target.elts:
            yield from _leaves(element)
    else:
        yield target.value if isinstance(target, ast.Starred) else target


class _StatementBuilder(ExpressionBuilder):
    def build(self) -> None:
        graph, function = self.graph, self.graph.function
        self.loops: list[Block] = []
        self.depth = 0
        inputs = parameters(function.args)
        if inputs and inputs[0] is not function.args.vararg:
            graph.receiver = inputs.pop(0).arg
        graph.names = NamePool(_WORD.findall(graph.module.source.code(function)))
        for name in [*(p.arg for p in inputs), *(name for child in function.body for name in _bound_in(child))]:
            graph.variables[name] = False
        leading = [Op(NodeType.Input, f"input_{p.arg}", targets=[p.arg], syntax=p, line=p.lineno) for p in inputs]
        self.suite(function.body, graph.body, leading)
        graph.most_reads.update(slot.name for op in graph.body.walk() for slot in op.reads())

    def suite(self, body: list[ast.stmt], block: Block, inputs: list[Op] | None = None) -> None:
        block.statements = body
        self.depth += 2
        for statement in body:
            if inputs and not (statement is body[0] and ast.get_docstring(self.graph.function) is not None):
                while inputs:
                    block.append(inputs.pop(0))
            op = block.append(self.statement(statement, block))
            op.statement, op.layout, op.line = statement, op.layout or statement, statement.lineno
            if op.jumps and self.loops:
                self.loops[-1].exits.append(op)
        for op in inputs or ():
            block.append(op)
        self.depth -= 2

    def statement(self, node: ast.stmt, block: Block) -> Op:
        if not _is_plain(node, self.depth):
            return self.opaque(node)
        if isinstance(node, (ast.If, ast.For, ast.While, ast.With)):
            return self.compound(node, block)
        if isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            return Op(NodeType.Python, hidden=True)
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.Expr)) and node.value:
            return self.assignment(node, node.value, block)
        op = Op(NodeType.ControlFlow, f"{type(node).__name__.lower()}_node", _JUMPS.get(type(node), ""), syntax=node)
        if isinstance(node, ast.AugAssign):
            op.kind, op.stem = NodeType.MathOps, f"binop_{type(node.op).__name__.lower()}"
            name = self.variable(node.target)
            if name:
                op.role, op.targets = "augmented", [name]
                op.args = [self.operand(node.target, block)]
                self.graph.variables.setdefault(name, False)
            else:
                self.store([node.target], op)
            op.args.append(self.operand(node.value, block, True))
        elif isinstance(node, ast.Return):
            op.kind, op.stem = NodeType.Output, "return"
            values = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
            op.args = [self.operand(value, block, True) for value in values if value]
        elif isinstance(node, ast.Raise):
            op.args = [self.operand(value, block) for value in (node.exc, node.cause) if value]
        elif isinstance(node, ast.Assert):
            op.args = [self.operand(node.test, block, True)]
            op.args += [self.lazy(node.msg, op)] if node.msg else []
        elif op.role:
            op.jumps = frozenset([op.role])
        else:
            return self.opaque(node)
        op.slots = op.args
        return op

    def assignment(self, node: ast.Assign | ast.AnnAssign | ast.Expr, value: ast.expr, block: Block) -> Op:
        targets = node.targets if isinstance(node, ast.Assign) else [] if isinstance(node, ast.Expr) else [node.target]
        leaves = [leaf for target in targets for leaf in _leaves(target)]
        names = [name for name in map(self.variable, leaves) if name]
        if len(names) == len(leaves):
            op = self.operation(value, block)
            op.assignment = node
            if not targets and isinstance(value, ast.Call) and op.callee is None and op.slots[0].name:
                op.mutates = frozenset([op.slots[0].name])  # as in `outputs.append(x)`
        else:
            op = Op(NodeType.CallMethod, "store", "store", syntax=node)
            op.slots = op.args = [self.operand(value, block, True)]
            self.store([leaf for leaf in leaves if not self.variable(leaf)], op)
        op.targets = names
        self.graph.variables.update(dict.fromkeys(names, False))
        return op

    def store(self, targets: list[ast.expr], op: Op) -> None:
        """Let `op` write to items or attributes of other values."""
        op.role = "store"
        for target in targets:
            op.args.append(self.verbatim(target))
            while isinstance(target, (ast.Subscript, ast.Attribute)) and not self.variable(target):
                target = target.value
            op.mutates |= {dotted_name(target) or ""}

    def compound(self, node: ast.If | ast.For | ast.While | ast.With, block: Block) -> Op:
        role = type(node).__name__.lower()
        op = Op(NodeType.ControlFlow, f"{role}_node", role, syntax=node)
        if isinstance(node, ast.If):
            op.args = [self.operand(node.test, block, True)]
        elif isinstance(node, ast.While):
            op.args = [self.lazy(node.test, op)]
        elif isinstance(node, ast.For):
            op.args, op.targets = [self.operand(node.iter, block, True)], stored_names(node.target)
        else:
            op.args = [self.verbatim(item.context_expr) for item in node.items]
            op.targets = [name for item in node.items for name in stored_names(item)]
        op.slots, op.body = op.args, Block(self.graph, op)
        self.loops += [op.body] if op.is_loop else []
        self.suite(node.body, op.body)
        if op.is_loop:
            self.loops.pop()
        if alternative := getattr(node, "orelse", None):
            op.orelse = Op(NodeType.ControlFlow, "else_node", "else", parent=op, line=self.else_line(node, alternative))
            op.orelse.body = Block(self.graph, op.orelse)
            self.suite(alternative, op.orelse.body)
        return op

    def else_line(self, node: ast.If | ast.For | ast.While | ast.With, alternative: list[ast.stmt]) -> int:
        source = self.graph.module.source
        lines = range((node.body[-1].end_lineno or 0) + 1, alternative[0].lineno)
        found = (line for line in lines if _ELSE.match(source.text, source.line_starts[line - 1]))
        return next(found, alternative[0].lineno)

    def opaque(self, node: ast.stmt) -> Op:
        op = Op(NodeType.Python, type(node).__name__.lower(), syntax=node, jumps=frozenset(_escapes(node)))
        op.slots = [self.verbatim(node)]
        names = list(dict.fromkeys(_bound_in(node)))
        if isinstance(node, (ast.Import, ast.ImportFrom, *_SCOPES)):
            op.targets = names
        else:
            op.may_write = frozenset(names)
        for slot in op.reads():
            slot.fixed = slot.fixed or slot.name in names or isinstance(node, _SCOPES)
        if isinstance(node, (ast.Return, ast.Raise)):
            op.role = _JUMPS[type(node)]
        for inner in ast.walk(node):
            if isinstance(inner, (ast.Global, ast.Nonlocal)):
                self.graph.captured.update(inner.names)
            elif isinstance(inner, _SCOPES):
                self.graph.captured.update(slot.name or "" for slot in op.reads())
        return op
