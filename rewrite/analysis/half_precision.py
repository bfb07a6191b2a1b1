"""Which Cells run under `to_float(float16)`, by their own call of it or by that of a Cell that holds them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property

from ..source.syntax import literal
from .dtypes import PossibleDtypes
from .fixed_point import reachable
from .resolver import Resolver
from .values import Defined, DefinedInstance, Instance

_LOSS, _INIT = "mindspore.nn.LossBase", "__init__"
_PASSING = (ast.Call, ast.keyword)


class HalfPrecision:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view = resolver, resolver.view

    def may_hold_at(self, node: ast.AST) -> bool:
        """Whether the node is in a method of a Cell that the project may put in half precision."""
        cls = self._view.enclosing(node, ast.ClassDef)
        if cls is None or not self._resolver.classes.is_cell(cls):
            return False
        is_any = self._has_unknown_network and not self._resolver.classes.derives_from(cls, _LOSS)
        return is_any or self.is_known_at(node)

    def is_known_at(self, node: ast.AST) -> bool:
        """Whether the project is seen to put this very class in half precision."""
        return self._view.enclosing(node, ast.ClassDef) in self._classes

    @cached_property
    def _networks(self) -> list[ast.expr]:
        """The expressions that are put in half precision."""
        dtypes, found = self._resolver.ask(PossibleDtypes), []
        for module in self._view.mentioning("to_float"):
            for method in module.index.attributes.get("to_float", ()):
                if (call := module.index.call_of(method)) and call.args and "float16" in dtypes.named_by(call.args[0]):
                    found.append(method.value)
        for name in ("amp_level", "build_train_network", "auto_mixed_precision"):
            for module in self._view.mentioning(name):
                found += (call.args[0] for call in module.index.nodes(ast.Call) if call.args and _sets_half_level(call))
        return found

    @cached_property
    def _has_unknown_network(self) -> bool:
        values = map(self._resolver.value, self._networks)
        return any(value is None or value == Instance("mindspore.nn.Cell") for value in values)

    @cached_property
    def _classes(self) -> set[ast.AST]:
        values = map(self._resolver.value, self._networks)
        return set(reachable((value.cls for value in values if isinstance(value, DefinedInstance)), self._built_by))

    def _built_by(self, definition: ast.AST) -> Iterator[ast.AST]:
        """The classes and functions of the project that a class or function names, and the Cells that it is given."""
        if isinstance(definition, ast.ClassDef):
            yield from self._resolver.classes.lineage(definition)
        for node in ast.walk(definition):
            value = None
            if isinstance(node, (ast.Name, ast.Attribute)) and isinstance(self._view.parent(node), _PASSING):
                value = self._resolver.symbols.value(node)
            elif (
                isinstance(node, ast.arg) and getattr(self._view.enclosing(node, ast.FunctionDef), "name", "") == _INIT
            ):
                value = self._resolver.value(node)
            if isinstance(value, (Defined, DefinedInstance)):
                yield value[0]


def _sets_half_level(call: ast.Call) -> bool:
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    if name not in ("Model", "build_train_network", "auto_mixed_precision"):
        return False
    levels = [keyword.value for keyword in call.keywords if keyword.arg in ("amp_level", "level")]
    levels += call.args[1:2] if name == "auto_mixed_precision" else []
    return any(literal(level) not in ("O0", "O1") for level in levels)
