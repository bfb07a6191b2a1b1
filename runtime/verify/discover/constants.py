"""The numbers with which changed code compares. Random inputs never hit them, so they are put into some."""

from __future__ import annotations

import ast
import difflib
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ..syntax import last_name, parse

_COMPARES = re.compile(
    r"clip|clamp|equal|greater|less|^(eq|ne|ge|gt|le|lt)$|isclose|max|min(imum)?$|where|select|thresh|hard|shrink"
    r"|floor|ceil|round|sign$|relu|softplus|huber|smoothl1|bucket|heaviside|ignore_|padding_idx",
    re.IGNORECASE,
)
_ROUNDS = re.compile(r"round|rint|floor|ceil|trunc", re.IGNORECASE)
_TIES = (0.5, 1.5, 2.5, -0.5, -1.5, 1, -1)
_MOST_NUMBERS = 16
_LARGEST = 1e6


def compared_numbers(old: bytes, new: bytes) -> list[float]:
    """Those of the statements that differ, of the statements that use what they bind, and of the names in these."""
    sides = [list(_parts(parse(data))) for data in (old, new)]
    matcher = difflib.SequenceMatcher(None, *([_dump(part) for part in side] for side in sides), autojunk=False)
    numbers: list[float] = []
    for tag, start, end, first, last in matcher.get_opcodes():
        changed = [sides[0][start:end], sides[1][first:last]] if tag != "equal" else []
        nodes = [node for side, parts in zip(sides, changed) for node in _related(parts, side)]
        called = [last_name(node.func) for node in nodes if isinstance(node, ast.Call)]
        keywords = [node.arg or "" for node in nodes if isinstance(node, ast.keyword)]
        if any(isinstance(node, ast.Compare) for node in nodes) or any(map(_COMPARES.search, called + keywords)):
            numbers += _numbers(nodes)
        numbers += _TIES * any(map(_ROUNDS.search, called))
    return limited(numbers)


def live_numbers(old: Iterable[Any], new: Iterable[Any]) -> list[float]:
    """The same for two built networks, each given as its layers or as a function: by source, and by attributes."""
    sources, settings = [], []
    for layers in (list(old), list(new)):
        texts = []
        for owner in dict.fromkeys(layer if inspect.isroutine(layer) else type(layer) for layer in layers):
            if not str(getattr(owner, "__module__", "")).startswith(("mindspore", "msrewrite.runtime")):
                with suppress(OSError, TypeError):  # it has no source
                    texts.append(textwrap.dedent(inspect.getsource(owner)))
        sources.append("\n".join(texts).encode(errors="replace"))
        settings.append({v for layer in layers for v in getattr(layer, "__dict__", {}).values() if type(v) is float})
    return limited([*compared_numbers(*sources), *sorted(settings[0] ^ settings[1])])


def limited(numbers: Iterable[float]) -> list[float]:
    return [number for number in dict.fromkeys(numbers) if abs(number) <= _LARGEST][:_MOST_NUMBERS]


def _parts(tree: ast.AST | None) -> Iterator[ast.AST]:
    """Simple statements, the conditions of branches, and each default of a function as an assignment."""
    for node in ast.iter_child_nodes(tree) if tree else ():
        if isinstance(node, ast.arguments):
            for argument, default in zip(reversed(node.args), reversed(node.defaults)):
                yield ast.Assign([ast.Name(argument.arg, ast.Store())], default)
        elif hasattr(node, "body") and not isinstance(node, ast.expr):
            yield from _parts(node)
        elif isinstance(node, (ast.stmt, ast.expr)):
            yield node


def _dump(part: ast.AST) -> str:
    with suppress(RecursionError):
        return ast.dump(part)
    return ""


def _related(changed: list[ast.AST], parts: list[ast.AST]) -> Iterator[ast.AST]:
    """The nodes of the changed parts, of those that read a setting or layer which they bind, and of definitions."""
    settings = [part for part in parts if isinstance(part, ast.Assign) and _is_setting(part)]
    found = list(changed)
    for _ in range(2):  # an argument becomes an attribute, which is then used
        bound = {name for part in found if part in settings for name in _names(part, ast.Store)}
        found += [part for part in parts if bound and part not in found and bound & _names(part, ast.Load)]
    for _ in range(2):
        read = {name for part in found for name in _names(part, ast.Load)}
        found += [part for part in settings if part not in found and read & _names(part, ast.Store)]
    return (node for part in found for node in ast.walk(part))


def _is_setting(assignment: ast.Assign) -> bool:
    """Whether it binds an attribute, or a name to literals, rather than passing a tensor on."""
    is_literal = not any(isinstance(node, ast.Name) for node in ast.walk(assignment.value))
    return is_literal or any(isinstance(node, ast.Attribute) for node in ast.walk(assignment.targets[0]))


def _names(part: ast.AST, use: type) -> set[str]:
    nodes = (node for node in ast.walk(part) if isinstance(node, (ast.Name, ast.Attribute)))
    return {last_name(node) for node in nodes if isinstance(node.ctx, use)} - {"self"}


def _numbers(nodes: list[ast.AST]) -> list[float]:
    negated = {id(node.operand) for node in nodes if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)}
    values = [(node, node.value) for node in nodes if isinstance(node, ast.Constant)]
    return [
        -v if id(node) in negated else v for node, v in values if isinstance(v, (int, float)) and type(v) is not bool
    ]
