"""The table [tool.msrewrite] of pyproject.toml."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ..releases import Release, ReleaseRange
from ..rewrite.source.errors import SourceError
from ..rewrite.source.files import decode_source, read_bytes
from .errors import UsageError, suggestion

if TYPE_CHECKING:
    from ..migrate_rules.api.rule import Rule

FROM_TARGET = "target"


class Config(NamedTuple):
    """The checked values of one file, by key. `path` is empty where there is no such file."""

    path: str
    values: Mapping[str, Any]


class ConfigFinder:
    """Finds the nearest pyproject.toml that has the table, in a folder or above it. Each file is read once."""

    def __init__(self) -> None:
        self._by_folder: dict[str, Config] = {}

    def for_folder(self, folder: str) -> Config:
        """The configuration for the files of `folder`. A mistake in it raises UsageError."""
        folder = os.path.abspath(folder)
        unknown = []
        while folder not in self._by_folder:
            config = _load(os.path.join(folder, "pyproject.toml"))
            if config or os.path.dirname(folder) == folder:
                self._by_folder[folder] = config or Config("", {})
            else:
                unknown.append(folder)
                folder = os.path.dirname(folder)
        self._by_folder.update(dict.fromkeys(unknown, self._by_folder[folder]))
        return self._by_folder[folder]


class _Number(NamedTuple):
    """A TOML float as it was typed."""

    text: str


def known_rules() -> Mapping[str, Rule]:
    """All rules. An installed package whose rules cannot be used raises UsageError."""
    from ..migrate_rules.engine.registry import all_rules

    try:
        return all_rules()
    except ValueError as error:
        raise UsageError(str(error)) from error


def rule_names(value: object) -> frozenset[str]:
    """Check a list of rule names against the registry."""
    names = _strings(value)
    for name in names:
        if name not in (known := known_rules()):
            raise ValueError(f"unknown rule {name!r}{suggestion(name, known) or '; `msrewrite rules` lists them'}")
    return frozenset(names)


def _release_text(value: object) -> str:
    if isinstance(value, _Number):
        raise ValueError(f'write "{value.text}" in quotes: as TOML numbers, 2.10 and 2.1 are the same')
    if not isinstance(value, str):
        raise ValueError('expected a release in quotes, such as "2.0"')
    return value


def _strings(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError(f'expected a list of strings, such as ["{value if isinstance(value, str) else "a"}"]')
    return value


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false")
    return value


def _renames(value: object) -> tuple[tuple[str, str], ...]:
    example = 'such as "mylib.old_name" = "mylib.new_name"'
    if not isinstance(value, dict):
        raise ValueError(f"expected a table of dotted names, {example}")
    pairs = []
    for old, new in value.items():
        if isinstance(new, dict):  # a dotted key without quotes
            pairs += _renames({f"{old}.{rest}": name for rest, name in new.items()})
        elif isinstance(new, str) and all(part.isidentifier() for part in f"{old}.{new}".split(".")):
            pairs.append((old, new))
        else:
            raise ValueError(f"the entry for {old!r} must be a pair of dotted names, {example}")
    return tuple(pairs)


def _networks(value: object) -> list[dict[str, Any]]:
    example = 'such as { net = "src.resnet:resnet18(10)", inputs = ["2,3,32,32"] }'
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        raise ValueError(f"expected a list of tables, {example}")
    for entry in value:
        if not isinstance(entry.get("net"), str) or entry.keys() - {"net", "inputs", "argv"}:
            raise ValueError(f"each entry needs `net`, and may have `inputs` and `argv`, {example}")
        _strings(entry.get("inputs", []))
        _strings(entry.get("argv", []))
    return value


def _command(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError('expected a command line in quotes, such as "train.py --epochs 1"')
    return value


def _steps(value: object) -> int:
    if type(value) is not int or value < 1:
        raise ValueError("expected a whole number from 1 up")
    return value


# Each key, with the function that checks its value and raises ValueError.
KEYS: dict[str, Callable[[object], object]] = {
    "from": lambda value: Release.parse(_release_text(value)),
    "to": lambda value: ReleaseRange.parse(_release_text(value)),
    "select": rule_names,
    "ignore": rule_names,
    "exclude": _strings,
    "docstrings": _boolean,
    "markdown": _boolean,
    "renames": _renames,
    "networks": _networks,
    "run": _command,
    "steps": _steps,
}


def _load(path: str) -> Config | None:
    table = _table(path) if os.path.isfile(path) else None
    if table is None:
        return None
    if not isinstance(table, dict):
        raise UsageError(f"{path}: tool.msrewrite must be a table, written [tool.msrewrite]")
    values = {}
    for key, value in table.items():
        if key not in KEYS:
            raise UsageError(f"{path}: unknown key {key!r} in [tool.msrewrite]{suggestion(key, KEYS)}")
        try:
            values[key] = KEYS[key](value)
        except ValueError as error:
            raise UsageError(f"{path}: `{key}` in [tool.msrewrite]: {error}") from error
    return Config(path, values)


def _table(path: str) -> object:
    try:
        data = read_bytes(path)
        if b"msrewrite" not in data.replace(b"\0", b""):  # the faults of other tools' files are not ours to report
            return None
        text = decode_source(data).text
    except SourceError as error:
        raise UsageError(f"{path}:{error.line}: {error}") from error
    try:
        tools = _parse_toml(text).get("tool")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: invalid TOML: {error}") from error
    return tools.get("msrewrite") if isinstance(tools, dict) else None


def _parse_toml(text: str) -> dict[str, Any]:
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    return toml.loads(text, parse_float=_Number)
