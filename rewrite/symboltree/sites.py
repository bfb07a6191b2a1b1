"""Reads from the source of the constructors which layers a Cell holds, and where each one is made and stored."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..analysis.results import RETURNS_SELF
from ..source.syntax import literal
from . import library
from .layers import CELL_KINDS, CELL_LIST, SEQUENTIAL, Layer, Repeated, Site
from .markers import markers_in, parse_expression, substitute
from .modules import ClassSource, FunctionSource, Module
from .values import NodeType

if TYPE_CHECKING:
    from .cells import CellModel
    from .workspace import Workspace

_RETURNS_ITSELF = RETURNS_SELF | {"set_comm_fusion", "set_device"}
_GROWS = ("append", "extend", "insert", "insert_child_to_cell")
_MAX_HELPER_DEPTH = 4


class Context(NamedTuple):
    module: Module
    owner: ClassSource | None  # None where the code also serves other layers, and so must not be edited for this one
    arguments: Mapping[str, tuple[ast.expr, Context]] = {}
    depth: int = 0

    def site(self, expression: ast.expr) -> list[Site]:
        return [Site(self.owner, expression, self.module.index.statement(expression))] if self.owner else []

    def common(self) -> Context:
        return self._replace(owner=None)


def read_layers(workspace: Workspace, classes: list[ClassSource], around: list[ClassSource]) -> dict[str, Layer]:
    """`around`: the classes of the Cells that hold this one. They stay closed here, or the nesting would never end."""
    reader = _Reader(workspace, classes, around)
    for owner in reversed(classes):
        context = Context(owner.module, owner)
        for name, assignments in owner.assignments.items():
            options = [reader.layers[name]] if name in reader.layers else []
            for value, simple in assignments:
                if not (isinstance(value, ast.Constant) and value.value is None):
                    options.append(reader.placed(value, context if simple else context.common()))
            if options:
                reader.layers[name] = _merge(options)
                mentions = [node for node in owner.module.index.attributes[name] if owner.is_own(node)]
                reader.add_appended(reader.layers[name], mentions, context)
    return reader.layers


def called_layer(workspace: Workspace, owner: ClassSource, call: ast.Call) -> Layer | None:
    """What a call in a method runs, if it is not an attribute of the Cell."""
    function = call.func
    if isinstance(function, ast.Call):
        layer = _Reader(workspace, [owner]).describe(function, Context(owner.module, None))
        return layer if layer.kind in (NodeType.CallCell, NodeType.CallPrimitive) else None
    return _function(owner.module.meaning(function))


def describe_recipe(recipe: str, model: CellModel, as_tree: bool) -> Layer:
    """The layer that new source will make."""
    source, expression = parse_expression(substitute(recipe, lambda dotted: dotted.replace("@", "_")))
    function = expression.func if isinstance(expression, ast.Call) else expression
    while isinstance(function, ast.Attribute) and isinstance(function.value, ast.Call):
        expression, function = function.value, function.value.func
    name = source.code(function)
    module = model.home.module
    found = module.imported(name) if name in markers_in(recipe) else module.meaning_of(name)
    layer = _Reader(model.workspace, []).instance_of(found) or Layer(NodeType.CallCell, (name.rpartition(".")[2],))
    if isinstance(expression, ast.Call):
        layer.literals = library.literal_arguments(layer, expression)
    if layer.kind is NodeType.CellContainer or (layer.kind is NodeType.Tree and not as_tree):
        layer.kind, layer.flavour = NodeType.CallCell, None
    layer.new = True
    return layer


def _function(meaning: object) -> Layer | None:
    if isinstance(meaning, str):
        return Layer(NodeType.CallFunction, (meaning.rpartition(".")[2],), library_name=meaning)
    return Layer(NodeType.CallFunction, (meaning.node.name,)) if isinstance(meaning, FunctionSource) else None


def _merge(options: list[Layer]) -> Layer:
    """One layer for an attribute that is assigned in several places."""
    first = options[0]
    if all(option is first for option in options):
        return first
    if all((option.lineage, option.flavour) == (first.lineage, None) for option in options):
        merged = Layer(first.kind, first.lineage, definition=first.definition, library_name=first.library_name)
        merged.calls = [site for o in options for site in o.calls] if all(o.calls for o in options) else []
    else:
        kinds = {NodeType.CallCell if option.kind in CELL_KINDS else option.kind for option in options}
        merged = Layer(kinds.pop() if len(kinds) == 1 else NodeType.Unknown)
    merged.origins = [origin for option in options for origin in option.origins] if merged.definition else []
    if all(option.placements for option in options):
        merged.placements = [site for option in options for site in option.placements]
    return merged


class _Reader:
    def __init__(self, workspace: Workspace, classes: list[ClassSource], around: Sequence[ClassSource] = ()) -> None:
        self.workspace, self.classes, self.closed = workspace, classes, {*classes, *around}
        self.layers: dict[str, Layer] = {}
        self.open: set[ast.AST] = set()

    def placed(self, expression: ast.expr, context: Context) -> Layer:
        layer = self.describe(expression, context)
        layer.placements = [] if layer in self.layers.values() else context.site(expression)
        return layer

    def describe(self, expression: ast.expr, context: Context) -> Layer:
        if expression in self.open or len(self.open) > 40:
            return Layer(NodeType.Unknown)
        self.open.add(expression)
        try:
            return self._describe(expression, context) or Layer(NodeType.Unknown)
        finally:
            self.open.remove(expression)

    def _describe(self, node: ast.expr, context: Context) -> Layer | None:
        if isinstance(node, ast.Call):
            return self._call(node, context)
        if isinstance(node, ast.IfExp):
            arms = [arm for arm in (node.body, node.orelse) if literal(arm) is not None]
            return _merge([self.describe(arm, context) for arm in arms]) if arms else None
        if isinstance(node, (ast.List, ast.Tuple, ast.ListComp)):
            return self._list(node, context)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self":
            return self.layers.get(node.attr)
        if isinstance(node, ast.Name) and (local := self._variable(node, context)):
            return local
        return _function(context.module.meaning(node)) if isinstance(node, (ast.Name, ast.Attribute)) else None

    def _variable(self, node: ast.Name, context: Context) -> Layer | None:
        module = context.module
        bindings = module.scopes.reaching(node.id, node)
        options = []
        for binding in bindings:
            parent = module.index.parents[binding.node]
            if isinstance(binding.node, ast.arg) and node.id in context.arguments:
                options.append(self.describe(*context.arguments[node.id]))
            elif isinstance(parent, ast.Assign) and binding.scope is not module.index.tree:
                mentions = module.scopes.uses(node.id, binding.node)
                alone = sum(not _growth(mention, module) for mention in mentions) == 1 and len(parent.targets) == 1
                if literal(parent.value) is not None:
                    inner = context if alone else context.common()
                    options.append(self.describe(parent.value, inner))
                    self.add_appended(options[-1], mentions, inner)
            elif isinstance(parent, ast.AugAssign):
                options.append(Layer(NodeType.Unknown))
            else:
                return None
        return _merge(options) if options else None

    def _list(self, node: ast.List | ast.Tuple | ast.ListComp, context: Context) -> Layer | None:
        kind = "tuple" if isinstance(node, ast.Tuple) else "list"
        layer = Layer(NodeType.CellContainer, (kind,), flavour=kind)
        if isinstance(node, ast.ListComp):
            _add_repeated(layer, [self.placed(node.elt, context)])
        else:
            self._fill(layer, node, node.elts, context)
        if not any(child.kind in CELL_KINDS for child in layer.children.values()):
            layer.kind = NodeType.Unknown
        return layer

    def _fill(self, layer: Layer, display: ast.expr, elements: list[ast.expr], context: Context) -> None:
        layer.display = next(iter(context.site(display)), None)
        for element in elements:
            if isinstance(element, ast.Starred):
                _add_repeated(layer, list(self.describe(element.value, context).children.values()))
            elif any(isinstance(key, Repeated) for key in layer.children):
                _add_repeated(layer, [self.placed(element, context)])
            else:
                layer.children[len(layer.children)] = self.placed(element, context)

    def add_appended(self, layer: Layer, mentions: list[ast.Name] | list[ast.Attribute], context: Context) -> None:
        for call in (_growth(mention, context.module) for mention in mentions) if layer.flavour else ():
            if call and isinstance(call.func, ast.Attribute):
                added = self.placed(call.args[-1], context)
                _add_repeated(layer, list(added.children.values()) if call.func.attr == "extend" else [added])
                if any(child.kind in CELL_KINDS for child in layer.children.values()):
                    layer.kind = NodeType.CellContainer

    def _call(self, call: ast.Call, context: Context) -> Layer | None:
        function, where = call.func, context
        if isinstance(function, ast.Attribute) and function.attr in _RETURNS_ITSELF:
            return self.describe(function.value, context)
        while isinstance(function, ast.Name) and function.id in where.arguments:
            function, where = where.arguments[function.id]
        if isinstance(function, ast.Attribute) and isinstance(function.value, ast.Name) and function.value.id == "self":
            owner = next((owner for owner in self.classes if function.attr in owner.methods), None)
            if owner is None:
                return None
            once = sum(len(each.uses_of(function.attr)) for each in self.classes) == 1
            inner = Context(owner.module, owner if once and context.owner else None)
            return self._returned(owner.methods[function.attr], call, context, inner)
        meaning = where.module.meaning(function)
        if isinstance(meaning, FunctionSource):
            return self._returned(meaning.node, call, context, Context(meaning.module, None))
        layer = self.instance_of(meaning)
        if layer:
            layer.origins, layer.literals = [function], library.literal_arguments(layer, call)
            layer.calls = context.site(call)
            if layer.flavour and not layer.definition:
                self._members(layer, call, context)
        return layer

    def instance_of(self, meaning: object) -> Layer | None:
        if isinstance(meaning, ClassSource) and meaning.is_cell:
            lineage = meaning.lineage
            opens = meaning.has_construct and not self.workspace.is_leaf(lineage) and meaning not in self.closed
            return Layer(NodeType.Tree if opens else NodeType.CallCell, lineage, definition=meaning)
        lineage = library.lineage(meaning) if isinstance(meaning, str) else ()
        if not isinstance(meaning, str) or not {"Cell", "Primitive"}.intersection(lineage):
            return None
        flavour = next((name for name in (SEQUENTIAL, CELL_LIST) if name in lineage), None)
        kind = NodeType.CellContainer if flavour else NodeType.CallCell if "Cell" in lineage else NodeType.CallPrimitive
        return Layer(kind, lineage, flavour=flavour, library_name=meaning)

    def _members(self, layer: Layer, call: ast.Call, context: Context) -> None:
        if len(call.args) != 1 or isinstance(call.args[0], ast.Starred):
            self._fill(layer, call, call.args, context)
            return
        argument = call.args[0]
        entries = list(_ordered_values(argument))
        if entries:
            layer.has_named_members = True
            layer.children = {index: self.placed(value, context) for index, value in enumerate(entries)}
            return
        given = self.placed(argument, context)
        if given.flavour in ("list", "tuple"):
            layer.children, layer.display = dict(given.children), given.display
        elif given.kind in CELL_KINDS and layer.flavour == SEQUENTIAL:
            layer.children, layer.display = {0: given}, next(iter(context.site(call)), None)
        else:
            _add_repeated(layer, [])

    def _returned(self, function: ast.FunctionDef, call: ast.Call, caller: Context, inner: Context) -> Layer | None:
        if caller.depth >= _MAX_HELPER_DEPTH:
            return None
        names = [parameter.arg for parameter in function.args.args]
        names = names[1:] if names[:1] in (["self"], ["cls"]) else names
        given = [*zip(names, call.args), *((keyword.arg or "", keyword.value) for keyword in call.keywords)]
        inner = inner._replace(arguments={name: (v, caller.common()) for name, v in given}, depth=caller.depth + 1)
        scopes = inner.module.scopes
        returns = [node for node in ast.walk(function) if isinstance(node, ast.Return)]
        values = [node.value for node in returns if node.value and scopes.scope_of(node) is function]
        return _merge([self.describe(value, inner) for value in values]) if values else None


def _growth(mention: ast.AST, module: Module) -> ast.Call | None:
    """The call, if `mention` is the `layers` of `layers.append(...)`."""
    method = module.index.parents[mention]
    call = module.index.call_of(method) if isinstance(method, ast.Attribute) and method.attr in _GROWS else None
    return call if call and call.args else None


def _add_repeated(layer: Layer, added: list[Layer]) -> None:
    """From here on, no member's index is known for sure."""
    layer.children = {Repeated(number): child for number, child in enumerate([*layer.children.values(), *added])}
    layer.display = None


def _ordered_values(node: ast.expr) -> Iterator[ast.expr]:
    """The values of `OrderedDict([("name", layer), ...])`."""
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("OrderedDict") and len(node.args) == 1:
        pairs = getattr(node.args[0], "elts", [])
        if all(isinstance(pair, (ast.Tuple, ast.List)) and len(pair.elts) == 2 for pair in pairs):
            yield from (pair.elts[1] for pair in pairs)
