"""Finds and replaces the sources of cells in a notebook's JSON text, so that all other characters stay."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .errors import SourceError
from .text import split_lines

_PROSE = ("markdown", "raw", "heading")
_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


class Cell(NamedTuple):
    """A cell. `number` counts all cells from 1; `start` and `end` delimit its source in the JSON text."""

    number: int
    source: str
    start: int
    end: int
    kind: str


class _Value(NamedTuple):
    content: Any
    start: int
    end: int


def read_cells(text: str) -> list[Cell]:
    """The cells of a notebook, other than its prose; none if its language is not Python."""
    if not text.strip() or not _is_python(_validated(text)):
        return []
    cells = []
    for number, cell in enumerate(_values(text, _members(text, text.index("{"))["cells"].start), 1):
        kind = str(cell.content.get("cell_type"))
        if kind not in _PROSE and "source" in cell.content:
            source = _members(text, cell.start)["source"]
            cells.append(Cell(number, "".join(source.content), source.start, source.end, kind))
    return cells


def source_json(text: str, cell: Cell, source: str) -> str:
    """The JSON that takes the place of the cell's source, laid out and escaped as the old one is."""
    escape = text.isascii()
    if text[cell.start] == '"':
        return json.dumps(source, ensure_ascii=escape)
    old = list(_values(text, cell.start))
    spellings = {value.content: text[value.start : value.end] for value in old}
    opening, closing = text[cell.start : old[0].start], text[old[-1].end : cell.end]
    if len(old) > 1:
        separator = text[old[0].end : old[1].start]
    else:
        separator = "," + (opening[1:] or " " * text[: cell.start].endswith(" "))
    lines = [spellings.get(line) or json.dumps(line, ensure_ascii=escape) for line in split_lines(source)]
    return opening + separator.join(lines) + closing if lines else "[]"


def _validated(text: str) -> dict[str, Any]:
    try:
        notebook = json.loads(text)
    except json.JSONDecodeError as error:
        raise SourceError(f"not a notebook: invalid JSON ({error.msg})", error.lineno, error.colno) from error
    except RecursionError as error:
        raise SourceError("not a notebook: its JSON is nested too deeply") from error
    if isinstance(notebook, dict) and "worksheets" in notebook:
        raise SourceError("notebook format 3 is not supported: open and save the file in Jupyter first")
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise SourceError("not a notebook: it has no list of cells")
    for number, cell in enumerate(notebook["cells"], 1):
        source = cell.get("source", "") if isinstance(cell, dict) else None
        if not all(isinstance(line, str) for line in (source if isinstance(source, list) else [source])):
            raise SourceError(f"not a notebook: the source of cell {number} is not text")
    return notebook


def _is_python(notebook: dict[str, Any]) -> bool:
    for path in (("metadata", "kernelspec", "language"), ("metadata", "language_info", "name")):
        value: Any = notebook
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if value and isinstance(value, str):
            return "python" in value.lower()
    return True


def _values(text: str, start: int) -> Iterator[_Value]:
    """The elements of the array at `start`, or in turn the keys and values of the object there."""
    position = start + 1
    while (gap := _BETWEEN_VALUES.match(text, position)) and text[gap.end()] not in "]}":
        content, position = _DECODER.raw_decode(text, gap.end())
        yield _Value(content, gap.end(), position)


def _members(text: str, start: int) -> dict[str, _Value]:
    values = _values(text, start)
    return {key.content: value for key, value in zip(values, values)}
