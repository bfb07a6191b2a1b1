"""Follows values through a glimpse, by the words that carry them, whatever their scope.

The modules that build on this say what the resolver may make of an expression; where in doubt, they answer yes.
In a flattened text, "~" stands for a pair of brackets with all that is in it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..rewrite.words import occurrences
from .glimpse import Glimpse
from .mention import Mention, flattened

_BRACKETS = r"[(\[][^()\[\]]*(?:[(\[][^()\[\]]*(?:[(\[][^()\[\]]*[)\]][^()\[\]]*)*[)\]][^()\[\]]*)*[)\]]"
OPERAND = re.compile(rf"((?:[\w$]+|{_BRACKETS})(?:\s*\.\s*\w*| *{_BRACKETS})*)( *[(\[])?", re.ASCII)
"""A name, literal or bracket with its attributes, calls and subscripts. The second group shows that it goes on."""

# What follows a word that is annotated, or is one of the targets of `=` or `for`.
# It always matches, so that it never backtracks.
_BINDING = re.compile(
    r"( *:(?= *[\w=]))|(?: *[)\]]| *,\s*[(\[*]*(?:(?!in\b)[\w.]+)?)* *([-+*/%]*=(?!=)|\bin\b)?", re.ASCII
)
_MARK = re.compile(r"[()\[\]{},=:]")
_REST = re.compile(rf"\s*[^\n()\[\]]*(?:{_BRACKETS}[^\n()\[\]]*)*")
_SOLE_TARGET = re.compile(r"(?:^|\n) *(?:self\.)?(\w+) = \Z", re.ASCII)
_CALL_OR_ITEM = re.compile(r"\s*[(\[]")
_LAST_WORD = re.compile(r"[\s~]*([\w$]*)(\s*\.)?", re.ASCII)  # for a text that is turned round
_SEARCH_SPEED = 100  # characters that `str.find` passes in the time that one is looked at otherwise


def places(file: Glimpse, code: str, word: str) -> Iterator[Mention]:
    """Where a word stands in `code`, which is the file's or a part of it."""
    return (Mention(file, code, start, start + len(word)) for start in _starts(file, code, word))


def last_word(code: str) -> tuple[str, bool]:
    """The word that an operand ends in, as `shape` in `x.shape[0]`, and whether a dot stands before it."""
    turned = _LAST_WORD.match(flattened(code)[::-1])
    return (turned[1][::-1], bool(turned[2])) if turned else ("", False)


def values_of(file: Glimpse, word: str) -> Iterator[str | None]:
    """The code of each value that something of this name gets, is an item of, or returns; None if not known."""
    code = file.code
    for start in _starts(file, code, word):
        if code.endswith("def ", 0, start):
            block = file.at(start, start).block
            yield from [None] if "->" in block else map(_rest, places(file, block, "return"))
        elif binding := _BINDING.match(code, start + len(word)):
            file.spend(binding.end() - start)
            annotation, sign = binding.groups()
            if annotation:
                yield None
            elif sign:
                before_value = file.at(binding.end(), binding.end())
                if sign == "in" or not before_value.in_brackets:  # else a keyword argument or a default
                    yield _rest(before_value)


def inputs_of(call: Mention) -> Iterator[str | None]:
    """The arguments of a function's call, or of each call of the operator or layer that it makes; None if not known."""
    code, end, lead = call.code, call.end + len(call.text) + 2, call.lead
    name = last_word(code[call.start : call.end])[0]
    name = call.file.meanings.get(name, name).rpartition(".")[2]
    if name[0].islower() or code.startswith("(", end):
        yield call.text if name[0].islower() else call.file.at(end, end).text
    elif (target := _SOLE_TARGET.search(lead)) and code.startswith("\n", end) and not call.in_brackets:
        uses = (use for use in places(call.file, code, target[1]) if _CALL_OR_ITEM.match(code, use.end))
        yield from (use.text if use.is_called else None for use in uses)
    else:
        yield None


def sides_of(operator: Mention) -> tuple[str, str | None]:
    """At least the operands before and after an operator; None if not known."""
    lead, depth, start = operator.lead, 0, 0
    for mark in reversed(list(_MARK.finditer(lead))):
        depth += (mark[0] in ")]}") - (mark[0] in "([{")
        if depth < 0 or (depth == 0 and mark[0] in ",=:"):
            start = mark.end()
            break
    return lead[start:], _rest(operator)


def _starts(file: Glimpse, code: str, word: str) -> Iterator[int]:
    file.spend(len(code) // _SEARCH_SPEED)
    for start in occurrences(code, word):
        file.spend(len(word))
        yield start


def _rest(place: Mention) -> str | None:
    """The code after a place, to the end of the line or of the brackets around; None if it is nested too deeply."""
    rest = _REST.match(place.code, place.end)
    if rest is None or place.code.startswith(("(", "["), rest.end()):
        return None
    place.file.spend(len(rest[0]))
    return rest[0]
