"""Finding the steps of a program, and pausing it at each.

Graph mode hides all that happens inside a call of a Cell or a compiled function. So a step is such a call, made from
plain Python, that holds an optimiser or changes what one trains.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NoReturn

import numpy as np

from ...probe.coverage import LineCoverage
from ...probe.hooks import UserCode, patch
from ...probe.messages import SideFailure
from ...probe.randomness import SharedRandomness
from ...probe.values import is_float, is_tensor, leaves, tensors_in, to_array
from .compilation import watch_compiled_functions
from .datasets import watch_datasets
from .events import BATCH, END, EVALUATION, UPDATE, WEIGHTS, Array, Pause, ProgramCall, Resume, RunOrder
from .observer import Observer
from .parameters import ProgramParameters
from .readouts import Readouts
from .streams import ProgramStreams
from .tracer import Tracer

_SKETCH_SIZE = 65_521
_MOST_CALLS_BETWEEN_PAUSES = 200


class StepRecorder:
    """`exchange` sends a pause to the check, and waits for the answer."""

    def __init__(
        self, ms: Any, order: RunOrder, user: UserCode, undo: ExitStack, exchange: Callable[[Pause], Resume]
    ) -> None:
        self._ms, self._order, self._user, self._exchange = ms, order, user, exchange
        self._process = os.getpid()
        self._round, self._depth = 1, 0
        self._finishing = self._compiled = self._drew = False
        self._weights_are_due = True
        self._calls: list[ProgramCall] = []
        self._loss: float | None = None
        self._coverage = LineCoverage()
        self._coverage.install(user, undo)
        self._randomness = SharedRandomness(ms, user, undo, functions=order.release is not None, numpy=False)
        self._streams = ProgramStreams(order.seed, undo)
        self._parameters = ProgramParameters(ms, user, undo)
        self._readouts = Readouts(ms, user, undo, lambda: self._is_outermost() and not self._parameters.has_unreported)
        watch_datasets(ms, order, self._streams, undo, self._on_batch)
        self._tracer = (
            Tracer(ms, order.traced_round, user, self._parameters, self._streams, undo) if order.traced_round else None
        )
        self._observer = Observer(ms, user, undo) if order.observed else None
        watch_compiled_functions(ms, order, user, undo, self._call_function)
        patch(undo, ms.nn.Cell, "__call__", self._call_cell)
        patch(undo, ms.nn.Optimizer, "__init__", self._make_optimiser)
        self._start_round()

    def end(self, failure: SideFailure | None = None) -> NoReturn:
        if os.getpid() == self._process:
            pause = self._pause_for(END, [])._replace(failure=failure)
            if self._observer:
                pause = pause._replace(sightings=self._observer.sightings(), networks=self._observer.networks())
            self._exchange(pause)
        os._exit(0)  # without waiting for threads that the program left

    def _is_outermost(self) -> bool:
        return not self._depth and not self._streams.in_pipeline and os.getpid() == self._process

    def _active_tracer(self) -> Tracer | None:
        return self._tracer if self._round == self._order.traced_round else None

    def _start_round(self) -> None:
        # The same draws in every round: real 1.10 keeps the first dropout mask in the graph that gives its gradients.
        seed = self._order.seed
        self._randomness.restart(seed, disturbed=self._order.reseed_operators)
        if self._order.reseed_weights:
            np.random.seed(seed + 104_729)  # initialisers take their seeds from here

    def _pause_for(self, kind: str, arrays: list[Array]) -> Pause:
        calls, self._calls = self._calls, []
        self._drew = self._drew or self._randomness.has_drawn
        tracer = self._active_tracer()
        return Pause(
            kind,
            self._user.caller(),
            arrays,
            calls,
            self._readouts.take(),
            sorted(self._coverage.take()),
            self._loss,
            self._parameters.has_optimiser,
            self._compiled,
            self._drew,
            tracer.take() if tracer else None,
        )

    def _pause(self, kind: str, arrays: list[Array]) -> dict[str, np.ndarray]:
        resume = self._exchange(self._pause_for(kind, arrays))
        if resume.stop:
            self.end()
        self._finishing = resume.finish
        if resume.round != self._round:
            self._round, self._loss, self._weights_are_due = resume.round, None, True
            self._start_round()
        return resume.adopt

    def _report_weights(self) -> None:
        changed = self._parameters.take_changed()
        if changed:
            self._parameters.adopt(self._pause(WEIGHTS, changed))

    def _make_optimiser(self, original: Any, *args: Any, **kwargs: Any) -> None:
        original(*args, **kwargs)
        if self._is_outermost():  # the network's first call may be under a gradient, where no weight can be replaced
            self._report_weights()

    def _on_batch(self, dataset: Any, columns: list[Array]) -> dict[str, np.ndarray]:
        if not self._is_outermost():
            return {}
        if self._finishing:
            self.end()
        if self._parameters.has_unreported:
            self._report_weights()
        if self._tracer:
            self._tracer.note_batch(dataset, traced=self._active_tracer() is not None)
        return self._pause(BATCH, columns)

    def _call_cell(self, original: Any, cell: Any, *args: Any, **kwargs: Any) -> Any:
        run = functools.partial(original, cell, *args, **kwargs)
        tracer = self._active_tracer()
        if tracer and not self._streams.in_pipeline:
            run = functools.partial(tracer.call, cell, run, (args, kwargs))
        if not self._is_outermost():
            return run()
        if self._order.release is None and self._ms.get_context("mode") == self._ms.GRAPH_MODE:
            self._compiled = True
        return self._outermost_call(type(cell).__name__, cell, run, (args, kwargs))

    def _call_function(self, function: Any, run: Callable[[], Any], arguments: Any) -> Any:
        self._compiled = self._compiled or (self._order.release is None and not self._order.eager)
        tracer = self._active_tracer()
        if tracer and not self._streams.in_pipeline:
            run = functools.partial(tracer.call, function, run, arguments)
        if not self._is_outermost():
            return run()
        return self._outermost_call(getattr(function, "__name__", ""), None, run, arguments)

    def _outermost_call(self, name: str, cell: Any, run: Callable[[], Any], arguments: Any) -> Any:
        """`cell` is None for a compiled function, which may use any parameter."""
        own = None if cell is None else list(cell.get_parameters())
        is_network = own != []
        if is_network and self._finishing:
            self.end()
        if is_network and (self._weights_are_due or self._parameters.has_unreported):
            self._weights_are_due = False
            self._report_weights()
        optimiser = self._ms.nn.Optimizer
        is_optimiser = isinstance(cell, optimiser)
        inputs = [] if is_optimiser else tensors_in(arguments, _SKETCH_SIZE)
        self._depth += 1
        try:
            result = run()
        finally:
            self._depth -= 1
        layers = [] if cell is None else [layer for _, layer in cell.cells_and_names()]
        is_update = any(isinstance(layer, optimiser) for layer in layers) or (
            is_network and self._parameters.any_optimised_changed(own)
        )
        is_evaluation = is_network and not self._parameters.has_optimiser
        if not is_optimiser and (is_update or len(self._calls) < _MOST_CALLS_BETWEEN_PAUSES):
            tensors = [leaf for _, leaf in leaves(result) if is_tensor(leaf)]
            place = _place_of_loss(tensors, is_update)
            if place is not None:
                self._loss = float(to_array(tensors[place]).mean(dtype=np.float64))
            if is_update:  # after the loss, a step may return what its optimiser does, which depends on the release
                tensors = tensors[: 0 if place is None else place + 1]
            self._calls.append(ProgramCall(name, self._user.caller(), inputs, tensors_in(tensors, _SKETCH_SIZE)))
        if is_update or is_evaluation:
            self._parameters.adopt(self._pause(UPDATE if is_update else EVALUATION, self._parameters.take_changed()))
        return result


def _place_of_loss(tensors: list[Any], is_update: bool) -> int | None:
    """The first tensor that is one float. A training step that has none may give a loss for each sample."""
    floats = [place for place, tensor in enumerate(tensors) if is_float(tensor) and tensor.size]
    return next((place for place in floats if tensors[place].size == 1), floats[0] if floats and is_update else None)
