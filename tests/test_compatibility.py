"""What has been released keeps working: fixtures/released.txt may only grow."""

import importlib

from msrewrite.migrate_rules import all_rules
from support import FIXTURES

PACKAGES = ("migrate_rules", "releases", "rewrite", "runtime", "runtime.verify")


def test_public_names_and_rule_names_are_those_that_were_released():
    modules = {package: importlib.import_module(f"msrewrite.{package}") for package in PACKAGES}
    names = {
        f"{package}.{name}" for package, module in modules.items() for name in module.__all__ if hasattr(module, name)
    }
    released = set((FIXTURES / "released.txt").read_text(encoding="utf-8").splitlines())
    assert names | {f"rule {name}" for name in all_rules()} == released
