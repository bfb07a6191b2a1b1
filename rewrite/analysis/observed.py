"""What a run of the program showed, as one more source of the analysis' answers."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import NamedTuple

from ..source.syntax import FUNCTIONS, end_of, start_of
from .module import Module
from .values import Plain, TensorValue, Value

Span = tuple[int, int, int, int]
"""Line, column, end line and end column in the file that ran, as `ast` gives them."""


class Observation(NamedTuple):
    """All that one expression was seen to be and to do."""

    kinds: frozenset[str] = frozenset()
    """"tensor", or kinds of a `Plain` value, such as "array", "int" and "other"."""
    dtypes: frozenset[str] = frozenset()
    modes: frozenset[str] = frozenset()
    """"graph" and "pynative"."""
    events: frozenset[str] = frozenset()
    """What happened there, for the rules that ask, such as "index-out-of-range"."""

    def refined(self, value: Value) -> Value:
        """The value that the source shows, with its gaps filled in."""
        if len(self.kinds) != 1 or "other" in self.kinds:
            return value
        (kind,), dtype = self.kinds, next(iter(self.dtypes)) if len(self.dtypes) == 1 else None
        if kind == "tensor":
            return TensorValue(dtype or getattr(value, "dtype", None))
        return Plain(kind, dtype) if value is None or kind == "array" else value


Observations = Mapping[Span, Observation]


def observations_in(module: Module, original: Module, observed: Observations) -> dict[ast.AST, Observation]:
    """The observations by node. In an edited module, an expression keeps those of its like in the same function."""
    seen = {node: observed.get((*start_of(node), *end_of(node))) for node in _expressions(original)}
    if module is original:
        return {node: observation for node, observation in seen.items() if observation}
    before, found = _by_text(original), {}
    for key, nodes in _by_text(module).items():
        observations = [seen[node] for node in before.get(key, ())]
        if len(observations) != len(nodes):
            observations = observations[:1] * len(nodes) if len(set(observations)) == 1 else []
        found.update((node, observation) for node, observation in zip(nodes, observations) if observation)
    return found


def _expressions(module: Module) -> list[ast.expr]:
    nodes = (node for node in module.index.parents if isinstance(node, ast.expr))
    return sorted((node for node in nodes if isinstance(getattr(node, "ctx", ast.Load()), ast.Load)), key=start_of)


def _by_text(module: Module) -> dict[tuple[str, ...], list[ast.expr]]:
    groups: dict[tuple[str, ...], list[ast.expr]] = {}
    for node in _expressions(module):
        holders = [it.name for it in module.index.ancestors(node) if isinstance(it, (*FUNCTIONS, ast.ClassDef))]
        groups.setdefault((module.source.code(node), *holders), []).append(node)
    return groups
