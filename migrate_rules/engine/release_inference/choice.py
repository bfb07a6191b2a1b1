"""Decides the source and the target for a file, from what was asked for and from its whole project.

Where the evidence disagrees, the source is left open. Guessing either way would give wrong results without a word: a
source-dependent rule brings its bug into 2.x code, and skipping it leaves that bug in 1.x code.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from ....releases import EVERY_2X, RELEASES, V1_10, V2_0, Release, ReleaseRange
from ....rewrite.analysis.module import Module
from ....rewrite.analysis.project import Project
from ....rewrite.analysis.resolver import Resolver
from ...api.findings import ReleaseChoice
from ..options import Options
from .api_signs import Sign, signs_in
from .dependency import Dependencies, Dependency

_NEWEST = RELEASES[-1]
_ANY = ReleaseRange(V1_10, _NEWEST)


class _Signs(NamedTuple):
    """The most telling sign of each kind, in a file or a project."""

    newest: Sign | None
    """The API that came last."""
    of_2x: Sign | None
    """The last API of 2.x that no port writes."""
    of_1x: Sign | None
    """The API that went first, if no 2.x has it."""
    firm_2x: Sign | None
    """As `of_2x`, but no method of a Tensor."""

    @classmethod
    def among(cls, signs: Iterable[Sign | None]) -> _Signs:
        found = list(filter(None, signs))
        later = [sign for sign in found if sign.first >= V2_0 and not sign.may_be_ported]
        return cls(
            max(found, key=lambda sign: sign.first, default=None),
            max(later, key=lambda sign: sign.first, default=None),
            min((sign for sign in found if sign.last < V2_0), key=lambda sign: sign.last, default=None),
            max((sign for sign in later if not sign.is_method), key=lambda sign: sign.first, default=None),
        )

    @property
    def floor(self) -> Release:
        """No earlier release has all that is used."""
        return self.newest.first if self.newest else Release(1, 0)


class _Evidence:
    """What a project shows. A folder in it that declares a dependency of its own is weighed by itself."""

    def __init__(self, project: Project) -> None:
        self._dependencies = Dependencies(project.root)
        modules = project.modules if project.uses_mindspore else ()
        self._by_file = {module.path: _Signs.among(signs_in(Resolver(module, project))) for module in modules}
        self._by_dependency: dict[Dependency | None, _Signs] = {}
        for path, signs in self._by_file.items():
            key = self.dependency(path)
            self._by_dependency[key] = _Signs.among((*self._by_dependency.get(key, ()), *signs))

    def dependency(self, path: str) -> Dependency | None:
        return self._dependencies.of(os.path.dirname(path)) if path else None

    def signs(self, module: Module, project: Project) -> tuple[_Signs, _Signs]:
        """Those of the module, which may be a text that is not on disk, and those of its project."""
        own = self._by_file.get(module.path) if project.module(module.path) is module else None
        own = own or _Signs.among(signs_in(Resolver(module, project)))
        return own, _Signs.among((*self._by_dependency.get(self.dependency(module.path), ()), *own))


def choose_releases(options: Options, module: Module, project: Project) -> ReleaseChoice:
    asked = ReleaseRange.of(options.target)
    target_reason = f"set by {options.target_origin or 'the options'}"
    if asked == EVERY_2X and not options.target_origin:
        target_reason = "every 2.x, the default"
    if options.from_target:
        return ReleaseChoice(project.root, asked, f"set by {options.source_origin}", asked, target_reason)
    if options.source:
        source, reason, floor = ReleaseRange.of(options.source), f"set by {options.source_origin}", options.source
    else:
        evidence = project.once(_Evidence)
        own, whole = evidence.signs(module, project)
        source, reason = _Inference(project.root, own, whole).source(evidence.dependency(module.path))
        floor = max(source.first, whole.floor) if source.last >= V2_0 else source.first
    target = ReleaseRange(min(max(asked.first, floor), asked.last), asked.last)
    if target != asked:
        target_reason += ", from the first release that the code can run on"
    return ReleaseChoice(project.root, source, reason, target, target_reason)


class _Inference:
    """The source for one file. Its own signs matter only where they set it apart from the rest of its project."""

    def __init__(self, root: str, own: _Signs, whole: _Signs) -> None:
        self._root, self._own, self._whole = root, own, whole

    def source(self, dependency: Dependency | None) -> tuple[ReleaseRange, str]:
        if dependency is None:
            return self._by_api()
        if dependency.releases is None:
            releases, reason = self._by_api() if self._whole.of_2x else (_ANY, "")
            return releases, " and ".join(filter(None, [dependency.statement, reason]))
        if dependency.releases.last < V2_0:
            return self._declared_1x(dependency.releases.last, dependency.statement)
        return self._declared_2x(dependency.releases, dependency.statement)

    def _by_api(self) -> tuple[ReleaseRange, str]:
        own, (newest, of_2x, of_1x, firm_2x) = self._own, self._whole
        if of_2x and of_1x:
            return _ANY, f"{self._came(of_2x)}, but {self._went(of_1x)}"
        if firm_2x:
            return ReleaseRange(self._whole.floor, _NEWEST), self._came(newest or firm_2x)
        if of_2x:
            return _ANY, f"{self._came(of_2x)}, but that line may never have run"
        if of_1x and own.of_1x and own.floor < V2_0 and (own.of_1x.last < V1_10 or self._whole.floor >= V2_0):
            if own.floor <= own.of_1x.last:
                return ReleaseRange.of(own.of_1x.last), self._went(own.of_1x)
        if newest and newest.first >= V2_0:
            return _ANY, f"{self._came(newest)}, but which an unfinished port may have written"
        return ReleaseRange.of(V1_10), "no version is declared, and nothing is used that came with 2.x"

    def _declared_1x(self, declared: Release, statement: str) -> tuple[ReleaseRange, str]:
        """What a port writes does not contradict the declaration: the port may be under way."""
        newest, of_2x, of_1x, _ = self._whole
        if of_2x and (self._own.of_2x or not of_1x):
            return _ANY, f"{statement}, but {self._came(of_2x)}"
        if newest and declared < min(newest.first, V1_10):
            return ReleaseRange.of(min(newest.first, V1_10)), f"{statement}, but {self._came(newest)}"
        return ReleaseRange.of(declared), statement

    def _declared_2x(self, declared: ReleaseRange, statement: str) -> tuple[ReleaseRange, str]:
        _, of_2x, of_1x, _ = self._whole
        if of_1x and (self._own.of_1x or not of_2x):  # the dependency was raised ahead of the port
            return _ANY, f"{statement}, but {self._went(of_1x)}"
        if of_2x and of_2x.first > declared.last:
            return ReleaseRange(of_2x.first, _NEWEST), f"{statement}, but {self._came(of_2x)}"
        if of_2x and of_2x.first > declared.first:
            return ReleaseRange(of_2x.first, declared.last), f"{statement}, and {self._came(of_2x)}"
        return declared, statement

    def _came(self, sign: Sign) -> str:
        return f"{self._file(sign)} uses {sign.api}, which came with {sign.first}"

    def _went(self, sign: Sign) -> str:
        return f"{self._file(sign)} uses {sign.api}, which no release after {sign.last} has"

    def _file(self, sign: Sign) -> str:
        return os.path.relpath(sign.path, self._root).replace(os.sep, "/") if sign.path else "the code"
