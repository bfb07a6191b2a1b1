"""The dtypes that a value may have. `Resolver.value` gives one only if it is certain."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from .fixed_point import Fact, Solver
from .names import DATASET, lineage
from .operators import dtype_rule
from .origins import Calls, Origin, origins
from .resolver import Resolver
from .results import dtype_named, operator_call
from .values import Instance, Items, Plain, TensorValue, is_integer, is_kind

Dtypes = frozenset[str]

# Beside the names of dtypes, a set may hold these.
WHOLE, REAL = "whole number", "real number"
"""Python's numbers, which take the dtype of a Tensor that they meet."""
COLUMN, INPUT, UNKNOWN = "column", "argument", "unknown"
"""As it came from a dataset; as it came into a network from code that is not seen; made in some other way."""

# Arithmetic gives the later of two.
_ORDER = [WHOLE, "bool", *"uint8 int8 uint16 int16 uint32 int32 uint64 int64 int".split(), COLUMN, INPUT, UNKNOWN, REAL]
_ORDER += ["float16", "float", "float32", "float64"]
_RANKS = {dtype: rank for rank, dtype in enumerate(_ORDER)}
_NUMBERS = {"int": WHOLE, "bool": WHOLE, "shape": WHOLE, "float": REAL}


def is_whole(dtype: str) -> bool:
    """Whether it is the dtype of a Tensor of whole numbers."""
    return dtype == "bool" or is_integer(dtype)


def is_fractional(dtype: str) -> bool:
    return _RANKS.get(dtype, 0) >= _RANKS[REAL]


def wider(first: str, second: str) -> str:
    return max(first, second, key=lambda dtype: _RANKS.get(dtype, _RANKS[UNKNOWN]))


def is_dataset(resolver: Resolver, node: ast.AST) -> bool:
    """Whether the expression is a dataset, or an iterator over one."""
    value = resolver.value(node)
    is_iterator = isinstance(node, ast.Call) and getattr(node.func, "attr", "").endswith("_iterator")
    return is_iterator or (isinstance(value, Instance) and DATASET in lineage(value.cls))


