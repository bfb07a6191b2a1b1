"""Parsing and printing with LibCST, for pieces of a file that was read with `ast`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

import libcst as cst

from ...source.errors import SourceError

# A byte that could not be decoded is a surrogate in the text, and LibCST's parser does not take those.
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED = re.compile("_msrewrite_u([0-9a-f]{4})_")


@lru_cache(maxsize=4096)
def parse_module(code: str, newline: str = "\n") -> cst.Module:
    """Print its nodes with `code_of` and the same `newline`. Raises SourceError."""
    try:
        # LibCST takes the first line end for the usual one, and remembers only those that differ from it.
        module = cst.parse_module(f"#{newline}{escaped(code)}{newline}")
    except (cst.ParserSyntaxError, cst.CSTValidationError) as error:
        raise SourceError(f"LibCST cannot parse `{code}`") from error
    return module.with_changes(header=module.header[1:], has_trailing_newline=False)


def parse_statement(code: str, newline: str = "\n") -> Any:
    """A simple statement. Several, with semicolons between them, come as one line."""
    line: Any = parse_module(code, newline).body[0]
    return line.body[0] if len(line.body) == 1 else line


@lru_cache(maxsize=4096)
def parse_expression(code: str, newline: str = "\n") -> Any:
    """An expression, which may span lines. Several, with commas between them, come as a tuple without parentheses."""
    elements = parse_statement(f"[{code}]", newline).value.elements
    is_one = len(elements) == 1 and not isinstance(elements[0].comma, cst.Comma)
    if is_one and isinstance(elements[0], cst.StarredElement):
        return elements[0]
    return elements[0].value if is_one else cst.Tuple(elements, lpar=[], rpar=[])


def with_newline(code: str, newline: str) -> str:
    """New code with the line ends of the file that it goes into."""
    return re.sub(r"\r\n|\r|\n", newline, code)


def escaped(code: str) -> str:
    return _SURROGATE.sub(lambda match: f"_msrewrite_u{ord(match[0]):x}_", code)


def code_of(node: cst.CSTNode, newline: str = "\n") -> str:
    code = _printer(newline).code_for_node(node)
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), code)


@lru_cache
def _printer(newline: str) -> cst.Module:
    return cst.Module([], default_newline=newline)
