"""Follows the members of a container through the methods of a Cell: through indices, variables and loops."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple, Union

from ...source.syntax import literal
from ..model import flow
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Op, Slot
from ..model.language import dotted_name
from ..model.members import Members
from ..model.values import NodeType


class Index(NamedTuple):
    """The code in the brackets of `container[code]`, and the node that evaluates it."""

    code: ast.expr
    op: Op


Step = Union[int, Index, Op]  # an Op is a loop, which takes each member in turn


class Reference(NamedTuple):
    """`self.attribute[step][step]...`"""

    attribute: str
    steps: tuple[Step, ...]


class Route(NamedTuple):
    """The way to a member: an attribute, and a member of each container on the way."""

    attribute: str
    members: tuple[Op, ...]

    def agrees_with(self, reference: Reference) -> bool:
        """Whether the reference may be to the member or to a container around it."""
        if reference.attribute != self.attribute or len(reference.steps) > len(self.members):
            return False
        pairs = zip(reference.steps, self.members)
        return all(step % size_around(op) == op.place for step, op in pairs if isinstance(step, int))


def size_around(member: Op) -> int:
    assert isinstance(member.owner, Members)
    return len(member.owner.places)


def routes_to(member: Op) -> Iterator[Route]:
    model: CellModel = member.owner.model

    def below(members: Members | None, way: tuple[Op, ...]) -> Iterator[tuple[Op, ...]]:
        for op in members or ():
            if op is member:
                yield (*way, op)
            elif op.layer:
                yield from below(op.layer.members, (*way, op))

    for name in filter(None, {**model.attributes, **model.assigned}):
        layer = model.current(name)
        yield from (Route(name, way) for way in below(layer.members if layer else None, ()))


def calls_along(route: Route, ops: list[Op]) -> Iterator[tuple[Op, tuple[Step, ...]]]:
    """The calls that may run the member, with their steps. It raises if other code may get hold of the member."""
    for op in (op for op in ops if not op.member):
        for slot in op.reads():
            for reference, node in _read_by(op, slot):
                if not route.agrees_with(reference):
                    continue
                if node and node is getattr(op.syntax, "func", None):
                    if len(reference.steps) == len(route.members):
                        yield op, reference.steps
                elif not (_is_followed(node, op) if node else slot is op.callee and not reference.steps):
                    raise RewriteError(
                        f"{op.name!r} uses {route.attribute} in a way that does not tell which member it calls"
                    )


def _read_by(op: Op, slot: Slot) -> Iterator[tuple[Reference, ast.expr | None]]:
    """What a read stands for once it is indexed, with that expression. It is None if the code does not tell."""
    graph = op.owner.graph
    if graph.variables.get(slot.name or ""):
        return  # a nested expression, which is reached from the name inside it
    references, is_certain = _named(slot.name or "", op)
    node = slot.syntax if is_certain and slot.value is None and isinstance(slot.syntax, ast.expr) else None
    steps: list[Step] = []
    while references and node and (outer := _indexing(node, op)):
        steps.append(_step(outer.slice, op))
        node = outer
    yield from ((each._replace(steps=(*each.steps, *steps)), node) for each in references)


def _indexing(node: ast.expr, op: Op) -> ast.Subscript | None:
    parent = op.owner.graph.module.index.parents[node]
    is_item = isinstance(parent, ast.Subscript) and parent.value is node and not isinstance(parent.slice, ast.Slice)
    return parent if isinstance(parent, ast.Subscript) and is_item else None


def _step(code: ast.expr, op: Op) -> Step:
    value = literal(code)
    return value if isinstance(value, int) else Index(code, op)


def _named(name: str, op: Op, open_names: tuple[str, ...] = ()) -> tuple[list[Reference], bool]:
    """What a name may stand for at `op`, and whether it stands for nothing else."""
    graph = op.owner.graph
    receiver, _, attribute = name.partition(".")
    if receiver == graph.receiver:
        layer = graph.model.current(attribute)
        return [Reference(attribute, ())] if layer and layer.members else [], True
    reach = flow.reaching(op, name)
    found: list[Reference] = []
    is_certain = reach.only is not None
    for source, _ in reach.definitions if name not in open_names else ():
        node = _iterated(source.syntax, name) if isinstance(source.syntax, ast.For) else source.syntax
        steps: list[Step] = [source] if source.role == "for" else []
        while isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
            steps.insert(0, _step(node.slice, source))
            node = node.value
        references, is_only = _named((node and dotted_name(node)) or "", source, (*open_names, name))
        found += [each._replace(steps=(*each.steps, *steps)) for each in references]
        is_certain &= is_only and all(slot.value is None for slot in source.reads())
    return found, is_certain


def _iterated(loop: ast.For, name: str) -> ast.expr | None:
    return next((values for target, values in _loop_variables(loop.target, loop.iter) if target == name), None)


def _loop_variables(target: ast.expr, values: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    """Each variable of a loop, with the collection whose items it takes in order."""
    if isinstance(target, ast.Name):
        yield target.id, values
    elif isinstance(target, (ast.Tuple, ast.List)) and isinstance(values, ast.Call):
        function = dotted_name(values.func)
        pairs = zip(target.elts[1:], values.args) if function == "enumerate" else zip(target.elts, values.args)
        for each in pairs if function in ("enumerate", "zip") else ():
            yield from _loop_variables(*each)


def _is_followed(node: ast.expr, op: Op) -> bool:
    """Whether the code around `node` only asks about its value, or gives it to a variable that is followed."""
    index = op.owner.graph.module.index
    parent, statement = index.parents[node], index.statement(node)
    if isinstance(parent, (ast.Attribute, ast.Compare, ast.UnaryOp)) or getattr(parent, "test", None) is node:
        return True
    if isinstance(parent, ast.Call) and dotted_name(parent.func) in ("len", "isinstance"):
        return True
    if op.kind is NodeType.Python:
        return False
    if isinstance(statement, ast.For):
        return any(values is node for _, values in _loop_variables(statement.target, statement.iter))
    return isinstance(parent, ast.Assign) and all(isinstance(target, ast.Name) for target in parent.targets)
