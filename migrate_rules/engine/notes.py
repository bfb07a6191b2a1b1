"""Differences of the whole framework. No edit can undo them, so they are said once per run and not at each site."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ...releases import V2_0, V2_3, V2_5, Release
from ..api.findings import Note, ReleaseChoice


class Difference(NamedTuple):
    """It concerns a file that uses a MindSpore name in which `names` is found."""

    topic: str
    release: Release
    names: str
    message: str


DIFFERENCES = (
    Difference(
        "random-streams",
        V2_0,
        r"set_seed|[Nn]ormal(?!iz)|[Uu]niform|Dropout|random",
        "The same seed gives other random numbers on each release; their distributions are the same.",
    ),
    Difference(
        "moving-variance",
        V2_5,
        r"BatchNorm",
        "On CPU, BatchNorm now accumulates the n - 1 variance where it used the n variance. After training, "
        "moving_variance is n / (n - 1) times as large, where n is the number of values of a channel in a batch: "
        "20% more for n = 6, and 0.1% more for n = 1,000. Results in evaluation change with it.",
    ),
    Difference(
        "gather-range",
        V2_3,
        r"\.ops\.(Gather|GatherV2|gather)$",
        "From 2.3 the CPU kernel of Gather raises for an index past the end, where it gave zeros. "
        "Clip or mask indices that stand for padding.",
    ),
    Difference(
        "cpu-kernels",
        V2_0,
        r"(?i)(LayerNorm|Dropout2d|ReflectionPad2d|\.pow|\.xdivy)$",
        "Results on CPU change where 1.10's kernels were wrong: LayerNorm ignored epsilon, Dropout2d kept the share "
        "that it should drop, ReflectionPad2d could reuse an earlier call's padding, Pow could lose the sign of an "
        "exponent that is a Tensor, and xdivy gave 1 for 0 / 0.",
    ),
)


def notes_for(names: Iterable[str], releases: ReleaseChoice) -> tuple[Note, ...]:
    """The notes for a file that uses these canonical names."""
    return _notes(frozenset().union(*map(_concerning, names)), releases.source.first, releases.target.last)


@lru_cache(maxsize=1024)
def _notes(places: frozenset[int], source: Release, target: Release) -> tuple[Note, ...]:
    rows = (DIFFERENCES[place] for place in sorted(places))
    return tuple(Note(row.topic, row.message) for row in rows if source < row.release <= target)


@lru_cache(maxsize=4096)
def _concerning(name: str) -> list[int]:
    return [place for place, row in enumerate(DIFFERENCES) if re.search(row.names, name)]
