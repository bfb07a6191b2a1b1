"""The modules, names and signatures of each release, as tools/record_surface.py recorded them.

surfaces.tsv has one sorted, tab-separated row for each form that a module or definition has had. A name that starts
with "." is under "mindspore". RELEASES are those that have the row, such as "1.5..2.2,2.7..".

    NAME  RELEASES  module|lazy-module  HOME:member member|HOME:...   "?" if the content is not recorded
    NAME  RELEASES  class               SIGNATURE  ANCESTORS  ATTRIBUTES
    NAME  RELEASES  function            SIGNATURE                     empty for compiled code
    NAME  RELEASES  instance                       CLASS

An object has one canonical name, however many modules export it. A member's is HOME.member, or HOME.other when it is
written member=other; a leading "-" means that `import *` leaves it out. A lazy module is one that `import mindspore`
does not load. Rows are only split when they are asked for, which keeps loading to a few milliseconds.
"""

from __future__ import annotations

import bisect
import os
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from .release import RELEASES, Release, ReleaseRange
from .signature import Signature, parse_signature

ROOT = "mindspore"
_MODULE_KINDS = ("module", "lazy-module")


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


@cache
def _lines() -> list[str]:
    with open(os.path.join(os.path.dirname(__file__), "surfaces.tsv"), "rb") as file:
        return file.read().decode().split("\n")[:-1]


@cache
def _releases_in(spans: str) -> frozenset[Release]:
    ends = (span.split("..") for span in spans.split(","))
    ranges = (ReleaseRange(Release.parse(first), Release.parse(last) if last else RELEASES[-1]) for first, last in ends)
    return frozenset(release for releases in ranges for release in releases)


@cache
def _history(name: str, of_module: bool) -> dict[Release, str]:
    """The row of a module, or of a definition, on each release that has it. The two may share a name."""
    lines, key = _lines(), (name[len(ROOT) :] if name.startswith(f"{ROOT}.") else name) + "\t"
    rows: dict[Release, str] = {}
    for line in lines[bisect.bisect_left(lines, key) : bisect.bisect_left(lines, f"{key}~")]:
        _, spans, row = line.split("\t", 2)
        if row.startswith(_MODULE_KINDS) == of_module:
            rows.update(dict.fromkeys(_releases_in(spans), row))
    return rows


class _Rows(Mapping[str, str]):
    """The rows of one release's modules, or those of its definitions."""

    def __init__(self, release: Release, *, of_modules: bool) -> None:
        self._release, self._of_modules = release, of_modules

    def __contains__(self, name: object) -> bool:
        return self._release in _history(name, self._of_modules)

    def __getitem__(self, name: str) -> str:
        return _history(name, self._of_modules)[self._release]

    @cached_property
    def _names(self) -> list[str]:
        return [
            _expand(name)
            for name, spans, row in (line.split("\t", 2) for line in _lines())
            if self._release in _releases_in(spans) and row.startswith(_MODULE_KINDS) == self._of_modules
        ]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class _Members(Mapping[str, Member]):
    """The names in the row of a module. Each is found when it is first asked for: a run needs few of them."""

    def __init__(self, listing: str) -> None:
        self._listing = listing
        self._cached = cache(self._find)

    def __contains__(self, name: object) -> bool:
        return self._cached(name) is not None

    def __getitem__(self, name: str) -> Member:
        if (member := self._cached(name)) is None:
            raise KeyError(name)
        return member

    def __len__(self) -> int:
        return sum(1 for _ in self)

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


@cache
def _parse_members(row: str) -> Mapping[str, Member] | None:
    listing = row.partition("\t")[2]
    return None if listing == "?" else _Members(listing)


@cache
def _parse_definition(row: str) -> Definition:
    kind, signature, ancestors, attributes = [*row.split("\t"), "", "", ""][:4]
    parsed = parse_signature(signature) if signature else None
    return Definition(kind, parsed, tuple(map(_expand, ancestors.split())), frozenset(attributes.split()))


class Surface:
    """Answers what one release has. All names are dotted and start with "mindspore"."""

    def __init__(self, release: Release) -> None:
        self._modules, self._definitions = _Rows(release, of_modules=True), _Rows(release, of_modules=False)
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
        return _parse_members(self._modules[module]) if module in self._modules else None

    def _definition(self, canonical: str) -> Definition | None:
        return _parse_definition(self._definitions[canonical]) if canonical in self._definitions else None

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
    """The surface of a release. The oldest recorded one stands for those before it."""
    return Surface(max(release, RELEASES[0]))


@cache
def releases_with(dotted: str) -> frozenset[Release]:
    """The releases that have a name."""
    return frozenset(release for release in RELEASES if surface(release).canonical(dotted))
