"""Stand-ins for names whose spelling depends on the file that the code ends up in. NUL cannot occur in source."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from ..editing.edits import Edit
from ..source.errors import SourceError
from ..source.text import Source
from .errors import RewriteError
from .language import dotted_name, edited_span, own_names

_MARKER = re.compile(r"\0([^\0]*)\0")
# What these names mean in code given as text, unless the file binds them itself.
CUSTOMARY = {
    "mindspore": "mindspore",
    "ms": "mindspore",
    "nn": "mindspore.nn",
    "ops": "mindspore.ops",
    "P": "mindspore.ops",
    "F": "mindspore.ops",
    "mint": "mindspore.mint",
    "mstype": "mindspore",
    "Tensor": "mindspore.Tensor",
    "Parameter": "mindspore.Parameter",
    "np": "numpy",
}
UNKNOWN_VALUE = "?"  # an argument of a live layer that cannot be recovered; written as `...`


def marker(dotted: str) -> str:
    return f"\0{dotted}\0"


def markers_in(code: str) -> list[str]:
    return _MARKER.findall(code)


def substitute(code: str, spell: Callable[[str], str]) -> str:
    return _MARKER.sub(lambda match: spell(match[1]), code)


def as_names(code: str) -> str:
    """The code with a name for each marker, so that it parses."""
    return substitute(code, lambda dotted: f"_marker_{dotted.encode().hex()}_")


def as_markers(edit: Edit) -> Edit:
    text = re.sub(r"_marker_([0-9a-f]*)_", lambda match: marker(bytes.fromhex(match[1]).decode()), edit.text)
    return edit._replace(text=text)


def parse_expression(code: str) -> tuple[Source, ast.expr]:
    try:
        source = Source(code.strip())
        body = source.tree.body
    except SourceError as error:
        raise RewriteError(f"{code!r} is not valid Python: {error}") from None
    if len(body) != 1 or not isinstance(body[0], ast.Expr):
        raise RewriteError(f"{code!r} is not one expression")
    return source, body[0].value


def mark_names(code: str, meaning: Callable[[str, str], str | None]) -> str:
    """Put a marker for each dotted name in `code` whose first word `meaning(word, name)` translates."""
    source, expression = parse_expression(code)
    local = {name for node in ast.walk(expression) for name in own_names(node)}
    edits, pending = [], list[ast.AST]([expression])
    while pending:
        node = pending.pop()
        root, dot, rest = (dotted_name(node) or "").partition(".")
        if not root:
            pending += () if isinstance(node, ast.JoinedStr) else ast.iter_child_nodes(node)
        elif root not in local and (full := meaning(root, root + dot + rest)) is not None:
            text = marker(full) + dot + rest if full.startswith("@") else marker(full + dot + rest)
            edits.append(Edit(*source.span(node), text))
    return edited_span(source.text, source.span(expression), edits)
