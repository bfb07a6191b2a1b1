"""The functions and classes that give a GeneratorDataset its rows."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .names import name_of
from .resolver import Resolver

_GENERATOR_DATASET = name_of("mindspore.dataset.GeneratorDataset").canonical
_RETURNING_ROWS = ("__getitem__", "__next__")
_ROW_METHODS = (*_RETURNING_ROWS, "__iter__", "__call__")


class DatasetSources:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._view = resolver, resolver.view

    def rows(self) -> Iterator[tuple[ast.FunctionDef, list[ast.expr]]]:
        """The functions of this module that could be a source, each with the rows that it gives."""
        module = self._resolver.module
        for function in module.index.nodes(ast.FunctionDef):
            rows = module.yields(function) or (module.results(function) if function.name in _RETURNING_ROWS else [])
            if rows:
                yield function, rows

    def fed_by(self, function: ast.FunctionDef) -> list[ast.Call]:
        """The calls of GeneratorDataset that take their rows from the function."""
        resolver, cls = self._resolver, self._view.parent(function)
        if isinstance(cls, ast.ClassDef) and function.name in _ROW_METHODS:
            made = map(resolver.calls.constructions, (cls, *resolver.classes.subclasses(cls)))
            starts: list[ast.expr] = [call for callers in made for call, _ in callers.invocations]
        else:
            starts = (
                list(self._view.outside_attributes(function.name))
                if isinstance(cls, ast.ClassDef)
                else resolver.symbols.mentions(function)[0]
            )
            starts += (call for call, _ in resolver.calls.callers(function).invocations)
        holders = (self._view.parent(self._outside_lambda(node)) for node, _ in resolver.calls.uses(starts))
        calls = (self._view.parent(holder) if isinstance(holder, ast.keyword) else holder for holder in holders)
        return [
            call for call in calls if isinstance(call, ast.Call) and resolver.canonical(call.func) == _GENERATOR_DATASET
        ]

    def _outside_lambda(self, node: ast.expr) -> ast.AST:
        """A generator with arguments is given as `lambda: rows(path)` or `partial(rows, path)`."""
        parent = self._view.parent(node)
        is_partial = isinstance(parent, ast.Call) and self._resolver.canonical(parent.func) == "functools.partial"
        return parent if is_partial or isinstance(parent, ast.Lambda) else node
