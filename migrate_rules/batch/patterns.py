"""Path patterns in the syntax of .gitignore: a project's own exclusions, and those of Git."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NAMES_ARE_ASCII = sys.getfilesystemencoding() == "ascii"


def portable(path: str) -> str:
    """A path as people write it: with `/`, and readable although the locale is ASCII."""
    if _NAMES_ARE_ASCII:
        path = path.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    return path.replace(os.sep, "/")


def relative_to(path: str, folder: str) -> str | None:
    """The rest of `path` below `folder`, or None if it is not there. Both are absolute and portable."""
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :] if path.startswith(prefix) else None


def _compile(patterns: Iterable[str]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns)
    except re.error as error:
        raise ValueError(f"invalid pattern: {error.msg}") from error


class Exclusions:
    """Patterns relative to the folder `base`. One that is an absolute path, or starts with `..`, names that path."""

    def __init__(self, base: str, patterns: Sequence[str]) -> None:
        self._base = portable(os.path.abspath(base))
        patterns = [portable(pattern) for pattern in patterns]
        self._paths = [
            portable(os.path.abspath(os.path.join(base, pattern)))
            for pattern in patterns
            if os.path.isabs(pattern) or pattern.startswith("../")
        ]
        self._spec = _compile(pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns)

    def match(self, path: str, root: str) -> bool:
        """Whether `path` (absolute, portable, ending in `/` for a folder) is excluded.

        A path outside the base is taken as relative to `root`, the folder from which it was reached.
        """
        if any(relative_to(path + "/", excluded) is not None for excluded in self._paths):
            return True
        relative = relative_to(path, self._base) or relative_to(path, root)
        return bool(relative) and self._spec.match_file(relative)


class GitIgnores(NamedTuple):
    """The ignore files that hold in a folder, outermost first, each with the folder that it speaks of."""

    files: tuple[tuple[str, GitIgnoreSpec], ...] = ()

    @classmethod
    def above(cls, folder: str) -> GitIgnores:
        """What the repository around `folder` says of it. A folder that is asked for although ignored starts afresh."""
        start = Path(os.path.abspath(folder))
        lineage = [start, *start.parents]
        top = next((index for index, parent in enumerate(lineage) if os.path.exists(parent / ".git")), 0)
        ignores = cls()
        for parent in reversed(lineage[1 : top + 1]):
            ignores = ignores.entering(str(parent), (".git", ".gitignore"))
        return cls() if ignores.match(portable(str(start)) + "/") else ignores

    def entering(self, folder: str, names: Iterable[str]) -> GitIgnores:
        """The rules inside `folder`, which holds the entries `names`."""
        files = self.files
        for name, ignore_file in ((".git", ".git/info/exclude"), (".gitignore", ".gitignore")):
            if name in names and (patterns := _read_patterns(os.path.join(folder, ignore_file))):
                files += ((portable(os.path.abspath(folder)), _compile(patterns)),)
        return GitIgnores(files)

    def match(self, path: str) -> bool:
        """Whether Git ignores `path` (absolute, portable, ending in `/` for a folder)."""
        for folder, spec in reversed(self.files):
            verdict = spec.check_file(relative_to(path, folder) or "").include
            if verdict is not None:
                return verdict
        return False


def _read_patterns(path: str) -> list[str]:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return []
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as stream:
        lines = stream.read().split("\n")
    return [line for line in lines if line.strip() and not line.startswith("#") and _is_pattern(line)]


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where pathspec raises."""
    try:
        _compile([line])
    except ValueError:
        return False
    return True
