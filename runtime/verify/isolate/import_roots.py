"""How a file of a project is meant to be imported."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

from ..syntax import imported_modules, parse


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

    def count(folder: Path) -> int:
        # A file inside a src layout finds its neighbours from `src` itself, which is among the folders.
        has_source = _holds_packages(folder / "src") and folder / "src" not in folders
        return sum(resolves(folder, parts) or (has_source and resolves(folder / "src", parts)) for parts in names)

    counts = list(map(count, folders))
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
    return module, list(dict.fromkeys([root, *search_folders(top, path)]))


def search_folders(top: Path, path: str) -> list[str]:
    """The folders under `top` in which the file at `path` may look for modules, nearest first."""
    parents = list(PurePosixPath(path).parents)
    sources = [parent / "src" for parent in parents if _holds_packages(top / parent / "src")]
    return list(dict.fromkeys(map(str, [*parents, *sources])))


def _holds_packages(folder: Path) -> bool:
    """Whether it is the `src` of a src layout, rather than a package of that name."""
    return folder.is_dir() and not (folder / "__init__.py").exists()
