"""Tells from a glimpse whether an expression may be a Tensor whose dtype the code shows."""

from __future__ import annotations

import enum
import re

from ..rewrite.names import is_mindspore
from ..rewrite.results import dtype_rule
from .glimpse import Glimpse
from .mention import flattened
from .prose import STRING_MARK
from .trail import OPERAND, last_word, values_of

_INTEGER_DTYPE = re.compile(r"u?int\d*_?")
_ANY_DTYPE = re.compile(r"u?int\d*_?|float\d+|bool_?")
_CAST_TO_FLOAT = re.compile(r"\.float\d+\s*\)$")


class _Role(enum.IntEnum):
    NONE = 0
    PASSES = 1
    """An operator that may take the dtype from its arguments."""
    SHOWS = 2
    """A dtype, or a Tensor of one."""


class DtypeTrail:
    """With `integers`, only the dtypes of integers count."""

    def __init__(self, file: Glimpse, *, integers: bool) -> None:
        self._file, self._integers = file, integers
        self._dtype = _INTEGER_DTYPE if integers else _ANY_DTYPE
        self._seen: dict[str, _Role] = {}

    def may_show(self, code: str | None) -> bool:
        """Whether any operand in the code may. None is code that is not known."""
        return code is None or self._role(code) is _Role.SHOWS

    def _role(self, code: str) -> _Role:
        role = _Role.NONE
        for operand, goes_on in OPERAND.findall(code):
            if goes_on or (role := max(role, self._role_of_operand(operand))) is _Role.SHOWS:
                return _Role.SHOWS
        return role

    def _role_of_operand(self, operand: str) -> _Role:
        word, follows_dot = last_word(operand)
        if not word:
            return self._role(operand[1:])
        name = word if follows_dot else self._file.meanings.get(word, word).rpartition(".")[2]
        if word == STRING_MARK or (self._dtype.fullmatch(name) and operand.endswith(word)):
            return _Role.SHOWS
        if word[0].isdigit() or word == "self" or (follows_dot and self._is_foreign(operand)):
            return _Role.NONE
        rule = dtype_rule(name)
        if rule in ("made", "given") and self._integers and _CAST_TO_FLOAT.search(operand):
            return _Role.NONE
        if rule in ("made", "int32") or (word == "sum" and follows_dot and not operand.startswith("self.sum")):
            return _Role.SHOWS
        role = self._role_of_word(word)
        if role is _Role.SHOWS or not (role or rule or "dtype" in operand):
            return role
        receiver, arguments = _around(operand, word)
        return max(self._role(f"{receiver}, {arguments}"), _Role.PASSES)

    def _is_foreign(self, operand: str) -> bool:
        """Whether it comes from another package, as `np.sum(x)` does."""
        root = operand.partition(".")[0]
        meaning = self._file.meanings.get(root)
        return bool(meaning) and not (is_mindspore(meaning or "") or "astype" in operand or self._role_of_word(root))

    def _role_of_word(self, word: str) -> _Role:
        if word not in self._seen:
            self._seen[word] = _Role.NONE
            for value in values_of(self._file, word):
                self._seen[word] = max(self._seen[word], _Role.SHOWS if value is None else self._role(value))
                if self._seen[word] is _Role.SHOWS:
                    break
        return self._seen[word]


def _around(operand: str, word: str) -> tuple[str, str]:
    """What stands before the operand's last word, and the brackets after it."""
    start = operand.rfind(word)
    while flattened(operand[start + len(word) :]).strip("~ "):
        start = operand.rfind(word, 0, start + len(word) - 1)
    return operand[:start].rstrip(". \n"), operand[start + len(word) :]
