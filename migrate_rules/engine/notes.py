"""Differences of the whole framework. No edit can undo them, so they are said once per run and not at each site."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ...releases import V1_10, V2_0, V2_10, Release
from ..api.findings import Note
from ..api.target import target_of
from .options import Options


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
        V2_10,
        r"BatchNorm",
        "On 2.10 the CPU kernel of BatchNorm accumulates the n - 1 variance where it used the n variance, "
        "so moving_variance differs slightly after training.",
    ),
    Difference(
        "integer-tensors",
        V2_10,
        r"\.(u?int\d+|Cell)$",
        "On 2.10 `/` on integer Tensors gives float32, and sum() gives int64. Both are ported where the dtype shows in "
        "the code; check those whose dtype comes from the data.",
    ),
    Difference(
        "compiled-python",
        V2_0,
        r"\.(GRAPH_MODE|ms_function)$",
        "Graph mode now does as Python does. On 1.x, `/` of Python integers gave an integer (ported where the code "
        "shows it), `%` could be negative, and a returned list or dict came out as a tuple, without its Nones.",
    ),
    Difference(
        "scalar-promotion",
        V2_10,
        r"\.float16$",
        "On 2.10 a float16 Tensor multiplied or divided by a float32 Tensor of shape () stays float16, where it became "
        "float32. Cast it first where the result may overflow, as with a loss scale.",
    ),
    Difference(
        "mixed-precision",
        V2_0,
        r"\.float16$",
        "In PyNative mode, a step that the code casts to float32 inside a Cell under to_float(float16) now runs in "
        "float16 and may overflow. It stayed float32 on 1.x, and still does in graph mode.",
    ),
    Difference(
        "gather-range",
        V2_10,
        r"\.ops\.(Gather|GatherV2|gather)$",
        "On 2.10 the CPU kernel of Gather raises for an index past the end, where it gave zeros. "
        "Clip or mask indices that stand for padding.",
    ),
    Difference(
        "flatten-vector",
        V2_0,
        r"\.ops\.flatten$",
        "ops.flatten of a vector gave shape (n, 1) and now leaves it as it is; ops.Flatten has not changed.",
    ),
    Difference(
        "gradient-ties",
        V2_0,
        r"(?i)\.ops\.(maximum|minimum)$",
        "Where the inputs of Maximum or Minimum are equal, the gradient is now shared between them.",
    ),
    Difference(
        "cpu-kernels",
        V2_0,
        r"(?i)(LayerNorm|Dropout2d|ReflectionPad2d)$",
        "Results on CPU change where 1.10's kernels were wrong: LayerNorm ignored epsilon, Dropout2d kept the share "
        "that it should drop, and ReflectionPad2d could reuse an earlier call's padding.",
    ),
)


def notes_for(names: Iterable[str], options: Options) -> tuple[Note, ...]:
    """The notes for a file that uses these canonical names."""
    source = options.source or V1_10
    return _notes(frozenset().union(*map(_concerning, names)), source, options.target)


@lru_cache(maxsize=1024)
def _notes(places: frozenset[int], source: Release, target: Release) -> tuple[Note, ...]:
    rows = [DIFFERENCES[place] for place in sorted(places)] if source != target else []
    crossed = (row for row in rows if source < row.release and target_of(target).includes(row.release))
    return tuple(Note(row.topic, row.message) for row in crossed)


@lru_cache(maxsize=4096)
def _concerning(name: str) -> list[int]:
    return [place for place, row in enumerate(DIFFERENCES) if re.search(row.names, name)]
