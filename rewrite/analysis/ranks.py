"""How many axes a Tensor may have, as far as that matters: none, one, or more."""

from __future__ import annotations

import ast
import enum

from ..source.syntax import literal
from .fixed_point import Fact, Solver
from .origins import Origin, origins
from .resolver import Resolver
from .results import operator_call
from .values import is_kind


class Rank(enum.IntEnum):
    """Broadcasting gives the greater of two."""

    SCALAR = 0
    VECTOR = 1
    UNKNOWN = 2
    MATRIX_OR_MORE = 3


Ranks = frozenset[Rank]

_GIVE = {
    **dict.fromkeys("scalartotensor scalartoarray".split(), Rank.SCALAR),
    **dict.fromkeys("arange linspace range ravel".split(), Rank.VECTOR),
    **dict.fromkeys(
        "conv1d conv2d conv3d conv2dtranspose batchnorm1d batchnorm2d dense embedding maxpool maxpool2d avgpool "
        "avgpool2d adaptiveavgpool2d adaptivemaxpool2d batchmatmul".split(),
        Rank.MATRIX_OR_MORE,
    ),
}
_KEEP = frozenset(
    "tensor parameter fromnumpy array asarray cast astype copy abs neg exp log sqrt rsqrt square reciprocal relu relu6 "
    "sigmoid tanh softmax dropout stopgradient clipbyvalue oneslike zeroslike transpose float32 float16".split()
)
_REDUCE = frozenset("sum mean max min reducesum reducemean reducemax reducemin".split())
_BROADCAST = frozenset("add sub mul div realdiv maximum minimum pow".split())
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
        if not origin.places and isinstance(node, ast.UnaryOp):
            return self.of(node.operand)
        return self._result(node) if isinstance(node, ast.Call) and not origin.places else Ranks({Rank.UNKNOWN})

    def _result(self, call: ast.Call) -> Ranks:
        key, inputs = operator_call(call, self._resolver.value)
        if key in _KEEP and inputs:
            return self.of(inputs[0])
        if key in _BROADCAST and len(inputs) == 2:
            return self._broadcast(*inputs)
        if key in _REDUCE and len(inputs) == 1 and not call.keywords and not self._has_settings(call):
            return Ranks({Rank.SCALAR})
        if key in ("reshape", "view") and len(inputs) > 1:
            return Ranks({Rank.MATRIX_OR_MORE if len(inputs) > 2 else self._of_shape(inputs[1])})
        if key in _SHAPE_AT and len(inputs) > _SHAPE_AT[key]:
            return Ranks({self._of_shape(inputs[_SHAPE_AT[key]])})
        return Ranks({_GIVE.get(key, Rank.UNKNOWN)})

    def _has_settings(self, call: ast.Call) -> bool:
        """Such as `keep_dims`, given where the operator is made."""
        made = getattr(self._resolver.value(call.func), "origins", ())
        return any(literal(it) is not False for each in made for it in (*each.args, *(k.value for k in each.keywords)))

    def _of_shape(self, shape: ast.expr) -> Rank:
        lengths = getattr(self._resolver.definition(shape), "elts", None)
        if lengths is None or ast.Starred in map(type, lengths):
            return Rank.VECTOR if is_kind(self._resolver.value(shape), "int") else Rank.UNKNOWN
        return Rank(len(lengths)) if len(lengths) < 2 else Rank.MATRIX_OR_MORE

    def _broadcast(self, left: ast.expr, right: ast.expr) -> Ranks:
        return Ranks(max(first, second) for first in self.of(left) for second in self.of(right))


def _is_indexing(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript)
