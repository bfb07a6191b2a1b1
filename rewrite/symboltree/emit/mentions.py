"""Where the project names a class or a function in order to run it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from ..model.language import dotted_name
from ..model.network import NetworkModel

# Functions that are given a class only to recognise its instances.
_ASKING = frozenset(
    "super isinstance issubclass find_nodes is_a replace_layers wrap_layers PatternNode PatternEngine "
    "from_file create".split()
)


def making_mentions(network: NetworkModel, unit: Any) -> Iterator[ast.expr]:
    """The mentions of a class or function through which it may come to run."""
    for mention in network.sources.analysis.symbols.mentions(unit)[0]:
        parents = network.sources.module_of(mention).index.parents
        node: ast.AST = mention
        while isinstance(parents[node], (ast.Tuple, ast.List, ast.Subscript, ast.keyword, ast.BinOp)):
            node = parents[node]
        parent = parents[node]
        name = (dotted_name(getattr(parent, "func", parent)) or "").rpartition(".")[2]
        is_asked = isinstance(parent, ast.Call) and node is not parent.func and name in _ASKING
        is_annotation = node in (getattr(parent, "annotation", None), getattr(parent, "returns", None))
        is_field = isinstance(parent, ast.Attribute) and not isinstance(parents[parent], ast.Call)
        if not (is_asked or is_annotation or is_field or isinstance(parent, ast.Compare)):
            yield mention
