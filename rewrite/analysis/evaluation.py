"""Works out what an expression stands for, from what it is made of and from what its function is given."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Any

from ..source.syntax import FUNCTIONS, literal
from .call_graph import TRANSPARENT_DECORATORS, CallGraph, default_of
from .classes import Classes
from .containers import iterated
from .fixed_point import Fact, Solver
from .libraries import ARRAY_LIBRARIES
from .module import Module
from .names import CELL, COMPILERS, ROOT, TENSOR, lineage
from .observed import Observation, observations_in
from .results import arithmetic, call_result, instance_attribute, tensor_attribute
from .storage import Storage
from .symbols import Symbols
from .values import (
    NONE,
    PENDING,
    Defined,
    DefinedInstance,
    Entries,
    Function,
    Instance,
    Items,
    Name,
    Plain,
    ProjectModule,
    TensorValue,
    Value,
    is_kind,
    item_of,
    merge,
    tuple_of,
)
from .view import ProjectView

_LONGEST_TUPLE = 32
_BINDING = (ast.Store, ast.Del)
_PLAIN_ANNOTATIONS = {f"builtins.{kind}": kind for kind in ("int", "float", "bool", "str")}


class Evaluator:
    def __init__(self, view: ProjectView) -> None:
        self.view, self.project, self.solver = view, view.project, Solver()
        self._values: Fact[ast.AST, Value] = Fact(self.solver, self._evaluate, start=PENDING, unknown=None)
        self.symbols = Symbols(view)
        self.classes = Classes(view, self.symbols)
        self.storage = Storage(view, self.symbols, self.classes, self.value)
        self.calls = CallGraph(view, self.symbols, self.classes, self.storage, self.solver, self.value)
        self.project.parts.update((self, self.solver, self.symbols, self.classes, self.storage, self.calls))

    def value(self, node: ast.AST) -> Value:
        if node in self._values.known:
            return self._values.known[node]
        value = self.solver.answer(self._values, node)
        return None if value is PENDING and not self.solver.is_busy else value

    def is_cell(self, value: Value) -> bool:
        if isinstance(value, DefinedInstance):
            return self.classes.is_cell(value.cls)
        return isinstance(value, Instance) and CELL in lineage(value.cls)

    def observation(self, node: ast.AST) -> Observation | None:
        """What a run of the program showed of the expression; None if there was no run, or it did not get there."""
        return self._observations(self.view.module_of(node)).get(node) if self.project.observed else None

    @cached_property
    def _observations(self) -> Callable[[Module], dict[ast.AST, Observation]]:
        def of(module: Module) -> dict[ast.AST, Observation]:
            original, observed = self.project.module(module.path), self.project.observed.get(module.path)
            return observations_in(module, original, observed) if original and observed else {}

        return cache(of)

    def _evaluate(self, node: ast.AST) -> Value:
        is_binder = type(getattr(node, "ctx", None)) in _BINDING
        evaluate = Evaluator._target if is_binder else _EVALUATORS.get(type(node))
        value = evaluate(self, node) if evaluate else None
        observation = self.observation(node) if self.project.observed else None
        return observation.refined(value) if observation else value

    # Variables

    def _name(self, node: ast.Name | ast.AST) -> Value:
        module, name = self.view.module_of(node), getattr(node, "id", "")
        if sole := module.scopes.sole_import(name):
            return self.value(sole)
        binders = [binding.node for binding in module.scopes.reaching(name, node)]
        if not binders:
            return self.symbols.unbound(module, name) or self._global(node)
        if len(binders) > 1 and module.index.nodes(ast.AnnAssign):  # `name: type` without a value binds nothing
            binders = [it for it in binders if getattr(module.index.parents[it], "value", it) is not None] or binders
        return self._merged(binders) if len(binders) > 1 else self.value(binders[0])

    def _global(self, node: ast.AST) -> Value:
        """A variable of another module."""
        return self._merged(self.symbols.global_binders(node))

    def _target(self, target: ast.AST) -> Value:
        parent = self.view.parent(target)
        if isinstance(parent, ast.AugAssign):
            is_name = isinstance(target, ast.Name)
            before = self._name(target) if is_name else _EVALUATORS[type(target)](self, target)
            return self._arithmetic(parent.op, before, self.value(parent.value))
        annotated = self._annotated(parent.annotation) if isinstance(parent, ast.AnnAssign) else None
        if assigned := self.storage.assigned(target):
            return self.value(assigned) or annotated
        if isinstance(parent, (ast.For, ast.comprehension)):
            return iterated(self.value(parent.iter))
        if isinstance(parent, (ast.Tuple, ast.List)):
            place = None if ast.Starred in map(type, parent.elts) else parent.elts.index(target)  # pyright: ignore[reportArgumentType]
            whole = self.value(parent)
            return TensorValue() if isinstance(whole, TensorValue) else item_of(whole, place)
        return annotated

    def _parameter(self, parameter: ast.arg) -> Value:
        module = self.view.module_of(parameter)
        if cls := module.class_of_self(parameter):
            return DefinedInstance(cls)
        arguments: Any = module.index.parents[parameter]
        function: Any = module.index.parents[arguments]
        holder, name = module.index.parents[function], getattr(function, "name", "")
        is_construct = name == "construct" and isinstance(holder, ast.ClassDef) and self.classes.is_cell(holder)
        if parameter is arguments.vararg or parameter is arguments.kwarg:
            return Items(TensorValue()) if is_construct and parameter is arguments.vararg else None
        if "mindspore.ops.constexpr" in self.symbols.decorators(function):
            return None  # it runs at compile time, on constants
        register, place = self.calls.registration(parameter) or (None, 0)
        if register and "Tensor" in map(literal, register.args[place : place + 1]):
            return TensorValue()
        annotated = self._annotated(parameter.annotation) if parameter.annotation else None
        if isinstance(annotated, (Plain, DefinedInstance)):
            return annotated
        if name == "forward" and isinstance(holder, ast.ClassDef) and self._is_foreign(holder):
            return Plain("array")
        # A 1.x Cell or compiled function refuses NumPy arrays, so an input that is used as an array is a Tensor.
        is_input = is_construct or not COMPILERS.isdisjoint(self.symbols.decorators(function))
        is_input &= not self._is_foreign_class(parameter.annotation)
        default = default_of(function, parameter)
        assumed = annotated or (TensorValue() if is_input and getattr(default, "value", default) is None else None)
        passed = self._passed(parameter)
        if assumed and (
            passed is PENDING
            or is_kind(passed, "array", "other")
            or (annotated and type(passed) is not type(annotated))
        ):
            return assumed
        return passed or assumed

    def _passed(self, parameter: ast.arg) -> Value:
        passed, callers = self.calls.arguments(parameter)
        if not callers.is_complete:
            return None
        value = self._merged(passed) if passed else NONE
        value = merge([value, Plain("array")]) if callers.is_data_step else value
        if value == NONE:
            return PENDING if self.solver.is_guessing else None
        return Instance(value.cls) if isinstance(value, Instance) else value

    def _annotated(self, annotation: ast.expr) -> Value:
        if isinstance(annotation, ast.Subscript) and self.symbols.canonical(annotation.value) == "typing.Optional":
            annotation = annotation.slice
        if literal(annotation) in ("Tensor", "ms.Tensor", "mindspore.Tensor"):
            return TensorValue() if self.view.module_of(annotation).imports_mindspore else None
        named = self.symbols.value(annotation)
        if isinstance(named, Defined) and isinstance(named.node, ast.ClassDef):
            return DefinedInstance(named.node)
        name = named.canonical if isinstance(named, Name) else ""
        if name in _PLAIN_ANNOTATIONS or name.partition(".")[0] in ARRAY_LIBRARIES:
            return Plain(_PLAIN_ANNOTATIONS.get(name, "array"))
        return TensorValue() if TENSOR in lineage(name) else Instance(name) if lineage(name) else None

    def _is_foreign_class(self, annotation: ast.expr | None) -> bool:
        """Whether an annotation names a class of a library that the analysis knows nothing about."""
        named = self.symbols.value(annotation) if annotation else None
        return isinstance(named, Name) and named.canonical.partition(".")[0] not in (ROOT, "typing", "builtins")

    def _is_foreign(self, cls: ast.ClassDef) -> bool:
        """Whether it is a layer of another framework's."""
        return any(
            base and base.dotted.partition(".")[0] in ARRAY_LIBRARIES for base in self.classes.outside_bases(cls)
        )

    # Attributes and calls

    def _attribute(self, node: ast.Attribute) -> Value:
        if cls := self._super_of(node.value):
            return self._member(cls, self.classes.members(cls, node.attr, inherited=True), node.attr)
        owner = self.value(node.value)
        if isinstance(owner, Name):
            return self.symbols.member(owner, node.attr)
        if isinstance(owner, ProjectModule):
            return self.symbols.member(owner, node.attr) or self._global(node)
        if isinstance(owner, DefinedInstance):
            return self._member(owner.cls, self.storage.attribute_binders(owner.cls, node.attr), node.attr)
        if isinstance(owner, Defined) and isinstance(owner.node, ast.ClassDef):
            return self._merged(self.classes.members(owner.node, node.attr))
        if isinstance(owner, Instance):
            return instance_attribute(owner.cls, node.attr)
        if isinstance(owner, TensorValue):
            return tensor_attribute(owner, node.attr)
        if node.attr == "shape":
            return Plain("shape")
        if is_kind(owner, "array"):
            return owner if node.attr == "T" else Plain("int" if node.attr == "ndim" else "array")
        return owner if owner is PENDING else None

    def _super_of(self, node: ast.expr) -> ast.ClassDef | None:
        is_super = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "super"
        return self.view.enclosing(node, ast.ClassDef) if is_super else None

    def _member(self, cls: ast.ClassDef, binders: list[ast.AST], name: str) -> Value:
        if not binders:
            base = self.classes.mindspore_base(cls)
            return instance_attribute(base.canonical, name) if base else None
        for binder in binders:
            decorators = self.symbols.decorators(binder)
            if isinstance(binder, FUNCTIONS) and decorators & {"builtins.property", "functools.cached_property"}:
                return self._returned(binder)
        return self._merged(binders)

    def _call(self, node: ast.Call) -> Value:
        callee = self.value(node.func)
        if callee is PENDING:
            return PENDING
        if isinstance(callee, Defined) and isinstance(callee.node, ast.ClassDef):
            return DefinedInstance(callee.node)
        if isinstance(callee, (Defined, DefinedInstance)):
            return self._defined_result(node, callee)
        if isinstance(callee, Name) and callee.canonical == "builtins.getattr" and len(node.args) == 2:
            name = literal(node.args[1])
            is_named = isinstance(name, str) and name.isidentifier()
            return self.symbols.member(self.value(node.args[0]), name) if is_named else None
        if callee is None and self._calls_layer(node):
            return TensorValue()
        return call_result(node, callee, self.value)

    def _defined_result(self, call: ast.Call, callee: Defined | DefinedInstance) -> Value:
        if isinstance(callee, DefinedInstance) and self._is_foreign(callee.cls):
            return Plain("array")
        results = [self._returned(function) for function, _ in self.calls.callees(call)]
        result = merge(results) if results else None
        if self.is_cell(callee) and not (isinstance(result, (TensorValue, Entries)) or _holds_tensors(result)):
            return TensorValue()
        return None if result == NONE else result

    def _calls_layer(self, call: ast.Call) -> bool:
        """Whether this is `self.something(tensor)` in a Cell: what a Cell holds and feeds Tensors to is a layer."""
        holder = call.func.value if isinstance(call.func, ast.Subscript) else call.func
        is_held = isinstance(holder, ast.Attribute) and self.is_cell(self.value(holder.value))
        return is_held and any(isinstance(self.value(argument), TensorValue) for argument in call.args[:1])

    def _returned(self, function: Function) -> Value:
        if not self.symbols.decorators(function) <= TRANSPARENT_DECORATORS:
            return None
        module = self.view.module_of(function)
        if yields := module.yields(function):
            return self._items(yields)
        value = self._merged(results) if (results := module.results(function)) else NONE
        returns = getattr(function, "returns", None)
        return value or (self._annotated(returns) if returns else None)

    # Operators and containers

    def _subscript(self, node: ast.Subscript) -> Value:
        whole, place = self.value(node.value), literal(node.slice)
        if isinstance(whole, Entries):
            return dict(whole.named).get(place, whole.value) if isinstance(place, str) else whole.value
        if isinstance(node.slice, ast.Slice) and isinstance(whole, (Items, Plain)):
            return Items(whole.item) if isinstance(whole, Items) else whole
        return item_of(whole, place)

    def _arithmetic(self, operator: ast.operator, left: Value, right: Value) -> Value:
        if left is PENDING or right is PENDING:
            return TensorValue() if isinstance(left, TensorValue) or isinstance(right, TensorValue) else PENDING
        return arithmetic(operator, left, right)

    def _compare(self, node: ast.Compare) -> Value:
        if any(isinstance(operator, (ast.Is, ast.IsNot, ast.In, ast.NotIn)) for operator in node.ops):
            return Plain("bool")
        operands = [self.value(operand) for operand in (node.left, *node.comparators)]
        if any(isinstance(operand, TensorValue) for operand in operands):
            return TensorValue("bool")
        if any(operand is PENDING for operand in operands):
            return PENDING
        return Plain("array", "bool") if any(is_kind(operand, "array") for operand in operands) else None

    def _tuple(self, node: ast.Tuple) -> Value:
        if len(node.elts) > _LONGEST_TUPLE or ast.Starred in map(type, node.elts) or not node.elts:
            return self._items(node.elts)
        return tuple_of(*map(self.value, node.elts))

    def _list(self, node: ast.List | ast.ListComp) -> Value:
        added = self.storage.additions(node)
        first = node.elts if isinstance(node, ast.List) else [node.elt]
        many = [item_of(self.value(items)) for items, is_many in added if is_many]
        return self._items([*first, *(item for item, is_many in added if not is_many)], many)

    def _dict(self, node: ast.Dict) -> Value:
        added = self.storage.additions(node)
        if None in node.keys or any(is_many for _, is_many in added) or not (added or node.keys):
            return None
        named = [(key, self.value(value)) for key, value in zip(map(literal, node.keys), node.values)]
        is_fixed = not added and len(named) <= _LONGEST_TUPLE
        value = self._merged([*node.values, *(item for item, _ in added)])
        return Entries(value, None, tuple(entry for entry in named if is_fixed and isinstance(entry[0], str)))

    def _items(self, items: list[ast.expr], further: Iterable[Value] = ()) -> Value:
        values = [*([self._merged(items)] if items else []), *further]
        return Items(merge(values)) if values else None

    def _merged(self, nodes: Iterable[ast.AST]) -> Value:
        """What holds whichever of them it is; None for none. Different networks are still all Cells."""
        values = []
        for node in nodes:
            values.append(_constant(self, node) if isinstance(node, ast.Constant) else self.value(node))
            if values[-1] is None:
                return None
        if len(values) < 2:
            return values[0] if values else None
        others = (value for value in values if value != NONE and value is not PENDING)
        return merge(values) or (Instance(CELL) if all(map(self.is_cell, others)) else None)


