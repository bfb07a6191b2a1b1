"""What the rest of a project says about its networks: how it calls them, and the values of its settings."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from ..isolate.copying import walk
from ..syntax import last_name, parse
from .candidates import method

_MOST_FILES = 400
_LONGEST_VALUE = 400
_SETTING_LINE = re.compile(r"""^[ \t]*["']?(\w+)["']?[ \t]*[:=][ \t]*([^#\s][^#\n]*?),?\s*?(?:#.*)?$""", re.MULTILINE)
_WORDS = {"true": True, "false": False, "null": None}
NOTHING: Any = object()


def literal(node: ast.AST | str | None) -> Any:
    """The value of a literal, or NOTHING."""
    try:
        value = ast.literal_eval(node) if node is not None else NOTHING
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return NOTHING
    return value if len(repr(value)) <= _LONGEST_VALUE else NOTHING


class ProjectHints:
    """The files under an import root, read when they are first needed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._trees: dict[str, ast.Module | None] = {}

    @cached_property
    def _files(self) -> dict[str, bytes]:
        wanted = (item for item in walk(self._root) if item[0].endswith((".py", ".yaml", ".yml", ".json")))
        return {path: Path(entry.path).read_bytes() for path, entry in itertools.islice(wanted, _MOST_FILES)}

    def mentioning(self, word: str) -> Iterator[tuple[str, ast.Module]]:
        """The Python files whose text holds `word`."""
        for path, data in self._files.items():
            if path.endswith(".py") and word.encode() in data:
                if path not in self._trees:
                    self._trees[path] = parse(data)
                if tree := self._trees[path]:
                    yield path, tree

    def is_cell(self, name: str) -> bool:
        classes = (node for _, tree in self.mentioning(f"class {name}(") for node in tree.body)
        return any(isinstance(n, ast.ClassDef) and n.name == name and method([n], "construct") for n in classes)

    def calls_of(self, name: str) -> list[ast.Call]:
        nodes = (node for _, tree in self.mentioning(f"{name}(") for node in ast.walk(tree))
        return [node for node in nodes if isinstance(node, ast.Call) and last_name(node.func) == name]

    @cached_property
    def values(self) -> dict[str, Any]:
        """The first value that is given to each name: in settings files, then as an option, and then anywhere."""
        found: dict[str, Any] = {}
        for path, data in self._files.items():
            if not path.endswith(".py"):
                for name, text in _SETTING_LINE.findall(data[:100_000].decode(errors="replace")):
                    value = _WORDS.get(text.lower(), literal(text))
                    found.setdefault(name, text if value is NOTHING and text.isidentifier() else value)
        found = {name: value for name, value in found.items() if value is not NOTHING}
        trees = sorted(self.mentioning(""), key=lambda item: not re.search("config|cfg|arg|option", item[0]))
        for name, node in (pair for _, tree in trees for pair in _bindings(tree)):
            if name not in found and (value := literal(node)) not in (NOTHING, None):
                found[name] = value
        return found


def _bindings(tree: ast.Module) -> Iterator[tuple[str, ast.AST]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            keywords = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
            if last_name(node.func) != "add_argument":
                yield from keywords.items()
                continue
            flags = [flag for flag in map(literal, node.args) if isinstance(flag, str)]
            default = (
                ast.Constant(False) if literal(keywords.get("action")) == "store_true" else keywords.get("default")
            )
            if flags and default:
                yield max(flags, key=len).lstrip("-").replace("-", "_"), default
        elif isinstance(node, ast.Dict):
            yield from ((key, v) for k, v in zip(node.keys, node.values) if isinstance(key := literal(k), str))
        elif isinstance(node, ast.Assign):
            yield last_name(node.targets[0]), node.value
        elif isinstance(node, ast.arguments):
            yield from ((a.arg, default) for a, default in zip(reversed(node.args), reversed(node.defaults)))
