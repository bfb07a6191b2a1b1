"""One side of a comparison, as the comparison sees it."""

from __future__ import annotations

from typing import Protocol

from .probe.messages import BuiltNetwork, PassRequest, PassResult, SideFailure, SourceLine


class SideError(Exception):
    """A side could not do what was asked."""

    def __init__(self, side: str, failure: SideFailure, shown: SourceLine | None = None) -> None:
        """`shown` is the line of the failure under the name that its file has on this side, if that is another."""
        super().__init__(side, failure)
        self.side, self.failure, self._shown = side, failure, shown

    def __str__(self) -> str:
        site = self._shown or self.failure.site
        return f"the {self.side} code {self.failure.cause}{f' ({site})' if site else ''}"


def is_over_limit(reason: str) -> bool:
    """Whether a side was stopped for its time or memory, so that another try would only wait as long again."""
    return reason.endswith(("(--timeout)", "(--memory)"))


class Side(Protocol):
    """Both methods raise SideError."""

    @property
    def is_separate(self) -> bool:
        """Whether it has a process of its own, in which it can be built afresh."""
        ...

    @property
    def lines(self) -> set[SourceLine] | None:
        """Those that have run for this network, if that is known."""
        ...

    def build(self, seed: int, disturbed: bool = False, fresh: bool = False) -> BuiltNetwork:
        """`disturbed`: from other random numbers, where the sides share none. `fresh`: from modules imported anew."""
        ...

    def perform(self, action: str, trial: PassRequest) -> PassResult:
        """`action` is "run", "calibrate" or "differentiate"."""
        ...
