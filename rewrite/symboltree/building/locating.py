"""Finds the source of live classes."""

from __future__ import annotations

import inspect
import linecache
import os
import sys
import types
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..model import objects
from ..model.errors import RewriteError
from ..model.language import first_part
from ..model.network import NetworkModel
from ..model.sources import ClassSource, ModuleFile


class Locator:
    def __init__(self, network: NetworkModel) -> None:
        self._sources = network.sources
        self._classes: dict[type, ClassSource | None] = {}
        self._code: dict[ModuleFile, dict[tuple[str, int], types.CodeType]] = {}
        self.stale: set[str] = set()

    def classes(self, cls: type) -> list[ClassSource]:
        """The classes with source among `cls` and its bases; MindSpore's own only if `construct` is one of theirs."""
        runs_library = objects.is_library(objects.defining_class(cls, "construct"))
        bases = [
            base for base in cls.__mro__[:-1] if base.__name__ not in ("Cell", "Cell_") or not objects.is_library(base)
        ]
        found = (self.locate(base) for base in bases if runs_library or not objects.is_library(base))
        return [owner for owner in found if owner]

    def has_source(self, cell: Any) -> bool:
        entry = objects.entry_method(cell)
        base = objects.defining_class(type(cell), entry)
        owner = self.locate(base) if base and base is not objects.library_base(base, "Cell") else None
        if owner is None or base is None or entry not in owner.methods:
            return False
        code = getattr(inspect.unwrap(vars(base)[entry]), "__code__", None)
        return code is not None and code.co_firstlineno == first_part(owner.methods[entry]).lineno

    def locate(self, cls: type) -> ClassSource | None:
        if cls not in self._classes:
            self._classes[cls] = self._locate(cls)
        return self._classes[cls]

    def _locate(self, cls: type) -> ClassSource | None:
        functions = [inspect.unwrap(value) for value in vars(cls).values() if inspect.isfunction(value)]
        prefix = cls.__name__ + "."
        own = [f for f in functions if inspect.isfunction(f) and f.__qualname__.endswith(prefix + f.__name__)]
        file = own[0].__code__.co_filename if own else getattr(sys.modules.get(cls.__module__), "__file__", None)
        module = self._module(file, cls) if file else None
        if module is None:
            return None
        if not all(self._is_current(function.__code__, module) for function in own):
            self.stale.add(module.label)
            return None
        line = own[0].__code__.co_firstlineno if own else None
        for owner in reversed(module.classes.values()):
            if owner.name == cls.__name__ and (
                line is None or owner.node.lineno <= line <= (owner.node.end_lineno or 0)
            ):
                return owner
        return None

    def _module(self, file: str, cls: type) -> ModuleFile | None:
        try:
            if os.path.isfile(file):
                module = self._sources.read(Path(file))
            else:
                text = "".join(linecache.getlines(file, getattr(sys.modules.get(cls.__module__), "__dict__", None)))
                module = self._sources.add_text(text, file) if text else None
        except RewriteError:
            return None
        if module:
            module.name, module.is_library = cls.__module__, objects.is_library(cls)
        return module

    def _is_current(self, code: types.CodeType, module: ModuleFile) -> bool:
        """Whether the file still says what was imported. pytest rewrites `assert`, using names that start with @."""
        if module.path is None:
            return True
        if module not in self._code:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                try:
                    compiled = list(_nested(compile(module.source.tree, module.label, "exec", dont_inherit=True)))
                except (SyntaxError, RecursionError):
                    compiled = []
            self._code[module] = {(each.co_name, each.co_firstlineno): each for each in compiled}
        fresh = self._code[module].get((code.co_name, code.co_firstlineno))
        rewritten = any(name.startswith("@") for each in _nested(code) for name in each.co_varnames)
        return fresh is not None and (rewritten or _essence(fresh) == _essence(code))


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _essence(code: types.CodeType) -> tuple[object, ...]:
    plain = [repr(constant) for constant in code.co_consts if not isinstance(constant, (types.CodeType, frozenset))]
    return code.co_code, code.co_names, code.co_varnames, plain
