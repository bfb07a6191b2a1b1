"""The Python text of a file: a module as it is, or the code cells of a notebook as one module."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from .errors import OUT_OF_MEMORY, SourceError
from .files import MAX_SOURCE_BYTES, MEGABYTE, StrPath, decode_utf8, read_bytes, read_source
from .magics import CellCode, cell_code
from .notebook_json import Cell, read_cells
from .text import parse

PYTHON_SUFFIXES = (".py", ".pyi", ".pyw")
NOTEBOOK_SUFFIXES = (".ipynb",)
MAX_NOTEBOOK_BYTES = 100 * MEGABYTE  # mostly outputs, which are never parsed as code

_BOUNDARY = "# ---- msrewrite block boundary ----"


class Notebook(NamedTuple):
    """The cells of a notebook that hold code, by the way in which they run."""

    shared: dict[Cell, CellCode]
    """Cells that run in the notebook's namespace, and so form one module."""
    separate: dict[Cell, CellCode]
    """Cells that are each a module, such as those that start with `%%writefile net.py`."""
    unreadable: dict[Cell, SourceError]


def read_module(path: StrPath) -> str:
    """The text that the migrator works on for a Python file or a notebook. Raises SourceError."""
    if not is_notebook(path):
        return read_source(path).text
    notebook = parse_notebook(decode_utf8(read_bytes(path, MAX_NOTEBOOK_BYTES)).text)
    return join_blocks([cell.code for cell in notebook.shared.values()])[0]


def parse_notebook(text: str) -> Notebook:
    """Sort the cells in the JSON text of a notebook. Jupyter runs no line of a cell that does not parse."""
    notebook = Notebook({}, {}, {})
    for cell in read_cells(text):
        try:
            if cell.kind != "code":
                raise SourceError(f"its cell_type is {cell.kind!r}, not code, markdown or raw")
            if python := cell_code(cell.source):
                parse(python.code)
                (notebook.shared if python.shares_names else notebook.separate)[cell] = python
        except SourceError as error:
            if error.cause == OUT_OF_MEMORY:
                raise
            notebook.unreadable[cell] = error
    return notebook


def join_blocks(blocks: Sequence[str]) -> tuple[str, str]:
    """Pieces of code as one module, and the comment line that stands between each two."""
    boundary = _BOUNDARY
    while any(boundary in block for block in blocks):
        boundary += "-"
    # The blank line keeps the boundary apart from a comment that leads the next block.
    return f"{boundary}\n\n".join(blocks), boundary


def is_notebook(path: StrPath) -> bool:
    return os.fspath(path).lower().endswith(NOTEBOOK_SUFFIXES)


def size_limit(path: StrPath) -> int:
    """The most bytes that a file of this kind may have."""
    return MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_SOURCE_BYTES
