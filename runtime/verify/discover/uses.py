"""What the code does with a value, which tells what kind of value it expects."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from keyword import iskeyword
from typing import Any

from ..syntax import last_name
from .hints import literal
from .names import SETTINGS

METHODS = {"get", "items", "keys", "values", "update", "copy", "pop", "append", "lower", "upper", "split"}


class NameUses:
    """How some code uses a name, or an attribute or key of that name."""

    def __init__(self, nodes: Sequence[ast.AST], name: str) -> None:
        self.attributes: set[str] = set()
        self.choices: list[Any] = []
        self.passed_as: list[str] = []
        self.length = 0
        self.is_sequence = self.is_called = self.is_called_on_tensors = self.is_tested = False

        def is_it(node: ast.AST) -> bool:
            return (_key(node) if isinstance(node, ast.Subscript) else last_name(node)) == name

        for node in nodes:
            if isinstance(node, ast.Attribute):
                if is_it(node.value):
                    self.attributes.add(node.attr)
            elif isinstance(node, ast.Subscript) and is_it(node.value):
                self.attributes.update(filter(None, [_key(node)]))
                self.is_sequence |= not _key(node)
                index = literal(node.slice)
                self.length = max(self.length, index + 1 if type(index) is int and 0 < index < 16 else 0)
            elif isinstance(node, ast.Call):
                self.is_called |= is_it(node.func) and last_name(getattr(node.func, "value", node)) in ("", "self")
                self.is_called_on_tensors |= is_it(node.func) and isinstance(node.func, ast.Attribute)
                self.is_sequence |= last_name(node.func) in ("len", "enumerate", "zip") and any(map(is_it, node.args))
                self.passed_as += [keyword.arg for keyword in node.keywords if keyword.arg and is_it(keyword.value)]
            elif isinstance(node, (ast.For, ast.comprehension)):
                self.is_sequence |= is_it(node.iter)
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple) and is_it(node.value):
                self.is_sequence, self.length = True, len(node.targets[0].elts)
            elif isinstance(node, (ast.If, ast.IfExp)):
                self.is_tested |= is_it(node.test)
            elif isinstance(node, ast.Compare) and is_it(node.left):
                value = literal(node.comparators[0])
                self.choices += value if isinstance(value, (list, tuple)) else [value] * isinstance(value, str)


def _key(node: ast.Subscript) -> str:
    key = node.slice.value if isinstance(node.slice, ast.Constant) else None
    return key if isinstance(key, str) else ""


def setting_read(node: ast.AST, root: str) -> tuple[str, ...]:
    """("model", "depth") for `cfg.model["depth"]`; empty for what does not read a setting."""
    keys: list[str] = []
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        key = node.attr if isinstance(node, ast.Attribute) else _key(node)
        keys = [key, *keys] if key.isidentifier() and key not in METHODS else []
        node = node.value
        owner = (
            node.id
            if isinstance(node, ast.Name)
            else last_name(node) * (last_name(getattr(node, "value", node)) == "self")
        )
        if owner == root or SETTINGS.search(owner):
            return tuple(keys) if not any(map(iskeyword, keys)) else ()
    return ()
