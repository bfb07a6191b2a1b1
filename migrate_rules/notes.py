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
    Difference(
        "compiled-outputs",
        V2_0,
        r"\.(Cell|ms_function)$",
        "A compiled function or Cell gave its caller a tuple for a list, the tuple of values for a dict, and left None "
        "out of a tuple. On 2.x the caller gets what was returned.",
    ),
    Difference(
        "compiled-remainder",
        V2_0,
        r"\.(Cell|ms_function)$",
        "In graph mode on 1.x, `%` of a negative Python integer was negative; on 2.x it has Python's sign.",
    ),
    Difference(
        "scalar-promotion",
        V2_10,
        r"\.float16$",
        "On 2.10 a float16 Tensor multiplied or divided by a float32 Tensor of shape () stays float16, where it became "
        "float32. Cast it first where the result may overflow, as with a loss scale.",
    ),
    Difference(
        "flatten-vector",
        V2_0,
        r"\.ops\.flatten$",
        "ops.flatten of a vector gave shape (n, 1) and now leaves it as it is; ops.Flatten has not changed.",
    ),
    Difference(
        "gradients-at-kinks",
        V2_0,
        r"(?i)(maximum|minimum|LeakyReLU|HSwish)$",
        "Exactly at a kink the gradient has changed: Maximum and Minimum share it between equal inputs, and LeakyReLU "
        "at 0 and (on 2.10) HSwish at 3 take the other side's slope.",
    ),
    Difference(
        "cpu-kernels",
        V2_0,
        r"(?i)(LayerNorm|Dropout[23]d|\.pow(er)?|MirrorPad|ReflectionPad[12]d)$",
        "Faults of 1.10's CPU kernels are mended, so results on CPU change: LayerNorm ignored epsilon, Dropout2D kept "
        "the share that it should drop, Pow of Tensors could ignore a negative exponent's sign, and MirrorPad could "
        "reuse an earlier call's padding.",
    ),
    Difference(
        "gather-bounds",
        V2_10,
        r"(?i)\.(gather(v2)?|Embedding)$",
        "On 2.10 Gather raises on CPU for an index beyond the end, where it gave zeros.",
    ),
    Difference(
        "shared-rows",
        V2_10,
        r"\.GeneratorDataset$",
        "On 2.10 GeneratorDataset no longer copies what its source yields, nor an iterator what it hands out: a source "
        "that refills one array spoils the rows before, and writing to a row changes the source. Yield a copy there.",
    ),
    Difference(
        "record-bytes",
        V2_10,
        r"\.MindDataset$",
        "On 2.10 MindDataset gives a `bytes` field as one byte string, not as an array of uint8. Decode and "
        "np.frombuffer take both; where the field is indexed or measured, apply np.frombuffer(field, np.uint8) first.",
    ),
    Difference(
        "image-libraries",
        V2_10,
        r"vision\.(c|py)_transforms",
        "A merged image transform uses Pillow on a PIL image and OpenCV on an array, and their pixels differ slightly. "
        "Lists of steps are kept on their old library; check steps that are joined from several lists or called by hand.",
    ),
)


def notes_for(workspace: Workspace, options: Options) -> tuple[Note, ...]:
    source = options.source or V1_10
    crossed = [row for row in DIFFERENCES if source < row.release and workspace.target.includes(row.release)]
    if source == options.target or not crossed:
        return ()
    names = "\n".join({reference.name.canonical for reference in workspace.usage.references})
    return tuple(Note(row.topic, row.message) for row in crossed if re.search(row.names, names, re.MULTILINE))
