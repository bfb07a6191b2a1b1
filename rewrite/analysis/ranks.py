"""How many axes a Tensor may have, as far as that matters: none, one, or more."""

from __future__ import annotations

import ast
import enum

from ..source.syntax import literal
from .fixed_point import Fact, Solver
from .operators import shape_rule
from .origins import Origin, origins
from .resolver import Resolver
from .results import operator_call
from .values import TensorValue, is_kind


class Rank(enum.IntEnum):
    """Broadcasting gives the greater of two."""

    SCALAR = 0
    VECTOR = 1
    UNKNOWN = 2
    MATRIX_OR_MORE = 3


Ranks = frozenset[Rank]

_GIVE = {"scalar": Rank.SCALAR, "vector": Rank.VECTOR, "matrix": Rank.MATRIX_OR_MORE}
_SHAPE_AT = {"zeros": 0, "ones": 0, "full": 0, "initializer": 1, "fill": 1}


class PossibleRanks:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.of: Fact[ast.AST, Ranks] = Fact(Solver(), self._of, start=Ranks(), unknown=Ranks({Rank.UNKNOWN}))

    def _of(self, node: ast.AST) -> Ranks:
        return Ranks().union(*map(self._made_by, origins(self._resolver, node, stop=_is_indexing)))

    def _made_by(self, origin: Origin) -> Ranks:
        node = origin.node
        if is_kind(origin.value(self._resolver), "int", "float", "bool") or getattr(node, "attr", "") == "scale_sense":
            return Ranks({Rank.SCALAR})
        if not origin.places and isinstance(node, (ast.List, ast.Tuple)) and node.elts:
            above = {Rank.SCALAR: Rank.VECTOR, Rank.UNKNOWN: Rank.UNKNOWN}
            return Ranks(above.get(rank, Rank.MATRIX_OR_MORE) for rank in self.of(node.elts[0]))
        if not origin.places and isinstance(node, ast.BinOp):
            return self._broadcast(node.left, node.right)
        if not origin.places and isinstance(node, ast.Subscript) and self._picks_one(node):
            return self._without_an_axis(node.value)
        if not origin.places and isinstance(node, ast.UnaryOp):
            return self.of(node.operand)
        return self._result(node) if isinstance(node, ast.Call) and not origin.places else Ranks({Rank.UNKNOWN})

    def _picks_one(self, node: ast.Subscript) -> bool:
        value = self._resolver.value
        return is_kind(value(node.slice), "int") and isinstance(value(node.value), TensorValue)

    def _result(self, call: ast.Call) -> Ranks:
        key, inputs = operator_call(call, self._resolver.value)
        rule = shape_rule(key)
        if rule == "same" and inputs:
            return self.of(inputs[0])
        if rule == "broadcast" and len(inputs) == 2:
            return self._broadcast(*inputs)
        if rule in ("loss", "losses"):
            reductions = [it for it in map(literal, self._settings(call)) if it in ("mean", "sum", "none")]
            is_reduced = reductions != ["none"] if reductions else rule == "loss"
            return Ranks({Rank.SCALAR if is_reduced else Rank.UNKNOWN})
        if rule == "reduced" and inputs:
            return self._reduced(call, *inputs)
        if key in ("reshape", "view") and len(inputs) > 1:
            return Ranks({Rank.MATRIX_OR_MORE if len(inputs) > 2 else self._of_shape(inputs[1])})
        if key in _SHAPE_AT and len(inputs) > _SHAPE_AT[key]:
            return Ranks({self._of_shape(inputs[_SHAPE_AT[key]])})
        return Ranks({_GIVE.get(rule or "", Rank.UNKNOWN)})

    def _reduced(self, call: ast.Call, tensor: ast.expr, *axes: ast.expr) -> Ranks:
        options = [literal(option) for option in (*axes, *self._settings(call))]
        if all(option is False or option in (None, ()) for option in options):
            return Ranks({Rank.SCALAR})
        keeps_axes = any(option is True or option is ... for option in options)
        return Ranks({Rank.UNKNOWN}) if keeps_axes else self._without_an_axis(tensor)

    def _without_an_axis(self, tensor: ast.expr) -> Ranks:
        return Ranks(Rank.SCALAR if rank == Rank.VECTOR else Rank.UNKNOWN for rank in self.of(tensor))

    def _settings(self, call: ast.Call) -> list[ast.expr]:
        """Such as `keep_dims`: the keywords of a call, and the arguments with which its operator is made."""
        made: list[ast.Call] = list(getattr(self._resolver.value(call.func), "origins", ()))
        keywords = (keyword.value for each in (call, *made) for keyword in each.keywords)
        return [*(argument for each in made for argument in each.args), *keywords]

    def _of_shape(self, shape: ast.expr) -> Rank:
        lengths = getattr(self._resolver.definition(shape), "elts", None)
        if lengths is None or ast.Starred in map(type, lengths):
            return Rank.VECTOR if is_kind(self._resolver.value(shape), "int") else Rank.UNKNOWN
        return Rank(len(lengths)) if len(lengths) < 2 else Rank.MATRIX_OR_MORE

    def _broadcast(self, left: ast.expr, right: ast.expr) -> Ranks:
        return Ranks(max(first, second) for first in self.of(left) for second in self.of(right))


def _is_indexing(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript)
