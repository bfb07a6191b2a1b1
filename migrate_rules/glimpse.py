"""A look at a file's text with regular expressions, several times cheaper than parsing and analysing it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from ..rewrite.names import is_mindspore
from ..rewrite.project import Project
from ..rewrite.results import gives_tensors
from .mention import FLAT_CALL, Mention
from .prose import STRING_MARK, without_prose

_IMPORT = re.compile(r"import(?<!\wimport)( *\([^)]*\)|[ *][^\n;]*)")
_FROM = re.compile(r"\bfrom +([\w. ]+?) *$")
_ATTRIBUTE = re.compile(r"\.\s*([A-Za-z_]\w*)", re.ASCII)
_CHAIN = re.compile(r"(?<![\w.])(\w+(?:\s*\.\s*\w+)*) *", re.ASCII)
_PLAIN_RESULTS = (".asnumpy()", ".strip()", ".rstrip()")
_SIGNS_OF_TENSORS = ("Tensor", "construct", "asnumpy")
# In characters looked at for each one of the code. Analysing costs about as much, and grows only with the size.
_EFFORT = 2

Item = tuple[str, str, str]
"""Of an import: the name that it binds, what that stands for, and the name that it spells out."""


class TooLongError(Exception):
    """A glimpse has taken so much work that analysing the file is cheaper."""


class Glimpse:
    """`code` is the text without comments and imports. STRING_MARK stands for a string, but fields stay.

    `path` locates the file in the project. The prefilter gathers the canonical names that the file uses in `names`,
    before it asks any rule.
    """

    def __init__(self, text: str, project: Project | None = None, path: str = "") -> None:
        self.text, self.project, self._path = text, project, path
        self.names: set[str] = set()
        self.imports: list[Item] = []
        pieces = _IMPORT.split(without_prose(text))
        for place in range(1, len(pieces), 2):
            lines, line_end, head = pieces[place - 1].rpartition("\n")
            kept, items = _statement(head, pieces[place])
            pieces[place - 1] = lines + line_end + kept
            self.imports += items
        self.code = "".join(pieces[::2])
        self._effort_left = _EFFORT * (len(self.code) + 1000)

    @property
    def path(self) -> Path:
        return Path(self._path)

    def spend(self, characters: int) -> None:
        """Count work that could otherwise grow with the square of the file's size."""
        self._effort_left -= characters
        if self._effort_left < 0:
            raise TooLongError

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
    def is_unclear(self) -> bool:
        """Whether a bracket or a string is left open, or a name is beyond ASCII."""
        code = self.code
        is_open = any(code.count(left) != code.count(right) for left, right in ("()", "[]"))
        return is_open or '"' in code or "'" in code or not code.isascii()

    @cached_property
    def attributes(self) -> frozenset[str]:
        return frozenset(_ATTRIBUTE.findall(self.code))

    def spellings(self, name: str) -> set[tuple[str, str]]:
        """The uses of a variable: the attributes after it, as ".nn.Dense", and the parentheses of a call of these.

        Those of a deeply nested call are just "(".
        """
        return set(_spelling_pattern(name).findall(self.code))

    def mentions(self, chain: str) -> Iterator[Mention]:
        """Each place where exactly this variable stands, with exactly these attributes."""
        code, start = self.code, -1
        while (start := code.find(chain, start + 1)) >= 0:  # compiling a pattern for each would take longer
            if match := _CHAIN.match(code, start):
                if match[1] == chain:
                    yield Mention(self, code, start, match.end())

    def members(self, name: str) -> Iterator[Mention]:
        """Each mention of an attribute of that name, from its dot on."""
        return (self.at(*match.span()) for match in _member_pattern(name).finditer(self.code))

    def provided_members(self, name: str) -> Iterator[Mention]:
        """Those mentions of an attribute that may be an instance's of MindSpore's, unlike `np.argmax`."""
        for mention in self.members(name):
            if self.code.endswith(_PLAIN_RESULTS, 0, mention.start):
                continue
            if not mention.is_own and (mention.owner not in self.meanings or mention.owner_is_assigned):
                yield mention

    @cached_property
    def meanings(self) -> dict[str, str]:
        """What each imported name stands for."""
        return {local: meaning for local, meaning, _ in self.imports}


@lru_cache(maxsize=8192)
def _statement(head: str, names: str) -> tuple[str, tuple[Item, ...]]:
    """For what stands before and after the word `import` on a line: the other code in `head`, and the items."""
    origin = _FROM.search(head)
    module = origin[1].replace(" ", "") if origin else None
    items = []
    names = re.sub(r"\s*\.\s*", ".", names) if "." in names else names
    for words in filter(None, map(str.split, names.strip(" ()").split(","))):
        spelled = f"{module}.{words[0]}" if module else words[0]
        is_plain = len(words) == 1 and not module
        root = words[0].partition(".")[0]
        items.append((root, root, spelled) if is_plain else (words[-1], spelled, spelled))
    return head[: origin.start()] if origin else head, tuple(items)


@lru_cache(maxsize=2048)
def _spelling_pattern(name: str) -> re.Pattern[str]:
    name = re.escape(name)
    return re.compile(rf"{name}(?<![\w.]{name})\b((?:\s*\.\s*\w+)*) *(?=({FLAT_CALL.pattern}|\(?))", re.ASCII)


@lru_cache(maxsize=512)
def _member_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"\.\s*{name}\b(?:\s*(?=\())?")
