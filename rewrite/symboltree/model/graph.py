"""A method as a flat list of operations, each of which knows the syntax that it came from.

`y = f(g(x))` is held as `g_var = g(x)` and `y = f(g_var)`. Edits work on that form, and whatever still can be nested
is nested again for the source, so a temporary reaches it only when an edit needs it.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .journal import Journal
from .layers import Layer
from .sources import ClassSource, ModuleFile
from .values import NodeType, ScopedValue


class NamePool:
    """Hands out `name`, `name_1`, `name_2`, ... in constant time."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = dict.fromkeys(taken, 0)

    def fresh(self, stem: str, journal: Journal | None = None) -> str:
        name, count = stem, self.taken.get(stem, 0)
        while name in self.taken:
            count += 1
            name = f"{stem}_{count}"
        for key, value in ((name, 0), (stem, count)):
            if journal:
                journal.put(self.taken, key, value)
            else:
                self.taken[key] = value
        return name


@dataclass(eq=False)
class Slot:
    """A place where an operation reads: the variable or dotted `name`, or else an expression with reads in `parts`."""

    name: str | None = None
    syntax: ast.AST | None = None  # what stood here in the source
    code: str | None = None  # a new expression, with a marker for each of the parts
    parts: list[Slot] = field(default_factory=list)
    value: ScopedValue | None = None  # as the caller gave it
    wanted: tuple[Op, int] | None = None  # the result that a node was told to read before it was inserted
    keyword: str | None = None  # or "*" or "**"
    delimited: bool = False  # any expression can stand here without parentheses
    region: Block | None = None  # operations that run only if, and each time, this slot is evaluated
    fixed: bool = False  # cannot be given another name: in an f-string, or in opaque code that also binds it

    def reads(self) -> Iterator[Slot]:
        if self.name is not None:
            yield self
        else:
            for part in self.parts:
                yield from part.reads()

    @property
    def expression(self) -> str:
        """For a slot without a name, a text that is the same for the same expression."""
        return self.code or (ast.unparse(self.syntax) if self.syntax else "")


@dataclass(eq=False, repr=False)
class Op:
    """One node. `role` tells the shapes of control flow apart; `hidden` ones (docstrings, `pass`) are only text."""

    kind: NodeType
    stem: str = ""
    role: str = ""
    slots: list[Slot] = field(default_factory=list)  # in the order of evaluation
    args: list[Slot] = field(default_factory=list)
    callee: Slot | None = None
    targets: list[str] = field(default_factory=list)
    aliases: tuple[tuple[str, int], ...] = ()  # further names for a target, assigned right after
    may_write: frozenset[str] = frozenset()  # bound on some paths only
    mutates: frozenset[str] = frozenset()  # changed in place
    jumps: frozenset[str] = frozenset()  # "break" and "continue" that leave this statement
    extras: int = 0  # how many of the last targets, or of the returned values, only carry a feature outwards
    statement: ast.stmt | None = None  # whose place and comments it has
    assignment: ast.stmt | None = None  # the statement that still has its targets, such as `a, *b = ...`
    layout: ast.AST | None = None  # the code that it is written as, apart from what its slots say
    home: Slot | None = None  # where a nested operation stood
    body: Block | None = None
    orelse: Op | None = None
    syntax: ast.AST | None = None  # None for a node that an edit made
    line: int | None = None
    name: str = ""
    hidden: bool = False
    layer: Layer | None = None
    member: Op | None = None  # for a call such as `self.blocks[2](x)` that an edit wrote, the member that it calls
    copies: tuple[Op, ...] = ()  # for a call that runs several members, the calls that have taken over one of them
    counter: str | None = None  # for a loop, the variable that an edit added to count its turns
    place: Any = None  # for a member of a container, the key of its position
    tags: dict[str, Any] = field(default_factory=dict)
    block: Block | None = None
    parent: Op | None = None  # for an `else`, its statement
    erased: bool = False

    def __post_init__(self) -> None:
        self.prev: Op = self
        self.next: Op = self

    @property
    def owner(self) -> Block:
        block = (self.parent or self).block
        assert block is not None
        return block

    @property
    def is_loop(self) -> bool:
        return self.role in ("for", "while")

    @property
    def is_new_branch(self) -> bool:
        """Whether it is an `if` that an edit wrote to single out a member of a container."""
        return self.role == "if" and self.syntax is None

    def reads(self) -> Iterator[Slot]:
        for slot in self.slots:
            yield from slot.reads()

    def binding(self, name: str) -> int | None:
        """The index of the target that this operation surely binds to `name`."""
        for alias, index in self.aliases:
            if alias == name:
                return index
        return self.targets.index(name) if name in self.targets else None

    def bound_names(self) -> list[str]:
        return [*self.targets, *(alias for alias, _ in self.aliases), *sorted(self.may_write)]


