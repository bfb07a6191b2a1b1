"""Turns a graph back into text. What no edit touched comes out as it went in."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import islice

from ..editing.edits import Edit
from . import flow
from .errors import RewriteError
from .graph import Anchor, Block, Graph, Op, Piece, Slot, walk
from .language import STRING_OR_COMMENT
from .values import NodeType

_LINE = re.compile(r"(\r\n|\r|\n)")
_ATOMS = (ast.Call, ast.Subscript, ast.Attribute, ast.List, ast.ListComp, ast.GeneratorExp)
_ATOM = re.compile(r"[^\W\d][\w.]*|\0[^\0]*\0")
_STRING_OR_COMMENT = re.compile(STRING_OR_COMMENT, re.DOTALL)


def graph_edits(graph: Graph) -> list[Edit]:
    """The edits that turn the method's text into what its graph now says."""
    printer = Printer(graph)
    return [*printer.signature(), Edit(*graph.span, printer.block(graph.body))]


def reindent(text: str, old: str, new: str) -> str:
    """Move every line but the first from the margin `old` to `new`, except inside string literals."""
    if old == new:
        return text
    pattern = re.compile(f"{STRING_OR_COMMENT}|([\r\n]){re.escape(old)}(?![\r\n])", re.DOTALL)
    return pattern.sub(lambda match: match[1] + new if match[1] else match[0], text)


def _starts_line(lead: str) -> bool:
    return bool(_LINE.match(lead))


def _needs_parentheses(code: str) -> bool:
    """Whether `code` breaks its line outside any brackets of its own."""
    depth = 0
    for character in _STRING_OR_COMMENT.sub("", code) if _LINE.search(code) else "":
        depth += (character in "([{") - (character in ")]}")
        if character in "\r\n" and not depth:
            return True
    return False


