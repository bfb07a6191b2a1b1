"""A place in a glimpse of a file: what the `only_if` of a handler is shown."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .glimpse import Glimpse

_NESTED = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_FLAT_CALL = re.compile(r"\([^()]*(?:\([^()]*\)[^()]*)*\)")
_BRACKET = re.compile(r"[()\[\]{}]")
_KEYWORD = re.compile(r"\s*(\w+)\s*=(?!=)")
_LINE_END = re.compile(r" *(?:\n|$)")
_TOP_LEVEL = re.compile(r"\n\S")
_RECEIVER = re.compile(r"(?<![\w.])(\w+)(?:\.\w+)?$")


class Mention(NamedTuple):
    """Where a name or a method stands in `code`, which is that of `file`."""

    file: Glimpse
    code: str
    start: int
    end: int

    @property
    def is_called(self) -> bool:
        return self.code[self.end : self.end + 1] == "("

    @property
    def text(self) -> str:
        """What stands between the call's parentheses."""
        return self.code[self.end + 1 : self._closing()]

    @property
    def flat_arguments(self) -> tuple[str, ...]:
        """The call's arguments, with "~" for each part of them that is in brackets."""
        return _flat_arguments(self.text)

    @property
    def shape(self) -> tuple[int, tuple[str, ...], bool]:
        """How many arguments the call has by position, its keywords, and whether it has `*` or `**` besides."""
        return _shape(self.text)

    def may_pass(self, *keywords: str, positions: int = 1000) -> bool:
        """Whether the call may have one of these keywords, or more than so many arguments by position."""
        positional, passed, is_unpacked = self.shape
        return is_unpacked or positional > positions or any(keyword in passed for keyword in keywords)

    @property
    def in_brackets(self) -> bool:
        outside = max(self.code.rfind(head, 0, self.start) for head in (" def ", "\ndef "))
        before = self.code[max(outside, 0) : self.start]
        return any(before.count(left) != before.count(right) for left, right in ("()", "[]", "{}"))

    @property
    def is_statement(self) -> bool:
        """Whether the call is a statement of its own, so that nothing uses its result."""
        before = self.code[self.code.rfind("\n", 0, self.start) + 1 : self.start]
        return not before.strip() and bool(_LINE_END.match(self.code, self._closing() + 1)) and not self.in_brackets

    @property
    def owner(self) -> str:
        """For an attribute: the variable that it, or the attribute before it, is read from. Empty if there is none."""
        match = _RECEIVER.search(self.code, max(self.start - 24, 0), self.start)
        return match[1] if match else ""

    @property
    def owner_is_assigned(self) -> bool:
        """For an attribute: whether anything but an import may bind its owner, which then stands without a dot."""
        return bool(self.owner) and _stands_alone(self.code, self.owner)

    @property
    def is_own(self) -> bool:
        """For an attribute: whether it is read from `self` in a class that gives it a value itself."""
        code, name = self.code, self.code[self.start + 1 : self.end]
        if not code.endswith("self", 0, self.start) or self.owner != "self":
            return False
        start = code.rfind("\nclass ", 0, self.start) + 1
        after = _TOP_LEVEL.search(code, start)
        end = after.start() if after else len(code)
        if not start or self.start > end or code.find(" class ", start, end) > 0:
            return False
        return code.find(f" self.{name} = ", start, end) > 0 or code.find(f" def {name}(", start, end) > 0

    @property
    def block(self) -> str:
        """At least the rest of the class or function in whose first line the mention stands."""
        line = self.code[self.code.rfind("\n", 0, self.start) + 1 : self.start]
        end = _block_end_pattern(len(line) - len(line.lstrip(" "))).search(self.code, self.end)
        return self.code[self.end : end.start() if end else None]

    def _closing(self) -> int:
        if flat := _FLAT_CALL.match(self.code, self.end):
            return flat.end() - 1
        depth = 0
        for bracket in _BRACKET.finditer(self.code, self.end):
            depth += 1 if bracket[0] in "([{" else -1
            if depth == 0:
                return bracket.start()
        return len(self.code)


def _flat_arguments(text: str) -> tuple[str, ...]:
    while (flat := _NESTED.sub("~", text)) != text:
        text = flat
    return tuple(filter(None, map(str.strip, text.split(","))))


@lru_cache(maxsize=4096)
def _shape(text: str) -> tuple[int, tuple[str, ...], bool]:
    arguments = _flat_arguments(text)
    keywords = tuple(match[1] for match in map(_KEYWORD.match, arguments) if match)
    unpacked = sum(argument[0] == "*" for argument in arguments)
    return len(arguments) - len(keywords) - unpacked, keywords, bool(unpacked)


@lru_cache(maxsize=16)
def _stands_alone(code: str, name: str) -> bool:
    return re.search(rf"{name}(?<![\w.]{name})(?![\w.])", code) is not None


@lru_cache(maxsize=16)
def _block_end_pattern(indentation: int) -> re.Pattern[str]:
    return re.compile(rf"\n {{0,{indentation}}}(?:class|def)\s")
