"""Seeing the value of each expression of the user's. Modules are rewritten as they are imported, in memory only."""

from __future__ import annotations

import ast
import builtins
import importlib.machinery
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

from ...probe.hooks import UserCode, patch

_SAW = "__msrewrite_saw__"
# Python does not evaluate these as it does other expressions.
_LEFT_ALONE = {"annotation", "returns", "pattern", "type_params"}


class Expression(NamedTuple):
    path: str
    span: tuple[int, int, int, int]
    """Line, column, end line and end column, as `ast` gives them."""
    kind: type
    is_written_to: bool
    """Whether it is the `x` of `x[index] = value`."""


def watch_expressions(
    user: UserCode, undo: ExitStack, kinds: tuple[type, ...], watcher: Callable[[Expression, Any], None]
) -> None:
    """Have `watcher` called after each expression of these kinds, in the modules that are imported from now on."""
    expressions: list[Expression] = []

    def saw(number: int, value: Any) -> Any:
        watcher(expressions[number], value)
        return value

    def watched(node: Any, path: str, is_written_to: bool = False) -> Any:
        if isinstance(node, list):
            return [watched(item, path) for item in node]
        if not isinstance(node, ast.AST):
            return node
        for name, child in ast.iter_fields(node):
            if name not in _LEFT_ALONE:
                setattr(node, name, watched(child, path, name == "value" and _is_item_target(node)))
        if not isinstance(node, kinds) or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return node
        span: Any = tuple(getattr(node, name, 0) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset"))
        expressions.append(Expression(path, span, type(node), is_written_to))
        name, number = ast.Name(_SAW, ast.Load()), ast.Constant(len(expressions) - 1)
        operand: Any = node
        call = ast.Call(ast.copy_location(name, node), [ast.copy_location(number, node), operand], [])
        return ast.copy_location(call, node)

    def compile_watched(original: Any, loader: Any, data: Any, file: str, *args: Any, **kwargs: Any) -> Any:
        path = user.path(str(file))
        try:
            return original(loader, watched(ast.parse(data, file), path) if path else data, file, *args, **kwargs)
        except RecursionError:  # a tree may be too deep where its text is not
            return original(loader, data, file, *args, **kwargs)

    setattr(builtins, _SAW, saw)
    patch(undo, importlib.machinery.SourceFileLoader, "source_to_code", compile_watched)


def _is_item_target(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
