"""Python's own syntax, as far as the engine does not cover it: names and literals."""

from __future__ import annotations

import ast
import builtins
import keyword
import math
from typing import Any, cast

from ...analysis.scopes import COMPREHENSIONS
from ...source.errors import SourceError
from ...source.text import parse
from .errors import RewriteError


def is_identifier(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)


def is_builtin(name: str) -> bool:
    return hasattr(builtins, name)


def literal_code(value: Any) -> str:
    """The source of a constant. One of a subclass, such as an IntEnum or a NumPy string, is written as its base."""
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f'float("{value}")'
    base = next((kind for kind in (bool, int, complex, str, bytes) if isinstance(value, kind)), None)
    text = cast(Any, base).__repr__(value) if base else "..." if value is ... else repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in text else text


def dotted_name(node: ast.AST) -> str | None:
    """`a.b.c` for such a chain of attributes."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def stored_names(node: ast.AST) -> list[str]:
    return [n.id for n in ast.walk(node) if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)]


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [parameter for parameter in every if parameter]


def own_names(node: ast.AST) -> frozenset[str]:
    """The names that are local to `node`, if it opens a scope."""
    if isinstance(node, COMPREHENSIONS):
        return frozenset(name for loop in node.generators for name in stored_names(loop.target))
    if isinstance(node, (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef)):
        outer = {name for inner in ast.walk(node) if isinstance(inner, ast.Nonlocal) for name in inner.names}
        return frozenset([*(parameter.arg for parameter in parameters(node.args)), *stored_names(node)]) - outer
    return frozenset()


def first_part(definition: ast.FunctionDef | ast.ClassDef) -> ast.expr | ast.stmt:
    """What stands on the first line of a definition: its first decorator, or else itself."""
    return definition.decorator_list[0] if definition.decorator_list else definition


def snake_case(name: str) -> str:
    """`BatchNorm2d` as `batch_norm2d`, and `LeakyReLU` as `leaky_relu`."""
    name = name.replace("ReLU", "Relu").replace("Relu", "_Relu").replace("P_Relu", "Prelu")
    parts = ["_" * (b.isupper() and a.islower()) + b.lower() for a, b in zip(" " + name, name)]
    result = "".join(parts).strip("_")
    return result if is_identifier(result) else f"{result}_layer".lstrip("_")


def parse_expression(code: str) -> ast.expr:
    """Source that a caller gave."""
    try:
        body = parse(code.strip()).body
    except SourceError as error:
        raise RewriteError(f"{code!r} is not valid Python: {error}") from None
    if len(body) != 1 or not isinstance(body[0], ast.Expr):
        raise RewriteError(f"{code!r} is not one expression")
    return body[0].value
