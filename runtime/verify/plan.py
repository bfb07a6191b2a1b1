"""What a check is asked to do."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ...releases import V1_10, V2_0, Release

SKIPPABLE = ("initialisers", "training", "gradients")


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
    target: Release = V2_0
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
        return self.source == self.target and self.old_python == self.new_python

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
