"""All rules: those in rules/, and those that installed packages add through an entry point."""

from __future__ import annotations

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from .. import rules as rule_modules
from ..api.rule import Rule

ENTRY_POINT_GROUP = "msrewrite.rules"


@cache
def all_rules() -> Mapping[str, Rule]:
    """The rules by name, older changes first. Raises ValueError if an installed package's rules cannot be used."""
    rules: dict[str, Rule] = {}
    for rule in dict.fromkeys([*built_in_rules(), *_installed_rules()]):
        if rules.setdefault(rule.name, rule) is not rule:
            raise ValueError(f"two rules are named {rule.name!r}")
    return dict(sorted(rules.items(), key=lambda item: (item[1].release, item[0])))


def built_in_rules() -> Iterator[Rule]:
    for module in pkgutil.walk_packages(rule_modules.__path__, f"{rule_modules.__name__}."):
        yield from _rules_in(importlib.import_module(module.name))


def _rules_in(holder: Any) -> list[Rule]:
    """An entry point may name a rule, a list of rules, or a module that defines some."""
    if isinstance(holder, Rule):
        return [holder]
    items = holder if isinstance(holder, Iterable) else vars(holder).values()
    return [item.parts[0] for item in items if isinstance(item, Rule)]


def _installed_rules() -> Iterator[Rule]:
    if not any(map(_declares_rules, sys.path)):
        return
    from importlib.metadata import distributions

    points = {
        point for package in distributions() for point in package.entry_points if point.group == ENTRY_POINT_GROUP
    }
    for point in sorted(points, key=lambda point: point.name):
        try:
            yield from _rules_in(point.load())
        except Exception as error:
            raise ValueError(f"the rules of {point.name!r} ({point.value}) cannot be loaded: {error}") from error


def _declares_rules(folder: str) -> bool:
    """A quick look that saves importing importlib.metadata, which takes longer than migrating a small file."""
    try:
        entries = [entry for entry in os.listdir(folder or os.curdir) if entry.endswith((".dist-info", ".egg-info"))]
    except OSError:
        return False
    for entry in entries:
        try:
            with open(os.path.join(folder, entry, "entry_points.txt"), "rb") as file:
                if ENTRY_POINT_GROUP.encode() in file.read():
                    return True
        except OSError:
            continue
    return False
