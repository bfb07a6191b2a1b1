"""The detailed record of one round, from which a difference is placed at its line."""

from __future__ import annotations

import ast
import collections
import functools
import inspect
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from ...probe.hooks import MADE_AT, UserCode, patch, tracing
from ...probe.layers import LayerRecorder
from ...probe.messages import Leaf, SourceLine
from ...probe.values import describe, is_tensor, to_array
from .events import OptimiserCall, Stage, Trace
from .expressions import Expression, watch_expressions
from .parameters import ProgramParameters
from .stages import StageSampler
from .streams import ProgramStreams

_SKETCH_SIZE = 2039
_LONGEST_SCHEDULE = 10**7


class Tracer:
    """It notes where things are made from the start of the program, and records calls only when it is asked to."""

    def __init__(
        self,
        ms: Any,
        traced_round: int,
        user: UserCode,
        parameters: ProgramParameters,
        streams: ProgramStreams,
        undo: ExitStack,
    ) -> None:
        self._ms, self._round, self._user, self._parameters = ms, traced_round, user, parameters
        self._made_at: dict[int, tuple[Any, SourceLine]] = {}
        self._vectors: dict[int, SourceLine] = {}
        self._rates: dict[int, Any] = {}
        self._paths: dict[int, str] = {}
        self._layers = LayerRecorder(user, self._paths)
        self._optimisers: list[OptimiserCall] = []
        self._sampler = StageSampler(ms, streams, self._site_of, undo)
        self._batches: collections.Counter[int] = collections.Counter()
        self._stages: tuple[list[Stage], list[str]] = [], []
        self._depth = 0
        self._in_optimiser = False
        watch_expressions(user, undo, (ast.Call, ast.BinOp, ast.Subscript), self._saw)
        patch(undo, ms.nn.Optimizer, "__init__", self._make_optimiser)

    def take(self) -> Trace:
        trace = Trace(self._layers.calls, self._optimisers, *self._stages)
        self._layers.calls, self._optimisers, self._stages = [], [], ([], [])
        return trace

    def note_batch(self, dataset: Any, traced: bool) -> None:
        self._batches[id(dataset)] += 1
        if traced:
            self._stages = self._sampler.sample(dataset, self._batches[id(dataset)])

    def call(self, callee: Any, run: Callable[[], Any], arguments: Any) -> Any:
        if isinstance(callee, self._ms.nn.Optimizer) and not self._in_optimiser:
            run = functools.partial(self._optimise, callee, run, arguments)
        if isinstance(callee, self._ms.nn.Optimizer) and not self._is_users(callee):
            return run()  # what it returns is another thing in each release
        with ExitStack() as stack:
            if not self._depth:
                layers = callee.cells_and_names() if isinstance(callee, self._ms.nn.Cell) else ()
                self._paths.update((id(layer), path) for path, layer in layers if path)
                stack.enter_context(tracing(self._layers.on_call))
            self._depth += 1
            try:
                return self._layers.call(callee, run, arguments)
            finally:
                self._depth -= 1

    def _saw(self, expression: Expression, value: Any) -> None:
        site = SourceLine(expression.path, expression.span[0])
        self._sampler.saw(site, value)
        if expression.kind is not ast.Call or self._depth:
            return
        if isinstance(value, self._ms.dataset.Dataset) or callable(value):
            self._made_at.setdefault(id(value), (value, site))
        elif not self._parameters.has_optimiser or isinstance(value, np.ndarray):
            checksum = _vector_checksum(value)
            if checksum is not None:
                self._vectors.setdefault(checksum, site)

    def _site_of(self, thing: Any) -> SourceLine | None:
        if inspect.isfunction(thing) and self._user.path(thing.__code__.co_filename):
            return SourceLine(self._user.path(thing.__code__.co_filename) or "", thing.__code__.co_firstlineno)
        return (
            self._made_at[id(thing)][1] if id(thing) in self._made_at else getattr(thing, "__dict__", {}).get(MADE_AT)
        )

    def _is_users(self, cell: Any) -> bool:
        return not type(cell).construct.__module__.startswith(("mindspore", "msrewrite"))

    def _make_optimiser(self, original: Any, optimiser: Any, learning_rate: Any, *args: Any, **kwargs: Any) -> None:
        original(optimiser, learning_rate, *args, **kwargs)
        self._rates[id(optimiser)] = learning_rate

    def _optimise(self, optimiser: Any, run: Callable[[], Any], arguments: Any) -> Any:
        weights = {self._parameters.name_of(parameter): parameter for parameter in optimiser.parameters}
        before = {name: to_array(parameter).copy() for name, parameter in weights.items()}
        given = next(iter((*arguments[0], *arguments[1].values())), ())
        gradients = [describe(name, gradient, _SKETCH_SIZE) for name, gradient in zip(weights, given)]
        self._in_optimiser = True
        try:
            result = run()
        finally:
            self._in_optimiser = False
        updates = [describe(name, to_array(weights[name]) - values, _SKETCH_SIZE) for name, values in before.items()]
        rates = self._schedule(self._rates.get(id(optimiser)))
        self._optimisers.append(
            OptimiserCall(type(optimiser).__name__, self._site_of(optimiser), gradients, updates, *rates)
        )
        return result

    def _schedule(self, rate: Any) -> tuple[Leaf | None, SourceLine | None]:
        """The rates up to the traced round, and the line that makes them."""
        steps, site = range(self._round), None
        with suppress(Exception):  # the optimiser is then named in its place
            if isinstance(rate, self._ms.nn.Cell):
                site = self._site_of(rate)
                rate = [to_array(rate.construct(self._ms.Tensor(step, self._ms.int32))).item() for step in steps]
            else:
                site = self._vectors.get(_vector_checksum(rate) or 0)
            values = np.asarray(to_array(rate) if is_tensor(rate) else rate, np.float32)
            return describe("", values[: len(steps)] if values.ndim else np.full(len(steps), values), len(steps)), site
        return None, None


def _vector_checksum(value: Any) -> int | None:
    """A schedule keeps this as it goes from a list to an array and to a Tensor."""
    if isinstance(value, list):
        is_vector = bool(value) and all(isinstance(item, (float, int, np.floating)) for item in value)
    else:
        is_vector = (isinstance(value, np.ndarray) or is_tensor(value)) and len(value.shape) == 1
        is_vector = is_vector and "float" in str(value.dtype).lower() and not getattr(value, "has_init", False)
    if not is_vector or not 0 < len(value) <= _LONGEST_SCHEDULE:
        return None
    return zlib.crc32(np.asarray(to_array(value) if is_tensor(value) else value, np.float32).tobytes())
