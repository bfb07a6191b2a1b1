"""Tells from a glimpse whether an operand may be a Python number, and whether it may become a size."""

from __future__ import annotations

import keyword
import re

from ..rewrite.results import may_give_numbers
from .glimpse import Glimpse
from .mention import Mention, flattened
from .trail import OPERAND, last_word, places, values_of

_SIGNS = re.compile(r"[-+~\s]*")
# A truth value counts in arithmetic, and of several values or branches any may be the one.
_UNFORESEEABLE = re.compile(r",|\b(?:not|is|in|else)\b")
_OPENING = re.compile(r"(?:\b(self\.)?(\w+)|~)\s*([(\[])(?=([^(\[]*[(\[])?)", re.ASCII)
_VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*", re.ASCII)
_NOT_THE_VALUE = re.compile(r" *(?:[.(\[]|=(?!=))")
_TAKE_BARE_SIZES = ("range", "reshape", "view")


class NumberTrail:
    """With `integers`, floats do not count. An expression gives a number, or several, only if each operand does."""

    def __init__(self, file: Glimpse, *, integers: bool) -> None:
        self._file, self._integers = file, integers
        self._seen: set[str] = set()

    def may_start(self, code: str, start: int = 0) -> bool:
        """Whether the first operand from here on may be one."""
        signs = _SIGNS.match(code, start)
        operand = OPERAND.match(code, signs.end() if signs else start)
        if operand is None or operand[2]:
            return True
        return self._may_be(operand[1][1:-1]) if flattened(operand[1]) == "~" else self.may_end(operand[1])

    def may_end(self, code: str) -> bool:
        """Whether the last operand may."""
        word, follows_dot = last_word(code)
        if not word or word[0].isdigit():
            return not (follows_dot and self._integers)
        root = self._file.meanings.get(code.partition(".")[0], "")
        names = (word, self._file.meanings.get(word, ""), f"{root}.{word}")
        if keyword.iskeyword(word) or any(may_give_numbers(name, integers=self._integers) for name in names):
            return True
        if word in self._seen:
            return False
        self._seen.add(word)
        return any(map(self._may_be, values_of(self._file, word)))

    def _may_be(self, value: str | None) -> bool:
        return value is None or bool(_UNFORESEEABLE.search(flattened(value))) or self.may_start(value)


def may_join_integers(operator: Mention) -> bool:
    """Whether the operands on both sides of an operator may be integers."""
    left, right = (NumberTrail(operator.file, integers=True) for _ in range(2))
    return right.may_start(operator.code, operator.end) and left.may_end(operator.lead)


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
