"""What the two halves of a check say to each other, in a form that any NumPy version reads."""

from __future__ import annotations

import pickle
from collections.abc import Mapping, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

UNCHANGED = "unchanged"
"""The dtype of a `Leaf` that stands for a value which a call left alone."""


class SourceLine(NamedTuple):
    """A line of the user's code."""

    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Leaf(NamedTuple):
    """One leaf of a nested result. `data` is None for what holds no numbers, and a sketch if the array was large."""

    label: str
    dtype: str
    shape: tuple[int, ...]
    data: np.ndarray | None


class ParameterInfo(NamedTuple):
    """A parameter as it was built. `start` is an even sample of its initial values."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    trainable: bool
    layer: str
    layer_kind: str
    """That of `LayerInput`, if the layer is a built-in one."""
    site: SourceLine | None
    start: np.ndarray
    fingerprint: np.ndarray | None
    """A sketch of all the values, if `start` holds only some."""


class LayerInput(NamedTuple):
    """What a built-in layer accepts: `width` along `axis`, at `rank` dimensions (0 for any)."""

    kind: str
    rank: int
    axis: int
    width: int


class BuiltNetwork(NamedTuple):
    """A built network."""

    weights: list[ParameterInfo]
    strays: list[ParameterInfo]
    """The parameters that no checkpoint holds."""
    arguments: list[str]
    """The arguments of a call that have no default."""
    intakes: list[LayerInput]
    settings_read: list[str]
    starts_training: bool
    """Whether its constructor left any layer in training mode."""
    batch_norms: int


class TracedStatement(NamedTuple):
    """A statement of the user's that bound `name` to new tensors."""

    name: str
    site: SourceLine
    values: list[Leaf]


class LayerCall(NamedTuple):
    """One call of a layer. `key` is its attribute path, and how often it was called before."""

    key: tuple[str, int]
    caller: tuple[str, int] | None
    kind: str
    made_at: SourceLine | None
    called_at: SourceLine | None
    returned_at: SourceLine | None
    inputs: list[Leaf]
    outputs: list[Leaf]
    steps: list[TracedStatement]
    overwritten: Sequence[Leaf] = ()
    """The inputs after the call, if it wrote to them."""


class PassRequest(NamedTuple):
    """One pass through a network."""

    inputs: list[Any]
    seed: int
    gains: dict[str, float] | None
    """Factors for the filled-in weights; None leaves the network's own weights in place."""
    kept: tuple[str, ...] = ()
    """The parameters that are never filled in."""
    shared: Mapping[str, np.ndarray] = {}
    """Values for some parameters, repeated as often as it takes."""
    training: bool | None = False
    """None leaves each layer in the mode that it is in."""
    fixed_norms: bool = False
    """Keep batch normalisation in evaluation mode."""
    again: list[Any] | None = None
    """The inputs of a second call."""
    jitter: float = 0.0
    """Disturb weights and inputs by this share, and reseed whatever randomness the sides do not share."""
    exact: tuple[float, ...] = ()
    """Input values that are never disturbed."""
    traced: bool = False


class PassResult(NamedTuple):
    """What a pass gave."""

    values: list[Leaf]
    half_precision: bool
    state: Sequence[Leaf] = ()
    """The frozen parameters after the call, or all of them if there is a second call."""
    effects: Sequence[Leaf] = ()
    """The inputs after the call, and its output after a second one."""
    repeated: Sequence[Leaf] = ()
    """What the second call returned."""
    calls: Sequence[LayerCall] = ()
    gains: Mapping[str, float] = {}
    index_limit: int | None = None
    """The length of the shortest table that was indexed past its end."""


class SideFailure(NamedTuple):
    """Why a request failed. `conclusive` if the code is at fault, and not the means of running it."""

    cause: str
    conclusive: bool = False
    site: SourceLine | None = None
    layer: str | None = None
    intake: LayerInput | None = None
    """The built-in layer that raised, which was given a tensor of shape `given`."""
    given: tuple[int, ...] = ()
    index_limit: int | None = None


_RECORDS: dict[str, type] = {}


def register_records(*kinds: type) -> None:
    """These are sent by their bare names, since each half imports this package under another."""
    _RECORDS.update((kind.__name__, kind) for kind in kinds)


register_records(
    SourceLine,
    Leaf,
    ParameterInfo,
    LayerInput,
    BuiltNetwork,
    TracedStatement,
    LayerCall,
    PassRequest,
    PassResult,
    SideFailure,
)


class _MessageWriter(pickle.Pickler):
    def persistent_id(self, obj: Any) -> Any:
        if isinstance(obj, np.ndarray):
            return "array", (obj.dtype.str, obj.shape, obj.tobytes())
        if _RECORDS.get(type(obj).__name__) is type(obj):
            return type(obj).__name__, tuple(obj)
        return None


class _MessageReader(pickle.Unpickler):
    def persistent_load(self, pid: Any) -> Any:
        kind, fields = pid
        if kind == "array":
            dtype, shape, data = fields
            return np.frombuffer(data, dtype).reshape(shape).copy()
        return _RECORDS[kind](*fields)


def send(stream: IO[bytes], message: Any) -> None:
    _MessageWriter(stream, protocol=4).dump(message)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    return _MessageReader(stream).load()
