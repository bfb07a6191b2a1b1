"""Whether a constructor's arguments only set the sizes and options of layers, so that the same paths lead to them."""

from __future__ import annotations

import ast

from ...analysis.names import lineage
from ...analysis.values import Defined, Name
from ...source.syntax import is_read
from ..model.language import dotted_name, parameters
from ..model.network import NetworkModel

_PASSING = (ast.UnaryOp, ast.BinOp, ast.keyword, ast.Tuple)
_ARITHMETIC = frozenset(f"builtins.{name}" for name in ("int", "float", "round", "max", "min", "abs"))
_CONTAINERS = ("SequentialCell", "CellList", "CellDict")


def takes_only_sizes(network: NetworkModel) -> bool:
    """Follows each argument. It may be computed with, stored, and passed on; any other use counts against it."""
    constructor = network.root.method("__init__")
    if constructor is None:
        return False
    pending: list[ast.AST] = list(parameters(constructor[1].args)[1:])
    for binder in pending:
        for read in _reads(network, binder):
            binders = _receivers(network, read)
            if binders is None:
                return False
            pending += [each for each in binders if each not in pending]
    return True


def _reads(network: NetworkModel, binder: ast.AST) -> list[ast.expr]:
    module = network.sources.module_of(binder)
    if not isinstance(binder, ast.Attribute):
        return [*module.scopes.uses(getattr(binder, "arg", None) or getattr(binder, "id", ""), binder)]
    # What `construct` does with an attribute is no part of building.
    reads = (node for node in module.index.attributes[binder.attr] if is_read(node))
    return [node for node in reads if getattr(module.index.enclosing(node, ast.FunctionDef), "name", "") != "construct"]


def _receivers(network: NetworkModel, read: ast.expr) -> list[ast.AST] | None:
    """The variables, attributes and parameters that get the value; None if it may decide which layers there are."""
    analysis, node = network.sources.analysis, read
    parent = analysis.view.parent(node)
    while isinstance(parent, _PASSING) or (
        isinstance(parent, ast.Call) and analysis.symbols.canonical(parent.func) in _ARITHMETIC
    ):
        if isinstance(parent, ast.BinOp) and any(
            isinstance(each, (ast.List, ast.ListComp)) for each in ast.walk(parent)
        ):
            return None
        node, parent = parent, analysis.view.parent(parent)
    if isinstance(parent, ast.Assign):
        is_plain = all(isinstance(t, ast.Name) or dotted_name(getattr(t, "value", t)) == "self" for t in parent.targets)
        return [*parent.targets] if is_plain else None
    if not isinstance(parent, ast.Call) or node is parent.func:
        return None
    called = analysis.symbols.value(parent.func)
    if isinstance(called, Name):
        is_container = any(name.endswith(_CONTAINERS) for name in lineage(called.canonical))
        return [] if called.canonical.startswith(("mindspore.", "numpy.")) and not is_container else None
    if not (isinstance(called, Defined) and isinstance(called.node, ast.ClassDef)):
        return None
    function = next(iter(analysis.classes.members(called.node, "__init__")), None)
    if not isinstance(function, ast.FunctionDef) or any(isinstance(each, ast.Starred) for each in parent.args):
        return None
    names = parameters(function.args)[1:]
    if isinstance(node, ast.keyword):
        return [each for each in names if each.arg == node.arg] or None
    return [*function.args.args[1:][parent.args.index(node) :][:1]] or None  # type: ignore[arg-type]
