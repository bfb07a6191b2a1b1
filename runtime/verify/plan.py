"""What a check is asked to do."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ...releases import EVERY_2X, V1_10, Release, ReleaseRange

SKIPPABLE = ("initialisers", "training", "gradients")


def default_target(source: Release) -> ReleaseRange:
    """Every 2.x, from the release that the code is written for."""
    return ReleaseRange(max(source, EVERY_2X.first), EVERY_2X.last)


class NamedNetwork(NamedTuple):
    """A network to check, as `--net` and `--input` name it. With no `inputs`, they are guessed."""

    net: str
    """"MODULE:EXPRESSION" or "FILE.py:EXPRESSION"; when two files are compared, the expression alone will do."""
    inputs: Sequence[Any] = ()
    argv: Sequence[str] = ()
    """The command line, for a module that parses one as it is imported."""


class CheckPlan(NamedTuple):
    """How the two sides are run."""

    source: Release = V1_10
    target: ReleaseRange = EVERY_2X
    old_python: str | None = None
    new_python: str | None = None
    seed: int = 0
    skip: Collection[str] = ()
    timeout: float = 60
    """Seconds for each step: an import, a construction or a pass."""
    memory: int = 4096
    """Megabytes for each side."""

    @property
    def is_one_release(self) -> bool:
        return self.old_python == self.new_python and (bool(self.old_python) or self.target.ends == (self.source,))

    @property
    def ends(self) -> list[CheckPlan]:
        """A plan for each end of the target. An interpreter is one release, whatever the target is."""
        ends = self.target.ends[-1:] if self.new_python else self.target.ends
        return [self._replace(target=ReleaseRange.of(release)) for release in ends]

    def checked(self) -> CheckPlan:
        if isinstance(self.skip, str):
            raise ValueError(f"`skip` takes a list, as in [{self.skip!r}]")
        for aspect in self.skip:
            if aspect not in SKIPPABLE:
                raise ValueError(f"cannot skip {aspect!r}: choose from {', '.join(SKIPPABLE)}")
        if not 0 <= self.seed < 2**30:
            raise ValueError(f"the seed must be from 0 to {2**30 - 1}, not {self.seed}")
        if not (0 < self.timeout < float("inf") and self.memory > 0):
            raise ValueError("the limits on time and memory must be positive numbers")
        return self
