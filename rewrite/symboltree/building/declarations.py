"""Reads from the source of the constructors which layers a Cell holds, and where each one is made."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from ...analysis.results import RETURNS_SELF
from ...analysis.values import Defined, Name, Value
from ...source.syntax import literal
from ..model import library
from ..model.language import dotted_name
from ..model.layers import CELL_KINDS, CHOICE, PLAIN_COLLECTIONS, Layer, Origin, Repeated
from ..model.network import NetworkModel
from ..model.objects import CELL_LIST, SEQUENTIAL
from ..model.sources import ClassSource
from ..model.values import NodeType
from .following import CellFrames, Follower, Frame, Term, added_by, entries, is_harmless_read

RETURNS_ITSELF = RETURNS_SELF | {"set_comm_fusion", "set_device"}
_MAX_HELPER_DEPTH = 5

_MAX_NESTED_SUMS = 200


class DeclarationReader:
    """`closed`: the classes of this Cell and of those around it. They are not opened again, or it would never end."""

    def __init__(self, network: NetworkModel, closed: Iterable[ClassSource] = ()) -> None:
        self.network, self.sources, self.closed = network, network.sources, set(closed)
        self.follower = Follower(network)
        self._open: set[tuple[ast.AST, Frame]] = set()
        self._sums_read = 0

    def attributes(
        self, classes: list[ClassSource], calls: Sequence[tuple[ast.Call, Frame]] | None
    ) -> dict[str, Layer]:
        cell, found = CellFrames(classes, calls), dict[str, Layer]()
        for name in dict.fromkeys(name for owner in reversed(classes) for name in owner.assignments):
            values = list(self.follower.assigned(name, cell))
            alias = dotted_name(values[0][0]) if len({value for value, _ in values}) == 1 and values[0][0] else None
            if alias and alias.startswith("self.") and alias[len("self.") :] in found:
                found[name] = found[alias[len("self.") :]]
                continue
            reads = [(read, cell.frame_at(read, owner)) for owner in classes for read in owner.mentions_of(name)]
            options = []
            for value in dict.fromkeys(value for value, _ in values):
                terms = [term for other, term in values if other is value]
                options += self._options(value, terms, reads)
            if options:
                layer = found[name] = merged(options)
                layer.is_certain = _is_always_assigned(name, classes) and not any(_is_none(t) for _, t in values)
        return found

    def layers(self, node: ast.expr, frame: Frame, alone: bool = True) -> list[Layer]:
        """Each layer that an expression may give."""
        terms = [term._replace(alone=term.alone and alone) for term in self.follower.terms(node, frame)]
        return self._options(node if alone else None, terms, ())

    def _options(
        self, whole: ast.expr | None, terms: list[Term], reads: Sequence[tuple[ast.expr, Frame]]
    ) -> list[Layer]:
        options = []
        for term in (term for term in terms if not _is_none(term)):
            for layer in self._layers_of(term):
                if layer.flavour:
                    self._grow(layer, [*term.variables, *reads], term.alone)
                options.append(layer)
        if len(options) == len(terms) == 1 and whole:  # a value that others read too can still be swapped here
            options[0].origins = [origin._replace(place=origin.place or whole) for origin in options[0].origins]
        return options

    def _layers_of(self, term: Term) -> list[Layer]:
        node, frame = term.node, term.frame
        if node is None or (node, frame) in self._open:
            return [] if node else [_unknown()]
        self._open.add((node, frame))
        try:
            if isinstance(node, ast.Call) and entries(node) is None:
                found = self._call(node, term)
            elif collection := self._collection(node, term):
                found = [collection]
            else:
                found = [function_layer(self.sources.analysis.symbols.value(node)) or _unknown()]
        finally:
            self._open.remove((node, frame))
        for layer in found:
            place = node if term.alone and not frame.is_outside else None
            # The call of a helper that gives one kind of layer is a better place than the helper's shared code.
            is_inner = len(found) > 1 and term.alone and all(origin.place for origin in layer.origins)
            origins = layer.origins or [Origin()]
            layer.origins = [origin if is_inner else origin._replace(place=place) for origin in origins]
        return found

    def _call(self, call: ast.Call, term: Term) -> list[Layer]:
        if isinstance(call.func, ast.Attribute) and call.func.attr in RETURNS_ITSELF:
            return self.layers(call.func.value, term.frame, term.alone)
        found = []
        for callee in self._callees(call.func, term.frame):
            if callee.node:
                self.network.followed.add(callee.node)
                if callee.frame.is_outside:
                    self.network.given_to_root.add(callee.node)
            if function := self.follower.function_of(callee):
                found += self._results(function, call, callee, term)
            elif callee.node and (layer := self.instance_of(self.sources.analysis.symbols.value(callee.node))):
                mention = callee.node if not callee.frame.is_outside or self._may_change_caller(callee) else None
                layer.origins = [Origin(None, None if term.frame.is_outside else call, mention)]
                layer.calls, layer.literals = [(call, term.frame)], library.literal_arguments(layer, call)
                if layer.flavour:
                    self._members(layer, call, term)
                found.append(layer)
            else:
                found.append(_unknown())
        return found or [_unknown()]

    def _may_change_caller(self, callee: Term) -> bool:
        """Whether a class that is passed to the outermost Cell goes nowhere else, in a tree made from source."""
        reads = [dotted_name(read) for read, frame in dict.fromkeys(callee.variables) if frame.is_outside]
        is_notebook = callee.node is not None and self.sources.module_of(callee.node).path.endswith(".ipynb")
        return not (self.network.is_live or is_notebook) and len(reads) == len(set(reads))

    def _callees(self, function: ast.expr, frame: Frame) -> list[Term]:
        found = []
        for term in self.follower.terms(function, frame):
            node = term.node
            if isinstance(node, ast.Call) and (dotted_name(node.func) or "").endswith("partial") and node.args:
                found += self._callees(node.args[0], term.frame)
            elif not _is_none(term):
                found.append(term)
        return list({term.node: term for term in found}.values())

    def _results(self, function: ast.FunctionDef | ast.Lambda, call: ast.Call, callee: Term, term: Term) -> list[Layer]:
        if term.frame.depth >= _MAX_HELPER_DEPTH:
            return [_unknown()]
        inner = Frame(function, [(call, term.frame)], callee.frame.cell, term.frame.depth + 1)
        results = self.sources.module_of(function).results(function)
        return [layer for value in results for layer in self.layers(value, inner, term.alone)]

    def instance_of(self, value: Value) -> Layer | None:
        if (owner := self.sources.class_of(value)) and owner.is_cell:
            lineage = library.lineage_of(owner)
            opens = owner.has_construct and not self.network.is_leaf(lineage) and owner not in self.closed
            return Layer(NodeType.Tree if opens else NodeType.CallCell, lineage, definition=owner)
        lineage = library.lineage(value.canonical) if isinstance(value, Name) else ()
        if not isinstance(value, Name) or not {"Cell", "Primitive"}.intersection(lineage):
            return None
        flavour = next((name for name in (SEQUENTIAL, CELL_LIST) if name in lineage), None)
        kind = NodeType.CellContainer if flavour else NodeType.CallCell if "Cell" in lineage else NodeType.CallPrimitive
        return Layer(kind, lineage, flavour=flavour, library_name=value.canonical)

    def _collection(self, node: ast.expr, term: Term) -> Layer | None:
        pairs = entries(node)
        flavour = "dict" if pairs is not None else "tuple" if isinstance(node, ast.Tuple) else "list"
        layer = Layer(NodeType.Unknown, (flavour,), flavour=flavour)
        if pairs is not None:
            self._fill(layer, [value for _, value in pairs], term)
            layer.keys = [str(key) for key, _ in pairs]
            _add_repeated(layer, [] if any(key is ... for key, _ in pairs) else None)
        elif isinstance(node, (ast.List, ast.Tuple)):
            self._fill(layer, node.elts, term)
        elif isinstance(node, (ast.ListComp, ast.GeneratorExp)):
            _add_repeated(layer, self.layers(node.elt, term.frame, term.alone))
        elif isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Mult)):
            # Many lines of `self.a = self.a + b` could be followed in every order, which would never end.
            is_outermost = sum(isinstance(each, ast.BinOp) for each, _ in self._open) == 1
            self._sums_read = 0 if is_outermost else self._sums_read + 1
            if self._sums_read > _MAX_NESTED_SUMS:
                return None
            parts = [part for side in (node.left, node.right) for part in self.layers(side, term.frame, term.alone)]
            if not any(part.flavour in PLAIN_COLLECTIONS for part in parts):
                return None
            _add_repeated(layer, _spread(part for part in parts if part.flavour or isinstance(node.op, ast.Add)))
        else:
            return None
        return layer

    def _fill(self, layer: Layer, elements: list[ast.expr], term: Term) -> None:
        for element in elements:
            if isinstance(element, ast.Starred):
                _add_repeated(layer, _spread(self.layers(element.value, term.frame, term.alone)))
                continue
            member = merged(self.layers(element, term.frame, term.alone) or [_unknown()])
            if any(isinstance(key, Repeated) for key in layer.children):
                _add_repeated(layer, [member])
            else:
                layer.children[len(layer.children)] = member
                _add_repeated(layer, None)

    def _grow(self, layer: Layer, reads: list[tuple[ast.expr, Frame]], alone: bool) -> None:
        for read, frame in dict.fromkeys(reads):
            parents = self.sources.module_of(read).index.parents
            if (read, frame) in self._open:
                continue
            if added := added_by(read, parents):
                self._open.add((read, frame))
                found = self.layers(added[0], frame, alone)
                self._open.remove((read, frame))
                _add_repeated(layer, _spread(found) if added[1] else found)
                layer.is_filled_later |= layer.flavour not in PLAIN_COLLECTIONS
            elif isinstance(read, ast.Name) and not alone and not is_harmless_read(read, parents):
                _add_repeated(layer, [])  # it may be reordered or cut

    def _members(self, layer: Layer, call: ast.Call, term: Term) -> None:
        if len(call.args) != 1 or isinstance(call.args[0], ast.Starred):
            self._fill(layer, call.args, term)
            return
        given = self.layers(call.args[0], term.frame, term.alone)
        if len(given) == 1 and given[0].flavour in PLAIN_COLLECTIONS:
            layer.children, layer.keys = dict(given[0].children), given[0].keys
        elif len(given) == 1 and given[0].kind in CELL_KINDS and layer.flavour == SEQUENTIAL:
            layer.children = {0: given[0]}
        else:
            _add_repeated(layer, _spread(given))


def function_layer(value: Value) -> Layer | None:
    if isinstance(value, Name):
        return Layer(NodeType.CallFunction, (value.canonical.rpartition(".")[2],), library_name=value.canonical)
    node = value.node if isinstance(value, Defined) else None
    return Layer(NodeType.CallFunction, (node.name,)) if isinstance(node, ast.FunctionDef) else None


def merged(options: list[Layer]) -> Layer:
    """One layer for a place that may hold any of several."""
    kinds: dict[object, Layer] = {}
    for option in (each for given in options for each in _alternatives(given)):
        first = kinds.setdefault(option if option.flavour else (option.definition, option.lineage), option)
        if first is not option:
            first.origins, first.calls = [*first.origins, *option.origins], [*first.calls, *option.calls]
            first.literals = {
                name: value for name, value in first.literals.items() if option.literals.get(name, ...) == value
            }
    found = list(kinds.values())
    if len(found) == 1:
        return found[0]
    is_cell = any(option.kind in CELL_KINDS for option in found)
    children = {Repeated(number): option for number, option in enumerate(found)}
    return Layer(NodeType.CallCell if is_cell else NodeType.Unknown, flavour=CHOICE, children=children)


def _alternatives(layer: Layer) -> list[Layer]:
    return list(layer.children.values()) if layer.flavour == CHOICE else [layer]


def _spread(collections: Iterable[Layer]) -> list[Layer]:
    return [item for each in collections for item in (each.children.values() if each.flavour else [_unknown()])]


def _unknown() -> Layer:
    return Layer(NodeType.Unknown, origins=[Origin()])


def _is_none(term: Term) -> bool:
    return term.node is not None and literal(term.node) is None


def _add_repeated(layer: Layer, added: list[Layer] | None) -> None:
    """From here on no member's index is known for sure, unless `added` is None."""
    if added is not None:
        members = [each for member in [*layer.children.values(), *added] for each in _alternatives(member)]
        layer.children, layer.keys = {Repeated(number): member for number, member in enumerate(members)}, None
    if any(child.kind in CELL_KINDS for child in layer.children.values()):
        layer.kind = NodeType.CellContainer


def _is_always_assigned(name: str, classes: list[ClassSource]) -> bool:
    def assigns(body: list[ast.stmt], statements: set[ast.stmt]) -> bool:
        branches = (each for each in body if isinstance(each, ast.If))
        both = (assigns(each.body, statements) and assigns(each.orelse, statements) for each in branches)
        return not statements.isdisjoint(body) or any(both)

    return any(
        assigns(owner.methods["__init__"].body, set(map(owner.module.index.statement, owner.assignments.get(name, ()))))
        for owner in classes
        if "__init__" in owner.methods
    )
