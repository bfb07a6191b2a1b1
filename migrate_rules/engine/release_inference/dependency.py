"""The releases that a project's declared dependency on MindSpore stands for."""

from __future__ import annotations

import os
import tempfile
from typing import NamedTuple

from ....releases import RELEASES, V2_0, Release, ReleaseRange
from .manifests import Declaration, declarations_in

_PATCHES = range(20)


class Dependency(NamedTuple):
    """What the nearest folder that limits MindSpore's version says. `releases` is None if it cannot be read."""

    folder: str
    releases: ReleaseRange | None
    statement: str


class Dependencies:
    """Remembers each folder that it has looked at. Files are named relative to `root`."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._found: dict[str, Dependency | None] = {}
        self._shared = {os.path.realpath(os.path.expanduser("~")), os.path.realpath(tempfile.gettempdir())}

    def of(self, folder: str) -> Dependency | None:
        """The search goes up to the top of the repository, and never into a folder that unrelated things share."""
        if folder not in self._found:
            parent = os.path.dirname(folder)
            is_top = parent == folder or parent in self._shared or os.path.exists(os.path.join(folder, ".git"))
            self._found[folder] = self._read(folder) or (None if is_top else self.of(parent))
        return self._found[folder]

    def _read(self, folder: str) -> Dependency | None:
        limits: dict[str, set[Release]] = {}
        for declaration in declarations_in(folder):
            file = os.path.relpath(declaration.path, self._root).replace(os.sep, "/")
            try:
                if allowed := _allowed(declaration):
                    limits[f"{file} asks for `{declaration.requirement}`"] = allowed
            except ValueError as error:
                return Dependency(folder, None, f"the dependency in {file} cannot be read ({error})")
        if not limits:
            return None
        # Declarations that exclude each other are alternatives, such as one for each version of Python.
        common = set.intersection(*limits.values())
        ends = [end for allowed in ([common] if common else limits.values()) for end in _written_for(allowed)]
        return Dependency(folder, ReleaseRange(min(ends), max(ends)), " and ".join(limits))


def _allowed(declaration: Declaration) -> set[Release] | None:
    """The releases that a requirement admits; None if it does not tell 1.x from 2.x. Raises ValueError."""
    from packaging.requirements import InvalidRequirement, Requirement  # here, since most runs need not load it

    if declaration.problem:
        raise ValueError(declaration.problem)
    try:
        requirement = Requirement(declaration.requirement)
    except InvalidRequirement as error:
        raise ValueError(f"`{declaration.requirement}` is no valid requirement") from error
    specifier = requirement.specifier
    named = [clause.version.removesuffix(".*") for clause in specifier if clause.operator != "==="]
    allowed = set()
    for release in (Release(1, 0), Release(1, 1), *RELEASES):
        versions = [f"{release}.{patch}" for patch in _PATCHES] + [v for v in named if v.startswith(f"{release}.")]
        if any(specifier.contains(version, prereleases=True) for version in versions):
            allowed.add(release)
    if not allowed:
        raise ValueError(f"`{declaration.requirement}` admits no release from 1.0 to {RELEASES[-1]}")
    has_lower_bound = any(clause.operator not in ("<", "<=", "!=") for clause in specifier)
    return allowed if has_lower_bound or max(allowed) < V2_0 else None


def _written_for(allowed: set[Release]) -> list[Release]:
    """Code that admits several 1.x releases runs on the last of them, whether or not it admits 2.x as well."""
    early = [release for release in allowed if release < V2_0]
    return [max(early)] if early else [min(allowed), max(allowed)]
