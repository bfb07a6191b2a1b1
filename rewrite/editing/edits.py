"""Putting printed code back into a text. Every character outside the edits stays."""

from __future__ import annotations

import bisect
import os
from collections.abc import Iterable
from typing import NamedTuple

LINE_LENGTH = 120


class Edit(NamedTuple):
    """Put `text` in place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str

    @property
    def is_empty(self) -> bool:
        return self.start == self.end and not self.text

    def trimmed(self, original: str) -> Edit:
        """The same change without the characters that it leaves as they are at either end."""
        old = original[self.start : self.end]
        head = len(os.path.commonprefix([old, self.text]))
        tail = len(os.path.commonprefix([old[head:][::-1], self.text[head:][::-1]]))
        return Edit(self.start + head, self.end - tail, self.text[head : len(self.text) - tail])


def _in_order(edits: Iterable[Edit]) -> list[Edit]:
    return sorted(edits, key=lambda edit: (edit.start, edit.end))


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one place keep their order."""
    pieces, cursor = [], 0
    for edit in _in_order(edits):
        if edit.start < cursor:
            raise ValueError(f"edits overlap at offset {edit.start}")
        pieces += [text[cursor : edit.start], edit.text]
        cursor = edit.end
    return "".join([*pieces, text[cursor:]])


def moved_offsets(offsets: Iterable[int], edits: Iterable[Edit]) -> list[int]:
    """Where offsets lie after the edits. One inside a replaced span goes to the start of the replacement."""
    ordered = _in_order(edits)
    ends = [edit.end for edit in ordered]
    shifts = [0]
    for edit in ordered:
        shifts.append(shifts[-1] + len(edit.text) - (edit.end - edit.start))
    moved = []
    for offset in offsets:
        index = bisect.bisect_right(ends, offset)
        start = min(offset, ordered[index].start) if index < len(ordered) else offset
        moved.append(start + shifts[index])
    return moved
