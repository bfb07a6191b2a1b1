"""Questions to the recorded surfaces about the releases that code is ported to."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Iterable, Set
from functools import cache, lru_cache

from ...releases import RELEASES, V1_10, V2_0, Release, ReleaseRange, Signature, releases_with, surface
from ...rewrite.analysis.names import CELL, DATASET, PARAMETER, ROOT, TENSOR, lineage
from ...rewrite.analysis.usage import Call
from ...rewrite.analysis.values import Name

# The inputs of layers that have been renamed.
LAYER_INPUTS = frozenset({"x", "input_x", "logits", "labels"})


CallShape = tuple[int, tuple[str, ...], bool]


@cache
def signature_on(release: Release, dotted: str) -> Signature | None:
    signature = surface(release).signature(dotted)
    if signature is None and release > V2_0 and dotted.startswith(TENSOR) and surface(release).canonical(dotted):
        return signature_on(RELEASES[RELEASES.index(release) - 1], dotted)  # compiled by now, and takes what it took
    return signature


def signature_of(release: Release, name: Name) -> Signature | None:
    return signature_on(release, name.dotted) or signature_on(release, name.canonical)


def call_problem(release: Release, call: Call) -> str | None:
    """Why the release rejects the call's arguments; None if it takes them or its signature is not known."""
    return _problems(call.name, _shape(call)).get(release)


def releases_accepting(call: Call) -> frozenset[Release]:
    """The releases that have the callee and may take these arguments. Compiled code may take any."""
    return _accepting(call.name, _shape(call))


def signature_before(change: Release, call: Call) -> tuple[bool, Signature | None]:
    """Whether a release before the change takes the call, and by which signature.

    Older spellings have been ported by earlier rules, so a rule for 2.0 sees the parameters of 1.10, and a later one
    those of 2.0 wherever they fit.
    """
    if change > V2_0:
        earlier = [release for release in RELEASES if V2_0 <= release < change]
    else:
        earlier = [V1_10] if change == V2_0 else [release for release in reversed(RELEASES) if release < change]
    signatures = {release: signature for release in earlier if (signature := signature_of(release, call.name))}
    fitting = next((signature for release, signature in signatures.items() if not call_problem(release, call)), None)
    if fitting is None and change <= V1_10:  # the spelling may be older than any recording
        return True, signature_of(change, call.name)
    return fitting is not None or not signatures, fitting


def _shape(call: Call) -> CallShape:
    """How many arguments go by position, the keywords, and whether these are all."""
    node = call.node
    positional = len(node.args) - [*map(type, node.args)].count(ast.Starred)
    keywords = tuple([keyword.arg for keyword in node.keywords if keyword.arg]) if node.keywords else ()
    complete = call.form != "partial" and (positional, len(keywords)) == (len(node.args), len(node.keywords))
    return positional - call.skipped, keywords + call.unpacked, complete


@cache
def _signatures(name: Name) -> list[tuple[Signature, list[Release]]]:
    """Each signature that the name has had, with its releases."""
    found: dict[int, tuple[Signature, list[Release]]] = {}
    for release in RELEASES:
        if signature := signature_of(release, name):
            found.setdefault(id(signature), (signature, []))[1].append(release)
    return list(found.values())


@lru_cache(maxsize=16384)
def _problems(name: Name, shape: CallShape) -> dict[Release, str]:
    positional, keywords, complete = shape
    problems: dict[Release, str] = {}
    for signature, releases in _signatures(name):
        if problem := signature.problem(positional, keywords, complete=complete):
            problems.update(dict.fromkeys(releases, problem))
    return problems


@lru_cache(maxsize=16384)
def _accepting(name: Name, shape: CallShape) -> frozenset[Release]:
    rejecting = (release for release in _problems(name, shape) if surface(release).signature(name.dotted))
    return releases_with(name.dotted).difference(rejecting)


@cache
def attributes_of(cls: str) -> frozenset[str]:
    """The attributes that a class has had in any release."""
    surfaces = [(surface(release), surface(release).canonical(cls) or cls) for release in releases_with(cls)]
    definitions = (recorded.definition(owner) for recorded, name in surfaces for owner in recorded.lineage(name))
    return frozenset().union(*{definition.attributes for definition in definitions if definition})


