"""Edit MindSpore networks from a program: `SymbolTree`, its patterns and its passes.

The names are loaded on first use, because the migrator imports this package for its engine and must start fast.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .symboltree.api.folding import fold_conv_bn
    from .symboltree.api.node import Node
    from .symboltree.api.output import load_network
    from .symboltree.api.passes import replace_layers, wrap_layers
    from .symboltree.api.patterns import PatternEngine, PatternNode, Replacement, VarNode
    from .symboltree.api.tree import Position, Problem, SymbolTree, TreeNodeHelper
    from .symboltree.live.profiling import NodeProfile
    from .symboltree.model.errors import CellNotFoundError, RewriteError, RewriteWarning
    from .symboltree.model.values import NodeType, ScopedValue, ValueType

_HOMES = ("model.errors", "model.values", "api.tree", "api.patterns", "api.passes", "api.folding", "api.output")

__all__ = [
    "CellNotFoundError",
    "Node",
    "NodeProfile",
    "NodeType",
    "PatternEngine",
    "PatternNode",
    "Position",
    "Problem",
    "Replacement",
    "RewriteError",
    "RewriteWarning",
    "ScopedValue",
    "SymbolTree",
    "TreeNodeHelper",
    "ValueType",
    "VarNode",
    "fold_conv_bn",
    "load_network",
    "replace_layers",
    "wrap_layers",
]


def __getattr__(name: str) -> object:
    for module in _HOMES if name in __all__ else ():
        if value := getattr(import_module(f".symboltree.{module}", __name__), name, None):
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
