"""Recorded call signatures."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple


class Signature(NamedTuple):
    """The parameters of a function, or of a class's constructor, without `self`."""

    positional: tuple[str, ...]
    keyword_only: tuple[str, ...]
    defaults: Mapping[str, str]
    """Each default as source text: a literal, a dtype such as `mindspore.float32`, or `...` for anything else."""
    var_positional: bool
    var_keyword: bool

    @property
    def names(self) -> tuple[str, ...]:
        return self.positional + self.keyword_only

    def unknown(self, keywords: Iterable[str]) -> list[str]:
        """Those of the keywords that a call may not pass."""
        return [] if self.var_keyword else [keyword for keyword in keywords if keyword not in self.names]

    def problem(self, positional: int, keywords: Iterable[str], *, complete: bool = True) -> str | None:
        """Why such a call does not bind, or None. An incomplete call has `*` or `**` arguments besides."""
        keywords = list(keywords)
        by_position = self.positional[:positional]
        if unknown := self.unknown(keywords):
            return f"has no parameter `{unknown[0]}`"
        if positional > len(self.positional) and not self.var_positional:
            return f"takes at most {len(self.positional)} positional arguments"
        if twice := [keyword for keyword in keywords if keyword in by_position]:
            return f"would get `{twice[0]}` twice"
        given = {*by_position, *keywords, *self.defaults}
        if complete and (missing := [name for name in self.names if name not in given]):
            return f"needs `{missing[0]}`"
        return None


@cache
def parse_signature(text: str) -> Signature:
    """Read a parameter list such as "(x, axis=0, *, dtype=.float32)"; a leading dot stands for "mindspore."."""
    source = f"def f{text.replace('=.', '=mindspore.').replace('=mindspore...', '=...')}: pass"
    function = ast.parse(source).body[0]
    assert isinstance(function, ast.FunctionDef)
    arguments = function.args
    positional = tuple(argument.arg for argument in arguments.posonlyargs + arguments.args)
    keyword_only = tuple(argument.arg for argument in arguments.kwonlyargs)
    pairs = [*zip(reversed(positional), reversed(arguments.defaults)), *zip(keyword_only, arguments.kw_defaults)]
    encoded = source.encode()
    defaults = {name: encoded[node.col_offset : node.end_col_offset].decode() for name, node in pairs if node}
    return Signature(positional, keyword_only, defaults, arguments.vararg is not None, arguments.kwarg is not None)
