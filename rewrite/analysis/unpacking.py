"""Which keywords a `**` argument holds, and where each of them is written."""

from __future__ import annotations

import ast
from typing import NamedTuple

from ..source.syntax import FUNCTIONS, is_read
from .resolver import Resolver


class Key(NamedTuple):
    name: str
    node: ast.keyword | ast.Constant


class UnpackedKeys:
    """Follows a mapping back through variables, `dict`, `update`, item assignments and `**kwargs` parameters."""

    def __init__(self, resolver: Resolver, mapping: ast.expr) -> None:
        self._resolver, self._view = resolver, resolver.view
        self.keys: list[Key] = []
        self.is_complete = True
        """Whether these are all the keys."""
        self.other_reads: list[ast.expr] = []
        """Where the mappings on the way are also read, so that their keys matter there too."""
        self._seen: set[ast.AST] = set()
        self._follow(mapping)
        self.other_reads = [read for read in self.other_reads if read not in self._seen]

    def _follow(self, node: ast.AST) -> None:
        if node in self._seen:
            return
        self._seen.add(node)
        if isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values):
                self._add(key) if key else self._follow(value)
        elif isinstance(node, ast.IfExp):
            self._follow(node.body)
            self._follow(node.orelse)
        elif isinstance(node, ast.Call) and self._resolver.canonical(node.func) == "builtins.dict":
            self._add_arguments(node.args, node.keywords)
        elif isinstance(node, ast.Call) and (callees := self._resolver.calls.callees(node)):
            for function, _ in callees:
                self.other_reads += (it for it, _ in self._resolver.calls.callers(function).invocations)
                for result in self._view.module_of(function).results(function):
                    self._follow(result)
        elif isinstance(node, (ast.Name, ast.Attribute)) and (binders := self._resolver.storage.binders(node)):
            for binder in binders:
                self._follow_variable(binder)
        elif getattr(node, "value", ...) is not None:
            self.is_complete = False

    def _follow_variable(self, binder: ast.AST) -> None:
        if binder in self._seen:
            return
        self._seen.add(binder)
        if isinstance(binder, ast.arg):
            self._follow_parameter(binder)
        elif value := self._resolver.storage.assigned(binder):
            self._follow(value)
        else:
            self.is_complete = False
            return
        for read in self._resolver.storage.reads(binder) or ():
            holder = self._view.parent(read)
            call, method = self._view.call_of(holder), getattr(holder, "attr", None)
            if isinstance(holder, ast.Subscript) and holder.value is read and not is_read(holder):
                self._add(holder.slice)
            elif call and method == "update":
                self._add_arguments(call.args, call.keywords)
            elif call and method == "setdefault" and call.args:
                self._add(call.args[0])
            else:
                self.other_reads.append(read)

    def _follow_parameter(self, parameter: ast.arg) -> None:
        function, calls = self._view.parent(self._view.parent(parameter)), self._resolver.calls
        if isinstance(function, (*FUNCTIONS, ast.Lambda)) and parameter is function.args.kwarg:
            callers = calls.callers(function)
            named = {it.arg for it in (*function.args.args, *function.args.kwonlyargs)}
            start = len(self.keys)
            for call, _ in callers.invocations:
                self._add_arguments([], call.keywords)
            self.keys[start:] = [key for key in self.keys[start:] if key.name not in named]
        else:
            arguments, callers = calls.arguments(parameter)
            self._add_arguments(arguments, [])
        self.is_complete &= callers.is_complete and bool(callers.invocations)

    def _add_arguments(self, mappings: list[ast.expr], keywords: list[ast.keyword]) -> None:
        self.keys += (Key(keyword.arg, keyword) for keyword in keywords if keyword.arg)
        for mapping in (*mappings, *(keyword.value for keyword in keywords if keyword.arg is None)):
            self._follow(mapping)

    def _add(self, key: ast.expr) -> None:
        if isinstance(key, ast.Constant) and isinstance(key.value, str):
            self.keys.append(Key(key.value, key))
        else:
            self.is_complete = False


def unpacked_keywords(resolver: Resolver, call: ast.Call) -> list[Key]:
    """The keywords that a call is known to get through `**`. One that the code takes out again does not count."""
    keys: list[Key] = []
    for found in (UnpackedKeys(resolver, keyword.value) for keyword in call.keywords if keyword.arg is None):
        pops = (resolver.view.call_of(resolver.view.parent(read)) for read in found.other_reads)
        popped = [
            getattr(it.args[0], "value", None)
            for it in pops
            if it and it.args and getattr(it.func, "attr", "") == "pop"
        ]
        keys += (key for key in found.keys if key.name not in popped)
    return keys
