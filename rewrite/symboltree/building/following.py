"""Follows a value in a constructor back through variables, attributes and arguments, to where it is made."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...analysis.values import Defined
from ...source.syntax import is_read, literal
from ..model.language import dotted_name
from ..model.network import NetworkModel
from ..model.sources import ClassSource

GROWS = ("append", "extend", "insert", "insert_child_to_cell", "update")
_MAX_STEPS = 60


@dataclass(eq=False)
class Frame:
    """One run of a function. Without `calls`, the function is entered from wherever the project calls it."""

    function: ast.AST | None
    calls: Sequence[tuple[ast.Call, Frame]] | None = None
    cell: CellFrames | None = None  # what `self` is
    depth: int = 0
    is_outside: bool = False  # in code that builds the outermost Cell


class Term(NamedTuple):
    """An expression that is no mere name for another one. `node` is None for a value that the source does not show."""

    node: ast.expr | None
    frame: Frame
    alone: bool = True  # nothing else reads the value on its way
    variables: tuple[tuple[ast.expr, Frame], ...] = ()  # each read of the variables that it passes through


class CellFrames:
    """The runs of the constructors of one Cell."""

    def __init__(self, classes: list[ClassSource], calls: Sequence[tuple[ast.Call, Frame]] | None) -> None:
        self.classes, self.frames = classes, dict[ast.AST, Frame]()
        for owner in classes:
            if function := owner.methods.get("__init__"):
                frame = self.frames[function] = Frame(function, calls, self)
                inner = (node for node in ast.walk(function) if isinstance(node, ast.Call))
                calls = [(call, frame) for call in inner if getattr(call.func, "attr", "") == "__init__"]

    def method(self, name: str) -> ast.FunctionDef | None:
        return next((owner.methods[name] for owner in self.classes if name in owner.methods), None)

    def frame_at(self, node: ast.AST, owner: ClassSource) -> Frame:
        """The frame of the method that holds `node`."""
        index = owner.module.index
        function = next(each for each in [node, *index.ancestors(node)] if index.parents[each] is owner.node)
        if function not in self.frames:
            frame = self.frames[function] = Frame(function, [], self)
            mentions = [(m, each) for each in self.classes for m in each.mentions_of(getattr(function, "name", ""))]
            calls = [(each.module.index.call_of(mention), each) for mention, each in mentions]
            frame.calls = [(call, self.frame_at(call, each)) for call, each in calls if call]
        return self.frames[function]


class Follower:
    def __init__(self, network: NetworkModel) -> None:
        self.network, self.sources = network, network.sources
        self._open: list[tuple[ast.AST, Frame]] = []
        self._outside: dict[ast.AST | None, Frame] = {}

    def terms(self, node: ast.expr, frame: Frame) -> list[Term]:
        if (node, frame) in self._open:
            return []
        if len(self._open) > _MAX_STEPS:
            return [Term(None, frame)]
        self._open.append((node, frame))
        try:
            return list(dict.fromkeys(self._terms(node, frame)))
        finally:
            self._open.pop()

    def _terms(self, node: ast.expr, frame: Frame) -> Iterator[Term]:
        if isinstance(node, (ast.IfExp, ast.BoolOp)):
            for arm in [node.body, node.orelse] if isinstance(node, ast.IfExp) else node.values:
                yield from self.terms(arm, frame)
        elif isinstance(node, ast.Name):
            yield from self._variable(node, frame)
        elif isinstance(node, ast.Attribute) and dotted_name(node.value) == "self" and frame.cell:
            found = list(self.assigned(node.attr, frame.cell))
            yield from (term._replace(alone=False) for _, term in found) if found else [Term(node, frame)]
        elif isinstance(node, ast.Subscript):
            for table in self.terms(node.value, frame):
                yield from self._items(table, literal(node.slice))
        else:
            yield Term(node, frame)

    def _items(self, table: Term, key: object) -> Iterator[Term]:
        """What a dict or a list that is written out may give for `key`, which is `...` if it is not known."""
        pairs = entries(table.node)
        if pairs is None and isinstance(table.node, (ast.List, ast.Tuple)):
            pairs = list(enumerate(table.node.elts))
        chosen = [value for name, value in pairs or () if name == key] or [value for _, value in pairs or ()]
        for value in chosen:
            yield from (term._replace(alone=False) for term in self.terms(value, table.frame))
        if not chosen:
            yield Term(None, table.frame)

    def assigned(self, attribute: str, cell: CellFrames) -> Iterator[tuple[ast.expr | None, Term]]:
        """The values of an attribute, each with the expression that the assignment names."""
        for owner in reversed(cell.classes):
            for target in owner.assignments.get(attribute, ()):
                frame = cell.frame_at(target, owner)
                value, alone = self._value_of(target)
                for term in self.terms(value, frame) if value else [Term(None, frame)]:
                    yield value if alone else None, term._replace(alone=term.alone and alone)

    def _value_of(self, target: ast.AST) -> tuple[ast.expr | None, bool]:
        """What is assigned to a target, and whether to it alone."""
        parents = self.sources.module_of(target).index.parents
        parent = parents[target]
        if isinstance(parent, (ast.Assign, ast.AnnAssign)):
            return parent.value or ast.Constant(None), len(getattr(parent, "targets", [target])) == 1
        values = getattr(getattr(parents.get(parent), "value", None), "elts", ())
        if isinstance(parent, ast.Tuple) and len(values) == len(parent.elts):
            if not any(isinstance(each, ast.Starred) for each in [*values, *parent.elts]):
                return values[parent.elts.index(target)], True  # type: ignore[arg-type]
        return None, False

    def _variable(self, node: ast.Name, frame: Frame) -> Iterator[Term]:
        module = self.sources.module_of(node)
        binders = [binding.node for binding in module.scopes.reaching(node.id, node)]
        if not binders or not all(isinstance(binder, (ast.Name, ast.arg)) for binder in binders):
            yield Term(node, frame)
            return
        for binder in binders:
            scope, parent = module.scopes.scope_of(binder), module.index.parents[binder]
            home = frame if scope is not module.tree else Frame(None)
            if isinstance(binder, ast.arg):
                found = self._argument(binder, scope, frame if scope is frame.function else Frame(scope, []))
            elif isinstance(parent, ast.AugAssign):  # the list is the same one, and the statement is among its reads
                found = self.terms(binder, frame)  # type: ignore[arg-type]
            else:
                value, alone = self._value_of(binder)
                found = (
                    [term._replace(alone=term.alone and alone) for term in self.terms(value, home)] if value else None
                )
            reads = module.scopes.uses(node.id, binder)
            alone = home is frame and sum(not is_harmless_read(read, module.index.parents) for read in reads) <= 1
            variables = tuple((read, home) for read in reads)
            for term in [Term(None, frame)] if found is None else found:
                yield term._replace(alone=term.alone and alone, variables=(*term.variables, *variables))

    def _argument(self, parameter: ast.arg, function: ast.AST, frame: Frame) -> list[Term]:
        assert isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda))
        arguments = function.args
        if parameter in (arguments.vararg, arguments.kwarg):
            return [Term(None, frame)]
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = dict(
            [*zip(positional[::-1], arguments.defaults[::-1]), *zip(arguments.kwonlyargs, arguments.kw_defaults)]
        )
        bound = bool(positional) and positional[0].arg in ("self", "cls")
        index = positional.index(parameter) - bound if parameter in positional else None
        found: list[Term] = []
        takes_default = not frame.calls
        for call, caller, by_position in self._calls(frame):
            given, is_certain = self._given(parameter.arg, index if by_position else None, call, caller)
            found += given
            takes_default |= not is_certain
        if takes_default and (default := defaults.get(parameter)):
            found += self.terms(default, Frame(None, is_outside=frame.calls is None))
        if frame.calls is None:
            return [term for term in found if term.node] or [Term(None, frame)]
        return found if frame.calls else [*found, Term(None, frame)]

    def _given(self, name: str, index: int | None, call: ast.Call, frame: Frame) -> tuple[list[Term], bool]:
        """What a call passes for a parameter, and whether it certainly passes something."""
        keyword = next((keyword for keyword in call.keywords if keyword.arg == name), None)
        if keyword:
            return self.terms(keyword.value, frame), True
        found = []
        if index is not None and index >= 0:
            explicit = getattr(call.func, "attr", "") == "__init__" and [*map(dotted_name, call.args[:1])] == ["self"]
            leading = call.args[explicit : explicit + index + 1]
            if any(isinstance(argument, ast.Starred) for argument in leading):
                found.append(Term(None, frame))
            elif len(leading) > index:
                return self.terms(leading[-1], frame), True
        for spread in (keyword.value for keyword in call.keywords if keyword.arg is None):
            found += self._spread(name, spread, frame)
        return found, False

    def _spread(self, name: str, spread: ast.expr, frame: Frame) -> list[Term]:
        """What `**spread` may pass under a keyword."""
        rest = getattr(getattr(frame.function, "args", None), "kwarg", None)
        if (spread, frame) in self._open:
            return []
        found: list[Term] = []
        is_passed_on = rest is not None and dotted_name(spread) == rest.arg
        tables = [] if is_passed_on else self.terms(spread, frame)
        self._open.append((spread, frame))
        try:
            for call, caller, _ in self._calls(frame) if is_passed_on else ():
                found += self._given(name, None, call, caller)[0]
            for table in tables:
                if isinstance(table.node, ast.Call) and dotted_name(table.node.func) == "dict" and not table.node.args:
                    found += self._given(name, None, table.node, table.frame)[0]
                elif (pairs := entries(table.node)) is None:
                    found.append(Term(None, frame))
                else:
                    found += [term for key, value in pairs if key == name for term in self.terms(value, table.frame)]
        finally:
            self._open.pop()
        return found

    def _calls(self, frame: Frame) -> Iterator[tuple[ast.Call, Frame, bool]]:
        """The calls that start a frame, and whether their positional arguments are the function's own."""
        if frame.calls is not None:
            yield from ((call, caller, True) for call, caller in frame.calls)
            return
        definition = frame.cell.classes[0].node if frame.cell else frame.function
        if not isinstance(definition, (ast.ClassDef, ast.FunctionDef)):
            return
        for mention in self.sources.analysis.symbols.mentions(definition)[0]:
            module = self.sources.module_of(mention)
            call, function = module.index.parents[mention], module.index.enclosing(mention, ast.FunctionDef)
            # `build(Net, block=Block)` most likely passes its keywords on.
            if isinstance(call, ast.Call) and dotted_name(call.func) != "super":
                yield call, self._outside.setdefault(function, Frame(function, is_outside=True)), call.func is mention

    def function_of(self, term: Term) -> ast.FunctionDef | ast.Lambda | None:
        node, cell = term.node, term.frame.cell
        if node is None or isinstance(node, ast.Lambda):
            return node
        if isinstance(node, ast.Attribute) and dotted_name(node.value) == "self" and cell:
            return cell.method(node.attr)
        value = self.sources.analysis.symbols.value(node)
        return value.node if isinstance(value, Defined) and isinstance(value.node, ast.FunctionDef) else None


