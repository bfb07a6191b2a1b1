"""Turns the statements of a method into its graph."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..analysis.scopes import COMPREHENSIONS, bound_name
from ..source.syntax import FUNCTIONS
from .expressions import ExpressionBuilder, Placed
from .graph import Anchor, Block, Graph, Names, Op
from .language import dotted_name, parameters, stored_names
from .values import NodeType

_TRAIL = re.compile(r"[ \t\f;]*(?:#[^\r\n]*)?(?=[\r\n]|\Z)")
_ELSE = re.compile(r"(?:\s|#[^\r\n]*)*")
_WORD = re.compile(r"[^\W\d]\w*")
_SCOPES = (*FUNCTIONS, ast.ClassDef, ast.Lambda)
_JUMPS = {ast.Break: "break", ast.Continue: "continue", ast.Raise: "raise", ast.Return: "return"}
_MAX_DEPTH = 100  # a statement that nests deeper stays opaque, well clear of the recursion limit


def build_graph(graph: Graph) -> None:
    """Fill `graph` from the syntax of its method."""
    _Builder(graph).build()


def end_of_comment(text: str, offset: int) -> int:
    """Past the comment that follows the code which ends at `offset`; `offset` if more code follows."""
    match = _TRAIL.match(text, offset)
    return match.end() if match else offset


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


class _Builder(ExpressionBuilder):
    def build(self) -> None:
        graph, function = self.graph, self.graph.function
        self.loops: list[Block] = []
        self.depth = 0
        inputs = parameters(function.args)
        if inputs and inputs[0] is not function.args.vararg:
            graph.receiver = inputs.pop(0).arg
        graph.names = Names(_WORD.findall(self.source.code(function)))
        for name in [*(p.arg for p in inputs), *(name for child in function.body for name in _bound_in(child))]:
            graph.variables[name] = False
        leading = [Op(NodeType.Input, f"input_{p.arg}", targets=[p.arg], syntax=p, line=p.lineno) for p in inputs]
        graph.span = self.suite(function.body, graph.body, leading)
        graph.most_reads.update(slot.name for op in graph.body.walk() for slot in op.reads())

    def start(self, statement: ast.stmt) -> int:
        decorators = getattr(statement, "decorator_list", None)
        if decorators:
            return self.source.text.rfind("@", 0, self.source.span(decorators[0])[0])
        return self.source.span(statement)[0]

    def suite_start(self, first: ast.stmt) -> int:
        """The end of the header's line, or the colon if the body follows on that line."""
        text, start = self.source.text, self.start(first)
        if text[self.source.line_start(start) : start].strip():
            return text.rfind(":", 0, start) + 1
        while True:
            end = self.source.line_start(start) - 1
            end -= text[end - 1 : end + 1] == "\r\n"
            start = self.source.line_start(end)
            if text[start:end].strip()[:1] not in ("", "#"):
                return end

    def suite(self, body: list[ast.stmt], block: Block, inputs: list[Op] | None = None) -> tuple[int, int]:
        text = self.source.text
        begin = position = self.suite_start(body[0])
        first = self.start(body[0])
        margin = text[self.source.line_start(first) : first]
        block.indent = margin[: len(margin) - len(margin.lstrip())] + "    " if margin.strip() else margin
        self.depth += 2
        for statement in body:
            if inputs and not (statement is body[0] and ast.get_docstring(self.graph.function) is not None):
                while inputs:
                    block.append(inputs.pop(0))
            start = self.start(statement)
            op, end = self.statement(statement, block, start)
            after = end if op.body else end_of_comment(text, end)
            op.anchor, op.line = Anchor(text[position:start], text[end:after], block.indent), statement.lineno
            block.anchors.append(op.anchor)
            block.append(op)
            if op.jumps and self.loops:
                self.loops[-1].exits.append(op)
            position = after
        for op in inputs or ():
            block.append(op)
        self.depth -= 2
        return begin, position

    def statement(self, node: ast.stmt, block: Block, start: int) -> tuple[Op, int]:
        end = self.source.span(node)[1]
        if not _is_plain(node, self.depth):
            return self.opaque(node, start, end), end
        if isinstance(node, (ast.If, ast.For, ast.While, ast.With)):
            return self.compound(node, block, start)
        if isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            return Op(NodeType.Python, pieces=[self.source.text[start:end]], hidden=True), end
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.Expr)) and node.value:
            return self.assignment(node, node.value, block), end
        op = Op(NodeType.ControlFlow, f"{type(node).__name__.lower()}_node", _JUMPS.get(type(node), ""), syntax=node)
        placed: Placed = []
        if isinstance(node, ast.AugAssign):
            op.kind, op.stem = NodeType.MathOps, f"binop_{type(node.op).__name__.lower()}"
            name = self.variable(node.target)
            if name:
                op.role, op.targets = "augmented", [name]
                op.args = [self.operand(node.target, block, placed)]
                self.graph.variables.setdefault(name, False)
            else:
                self.store([node.target], op, block, placed)
            op.args.append(self.operand(node.value, block, placed, True))
        elif isinstance(node, ast.Return):
            op.kind, op.stem = NodeType.Output, "return"
            values = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
            op.args = [self.operand(value, block, placed, True) for value in values if value]
        elif isinstance(node, ast.Raise):
            op.args = [self.operand(value, block, placed) for value in (node.exc, node.cause) if value]
        elif isinstance(node, ast.Assert):
            op.args = [self.operand(node.test, block, placed, True)]
            op.args += [self.lazy(node.msg, op, placed)] if node.msg else []
        elif op.role:
            op.jumps = frozenset([op.role])
        else:
            return self.opaque(node, start, end), end
        op.slots, op.pieces = op.args, self.pieces(start, end, placed)
        return op, end

    def assignment(self, node: ast.Assign | ast.AnnAssign | ast.Expr, value: ast.expr, block: Block) -> Op:
        targets = node.targets if isinstance(node, ast.Assign) else [] if isinstance(node, ast.Expr) else [node.target]
        leaves = [leaf for target in targets for leaf in _leaves(target)]
        names = [name for name in map(self.variable, leaves) if name]
        start, end = self.source.span(node)
        if len(names) == len(leaves):
            op = self.operation(value, block)
            left, right = self.source.span(value)
            op.assignment = self.source.text[start:left], self.source.text[right:end]
            if not targets and isinstance(value, ast.Call) and op.callee is None and op.slots[0].name:
                op.mutates = frozenset([op.slots[0].name])  # as in `outputs.append(x)`
        else:
            placed: Placed = []
            op = Op(NodeType.CallMethod, "store", "store", syntax=node)
            op.slots = op.args = [self.operand(value, block, placed, True)]
            self.store([leaf for leaf in leaves if not self.variable(leaf)], op, block, placed)
            op.pieces = self.pieces(start, end, placed)
        op.targets = names
        self.graph.variables.update(dict.fromkeys(names, False))
        return op

    def store(self, targets: list[ast.expr], op: Op, block: Block, placed: Placed) -> None:
        """Let `op` write to items or attributes of other values."""
        op.role = "store"
        for target in targets:
            op.args.append(self.verbatim(target))
            placed.append((target, op.args[-1]))
            while isinstance(target, (ast.Subscript, ast.Attribute)) and not self.variable(target):
                target = target.value
            op.mutates |= {dotted_name(target) or ""}

    def compound(self, node: ast.If | ast.For | ast.While | ast.With, block: Block, start: int) -> tuple[Op, int]:
        role = type(node).__name__.lower()
        op = Op(NodeType.ControlFlow, f"{role}_node", role, syntax=node)
        placed: Placed = []
        if isinstance(node, ast.If):
            op.args = [self.operand(node.test, block, placed, True)]
        elif isinstance(node, ast.While):
            op.args = [self.lazy(node.test, op, placed)]
        elif isinstance(node, ast.For):
            op.args, op.targets = [self.operand(node.iter, block, placed, True)], stored_names(node.target)
        else:
            op.args = [self.verbatim(item.context_expr) for item in node.items]
            placed += zip((item.context_expr for item in node.items), op.args)
            op.targets = [name for item in node.items for name in stored_names(item)]
        op.slots, op.body = op.args, Block(self.graph, op)
        self.loops += [op.body] if op.is_loop else []
        begin, end = self.suite(node.body, op.body)
        if op.is_loop:
            self.loops.pop()
        op.pieces = self.pieces(start, begin, placed)
        alternative = getattr(node, "orelse", None)
        if alternative:
            end = self.alternative(alternative, op, block, end)
        return op, end

    def alternative(self, body: list[ast.stmt], parent: Op, block: Block, position: int) -> int:
        text = self.source.text
        gap = _ELSE.match(text, position)
        assert gap is not None
        start = gap.end()
        op = parent.orelse = Op(NodeType.ControlFlow, "else_node", "else", parent=parent)
        op.anchor, op.line = Anchor(text[position:start], "", block.indent), self.source.position(start)[0]
        op.body = Block(self.graph, op)
        if not text.startswith("elif", start):
            begin, end = self.suite(body, op.body)
            op.pieces = [text[start:begin]]
            return end
        op.body.indent = block.indent
        self.depth += 2
        inner, end = self.statement(body[0], op.body, start + 2)  # the `if` of `elif`; an empty header marks it
        self.depth -= 2
        after = end if inner.body else end_of_comment(text, end)
        inner.anchor, inner.line = Anchor("", text[end:after], block.indent), body[0].lineno
        op.syntax = op.body.append(inner).syntax
        return after

    def opaque(self, node: ast.stmt, start: int, end: int) -> Op:
        op = Op(NodeType.Python, type(node).__name__.lower(), syntax=node, jumps=frozenset(_escapes(node)))
        op.slots = [self.verbatim(node, (start, end))]
        op.pieces = list(op.slots)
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
