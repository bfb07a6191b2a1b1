"""Hides the IPython syntax of a cell, so that the rest reads as Python."""

from __future__ import annotations

import re
from typing import NamedTuple

from .lines import Line
from .text import split_lines, try_parse

_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)")
_CELL_MAGICS_THAT_RUN_PYTHON = frozenset({"capture", "debug", "prun", "time", "timeit"})
_CELL_MAGICS_THAT_START_PYTHON = frozenset({"pypy", "python", "python3"})
_CELL_MAGICS_THAT_WRITE = frozenset({"file", "writefile"})

_ASSIGNMENT = r"(?P<seen>\s*(?:[\w.,*()\[\] ]+=\s*)?)"
_MAGIC_WITH_CODE = re.compile(
    _ASSIGNMENT + r"%(?:timeit|time|prun|memit)\s+(?:(?:-[nrpl]\s*\d+|-[sTD]\s+\S+|-[a-z]+|--[\w-]+)\s+)*"
)
_RUN = re.compile(
    r"""\s*%?run\s+(?:-[a-z]+\s+)*["']?(?:\./)?(?P<up>(?:\.\./)*)(?P<path>(?:(?!\d)\w+/)*(?!\d)\w+)"""
    r"""(?:\.py|\.ipynb)?["']?(?:\s|$)"""
)
_ESCAPE = re.compile(_ASSIGNMENT + r"[%!]")
_HELP_OR_AUTOCALL = re.compile(r"\s*[?,;/]|[^#'\"]+\?\s*$")
_BARE_MAGIC = re.compile(r"\s*(?:cat|cd|conda|cp|env|ll|load_ext|ls|matplotlib|mkdir|mv|pip|rm|run)\s+[^\s=(\[]")
_TOKEN = re.compile(r"\\.|\\$|'''|\"\"\"|[\"'#()\[\]{}]")


class CellCode(NamedTuple):
    """The Python of a cell. `margin` is the indentation that all its lines share."""

    lines: list[Line]
    margin: str
    shares_names: bool
    """Whether it runs in the notebook's namespace."""

    @property
    def code(self) -> str:
        return "".join(line.code + "\n" for line in self.lines)


def cell_code(source: str) -> CellCode | None:
    """None if the cell holds no Python."""
    lines = [Line.of(text) for text in split_lines(source)]
    first = next((index for index, line in enumerate(lines) if line.rest.strip()), None)
    if first is None:
        return None
    magic = _CELL_MAGIC.match(lines[first].rest)
    if magic and magic[1] not in _CELL_MAGICS_THAT_RUN_PYTHON:
        writes_python = magic[1] in _CELL_MAGICS_THAT_WRITE and magic[2].rstrip(" \t\"'").endswith(".py")
        if not writes_python and magic[1] not in _CELL_MAGICS_THAT_START_PYTHON:
            return None
        return CellCode([_hidden(line, "#") if index == first else line for index, line in enumerate(lines)], "", False)

    # IPython takes the indentation of the first line off all lines.
    margin = _indentation(lines[first].rest)
    lines = [Line.of(line.text, len(margin)) if line.rest.startswith(margin) else line for line in lines]
    return CellCode(hide_magics(lines), margin, True)


def hide_magics(lines: list[Line]) -> list[Line]:
    """Put plain Python in the place of each magic, shell command and call for help."""
    scanner, continues_magic, result = _Scanner(), False, []
    for line in lines:
        masked = line
        if continues_magic:
            masked = _hidden(line, "#")
        elif scanner.at_statement_start:
            masked = _mask(line)
        continues_magic = masked.is_magic and not masked.rest and line.rest.endswith("\\")
        scanner.feed(masked.code)
        result.append(masked)
    return result


def _mask(line: Line) -> Line:
    code = line.rest
    if (timed := _MAGIC_WITH_CODE.match(code)) and try_parse(timed["seen"].lstrip() + code[timed.end() :]):
        return Line(line.shown + timed[0], code[timed.end() :], line.end, timed["seen"], is_magic=True)
    if (run := _RUN.match(code)) and not _starts_python(code):  # the script's names become the notebook's
        dots = "." * (run["up"].count("/") + 1) if run["up"] else ""
        star_import = f"from {dots}{run['path'].replace('/', '.')} import *"
        if try_parse(star_import):
            return _hidden(line, _indentation(code) + star_import)
    if escape := _ESCAPE.match(code):
        return _hidden(line, escape["seen"] + "get_ipython()")
    if _HELP_OR_AUTOCALL.match(code) or (_BARE_MAGIC.match(code) and not _starts_python(code)):
        return _hidden(line, _indentation(code) + "get_ipython()")
    return line


def _starts_python(code: str) -> bool:
    scanner = _Scanner()
    scanner.feed(code)
    return not scanner.at_statement_start or try_parse(code.strip()) is not None


def _hidden(line: Line, stand_in: str) -> Line:
    return Line(line.shown + line.rest, "", line.end, stand_in, is_magic=True)


def _indentation(code: str) -> str:
    return code[: len(code) - len(code.lstrip(" \t"))]


class _Scanner:
    """Follows brackets and strings from line to line: inside them, a leading `%` or `!` is Python."""

    def __init__(self) -> None:
        self._depth, self._quote, self._continued = 0, "", False

    @property
    def at_statement_start(self) -> bool:
        return not (self._depth or self._quote or self._continued)

    def feed(self, code: str) -> None:
        self._continued, position = False, 0
        while match := _TOKEN.search(code, position):
            token, position = match[0], match.end()
            if token == "\\":
                self._continued = True
            elif self._quote:
                if token.startswith(self._quote):
                    self._quote, position = "", match.start() + len(self._quote)
            elif token == "#":
                break
            elif token[0] in "\"'":
                self._quote = token
            elif token in "([{)]}":
                self._depth = max(0, self._depth + (1 if token in "([{" else -1))
        if len(self._quote) == 1 and not self._continued:
            self._quote = ""
