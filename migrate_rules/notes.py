"""Differences of the whole framework. No edit can undo them, so they are said once per run and not at each site."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..releases import V1_10, V2_0, V2_10, Release
from .findings import Note
from .options import Options
from .workspace import Workspace


class Difference(NamedTuple):
    """It concerns a file that uses a MindSpore name in which `names` is found."""

    topic: str
    release: Release
    names: str
    message: str


DIFFERENCES = (
    Difference(
        "default-mode",
        V2_0,
        r"\.(Cell|Model)$",
        "A program that never sets a mode ran in graph mode on 1.x and runs in PyNative mode on 2.x. "
        "To keep graph mode, call set_context(mode=GRAPH_MODE) first.",
    ),
    Difference(
        "random-streams",
        V2_0,
        r"set_seed|Normal|Uniform|Dropout|random|uniform|normal",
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
        "shared-slices",
        V2_10,
        r"\.(Tensor|Parameter)$",
        "On 2.10 a slice shares memory with its Tensor: after `row = t[0]`, writing to `t[0]` changes `row` too. "
        "Copy the slice first where the old value is still needed.",
    ),
    Difference(
        "integer-tensors",
        V2_10,
        r"\.(u?int\d+|Cell)$",
        "On 2.10 `/` on integer Tensors gives float32, and sum() gives int64. Both are ported where the dtype shows in "
        "the code; check those whose dtype comes from the data.",
    ),
)


def notes_for(workspace: Workspace, options: Options) -> tuple[Note, ...]:
    source = options.source or V1_10
    crossed = [row for row in DIFFERENCES if source < row.release and workspace.target.includes(row.release)]
    if source == options.target or not crossed:
        return ()
    names = "\n".join({reference.name.canonical for reference in workspace.usage.references})
    return tuple(Note(row.topic, row.message) for row in crossed if re.search(row.names, names, re.MULTILINE))