class PossibleDtypes:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._in_calls: Fact[tuple[ast.AST, Calls], Dtypes] = Fact(
            Solver(), self._of, start=Dtypes(), unknown=Dtypes({UNKNOWN})
        )

    def of(self, node: ast.AST, calls: Calls = ()) -> Dtypes:
        return self._in_calls((node, calls))

    def named_by(self, node: ast.expr, calls: Calls = ()) -> Dtypes:
        """The dtypes that an expression such as `ms.float16`, `self.compute_type` or `x.dtype` may name."""
        found = set()
        for origin in origins(self._resolver, node, stop=lambda each: self._name(each) is not None, calls=calls):
            if name := self._name(origin.node):
                found.add(name)
            elif isinstance(origin.node, ast.Attribute) and origin.node.attr == "dtype":
                found.update(self.of(origin.node.value, origin.calls))
            elif isinstance(origin.node, ast.Call) and operator_call(origin.node, self._resolver.value)[0] == "dtype":
                found.update(self._any(origin.node.args, origin.calls))
            else:
                found.add(UNKNOWN)
        return Dtypes(found)

    def precision_of(self, layer: ast.expr) -> Dtypes:
        """The dtypes that `to_float` has been given where the layer is made."""
        calls = (origin.node for origin in origins(self._resolver, layer) if isinstance(origin.node, ast.Call))
        settings = (call.args[0] for call in calls if getattr(call.func, "attr", "") == "to_float" and call.args)
        return Dtypes().union(*map(self.named_by, settings))

    def _name(self, node: ast.AST) -> str | None:
        return dtype_named(node, self._resolver.value) if isinstance(node, ast.expr) else None

    def _of(self, subject: tuple[ast.AST, Calls]) -> Dtypes:
        node, calls = subject
        if (observation := self._resolver.observation(node)) and observation.dtypes:
            return observation.dtypes
        return Dtypes().union(*map(self._made_by, origins(self._resolver, node, self._is_set_layer_call, calls)))

    def _is_set_layer_call(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and self._is_layer(node.func) and bool(self.precision_of(node.func))

    def _is_layer(self, node: ast.expr) -> bool:
        return self._resolver.is_cell(self._resolver.value(node))

    def _made_by(self, origin: Origin) -> Iterable[str]:
        node, value = origin.node, origin.value(self._resolver)
        value = value.item if isinstance(value, Items) else value
        if isinstance(node, ast.Call) and self._is_set_layer_call(node):
            return self.precision_of(node.func)
        if isinstance(value, Plain) and value.kind != "array":
            return [_NUMBERS[value.kind]] if value.kind in _NUMBERS else []
        dtype = value.dtype if isinstance(value, (TensorValue, Plain)) else None
        if dtype and dtype != "float":
            return [dtype]
        if is_dataset(self._resolver, node):
            return [COLUMN]
        found = self._computed(node, origin.calls) if not is_kind(value, "array") else None
        if found is None:
            return [dtype or (INPUT if isinstance(node, ast.arg) and isinstance(value, TensorValue) else UNKNOWN)]
        return [each if is_fractional(each) else "float" for each in found] if dtype else found

    def _computed(self, node: ast.AST, calls: Calls) -> Dtypes | None:
        if isinstance(node, ast.BinOp):
            found = _promoted(self.of(node.left, calls), self.of(node.right, calls))
            return Dtypes(REAL if each == WHOLE and isinstance(node.op, ast.Div) else each for each in found)
        if isinstance(node, ast.UnaryOp):
            return self.of(node.operand, calls)
        if isinstance(node, ast.Name) and isinstance(update := self._resolver.view.parent(node), ast.AugAssign):
            before = self._any(self._resolver.storage.binders(node), calls)
            return _promoted(before, self.of(update.value, calls)) if node is update.target else None
        if isinstance(node, ast.Attribute) and node.attr in ("T", "data"):
            return self.of(node.value, calls)
        if isinstance(node, ast.Attribute) and node.attr == "global_step":  # of an optimizer that is not known as one
            return Dtypes({"int32"})
        if isinstance(node, (ast.Tuple, ast.List)) and node.elts:
            return self._any(node.elts, calls)
        return self._result(node, calls) if isinstance(node, ast.Call) else None

    def _result(self, call: ast.Call, calls: Calls) -> Dtypes | None:
        key, inputs = operator_call(call, self._resolver.value)
        rule, named = dtype_rule(key), [keyword.value for keyword in call.keywords if keyword.arg == "dtype"]
        if not inputs:
            return None
        if named or (key in ("cast", "astype", "tensor") and len(inputs) > 1):
            return self.named_by((named or inputs[1:])[0], calls)
        if key in ("tensor", "parameter"):
            return _as_tensor(self.of(inputs[0], calls))
        if key == "onehot" and len(inputs) == 4:
            return self.of(inputs[2], calls)
        if (rule == "promoted" and len(inputs) > 1) or (key in ("select", "where") and len(inputs) == 3):
            left, right = inputs[:2] if rule else inputs[1:]
            return _as_tensor(_promoted(self.of(left, calls), self.of(right, calls)))
        return self.of(inputs[0], calls) if rule in ("same", "float") else None

    def _any(self, nodes: Iterable[ast.AST], calls: Calls) -> Dtypes:
        return Dtypes().union(*(self.of(node, calls) for node in nodes))


def _as_tensor(dtypes: Dtypes) -> Dtypes:
    return Dtypes({WHOLE: "int64", REAL: "float32"}.get(dtype, dtype) for dtype in dtypes)


def _promoted(left: Dtypes, right: Dtypes) -> Dtypes:
    return Dtypes(wider(first, second) for first in left for second in right)
