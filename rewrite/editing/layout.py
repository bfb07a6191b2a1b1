"""Comma-separated lists (arguments, imported names), split and put together again around their comments.

LibCST takes a third of a second to load, so it is left for the lists that hold comments. In the others, each comma
parts two items.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

PLACEHOLDER = "_msrewrite_"
_COMMENT = re.compile(r"#[^\n]*")


class Layout(NamedTuple):
    """A list's text is `head`, then its items with `separators` between them, then `tail`. Line ends are "\\n"."""

    head: str
    items: tuple[str, ...]
    separators: tuple[str, ...]
    tail: str

    def without(self, index: int) -> Layout:
        """Remove an item. The comments around it stay."""
        items = self.items[:index] + self.items[index + 1 :]
        gaps = [self.head, *self.separators, self.tail]
        before, after = gaps[index], gaps[index + 1]
        if not items:
            return Layout(_keep_comments(before, after), (), (), after.rpartition("\n")[2].lstrip(", "))
        if index == len(items):
            kept = _keep_comments(after, before, first=True)
        elif index == 0 or "\n" in before or "\n" not in after:
            kept = _keep_comments(before, after)
        else:
            kept = after
        gaps[index : index + 2] = [kept]
        return Layout(gaps[0], items, tuple(gaps[1:-1]), gaps[-1])

    def with_item(self, index: int, item: str, separator: str) -> Layout:
        """Insert an item. At the end, a comment after the last item stays beside that item."""
        items = (*self.items[:index], item, *self.items[index:])
        if not self.items:
            return self._replace(items=items)
        if index < len(self.items):
            return self._replace(
                items=items, separators=(*self.separators[:index], separator, *self.separators[index:])
            )
        tail = self.tail
        if match := re.match(r"(,?)([ \t]*#[^\n]*)\n", tail):
            indent = separator.rpartition("\n")[2] if "\n" in separator else " " * 4
            separator, tail = f",{match[2]}\n{indent}", f"{match[1]}\n{tail[match.end() :]}"
        return Layout(self.head, items, (*self.separators, separator), tail)

    def text(self) -> str:
        return self.head + "".join(map(str.__add__, self.items, (*self.separators, ""))) + self.tail


def _keep_comments(kept: str, dropped: str, *, first: bool = False) -> str:
    """The gap `kept`, with the comments of a gap that goes away before (`first`) or after it."""
    lines = _COMMENT.findall(dropped)
    if not lines:
        return kept
    line_break = "\n" + re.split(r"\S", dropped.rpartition("\n")[2])[0]
    if first:
        comma, rest = (",", kept[1:]) if kept.startswith(",") else ("", kept)
        rest = rest if rest.startswith("\n") else line_break + rest.lstrip(" ")
        return f"{comma}  {line_break.join(lines)}{rest}"
    starts_line = "\n" in kept and not kept.rpartition("\n")[2].strip()
    return (kept if starts_line else kept.rstrip(" ") + "  ") + line_break.join(lines) + line_break


def _masked(text: str) -> str:
    return _COMMENT.sub(lambda comment: " " * len(comment[0]), text) if "#" in text else text


def _split(text: str, items: Sequence[str]) -> Layout:
    """Cut the text at its items, which stand in it in this order, outside comments."""
    masked, gaps, cursor = _masked(text), [], 0
    for item in items:
        start = masked.index(_masked(item), cursor)
        gaps.append(text[cursor:start])
        cursor = start + len(item)
    return Layout(gaps[0], tuple(items), tuple(gaps[1:]), text[cursor:])


@lru_cache(maxsize=4096)
def argument_layout(skeleton: str) -> Layout:
    """Split a parenthesised argument list in which PLACEHOLDER stands for each value."""
    items = _parsed_arguments(skeleton) if "#" in skeleton else _plain_items(skeleton[1:-1])
    if not items:
        return Layout(skeleton[:-1], (), (), ")")
    layout = _split(skeleton[1:], items)
    return layout._replace(head="(" + layout.head)


@lru_cache(maxsize=4096)
def import_layout(statement: str) -> Layout:
    """Split an import statement at its names."""
    keyword = re.search(r"\bimport\b", statement)
    start = keyword.end() if keyword else 0
    head, names = statement[:start], statement[start:]
    layout = _split(names, _parsed_names(statement) if "#" in names else _plain_items(re.sub("[()]", "", names)))
    return layout._replace(head=head + layout.head)


def _plain_items(text: str) -> list[str]:
    return [item for part in text.split(",") if (item := part.strip(" \t\f\n\\"))]


def _parsed_arguments(skeleton: str) -> list[str]:
    import libcst

    arguments: Any = getattr(libcst.parse_expression("f" + skeleton), "args", ())
    bare = {"comma": libcst.MaybeSentinel.DEFAULT, "whitespace_after_arg": libcst.SimpleWhitespace("")}
    code = libcst.Module(body=[]).code_for_node
    return [code(argument.with_changes(**bare)) for argument in arguments]


def _parsed_names(statement: str) -> list[str]:
    import libcst

    line: Any = libcst.parse_statement(statement)
    names, code = line.body[0].names, libcst.Module(body=[]).code_for_node
    if isinstance(names, libcst.ImportStar):
        return ["*"]
    return [code(alias.with_changes(comma=libcst.MaybeSentinel.DEFAULT)) for alias in names]
