"""The files around the one being edited: what they import from it, and it from them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ..source.errors import SourceError
from ..source.files import StrPath, read_source

MAX_CHARACTERS_SEARCHED = 60_000_000
_PROJECT_MARKS = frozenset({".git", "pyproject.toml", "setup.py"})
_IMPORT = re.compile(
    r"\bfrom[ \t]+([\w.]+)[ \t]+import[ \t]*(\([^)]*\)|(?:[^\r\n\\#]|\\\r?\n)*)|\bimport[ \t]+([\w., \t]+)"
)


class Project:
    """Reads files only when a question needs them, so that making one costs nothing."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = {os.path.join(os.path.abspath(root), "") for root in (*roots, os.curdir)}
        self._folders_above = lru_cache(maxsize=256)(self._climb)
        self._root_of = lru_cache(maxsize=256)(self._find_root)
        self.text = lru_cache(maxsize=64)(self._text)
        self._listing = lru_cache(maxsize=1024)(self._list)
        self._tree = lru_cache(maxsize=1)(self._read_tree)
        self._search = lru_cache(maxsize=32)(self._search_tree)

    def _text(self, path: StrPath) -> str:
        """A file's text; empty if it cannot be read."""
        try:
            return read_source(path).text
        except SourceError:
            return ""

    def _list(self, folder: Path) -> frozenset[str]:
        try:
            return frozenset(os.listdir(folder))
        except OSError:
            return frozenset()

    def _climb(self, start: str) -> list[Path]:
        """The folders from which a script of the project may run, nearest to the file first."""
        folder, parent = Path(start), os.path.dirname(start)
        entries = self._listing(folder)
        is_in_root = any(os.path.join(parent, "").startswith(root) for root in self._roots)
        goes_on = parent != start and not entries & _PROJECT_MARKS and (is_in_root or "__init__.py" in entries)
        return [folder, *(self._folders_above(parent) if goes_on else ())]

    def find_module(self, importer: Path, module: str) -> Path | None:
        """The file of a module as `importer` imports it; a relative name starts with dots."""
        level = len(module) - len(module.lstrip("."))
        parts = [part for part in module.split(".") if part]
        path = os.path.abspath(importer)
        folders = list(Path(path).parents)[level - 1 : level] if level else self._folders_above(os.path.dirname(path))
        for folder in folders:
            if parts and not {parts[0], f"{parts[0]}.py"} & self._listing(folder):
                continue
            stem = folder.joinpath(*parts)
            for file in (stem / "__init__.py", *([stem.with_name(f"{stem.name}.py")] if parts else [])):
                if file.is_file():
                    return file
        return None

    def files_with(self, path: Path, word: str) -> dict[str, str] | None:
        """The other files of the file's project that hold a word, with their texts; None if there are too many."""
        own = os.path.abspath(path)
        root = self._root_of(os.path.dirname(own))
        found = self._search(root, word) if root else {}
        return None if found is None else {other: text for other, text in found.items() if other != own}

    def _find_root(self, folder: str) -> Path | None:
        return next(filter(self._has_code, reversed(self._folders_above(folder))), None)

    def _has_code(self, folder: Path) -> bool:
        """A folder that holds only projects often has an empty __init__.py, which makes no project of it."""
        modules = {entry for entry in self._listing(folder) if entry.endswith(".py")}
        return bool(modules - {"__init__.py"}) or (bool(modules) and "import" in self.text(folder / "__init__.py"))

    def is_imported_from(self, path: Path, name: str) -> bool:
        """Whether another file may take `name` from this one. It errs towards yes."""
        files = self.files_with(path, name)
        if files is None:
            return True
        folder, stem = os.path.dirname(os.path.abspath(path)), module_stem(path)
        is_package = path.name == "__init__.py"
        return any(
            (stem in text and _takes(text, stem, name))
            or (is_package and os.path.dirname(file) == folder and _takes(text, ".", name))
            for file, text in files.items()
        )

    def _search_tree(self, root: Path, word: str) -> dict[str, str] | None:
        texts = self._tree(root)
        return None if texts is None else {file: text for file, text in texts.items() if word in text}

    def _read_tree(self, root: Path) -> dict[str, str] | None:
        texts, size = {}, 0
        for folder, subfolders, files in os.walk(root):
            is_environment = "pyvenv.cfg" in files or "conda-meta" in subfolders
            subfolders[:] = [
                sub for sub in subfolders if not (is_environment or sub[0] == "." or sub == "site-packages")
            ]
            for file in (os.path.join(folder, file) for file in files if file.endswith(".py")):
                texts[file] = self._text(file)
                size += len(texts[file])
                if size > MAX_CHARACTERS_SEARCHED:
                    return None
        return texts


def module_stem(path: Path) -> str:
    """The last part of the name by which a file is imported."""
    return Path(os.path.abspath(path)).parent.name if path.name == "__init__.py" else path.stem


def _takes(text: str, stem: str, name: str) -> bool:
    word = re.compile(rf"(?<![\w.]){re.escape(name)}\b")
    if name not in text:
        return False
    statements = _IMPORT.findall(text)
    own = any(module.startswith("mindspore") and word.search(names) for module, names, _ in statements) or any(
        plain.startswith("mindspore") and word.search(plain) for _, _, plain in statements
    )
    for module, names, _ in statements:
        if (module.rpartition(".")[2] or ".") == stem and module.partition(".")[0] != "mindspore":
            if word.search(names) or (names.strip() == "*" and word.search(text) and not own):
                return True
    handles = {stem, *re.findall(rf"\b{re.escape(stem)}[ \t]+as[ \t]+(\w+)", text)}
    return any(re.search(rf"\b{re.escape(handle)}\.{re.escape(name)}\b", text) for handle in handles)