class Block:
    """A doubly linked run of operations between two sentinels: a body, a lazy expression or a container."""

    def __init__(self, graph: Graph | None, owner: Op | None = None, bound: frozenset[str] | None = None) -> None:
        self._graph, self.owner = graph, owner
        self.bound = bound  # not None in an expression: the names that a comprehension or a lambda binds
        self.head = Op(NodeType.Unknown, role="head", block=self)
        self.tail = Op(NodeType.Unknown, role="tail", block=self)
        self.head.next, self.tail.prev = self.tail, self.head
        self.statements: list[ast.stmt] = []  # as they stand in the source
        self.exits: list[Op] = []  # in a loop's body, the operations that break or continue

    @property
    def graph(self) -> Graph:
        assert self._graph is not None
        return self._graph

    @property
    def model(self) -> Any:
        return self.graph.model

    def __iter__(self) -> Iterator[Op]:
        op = self.head.next
        while op is not self.tail:
            yield op
            op = op.next

    def append(self, op: Op) -> Op:
        op.block, op.prev, op.next = self, self.tail.prev, self.tail
        op.prev.next = self.tail.prev = op
        return op

    def link(self, after: Op, op: Op, journal: Journal) -> None:
        for name, value in (("block", self), ("prev", after), ("next", after.next), ("erased", False)):
            journal.set(op, name, value)
        journal.set(after.next, "prev", op)
        journal.set(after, "next", op)

    def unlink(self, op: Op, journal: Journal) -> None:
        journal.set(op.prev, "next", op.next)
        journal.set(op.next, "prev", op.prev)

    def walk(self) -> Iterator[Op]:
        """Every operation at any depth of this block's own code, in source order."""
        for op in self:
            yield from walk(op)


def walk(op: Op) -> Iterator[Op]:
    """`op` and the operations inside it."""
    yield op
    for slot in op.slots:
        if slot.region:
            yield from slot.region.walk()
    if op.body:
        yield from op.body.walk()
    if op.orelse:
        yield from walk(op.orelse)


class Graph:
    """One method of one Cell. `model` is that Cell's CellModel, which is built on graphs."""

    def __init__(self, model: Any, owner: ClassSource, function: ast.FunctionDef) -> None:
        self.model, self.owner, self.function = model, owner, function
        self.body = Block(self)
        self.receiver = "self"
        self.names = NamePool()
        self.variables: dict[str, bool] = {}  # every name that is bound here; True for a temporary
        self.captured: set[str] = set()  # read or written by a nested function, at a time that nobody knows
        self.most_reads: Counter[str | None] = Counter()  # for each name, a bound on the slots that read it
        self.edited = False
        self.counted: tuple[Layer, ...] = ()  # the containers on whose length an edit relies

    @property
    def module(self) -> ModuleFile:
        return self.owner.module

    def inputs(self) -> list[Op]:
        found = []
        for op in self.body:
            if op.kind is NodeType.Input:
                found.append(op)
            elif not op.hidden:
                break
        return found
