"""The LibCST nodes of an edited method. What no edit touched keeps the nodes that it had."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

import libcst as cst

from ...editing.cst.parsing import code_of, parse_expression
from ...editing.cst.whitespace import NO_SPACE
from ..edit.call_arguments import argument, with_further_argument
from ..model.cell import mangled
from ..model.graph import Block, Graph, Op, Slot
from ..model.language import dotted_name
from ..model.markers import PART
from ..model.nesting import Nesting
from ..model.values import NodeType
from .syntax import Syntaxes, UnitSyntax, filled, is_atom, parenthesised, replaced

_NEED_PARENTHESES = (cst.Tuple, cst.GeneratorExp, cst.Yield, cst.NamedExpr)


def syntax_of(graph: Graph) -> UnitSyntax:
    return graph.model.network.service(Syntaxes).of(graph.module.source, graph.owner.node)


class MethodWriter:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.syntax, self.nesting = graph, syntax_of(graph), Nesting(graph)

    def method(self) -> cst.FunctionDef:
        function = self.syntax.node(self.graph.function)
        return function.with_changes(
            params=self._parameters(function.params), body=self.suite(self.graph.body, function.body)
        )

    def _parameters(self, parameters: cst.Parameters) -> cst.Parameters:
        groups = {name: list(getattr(parameters, name)) for name in ("posonly_params", "params", "kwonly_params")}
        group, index = groups["posonly_params"] or groups["params"], 1
        for op in self.graph.inputs():
            if op.syntax is not None:
                found = ((g, i + 1) for g in groups.values() for i, p in enumerate(g) if p.name.value == op.targets[0])
                group, index = next(found, (groups["kwonly_params"], 0))
                continue
            default = self.slot(op.args[0]) if op.args else None
            equal = cst.AssignEqual(NO_SPACE, NO_SPACE) if default else cst.MaybeSentinel.DEFAULT
            new = cst.Param(cst.Name(op.targets[0]), equal=equal, default=default)
            if index:  # it takes over what follows its neighbour, such as the last comma
                last = group[index - 1]
                new = new.with_changes(comma=last.comma, whitespace_after_param=last.whitespace_after_param)
                group[index - 1] = last.with_changes(comma=cst.MaybeSentinel.DEFAULT, whitespace_after_param=NO_SPACE)
            group.insert(index, new)
            index += 1
        return parameters.with_changes(**groups)

    # Expressions

    def slot(self, slot: Slot) -> Any:
        op = self.nesting.nested.get(slot)
        if op is not None:
            node = self.value(op)
            if op.home is slot and op.layout:
                return node
            if _breaks_its_line(node) or isinstance(node, _NEED_PARENTHESES):
                return parenthesised(node)
        elif slot.code is not None:
            code = parse_expression(slot.code)
            node = filled(code, lambda key, _: self.slot(slot.parts[int(key[1:])]) if key[0] == PART else None)
        elif slot.name is not None and (slot.syntax is None or dotted_name(slot.syntax) != slot.name):
            return parse_expression(slot.name)
        else:
            assert slot.syntax is not None
            return self._with_slots(self.syntax.node(slot.syntax), [part for part in slot.parts if not part.fixed])
        return node if slot.delimited or is_atom(node) else parenthesised(node)

    def _with_slots(self, node: Any, slots: Sequence[Slot]) -> Any:
        changes = {self.syntax.node(slot.syntax): self.slot(slot) for slot in slots if slot.syntax is not None}
        return changes[node] if node in changes else replaced(node, changes)

    def value(self, op: Op) -> Any:
        """The expression that `op` computes."""
        if op.layout is not None:
            node = self._with_slots(self.syntax.node(op.layout), op.slots)
            added = [slot for slot in op.args if slot.syntax is None]
        elif op.callee is None:
            return self.slot(op.args[0])
        else:
            node, added = cst.Call(self.slot(op.callee)), op.args
        for slot in added:
            value = self.slot(slot)
            is_starred = isinstance(value, cst.StarredElement)
            node = with_further_argument(
                node, argument(value.value, "*") if is_starred else argument(value, slot.keyword)
            )
        return node

    # Statements

    def statement(self, op: Op) -> Any:
        """A small or a compound statement."""
        if op.body and op.orelse and op.is_new_branch:
            body = self.suite(op.body, cst.IndentedBlock([], indent=self.syntax.indent))
            return cst.If(self.slot(op.args[0]), body, self._alternative(op.orelse, None))
        if op.body:
            node = self.syntax.node(op.statement)  # type: ignore[arg-type]
            parts = {"orelse": None} if hasattr(node, "orelse") else {}
            header = self._with_slots(node.with_changes(body=cst.IndentedBlock([]), **parts), op.slots)
            header = _counting(header, op.counter) if op.counter else header
            parts = {"orelse": self._alternative(op.orelse, node)} if op.orelse else {}
            return header.with_changes(body=self.suite(op.body, node.body), **parts)
        if op.role == "augmented" and (op.layout is None or op.args[0].name != op.targets[0]):
            return self.without_augmenting(op)
        if op.kind is NodeType.Output and any(slot.syntax is None for slot in op.args):
            return cst.Return(self._returned(op))
        if isinstance(op.layout, ast.stmt):
            return self._with_slots(self.syntax.node(op.layout), op.slots)
        return self._assigned(op, self.value(op))

    def without_augmenting(self, op: Op) -> Any:
        """`x += y` as `x = x + y`."""
        assert op.syntax is not None
        left, right = map(self.slot, op.args)
        operator = getattr(cst, type(self.syntax.node(op.syntax).operator).__name__.removesuffix("Assign"))()
        return _assignment(
            op.targets, cst.BinaryOperation(left, operator, right if is_atom(right) else parenthesised(right))
        )

    def _returned(self, op: Op) -> cst.BaseExpression:
        values = [self.slot(slot) for slot in op.args]
        elements = [(cst.StarredElement if s.keyword else cst.Element)(v) for s, v in zip(op.args, values)]
        own = len(elements) - op.extras
        if op.extras and (own > 1 or isinstance(getattr(op.syntax, "value", None), ast.Tuple)):
            elements[:own] = [cst.Element(cst.Tuple(elements[:own]))]
        node = cst.Tuple(elements, lpar=[], rpar=[])
        return parenthesised(node) if _breaks_its_line(node) else node

    def _assigned(self, op: Op, value: Any) -> cst.BaseSmallStatement:
        old = self.syntax.node(op.assignment) if op.assignment else None
        if op.layout is not getattr(op.assignment, "value", ...):  # it stood inside other code
            bare = value.with_changes(lpar=[], rpar=[])
            keeps = _breaks_its_line(bare) or isinstance(value, _NEED_PARENTHESES) or "#" in code_of(value)
            value = parenthesised(value) if keeps else bare
        if not op.extras:
            return old.with_changes(value=value) if old else _assignment(op.targets, value)
        own = old.targets[0].target if isinstance(old, cst.Assign) else _target(op.targets[: -op.extras] or ["_"])
        extras = [cst.Element(cst.Name(name)) for name in op.targets[-op.extras :]]
        target = cst.Tuple([cst.Element(own if is_atom(own) else parenthesised(own)), *extras], lpar=[], rpar=[])
        return cst.Assign([cst.AssignTarget(target)], value)

    def _alternative(self, op: Op, parent: Any) -> cst.If | cst.Else | None:
        assert op.body is not None
        if parent is None:
            return self._new_alternative(op.body)
        old = parent.orelse
        if isinstance(old, cst.Else):
            return old.with_changes(body=self.suite(op.body, old.body))
        roots = self.nesting.roots(op.body)
        if len(roots) == 1 and roots[0].statement is op.body.statements[0] and not roots[0].aliases:
            return self.statement(roots[0])
        lines = self._lines(op.body, roots, without_lead=old)
        block = cst.IndentedBlock(lines, indent=getattr(parent.body, "indent", self.syntax.indent))
        return cst.Else(block, leading_lines=old.leading_lines) if roots else None

    def _new_alternative(self, block: Block) -> cst.If | cst.Else:
        """The comments above the statement in it stand above the new `if`."""
        roots = self.nesting.roots(block)
        if len(roots) == 1 and roots[0].is_new_branch:
            return self.statement(roots[0])
        moved = next((self.syntax.node(op.statement) for op in roots if op.statement), None)
        return cst.Else(cst.IndentedBlock(self._lines(block, roots, without_lead=moved), indent=self.syntax.indent))

    def suite(self, block: Block, old: Any) -> cst.BaseSuite:
        roots = [op for op in self.nesting.roots(block) if op.kind is not NodeType.Input or op.aliases]
        has_more_lines = any(op.aliases or op.is_new_branch for op in roots)
        if [op.statement for op in roots] == block.statements and not has_more_lines:
            new = {self.syntax.node(statement): self.statement(op) for statement, op in zip(block.statements, roots)}
            return replaced(old, {node: _like(statement, node) for node, statement in new.items()})
        if isinstance(old, cst.SimpleStatementSuite):
            old = cst.IndentedBlock([], indent=self.syntax.indent)
        lines = self._lines(block, roots)
        comments = [line for line in lines if isinstance(line, cst.EmptyLine)]
        return old.with_changes(body=lines[: len(lines) - len(comments)], footer=[*comments, *old.footer])

    def _lines(self, block: Block, roots: list[Op], without_lead: cst.CSTNode | None = None) -> list[Any]:
        """One line for each statement, and at the end the comments that no statement follows any more."""

        def lead(statement: ast.stmt) -> list[cst.EmptyLine]:
            node = self.syntax.node(statement)
            line = self.syntax.parents[node] if isinstance(node, cst.BaseSmallStatement) else node
            is_first = node is not without_lead and (line is node or line.body[0] is node)
            return list(getattr(line, "leading_lines", ())) if is_first else []

        order = {statement: index for index, statement in enumerate(block.statements)}
        lines: list[Any] = []
        operands: list[Any] = []  # temporaries go below the comments of the statement that they came from
        done = 0
        for op in roots:
            new = [] if op.kind is NodeType.Input else [self._line(op)]
            new += [cst.SimpleStatementLine([_assignment([name], _target([op.targets[i]]))]) for name, i in op.aliases]
            if op.statement:
                index = order.get(op.statement, done - 1)
                comments = [line for each in [*block.statements[done:index], op.statement] for line in lead(each)]
                first, *others = [*operands, *new]
                lines += [first.with_changes(leading_lines=comments), *others]
                operands, done = [], max(done, index + 1)
            elif operands or op.is_new_branch or self.graph.variables.get(op.targets[0] if op.targets else ""):
                operands += new
            else:
                lines += new
        return [*lines, *operands, *(line for each in block.statements[done:] for line in lead(each))]

    def _line(self, op: Op) -> Any:
        node = self.statement(op)
        if isinstance(node, cst.BaseCompoundStatement):
            return node.with_changes(leading_lines=[])
        old = self.syntax.node(op.statement) if op.statement else None
        line = self.syntax.parents[old] if old else None
        trail = line.trailing_whitespace if line and line.body[-1] is old else cst.TrailingWhitespace()
        is_alone = line is not None and len(line.body) == 1
        node = _like(node, old) if is_alone else node.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)
        return cst.SimpleStatementLine([node], trailing_whitespace=trail)


def _counting(loop: cst.For, counter: str) -> cst.For:
    item = loop.target if is_atom(loop.target) else parenthesised(loop.target)
    return loop.with_changes(
        target=cst.Tuple([cst.Element(cst.Name(counter)), cst.Element(item)], lpar=[], rpar=[]),
        iter=cst.Call(cst.Name("enumerate"), [cst.Arg(loop.iter)]),
    )


def _like(statement: Any, old: Any) -> Any:
    is_small = isinstance(statement, cst.BaseSmallStatement) and statement is not old
    return statement.with_changes(semicolon=old.semicolon) if is_small else statement


def _target(names: Sequence[str]) -> Any:
    return parse_expression(", ".join(names))


def _assignment(names: Sequence[str], value: cst.BaseExpression) -> cst.BaseSmallStatement:
    return cst.Assign([cst.AssignTarget(_target(names))], value) if names else cst.Expr(value)


def _breaks_its_line(node: cst.CSTNode) -> bool:
    """Whether the expression has a line break outside any brackets of its own."""
    code = code_of(node)
    if "\n" not in code and "\r" not in code:
        return False
    try:
        ast.parse(code, mode="eval")
    except SyntaxError:
        return True
    return False


class _Detacher(cst.CSTTransformer):
    def __init__(self, owner: str, receiver: str) -> None:
        self._owner, self._receiver = owner, receiver

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> cst.Attribute:
        return updated_node.with_changes(attr=cst.Name(mangled(updated_node.attr.value, self._owner)))

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.BaseExpression:
        if getattr(updated_node.func, "value", None) != "super" or updated_node.args:
            return updated_node
        return updated_node.with_changes(args=[cst.Arg(cst.Name(self._owner)), cst.Arg(cst.Name(self._receiver))])


def overriding(graph: Graph, method: cst.FunctionDef) -> cst.FunctionDef:
    """The method as it must read in a subclass, where private names and `super()` would mean something else."""
    method = method.with_changes(leading_lines=[])
    return method.visit(_Detacher(graph.owner.name, graph.receiver))  # type: ignore[return-value]
