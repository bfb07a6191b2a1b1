"""Tells from a glimpse whether an operand may be a Python integer, and whether a number may become a size."""

from __future__ import annotations

import keyword
import re

from ..rewrite.results import may_give_integers
from .glimpse import Glimpse
from .mention import Mention, flattened
from .trail import OPERAND, last_word, places, values_of

_SIGNS = re.compile(r"[-+~\s]*")
# A truth value counts in arithmetic, and of several values any may be the one.
_UNFORESEEABLE = re.compile(r",|\b(?:not|is|in)\b")
_OPENING = re.compile(r"(?:\b(self\.)?(\w+)|~)\s*([(\[])(?=([^(\[]*[(\[])?)", re.ASCII)
_VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*", re.ASCII)
_NOT_THE_VALUE = re.compile(r" *(?:[.(\[]|=(?!=))")
_TAKE_BARE_SIZES = ("range", "reshape", "view")


def may_join_integers(operator: Mention) -> bool:
    """Whether the operands on both sides of an operator may be integers. Only the nearest on each is looked at."""
    file = operator.file
    return _may_start(file, operator.code, operator.end, set()) and _may_end(file, operator.lead, set())


def _may_start(file: Glimpse, code: str, start: int, seen: set[str]) -> bool:
    """An expression gives an integer, or a sequence of them, only if its first operand does."""
    signs = _SIGNS.match(code, start)
    operand = OPERAND.match(code, signs.end() if signs else start)
    if operand is None or operand[2]:
        return True
    return _may_be(file, operand[1][1:-1], seen) if flattened(operand[1]) == "~" else _may_end(file, operand[1], seen)


def _may_be(file: Glimpse, value: str | None, seen: set[str]) -> bool:
    return value is None or bool(_UNFORESEEABLE.search(flattened(value))) or _may_start(file, value, 0, seen)


def _may_end(file: Glimpse, code: str, seen: set[str]) -> bool:
    word, follows_dot = last_word(code)
    if not word or word[0].isdigit():
        return not follows_dot
    if keyword.iskeyword(word) or may_give_integers(word) or may_give_integers(file.meanings.get(word, "")):
        return True
    if word in seen:
        return False
    seen.add(word)
    return any(_may_be(file, value, seen) for value in values_of(file, word))


def may_be_size(place: Mention, seen: set[str] | None = None) -> bool:
    """Whether the value at a place, or one worked out from it, may be an index or part of a shape."""
    lead, seen = place.lead, set() if seen is None else seen
    for is_on_self, callee, bracket, inner in reversed(_OPENING.findall(flattened(lead))):
        if not keyword.iskeyword(callee):
            return bracket == "[" or bool(inner) or (not is_on_self and callee.lower() in _TAKE_BARE_SIZES)
    variables = set(_VARIABLE.findall(lead.rpartition("=")[0].rpartition(":\n")[2])) - seen
    seen |= variables
    uses = (use for variable in variables for use in places(place.file, place.code, variable))
    return any(may_be_size(use, seen) for use in uses if not _NOT_THE_VALUE.match(use.code, use.end))
