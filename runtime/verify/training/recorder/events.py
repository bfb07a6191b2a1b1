"""What a running program and the check say to each other.

The program stops at each `Pause` until it is sent a `Resume`, so the two sides move in lockstep.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...probe.messages import LayerCall, Leaf, SideFailure, SourceLine, register_records

# The kinds of Pause.
WEIGHTS = "weights"
"""The program has made parameters, or has set them outside a step."""
BATCH = "batch"
UPDATE = "update"
EVALUATION = "evaluation"
"""A network has been called in a program that has no optimiser."""
END = "end"


class RunOrder(NamedTuple):
    """The first message: what to run, and how."""

    words: list[str]
    """Python's own command line."""
    copy: str
    folders: list[str]
    """Where the project's modules may be, besides the script's folder."""
    release: str | None
    """The release that the runtime stands for, or None for the interpreter's own MindSpore."""
    search_path: list[str]
    stack_file: str
    """Where the Python stack is written if the process crashes or hangs."""
    timeout: float
    seed: int
    reseed_weights: bool = False
    reseed_operators: bool = False
    reseed_datasets: bool = False
    eager: bool = False
    """Have real MindSpore compile nothing."""
    unshuffled: bool = False
    traced_round: int = 0
    """The round whose layers, optimiser calls and data pipeline are recorded in detail, if not 0."""
    observed: bool = False


class Array(NamedTuple):
    """A parameter, or a column of a batch, in full."""

    name: str
    values: np.ndarray
    site: SourceLine | None = None
    optimised: bool = False


class ProgramCall(NamedTuple):
    """A call of a Cell or a compiled function from the program's own Python code."""

    name: str
    site: SourceLine | None
    inputs: list[Leaf]
    outputs: list[Leaf]


class Readout(NamedTuple):
    """A tensor that the program printed, or turned into a number or an array."""

    function: str
    site: SourceLine
    value: Leaf


class OptimiserCall(NamedTuple):
    kind: str
    site: SourceLine | None
    gradients: list[Leaf]
    updates: list[Leaf]
    rates: Leaf | None
    """The learning rate, or the first rates of its schedule."""
    schedule_site: SourceLine | None


class Stage(NamedTuple):
    """A source, a transform or another step of a data pipeline, with the first rows that it gives, by column."""

    name: str
    site: SourceLine | None
    columns: dict[str, list[Leaf]]
    order: list[str]
    """The order of the columns."""
    is_users: bool
    arrays: list[tuple[SourceLine, int]]
    """A checksum of each array that the user's code computed for these rows, in order."""


class Trace(NamedTuple):
    layers: list[LayerCall]
    optimisers: list[OptimiserCall]
    stages: list[Stage]
    columns: list[str]


class Sighting(NamedTuple):
    """What one expression of the user's was seen to be, in all the times that it ran."""

    path: str
    span: tuple[int, int, int, int]
    kinds: list[str]
    """Of "tensor", "array", "other", and the names of Python's plain types."""
    dtypes: list[str]
    modes: list[str]
    """Of "graph" and "pynative"."""
    events: list[str]
    """What happened there, such as "index-out-of-range"."""


class SeenNetwork(NamedTuple):
    """A network that the program called, as the values of `--net` and `--input`."""

    net: str
    inputs: list[str]


class Pause(NamedTuple):
    """Besides its own arrays, it holds what happened since the last one."""

    kind: str
    site: SourceLine | None
    arrays: list[Array]
    calls: list[ProgramCall]
    readouts: list[Readout]
    lines: list[tuple[str, int]]
    loss: float | None = None
    has_optimiser: bool = False
    compiled: bool = False
    """Whether real MindSpore has run compiled code, whose random draws cannot be shared."""
    drew: bool = False
    """Whether a random operator has been given shared numbers."""
    trace: Trace | None = None
    failure: SideFailure | None = None
    sightings: list[Sighting] | None = None
    networks: list[SeenNetwork] | None = None


class Resume(NamedTuple):
    round: int
    """Rounds count from 1, and each update or evaluation ends one."""
    adopt: dict[str, np.ndarray]
    """Values to go on with, in place of those arrays of the pause."""
    finish: bool = False
    """End before the next batch or the next call of a network."""
    stop: bool = False
    """End now."""


register_records(
    RunOrder, Array, ProgramCall, Readout, OptimiserCall, Stage, Trace, Sighting, SeenNetwork, Pause, Resume
)
