"""Finds the files that a list of paths stands for."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from ...rewrite.source.modules import NOTEBOOK_SUFFIXES, PYTHON_SUFFIXES
from ..engine.options import Options
from .ignored import IgnoreFiles, ignored_in
from .patterns import portable, relative_to
from .settings import Settings

MARKDOWN_SUFFIXES = (".md", ".markdown")

_FOREIGN_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".eggs", ".nox", ".tox", ".venv", ".ipynb_checkpoints"}
    | {"__pycache__", "__pypackages__", "dist-packages", "node_modules", "site-packages"}
)
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})

SettingsLookup = Callable[[str], Settings]
"""Gives the settings for the files of a folder."""


class Discovery(NamedTuple):
    """The files to migrate, each once and as reached from its argument, and what was passed over."""

    files: list[tuple[str, Settings]]
    unreadable: list[tuple[str, str]]
    """Folders that cannot be listed, with the cause."""
    excluded: list[str]
    """Arguments that the exclusions hold for."""
    outside_links: list[str]
    """Symbolic links that lead out of the given paths."""
    ignored: list[str]
    """What a .gitignore file matches where Git cannot say whether it belongs to the project, as in an archive."""


def discover(
    paths: Sequence[str],
    settings_for: SettingsLookup,
    on_count: Callable[[int, Options], object] = lambda count, options: None,
) -> Discovery:
    """Search the folders among `paths`, and take the files. A missing path raises FileNotFoundError.

    What is named is taken even if Git ignores it or it lies in an environment; only the exclusions always hold.
    `on_count` is told now and then how many files there are so far, and the options of the folder that is searched.
    """
    found = Discovery([], [], [], [], [])
    links: list[tuple[str, Settings]] = []
    for path in paths:
        is_folder = stat.S_ISDIR(os.stat(path).st_mode)
        path = str(PurePath(path))
        settings = settings_for(path if is_folder else os.path.dirname(path))
        if is_excluded(path, settings, is_folder=is_folder):
            found.excluded.append(path)
        elif is_folder:
            for _ in _search(path, settings_for, found, links):
                on_count(len(found.files), settings.options)
        else:
            found.files.append((path, settings))

    roots = [portable(os.path.realpath(path)) for path in paths] if links else []
    for path, settings in links:
        target = portable(os.path.realpath(path)) + "/"
        if all(relative_to(target, root) is None for root in roots):
            found.outside_links.append(path)
        elif os.path.isfile(path) and not _is_searched_for(target[:-1], settings):
            found.files.append((path, settings))  # otherwise the target is judged under its own name
    return found._replace(files=_without_duplicates(found.files))


def is_excluded(path: str, settings: Settings, *, is_folder: bool = False) -> bool:
    """Whether the exclusions hold for a path that was named, not found."""
    absolute = os.path.abspath(path)
    return settings.exclusions is not None and settings.exclusions.match(
        portable(absolute) + "/" * is_folder, root=portable(os.path.dirname(absolute))
    )


def _search(
    root: str, settings_for: SettingsLookup, found: Discovery, links: list[tuple[str, Settings]]
) -> Iterator[str]:
    """Add to `found` and `links`, and yield each folder once it is searched."""
    absolute_root = portable(os.path.abspath(root))
    pending = [(root, IgnoreFiles() if os.path.exists(os.path.join(root, ".git")) else ignored_in(root))]
    while pending:
        folder, ignores = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            found.unreadable.append((folder, f"cannot be read: {error.strerror}"))
            continue
        if folder != root and not _ENVIRONMENT_MARKERS.isdisjoint(entries):
            continue
        settings, ignores = settings_for(folder), ignores.entering(folder, entries)
        prefix = portable(os.path.join(os.path.abspath(folder), ""))
        subfolders = []
        for name, entry in sorted(entries.items()):
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
            if name in _FOREIGN_FOLDERS or not (is_folder or _is_searched_for(name, settings)):
                continue
            absolute = prefix + portable(name) + "/" * (is_folder and not entry.is_symlink())
            if settings.exclusions and settings.exclusions.match(absolute, absolute_root):
                continue
            path = name if folder == os.curdir else entry.path
            if ignores.match(absolute):
                if isinstance(ignores, IgnoreFiles):
                    found.ignored.append(path)
            elif entry.is_symlink():
                if os.path.exists(path):
                    links.append((path, settings))
            elif is_folder:
                subfolders.append((path, ignores))
            elif entry.is_file():
                found.files.append((path, settings))
        pending += reversed(subfolders)
        yield folder


def _is_searched_for(name: str, settings: Settings) -> bool:
    name = name.lower()
    if os.path.basename(name).startswith("._"):  # the binary side files that macOS leaves in archives
        return False
    return name.endswith(PYTHON_SUFFIXES + NOTEBOOK_SUFFIXES) or (
        settings.markdown and name.endswith(MARKDOWN_SUFFIXES)
    )


def _without_duplicates(files: list[tuple[str, Settings]]) -> list[tuple[str, Settings]]:
    """Keep the first name of each file: arguments may overlap, and links give one file many names."""
    unique: dict[object, tuple[str, Settings]] = {}
    for path, settings in files:
        try:
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
        except OSError:
            identity = path  # reading it will report the cause
        unique.setdefault(identity, (path, settings))
    return list(unique.values())
