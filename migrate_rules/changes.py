"""The uses in a file that the target's recorded API no longer fits."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property

from ..rewrite.names import CELL, lineage, name_of
from ..rewrite.syntax import is_read
from ..rewrite.values import Instance, Method, Name
from .target import LAYER_INPUTS, Target
from .usage import Call, Usage


class Changes:
    def __init__(self, usage: Usage, target: Target) -> None:
        self._usage, self._resolver, self._target = usage, usage.resolver, target

    @cached_property
    def rejected_calls(self) -> list[tuple[Call, str]]:
        """The calls whose arguments the target does not take, each with the reason."""
        calls = [*self._usage.calls, *self._layer_calls()]
        for node, name in self.members:
            if call := self._resolver.index.call_of(node):
                calls.append(Call(call, name, "method"))
        return [(call, problem) for call in calls if (problem := self._target.call_problem(call))]

    @cached_property
    def members(self) -> list[tuple[ast.Attribute, Name]]:
        """Reads of attributes that an instance of a MindSpore class no longer has, or that have changed."""
        resolver, target = self._resolver, self._target
        attributes, found = resolver.index.attributes, []
        used = {reference.name.canonical for reference in self._usage.references}
        for name in sorted({name for _, name in target.changed_among(used, attributes.keys())}):
            for node in filter(is_read, attributes[name]):
                value = resolver.value(node)
                if isinstance(value, Method) and name in target.changed_members(value.cls):
                    dotted = f"{value.cls}.{name}"
                    found.append((node, Name(dotted, name_of(dotted).canonical)))
        return found

    def _layer_calls(self) -> Iterator[Call]:
        """Calls of layers that pass an input by keyword."""
        resolver = self._resolver
        inputs = (keyword for keyword in resolver.index.nodes(ast.keyword) if keyword.arg in LAYER_INPUTS)
        for call in dict.fromkeys(resolver.index.parents[keyword] for keyword in inputs):
            layer = resolver.value(call.func) if isinstance(call, ast.Call) else None
            if isinstance(call, ast.Call) and isinstance(layer, Instance) and CELL in lineage(layer.cls):
                yield Call(call, name_of(f"{layer.cls}.construct"))
