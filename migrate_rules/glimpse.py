"""A look at a file's text with regular expressions, about ten times cheaper than parsing and analysing it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

_STRING = r'''"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""|"[^"\\\n]*(?:\\.[^"\\\n]*)*"'''
_STRINGS = _STRING + "|" + _STRING.replace('"', "'")
# With one group around alternatives that each start with a literal, the search skips ahead at C speed.
_PROSE = re.compile(rf"({_STRINGS}|#[^\n]*(?:\n#[^\n]*)*)", re.DOTALL)
_FIELD = re.compile(r"{([^{}]*)")
_KEY = re.compile(r"""'[^']*'|"[^"]*\"""")
_IMPORT = re.compile(r"import(?<!\wimport)(?: *\([^)]*\)|[ *][^\n;]*)")
_FROM = re.compile(r"\bfrom +([\w. ]+?) *$")
_ATTRIBUTE = re.compile(r"\.\s*([^\W\d]\w*)")
_NESTED = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_FLAT_CALL = re.compile(r"\([^()]*(?:\([^()]*\)[^()]*)*\)")
_BRACKET = re.compile(r"[()\[\]{}]")
_KEYWORD = re.compile(r"\s*(\w+)\s*=(?!=)")
_SPACE = re.compile(r"\s+")
_LINE_END = re.compile(r" *(?:\n|$)")
_TOP_LEVEL = re.compile(r"\n\S")
_RECEIVER = re.compile(r"(?<![\w.])(\w+)(?:\.\w+)?$")
STRING_MARK = "$"


class Mention(NamedTuple):
    """Where a name or a method stands in `code`."""

    code: str
    start: int
    end: int
    among_tensors: bool = True
    """False if nothing in the file can be told to be a Tensor, or to be compiled."""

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
        count = self.code.count
        return any(count(left, 0, self.start) != count(right, 0, self.start) for left, right in ("()", "[]", "{}"))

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


class Glimpse:
    """`code` is the text without comments and imports. STRING_MARK stands for a string, but fields stay."""

    def __init__(self, text: str) -> None:
        self.text = text
        pieces = _PROSE.split(text.replace("\r\n", "\n").replace("\r", "\n").replace("\t", " "))
        for place in range(1, len(pieces), 2):
            prose = pieces[place]
            if prose[0] == "#":
                pieces[place] = ""
            elif "{" in prose and "f" in pieces[place - 1][-2:].lower():
                pieces[place] = f"({', '.join(_KEY.sub(STRING_MARK, field) for field in _FIELD.findall(prose))})"
            else:
                pieces[place] = STRING_MARK
        code = "".join(pieces).replace("\\\n", " ")
        self.imports: list[tuple[str, str, str]] = []
        """For each item: the name that it binds, what that stands for, and the name that it spells out."""
        kept, cursor = [], 0
        for match in _IMPORT.finditer(code):
            line_start = code.rfind("\n", 0, match.start()) + 1
            origin = _FROM.search(code, line_start, match.start())
            self.imports += _items(origin[1].replace(" ", "") if origin else None, match[0][len("import") :])
            kept.append(code[cursor : max(origin.start() if origin else match.start(), cursor)])
            cursor = match.end()
        self.code = "".join([*kept, code[cursor:]])

    @property
    def is_malformed(self) -> bool:
        """Whether a bracket or a string is left open."""
        code = self.code
        return '"' in code or "'" in code or any(code.count(left) != code.count(right) for left, right in ("()", "[]"))

    @cached_property
    def attributes(self) -> frozenset[str]:
        return frozenset(_ATTRIBUTE.findall(self.code))

    def chains(self, name: str) -> Iterator[tuple[str, Mention]]:
        """Each use of a variable, with the attributes that follow it, such as ".nn.Dense"."""
        for match in _chain_pattern(name).finditer(self.code):
            rest = match[1]
            yield _SPACE.sub("", rest) if " " in rest or "\n" in rest else rest, Mention(self.code, *match.span())

    def members(self, name: str, among_tensors: bool) -> Iterator[Mention]:
        """Each mention of an attribute of that name, from its dot on."""
        return (Mention(self.code, *m.span(), among_tensors) for m in _member_pattern(name).finditer(self.code))

    def provided_members(self, name: str, among_tensors: bool) -> Iterator[Mention]:
        """Those mentions of an attribute that may be an instance's of MindSpore's, unlike `np.argmax`."""
        for mention in self.members(name, among_tensors):
            if not mention.is_own and (mention.owner not in self.imported or mention.owner_is_assigned):
                yield mention

    @cached_property
    def imported(self) -> set[str]:
        return {local for local, _, _ in self.imports}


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


@lru_cache(maxsize=4096)
def _items(module: str | None, names: str) -> tuple[tuple[str, str, str], ...]:
    items = []
    for words in filter(None, (re.sub(r"\s*\.\s*", ".", item).split() for item in names.strip(" ()").split(","))):
        spelled = f"{module}.{words[0]}" if module else words[0]
        is_plain = len(words) == 1 and not module
        root = words[0].partition(".")[0]
        items.append((root, root, spelled) if is_plain else (words[-1], spelled, spelled))
    return tuple(items)


@lru_cache(maxsize=2048)
def _chain_pattern(name: str) -> re.Pattern[str]:
    name = re.escape(name)
    return re.compile(rf"{name}(?<![\w.]{name})\b((?:\s*\.\s*\w+)*) *")


@lru_cache(maxsize=16)
def _stands_alone(code: str, name: str) -> bool:
    return re.search(rf"{name}(?<![\w.]{name})(?![\w.])", code) is not None


@lru_cache(maxsize=512)
def _member_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"\.\s*{name}\b(?:\s*(?=\())?")


@lru_cache(maxsize=16)
def _block_end_pattern(indentation: int) -> re.Pattern[str]:
    return re.compile(rf"\n {{0,{indentation}}}(?:class|def)\s")
