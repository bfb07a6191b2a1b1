"""Running the old program alone, to learn what its expressions are."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..isolate import CodePair
from ..plan import CheckPlan, NamedNetwork
from ..sides import SideError
from .command import Program
from .pacing import Pacing
from .recorder.events import END, Resume, Sighting
from .runs import ProgramRuns, Progress
from .session import checked_plan


class ObservedRun(NamedTuple):
    sightings: list[Sighting]
    networks: list[NamedNetwork]
    reason: str = ""
    """Why there are none, if the program failed."""


def observe_program(
    fill: Callable[[CodePair], None], plan: CheckPlan, program: Program, progress: Progress | None = None
) -> ObservedRun:
    """Run the old code that `fill` provides on the runtime, for the steps of `program`. Bad usage is a ValueError."""
    runs = ProgramRuns(fill, checked_plan(plan, program), program, progress)
    pacing = Pacing(program.steps, plan.timeout)
    with runs.observed() as process:
        while (pause := process.next_pause([process])).kind != END:
            pacing.count(pause)
            runs.show_step(pacing.steps_taken)
            process.resume(Resume(pacing.round, {}, pacing.is_finishing, pacing.must_stop))
    if pause.failure and not pacing.is_finishing:
        return ObservedRun([], [], str(SideError("old", pause.failure)))
    argv = program.words[2 if program.words[0] == "-m" else 1 :]  # a network's module may parse the command line
    networks = [NamedNetwork(seen.net, seen.inputs, argv) for seen in pause.networks or ()]
    return ObservedRun(pause.sightings or [], networks)
