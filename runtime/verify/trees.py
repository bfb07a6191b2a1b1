"""The scratch copies of the two sides, and how a file in them is imported."""

from __future__ import annotations

import collections
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from .syntax import imported_modules, parse

_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages", "kernel_meta"}
# Networks read settings and small tables as they are built. Datasets and checkpoints are left behind.
LARGEST_DATA_FILE = 8 * 2**20
_MOST_DATA_FILES_IN_A_FOLDER = 200
_MOST_DATA = 256 * 2**20


def walk(top: Path, recursive: bool = True) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The files under `top` with their relative paths, nearest first, without hidden folders and environments."""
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
        for entry in entries:
            with suppress(OSError):
                if entry.is_file():
                    yield folder + entry.name, entry
                elif recursive and entry.is_dir() and entry.name[0] != "." and entry.name not in _SKIPPED_FOLDERS:
                    real = os.path.realpath(entry)
                    if not (entry.is_symlink() and (real in seen or _contains(real, top / folder))):
                        seen.add(real)
                        waiting.append(f"{folder}{entry.name}/")


def _contains(folder: str, path: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder)


def copy_tree(source: Path, copy: Path, recursive: bool = True) -> None:
    """Links are followed, so that nothing in the copy leads back to the original."""
    room, counts = _MOST_DATA, collections.Counter[str]()
    for path, entry in list(walk(source, recursive)):
        if Path(entry.path).is_relative_to(copy.parent.parent):  # the scratch folder may lie inside the source
            continue
        folder = path.rpartition("/")[0]
        try:
            if not path.endswith(".py"):
                size = entry.stat().st_size
                counts[folder] += 1
                if size > min(room, LARGEST_DATA_FILE) or counts[folder] > _MOST_DATA_FILES_IN_A_FOLDER:
                    continue
                room -= size
            (copy / folder).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(entry.path, copy / path)
        except OSError as error:
            if path.endswith(".py"):
                raise ValueError(f"cannot read {entry.path}: {error.strerror}") from None


def import_root(file: Path, top: Path | None) -> tuple[Path, bool]:
    """The folder from which `file` is meant to be imported, no higher than `top`; and whether it imports neighbours."""
    folders = [folder for folder in file.parents if top is None or folder.is_relative_to(top)][:8]
    imports = list(imported_modules(parse(file.read_bytes())))
    lowest = min(max((level for level, _ in imports), default=0), len(folders) - 1)
    names = [name.split(".") for level, name in imports if not level and not name.startswith(("mindspore", "numpy"))]

    def resolves(folder: Path, parts: list[str]) -> bool:
        path = folder.joinpath(*parts)
        return (path.with_name(f"{path.name}.py").is_file() and path != file.with_suffix("")) or (
            path.is_dir() and any(path.glob("*.py"))
        )

    counts = [sum(resolves(folder, parts) for parts in names) for folder in folders]
    if max(counts[lowest:]):
        return folders[counts.index(max(counts[lowest:]), lowest)], True
    index = lowest
    while index + 1 < len(folders) and (folders[index].name == "src" or (folders[index] / "__init__.py").is_file()):
        index += 1
    return folders[index], bool(index or any(counts))


def import_recipe(top: Path, path: str, root: str | None = None) -> tuple[str, list[str]]:
    """The module name of the file at `path` under `top`, and the folders to search, its root first."""
    root = root or import_root(top / path, top)[0].relative_to(top).as_posix()
    file = PurePosixPath(path)
    if any("." in part for part in file.relative_to(root).with_suffix("").parts):
        root = str(file.parent)  # no dotted name can pass through such a folder, or end in such a file
    module = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    return module, list(dict.fromkeys([root, *map(str, file.parents)]))
