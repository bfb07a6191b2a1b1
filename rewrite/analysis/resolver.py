"""What each expression of a file stands for, worked out on demand and without running anything."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from ..source.errors import SourceError
from ..source.syntax import FUNCTIONS, SyntaxIndex, is_read
from ..source.text import Source
from .names import (
    CELL,
    COMPILERS,
    TENSOR,
    bound_target,
    imported_name,
    is_mindspore,
    lineage,
    may_be_mindspore,
    name_of,
    star_exports,
)
from .project import Project
from .results import arithmetic, call_result, tensor_attribute
from .scopes import Binding, Scopes
from .values import NONE, Defined, DefinedInstance, Instance, Items, Method, Name, Plain, TensorValue, Value, merge

Import = tuple["ast.Import | ast.ImportFrom", ast.alias]

_MAX_DEPTH = 60
_MAX_FILES_FOLLOWED = 4
# Stands for an expression that is being worked out, as `x` is in a loop's `x = f(x)`.
_PENDING = Plain("pending")


class Resolver:
    """Follows imports, assignments, `self.` attributes and calls. With a project, also re-exports from other files."""

    def __init__(
        self, source: Source, path: Path | None = None, project: Project | None = None, _hops: int = 0
    ) -> None:
        self.source, self.path, self.project = source, path, project
        self.index = SyntaxIndex(source.tree)
        self.scopes = Scopes(self.index)
        self._hops = _hops
        self._values: dict[ast.AST, Value] = {}
        self._provisional: list[ast.AST] = []
        self._depth = 0
        self._lineages: dict[ast.ClassDef, list[ast.ClassDef]] = {}
        self._by_owner: dict[str, dict[ast.ClassDef | None, list[ast.Attribute]]] = {}
        self._neighbours: dict[str, Resolver | None] = {}

    @cached_property
    def imports(self) -> list[Import]:
        """Every item of every import statement, in source order."""
        statements = [*self.index.nodes(ast.Import), *self.index.nodes(ast.ImportFrom)]
        statements.sort(key=lambda statement: (statement.lineno, statement.col_offset))
        return [(statement, alias) for statement in statements for alias in statement.names]

    @cached_property
    def star_modules(self) -> list[str]:
        """The modules imported with `*`, the one that wins first."""
        stars = [imported_name(statement, alias) for statement, alias in self.imports if alias.name == "*"]
        return [name[:-2] if name.strip(".*") else name[:-1] for name in reversed(stars)]

    def value(self, node: ast.AST) -> Value:
        """What the expression stands for, or None if that cannot be told."""
        if node in self._values:
            return self._values[node]
        evaluate = _EVALUATORS.get(type(node))
        if evaluate is None or self._depth > _MAX_DEPTH:
            return None
        self._values[node] = _PENDING
        self._depth += 1
        value = self._values[node] = evaluate(self, node)
        self._depth -= 1
        if value is _PENDING:
            self._provisional.append(node)
        if self._depth == 0 and self._provisional:
            for provisional in self._provisional:
                del self._values[provisional]
            self._provisional.clear()
            return None if value is _PENDING else value
        return value

    def canonical(self, node: ast.AST) -> str | None:
        """The canonical name of the module, class, function or constant that the expression is."""
        value = self.value(node) if isinstance(node, (ast.Name, ast.Attribute, ast.Call)) else None
        return value.canonical if isinstance(value, Name) else None

    def definition(self, node: ast.expr) -> ast.expr:
        """The expression itself or, for a variable or `self.` attribute assigned in one place, what is assigned."""
        for _ in range(_MAX_DEPTH):
            if isinstance(node, ast.Name):
                targets = [binding.node for binding in self.scopes.reaching(node.id, node)]
            elif isinstance(node, ast.Attribute) and isinstance(owner := self.value(node.value), DefinedInstance):
                targets = self.attribute_binders(owner.cls, node.attr)
            else:
                break
            assignment = self.index.parents[targets[0]] if len(targets) == 1 else None
            if not isinstance(assignment, (ast.Assign, ast.AnnAssign)) or assignment.value is None:
                break
            node = assignment.value
        return node

    # Names

    def _name(self, node: ast.Name) -> Value:
        if sole := self.scopes.sole_import(node.id):
            return self.binder_value(sole)
        bindings = self.scopes.reaching(node.id, node)
        if len(bindings) == 1:
            return self.binder_value(bindings[0].node)
        if bindings:
            return self._merge(self.binder_value(binding.node) for binding in self._live(bindings))
        return self._unbound(node.id)

    def _live(self, bindings: list[Binding]) -> list[Binding]:
        """Leave out `name: type` without a value."""
        parents = self.index.parents
        return [b for b in bindings if getattr(parents[b.node], "value", True) is not None] or bindings

    def _unbound(self, name: str) -> Value:
        for module in self.star_modules:
            if is_mindspore(module):
                if star_exports(module, name):
                    return name_of(f"{module}.{name}")
            elif (neighbour := self._neighbour(module, name)) and (found := neighbour.exported(name))[0]:
                return found[1]
        return Name(f"builtins.{name}", f"builtins.{name}") if hasattr(builtins, name) else None

    def exported(self, name: str) -> tuple[bool, Name | None]:
        """Whether the module binds the name, and what of MindSpore's it then is."""
        if bindings := self.scopes.bindings(name).get(self.index.tree):
            value = merge(self.binder_value(binding.node) for binding in bindings)
        elif not isinstance(value := self._unbound(name), Name) or not is_mindspore(value.dotted):
            return False, None
        return True, value if isinstance(value, Name) and is_mindspore(value.dotted) else None

    def _neighbour(self, module: str, name: str) -> Resolver | None:
        """The resolver of a module of the project, if its text leaves room for it to pass on `name`."""
        if self.project is None or self.path is None or self._hops >= _MAX_FILES_FOLLOWED:
            return None
        file = self.project.find_module(self.path, module)
        text = self.project.text(file) if file else ""
        if not re.search(rf"import [^\n]*(\*|\(|\b{name}\b)|^{name} *=", text, re.MULTILINE):
            return None
        if module not in self._neighbours:
            try:
                self._neighbours[module] = Resolver(Source(text), file, self.project, self._hops + 1)
            except SourceError:
                self._neighbours[module] = None
        return self._neighbours[module]

    def import_value(self, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> Value:
        if alias not in self._values:
            self._values[alias] = self._imported(statement, alias)
        return self._values[alias]

    def _imported(self, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> Value:
        dotted = bound_target(statement, alias)
        if not is_mindspore(dotted) and isinstance(statement, ast.ImportFrom) and may_be_mindspore(alias.name):
            neighbour = self._neighbour("." * statement.level + (statement.module or ""), alias.name)
            if neighbour and (found := neighbour.exported(alias.name)[1]):
                return found
        return name_of(dotted) if is_mindspore(dotted) else Name(dotted, dotted)

    def binder_value(self, node: ast.AST) -> Value:
        """The value given by an import item, a definition, a parameter or an assignment's target."""
        parent = self.index.parents[node]
        if isinstance(node, ast.alias) and isinstance(parent, (ast.Import, ast.ImportFrom)):
            return self.import_value(parent, node)
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            return Defined(node)
        if isinstance(node, ast.arg):
            return self.value(node)
        if isinstance(parent, (ast.Assign, ast.AnnAssign, ast.NamedExpr)):
            annotated = self._annotated(parent.annotation) if isinstance(parent, ast.AnnAssign) else None
            return (self.value(parent.value) if parent.value else None) or annotated
        if isinstance(parent, ast.AugAssign):
            return self._arithmetic(parent.op, parent.target, parent.value)
        if isinstance(parent, (ast.For, ast.comprehension)):
            return _item(self.value(parent.iter))
        if isinstance(parent, (ast.Tuple, ast.List)):
            return self._unpacked(node, parent)
        return None

    def _unpacked(self, target: ast.AST, targets: ast.Tuple | ast.List) -> Value:
        holder = self.index.parents[targets]
        place = next(place for place, item in enumerate(targets.elts) if item is target)
        if isinstance(holder, ast.Assign) and isinstance(holder.value, (ast.Tuple, ast.List)):
            items = holder.value.elts
            if len(items) == len(targets.elts) and not any(isinstance(item, ast.Starred) for item in items):
                return self.value(items[place])
        if isinstance(holder, (ast.For, ast.comprehension)) and isinstance(holder.iter, ast.Call) and holder.iter.args:
            function, sequences = self.canonical(holder.iter.func), holder.iter.args
            if function == "builtins.enumerate":
                return _item(self.value(sequences[0])) if place else Plain("int")
            if function == "builtins.zip" and len(sequences) == len(targets.elts):
                return _item(self.value(sequences[place]))
        whole = self.binder_value(targets)
        return TensorValue() if isinstance(whole, TensorValue) else _item(whole)

    def _parameter(self, parameter: ast.arg) -> Value:
        arguments: Any = self.index.parents[parameter]
        function = self.index.parents[arguments]
        if parameter is arguments.kwarg or not isinstance(function, FUNCTIONS):
            return None
        if parameter is arguments.vararg:
            return Items(TensorValue()) if function.name == "construct" else None
        if parameter.annotation:
            return self._annotated(parameter.annotation)
        cls, positional = self.index.parents[function], arguments.posonlyargs + arguments.args
        decorators = {self.canonical(getattr(node, "func", node)) for node in function.decorator_list}
        is_bound = isinstance(cls, ast.ClassDef) and "builtins.staticmethod" not in decorators
        if isinstance(cls, ast.ClassDef) and is_bound and positional[:1] == [parameter]:
            return None if "builtins.classmethod" in decorators else DefinedInstance(cls)
        # A 1.x Cell or compiled function refuses NumPy arrays, so an input that is used as an array is a Tensor.
        is_network = (function.name == "construct" and getattr(cls, "bases", None)) or decorators & COMPILERS
        default = dict(zip(reversed(positional), reversed(arguments.defaults))).get(parameter)
        if is_network and parameter in positional and getattr(default, "value", default) is None:
            return TensorValue()
        place = positional.index(parameter) - is_bound if parameter in positional else None
        return self._passed_for(function, parameter.arg, place)

    def _passed_for(self, function: ast.FunctionDef | ast.AsyncFunctionDef, name: str, place: int | None) -> Value:
        """The kind of MindSpore object that every call in this file passes for a parameter."""
        passed = []
        holder = self.index.parents[function]
        is_method = isinstance(holder, ast.ClassDef)
        for node in (
            self.attribute_nodes(holder, function.name) if is_method else self.scopes.uses(function.name, function)
        ):
            if is_read(node) and self.value(node) == Defined(function):
                call = self.index.call_of(node)
                if call is None or any(isinstance(argument, ast.Starred) for argument in call.args):
                    return None
                by_keyword = [keyword.value for keyword in call.keywords if keyword.arg == name]
                passed += by_keyword or (call.args[place : place + 1] if place is not None else [])
        value = self._merge(map(self.value, passed))
        if isinstance(value, Instance):
            return Instance(value.cls)
        return TensorValue() if isinstance(value, TensorValue) else None

    def _annotated(self, annotation: ast.expr) -> Value:
        if isinstance(annotation, ast.Subscript) and self.canonical(annotation.value) == "typing.Optional":
            annotation = annotation.slice
        name = self.canonical(annotation) or ""
        if isinstance(annotation, ast.Constant) and annotation.value in ("Tensor", "ms.Tensor", "mindspore.Tensor"):
            name = TENSOR if any(is_mindspore(imported_name(*item)) for item in self.imports) else ""
        if TENSOR in lineage(name):
            return TensorValue()
        if name in ("builtins.int", "builtins.float", "builtins.bool", "builtins.str", "numpy.ndarray"):
            return Plain("array" if name == "numpy.ndarray" else name.partition(".")[2])
        return Instance(name) if lineage(name) else None

    # Classes of this file

    def local_lineage(self, cls: ast.ClassDef) -> list[ast.ClassDef]:
        """A class and its ancestors in this file."""
        if cls not in self._lineages:
            found = self._lineages[cls] = [cls]
            for member in found:
                nodes = [base.node for base in map(self.value, member.bases) if isinstance(base, Defined)]
                found += [node for node in nodes if isinstance(node, ast.ClassDef) and node not in found]
        return self._lineages[cls]

    @cached_property
    def _descendants(self) -> dict[ast.ClassDef, list[ast.ClassDef]]:
        descendants: dict[ast.ClassDef, list[ast.ClassDef]] = {}
        for cls in self.index.nodes(ast.ClassDef):
            for ancestor in self.local_lineage(cls)[1:]:
                descendants.setdefault(ancestor, []).append(cls)
        return descendants

    def attribute_nodes(self, cls: ast.ClassDef | None, name: str) -> list[ast.Attribute]:
        """Where an attribute is read or written on instances of a class, of its ancestors or of its subclasses.

        For no class, where that is done on an object of which nothing is known.
        """
        if name not in self._by_owner:
            by_owner: dict[ast.ClassDef | None, list[ast.Attribute]] = {}
            for node in self.index.attributes.get(name, ()):
                owner = self.value(node.value)
                if owner is None or isinstance(owner, DefinedInstance):
                    by_owner.setdefault(owner.cls if owner else None, []).append(node)
            self._by_owner[name] = by_owner
        family = [*self.local_lineage(cls), *self._descendants.get(cls, ())] if cls else [None]
        return [node for member in family for node in self._by_owner[name].get(member, ())]

    def mindspore_base(self, cls: ast.ClassDef) -> Name | None:
        """The MindSpore class that a class of this file derives from, directly or through others of this file."""
        bases = (self.value(base) for member in self.local_lineage(cls) for base in member.bases)
        return next((base for base in bases if isinstance(base, Name) and lineage(base.canonical)), None)

    def class_members(self, cls: ast.ClassDef, name: str) -> list[ast.AST]:
        """What the nearest class of the lineage that has the name binds to it in its body."""
        by_scope = self.scopes.bindings(name)
        owner = next((member for member in self.local_lineage(cls) if member in by_scope), None)
        return [binding.node for binding in by_scope[owner]] if owner else []

    def attribute_binders(self, cls: ast.ClassDef, name: str) -> list[ast.AST]:
        """The targets and definitions that give instances of the class, or of its subclasses, this attribute."""
        return self.class_members(cls, name) + [node for node in self.attribute_nodes(cls, name) if not is_read(node)]

    # Expressions

    def _attribute(self, node: ast.Attribute) -> Value:
        owner = self.value(node.value)
        if isinstance(owner, Name):
            dotted = f"{owner.dotted}.{node.attr}"
            return name_of(dotted) if is_mindspore(dotted) else Name(dotted, dotted)
        if isinstance(owner, DefinedInstance):
            if binders := self.attribute_binders(owner.cls, node.attr):
                return self._merge(map(self.binder_value, binders))
            base = self.mindspore_base(owner.cls)
            return Method(base.canonical, node.attr) if base else None
        if isinstance(owner, Instance):
            is_weight = node.attr in ("weight", "bias", "gamma", "beta") and CELL in lineage(owner.cls)
            return TensorValue("float") if is_weight else Method(owner.cls, node.attr)
        if isinstance(owner, TensorValue):
            return tensor_attribute(owner, node.attr)
        if node.attr == "shape":
            return Plain("shape")
        return owner if owner is _PENDING or (node.attr == "T" and getattr(owner, "kind", "") == "array") else None

    def _call(self, node: ast.Call) -> Value:
        callee = self.value(node.func)
        if callee is _PENDING:
            return _PENDING
        if isinstance(callee, Defined):
            if isinstance(callee.node, ast.ClassDef):
                return DefinedInstance(callee.node)
            return None if callee.node.decorator_list else self._returned(callee.node)
        if isinstance(callee, DefinedInstance):
            base = self.mindspore_base(callee.cls)
            return TensorValue() if base and CELL in lineage(base.canonical) else None
        if isinstance(callee, Name) and callee.canonical == "builtins.getattr" and len(node.args) == 2:
            owner, name = self.value(node.args[0]), getattr(node.args[1], "value", None)
            is_known = isinstance(owner, Name) and isinstance(name, str) and name.isidentifier()
            return name_of(f"{owner.dotted}.{name}") if isinstance(owner, Name) and is_known else None
        if callee is None and self._calls_layer(node):
            return TensorValue()
        return call_result(node, callee, self.value)

    def _calls_layer(self, call: ast.Call) -> bool:
        """Whether this is `self.something(tensor)` in a Cell: what a Cell holds and feeds Tensors to is a layer."""
        holder = call.func.value if isinstance(call.func, ast.Subscript) else call.func
        owner = self.value(holder.value) if isinstance(holder, ast.Attribute) else None
        base = self.mindspore_base(owner.cls) if isinstance(owner, DefinedInstance) else None
        is_cell = base is not None and CELL in lineage(base.canonical)
        return is_cell and any(isinstance(self.value(argument), TensorValue) for argument in call.args[:1])

    @cached_property
    def _returns(self) -> dict[ast.AST, list[ast.Return]]:
        returns: dict[ast.AST, list[ast.Return]] = {}
        for statement in self.index.nodes(ast.Return):
            returns.setdefault(self.scopes.scope_of(statement), []).append(statement)
        return returns

    def _returned(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> Value:
        results = [statement.value for statement in self._returns.get(function, ()) if statement.value]
        value = self._merge(map(self.value, results)) if results else None
        return value or (self._annotated(function.returns) if function.returns else None)

    def _subscript(self, node: ast.Subscript) -> Value:
        whole = self.value(node.value)
        if isinstance(node.slice, ast.Slice) and isinstance(whole, (Items, Plain)):
            return whole
        return _item(whole)

    def _arithmetic(self, operator: ast.operator, left: ast.expr, right: ast.expr) -> Value:
        operands = self.value(left), self.value(right)
        if any(operand is _PENDING for operand in operands):
            other = operands[operands[0] is _PENDING]
            return TensorValue() if isinstance(other, TensorValue) else _PENDING
        return arithmetic(operator, *operands)

    def _compare(self, node: ast.Compare) -> Value:
        if any(isinstance(operator, (ast.Is, ast.IsNot, ast.In, ast.NotIn)) for operator in node.ops):
            return Plain("bool")
        operands = [self.value(operand) for operand in (node.left, *node.comparators)]
        if any(isinstance(operand, TensorValue) for operand in operands):
            return TensorValue("bool")
        is_array = any(isinstance(operand, Plain) and operand.kind == "array" for operand in operands)
        return Plain("array", "bool") if is_array else None

    def _items(self, items: list[ast.expr]) -> Value:
        if not items:
            return None
        item = self._merge(map(self.value, items))
        return _PENDING if item is _PENDING else Items(item)

    def _merge(self, values: Iterator[Value]) -> Value:
        pending = False

        def settled() -> Iterator[Value]:
            nonlocal pending
            for value in values:
                if value is _PENDING:
                    pending = True
                else:
                    yield value

        merged = merge(settled())
        return _PENDING if pending and merged is NONE else merged


def _item(whole: Value) -> Value:
    if isinstance(whole, Items):
        return whole.item
    if isinstance(whole, Plain) and whole.kind in ("shape", "array", "str", "pending"):
        return Plain("int") if whole.kind == "shape" else whole
    return whole if isinstance(whole, TensorValue) else None


def _constant(_: Resolver, node: ast.Constant) -> Value:
    kind = type(node.value).__name__
    return NONE if node.value is None else Plain(kind if kind in ("int", "float", "bool", "str") else "other")


_EVALUATORS: dict[type, Callable[[Resolver, Any], Value]] = {
    ast.Name: Resolver._name,
    ast.arg: Resolver._parameter,
    ast.Attribute: Resolver._attribute,
    ast.Call: Resolver._call,
    ast.Subscript: Resolver._subscript,
    ast.Compare: Resolver._compare,
    ast.Constant: _constant,
    ast.JoinedStr: lambda resolver, node: Plain("str"),
    ast.BinOp: lambda resolver, node: resolver._arithmetic(node.op, node.left, node.right),
    ast.UnaryOp: lambda resolver, node: Plain("bool") if isinstance(node.op, ast.Not) else resolver.value(node.operand),
    ast.IfExp: lambda resolver, node: resolver._merge(map(resolver.value, (node.body, node.orelse))),
    ast.NamedExpr: lambda resolver, node: resolver.value(node.value),
    ast.List: lambda resolver, node: resolver._items(node.elts),
    ast.Tuple: lambda resolver, node: resolver._items(node.elts),
    ast.ListComp: lambda resolver, node: resolver._items([node.elt]),
    ast.GeneratorExp: lambda resolver, node: resolver._items([node.elt]),
}
