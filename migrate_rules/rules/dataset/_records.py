"""The MindRecord files that a project writes."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ....rewrite.analysis.module import Module
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.source.syntax import literal

# MindSpore's own writers, and the field that each stores as bytes.
_CONVERTERS = {"ImageNetToMR": "image", "Cifar10ToMR": "data", "Cifar100ToMR": "data", "MnistToMR": "data"}


def schemas(resolver: Resolver) -> Iterator[dict[str, object]]:
    """The type of each field, for each kind of MindRecord file that the project writes."""
    for module in dict.fromkeys([*resolver.view.mentioning("bytes"), *resolver.view.mentioning("add_schema")]):
        yield from schemas_in(module)
    for converter, field in _CONVERTERS.items():
        if any(converter in module.source.text for module in resolver.view.mentioning(converter)):
            yield {field: "bytes"}


def schemas_in(module: Module) -> Iterator[dict[str, object]]:
    for node in module.index.nodes(ast.Dict):
        schema = {literal(key): _field_type(value) for key, value in zip(node.keys, node.values)}
        if any(schema.values()):
            yield {name: kind for name, kind in schema.items() if isinstance(name, str)}


def _field_type(node: ast.expr) -> object:
    if not isinstance(node, ast.Dict):
        return None
    entries = {literal(key, None): literal(value, None) for key, value in zip(node.keys, node.values)}
    return entries.get("type") if entries.keys() <= {"type", "shape"} else None
