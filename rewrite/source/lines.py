"""A line of code that stands inside other text."""

from __future__ import annotations

from typing import NamedTuple


class Line(NamedTuple):
    """A line that reads `shown + rest + end` in its file, and `seen + rest` to the migrator."""

    shown: str
    rest: str
    end: str
    seen: str = ""
    is_magic: bool = False

    @classmethod
    def of(cls, text: str, prefix_length: int = 0) -> Line:
        """The line `text`, whose code starts after a prefix."""
        content = text.rstrip("\r\n")
        return cls(content[:prefix_length], content[prefix_length:], text[len(content) :])

    @property
    def text(self) -> str:
        return self.shown + self.rest + self.end

    @property
    def code(self) -> str:
        return self.seen + self.rest
