"""Watching the calls of a network's layers."""

from __future__ import annotations

import collections
from collections.abc import Callable
from types import FrameType
from typing import Any

from .hooks import MADE_AT, UserCode
from .messages import LayerCall, LayerInput, Leaf, SourceLine, TracedStatement
from .values import is_tensor, leaves, tensors_in

_SKETCH_SIZE = 8191
# Class in mindspore.nn: kind, rank of its input, the axis that it constrains, the attribute that holds the width.
_INTAKES = {
    "Conv1d": ("convolution", 3, 1, "in_channels"),
    "Conv1dTranspose": ("convolution", 3, 1, "in_channels"),
    "Conv2d": ("convolution", 4, 1, "in_channels"),
    "Conv2dTranspose": ("convolution", 4, 1, "in_channels"),
    "Conv3d": ("convolution", 5, 1, "in_channels"),
    "Conv3dTranspose": ("convolution", 5, 1, "in_channels"),
    "BatchNorm1d": ("norm", 2, 1, "num_features"),
    "BatchNorm2d": ("norm", 4, 1, "num_features"),
    "InstanceNorm2d": ("norm", 4, 1, "num_features"),
    "GroupNorm": ("norm", 4, 1, "num_channels"),
    "LayerNorm": ("norm", 0, -1, "normalized_shape"),
    "Dense": ("dense", 0, -1, "in_channels"),
    "Embedding": ("embedding", 2, -1, "vocab_size"),
    "EmbeddingLookup": ("embedding", 2, -1, "vocab_size"),
    "RNN": ("recurrent", 3, -1, "input_size"),
    "GRU": ("recurrent", 3, -1, "input_size"),
    "LSTM": ("recurrent", 3, -1, "input_size"),
}


def intake_of(layer: Any) -> LayerInput | None:
    for base in type(layer).__mro__:
        if base.__name__ in _INTAKES and base.__module__.startswith(("mindspore", "msrewrite")):
            kind, rank, axis, attribute = _INTAKES[base.__name__]
            width = getattr(layer, attribute, None)
            width = width[-1] if isinstance(width, (tuple, list)) and width else width
            return LayerInput(kind, rank, axis, width) if type(width) is int else None
    return None


def normalises_batches(layer: Any) -> bool:
    return any("BatchNorm" in base.__name__ for base in type(layer).__mro__)


def _contents(tensors: list[Leaf]) -> list[bytes]:
    return [tensor.data.tobytes() for tensor in tensors if tensor.data is not None]


class LayerRecorder:
    """Records what goes in and out of each layer, and what each statement of the user's binds in between."""

    def __init__(self, user: UserCode, paths: dict[int, str]) -> None:
        self.calls: list[LayerCall] = []
        """In the order in which they returned."""
        self._user, self._paths = user, paths
        self._open: list[LayerCall] = []
        self._counts: collections.Counter[str] = collections.Counter()

    def call(self, layer: Any, run: Callable[[], Any], arguments: Any) -> Any:
        caller, kind = self._open[-1].key if self._open else None, type(layer).__name__
        path = self._paths.get(id(layer), f"{caller[0]}.<{kind}>".lstrip(".") if caller else "")
        key = path, self._counts[path]
        self._counts[path] += 1
        made_at, called_at = vars(layer).get(MADE_AT), self._user.caller() if caller else None
        self._open.append(
            LayerCall(key, caller, kind, made_at, called_at, None, tensors_in(arguments, _SKETCH_SIZE), [], [])
        )
        try:
            result = run()
        finally:
            call = self._open.pop()
        after = tensors_in(arguments, _SKETCH_SIZE)
        overwritten = () if _contents(after) == _contents(call.inputs) else after
        self.calls.append(call._replace(outputs=tensors_in(result, _SKETCH_SIZE), overwritten=overwritten))
        return result

    def on_call(self, frame: FrameType, event: str, arg: Any) -> Any:
        """The function for `sys.settrace`."""
        start = self._user.site(frame)
        if start is None or not self._open:
            return None
        known = self._bindings(frame)
        last = start

        def on_line(frame: FrameType, event: str, arg: Any) -> Any:
            nonlocal known, last
            if not self._open:
                return None
            bound = self._bindings(frame)
            for name, tensors in bound.items():
                if list(map(id, tensors)) != list(map(id, known.get(name, ()))):
                    self._open[-1].steps.append(TracedStatement(name, last, tensors_in(tensors, _SKETCH_SIZE)))
            known, last = bound, SourceLine(start.path, frame.f_lineno)
            if event == "return":
                self._open[-1].steps.append(
                    TracedStatement(f"{frame.f_code.co_name}()", last, tensors_in(arg, _SKETCH_SIZE))
                )
                self._open[-1] = self._open[-1]._replace(returned_at=last)
            return on_line

        return on_line

    @staticmethod
    def _bindings(frame: FrameType) -> dict[str, list[Any]]:
        found = {name: [x for _, x in leaves(value) if is_tensor(x)] for name, value in frame.f_locals.items()}
        return {name: tensors for name, tensors in found.items() if tensors}