class Target:
    """The code must run on all of the releases or, with `any_of`, on at least one."""

    def __init__(self, releases: ReleaseRange, *, any_of: bool = False) -> None:
        self.releases, self._members, self._any_of = releases, tuple(releases), any_of
        self.has = cache(self._has)
        self.is_changed = cache(self._is_changed)
        self.successor = cache(self._successor)

    def __str__(self) -> str:
        return str(self.releases)

    def is_hit(self, releases: Iterable[Release]) -> bool:
        """Whether the code needs a change if it fails on these releases."""
        return set(releases).issuperset(self._members) if self._any_of else any(it in self.releases for it in releases)

    def includes(self, change: Release) -> bool:
        """Whether the code has to allow for a change that came with the given release."""
        return change <= (self.releases.first if self._any_of else self.releases.last)

    def lacking(self, dotted: str, imported: str = "") -> list[Release]:
        """The releases without the name. Past `imported` it is reached by attribute: a function may hide a module."""
        if dotted.partition(".")[0] != ROOT:
            return []
        parent = dotted.rpartition(".")[0]
        by_attribute = bool(imported) and len(parent) > len(imported)
        return [
            release
            for release, recorded in zip(self._members, map(surface, self._members))
            if not recorded.canonical(dotted)
            or (by_attribute and recorded.members(parent) is not None and recorded.canonical(parent) != parent)
        ]

    def _has(self, dotted: str, imported: str = "") -> bool:
        return not self.is_hit(self.lacking(dotted, imported))

    def call_problem(self, call: Call) -> str | None:
        problems = _problems(call.name, _shape(call))
        if not problems:
            return None
        failing = [*problems, *self.lacking(call.name.dotted)] if self._any_of else problems
        return next(filter(None, map(problems.get, self._members)), None) if self.is_hit(failing) else None

    def lost_parameters(self, call: Call) -> list[str]:
        """The keywords that an earlier release takes for the callee, and the target does not."""
        olds = (signature_of(it, call.name) for it in RELEASES if V1_10 <= it < self.releases.last)
        names = dict.fromkeys(name for old in olds if old for name in old.names)
        return [name for name in names if self.is_hit(_problems(call.name, (0, (name,), False)))]

    def changed_among(self, used: Iterable[str], attributes: Set[str]) -> dict[str, list[str]]:
        """The changed attributes, each with its classes, for a file that uses these canonical names and attributes."""
        classes: dict[str, list[str]] = {}
        for cls in filter(lineage, {TENSOR, PARAMETER, CELL, DATASET, *used}):
            for name in attributes_of(cls).intersection(attributes):
                if self.is_changed(cls, name):
                    classes.setdefault(name, []).append(cls)
        return classes

    def _is_changed(self, cls: str, name: str) -> bool:
        """Whether an earlier release has the attribute, and the target lacks it or takes other arguments for it."""
        if not lineage(cls) or "mindspore.ops.Primitive" in lineage(cls) or not self.has(cls):
            return False  # a primitive's attributes are set by name at run time, and so are not recorded
        rows = {release: surface(release).row(f"{cls}.{name}") for release in RELEASES if release <= self.releases.last}
        earlier = {row for release, row in rows.items() if row is not None and release < self.releases.last}
        return any(row != rows[release] for row in earlier for release in self._members)

    def _successor(self, dotted: str) -> str | None:
        """The same name elsewhere on the target, or else the most alike name beside it."""
        parent, _, name = dotted.rpartition(".")
        target = surface(self.releases.last)
        if surface(V1_10).canonical(dotted) or name[:1].isupper():
            found = [path for path in target.definitions() if path.endswith(f".{name}") and ".mint." not in path]
            found = [path for path in found if path.rpartition(".")[0] in target.modules() and self.has(path)]
            if found:
                return min(found, key=lambda path: ("._" in path, path.count("."), path))
        siblings = [member for member in target.members(target.canonical(parent) or parent) or () if member[0] != "_"]
        closest = (f"{parent}.{sibling}" for sibling in difflib.get_close_matches(name, siblings, cutoff=0.8))
        return next(filter(self.has, closest), None)


@cache
def target_of(releases: ReleaseRange, *, any_of: bool = False) -> Target:
    return Target(releases, any_of=any_of)