def entries(node: ast.AST | None) -> list[tuple[object, ast.expr]] | None:
    """The keys and values of a dict or an OrderedDict that is written out; `...` for a key that is no literal."""
    if isinstance(node, ast.Dict):
        return None if None in node.keys else [(literal(key), value) for key, value in zip(node.keys, node.values)]
    if not isinstance(node, ast.Call) or (dotted_name(node.func) or "").rpartition(".")[2] not in (
        "dict",
        "OrderedDict",
    ):
        return None
    if not node.args:
        return [(each.arg, each.value) for each in node.keywords] if all(each.arg for each in node.keywords) else None
    pairs = getattr(node.args[0], "elts", None)
    if pairs is None or not all(isinstance(pair, (ast.Tuple, ast.List)) and len(pair.elts) == 2 for pair in pairs):
        return entries(node.args[0])
    return [(literal(pair.elts[0]), pair.elts[1]) for pair in pairs]


def added_by(read: ast.AST, parents: dict[ast.AST, ast.AST]) -> tuple[ast.expr, bool] | None:
    """What goes into a collection at `read`, as in `read.append(x)`, and whether that is a collection itself."""
    parent = parents[read]
    outer = parents.get(parent)
    if isinstance(parent, ast.AugAssign) and parent.target is read:
        return parent.value, True
    if isinstance(parent, ast.Attribute) and parent.attr in GROWS and isinstance(outer, ast.Call) and outer.args:
        return outer.args[-1], parent.attr in ("extend", "update")
    if isinstance(parent, ast.Subscript) and not is_read(parent) and isinstance(outer, ast.Assign):
        return outer.value, False
    return None


def is_harmless_read(read: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    """Whether the code at `read` only fills a collection, counts it, or asks whether there is a value."""
    parent = parents[read]
    if isinstance(parent, ast.Call):
        return dotted_name(parent.func) == "len"
    if isinstance(parent, ast.Compare):
        return isinstance(parent.ops[0], (ast.Is, ast.IsNot))
    return getattr(parent, "test", None) is read or added_by(read, parents) is not None
