"""A place in a glimpse of a file: what the `only_if` of a handler is shown."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .glimpse import Glimpse

_NESTED = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
FLAT_CALL = re.compile(r"\([^()]*(?:\([^()]*\)[^()]*)*\)")
_BRACKET = re.compile(r"[()\[\]{}]")
_KEYWORD = re.compile(r",\s*(\w+)\s*=(?!=)", re.ASCII)
_UNPACKED = re.compile(r",\s*\*")
_LINE_END = re.compile(r" *(?:\n|$)")
_INFIXES = ("and", "or", "not", "in", "is", "if", "else", "for", "async", "await", "lambda", "as", "from", "yield")
# A line break that cannot be within brackets: it stands between two operands, or before a keyword of statements.
_BETWEEN_STATEMENTS = re.compile(
    rf"(?<=[\w)\]$]){''.join(f'(?<![^a-z_]{word})' for word in _INFIXES)}"
    rf"\n\s*(?!(?:{'|'.join(_INFIXES)})\b|\w\w?[$(])[A-Za-z_]|\n *(?:def|class|return|while|with|elif) "
)
_TOP_LEVEL = re.compile(r"\n\S")
_RECEIVER = re.compile(r"(?<![\w.])(\w+)(?:\.\w+)?$")

Shape = tuple[int, tuple[str, ...], bool]
"""How many arguments a call has by position, its keywords, and whether it has `*` or `**` besides."""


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
        return tuple(filter(None, map(str.strip, flattened(self.text).split(","))))

    @property
    def shape(self) -> Shape:
        return shape_of(self.text)

    def may_pass(self, *keywords: str, positions: int = 1000) -> bool:
        """Whether the call may have one of these keywords, or more than so many arguments by position."""
        positional, passed, is_unpacked = self.shape
        return is_unpacked or positional > positions or any(keyword in passed for keyword in keywords)

    @property
    def lead(self) -> str:
        """The code before it, from the start of its statement or of an earlier one."""
        start = self.start
        while (start := self.code.rfind("\n", 0, start)) > 0 and not _BETWEEN_STATEMENTS.match(self.code, start):
            pass
        self.file.spend(self.start - start)
        return self.code[start + 1 : self.start]

    @property
    def in_brackets(self) -> bool:
        count = self.lead.count
        return count("(") + count("[") + count("{") != count(")") + count("]") + count("}")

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
        return bool(start) and self.start < _end_of_provider(code, start, name)

    @property
    def block(self) -> str:
        """At least the rest of the class or function in whose first line the mention stands."""
        line = self.code[self.code.rfind("\n", 0, self.start) + 1 : self.start]
        end = _block_end_pattern(len(line) - len(line.lstrip(" "))).search(self.code, self.end)
        return self.code[self.end : end.start() if end else None]

    def _closing(self) -> int:
        if flat := FLAT_CALL.match(self.code, self.end):
            return flat.end() - 1
        depth = 0
        for bracket in _BRACKET.finditer(self.code, self.end):
            depth += 1 if bracket[0] in "([{" else -1
            if depth == 0:
                return bracket.start()
        return len(self.code)


def flattened(text: str) -> str:
    while "(" in text or "[" in text or "{" in text:
        text, count = _NESTED.subn("~", text)
        if not count:
            break
    return text


@lru_cache(maxsize=4096)
def shape_of(arguments: str) -> Shape:
    """The shape of a call, from what stands between its parentheses."""
    flat = f",{flattened(arguments)}".rstrip(", \n\f")
    keywords, unpacked = tuple(_KEYWORD.findall(flat)), len(_UNPACKED.findall(flat))
    return flat.count(",") - len(keywords) - unpacked, keywords, bool(unpacked)


@lru_cache(maxsize=16)
def _end_of_provider(code: str, start: int, name: str) -> int:
    """Where the class that starts here ends, if it gives its instances this attribute; else 0."""
    after = _TOP_LEVEL.search(code, start)
    body = code[start : after.start() if after else None]
    is_provided = (f" self.{name} = " in body or f" def {name}(" in body) and " class " not in body
    return start + len(body) if is_provided else 0


@lru_cache(maxsize=16)
def _stands_alone(code: str, name: str) -> bool:
    return re.search(rf"{name}(?<![\w.]{name})(?![\w.])", code) is not None


@lru_cache(maxsize=16)
def _block_end_pattern(indentation: int) -> re.Pattern[str]:
    return re.compile(rf"\n {{0,{indentation}}}(?:class|def)\s")
