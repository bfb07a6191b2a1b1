"""Running two programs side by side.

At each pause the follower is handed the leader's batch or weights. So both start every step alike, and rounding has
no time to grow: what differs after a step was made to differ in that step.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..probe.messages import SideFailure, SourceLine
from ..probe.weights import jittered
from .gaps import INFINITE, Gap, GapMeter
from .pacing import Pacing
from .process import ProgramProcess
from .recorder.events import BATCH, END, EVALUATION, UPDATE, WEIGHTS, Pause, Resume

_DOINGS = {BATCH: "takes a batch", UPDATE: "updates its weights", EVALUATION: "calls a network", END: "ends"}


class Lockstep:
    """Call `advance` until it is done.

    The weights that are handed over are disturbed by the share `jitter`. From the round of the gap `free_from`, the
    follower keeps its own batches if they are what differs, and its own updates.
    """

    def __init__(
        self,
        leader: ProgramProcess,
        follower: ProgramProcess,
        pacing: Pacing,
        meter: GapMeter,
        jitter: float = 0,
        free_from: Gap | None = None,
        on_step: Callable[[int], None] | None = None,
    ) -> None:
        self.leader, self.follower, self.pacing, self.meter = leader, follower, pacing, meter
        self._jitter, self._free_from, self._on_step = jitter, free_from, on_step
        self._waiting: list[Pause | None] = [None, None]
        self.pauses = 0
        """How many of the leader's have been passed."""
        self.is_done = False
        self.gaps: list[Gap] = []
        self.failures: dict[str, SideFailure] = {}
        """By side, "old" or "new"."""
        self.losses: list[tuple[float | None, float | None]] = []
        self.traces: list[tuple[Pause, Pause]] = []
        """The pauses that hold a trace."""
        self.last_pause: Pause | None = None
        self.updated: dict[int, int] = {}
        """By pause, how many weights the leader's optimiser has moved."""
        self.has_parted = self.compiled = self.drew = False

    def run(self) -> Lockstep:
        while not self.is_done:
            self.advance()
        return self

    def advance(self) -> None:
        sides = self.leader, self.follower
        old, new = [pause or side.next_pause(sides) for pause, side in zip(self._waiting, sides)]
        self._waiting = [old, new]
        self.last_pause = old
        self.compiled = self.compiled or old.compiled or new.compiled
        self.drew = self.drew or old.drew or new.drew
        if old.kind != new.kind and WEIGHTS in (old.kind, new.kind) and not (old.failure or new.failure):
            self._pass_lone_weights(old, new)
            return
        self._waiting = [None, None]
        if old.failure or new.failure or old.kind != new.kind:
            self._part(old, new)
            return
        self._note(self.meter.between(old, new), old)
        if old.trace:
            self.traces.append((old, new))
        self._count(old, new)
        self.is_done = old.kind == END or self.pacing.must_stop
        if not self.is_done:
            resume = Resume(self.pacing.round, {}, self.pacing.is_finishing)
            self.leader.resume(resume)
            self.follower.resume(resume._replace(adopt=self._handed_over(old, new)))

    def _note(self, gaps: list[Gap], old: Pause) -> None:
        step = self.pacing.step_of(old)
        for gap in gaps:
            is_late = gap.aspect == "results" or old.kind == END  # it follows from the step before
            self.gaps.append(gap._replace(pause=self.pauses, round=self.pacing.round, step=max(step - is_late, 1)))

    def _count(self, old: Pause, new: Pause) -> None:
        if old.kind == UPDATE:
            self.updated[self.pauses] = sum(array.optimised for array in old.arrays)
        self.pauses += 1
        if old.kind == UPDATE and not self.pacing.updates:
            self.losses.clear()  # calls before the optimiser was made are no steps of the training
        if old.kind in (UPDATE, EVALUATION):
            self.losses.append((old.loss, new.loss))
        self.pacing.count(old)
        if self._on_step:
            self._on_step(self.pacing.steps_taken)

    def _pass_lone_weights(self, old: Pause, new: Pause) -> None:
        """One side has set weights and the other has not. The other waits."""
        is_old = old.kind == WEIGHTS
        lone = (old if is_old else new)._replace(calls=[], readouts=[])
        nothing = lone._replace(arrays=[])
        self._note(self.meter.between(*((lone, nothing) if is_old else (nothing, lone))), old)
        self.pauses += is_old
        self._waiting[0 if is_old else 1] = None
        (self.leader if is_old else self.follower).resume(Resume(self.pacing.round, {}, self.pacing.is_finishing))

    def _part(self, old: Pause, new: Pause) -> None:
        self.is_done = self.has_parted = True
        if old.failure and self.pacing.is_finishing:
            return  # it has taken all the steps that were asked for
        self.failures = {side: pause.failure for side, pause in (("old", old), ("new", new)) if pause.failure}
        if not self.failures:
            message = f"where the old program {_DOINGS[old.kind]}, the new one {_DOINGS[new.kind]}"
            self._note([Gap("course", "", INFINITE, 0, message, old.site, new.site or _last_site(new))], old)

    def _handed_over(self, old: Pause, new: Pause) -> dict[str, np.ndarray]:
        gap = self._free_from
        if gap and old.kind != WEIGHTS and self.pacing.round - (old.kind != BATCH) >= gap.round:
            if old.kind != BATCH or gap.aspect == "batch":
                return {}
        if old.kind == BATCH:
            own = {column.name: column.values for column in new.arrays}
            return {a.name: a.values for a in old.arrays if a.name in own and _can_replace(own[a.name], a.values)}
        leaders, own = self.meter.values
        handed = {}
        for name in dict.fromkeys(array.name for array in (*old.arrays, *new.arrays)):
            if name in leaders and name in own:
                values = self._disturbed(name, leaders[name])
                if _can_replace(own[name], values):
                    handed[name] = own[name] = values
        return handed

    def _disturbed(self, name: str, values: np.ndarray) -> np.ndarray:
        if not self._jitter or values.dtype.kind != "f":
            return values
        return jittered(values, f"{name} {self.pauses}", max(self._jitter, float(np.finfo(values.dtype).eps)))


def _can_replace(own: np.ndarray, other: np.ndarray) -> bool:
    """Whether `other` has the same form, and other values."""
    return own.shape == other.shape and own.dtype == other.dtype and not np.array_equal(own, other)


def _last_site(pause: Pause) -> SourceLine | None:
    return pause.calls[-1].site if pause.calls else None