class Printer:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.newline = graph, graph.module.source.newline
        self.nested: dict[Slot, Op] = {}

    def signature(self) -> Iterator[Edit]:
        """The edits that add the new inputs."""
        source, arguments = self.graph.module.source, self.graph.function.args
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = dict(zip(positional[::-1], arguments.defaults[::-1]))
        defaults.update((name, value) for name, value in zip(arguments.kwonlyargs, arguments.kw_defaults) if value)
        added: dict[ast.AST, str] = {}
        last: ast.AST | None = positional[0] if positional else None
        for op in self.graph.inputs():
            if op.syntax is not None:
                last = op.syntax
            elif last is not None:
                default = "".join("=" + self.slot(slot) for slot in op.args)
                added[last] = f"{added.get(last, '')}, {op.targets[0]}{default}"
        for parameter, text in added.items():
            assert isinstance(parameter, ast.arg)
            start, end = source.span(parameter)
            if parameter in defaults:
                left, end = source.span(defaults[parameter])
                unclosed = source.text.count("(", start, left) - source.text.count(")", start, left)
                for _ in range(unclosed):
                    end = source.text.index(")", end) + 1
            yield Edit(end, end, text)

    def roots(self, block: Block) -> list[Op]:
        """The operations that stand as statements, once the others are nested into them."""
        stack: list[Op] = []
        for op in block:
            stack.insert(self._hoisted(op, stack), op)
        found = []
        while self._top(stack):
            found.append(stack.pop())
            self._absorb(found[-1].slots, stack)
        return found[::-1]

    def _hoisted(self, op: Op, stack: list[Op]) -> int:
        """Where `op` goes: above a statement that it was put inside of, if it has nothing to do with its operands."""
        index = len(stack)
        if op.syntax is not None or op.anchor or self._is_temporary(op):
            return index
        writes, reads = set(op.bound_names()), {slot.name for slot in op.reads()}
        while index and stack[index - 1].home and not stack[index - 1].anchor:
            index -= 1
            operand = stack[index]
            read = {slot.name for inner in walk(operand) for slot in inner.reads()}
            if writes & read or (reads | writes).intersection(operand.bound_names()):
                return len(stack)
        return index

    def check_region(self, slot: Slot) -> None:
        """Nest the operations of a lazy expression, which has no room for a statement."""
        stack = list(slot.region or ())
        self._absorb_into(slot, stack)
        if self._top(stack):
            raise RewriteError(
                f"{stack[-1].name!r} would need a statement of its own, but it is inside an expression that Python "
                "evaluates conditionally or repeatedly; there a new node must take over the target of the one "
                "it follows or replaces, and each value must be used once"
            )

    def _top(self, stack: list[Op]) -> Op | None:
        while stack and self._is_unused_operand(stack[-1]):
            stack.pop()
        return stack[-1] if stack else None

    def _absorb(self, slots: list[Slot], stack: list[Op]) -> None:
        for slot in reversed(slots):
            if slot.region:
                self.check_region(slot)
            else:
                self._absorb_into(slot, stack)

    def _absorb_into(self, slot: Slot, stack: list[Op]) -> None:
        op = self._top(stack)
        if slot.name is None:
            self._absorb([piece for piece in slot.pieces if isinstance(piece, Slot)], stack)
        elif op and op.targets == [slot.name] and self._is_temporary(op) and self._count_uses(op) == 1:
            self.nested[slot] = stack.pop()
            self._absorb(op.slots, stack)

    def _is_temporary(self, op: Op) -> bool:
        return not (op.anchor or op.aliases) and len(op.targets) == 1 and self.graph.variables[op.targets[0]]

    def _is_unused_operand(self, op: Op) -> bool:
        """Such as the `(2, 3)` of a call that is gone."""
        effect_free = op.kind in (NodeType.CallMethod, NodeType.MathOps)
        return effect_free and op.home is not None and self._is_temporary(op) and not self._count_uses(op)

    def _count_uses(self, op: Op) -> int:
        return len(list(islice(flow.uses(op, op.targets[0]), 2)))

    def slot(self, slot: Slot) -> str:
        if slot.fixed:
            return self.join(slot.pieces)
        op = self.nested.get(slot)
        if op is not None:
            code = self.join(op.pieces, op)
            atom = op.callee is not None or isinstance(op.syntax, _ATOMS)
            fits = atom or (slot.delimited and not isinstance(op.syntax, ast.Tuple))
            safe = op.home is slot or (fits and not _needs_parentheses(code))
        else:
            code = self.join(slot.pieces) if slot.pieces else slot.name or ""
            safe = slot.value is None or slot.delimited or _ATOM.fullmatch(code)
        return code if safe else f"({code})"

    def join(self, pieces: list[Piece], op: Op | None = None) -> str:
        texts = [piece if isinstance(piece, str) else self.slot(piece) for piece in pieces]
        if op and op.role == "generator call" and getattr(self.nested.get(op.args[0]), "home", None) is not op.args[0]:
            index = pieces.index(op.args[0])
            texts[index] = f"({texts[index]})"
        return "".join(texts)

    def statement(self, op: Op) -> str:
        code = self.join(op.pieces, op)
        if op.role == "augmented":
            left, right = (self.slot(slot) for slot in op.args)
            if op.args[0].name != op.targets[0]:
                operator = ast.unparse(ast.BinOp(ast.Name("a"), getattr(op.syntax, "op", ast.Add()), ast.Name("b")))
                return f"{op.targets[0]} = {left}{operator[1:-1]}{right if _ATOM.fullmatch(right) else f'({right})'}"
        elif op.assignment:
            return op.assignment[0] + code + op.assignment[1]
        elif op.body:
            return code + self.block(op.body) + (self._alternative(op.orelse) if op.orelse else "")
        elif op.home or op.syntax is None:
            prefix = ", ".join(op.targets) + " = " if op.targets else ""
            return prefix + (f"({code})" if _needs_parentheses(code) else code)
        return code

    def _alternative(self, op: Op) -> str:
        assert op.anchor is not None and op.body is not None
        if op.pieces:
            return op.anchor.lead + self.join(op.pieces) + self.block(op.body)
        roots = self.roots(op.body)
        if len(roots) == 1 and roots[0].syntax is op.syntax and roots[0].anchor and not roots[0].anchor.lead:
            return f"{op.anchor.lead}el{self.statement(roots[0])}{roots[0].anchor.trail}"
        deeper = op.parent.body.indent if op.parent and op.parent.body else ""
        return f"{op.anchor.lead}else:{reindent(self.block(op.body), op.body.indent, deeper)}" if roots else ""

    def block(self, block: Block) -> str:
        roots = [op for op in self.roots(block) if op.kind is not NodeType.Input or op.aliases]
        if [id(op.anchor) for op in roots] == list(map(id, block.anchors)) and not any(op.aliases for op in roots):
            same = "".join(op.anchor.lead + self.statement(op) + op.anchor.trail for op in roots if op.anchor)
            return same or self.newline + block.indent + "pass"
        margin = self.newline + block.indent
        order = {id(anchor): index for index, anchor in enumerate(block.anchors)}
        texts: list[str] = []
        done = 0
        operands: list[str] = []  # temporaries go below the comments of the statement that they came from
        for op in roots:
            lines = [] if op.kind is NodeType.Input else [self.statement(op)]
            if op.anchor:
                lines = [reindent(lines[0], op.anchor.indent, block.indent) + op.anchor.trail]
            lines += [f"{alias} = {op.targets[index]}" for alias, index in op.aliases]
            if op.anchor:
                index = order.get(id(op.anchor))
                if index is not None:
                    texts += map(self._comments, block.anchors[done:index])
                    done = index + 1
                texts.append(reindent(self._comments(op.anchor), op.anchor.indent, block.indent))
                lead = op.anchor.lead
                first = lead[len(self._comments(op.anchor)) :] if index is not None and _starts_line(lead) else margin
                texts.append(first + margin.join([*operands, *lines]))
                operands = []
            elif operands or self.graph.variables.get(op.targets[0] if op.targets else ""):
                operands += lines
            else:
                texts += [margin + line for line in lines]
        texts += [margin + line for line in operands]
        texts += map(self._comments, block.anchors[done:])
        return "".join(texts) + ("" if roots else margin + "pass")

    @staticmethod
    def _comments(anchor: Anchor) -> str:
        """The comment lines and blank lines above a statement, which stay even if it goes."""
        return "".join(_LINE.split(anchor.lead)[:-2]) if _starts_line(anchor.lead) else ""
