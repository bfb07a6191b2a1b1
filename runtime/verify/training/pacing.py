"""Counting a program's steps, and deciding when it has run far enough."""

from __future__ import annotations

import time

from .recorder.events import BATCH, EVALUATION, UPDATE, Pause

# How many batches a program with an optimiser may evaluate between two updates, for each step that is asked for.
_EVALUATIONS_PER_STEP = 20


class Pacing:
    """A program with an optimiser is stopped after `steps` updates, and any other after as many calls of a network."""

    def __init__(self, steps: int, timeout: float) -> None:
        self._steps, self._timeout = steps, timeout
        self._idle_batches, self._last_step = 0, time.monotonic()
        self._has_optimiser = False
        self.updates = self.evaluations = 0
        self.gave_up = ""
        """Why the program was stopped before it had taken its steps."""

    @property
    def round(self) -> int:
        return self.updates + self.evaluations + 1

    @property
    def steps_taken(self) -> int:
        return self.updates if self._has_optimiser else self.evaluations

    def step_of(self, pause: Pause) -> int:
        """The number of the step that `pause`, which is not counted yet, belongs to."""
        return (self.updates if pause.has_optimiser else self.evaluations) + 1

    def count(self, pause: Pause) -> None:
        self._has_optimiser = pause.has_optimiser
        self.updates += pause.kind == UPDATE
        self.evaluations += pause.kind == EVALUATION
        if pause.kind in (UPDATE, EVALUATION):
            self._idle_batches, self._last_step = 0, time.monotonic()
        self._idle_batches += pause.kind == BATCH and pause.has_optimiser and bool(pause.calls)
        if self._idle_batches > _EVALUATIONS_PER_STEP * self._steps:
            self.gave_up = f"goes through {self._idle_batches - 1} batches without an update (--steps)"
        elif time.monotonic() - self._last_step > self._timeout:
            self.gave_up = f"takes no step in {self._timeout:g} s (--timeout)"

    @property
    def must_stop(self) -> bool:
        return self.updates >= self._steps or bool(self.gave_up)

    @property
    def is_finishing(self) -> bool:
        """After its last evaluation a program goes on for a little, to show what it makes of the outputs."""
        return not self._has_optimiser and self.evaluations >= self._steps
