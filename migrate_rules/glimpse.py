"""A look at a file's text with regular expressions, several times cheaper than parsing and analysing it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from ..rewrite.names import is_mindspore
from ..rewrite.project import Project
from ..rewrite.results import gives_tensors
from .mention import Mention

_STRING = r'''"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""|"[^"\\\n]*(?:\\.[^"\\\n]*)*"'''
_STRINGS = _STRING + "|" + _STRING.replace('"', "'")
# With one group around alternatives that each start with a literal, the search skips ahead at C speed.
_PROSE = re.compile(rf"({_STRINGS}|#[^\n]*(?:\n#[^\n]*)*)", re.DOTALL)
_FIELD = re.compile(r"{([^{}]*)")
_KEY = re.compile(r"""'[^']*'|"[^"]*\"""")
_IMPORT = re.compile(r"import(?<!\wimport)(?: *\([^)]*\)|[ *][^\n;]*)")
_FROM = re.compile(r"\bfrom +([\w. ]+?) *$")
_ATTRIBUTE = re.compile(r"\.\s*([^\W\d]\w*)")
_SIGNS_OF_TENSORS = ("Tensor", "construct", "asnumpy")
STRING_MARK = "$"


class Glimpse:
    """`code` is the text without comments and imports. STRING_MARK stands for a string, but fields stay.

    `path` locates the file in the project. The prefilter gathers the canonical names that the file uses in `names`,
    before it asks any rule.
    """

    def __init__(self, text: str, project: Project | None = None, path: str = "") -> None:
        self.text, self.project, self._path = text, project, path
        self.names: set[str] = set()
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
    def path(self) -> Path:
        return Path(self._path)

    def at(self, start: int, end: int) -> Mention:
        return Mention(self, self.code, start, end)

    @cached_property
    def may_hold_tensors(self) -> bool:
        """Whether the file has any of the things by which the resolver knows a Tensor, or compiled code."""
        if any(word in self.text for word in _SIGNS_OF_TENSORS) or any(map(gives_tensors, self.names)):
            return True
        foreign = {STRING_MARK, *(local for local, meaning, _ in self.imports if not is_mindspore(meaning))}
        return any(cast.text.strip().partition(".")[0] not in foreign for cast in self.members("astype"))

    @property
    def is_malformed(self) -> bool:
        """Whether a bracket or a string is left open."""
        code = self.code
        return '"' in code or "'" in code or any(code.count(left) != code.count(right) for left, right in ("()", "[]"))

    @cached_property
    def attributes(self) -> frozenset[str]:
        return frozenset(_ATTRIBUTE.findall(self.code))

    def chains(self, name: str) -> Iterator[tuple[str, Mention]]:
        """Each use of a variable, with the attributes that follow it, such as ".nn.Dense", and any space in them."""
        for match in _chain_pattern(name).finditer(self.code):
            yield match[1], Mention(self, self.code, *match.span())

    def members(self, name: str) -> Iterator[Mention]:
        """Each mention of an attribute of that name, from its dot on."""
        return (self.at(*match.span()) for match in _member_pattern(name).finditer(self.code))

    def provided_members(self, name: str) -> Iterator[Mention]:
        """Those mentions of an attribute that may be an instance's of MindSpore's, unlike `np.argmax`."""
        for mention in self.members(name):
            if not mention.is_own and (mention.owner not in self._imported or mention.owner_is_assigned):
                yield mention

    @cached_property
    def _imported(self) -> set[str]:
        return {local for local, _, _ in self.imports}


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


@lru_cache(maxsize=512)
def _member_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"\.\s*{name}\b(?:\s*(?=\())?")
