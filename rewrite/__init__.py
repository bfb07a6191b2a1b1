"""Edit MindSpore networks from a program: `SymbolTree`, its patterns and its passes.

The names are loaded on first use, because the migrator imports this package for its engine and must start fast.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .symboltree.errors import CellNotFoundError, RewriteError
    from .symboltree.node import Node
    from .symboltree.passes import fold_conv_bn, replace_layers, wrap_layers
    from .symboltree.patterns import PatternEngine, PatternNode, Replacement, VarNode
    from .symboltree.tree import Position, Problem, SymbolTree, TreeNodeHelper
    from .symboltree.values import NodeType, ScopedValue, ValueType

__all__ = [
    "CellNotFoundError",
    "Node",
    "NodeType",
    "PatternEngine",
    "PatternNode",
    "Position",
    "Problem",
    "Replacement",
    "RewriteError",
    "ScopedValue",
    "SymbolTree",
    "TreeNodeHelper",
    "ValueType",
    "VarNode",
    "fold_conv_bn",
    "replace_layers",
    "wrap_layers",
]


def __getattr__(name: str) -> object:
    if name in __all__:
        from importlib import import_module

        for module in ("errors", "values", "node", "tree", "patterns", "passes"):
            if value := getattr(import_module(f".symboltree.{module}", __name__), name, None):
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
