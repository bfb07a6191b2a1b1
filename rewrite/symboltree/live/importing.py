"""Runs edited source without saving it: the project is imported once more, as a private package."""

from __future__ import annotations

import builtins
import importlib
import importlib.abc
import importlib.machinery
import itertools
import os
import sys
import types
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..model.sources import ModuleFile
from .compiling import register_source

_numbers = itertools.count(1)


def import_roots(file: ModuleFile) -> tuple[list[Path], str | None]:
    """The folders that Python must search to run a module, and its dotted name under them."""
    project, found = file.sources.analysis.project, dict[Path, None]()
    others = (project.module(path) for path in sorted(project.with_imports(file.syntax) - {file.syntax.path}))
    for module in [file.syntax, *filter(None, others)]:
        for statement, alias in module.imports:
            name = "" if getattr(statement, "level", 0) else getattr(statement, "module", None) or alias.name
            folders = [Path(place).parents[name.count(".")] for place in (project.find(module, name) if name else ())]
            # Elsewhere than above the module, a folder that is named like an installed package is not that package.
            is_installed = (
                bool(folders) and importlib.machinery.PathFinder.find_spec(name.partition(".")[0]) is not None
            )
            found.update((each, None) for each in folders if each in Path(module.path).parents or not is_installed)
    if file.path is None:
        return [*file.sources.roots, *found], None
    levels = [getattr(statement, "level", 0) for statement, _ in file.syntax.imports]
    folders = list(file.path.parents)[max(levels, default=0) :] or [file.path.parent]
    top = next((folder for folder in folders if not (folder / "__init__.py").exists()), folders[-1])
    root = next((folder for folder in found if folder in folders), top)
    parts = file.path.relative_to(root).with_suffix("").parts
    is_importable = file.path.suffix == ".py" and not any("." in part for part in parts)
    return list(dict.fromkeys([root, *found, *file.sources.roots])), ".".join(parts).removesuffix(
        ".__init__"
    ) if is_importable else None


class PrivateImporter(importlib.abc.MetaPathFinder):
    """Imports the modules under `roots` with `texts` in place of their files, and `values` among their names."""

    def __init__(self, roots: Sequence[Path], texts: Mapping[Path | None, str], values: Mapping[str, Any]) -> None:
        self.roots, self.texts, self.values = [str(root) for root in roots], texts, values
        self.package = f"_msrewrite_network_{next(_numbers)}"
        self.builtins = {**vars(builtins), "__import__": self._import}
        package = sys.modules[self.package] = types.ModuleType(self.package)
        package.__path__ = self.roots

    def load(self, path: Path | None, name: str | None) -> types.ModuleType:
        """The module at `path`, whose dotted name under the roots is `name`, if it has one."""
        if name:
            self._import(name, force=True)
            return sys.modules[f"{self.package}.{name}"]
        module = types.ModuleType(f"{self.package}.source")
        module.__package__ = self.package
        module.__file__ = str(path or "<source>")
        sys.modules[module.__name__] = module
        self.execute(module, path)
        return module

    def execute(self, module: types.ModuleType, path: Path | None) -> None:
        vars(module).update(self.values, __builtins__=self.builtins)
        text = self.texts.get(path)
        if text is None:
            assert path is not None
            code = compile(path.read_bytes(), path, "exec", dont_inherit=True)
        else:
            code = compile(text, register_source(path.name if path else "source", text), "exec", dont_inherit=True)
        exec(code, vars(module))

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        if not fullname.startswith(self.package + "."):
            return None
        spec = importlib.machinery.PathFinder.find_spec(fullname, path)
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _Loader(self, Path(os.path.realpath(spec.origin)))
        return spec

    def _is_own(self, top: str) -> bool:
        """As for Python itself, a plain folder counts only if nothing that is installed has its name."""
        spec = importlib.machinery.PathFinder.find_spec(top, self.roots)
        if spec is None or top in ("mindspore", "msrewrite", *sys.builtin_module_names):
            return False
        installed = None if spec.origin else importlib.machinery.PathFinder.find_spec(top)
        return not (installed and installed.origin)

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = (),
        level: int = 0,
        force: bool = False,
    ) -> types.ModuleType:
        top = name.partition(".")[0]
        if not (level or force or self._is_own(top)):
            return builtins.__import__(name, globals, locals, fromlist, level)
        sys.meta_path.insert(0, self)
        try:
            module = builtins.__import__(name if level else f"{self.package}.{name}", globals, locals, fromlist, level)
        finally:
            sys.meta_path.remove(self)
        return module if level or fromlist else sys.modules[f"{self.package}.{top}"]


class _Loader(importlib.abc.Loader):
    def __init__(self, importer: PrivateImporter, path: Path) -> None:
        self.importer, self.path = importer, path

    def exec_module(self, module: types.ModuleType) -> None:
        self.importer.execute(module, self.path)
