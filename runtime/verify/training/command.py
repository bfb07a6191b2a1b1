"""The user's command line, and what it needs around a scratch copy of the project."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from ..isolate.import_roots import search_folders

_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")


class Program(NamedTuple):
    """`command` is Python's own command line, relative to the project, as in "train.py --data D"."""

    command: str
    steps: int

    @property
    def words(self) -> list[str]:
        """The script, or `-m` and a module, and then the arguments. A mistake raises ValueError."""
        try:
            # On Windows, a backslash is part of a path.
            words = shlex.split(self.command.replace("\\", "\\\\") if os.name == "nt" else self.command)
        except ValueError as error:
            raise self._mistake(str(error).lower()) from None
        if words and PurePath(words[0]).stem.rstrip("0123456789.") == "python" and not words[0].endswith(".py"):
            words = words[1:]
        words = words[words[:1] == ["-u"] :]
        if operators := [
            word
            for word in _QUOTED.sub("_", self.command).split()
            if word.lstrip("12").startswith(("|", "&", ";", "<", ">"))
        ]:
            raise self._mistake(f"no shell runs it, so leave out {operators[0]} and what follows")
        if not (words[:1] == ["-m"] and len(words) > 1) and not (words and words[0].endswith(".py")):
            raise self._mistake("start with a Python script or with -m MODULE, as in 'train.py --epochs 1'")
        return words

    def script_in(self, project: Path) -> str | None:
        """The path of the file that it starts with, relative to `project`, if that holds one."""
        first, *rest = self.words
        if first != "-m":
            path = os.path.relpath(project / first, project)
            return PurePath(path).as_posix() if not path.startswith(os.pardir) and (project / path).is_file() else None
        stem = rest[0].replace(".", "/")
        paths = [f"{folder}{stem}{end}" for folder in ("", "src/") for end in (".py", "/__main__.py")]
        return next((path for path in paths if (project / path).is_file()), None)

    def folders_in(self, copy: Path) -> list[str]:
        """Where its imports may lie."""
        return [str(copy / folder) for folder in search_folders(copy, self.script_in(copy) or "main.py")]

    def words_for(self, copy: Path, originals: list[Path]) -> list[str]:
        """The words, with each path leading from `copy` to what it would lead to from the project."""
        first, *arguments = self.words
        moved = [first]
        for word in arguments:
            option, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
            moved.append(option + equals + _moved(value, copy, originals))
        return moved

    def _mistake(self, advice: str) -> ValueError:
        return ValueError(f"bad command {self.command!r}: {advice}")


def _moved(word: str, copy: Path, originals: list[Path]) -> str:
    word = os.path.expanduser(word) if word.startswith("~/") else word
    ending = word[len(word.rstrip("/" + os.sep)) :]  # a program may add a file name to it without a slash
    for original in originals:
        full = Path(os.path.normpath(original / word))
        if os.path.isabs(word) and full.is_relative_to(original):
            return str(copy / full.relative_to(original)) + ending
        if word.startswith(os.pardir) and not full.is_relative_to(original) and full.exists():
            return str(full) + ending
    return word


def link_neighbours(copy: Path, originals: list[Path]) -> None:
    """Put links beside the copy to what lies beside the project, for settings files that say `../data`."""
    for original in originals:
        with suppress(OSError):  # it may be unreadable, or gone
            for neighbour in original.parent.iterdir():
                link = copy.parent / neighbour.name
                if neighbour not in originals and not os.path.lexists(link):
                    link.symlink_to(neighbour)
