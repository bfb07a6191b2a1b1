"""The two sides' scratch copies, laid out alike, so that one relative path names a file on both."""

from __future__ import annotations

import ast
import filecmp
import io
import json
import shutil
import tokenize
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from .copying import copy_tree, walk
from .import_roots import import_root


class CodePair:
    """Fill it with one of the `take` methods. With `link_data`, bulk data is linked to instead of being left out."""

    def __init__(self, scratch: Path, link_data: bool = False) -> None:
        self._link_data = link_data
        self.old, self.new = scratch / "old" / "code", scratch / "new" / "code"
        self.old.mkdir(parents=True)
        self.new.mkdir(parents=True)
        self.originals: list[Path] = []
        """The folders that were copied."""
        self.changed: list[str] = []
        """The Python files that differ, or are new."""
        self.changed_notebooks: list[str] = []
        self.subjects: list[str] = []
        """The files in which to look for networks."""
        self._single: str | None = None
        self._old_name: str | None = None
        self._new_name: str | None = None

    def take_paths(self, old: Path, new: Path) -> None:
        for path in (old, new):
            if not path.exists():
                raise ValueError(f"{path}: no such file or folder")
        if old.is_dir() != new.is_dir():
            raise ValueError(f"{old} and {new} must be two files or two folders")
        if old.is_dir():
            self._copy(old, self.old)
            self._copy(new, self.new)
            self._find_changes()
            # The same code may well compute something else on another release.
            self.subjects = self.changed or [path for path, _ in walk(self.new) if path.endswith(".py")]
            return
        for path in (old, new):
            if path.suffix != ".py":
                raise ValueError(f"{path}: only Python files (.py) can be verified")
        old, new = old.absolute(), new.absolute()
        (old_root, old_imports), (new_root, new_imports) = import_root(old, None), import_root(new, None)
        old_path, new_path = old.relative_to(old_root).as_posix(), new.relative_to(new_root).as_posix()
        self._old_name, self._new_name = old_path, new_path
        # A file kept apart from its project borrows the other side's.
        if new_imports and not old_imports:
            old_root, old_path = new_root, new_path
        self._copy(old_root, self.old, recursive=old_imports or new_imports)
        self._copy(new_root if new_imports or not old_imports else old_root, self.new, old_imports or new_imports)
        self._take_pair(_importable(old_path), old.read_bytes(), new.read_bytes())

    def take_sources(self, old: str, new: str, name: str) -> None:
        self._take_pair(name, _as_declared(old), _as_declared(new))

    def take_edits(self, top: Path, edits: Mapping[str, bytes], recursive: bool) -> None:
        """The folder `top`, and the same with some files replaced."""
        self._copy(top, self.old, recursive)
        self._copy(top, self.new, recursive)
        for path, data in edits.items():
            _write(self.old, path, (top / path).read_bytes())
            _write(self.new, path, data)
        self.changed = self.subjects = sorted(path for path in edits if path.endswith(".py"))
        self.changed_notebooks = sorted(path for path in edits if path.endswith(".ipynb"))

    def copy_new(self, name: str) -> Path:
        """A further copy of the new side, for a process that must not see what another leaves behind."""
        return Path(shutil.copytree(self.new, self.new.parent.with_name(f"new-{name}") / "code", symlinks=True))

    def _copy(self, source: Path, copy: Path, recursive: bool = True) -> None:
        copy_tree(source, copy, recursive, self._link_data)
        self.originals = list(dict.fromkeys([*self.originals, source.absolute(), source.resolve()]))

    def _take_pair(self, path: str, old: bytes, new: bytes) -> None:
        _write(self.old, path, old)
        _write(self.new, path, new)
        self.changed = [] if old == new else [path]
        self.subjects, self._single = [path], path

    def _find_changes(self) -> None:
        self.changed = sorted(
            path
            for path, entry in walk(self.new)
            if path.endswith(".py") and not (self.is_on_both_sides(path) and filecmp.cmp(entry, self.old / path, False))
        )
        notebooks = [path for path, _ in walk(self.new) if path.endswith(".ipynb")]
        self.changed_notebooks = [path for path in notebooks if len(set(map(_code_cells, self.read(path)))) > 1]

    def is_on_both_sides(self, path: str) -> bool:
        return (self.old / path).is_file() and (self.new / path).is_file()

    def read(self, path: str) -> tuple[bytes, bytes]:
        old, new = (file.read_bytes() if file.is_file() else b"" for file in (self.old / path, self.new / path))
        return old, new

    def resolve(self, net: str) -> tuple[str, str | None, str]:
        """The file, the import root if it is implied, and the expression that a `--net` value names."""
        place, colon, expression = net.partition(":")
        if not colon or "(" in place:
            place, expression = "", net
        try:
            ast.parse(expression.strip(), mode="eval")
        except (SyntaxError, ValueError):
            raise ValueError(f"bad network {net!r}: write MODULE:EXPRESSION, as in 'src.resnet:resnet18(10)'") from None
        stem = place.replace(".", "/")
        for path in [place.replace("\\", "/")] if place.endswith(".py") else [f"{stem}.py", f"{stem}/__init__.py"]:
            if place and path != self._new_name and (self.old / path).is_file() and ".." not in path and path[0] != "/":
                return path, None if place.endswith(".py") or path == self._single else ".", expression.strip()
        if self._single and (not place or self._is_called(place)):
            return self._single, None, expression.strip()
        if not place:
            raise ValueError(f"bad network {net!r}: say which module it is in, as in 'src.resnet:resnet18(10)'")
        raise ValueError(
            f"bad network {net!r}: the old code has no {'file' if place.endswith('.py') else 'module'} {place}"
        )

    def _is_called(self, place: str) -> bool:
        name = place.removesuffix(".py").replace("/", ".").rpartition(".")[2]
        return name in (Path(path).stem for path in (self._single, self._old_name, self._new_name) if path)

    def shown_path(self, path: str, side: str) -> str:
        """Two files run under one name, but each is reported under its own."""
        own = self._new_name if side == "new" else self._old_name
        return own if own and path == self._single else path


def _as_declared(source: str) -> bytes:
    """Text that was read from a file may still name that file's encoding, by which it will be imported."""
    data = source.encode("utf-8", "surrogatepass")
    with suppress(SyntaxError, UnicodeError):
        return source.encode(tokenize.detect_encoding(io.BytesIO(data).readline)[0].removesuffix("-sig"))
    return data


def _code_cells(notebook: bytes) -> object:
    with suppress(ValueError, LookupError, TypeError):
        return tuple("".join(cell["source"]) for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "code")
    return notebook


def _importable(path: str) -> str:
    folder, slash, name = path.rpartition("/")
    return f"{folder}{slash}{name.removesuffix('.py').replace('.', '_')}.py"


def _write(copy: Path, path: str, data: bytes) -> None:
    file = copy / path
    for part in [*reversed(file.parents), file]:
        if copy in part.parents and part.is_symlink():
            part.unlink()  # it leads to the real project
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
