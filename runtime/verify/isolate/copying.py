"""Copying a project without its bulk."""

from __future__ import annotations

import collections
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages", "kernel_meta"}
# Networks read settings and small tables as they are built. Datasets and checkpoints are left behind.
LARGEST_DATA_FILE = 8 * 2**20
_MOST_DATA_FILES_IN_A_FOLDER = 200
_MOST_DATA = 256 * 2**20


def walk(top: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The files under `top` with their relative paths, nearest first, without hidden folders and environments."""
    return ((folder + entry.name, entry) for folder, files in _folders(top, recursive=True) for entry in files)


def _folders(top: Path, recursive: bool) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    """Each folder, as the start of its files' relative paths, with those files."""
    waiting, seen = collections.deque([""]), {os.path.realpath(top)}
    while waiting:
        folder = waiting.popleft()
        try:
            with os.scandir(top / folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            continue
        if folder and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            continue
        files = []
        for entry in entries:
            with suppress(OSError):
                if entry.is_file():
                    files.append(entry)
                elif recursive and entry.is_dir() and entry.name[0] != "." and entry.name not in _SKIPPED_FOLDERS:
                    real = os.path.realpath(entry)
                    if not (entry.is_symlink() and (real in seen or _contains(real, top / folder))):
                        seen.add(real)
                        waiting.append(f"{folder}{entry.name}/")
        yield folder, files


def _contains(folder: str, path: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder)


def copy_tree(source: Path, copy: Path, recursive: bool = True, link_data: bool = False) -> None:
    """Links are followed, so that nothing in the copy leads back to the original.

    With `link_data`, bulk data and the hidden folders at the top are linked to, instead of being left out.
    """
    source, scratch = source.resolve(), copy.parent.parent  # the scratch folder may lie inside the source
    found = [(folder.rstrip("/"), files) for folder, files in _folders(source, recursive)]
    folders = {folder: files for folder, files in found if not (source / folder).is_relative_to(scratch)}
    parents = {str(parent) for folder in folders for parent in PurePosixPath(folder).parents}
    room = _MOST_DATA
    for folder, entries in folders.items():
        is_data = len(entries) > _MOST_DATA_FILES_IN_A_FOLDER and not any(e.name.endswith(".py") for e in entries)
        (copy / folder).parent.mkdir(parents=True, exist_ok=True)
        if link_data and is_data and folder and folder not in parents:
            (copy / folder).symlink_to(source / folder, target_is_directory=True)
            continue
        (copy / folder).mkdir(exist_ok=True)
        count = 0
        for entry in entries:
            target, is_code = copy / folder / entry.name, entry.name.endswith(".py")
            count += not is_code
            try:
                size = 0 if is_code else entry.stat().st_size
                if is_code or (size <= min(room, LARGEST_DATA_FILE) and count <= _MOST_DATA_FILES_IN_A_FOLDER):
                    room -= size
                    shutil.copyfile(entry.path, target)
                elif link_data:
                    target.symlink_to(entry.path)
            except OSError as error:
                if is_code:
                    raise ValueError(f"cannot read {entry.path}: {error.strerror}") from None
    for hidden in source.glob(".*") if link_data else ():
        if hidden.is_dir():
            (copy / hidden.name).symlink_to(hidden, target_is_directory=True)
