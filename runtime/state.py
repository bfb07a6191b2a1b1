"""The release being imitated, and the global state that MindSpore keeps for a process."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..releases import Release

T = TypeVar("T")


@dataclass
class Session:
    """What one `running_as` block has set. The next block starts afresh."""

    release: Release
    context: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    generator: Any = None
    graph_depth: int = 0  # how many compiled calls are under way
    borrowed: list[tuple[Any, Any]] = field(default_factory=list)  # tensors, and their values to restore after those
    casts: dict[int, tuple[Any, Any]] = field(default_factory=dict)  # in those: by id, a cast's result and its source
    summaries: dict[tuple[str, str], Any] | None = None  # by kind and name, while a SummaryRecord is open
    overflowed: bool | None = None  # whether a gradient has overflowed since NPUClearFloatStatus; None before that
    precision: Any = None  # what every operator casts its float inputs to, inside a Cell after `to_float`


sessions: list[Session] = []


def session() -> Session:
    if not sessions:
        raise RuntimeError("the msrewrite runtime is not active: use its objects inside `with running_as(...)`")
    return sessions[-1]


def release() -> Release:
    return session().release


def at_least(first: Release) -> bool:
    return session().release >= first


def by_release(values: dict[Release, T]) -> T:
    """The value in force now. Each key is the first release that its value holds for."""
    now = session().release
    return values[max(first for first in values if first <= now)]


def in_graph() -> bool:
    """Whether real MindSpore would be running compiled code here, where a few results differ."""
    return session().graph_depth > 0
