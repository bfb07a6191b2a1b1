"""Imports run one way: between the top folders, and between the modules of the migrator and its engine."""

import ast
import graphlib
import importlib.util

import pytest

from support import REPOSITORY

MAY_IMPORT = {
    "cli": {"migrate_rules", "rewrite", "runtime", "releases"},
    "migrate_rules": {"rewrite", "releases"},
    "rewrite": {"releases"},
    "runtime": {"releases"},
    "releases": set(),
}


def imports_in(folder):
    """For each module, the names that it imports from the project, wherever the import stands."""
    found = {}
    for path in sorted((REPOSITORY / folder).rglob("*.py")):
        parts = ("msrewrite", *path.relative_to(REPOSITORY).with_suffix("").parts)
        names = found[".".join(parts).removesuffix(".__init__")] = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level:
                module = importlib.util.resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                names.update([module] if node.module else (f"{module}.{alias.name}" for alias in node.names))
    return found


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it(folder):
    used = {name.split(".")[1] for names in imports_in(folder).values() for name in names}
    assert used - {folder} <= MAY_IMPORT[folder]


@pytest.mark.parametrize("folder", ["migrate_rules", "rewrite"])
def test_no_modules_import_each_other(folder):
    imports = imports_in(folder)
    assert set(imports) <= set(graphlib.TopologicalSorter(imports).static_order())


def test_the_folders_of_the_symboltree_import_those_before_them():
    order = ["model", "building", "edit", "emit", "live", "api"]
    for number, folder in enumerate(order):
        names = {name for found in imports_in(f"rewrite/symboltree/{folder}").values() for name in found}
        assert {name.split(".")[3] for name in names if ".symboltree." in name} <= {*order[: number + 1]}
