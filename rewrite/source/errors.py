"""The error for input that cannot be processed."""

from __future__ import annotations

OUT_OF_MEMORY = "msrewrite ran out of memory on this file: free some memory, or pass --jobs 1"


class SourceError(Exception):
    """A file cannot be read, decoded, parsed or written. `line` and `column` count from 1."""

    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(cause, line, column)
        self.cause, self.line, self.column = cause, line, column

    def __str__(self) -> str:
        return self.cause
