"""A project's modules, and how they import each other. A module is parsed when a question first needs it."""

from __future__ import annotations

import ast
import contextlib
import os
import weakref
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from ..source.errors import SourceError
from ..source.files import MEGABYTE, StrPath
from ..source.text import Source
from .fixed_point import reachable
from .libraries import KNOWN_LIBRARIES
from .module import Module
from .names import ROOT, imported_name
from .observed import Observations
from .project_roots import SOURCE_FOLDER, ProjectRoots

Answer = TypeVar("Answer")

MAX_FILES = 20_000
MAX_CHARACTERS = 50 * MEGABYTE
_NEVER_OWN = KNOWN_LIBRARIES | {ROOT}  # `utils/logging.py` imports the real `logging`
_WORDS_APART = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else 32 for byte in range(256))


def real_path(path: StrPath) -> str:
    """The path by which a project knows a file. A link to a file is a module of the folder that holds the link."""
    folder, name = os.path.split(os.fspath(path))
    return os.path.join(os.path.realpath(folder), name)


class Project:
    """The files that may import each other. A *location* is a module's path without `.py` or `/__init__.py`."""

    def __init__(self, root: str = "", texts: Mapping[str, str | SourceError] | None = None) -> None:
        self.root, self._texts = root, dict(sorted((texts or {}).items()))
        self.observed: Mapping[str, Observations] = {}
        """What a run showed of each file."""
        self._modules: dict[str, Module | None] = {}
        self._answers: dict[object, Any] = {}
        self.homes: dict[ast.AST, Module] = {}
        """The module of each node that has been parsed."""
        self._mentioning: dict[str, list[str]] = {}
        self._imported: dict[str, list[str]] = {}
        self._importers: dict[str, list[str]] = {}
        self._outside: dict[str, dict[str, list[ast.Attribute]]] = {}
        self._found: dict[tuple[str, bool, str], list[str]] = {}
        self.parts: weakref.WeakSet[object] = weakref.WeakSet()
        """The objects of its analysis, for `close`."""

    @classmethod
    def of(cls, path: StrPath, roots: ProjectRoots | None = None) -> Project:
        """The project that a file belongs to. Raises SourceError if it is too large."""
        roots = roots or ProjectRoots()
        root = roots.root_of(os.path.dirname(real_path(path)))
        texts: dict[str, str | SourceError] = {}
        size = 0
        for folder in roots.members(root):
            texts.update(read := folder.read())
            size += sum(len(text) for text in read.values() if isinstance(text, str))
            if len(texts) > MAX_FILES or size > MAX_CHARACTERS:
                raise SourceError(
                    f"its project, {root}, has more than {MAX_FILES:,} files or {MAX_CHARACTERS // MEGABYTE} MB of "
                    "code; a pyproject.toml or requirements.txt in a folder makes that a project of its own"
                )
        return cls(root, texts)

    def close(self) -> None:
        """Free the project and its analysis, of which nothing can be asked afterwards.

        Their parts refer to each other, and the garbage collector takes ten times as long over that.
        """
        for part in [*self.parts, self]:
            vars(part).clear()

    def once(self, compute: Callable[[Project], Answer]) -> Answer:
        """Something about the project as a whole, worked out for the first file that asks."""
        if compute not in self._answers:
            self._answers[compute] = compute(self)
        return self._answers[compute]

    @property
    def paths(self) -> list[str]:
        return list(self._texts)

    @property
    def modules(self) -> Iterator[Module]:
        """All modules that parse."""
        return filter(None, map(self.module, self._texts))

    def text(self, path: str) -> str | None:
        text = self._texts.get(path)
        return text if isinstance(text, str) else None

    def module(self, path: str) -> Module | None:
        """The module in a file; None if it cannot be read or parsed."""
        if path not in self._modules:
            self._modules[path], text = None, self.text(path)
            if text is not None:
                with contextlib.suppress(SourceError):
                    self._adopt(Module(Source(text), path))
        return self._modules[path]

    def _adopt(self, module: Module) -> None:
        self._modules[module.path] = self.homes[module.tree] = module
        self.homes.update(dict.fromkeys(module.index.parents, module))

    def module_with(self, text: str, path: str) -> Module:
        """A text as the module at a path; it is parsed only if the file holds something else. Raises SourceError."""
        return (self.module(path) if self.text(path) == text else None) or Module(Source(text), path)

    def has_module(self, module: Module) -> bool:
        return self._modules.get(module.path) is module

    @cached_property
    def _words(self) -> dict[str, set[bytes]]:
        texts = ((path, text) for path, text in self._texts.items() if isinstance(text, str))
        return {path: set(text.encode(errors="replace").translate(_WORDS_APART).split()) for path, text in texts}

    def mentioning(self, name: str) -> list[str]:
        """The files in which a name occurs at all. It saves parsing the others, and decides nothing by itself."""
        if name not in self._mentioning:
            word = name.encode(errors="surrogateescape")
            self._mentioning[name] = [path for path, words in self._words.items() if word in words]
        return self._mentioning[name]

    def outside_attributes(self, name: str) -> dict[str, list[ast.Attribute]]:
        """By file, where an attribute is read or written on something other than `self`."""
        if name not in self._outside:
            modules = filter(None, map(self.module, self.mentioning(name)))
            found = {module.path: module.attributes_by_owner(name).get(None) for module in modules}
            self._outside[name] = {path: nodes for path, nodes in found.items() if nodes}
        return self._outside[name]

    @cached_property
    def uses_mindspore(self) -> bool:
        """Whether any file imports MindSpore. One that names it and does not parse may do so."""
        paths = (path for path, text in self._texts.items() if isinstance(text, str) and ROOT in text)
        return any(module is None or module.imports_mindspore for module in map(self.module, paths))

    # Finding modules

    @cached_property
    def _files(self) -> dict[str, str]:
        """The file at each location; a package hides a module of its name, and a module a notebook."""
        paths = sorted(self._texts, key=lambda path: (path.endswith("__init__.py"), path.endswith(".py")))
        return {location_of(path): path for path in paths}

    @cached_property
    def _locations(self) -> set[str]:
        """Those of the files, and of the folders, since a package needs no `__init__.py`."""
        locations = {self.root}
        for location in self._files:
            while location not in locations and len(location) > len(self.root):
                locations.add(location)
                location = os.path.dirname(location)
        return locations

    @cached_property
    def _locations_named(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for location in sorted(self._locations):
            named.setdefault(os.path.basename(location), []).append(location)
        return named

    def file_at(self, location: str) -> str | None:
        return self._files.get(location)

    def has(self, location: str) -> bool:
        return location in self._locations

    def find(self, importer: Module, name: str) -> list[str]:
        """Where a dotted name, which starts with dots if it is relative, may lead. Several places: it is ambiguous."""
        if not importer.path or not self.root or name.partition(".")[0] in _NEVER_OWN:
            return []
        key = importer.folder, importer.is_script, name
        if key not in self._found:
            self._found[key] = self._find(*key)
        return self._found[key]

    def _find(self, folder: str, is_script: bool, name: str) -> list[str]:
        parts = [part for part in name.split(".") if part]
        if level := len(name) - len(name.lstrip(".")):
            location = os.path.normpath(os.path.join(folder, *[os.pardir] * (level - 1), *parts))
            return [location] if self.has(location) else []
        if parts[0] not in self._locations_named:
            return []
        bases = [folder]
        while len(bases[-1]) >= len(self.root) and bases[-1] != os.path.dirname(bases[-1]):
            bases.append(os.path.dirname(bases[-1]))
        bases += [os.path.join(base, SOURCE_FOLDER) for base in bases[:-1]]
        found = [base for base in dict.fromkeys(bases) if self.has(os.path.join(base, *parts))]
        if is_script and found[:1] == [folder]:
            found = [folder]
        # Python never looks inside a package for a top-level name, unless the program changes `sys.path`.
        found = [base for base in found if base not in self._files] or found
        if not found:
            elsewhere = map(os.path.dirname, self._locations_named[parts[0]])
            found = [base for base in elsewhere if self._extends_import_path and self.has(os.path.join(base, *parts))]
        return [os.path.join(base, *parts) for base in found]

    @cached_property
    def _extends_import_path(self) -> bool:
        modules = filter(None, map(self.module, self.mentioning("sys")))
        owners = (node.value for module in modules for node in module.index.attributes.get("path", ()))
        return any(getattr(owner, "id", None) == "sys" for owner in owners)

    def with_imports(self, module: Module) -> set[str]:
        """A module's file, and all that may run when it does."""
        direct = self._imports(module.path) if self.has_module(module) else self._imports_of(module)
        return {module.path, *reachable(direct, self._imports)}

    def with_importers(self, path: str) -> list[str]:
        """A file, and all that may import it, directly or not."""
        return reachable([path], self.importers)

    def importers(self, path: str) -> list[str]:
        """The files that import this one. One that names it and does not parse may do so."""
        if path not in self._importers:
            others = (it for it in self.mentioning(os.path.basename(location_of(path))) if it != path)
            self._importers[path] = [it for it in others if self.module(it) is None or path in self._imports(it)]
        return self._importers[path]

    def _imports(self, path: str) -> list[str]:
        if path not in self._imported:
            module = self.module(path)
            self._imported[path] = self._imports_of(module) if module else []
        return self._imported[path]

    def _imports_of(self, module: Module) -> list[str]:
        files = {}
        for statement, alias in module.imports:
            name = imported_name(statement, alias).removesuffix("*")
            if name.partition(".")[0] in _NEVER_OWN:
                continue
            dots = name[: len(name) - len(name.lstrip("."))]
            parts = name.strip(".").split(".")
            for length in range(0 if dots else 1, len(parts) + 1):
                files.update(dict.fromkeys(map(self.file_at, self.find(module, dots + ".".join(parts[:length])))))
        return [file for file in files if file and file != module.path]


def location_of(path: str) -> str:
    stem = os.path.splitext(path)[0]
    return os.path.dirname(stem) if os.path.basename(stem) == "__init__" else stem
