"""Whether a Tensor can get to an expression of which the resolver cannot tell what it is."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from ..source.syntax import FUNCTIONS
from .fixed_point import Fact, Solver
from .libraries import ARRAY_LIBRARIES, HAND_BACK, KNOWN_LIBRARIES
from .names import is_mindspore
from .resolver import Resolver
from .values import PENDING, Defined, DefinedInstance, Entries, Items, Name, Plain, ProjectModule, Value, is_kind

# No Tensor of 1.x has these.
_FOREIGN_METHODS = frozenset(
    "strip lstrip rstrip lower upper read readline readlines decode format tolist numpy detach cpu cuda".split()
)


class TensorDoubt:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view = resolver, resolver.view
        self.may_hold_tensor: Fact[ast.AST, bool] = Fact(Solver(), self._may_hold, start=False, unknown=True)
        """Whether a value may be a Tensor, hold one, or give one when it is called."""

    def _any(self, nodes: Iterable[ast.AST | None]) -> bool:
        return any(node is not None and self.may_hold_tensor(node) for node in nodes)

    def _may_hold(self, node: ast.AST) -> bool:
        value, observation = self._resolver.value(node), self._resolver.observation(node)
        if observation and observation.kinds - {"other"}:
            return "tensor" in observation.kinds
        if (verdict := _verdict(value)) is not None:
            return verdict
        if isinstance(value, Defined):
            module = self._view.module_of(value.node)
            return self._any([*module.results(value.node), *module.yields(value.node)])
        if isinstance(value, DefinedInstance):
            return self._instance(value.cls)
        if isinstance(node, ast.arg):
            return self._parameter(node)
        if isinstance(getattr(node, "ctx", None), ast.Store):
            return self._target(node)
        if isinstance(node, (ast.Name, ast.Attribute, ast.alias)):
            return self._variable(node)
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.BinOp):
            operands = node.left, node.right
            return not any(map(self._refuses_tensors, operands)) and self._any(operands)
        if isinstance(node, (ast.List, ast.Dict)) and self._any(it for it, _ in self._resolver.storage.additions(node)):
            return True
        fields = _PARTS.get(type(node), ())
        parts = (getattr(node, field) for field in fields)
        return not fields or self._any(it for part in parts for it in (part if isinstance(part, list) else [part]))

    def _refuses_tensors(self, operand: ast.expr) -> bool:
        """An array or a string does, but a NumPy number such as `np.sqrt(width)` does not."""
        maker = getattr(self._resolver.definition(operand), "func", operand)
        may_be_number = getattr(maker, "attr", "") in ("sqrt", "log", "exp", "power", "prod", "mean", "sum", "float32")
        return is_kind(self._resolver.value(operand), "array", "str") and not may_be_number

    def _instance(self, cls: ast.ClassDef) -> bool:
        """By what it gives when it is called, indexed or iterated over."""
        classes = self._resolver.classes
        names = "__call__", "__getitem__", "__iter__", "__next__"
        is_open = any(base is None or _verdict(base) for base in classes.outside_bases(cls))
        return is_open or self._any(method for name in names for method in classes.implementations(cls, name))

    def _parameter(self, parameter: ast.arg) -> bool:
        if self._is_used_as_other(parameter):
            return False
        passed, callers = self._resolver.calls.arguments(parameter)
        is_unseen = not callers.is_complete or not (callers.invocations or callers.is_data_step)
        return is_unseen or self._any(passed) or (not passed and not callers.is_data_step)

    def _is_used_as_other(self, binder: ast.AST) -> bool:
        """Whether it goes straight into a function of NumPy's or the like that no Tensor would get through."""
        for read in self._resolver.storage.reads(binder) or ():
            call = self._view.parent(read)
            name = self._resolver.symbols.canonical(call.func) or "" if isinstance(call, ast.Call) else ""
            if name.partition(".")[0] in ARRAY_LIBRARIES and not name.endswith(_TAKE_ANYTHING):
                return True
            if (
                name in ("mindspore.Tensor", "mindspore.Tensor.from_numpy")
                or getattr(call, "attr", "") in _FOREIGN_METHODS
            ):
                return True
        return False

    def _target(self, target: ast.AST) -> bool:
        parent = self._view.parent(target)
        if assigned := self._resolver.storage.assigned(target):
            return self.may_hold_tensor(assigned) and not self._is_used_as_other(target)
        if isinstance(parent, ast.AugAssign):
            return self._any([parent.value, *self._resolver.storage.binders(parent.target)])
        whole = getattr(parent, "iter", None) or getattr(parent, "context_expr", None) or parent
        return self.may_hold_tensor(whole) and not self._is_used_as_other(target)

    def _variable(self, node: ast.Name | ast.Attribute | ast.alias) -> bool:
        resolver = self._resolver
        binders = (
            resolver.symbols.global_binders(node) if isinstance(node, ast.alias) else resolver.storage.binders(node)
        )
        if binders or not isinstance(node, ast.Attribute):
            return not binders or self._any(binders)
        return self.may_hold_tensor(node.value)

    def _call(self, call: ast.Call) -> bool:
        callee = self._resolver.value(call.func)
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(callee, Name) and callee.dotted.partition(".")[0] in HAND_BACK:
            added = (item for item, _ in self._resolver.storage.additions(call))
            return callee.dotted == "builtins.eval" or self._any([*arguments, *added])
        if getattr(call.func, "attr", "") in _FOREIGN_METHODS and not isinstance(callee, Defined):
            return False
        if functions := [function for function, _ in self._resolver.calls.callees(call)]:
            return self._any(functions) or any(isinstance(it, FUNCTIONS) and it.decorator_list for it in functions)
        return self.may_hold_tensor(call.func)


def _verdict(value: Value) -> bool | None:
    """What the value alone says, if anything."""
    if isinstance(value, (Items, Entries)):
        return _verdict(value[0]) if not isinstance(value[0], (Defined, DefinedInstance)) else None
    if isinstance(value, Name):
        package = value.dotted.partition(".")[0]
        return is_mindspore(value.dotted) or package not in KNOWN_LIBRARIES
    if value is None or value is PENDING or isinstance(value, (Defined, DefinedInstance)):
        return None
    return not isinstance(value, (Plain, ProjectModule))


_TAKE_ANYTHING = (".array", ".asarray", ".shape", ".zeros_like", ".ones_like", ".ndarray")
_PARTS: dict[type, tuple[str, ...]] = {
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), ("elts",)),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp), ("elt",)),
    **dict.fromkeys((ast.Subscript, ast.Starred, ast.NamedExpr, ast.DictComp, ast.Await), ("value",)),
    **dict.fromkeys((ast.Dict, ast.BoolOp), ("values",)),
    ast.UnaryOp: ("operand",),
    ast.IfExp: ("body", "orelse"),
    ast.Compare: ("left", "comparators"),
}
