"""Which paths Git ignores. In a work tree Git itself says so; elsewhere the .gitignore files are read."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Union

from .patterns import Patterns, portable, relative_to

# Git sets these for its hooks, and they would make it take any folder for the top of the work tree.
_LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitListing(NamedTuple):
    """The ignored paths of a work tree, as Git lists them. A file that Git tracks is never among them."""

    paths: frozenset[str]

    def match(self, path: str) -> bool:
        return path in self.paths

    def entering(self, folder: str, names: Collection[str]) -> Ignored:
        return ignored_in(folder) if ".git" in names else self


class IgnoreFiles(NamedTuple):
    """The ignore files that hold in a folder, outermost first, each with the folder that it speaks of."""

    files: tuple[tuple[str, Patterns], ...] = ()

    def match(self, path: str) -> bool:
        """Whether `path` (absolute, portable, ending in `/` for a folder) is ignored."""
        verdicts = (patterns.verdict(relative_to(path, folder) or "") for folder, patterns in reversed(self.files))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def entering(self, folder: str, names: Collection[str]) -> Ignored:
        """What is ignored inside `folder`, which holds the entries `names`."""
        if ".git" in names and (listing := _ask_git(folder)):
            return listing
        path = os.path.join(folder, ".gitignore")
        if not (".gitignore" in names and os.path.isfile(path) and os.access(path, os.R_OK)):
            return self
        lines = Path(path).read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n")
        return IgnoreFiles((*self.files, (portable(os.path.abspath(folder)), Patterns(lines, lenient=True))))


Ignored = Union[GitListing, IgnoreFiles]


def ignored_in(folder: str) -> Ignored:
    """What is ignored below a folder. One that is asked for although Git ignores it as a whole starts afresh."""
    return (_ask_git(folder) if repository_root(folder) else None) or IgnoreFiles()


def repository_root(folder: str) -> Path | None:
    """The top of the work tree that holds the folder; for a submodule, that of the repository around it."""
    start = Path(os.path.realpath(folder))
    tops = [parent for parent in (start, *start.parents) if os.path.exists(parent / ".git")]
    return next((top for top in tops[:-1] if not _is_submodule(top)), tops[-1] if tops else None)


def _is_submodule(top: Path) -> bool:
    return os.path.isfile(top / ".git") and b"/modules/" in (top / ".git").read_bytes()


def _ask_git(folder: str) -> GitListing | None:
    """None if Git is missing, refuses the repository, or ignores the folder itself."""
    import subprocess

    # A repository's own configuration may name a program as its fsmonitor, and migrating runs none.
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--ignored", "--exclude-standard"]
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES}
    try:
        done = subprocess.run([*command, "--directory"], cwd=folder, env=environment, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    names = done.stdout.decode("utf-8", "surrogateescape").split("\0")[:-1]
    prefix = portable(os.path.join(os.path.abspath(folder), ""))
    return None if names == ["./"] else GitListing(frozenset(prefix + name for name in names))
