"""The uses in a file that the target's recorded API no longer fits."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property

from ...rewrite.analysis.names import CELL, lineage, name_of, owner_class
from ...rewrite.analysis.unpacking import unpacked_keywords
from ...rewrite.analysis.usage import Call, Usage
from ...rewrite.analysis.values import Instance, Method, Name
from ...rewrite.source.syntax import is_read
from .target import LAYER_INPUTS, Target
from .version_guards import VersionGuards


class Changes:
    def __init__(self, usage: Usage, target: Target, guards: VersionGuards) -> None:
        self._usage, self._resolver, self._target, self._guards = usage, usage.resolver, target, guards

    @cached_property
    def rejected_calls(self) -> list[tuple[Call, str]]:
        """The calls whose arguments the target does not take, each with the reason."""
        calls = [*self._usage.calls, *self._layer_calls()]
        for node, name in self.members:
            if call := self._resolver.index.call_of(node):
                calls.append(Call(call, name, "method"))
        return [
            (call, problem) for call in map(self._with_unpacked, calls) if (problem := self._target.call_problem(call))
        ]

    def _with_unpacked(self, call: Call) -> Call:
        """Looks into `**` only for a callee that has lost a parameter, which is rare."""
        if all(keyword.arg for keyword in call.node.keywords) or not (lost := self._target.lost_parameters(call)):
            return call
        keys = (key for key in unpacked_keywords(self._resolver, call.node) if key.name in lost)
        # A key that is set under a version check is there only for the releases that take it.
        guards, is_own = self._guards, self._resolver.view.is_own
        names = (key.name for key in keys if not (is_own(key.node) and guards.around(key.node).excluded))
        return call._replace(unpacked=tuple(dict.fromkeys(names)))

    @cached_property
    def members(self) -> list[tuple[ast.Attribute, Name]]:
        """Reads of attributes that an instance of a MindSpore class no longer has, or may not take in this form."""
        resolver, target = self._resolver, self._target
        attributes, found = resolver.index.attributes, []
        used = {reference.name.canonical for reference in self._usage.references}
        for name, classes in sorted(target.changed_among(used, attributes.keys()).items()):
            for node in attributes[name]:
                # Telling what an owner is takes long, so it comes last.
                if not is_read(node) or all(self._fits(node, f"{cls}.{name}") for cls in classes):
                    continue
                value = resolver.value(node)
                if isinstance(value, Method) and target.is_changed(owner := owner_class(value.cls, name), name):
                    found.append((node, name_of(f"{owner}.{name}")))
        return found

    def _fits(self, node: ast.Attribute, dotted: str) -> bool:
        """Whether the target would take this use of an attribute, if it were the one of that name."""
        call = self._resolver.index.call_of(node)
        problem = call and self._target.call_problem(self._with_unpacked(Call(call, name_of(dotted))))
        return self._target.has(dotted) and not problem

    def _layer_calls(self) -> Iterator[Call]:
        """Calls of layers that pass an input by keyword."""
        resolver = self._resolver
        inputs = (keyword for keyword in resolver.index.nodes(ast.keyword) if keyword.arg in LAYER_INPUTS)
        for call in dict.fromkeys(resolver.index.parents[keyword] for keyword in inputs):
            layer = resolver.value(call.func) if isinstance(call, ast.Call) else None
            if isinstance(call, ast.Call) and isinstance(layer, Instance) and CELL in lineage(layer.cls):
                yield Call(call, name_of(f"{layer.cls}.construct"))