def _holds_tensors(value: Value) -> bool:
    return isinstance(value, Items) and isinstance(value.item, TensorValue)


def _constant(_: Evaluator, node: ast.Constant) -> Value:
    kind = type(node.value).__name__
    return NONE if node.value is None else Plain(kind if kind in ("int", "float", "bool", "str") else "other")


_EVALUATORS: dict[type, Callable[[Evaluator, Any], Value]] = {
    ast.Name: Evaluator._name,
    ast.arg: Evaluator._parameter,
    ast.alias: lambda evaluator, node: evaluator.symbols.value(node) or evaluator._global(node),
    **dict.fromkeys((*FUNCTIONS, ast.ClassDef, ast.Lambda), lambda evaluator, node: Defined(node)),
    ast.Attribute: Evaluator._attribute,
    ast.Call: Evaluator._call,
    ast.Subscript: Evaluator._subscript,
    ast.Compare: Evaluator._compare,
    ast.Constant: _constant,
    ast.JoinedStr: lambda evaluator, node: Plain("str"),
    ast.BinOp: lambda evaluator, node: evaluator._arithmetic(node.op, *map(evaluator.value, (node.left, node.right))),
    ast.UnaryOp: lambda evaluator, node: (
        Plain("bool") if isinstance(node.op, ast.Not) else evaluator.value(node.operand)
    ),
    ast.IfExp: lambda evaluator, node: evaluator._merged((node.body, node.orelse)),
    ast.BoolOp: lambda evaluator, node: evaluator._merged(node.values),
    ast.NamedExpr: lambda evaluator, node: evaluator.value(node.value),
    ast.Tuple: Evaluator._tuple,
    ast.List: Evaluator._list,
    ast.ListComp: Evaluator._list,
    ast.Dict: Evaluator._dict,
    ast.GeneratorExp: lambda evaluator, node: evaluator._items([node.elt]),
}
