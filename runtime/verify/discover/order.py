"""Choosing which of a file's networks to check, so that few checks run all the lines that matter."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..results import Result, Verdict
from ..sides import is_over_limit
from .candidates import NetworkCandidate

_MOST_IDLE_CHECKS = 2


def cover(
    candidates: Sequence[NetworkCandidate],
    pending: Callable[[], set[int]],
    attempt: Callable[[NetworkCandidate], Result],
) -> list[Result]:
    """Attempt those that reach most of the `pending` lines first. A failure is dropped if others make up for it."""
    results: list[Result] = []
    failed: list[tuple[NetworkCandidate, Result]] = []
    waiting, idle = list(candidates), 0
    while waiting and idle < _MOST_IDLE_CHECKS:
        before = pending()
        candidate = max(waiting, key=lambda candidate: _promise(candidate, before))
        waiting.remove(candidate)
        # With nothing left to reach, one verdict for the file will do. One with no reach has gone from the new side.
        if candidate.reach and not candidate.reach & before and (results or before & reach_of(candidates)):
            continue
        result = attempt(candidate)
        if result.verdict is Verdict.NOT_VERIFIED:
            failed.append((candidate, result))
            if is_over_limit(result.reason):
                waiting = [other for other in waiting if not other.reach > candidate.reach]
            continue
        idle = idle + 1 if pending() == before else 0
        if not any(result.differences and result.differences == other.differences for other in results):
            results.append(result)
    left = pending()
    for candidate, result in failed:
        is_bad_guess = candidate.is_part or "with --" in result.reason
        if not results or candidate.reach & left or not is_bad_guess:
            results.append(result)
            left -= candidate.reach
    return results


def reach_of(candidates: Sequence[NetworkCandidate]) -> set[int]:
    return {line for candidate in candidates for line in candidate.reach}


def _promise(candidate: NetworkCandidate, pending: set[int]) -> tuple[int, bool, bool, int]:
    arguments = candidate.function.args if candidate.function else None
    needs_little = not arguments or len(arguments.args) <= 1 + len(arguments.defaults)
    return len(candidate.reach & pending), not candidate.is_part, needs_little, len(candidate.reach) // 50
