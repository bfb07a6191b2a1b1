"""The NumPy scalars that meet a Tensor in an operation. They are rare, so the search starts where they are made."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .origins import origins
from .project import Project
from .resolver import Resolver
from .values import Items, TensorValue, is_kind

_TYPES = frozenset("float16 float32 int8 int16 int32 int64 uint8".split())
_REDUCTIONS = frozenset("mean sum prod max min std var norm".split())


def scalar_operands(resolver: Resolver) -> dict[ast.expr, bool]:
    """The right operands of a Tensor in this module that may be a NumPy scalar, each with whether it always is."""
    module = resolver.module
    is_known = resolver.project.text(module.path) is not None
    if module.path not in resolver.ask_project(_files_with_operands) and (is_known or not any(_operands(resolver))):
        return {}
    operations = [*module.index.nodes(ast.BinOp), *module.index.nodes(ast.AugAssign), *module.index.nodes(ast.Compare)]
    found = {}
    for node in (it for it in map(_right, operations) if it and _is_beside_tensor(resolver, it)):
        made = [not origin.places and _makes_scalar(resolver, origin.node) for origin in origins(resolver, node)]
        if any(made):
            found[node] = all(made)
    return found


def _files_with_operands(project: Project) -> set[str]:
    resolvers = (Resolver(module, project) for module in project.modules)
    return {project.homes[node].path for resolver in resolvers for node in _operands(resolver)}


def _operands(resolver: Resolver) -> Iterator[ast.expr]:
    index = resolver.index
    calls = (index.call_of(node) for name in (*_TYPES, *_REDUCTIONS) for node in index.attributes.get(name, ()))
    scalars = [call for call in calls if call and _makes_scalar(resolver, call)]
    return (node for node, wraps in resolver.calls.uses(scalars) if not wraps and _is_beside_tensor(resolver, node))


def _right(operation: ast.AST) -> ast.expr | None:
    if isinstance(operation, ast.Compare):
        return operation.comparators[0] if isinstance(operation.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE)) else None
    return operation.value if isinstance(operation, ast.AugAssign) else getattr(operation, "right", None)


def _is_beside_tensor(resolver: Resolver, node: ast.expr) -> bool:
    operation = resolver.view.parent(node)
    left = getattr(operation, "left", None) or getattr(operation, "target", node)
    return _right(operation) is node and isinstance(resolver.value(left), TensorValue)


def _makes_scalar(resolver: Resolver, node: ast.AST) -> bool:
    """A float64 does not count, because it is one of Python's floats."""
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return False
    is_function = (resolver.symbols.canonical(node.func) or "").startswith("numpy.")
    if node.keywords or len(node.args) != is_function:
        return False
    if node.func.attr in _TYPES:
        return is_function and not isinstance(resolver.value(node.args[0]), Items)
    value = resolver.value(node) if node.func.attr in _REDUCTIONS else None
    return is_kind(value, "array") and getattr(value, "dtype", None) not in ("float64", "float")
