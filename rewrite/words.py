"""Finds whole words in a text without compiling a pattern, which takes longer than most searches."""

from __future__ import annotations

import string
from collections.abc import Iterator

_LETTERS = frozenset(f"{string.ascii_letters}{string.digits}_")


def occurrences(text: str, word: str, start: int = 0, end: int | None = None) -> Iterator[int]:
    """Where the word starts, with no ASCII letter, digit or underscore on either side."""
    place = start - 1
    while (place := text.find(word, place + 1, end)) >= 0:
        after = place + len(word)
        if text[place - 1 : place] not in _LETTERS and text[after : after + 1] not in _LETTERS:
            yield place
