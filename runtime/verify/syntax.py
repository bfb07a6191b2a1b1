"""Reading the user's Python without running it. The runtime imports nothing of the engine, so this stands apart."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def _parse(data: bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as the one for "\d", which would be printed or, in tests, raised
        return ast.parse(data)


def parse(data: bytes) -> ast.Module | None:
    try:
        return _parse(data)
    except _UNPARSABLE:
        return None


def fault_of(data: bytes) -> str:
    """Why a file does not parse; empty if it does."""
    try:
        _parse(data)
    except _UNPARSABLE as error:
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            return "it is UTF-16; save it as UTF-8"
        if isinstance(error, SyntaxError) and error.lineno:
            return f"line {error.lineno}: {error.msg}"
        return str(error) or "it is nested too deeply"
    return ""


def span(node: ast.AST) -> range:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))  # pyright: ignore
    return range(first, (getattr(node, "end_lineno", None) or first) + 1)


def last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def imports(tree: ast.AST) -> Iterator[tuple[str, ast.alias]]:
    """Each item of each import, after the module that it is taken `from`, if any."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield from ((getattr(node, "module", None) or "", alias) for alias in node.names)


def imported_modules(tree: ast.AST | None) -> Iterator[tuple[int, str]]:
    """The level and dotted name of each import."""
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.level, node.module or ""
