"""Which line of a migrated text came from which line of the original."""

from __future__ import annotations

import re
from collections.abc import Sequence

_WORD = re.compile(r"\w+|\S")
_MOST_COMPARISONS = 10_000


class Alignment:
    """Pairs the lines of two versions of a text. `origins[i]` is the old index of new line i, or None if it is new."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        from difflib import SequenceMatcher

        self._old, self._new = old, new
        self.origins: list[int | None] = []
        self._nearest: list[int] = []
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if tag == "equal":
                pairs = dict(enumerate(range(old_start, old_end)))
            else:
                pairs = _pair_similar(old[old_start:old_end], new[new_start:new_end], old_start)
            nearest = min(old_start, len(old) - 1)
            for offset in range(new_end - new_start):
                nearest = pairs.get(offset, nearest)
                self.origins.append(pairs.get(offset))
                self._nearest.append(nearest)

    def old_position(self, line: int, column: int) -> tuple[int, int]:
        """Where a place in the new text was before. A new line stands for the old one nearest to it."""
        if not self._old or not self._new:
            return 1, 1
        index = min(line, len(self._new)) - 1
        old, new = self._old[self._nearest[index]], self._new[index]
        if self.origins[index] is None:
            return self._nearest[index] + 1, len(old) - len(old.lstrip(" \t")) + 1
        return self._nearest[index] + 1, _old_offset(old, new, column - 1) + 1


def _pair_similar(old: Sequence[str], new: Sequence[str], old_start: int) -> dict[int, int]:
    """Pair lines in order, so that the pairs share as many words as possible. Maps new offsets to old indexes."""
    if len(old) == len(new) == 1 or len(old) * len(new) > _MOST_COMPARISONS:
        return {offset: old_start + offset for offset in range(min(len(old), len(new)))}
    old_words, new_words = ([{*_WORD.findall(line), ""} for line in lines] for lines in (old, new))
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i in reversed(range(len(old))):
        for j in reversed(range(len(new))):
            similarity = len(old_words[i] & new_words[j]) / len(old_words[i] | new_words[j])
            best[i][j] = max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + similarity**2)
    pairs, i, j = {}, 0, 0
    while i < len(old) and j < len(new):
        if best[i][j] == best[i][j + 1]:
            j += 1
        elif best[i][j] == best[i + 1][j]:
            i += 1
        else:
            pairs[j] = old_start + i
            i, j = i + 1, j + 1
    return pairs


def _old_offset(old: str, new: str, offset: int) -> int:
    if old[:offset] == new[:offset]:
        return offset
    from difflib import SequenceMatcher

    old_words, new_words = list(_WORD.finditer(old)), list(_WORD.finditer(new))
    place = sum(word.end() <= offset for word in new_words)
    matcher = SequenceMatcher(None, [word[0] for word in old_words], [word[0] for word in new_words])
    for tag, old_start, _, new_start, new_end in matcher.get_opcodes():
        index = old_start + (place - new_start if tag == "equal" else 0)
        if new_start <= place < new_end and index < len(old_words):
            return old_words[index].start()
    return len(old.rstrip())
