"""Questions to the recorded surfaces about the release that code is ported to."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Iterable, Set
from functools import cache, lru_cache

from ...releases import MEASURED, V1_10, V2_0, Release, Signature, surface
from ...rewrite.analysis.names import CELL, DATASET, ROOT, TENSOR, lineage
from ...rewrite.analysis.usage import Call
from ...rewrite.analysis.values import Name

# The inputs of layers that have been renamed.
LAYER_INPUTS = frozenset({"x", "input_x", "logits", "labels"})


@cache
def signature_on(release: Release, dotted: str) -> Signature | None:
    signature = surface(release).signature(dotted)
    if signature is None and release > V2_0 and dotted.startswith(TENSOR) and surface(release).canonical(dotted):
        return surface(V2_0).signature(dotted)  # compiled by now, and still takes the arguments of 2.0
    return signature


def signature_of(release: Release, name: Name) -> Signature | None:
    return signature_on(release, name.dotted) or signature_on(release, name.canonical)


def call_problem(release: Release, call: Call) -> str | None:
    """Why the release rejects the call's arguments; None if it takes them or its signature is not known."""
    return _problem((release,), call.name, *_shape(call))


def _shape(call: Call) -> tuple[int, tuple[str, ...], bool]:
    """How many arguments go by position, the keywords, and whether these are all."""
    node = call.node
    positional = len(node.args) - [*map(type, node.args)].count(ast.Starred)
    keywords = tuple([keyword.arg for keyword in node.keywords if keyword.arg]) if node.keywords else ()
    complete = call.form != "partial" and (positional, len(keywords)) == (len(node.args), len(node.keywords))
    return positional - call.skipped, keywords + call.unpacked, complete


@lru_cache(maxsize=8192)
def _problem(
    releases: tuple[Release, ...], name: Name, positional: int, keywords: tuple[str, ...], complete: bool
) -> str | None:
    for release in releases:
        signature = signature_of(release, name)
        if problem := signature and signature.problem(positional, keywords, complete=complete):
            return problem
    return None


class Target:
    """A release between two measured ones has only what both of them have."""

    def __init__(self, release: Release) -> None:
        self.release, self.measured = release, release.neighbours
        self.has = cache(self._has)
        self.changed_members = cache(self._changed_members)
        self.successor = cache(self._successor)

    def __str__(self) -> str:
        return str(self.release)

    def includes(self, change: Release) -> bool:
        """Whether a change first measured in the given release may already be in the target."""
        return change <= self.measured[-1]

    def _has(self, dotted: str, imported: str = "") -> bool:
        """Whether the name exists. Past `imported` it is reached by attribute, where a function may hide a module."""
        if dotted.partition(".")[0] != ROOT:
            return True
        for release in self.measured:
            if not surface(release).canonical(dotted):
                return False
            parent = dotted.rpartition(".")[0]
            if imported and len(parent) > len(imported) and surface(release).members(parent) is not None:
                if surface(release).canonical(parent) != parent:
                    return False
        return True

    def call_problem(self, call: Call) -> str | None:
        return _problem(self.measured, call.name, *_shape(call))

    def lost_parameters(self, call: Call) -> list[str]:
        """The keywords that an earlier release takes for the callee, and the target does not."""
        olds = (signature_of(release, call.name) for release in MEASURED if release < self.measured[-1])
        names = dict.fromkeys(name for old in olds if old for name in old.names)
        return [name for name in names if _problem(self.measured, call.name, 0, (name,), False)]

    def changed_among(self, used: Iterable[str], attributes: Set[str]) -> dict[str, list[str]]:
        """The changed attributes, each with its classes, for a file that uses these canonical names and attributes."""
        classes: dict[str, list[str]] = {}
        for cls in {TENSOR, CELL, DATASET, *used}:
            for name in self.changed_members(cls) & attributes:
                classes.setdefault(name, []).append(cls)
        return classes

    def _changed_members(self, cls: str) -> frozenset[str]:
        """The attributes of a class of 1.10 or 2.0 that the target lacks, or that take other arguments there."""
        if not lineage(cls) or "mindspore.ops.Primitive" in lineage(cls) or not self.has(cls):
            return frozenset()  # a primitive's attributes are set by name at run time, and so are not recorded
        new = [surface(release) for release in self.measured]
        changed: set[str] = set()
        for old in (surface(release) for release in MEASURED if release < self.measured[-1]):
            owner, *ancestors = old.lineage(old.canonical(cls) or cls) or [cls]
            names = set(getattr(old.definition(owner), "attributes", ()))
            for ancestor in ancestors:
                if ancestor == CELL:  # by far the commonest and the largest, so it is compared once
                    changed |= self.changed_members(CELL)
                    break
                names |= getattr(old.definition(ancestor), "attributes", set())
            changed.update(
                name for name in names if any(old.row(f"{cls}.{name}") != n.row(f"{cls}.{name}") for n in new)
            )
        return frozenset(changed)

    def _successor(self, dotted: str) -> str | None:
        """The same name elsewhere on the target, or else the most alike name beside it."""
        parent, _, name = dotted.rpartition(".")
        target = surface(self.measured[-1])
        if surface(V1_10).canonical(dotted) or name[:1].isupper():
            found = [path for path in target.definitions() if path.endswith(f".{name}") and ".mint." not in path]
            found = [path for path in found if path.rpartition(".")[0] in target.modules() and self.has(path)]
            if found:
                return min(found, key=lambda path: ("._" in path, path.count("."), path))
        siblings = [member for member in target.members(target.canonical(parent) or parent) or () if member[0] != "_"]
        closest = difflib.get_close_matches(name, siblings, n=1, cutoff=0.8)
        return f"{parent}.{closest[0]}" if closest else None


@cache
def target_of(release: Release) -> Target:
    return Target(release)
