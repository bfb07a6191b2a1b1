"""Which project a folder belongs to, told from the folder and those around it, and never from where the user stands.

A folder is part of the project above it if either imports the other. Otherwise it is a project of its own if it has a
manifest or its scripts import its subfolders, and else part of the nearest such folder above. Only the boundaries are
drawn here, from a scan of import lines; what the code means is decided from its syntax trees.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from ..source.errors import SourceError
from ..source.modules import read_module

_MODULE_SUFFIXES = (".py", ".pyw", ".ipynb")
SOURCE_FOLDER = "src"
_MAX_LEVELS_WITHOUT_CODE = 3  # so that a folder of data is not searched to its end
_MANIFESTS = frozenset("pyproject.toml setup.py setup.cfg requirements.txt environment.yml environment.yaml".split())
_NOT_THE_USERS = frozenset({"site-packages", "dist-packages", "node_modules", "__pycache__"})
_IMPORT = re.compile(r"\n[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+import\b[ \t(]*(\w*)|import[ \t]+([\w., \t]+))")


class Folder:
    """What a folder holds directly."""

    def __init__(self, path: str, *, is_shared: bool) -> None:
        self.path, self.name = path, os.path.basename(path)
        self.files: list[str] = []
        self.subfolders: list[str] = []
        names = set()
        for entry in _entries(path):
            names.add(entry.name)
            if entry.is_dir(follow_symlinks=False):
                self.subfolders.append(entry.name)
            elif entry.name.endswith(_MODULE_SUFFIXES) and not entry.name.startswith("._") and os.path.isfile(entry):
                self.files.append(entry.name)
        self.is_shared = is_shared or path == os.path.dirname(path)
        """Whether unrelated things lie side by side in it, as in a home folder."""
        self.has_manifest = not (self.is_shared or names.isdisjoint(_MANIFESTS))
        is_installed = self.name in _NOT_THE_USERS or not names.isdisjoint(("pyvenv.cfg", "conda-meta"))
        self.is_boundary = is_installed or ".git" in names or self.name.startswith(".") or not self.name
        self.modules = {os.path.splitext(file)[0] for file in self.files} - {"__init__"}

    def read(self) -> dict[str, str | SourceError]:
        """The Python text of each file, or why it cannot be read."""
        texts: dict[str, str | SourceError] = {}
        for file in (os.path.join(self.path, name) for name in self.files):
            try:
                texts[file] = read_module(file)
            except SourceError as error:
                texts[file] = error
        return texts

    @cached_property
    def _imports(self) -> set[tuple[str, ...]]:
        """The first two parts of each imported name. A relative one starts with its dots."""
        found = set()
        for text in self.read().values():
            for dots, module, name, plain in _IMPORT.findall(f"\n{text}") if isinstance(text, str) else ():
                for dotted in plain.split(",") if plain else [f"{module}.{name}"]:
                    parts = filter(None, [dots, *dotted.strip().partition(" ")[0].split(".")])
                    found.add(tuple(parts)[:2])
        return found - {()}

    @cached_property
    def needs(self) -> set[str]:
        """The top-level names that its code imports and that it does not hold itself."""
        return {parts[0] for parts in self._imports} - {".", *self.modules, *self.subfolders}

    @cached_property
    def extends_import_path(self) -> bool:
        return any(isinstance(text, str) and "sys.path" in text for text in self.read().values())

    @cached_property
    def has_content(self) -> bool:
        """A folder that only holds projects often has an empty `__init__.py`, which is no code."""
        return bool(self.has_manifest or self.modules or self._imports)

    def imports(self, *parts: str) -> bool:
        return any(imported[: len(parts)] == parts for imported in self._imports)


def _entries(path: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError:
        return []


class ProjectRoots:
    """Remembers each folder that it has looked at. Paths are absolute, with no symbolic links."""

    def __init__(self) -> None:
        self._folders: dict[str, Folder] = {}
        self._roots: dict[str, str] = {}
        self._shared = {os.path.realpath(os.path.expanduser("~")), os.path.realpath(tempfile.gettempdir())}

    def folder(self, path: str) -> Folder:
        if path not in self._folders:
            self._folders[path] = Folder(path, is_shared=path in self._shared)
        return self._folders[path]

    def root_of(self, path: str) -> str:
        """The top folder of the project that a folder belongs to."""
        if path not in self._roots:
            owner = self._owner(self.folder(path))
            self._roots[path] = self.root_of(owner.path) if owner else path
        return self._roots[path]

    def members(self, root: str) -> Iterator[Folder]:
        """The folders of a project that hold code."""
        pending = [(self.folder(root), 0)]
        while pending:
            folder, without_code = pending.pop()
            if folder.files and self.root_of(folder.path) == root:
                yield folder
            elif folder.path != root and folder.has_content and self.root_of(folder.path) != root:
                continue
            without_code = 0 if folder.files or folder.has_manifest or folder.path == root else without_code + 1
            for child in self._children(folder) if without_code <= _MAX_LEVELS_WITHOUT_CODE else ():
                if not (child.name == "build" and folder.has_manifest and not child.files):  # setuptools' copy
                    pending.append((child, without_code))

    def _children(self, folder: Folder) -> Iterator[Folder]:
        children = (self.folder(os.path.join(folder.path, name)) for name in folder.subfolders)
        return (child for child in children if not child.is_boundary)

    def _owner(self, folder: Folder) -> Folder | None:
        """A folder above that is of the same project."""
        above = list(self._above(folder))
        if not above:
            return None
        parent, nearest = above[0], above[-1]
        if (folder.name == SOURCE_FOLDER and not parent.is_shared) or ".." in folder.needs:
            return parent
        path_down = os.path.relpath(folder.path, nearest.path).split(os.sep)[:2]
        if nearest.imports(*path_down) or nearest.imports(".", path_down[0]):
            return nearest
        outer_root = self.root_of(nearest.path) if nearest.has_content else nearest.path
        while above[-1].path != outer_root:
            above.append(self.folder(os.path.dirname(above[-1].path)))
        if provider := next((other for other in above if self._provides(other, folder.needs)), None):
            return provider
        if self._stands_alone(folder):
            return None
        is_package = any(nearest.imports(".", name) for name in nearest.subfolders)
        if len(outer_root) < len(nearest.path) or self._stands_alone(nearest) or (is_package and not nearest.is_shared):
            return nearest
        claimant = next((other for other in above if SOURCE_FOLDER in other.subfolders and not other.is_shared), None)
        # A folder in a package is imported by the name of that package.
        packages = [folder, *takewhile(lambda other: other.files and not other.has_content, above)]
        return claimant or next((up for it, up in zip(packages, above) if self._is_linked_to_sibling(it, up)), None)

    def _above(self, folder: Folder) -> Iterator[Folder]:
        """The folders above, up to the first that has code or a manifest."""
        without_code = 0
        while without_code <= _MAX_LEVELS_WITHOUT_CODE and not (folder.is_boundary or folder.is_shared):
            folder = self.folder(os.path.dirname(folder.path))
            yield folder
            if folder.has_content:
                return
            without_code = 0 if folder.files else without_code + 1

    def _provides(self, folder: Folder, names: set[str]) -> bool:
        if folder.is_shared:
            return False
        holders = [folder]
        if SOURCE_FOLDER in folder.subfolders:
            holders.append(self.folder(os.path.join(folder.path, SOURCE_FOLDER)))
        for holder in holders:
            packages = (self.folder(os.path.join(holder.path, name)) for name in names.intersection(holder.subfolders))
            if not names.isdisjoint(holder.modules) or any(not self._stands_alone(package) for package in packages):
                return True
        return False

    def _stands_alone(self, folder: Folder) -> bool:
        """A package that imports its parts with a dot does not: it is there to be imported from outside."""
        if folder.is_shared or folder.has_manifest:
            return folder.has_manifest
        names = folder.subfolders if folder.files else ()
        return any(name == SOURCE_FOLDER or folder.imports(name) for name in names)

    def _is_linked_to_sibling(self, folder: Folder, parent: Folder) -> bool:
        if parent.is_shared:
            return False
        others = self._code_under(parent, _MAX_LEVELS_WITHOUT_CODE)
        if any(other is not folder and folder.name in other.needs for other in others):
            return True
        for sibling in self._children(parent):
            if sibling is not folder and sibling.files:
                if sibling.imports("..", folder.name) or sibling.imports(parent.name, folder.name):
                    return True
                for user, used in ((sibling, folder), (folder, sibling)):
                    if not user.needs.isdisjoint(used.modules) and user.extends_import_path:
                        return True
        return False

    def _code_under(self, folder: Folder, levels: int) -> Iterator[Folder]:
        """The first folders with code on each way down, such as `examples/mnist`."""
        for child in self._children(folder):
            if child.has_content:
                yield child
            elif child.files or levels > 1:
                yield from self._code_under(child, _MAX_LEVELS_WITHOUT_CODE if child.files else levels - 1)
