"""The modules, names and signatures of a release, as tools/record_surface.py recorded them from its wheel.

A surface file has one tab-separated row per module or definition. A name that starts with "." is under "mindspore".

    NAME  module|lazy-module  HOME:member member|HOME:...   "?" if the content is not recorded
    NAME  class               SIGNATURE  ANCESTORS  ATTRIBUTES
    NAME  function            SIGNATURE                     empty for compiled code
    NAME  instance                       CLASS

An object has one canonical name, however many modules export it. A member's is HOME.member, or HOME.other when it is
written member=other; a leading "-" means that `import *` leaves it out. A lazy module is one that `import mindspore`
does not load. Rows are only split when they are asked for, which keeps loading to a few milliseconds.
"""

from __future__ import annotations

import bisect
import os
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

from .release import MEASURED, Release
from .signature import Signature, parse_signature

ROOT = "mindspore"
_Value = TypeVar("_Value")


class Member(NamedTuple):
    """A name in a module."""

    canonical: str
    star_exported: bool


class Definition(NamedTuple):
    """A class, a function or method, or an instance of a class (such as a dtype or a ready-made primitive)."""

    kind: str
    signature: Signature | None
    ancestors: tuple[str, ...]
    """A class's MindSpore bases in method resolution order; for an instance, its class."""
    attributes: frozenset[str]


def _expand(name: str) -> str:
    return ROOT + name if name.startswith(".") else name


class _LazyTable(Mapping[str, _Value]):
    """Finds an entry in recorded text when it is first asked for: a run needs a few hundred of many thousands."""

    def __init__(self) -> None:
        self._cached = cache(self._find)

    def _find(self, name: str) -> _Value | None:
        raise NotImplementedError

    def __contains__(self, name: object) -> bool:
        return self._cached(name) is not None

    def __getitem__(self, name: str) -> _Value:
        if (value := self._cached(name)) is None:
            raise KeyError(name)
        return value

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _Rows(_LazyTable[str]):
    """The rows of the modules, or those of the definitions, among the sorted lines of a file."""

    def __init__(self, lines: list[str], *, of_modules: bool) -> None:
        super().__init__()
        self._lines, self._of_modules = lines, of_modules

    def _is_mine(self, row: str) -> bool:
        return row.startswith(("module", "lazy-module")) == self._of_modules

    def _find(self, name: str) -> str | None:
        key = (name[len(ROOT) :] if name.startswith(f"{ROOT}.") else name) + "\t"
        first = bisect.bisect_left(self._lines, key)
        for line in self._lines[first : first + 2]:  # a module and a definition may share a name
            if line.startswith(key) and self._is_mine(line[len(key) :]):
                return line[len(key) :]
        return None

    @cached_property
    def _names(self) -> list[str]:
        rows = (line.partition("\t") for line in self._lines if line)
        return [_expand(name) for name, _, row in rows if self._is_mine(row)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)


class _Members(_LazyTable[Member]):
    """The names in the row of a module."""

    def __init__(self, listing: str) -> None:
        super().__init__()
        self._listing = listing

    def _find(self, name: str) -> Member | None:
        listing, start = self._listing, 0
        while name and (start := listing.find(name, start + 1)) > 0:
            end = start + len(name)
            if listing[start - 1] in ": -" and listing[end : end + 1] in " =|":
                home = listing[listing.rfind("|", 0, start) + 1 : listing.rfind(":", 0, start)]
                other = listing[end + 1 :].split(" ", 1)[0].partition("|")[0] if listing[end : end + 1] == "=" else name
                return Member(f"{_expand(home)}.{other}" if home else other, listing[start - 1] != "-")
        return None

    def __bool__(self) -> bool:
        return bool(self._listing)

    def __iter__(self) -> Iterator[str]:
        for group in self._listing.split("|"):
            yield from (entry.lstrip("-").partition("=")[0] for entry in group.partition(":")[2].split())


class Surface:
    """Answers what one release has. All names are dotted and start with "mindspore"."""

    def __init__(self, text: str) -> None:
        lines = sorted(text.split("\n"))
        self._modules, self._definitions = _Rows(lines, of_modules=True), _Rows(lines, of_modules=False)
        self.members = cache(self._members)
        self.definition = cache(self._definition)
        self.canonical = cache(self._canonical)

    def modules(self) -> Collection[str]:
        return self._modules.keys()

    def definitions(self) -> Collection[str]:
        return self._definitions.keys()

    def has_module(self, name: str) -> bool:
        """Whether `import name` works, as far as is recorded."""
        while name not in self._modules and "." in name:
            name = name.rpartition(".")[0]
            if name in self._modules:
                return self.members(name) is None
        return name in self._modules

    def is_lazy(self, module: str) -> bool:
        return self._modules.get(module, "").startswith("lazy")

    def _members(self, module: str) -> Mapping[str, Member] | None:
        """A module's names; None if there is no such module or its content is not recorded."""
        listing = self._modules.get(module, "\t?").partition("\t")[2]
        return None if listing == "?" else _Members(listing)

    def _definition(self, canonical: str) -> Definition | None:
        if canonical not in self._definitions:
            return None
        kind, signature, ancestors, attributes = [*self._definitions[canonical].split("\t"), "", "", ""][:4]
        return Definition(
            kind,
            parse_signature(signature) if signature else None,
            tuple(map(_expand, ancestors.split())),
            frozenset(attributes.split()),
        )

    def _canonical(self, dotted: str) -> str | None:
        """The canonical name of what `dotted` reaches, or None if the release lacks it.

        What lies under something whose content is not recorded is given the benefit of the doubt.
        """
        if dotted == ROOT:
            return ROOT
        parent, _, name = dotted.rpartition(".")
        owner = (parent if parent in self._modules else self.canonical(parent)) if parent else None
        if owner is None:
            return None
        joined = f"{owner}.{name}"
        if name.startswith("__"):
            return joined
        if (members := self.members(owner)) is not None:
            return members[name].canonical if name in members else joined if joined in self._modules else None
        definition = None if owner in self._modules else self.definition(owner)
        return self.attribute(owner, name) if definition and definition.kind == "class" else joined

    def lineage(self, cls: str) -> tuple[str, ...]:
        """A class and its ancestors."""
        definition = self.definition(cls)
        return (cls, *definition.ancestors) if definition and definition.kind == "class" else ()

    def attribute(self, cls: str, name: str) -> str | None:
        """The canonical name of an attribute of a class or its instances: it sits under the class that defines it."""
        for owner in self.lineage(cls):
            definition = self.definition(owner)
            if f"{owner}.{name}" in self._definitions or (definition and name in definition.attributes):
                return f"{owner}.{name}"
        return None

    def row(self, dotted: str) -> str | None:
        """What is recorded of a name, unparsed, for a quick comparison between releases; None if it is missing."""
        canonical = self.canonical(dotted)
        return self._definitions.get(canonical, "") if canonical else None

    def signature(self, dotted: str) -> Signature | None:
        """What a call of `dotted` takes; None if the name is missing or the signature is not known."""
        canonical = self.canonical(dotted)
        definition = self.definition(canonical) if canonical else None
        return definition.signature if definition else None


@cache
def surface(release: Release) -> Surface:
    """The surface of a measured release."""
    if release not in MEASURED:
        raise ValueError(f"MindSpore {release} is not recorded; these are: {', '.join(map(str, MEASURED))}")
    with open(os.path.join(os.path.dirname(__file__), "surfaces", f"{release}.tsv"), encoding="utf-8") as file:
        return Surface(file.read())
