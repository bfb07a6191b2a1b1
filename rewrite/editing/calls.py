"""Edits of a call's argument list that keep its comments and its layout."""

from __future__ import annotations

import ast
import re
from typing import Union

from ..source.text import Source
from .edits import Edit
from .layout import PLACEHOLDER, Layout, argument_layout

Argument = Union[ast.expr, ast.keyword]

LINE_LENGTH = 120
_UP_TO_OPENING = re.compile(r"(?:[\s)\\]|#[^\r\n]*)*")
_CLOSERS = re.compile(r"[)\]},:]*")
_KEYWORD = re.compile(r"^\w+\s*=\s*")


class ArgumentList:
    """Collects changes to the arguments of one call. An argument is named by its node in `call.args` or `.keywords`."""

    def __init__(self, source: Source, call: ast.Call) -> None:
        self._source, self._call = source, call
        self._values: dict[Argument, str] = {}
        self._keywords: dict[Argument, str | None] = {}
        self._removed: set[Argument] = set()
        self._added: list[tuple[str | None, str]] = []

    def set_value(self, argument: Argument, code: str) -> None:
        self._values[argument] = code

    def set_keyword(self, argument: Argument, keyword: str | None) -> None:
        """Pass the argument by this keyword, or by position for None."""
        self._keywords[argument] = keyword

    def remove(self, argument: Argument) -> None:
        self._removed.add(argument)

    def add(self, code: str, keyword: str | None = None) -> None:
        """Add an argument after the others of its kind; a keyword goes before `**`."""
        self._added.append((keyword, code))

    def edit(self) -> Edit:
        """All the changes as one edit, which is empty if they change nothing."""
        source = self._source
        arguments = sorted([*self._call.args, *self._call.keywords], key=lambda node: source.span(_value(node)))
        before_opening = _UP_TO_OPENING.match(source.text, source.span(self._call.func)[1])
        start, end = before_opening.end() if before_opening else 0, source.span(self._call)[1]
        layout = self._layout(arguments, start, end)
        layout = layout._replace(items=tuple(map(self._item, arguments, layout.items)))
        one_per_line = layout.separators and all("\n" in separator for separator in layout.separators)
        for index in reversed(range(len(arguments))):
            if arguments[index] in self._removed:
                layout = layout.without(index)
        for keyword, code in self._added:
            layout = self._insert(layout, keyword, code, bool(one_per_line), (start, end))
        text = re.sub(r"\r\n|\r|\n", lambda _: source.newline, layout.text())
        # Trimming could leave part of a changed or removed value outside the edit, for another edit to write into.
        is_intact = text == source.text[start:end] or not (self._values or self._removed)
        return Edit(start, end, text).trimmed(source.text) if is_intact else Edit(start, end, text)

    def _layout(self, arguments: list[Argument], start: int, end: int) -> Layout:
        """Only the punctuation is split: LibCST is slow on long expressions, and like lists share one layout."""
        spans = [self._source.span(_value(argument)) for argument in arguments]
        if spans == [(start, end)]:  # a generator expression that uses the call's parentheses as its own
            return Layout("(", (PLACEHOLDER,), (), ")")
        cuts = [start, *(offset for span in spans for offset in span), end]
        skeleton = PLACEHOLDER.join(self._source.text[left:right] for left, right in zip(cuts[::2], cuts[1::2]))
        return argument_layout(re.sub(r"\r\n?|\f", lambda match: " " if match[0] == "\f" else "\n", skeleton))

    def _item(self, argument: Argument, item: str) -> str:
        if argument in self._keywords:
            keyword, old = self._keywords[argument], _KEYWORD.match(item)
            if keyword is None or old is None:
                item = (f"{keyword}=" if keyword else "") + _KEYWORD.sub("", item)
            else:
                item = re.sub(r"^\w+", keyword, item)
        return item.replace(PLACEHOLDER, self._values.get(argument) or self._source.code(_value(argument)))

    def _insert(
        self, layout: Layout, keyword: str | None, code: str, one_per_line: bool, span: tuple[int, int]
    ) -> Layout:
        item = f"{keyword}={code}" if keyword else code
        later = re.compile(r"\*\*" if keyword or code.startswith("**") else r"\*\*|\w+\s*=(?!=)")
        index = next((i for i, other in enumerate(layout.items) if later.match(other)), len(layout.items))
        if code.startswith("**"):
            index = len(layout.items)
        text, line_start = self._source.text, self._source.line_start(span[0])
        before = text[line_start : span[0]]
        broken = [gap for gap in (layout.head, *layout.separators) if "\n" in gap]
        indent = re.sub(r"[^\t]", " ", broken[-1].rpartition("\n")[2] if broken else before + layout.head)
        on_one_line = layout.with_item(index, item, ", ")
        line = before + on_one_line.text() + _CLOSERS.findall(text, span[1], self._source.line_end(span[1]))[0]
        too_long = any(item in part and len(part) > LINE_LENGTH for part in line.splitlines())
        in_string = before.count('"') % 2 or before.count("'") % 2  # a one-line f-string cannot be broken
        if (one_per_line or too_long or "#" in layout.tail) and not in_string:
            if len(indent) + len(item) >= LINE_LENGTH:
                indent = re.sub(r"\S.*", "", before) + " " * 4
            return layout.with_item(index, item, ",\n" + indent)
        return on_one_line


def _value(argument: Argument) -> ast.expr:
    return argument.value if isinstance(argument, (ast.keyword, ast.Starred)) else argument
