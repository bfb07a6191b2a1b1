"""Adding and removing the items of a list of arguments or imported names, so that comments and line breaks stay."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import libcst as cst

from .whitespace import NO_SPACE, Gap, comments_in, indent_after, with_comments


class CommaList:
    """`gaps[i]` is the white space before `items[i]`, and the last gap is that before the closing bracket."""

    def __init__(self, opening: Gap, items: Sequence[Any], closing: Gap) -> None:
        self.items = list(items)
        commas = [item.comma for item in items if isinstance(item.comma, cst.Comma)]
        self._has_last_comma = bool(items) and len(commas) == len(items)
        self.gaps: list[Gap] = [opening, *(comma.whitespace_after for comma in commas)]
        if items and not self._has_last_comma:
            self.gaps.append(closing)
        elif items and self.gaps[-1].empty:
            self.gaps[-1] = closing

    def copy(self) -> CommaList:
        twin = copy.copy(self)
        twin.items, twin.gaps = list(self.items), list(self.gaps)
        return twin

    def remove(self, index: int) -> None:
        comma = self.items.pop(index).comma
        before, after = self.gaps[index : index + 2]
        inner = comma.whitespace_before if isinstance(comma, cst.Comma) else NO_SPACE
        indent = indent_after(after) or indent_after(before) or indent_after(inner) or ""
        before = with_comments(before, comments_in(inner), indent)
        if not self.items:
            has_comments = comments_in(before) or comments_in(after)
            kept = with_comments(after, comments_in(before), indent, first=True) if has_comments else NO_SPACE
        elif index == len(self.items):
            kept = with_comments(after, comments_in(before), indent_after(before) or indent, first=True)
        elif index == 0 or indent_after(before) is not None or indent_after(after) is None:
            kept = with_comments(before, comments_in(after), indent)
        else:
            kept = after
        self.gaps[index : index + 2] = [kept]

    def insert(self, index: int, item: Any, gap: Gap) -> None:
        """`gap` parts the item from its neighbour. A comment after the last item stays beside that item."""
        closing = self.gaps[-1]
        if not self.items:
            self.gaps.append(NO_SPACE)
        elif index == len(self.items) and isinstance(closing, cst.ParenthesizedWhitespace):
            if closing.first_line.comment and isinstance(gap, cst.ParenthesizedWhitespace):
                gap, closing = (
                    gap.with_changes(first_line=closing.first_line),
                    closing.with_changes(first_line=gap.first_line),
                )
            self.gaps[-1:] = [gap, closing]
        else:
            self.gaps.insert(max(index, 1), gap)
        self.items.insert(index, item)

    def finished(self) -> tuple[Gap, list[Any], Gap]:
        """The opening gap, the items with their commas, and the closing gap if no comma holds it."""
        items, closing = [], NO_SPACE
        for item, gap in zip(self.items, self.gaps[1:]):
            comma = item.comma if isinstance(item.comma, cst.Comma) else cst.Comma()
            if len(items) + 1 < len(self.items) or self._has_last_comma:
                items.append(item.with_changes(comma=comma.with_changes(whitespace_after=gap)))
            else:
                items.append(item.with_changes(comma=cst.MaybeSentinel.DEFAULT))
                inner = comma.whitespace_before
                closing = with_comments(gap, comments_in(inner), indent_after(inner) or "", first=True)
        return self.gaps[0], items, closing
