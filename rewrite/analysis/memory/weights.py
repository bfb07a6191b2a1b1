"""`set_data` and `load_param_into_net` now keep the memory that they are given. Who else holds that memory?"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import cached_property

from ..fixed_point import Fact, Solver
from ..names import lineage, name_of
from ..resolver import Resolver
from ..results import WEIGHT_NAMES
from ..values import Entries, Items, Plain, TensorValue
from .order import Order
from .views import Views

LISTINGS = frozenset("get_parameters trainable_params untrainable_params parameters_dict parameters_and_names".split())
SETTERS = ("set_data", "assign_value")
LOAD_INTO_NET = name_of("mindspore.load_param_into_net").canonical
_LOAD = name_of("mindspore.load_checkpoint").canonical
_REPACK = frozenset(
    {"collections.OrderedDict", "mindspore.ParameterTuple"}
    | {f"builtins.{name}" for name in "dict list tuple zip enumerate sorted reversed iter next filter".split()}
)
_PARTS = {
    **dict.fromkeys((ast.List, ast.Tuple), "elts"),
    **dict.fromkeys((ast.ListComp, ast.GeneratorExp), "elt"),
    **dict.fromkeys((ast.Subscript, ast.DictComp, ast.Starred), "value"),
    ast.Dict: "values",
}
# The origin of what a network or another object holds, for as long as it lives.
_HELD = ast.Constant(None)

Origins = frozenset[ast.AST]


def binds_parameter(resolver: Resolver, binder: ast.AST) -> bool:
    """Whether a target is given a new Parameter, or goes through those of a network."""
    statement = resolver.view.parent(binder)
    statement = resolver.view.parent(statement) if isinstance(statement, ast.Tuple) else statement
    if isinstance(statement, ast.Assign):
        return (
            isinstance(statement.value, ast.Call)
            and resolver.symbols.canonical(statement.value.func) == "mindspore.Parameter"
        )
    listing = getattr(statement, "iter", None)
    is_listed = listing and any(getattr(node, "attr", None) in LISTINGS for node in ast.walk(listing))
    return bool(is_listed) and isinstance(resolver.value(binder), TensorValue)


def is_parameter(resolver: Resolver, node: ast.expr) -> bool:
    if isinstance(node, ast.Attribute) and node.attr == "data":
        return is_parameter(resolver, node.value)
    if binders := resolver.storage.binders(node):
        return all(binds_parameter(resolver, binder) for binder in binders)
    return getattr(node, "attr", None) in WEIGHT_NAMES and isinstance(resolver.value(node), TensorValue)


def _is_setter(call: ast.Call) -> bool:
    return getattr(call.func, "attr", None) in SETTERS


def _receiver(call: ast.Call) -> ast.expr:
    """The Parameter or the network that a call gives weights to."""
    if _is_setter(call) and isinstance(call.func, ast.Attribute):
        return call.func.value
    return next(iter([*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "net")]), call)


class TiedWeights:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view, self._order = resolver, resolver.view, resolver.ask(Order)
        self._origins: Fact[ast.AST, Origins] = Fact(
            Solver(), self._find_origins, start=frozenset(), unknown=frozenset({_HELD})
        )

    def given(self, call: ast.Call) -> ast.expr | None:
        """The Tensor, or the dict of them, whose memory a call keeps."""
        is_setter = _is_setter(call)
        if not is_setter and self._resolver.symbols.canonical(call.func) != LOAD_INTO_NET:
            return None
        by_keyword = [keyword.value for keyword in call.keywords if keyword.arg in ("data", "value", "parameter_dict")]
        return next(iter(by_keyword or call.args[0 if is_setter else 1 :]), None)

    def is_held_elsewhere(self, call: ast.Call, given: ast.expr) -> bool:
        """Whether training the receiver would now change another network, or a value that is used again."""
        if isinstance(self._resolver.value(given), Plain) or self._is_receivers_own(call, given):
            return False
        if _is_setter(call) and isinstance(self._resolver.definition(given), ast.BinOp):
            return False  # the result of arithmetic is on the device, where 1.x shared it too
        origins = self._origins(given)
        return _HELD in origins or any(self._is_used_again(call, given, origin) for origin in origins)

    def _is_receivers_own(self, call: ast.Call, given: ast.expr) -> bool:
        """As in `p.set_data(p.data.astype(dtype))`."""
        root = self._resolver.ask(Views).root(given)
        root = root.value if isinstance(root, ast.Attribute) and root.attr == "data" else root
        return _is_setter(call) and ast.dump(_receiver(call)) == ast.dump(root)

    def _may_clash(self, call: ast.Call, other: ast.Call) -> bool:
        """Whether two calls may take the same entry of a dict. An optimiser's entries are not its network's."""
        if call is other:
            return True
        entries = [
            getattr(node, "value", node) if getattr(node, "attr", "") == "data" else node
            for node in (self.given(call), self.given(other))
        ]
        keys = {ast.dump(entry.slice) for entry in entries if isinstance(entry, ast.Subscript)}
        classes = (lineage(self._resolver.mindspore_class(_receiver(it)) or "") for it in (call, other))
        return len(keys) < 2 and sum("mindspore.nn.Optimizer" in cls for cls in classes) != 1

    def _is_used_again(self, call: ast.Call, given: ast.expr, origin: ast.AST) -> bool:
        order = self._order
        if isinstance(origin, ast.Call) and self._resolver.symbols.canonical(origin.func) == _LOAD:
            networks = [*origin.args[1:2], *(keyword.value for keyword in origin.keywords if keyword.arg == "net")]
            if any(ast.dump(network) != ast.dump(_receiver(call)) for network in networks):
                return True
        home = order.function_of(origin)
        places = order.places(call, home)
        if not places:
            return isinstance(home, ast.Module)
        # A loop that takes another Tensor out of a dict in each round gives none of them twice.
        loop = next(iter(order.loops(call)), None)
        varies = loop and _is_setter(call) and self._varies(given, loop)
        later = [
            place
            for other in self._takers
            if (found := order.places(other, home))
            and origin in self._origins(self.given(other) or other)
            and self._may_clash(call, other)
            for place in found
        ]
        later += self._plain_reads(given, home)
        return any(order.may_follow(a, b, without=origin, once=loop if varies else None) for a in places for b in later)

    def _varies(self, given: ast.expr, loop: ast.AST) -> bool:
        names = [node for node in ast.walk(given) if isinstance(node, ast.Name)]
        binders = (binder for name in names for binder in self._resolver.storage.binders(name))
        return any(loop in self._order.loops(binder) for binder in binders)

    def _plain_reads(self, given: ast.expr, home: ast.AST) -> list[ast.AST]:
        """Where a variable that holds one Tensor is read for its numbers."""
        storage = self._resolver.storage
        if not isinstance(given, ast.Name) or not isinstance(self._resolver.value(given), TensorValue):
            return []
        assigned = [
            binder for binder in storage.binders(given) if isinstance(storage.assigned(binder), (ast.Call, ast.BinOp))
        ]
        reads = (read for binder in assigned for read in storage.reads(binder) or () if read is not given)
        used = (read for read in reads if getattr(self._view.parent(read), "attr", None) not in ("shape", "dtype"))
        return [read for read in used if self._order.function_of(read) is home]

    @cached_property
    def _takers(self) -> list[ast.Call]:
        """The project's calls that keep what they are given."""
        calls = []
        for name in (*SETTERS, "load_param_into_net"):
            for module in self._view.mentioning(name):
                mentions = [*module.index.attributes.get(name, ()), *module.index.names.get(name, ())]
                calls += filter(None, map(module.index.call_of, mentions))
        return list(filter(self.given, calls))

    # Where memory comes from

    def _all(self, nodes: Iterable[ast.AST | None]) -> Origins:
        return frozenset().union(*(self._origins(node) for node in nodes if node))

    def _find_origins(self, node: ast.AST) -> Origins:
        """The expressions that made the memory of a Tensor, or of the Tensors in a container."""
        resolver = self._resolver
        if isinstance(node, ast.arg):
            passed, callers = resolver.calls.arguments(node)
            return self._all(passed) | ({node} if not passed or not callers.is_complete else set())
        if isinstance(resolver.value(node), Plain) or isinstance(node, ast.Constant):
            return frozenset()
        if isinstance(getattr(node, "ctx", None), ast.Store):
            parent = self._view.parent(node)
            whole = resolver.storage.assigned(node) or getattr(parent, "iter", None)
            return self._all([whole or parent]) if whole or isinstance(parent, ast.Tuple) else frozenset({node})
        if isinstance(node, ast.Attribute):
            return self._origins(node.value) if node.attr in ("data", "T") else frozenset({_HELD})
        if isinstance(node, (ast.Name, ast.alias)):
            return self._all(
                resolver.storage.binders(node) if isinstance(node, ast.Name) else resolver.symbols.global_binders(node)
            )
        if isinstance(node, ast.IfExp):
            return self._all([node.body, node.orelse])
        added = (
            self._all(item for item, _ in resolver.storage.additions(node))
            if isinstance(node, ast.expr)
            else frozenset()
        )
        if type(node) in _PARTS:
            parts = getattr(node, _PARTS[type(node)])
            return added | self._all(parts if isinstance(parts, list) else [parts])
        return added | self._call_origins(node) if isinstance(node, ast.Call) else frozenset({node})

    def _call_origins(self, call: ast.Call) -> Origins:
        resolver, method = self._resolver, getattr(call.func, "attr", None)
        receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
        name = resolver.symbols.canonical(call.func)
        if method in LISTINGS:
            return frozenset({_HELD})
        if name in _REPACK:
            return self._all(call.args)
        is_container = receiver and isinstance(resolver.value(receiver), (Items, Entries))
        if method in ("items", "values", "get", "pop") or (method == "copy" and is_container):
            return self._all([receiver])
        if name != "copy.deepcopy" and (view := resolver.ask(Views).of(call)):
            return self._origins(view.source)
        functions = [
            function for function, _ in resolver.calls.callees(call) if getattr(function, "name", "") != "construct"
        ]
        origins = self._all(it for function in functions for it in self._view.module_of(function).results(function))
        # What a function makes, it makes anew in each call.
        outer = {it for it in origins if it is _HELD or self._order.function_of(it) not in functions}
        return frozenset(outer if outer == origins and functions else {*outer, call})
