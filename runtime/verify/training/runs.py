"""The runs of which one check is made. Each starts from fresh copies, since a program may change its folder."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..isolate import CodePair, Sandbox, scratch_folder
from ..plan import CheckPlan
from .command import Program
from .gaps import Gap, GapMeter
from .lockstep import Lockstep
from .pacing import Pacing
from .process import ProgramProcess

Progress = Callable[[int, int], None]
# Several times the rounding of float32. Real kernels differ by more than the runtime does from itself.
_JITTER, _JITTER_WITH_REAL_KERNELS = 1e-6, 1e-5


class ProgramRuns:
    """`fill` puts the old and the new code into a pair. The interpreters of `plan` must have been found."""

    def __init__(
        self, fill: Callable[[CodePair], None], plan: CheckPlan, program: Program, progress: Progress | None = None
    ) -> None:
        self._fill, self.plan, self.program, self._progress = fill, plan, program, progress
        self.same_kernels = not (plan.old_python or plan.new_python)
        self.is_mixed = bool(plan.old_python) != bool(plan.new_python)
        """The runtime and real MindSpore draw other numbers from one seed, also in datasets."""
        self.script = ""
        """The file that the program starts with, if it is one of the project's."""
        self.sources: dict[str, tuple[bytes, bytes]] = {}
        """The old and the new text of each changed file."""

    def compare(self, eager: bool = False, traced: Gap | None = None) -> Lockstep:
        """The new program beside the old one. With `traced`, its round is recorded and the sides are left to part."""
        with ExitStack() as stack:
            options = {"eager": eager, "traced_round": traced.round if traced else 0}
            old, new = self._start(stack, "old", "new", **options)
            return self._lockstep(old, new, self.plan.is_one_release, free_from=traced).run()

    @contextmanager
    def control(self, eager: bool) -> Iterator[Lockstep]:
        """The old program beside itself, with all that the two sides cannot share disturbed. It is not run yet."""
        with ExitStack() as stack:
            (leader,) = self._start(stack, "old", eager=eager)
            reseeded = {"reseed_operators": not self.same_kernels, "reseed_datasets": self.is_mixed}
            (follower,) = self._start(stack, "old", eager=eager, reseed_weights=True, **reseeded)
            jitter = _JITTER if self.same_kernels else _JITTER_WITH_REAL_KERNELS
            yield self._lockstep(leader, follower, same_release=True, jitter=jitter)

    @contextmanager
    def observed(self) -> Iterator[ProgramProcess]:
        """The old program alone, noting what each of its expressions is."""
        with ExitStack() as stack:
            yield self._start(stack, "old", observed=True)[0]

    def show_step(self, taken: int) -> None:
        if self._progress:
            self._progress(taken, self.program.steps)

    def _lockstep(
        self, leader: ProgramProcess, follower: ProgramProcess, same_release: bool, **options: Any
    ) -> Lockstep:
        pacing, meter = Pacing(self.program.steps, self.plan.timeout), GapMeter(self.same_kernels, same_release)
        return Lockstep(leader, follower, pacing, meter, on_step=self.show_step, **options)

    def _start(self, stack: ExitStack, *sides: str, **options: Any) -> list[ProgramProcess]:
        scratch = stack.enter_context(scratch_folder())
        pair = CodePair(scratch.path, link_data=True)
        self._fill(pair)
        self.sources = {path: pair.read(path) for path in pair.changed}
        plan, processes = self.plan, []
        for side in sides:
            sandbox = Sandbox(scratch, pair, side, shared_memory=True)
            self.script = self.program.script_in(sandbox.code) or ""
            if not self.script and self.program.words[0] != "-m":
                raise ValueError(
                    f"the {side} code has no {self.program.words[0]}; the command is relative to the project"
                )
            release, python = (plan.source, plan.old_python) if side == "old" else (plan.target.first, plan.new_python)
            process = ProgramProcess(
                sandbox, pair.originals, self.program, release, python, plan, unshuffled=self.is_mixed, **options
            )
            stack.callback(process.close)
            processes.append(process)
        return processes
