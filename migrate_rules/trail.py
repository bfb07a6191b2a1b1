"""Follows a number through a glimpse, by the words that carry it. Where in doubt, the answer is yes.

In a flattened text, "~" stands for a pair of brackets with all that is in it.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator

from ..rewrite.results import may_give_integers
from ..rewrite.words import occurrences
from .glimpse import Glimpse
from .mention import Mention, flattened

_BRACKETS = r"[(\[][^()\[\]]*(?:[(\[][^()\[\]]*(?:[(\[][^()\[\]]*[)\]][^()\[\]]*)*[)\]][^()\[\]]*)*[)\]]"
_NEXT_OPERAND = re.compile(rf"[-+~\s]*((?:[\w$]+|{_BRACKETS})(?:\s*(?:\.\s*\w*|{_BRACKETS}))*)( *[(\[,])?", re.ASCII)
_LAST_WORD = re.compile(r"[\s~]*([\w$]*)(\s*\.)?", re.ASCII)  # for a text that is turned round
_TRUTH = re.compile(r"\b(?:not|is|in)\b")
# What follows a word that is annotated, or is one of the targets of `=` or `for`.
_BINDING = re.compile(r" *:(?= *[\w=])|((?: *[)\]]| *,\s*[(\[*]*[\w.\[\]]*)*) *(?:=(?!=)|\bin\b)", re.ASCII)
_OPENING = re.compile(r"(?:\b(self\.)?(\w+)|~)\s*([(\[])(?=([^(\[]*[(\[])?)", re.ASCII)
_VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*", re.ASCII)
_NOT_THE_VALUE = re.compile(r" *(?:[.(\[]|=(?!=))")
_TAKE_BARE_SIZES = ("range", "reshape", "view")


class Integers:
    """Tells which operands of a file the resolver may take for Python integers."""

    def __init__(self, file: Glimpse) -> None:
        self._file = file
        self._meanings = {local: meaning for local, meaning, _ in file.imports}

    def may_end_at(self, place: Mention) -> bool:
        """Whether the operand that ends where the place starts may be one."""
        return self._may_be(flattened(place.lead), set())

    def may_start_at(self, code: str, start: int, seen: set[str] | None = None) -> bool:
        """An expression gives integers only if its first operand does."""
        operand = _NEXT_OPERAND.match(code, start)
        if operand is None or (operand[2] or ",").strip() != ",":
            return True
        flat, seen = flattened(operand[1]), set() if seen is None else seen
        if flat == "~":
            return bool(_TRUTH.search(operand[1])) or self.may_start_at(code, operand.start(1) + 1, seen)
        return self._may_be(flat, seen)

    def _may_be(self, flat: str, seen: set[str]) -> bool:
        """Judges by the last word of a flattened operand, as `shape` in `x.shape[0]`."""
        turned = _LAST_WORD.match(flat[::-1])
        word = turned[1][::-1] if turned else ""
        if not word or word[0].isdigit():
            return not (turned and turned[2]) and "e" not in word.lower().partition("x")[0]
        if keyword.iskeyword(word) or may_give_integers(word) or may_give_integers(self._meanings.get(word, "")):
            return True
        if word in seen:
            return False
        seen.add(word)
        return any(self._may_bind(place, seen) for place in _places(self._file, self._file.code, word))

    def _may_bind(self, place: Mention, seen: set[str]) -> bool:
        code = place.code
        if code.endswith("def ", 0, place.start):
            return True
        binding = _BINDING.match(code, place.end)
        if binding is None or binding[1] is None:
            return binding is not None
        if binding[0].endswith("=") and place._replace(start=binding.end()).in_brackets:
            return False  # a keyword argument or a default
        value = code[binding.end() : code.find("\n", binding.end())]
        is_one_of_several = binding[1] or "," in code[code.rfind("\n", 0, place.start) : place.start]
        if is_one_of_several and ("," in flattened(value) or value.lstrip().startswith(("(", "["))):
            return True
        return self.may_start_at(code, binding.end(), seen)


def may_be_size(place: Mention, seen: set[str]) -> bool:
    """Whether the value at a place, or one worked out from it, may be an index or part of a shape."""
    lead = place.lead
    head = flattened(lead)
    for is_on_self, callee, bracket, inner in reversed(_OPENING.findall(head)):
        if not keyword.iskeyword(callee):
            return bracket == "[" or bool(inner) or (not is_on_self and callee.lower() in _TAKE_BARE_SIZES)
    targets = lead.rpartition("=")[0].rpartition(":\n")[2] if "=" in head else ""
    variables = set(_VARIABLE.findall(targets)) - seen
    seen |= variables
    uses = (use for variable in variables for use in _places(place.file, place.code, variable))
    return any(may_be_size(use, seen) for use in uses if not _NOT_THE_VALUE.match(use.code, use.end))


def _places(file: Glimpse, code: str, word: str) -> Iterator[Mention]:
    return (Mention(file, code, start, start + len(word)) for start in occurrences(code, word))
