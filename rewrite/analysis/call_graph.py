"""Who calls a function, and with what. A function or an object is followed to wherever it is stored or passed."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..source.syntax import FUNCTIONS
from .classes import Classes
from .fixed_point import Fact, Solver
from .names import COMPILERS, is_recorded, lineage
from .results import RETURNS_SELF
from .storage import Storage
from .symbols import Symbols
from .values import Defined, DefinedInstance, Function, Name, TensorValue, Value, is_kind
from .view import ProjectView

TRANSPARENT_DECORATORS = COMPILERS | {
    *"builtins.staticmethod builtins.classmethod builtins.property abc.abstractmethod".split(),
    *"functools.lru_cache functools.cache functools.cached_property mindspore.ops.constexpr".split(),
}
_ONLY_LOOK = frozenset(
    f"builtins.{name}" for name in "isinstance issubclass super len print hasattr type callable str".split()
) | {"mindspore.load_param_into_net", "mindspore.save_checkpoint", "mindspore.load_checkpoint"}
_SAME_CONTAINER = frozenset({"builtins.list", "builtins.tuple", "builtins.reversed", "mindspore.nn.CellList"})
_MAX_WRAPS = 3


class Invocation(NamedTuple):
    call: ast.Call
    is_bound: bool
    """Whether the first parameter is filled in already, as `self` is."""


class Callers(NamedTuple):
    invocations: tuple[Invocation, ...] = ()
    is_complete: bool = True
    """False if the function is also handed to code that is not seen, or is called by a framework."""
    is_data_step: bool = False
    """Whether a dataset's pipeline calls it, which passes NumPy arrays."""


class Use(NamedTuple):
    """A place where an object arrives and is not merely passed on."""

    node: ast.expr
    wraps: int
    """How many lists, tuples or dicts are around it there; -1 if it was lost from sight."""


