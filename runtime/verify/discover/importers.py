"""Finding the networks through which a changed file without a network of its own can be checked."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ..isolate.import_roots import import_recipe
from ..syntax import bound_name, imports
from .hints import ProjectHints

_MOST_LINKS = 4


def find_importers(top: Path, helper: str) -> list[tuple[str, set[int]]]:
    """The files under `top` that have a `construct` and import `helper`, with the lines that use it; nearest first.

    The import may go through other files, as when a package's `__init__.py` hands on a function.
    """
    module, (root, *_) = import_recipe(top, helper)
    found = list(_importers_under(top, root, helper))
    if not found and "." in module and root != ".":
        # A package in a folder such as `lib` is used from beside that folder, by files that have none of that name.
        package = module.partition(".")[0]
        for path, lines in _importers_under(top, str(PurePosixPath(root).parent), helper):
            if not any((top / folder / package).exists() for folder in PurePosixPath(path).parents):
                found.append((path, lines))
    return found


def _importers_under(top: Path, root: str, helper: str) -> Iterator[tuple[str, set[int]]]:
    project, links = ProjectHints(top / root), {helper: 0}
    waiting = [PurePosixPath(helper)]
    for imported in waiting:
        stem = imported.parent.name if imported.stem == "__init__" else imported.stem
        for relative, tree in project.mentioning(stem):
            path = PurePosixPath(root, relative)
            lines = _lines_using(tree, stem)
            if str(path) in links or lines is None:
                continue
            links[str(path)] = links[str(imported)] + 1
            if lines and any(getattr(node, "name", "") == "construct" for node in ast.walk(tree)):
                yield str(path), lines
            if links[str(path)] < _MOST_LINKS:
                waiting.append(path)


def _lines_using(tree: ast.Module, stem: str) -> set[int] | None:
    """The lines that use what is imported from the module named `stem`; None if nothing is."""
    names = {
        bound_name(alias)
        for module, alias in imports(tree)
        if stem in (alias.name.rpartition(".")[2], module.rpartition(".")[2])
    }
    uses = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {node.lineno for node in uses if "*" in names or node.id in names} if names else None
