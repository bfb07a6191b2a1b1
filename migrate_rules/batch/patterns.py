"""Path patterns in the syntax of .gitignore, and a project's own exclusions."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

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


class Patterns:
    """The lines of one ignore file. A malformed line is a ValueError, unless `lenient`: Git passes over it."""

    def __init__(self, lines: Iterable[str], *, lenient: bool = False) -> None:
        from pathspec import GitIgnoreSpec

        self._last_first: list[tuple[re.Pattern[str], bool, bool]] = []
        for line in lines:
            for_folders = line.rstrip().endswith("/")
            try:
                compiled: Any = GitIgnoreSpec.from_lines([line.rstrip()[:-1] if for_folders else line]).patterns
            except (ValueError, re.error) as error:
                if lenient:
                    continue
                raise ValueError(f"invalid pattern: {line!r}") from error
            self._last_first[:0] = [(one.regex, one.include, for_folders) for one in compiled if one.regex]

    def verdict(self, path: str) -> bool | None:
        """What the last line that names this very entry says, if one does. A folder's path ends in `/`."""
        for regex, ignores, for_folders in self._last_first:
            match = regex.search(path.rstrip("/"))
            # pathspec also matches what lies below an entry, and sets this group then. `!*/` would take in all files.
            if match and not match.groupdict().get("ps_d") and (path.endswith("/") or not for_folders):
                return ignores
        return None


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
        self._patterns = Patterns(pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns)

    def match(self, path: str, root: str) -> bool:
        """Whether `path` (absolute, portable, ending in `/` for a folder) is excluded.

        A path outside the base is taken as relative to `root`, the folder from which it was reached.
        """
        if any(relative_to(path + "/", excluded) is not None for excluded in self._paths):
            return True
        relative = relative_to(path, self._base) or relative_to(path, root) or ""
        return any(self._patterns.verdict(relative[: entry.end()]) for entry in re.finditer("[^/]+/?", relative))