class CallGraph:
    def __init__(
        self,
        view: ProjectView,
        symbols: Symbols,
        classes: Classes,
        storage: Storage,
        solver: Solver,
        value: Callable[[ast.AST], Value],
    ) -> None:
        self._view, self._symbols, self._classes, self._storage, self._value = view, symbols, classes, storage, value
        self.callers: Fact[Function, Callers] = Fact(
            solver, self._callers, start=Callers(), unknown=Callers(is_complete=False)
        )
        self.constructions: Fact[ast.ClassDef, Callers] = Fact(
            solver, self._constructions, start=Callers(), unknown=Callers(is_complete=False)
        )
        """The calls that make an instance of this very class."""

    # From a call to its function

    def callees(self, call: ast.Call) -> list[tuple[Function, bool]]:
        """The functions of the project that a call may run, each with whether its first parameter is filled in."""
        callee, classes = self._value(call.func), self._classes
        if isinstance(callee, DefinedInstance):
            name = (
                "construct"
                if classes.is_cell(callee.cls) and not classes.members(callee.cls, "__call__")
                else "__call__"
            )
            return [
                (method, True)
                for method in classes.implementations(callee.cls, name)
                if self._runs_on(method, callee.cls, call.func)
            ]
        if not isinstance(callee, Defined):
            return []
        if isinstance(callee.node, ast.ClassDef):
            return [(node, True) for node in classes.members(callee.node, "__init__") if isinstance(node, FUNCTIONS)]
        owner = self._value(call.func.value) if isinstance(call.func, ast.Attribute) else None
        if isinstance(call.func, ast.Attribute) and isinstance(owner, DefinedInstance):
            methods = classes.implementations(owner.cls, call.func.attr)
            if found := [method for method in methods if self._runs_on(method, owner.cls, call.func.value)]:
                return [(method, self._is_bound(method, call.func)) for method in found]
        return [(callee.node, self._is_bound(callee.node, call.func))]

    def _runs_on(self, method: Function, cls: ast.ClassDef, receiver: ast.expr) -> bool:
        """Only `self` may be an instance of a subclass."""
        is_self = self._view.module_of(receiver).class_of_self(receiver) is not None
        return is_self or self._view.scope_of(method) in self._classes.lineage(cls)

    def _is_bound(self, function: Function, mention: ast.expr) -> bool:
        decorators = self._symbols.decorators(function)
        if not isinstance(self._view.parent(function), ast.ClassDef) or "builtins.staticmethod" in decorators:
            return False
        on_class = isinstance(mention, ast.Attribute) and isinstance(self._symbols.value(mention.value), Defined)
        return "builtins.classmethod" in decorators or not on_class

    def parameters_for(self, argument: ast.expr | ast.keyword) -> list[ast.arg]:
        """The parameters that an argument fills; none if the callee, or the place, is not known."""
        call = self._view.parent(argument)
        found = []
        for function, is_bound in self.callees(call) if isinstance(call, ast.Call) else ():
            parameters = _parameters(function)
            if isinstance(argument, ast.keyword):
                matches = [parameter for parameter in parameters if parameter.arg == argument.arg]
            else:
                before = call.args[: call.args.index(argument)]  # pyright: ignore[reportAttributeAccessIssue]
                positional = [] if ast.Starred in map(type, before) else _positional(function)
                matches = positional[len(before) + is_bound :][:1]
            if not matches:
                return []
            found += matches
        return found

    # From a function to its calls

    def arguments(self, parameter: ast.arg) -> tuple[list[ast.expr], Callers]:
        """What the callers pass for a parameter, its default included. Hidden arguments make the callers incomplete."""
        function: Function = self._view.parent(self._view.parent(parameter))  # pyright: ignore[reportAssignmentType]
        callers, passed = self.callers(function), []
        for call, is_bound in callers.invocations:
            argument = _argument(call, is_bound, function, parameter)
            if argument is not None:
                passed.append(argument)
            elif ast.Starred in map(type, call.args) or any(keyword.arg is None for keyword in call.keywords):
                callers = callers._replace(is_complete=False)
            elif default := default_of(function, parameter):
                passed.append(default)
        return list(dict.fromkeys(passed)), callers

    def registration(self, parameter: ast.arg) -> tuple[ast.Call, int] | None:
        """For a function of a `MultitypeFuncGraph`, the `graph.register(...)` above it, and the parameter's place."""
        function: Function = self._view.parent(self._view.parent(parameter))  # pyright: ignore[reportAssignmentType]
        for decorator in getattr(function, "decorator_list", ()):
            if getattr(getattr(decorator, "func", None), "attr", "") == "register" and parameter in function.args.args:
                return decorator, function.args.args.index(parameter)
        return None

    def _callers(self, function: Function) -> Callers:
        if isinstance(function, ast.Lambda):
            return self._calls_of([function], is_bound=False)
        cls = self._view.parent(function)
        is_complete = self._symbols.decorators(function) <= TRANSPARENT_DECORATORS
        if isinstance(cls, ast.ClassDef):
            return _joined([Callers(is_complete=is_complete), *self._method_callers(cls, function)])
        mentions, are_all = self._symbols.mentions(function)
        return _joined([Callers(is_complete=is_complete and are_all), self._calls_of(mentions, is_bound=False)])

    def _method_callers(self, cls: ast.ClassDef, method: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[Callers]:
        name, classes = method.name, self._classes
        heirs = [heir for heir in (cls, *classes.subclasses(cls)) if method in classes.members(heir, name)]
        if name == "__init__":
            yield from map(self.constructions, heirs)
        elif name in ("construct", "__call__"):
            for made in map(self.constructions, heirs):
                yield Callers(is_complete=made.is_complete)
                yield self._calls_of([call for call, _ in made.invocations], is_bound=True)
        elif (name.startswith("__") and name.endswith("__")) or any(
            _may_call(base, name) for base in classes.outside_bases(cls)
        ):
            yield Callers(is_complete=False)
        if name == "__init__":  # it is called by name only from a subclass
            modules = dict.fromkeys(map(self._view.module_of, classes.subclasses(cls)))
            mentions = [node for module in modules for node in module.index.attributes.get(name, ())]
        else:
            mentions = [*self._storage.on_self(cls, name), *self._view.outside_attributes(name)]
            yield Callers(is_complete=not self._view.may_hide(name))
        for mention in mentions:
            value = self._value(mention)
            is_named = isinstance(value, Defined) and value.node is method
            is_ours = None if is_named else self._storage.is_of(mention.value, cls)
            if is_named or (name != "__init__" and (is_ours or (is_ours is None and self._view.call_of(mention)))):
                yield self._calls_of([mention], is_bound=self._is_bound(method, mention))

    def _constructions(self, cls: ast.ClassDef) -> Callers:
        mentions, are_all = self._symbols.mentions(cls)
        is_seen = are_all and self._symbols.decorators(cls) <= {"mindspore.ms_class", "mindspore.jit_class"}
        return _joined([Callers(is_complete=is_seen), self._calls_of(mentions, is_bound=True)])

    def _calls_of(self, starts: Iterable[ast.expr], *, is_bound: bool) -> Callers:
        invocations, is_complete, is_data_step = [], True, False
        for node, wraps in self.uses(starts):
            if wraps == 0 and (call := self._view.call_of(node)):
                invocations.append(Invocation(call, is_bound))
            elif self._is_data_step(node):
                is_data_step = True
            elif wraps < 0 or not self._is_only_looked_at(node, wraps):
                is_complete = False
        return Callers(tuple(invocations), is_complete, is_data_step)

    def _is_data_step(self, node: ast.expr) -> bool:
        call = self._view.parent(node)
        call = self._view.parent(call) if isinstance(call, ast.keyword) else call
        if not isinstance(call, ast.Call) or not isinstance(call.func, (ast.Attribute, ast.Name)):
            return False
        if callee := self._symbols.canonical(call.func):
            return callee.startswith("mindspore.dataset.")
        keywords = {keyword.arg for keyword in call.keywords}
        return not keywords.isdisjoint(("operations", "input_columns", "per_batch_map"))

    def _is_only_looked_at(self, node: ast.expr, wraps: int) -> bool:
        parent = self._view.parent(node)
        if isinstance(parent, ast.Call):
            return self._symbols.canonical(parent.func) in _ONLY_LOOK
        if isinstance(parent, ast.Attribute):
            return not wraps or parent.attr in ("append", "insert", "extend", "keys")
        return isinstance(parent, (ast.stmt, ast.Compare, ast.UnaryOp, ast.IfExp, ast.FormattedValue, ast.arg))

    # Following an object

    def uses(self, starts: Iterable[ast.expr], wraps: int = 0) -> Iterator[Use]:
        """Where the objects of these expressions arrive, through variables, containers, arguments and results."""
        pending = [Use(node, wraps) for node in starts]
        seen = set(pending)
        for use in pending:
            steps = self._steps(*use) if 0 <= use.wraps <= _MAX_WRAPS else [Use(use.node, -1)]
            if steps is None:
                yield use
            for step in steps or ():
                if step.wraps < 0:
                    yield step
                elif step not in seen:
                    seen.add(step)
                    pending.append(step)

    def _steps(self, node: ast.expr, wraps: int) -> list[Use] | None:
        """The next places that hold the object; None if it goes no further."""
        parent, target = self._view.parent(node), self._storage.stored_in(node)
        if isinstance(target, ast.Subscript) and self._is_array(target.value):
            return None  # only its numbers are copied in
        if isinstance(parent, (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ListComp, ast.GeneratorExp, ast.DictComp)):
            return self._stored(target, wraps) if target else [Use(parent, wraps + 1)]
        if isinstance(parent, ast.BoolOp) or (isinstance(parent, ast.IfExp) and node is not parent.test):
            return [Use(parent, wraps)]
        if isinstance(parent, (ast.Assign, ast.AnnAssign)) and parent.value is node:
            targets = parent.targets if isinstance(parent, ast.Assign) else [parent.target]
            return [use for target in targets for use in self._stored(target, wraps)]
        if isinstance(parent, ast.Return):
            callers = self.callers(self._view.scope_of(parent))  # pyright: ignore[reportArgumentType]
            lost = [] if callers.is_complete and callers.invocations else [Use(node, -1)]
            return [Use(call, wraps) for call, _ in callers.invocations] + lost
        if isinstance(parent, ast.arguments):
            function: Function = self._view.parent(parent)  # pyright: ignore[reportAssignmentType]
            parameters = [it for it in _parameters(function) if default_of(function, it) is node]
            return [use for parameter in parameters for use in self._stored(parameter, wraps)]
        if isinstance(parent, ast.Attribute) and parent.attr in RETURNS_SELF and (call := self._view.call_of(parent)):
            return [Use(call, wraps)]
        if isinstance(parent, ast.keyword) or (isinstance(parent, ast.Call) and parent.func is not node):
            return self._passed(parent if isinstance(parent, ast.keyword) else node, wraps)
        return self._unwrapped(node, parent, wraps) if wraps else None

    def _is_array(self, node: ast.expr) -> bool:
        value = self._value(node)
        return isinstance(value, TensorValue) or is_kind(value, "array")

    def _unwrapped(self, node: ast.expr, parent: ast.AST, wraps: int) -> list[Use] | None:
        if isinstance(parent, ast.Subscript) and parent.value is node:
            is_item = not isinstance(parent.slice, ast.Slice)
            return [Use(parent, wraps - is_item)] if isinstance(parent.ctx, ast.Load) else []
        if isinstance(parent, (ast.For, ast.comprehension)) and parent.iter is node:
            return self._stored(parent.target, wraps - 1)
        if isinstance(parent, ast.AugAssign):
            return self._stored(parent.target, wraps)
        return [Use(parent, wraps)] if isinstance(parent, ast.BinOp) else None

    def _passed(self, argument: ast.expr | ast.keyword, wraps: int) -> list[Use] | None:
        call = self._view.parent(argument)
        if isinstance(call, ast.Call) and self._symbols.canonical(call.func) in _SAME_CONTAINER:
            return [Use(call, wraps)]
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr == "append":
            return self._put_in(call.func.value, wraps)
        parameters = self.parameters_for(argument)
        return [use for parameter in parameters for use in self._stored(parameter, wraps)] if parameters else None

    def _stored(self, target: ast.expr | ast.arg, wraps: int) -> list[Use]:
        if isinstance(target, (ast.Tuple, ast.List)):
            return [use for item in target.elts for use in self._stored(item, max(wraps - 1, 0))]
        if isinstance(target, ast.Subscript):
            return self._put_in(target.value, wraps)
        reads = self._storage.reads(target)
        # What is stored outside a function and never read is there for code that is not seen.
        is_local = not isinstance(target, ast.Attribute) and not isinstance(self._view.scope_of(target), ast.Module)
        return [Use(target, -1)] if reads is None or not (reads or is_local) else [Use(read, wraps) for read in reads]  # pyright: ignore[reportArgumentType]

    def _put_in(self, container: ast.expr, wraps: int) -> list[Use]:
        """The object is added to a container, which is followed only from where it is made."""
        made = [self._storage.assigned(binder) for binder in self._storage.binders(container)]
        is_made_here = made and all(isinstance(node, (ast.List, ast.Dict, ast.Call)) for node in made)
        return [Use(node, wraps + 1) for node in made if node] if is_made_here else [Use(container, -1)]


def _joined(parts: Iterable[Callers]) -> Callers:
    parts = list(parts)
    invocations = tuple(dict.fromkeys(invocation for part in parts for invocation in part.invocations))
    return Callers(invocations, all(part.is_complete for part in parts), any(part.is_data_step for part in parts))


def _may_call(base: Name | None, method: str) -> bool:
    """Whether a base class from outside the project may call a method of this name."""
    return base is None or not lineage(base.canonical) or is_recorded(f"{base.canonical}.{method}")


def _positional(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]


def _parameters(function: Function) -> list[ast.arg]:
    return [*_positional(function), *function.args.kwonlyargs]


def default_of(function: Function, parameter: ast.arg) -> ast.expr | None:
    arguments = function.args
    pairs = [*zip(reversed(_positional(function)), reversed(arguments.defaults))]
    return dict([*pairs, *zip(arguments.kwonlyargs, arguments.kw_defaults)]).get(parameter)


def _argument(call: ast.Call, is_bound: bool, function: Function, parameter: ast.arg) -> ast.expr | None:
    for each, argument in zip(_positional(function)[is_bound:], call.args):
        if isinstance(argument, ast.Starred):
            break
        if each is parameter:
            return argument
    return next((keyword.value for keyword in call.keywords if keyword.arg == parameter.arg), None)
