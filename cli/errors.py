"""Mistakes on the command line or in the configuration."""

from __future__ import annotations

from collections.abc import Collection

_LONGEST_LIST = 8


class UsageError(Exception):
    """Ends the command with this message on stderr and exit status 2."""


def suggestion(wrong: str, known: Collection[str]) -> str:
    """The end of an error message: the nearest known word, else all of them if they are few."""
    from difflib import get_close_matches

    if nearest := get_close_matches(wrong, known, n=1):
        return f"; did you mean {nearest[0]!r}?"
    return f"; choose from {', '.join(known)}" if 0 < len(known) <= _LONGEST_LIST else ""
