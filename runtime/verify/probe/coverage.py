"""Which of the user's lines run. Each statement is marked as it is imported: tracing would halve everything's speed."""

from __future__ import annotations

import ast
import builtins
import importlib.machinery
from contextlib import ExitStack
from typing import Any

from .hooks import UserCode, patch

_MARK = "__msrewrite_ran__"


class LineCoverage:
    def __init__(self) -> None:
        self._ran: set[tuple[str, int, int]] = set()

    def install(self, user: UserCode, undo: ExitStack) -> None:
        def compile_marked(original: Any, loader: Any, data: Any, file: str, *args: Any, **kwargs: Any) -> Any:
            path = user.path(str(file))
            try:
                return original(loader, _marked(ast.parse(data, file), path) if path else data, file, *args, **kwargs)
            except RecursionError:  # a tree may be too deep where its text is not
                return original(loader, data, file, *args, **kwargs)

        setattr(builtins, _MARK, self._ran.add)
        patch(undo, importlib.machinery.SourceFileLoader, "source_to_code", compile_marked)

    def take(self) -> set[tuple[str, int]]:
        """The lines that ran since the last time."""
        lines = {(path, line) for path, first, last in list(self._ran) for line in range(first, last + 1)}
        self._ran.clear()
        return lines


def _marked(tree: ast.Module, path: str) -> ast.Module:
    for node in list(ast.walk(tree)):
        for name in ("body", "orelse", "finalbody"):
            block = getattr(node, name, None)
            if isinstance(block, list):
                setattr(node, name, [part for statement in block for part in (*_mark(statement, path), statement)])
    return tree


def _mark(statement: ast.stmt, path: str) -> list[ast.stmt]:
    is_text = isinstance(statement, ast.Expr) and type(statement.value).__name__ in ("Constant", "Str")
    if is_text or getattr(statement, "module", None) == "__future__":  # these must stay first
        return []
    inner = [*getattr(statement, "body", ()), *(case.pattern for case in getattr(statement, "cases", ()))]
    last = max(statement.lineno, inner[0].lineno - 1 if inner else _last_line(statement))
    lines: Any = (path, statement.lineno, last)
    mark = ast.Expr(ast.Call(ast.Name(_MARK, ast.Load()), [ast.Constant(lines)], []))
    return [ast.fix_missing_locations(ast.copy_location(mark, statement))]


def _last_line(statement: ast.stmt) -> int:
    return getattr(statement, "end_lineno", None) or max(getattr(node, "lineno", 0) for node in ast.walk(statement))
