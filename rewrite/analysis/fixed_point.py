"""Works out facts that depend on each other, on demand, and goes round a cycle until its answers settle."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

Subject = TypeVar("Subject", bound=Hashable)
Answer = TypeVar("Answer")

_MAX_DEPTH = 50  # each level takes up to a dozen of Python's 1,000 frames
_MAX_ROUNDS = 8
_NO_CYCLE = sys.maxsize


def reachable(starts: Iterable[Subject], step: Callable[[Subject], Iterable[Subject]]) -> list[Subject]:
    """The starts, and all that further steps lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for each in found:
        for other in step(each):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


class Fact(Generic[Subject, Answer]):
    """A question that can be asked of any subject. `compute` may ask this and other facts of the same solver.

    In a cycle, the answer is taken to be `start` at first. Where it does not settle, it is `unknown`.
    """

    def __init__(self, solver: Solver, compute: Callable[[Subject], Answer], *, start: Answer, unknown: Answer) -> None:
        self._solver, self.compute, self.start, self.unknown = solver, compute, start, unknown
        self.known: dict[Subject, Answer] = {}
        """The answers that no cycle had a part in."""

    def __call__(self, subject: Subject) -> Answer:
        return self.known[subject] if subject in self.known else self._solver.answer(self, subject)


_Goal = tuple[Fact[Any, Any], Any]


class _TooDeep(Exception):
    def __init__(self, goal: _Goal) -> None:
        self.goal = goal


class Solver:
    """Finds cycles as Tarjan's algorithm does: a goal stays open while it depends on one that was opened before it."""

    def __init__(self) -> None:
        self._open: dict[_Goal, int] = {}
        self._guesses: dict[_Goal, Any] = {}
        self._waiting: dict[_Goal, None] = {}
        self._from_cycles: dict[_Goal, Any] = {}
        self._earliest, self._has_changed, self._has_met_cycle, self._depth = _NO_CYCLE, False, False, 0

    def forget_cycles(self) -> None:
        """How a cycle settles may depend on where it was entered, so whoever asks next works those answers out anew."""
        self._from_cycles = {}

    @contextmanager
    def setting_cycles_aside(self) -> Iterator[None]:
        kept = self._from_cycles
        try:
            yield
        finally:
            self._from_cycles = kept

    @property
    def is_busy(self) -> bool:
        return self._depth > 0

    @property
    def is_guessing(self) -> bool:
        """Whether what is being worked out has so far used an answer that may yet change."""
        return self._earliest != _NO_CYCLE

    def answer(self, fact: Fact[Subject, Answer], subject: Subject) -> Answer:
        if self._depth:
            return self._work_out(fact, subject)
        # A long chain is cut where it gets too deep, and its far end is worked out first.
        goal = fact, subject
        while True:
            try:
                answer = self._work_out(*goal)
                if not self._waiting:
                    return answer
                goal, _ = self._waiting.popitem()
            except _TooDeep as deep:
                self._waiting[goal], goal = None, deep.goal
            finally:
                if self._depth or self._guesses:
                    self._open, self._guesses, self._earliest, self._depth = {}, {}, _NO_CYCLE, 0

    def _work_out(self, fact: Fact[Subject, Answer], subject: Subject) -> Answer:
        goal, opened = (fact, subject), self._open
        if goal in opened:
            self._earliest = min(self._earliest, opened[goal])
            return self._guesses.get(goal, fact.start)
        # A goal that is waiting is in a cycle too long to go round.
        if goal in self._from_cycles or (self._waiting and goal in self._waiting):
            self._has_met_cycle = True
            return self._from_cycles.get(goal, fact.unknown)
        if self._depth >= _MAX_DEPTH:
            raise _TooDeep(goal)
        earliest, has_changed, has_met_cycle = self._earliest, self._has_changed, self._has_met_cycle
        opened[goal] = len(opened)
        self._depth += 1
        self._earliest, self._has_changed, self._has_met_cycle = _NO_CYCLE, False, False
        answer = fact.compute(subject)
        if self._earliest != _NO_CYCLE:
            answer = self._go_round(goal, answer)
        elif self._has_met_cycle:
            self._from_cycles[opened.popitem()[0]] = answer
        else:
            opened.popitem()
            fact.known[subject] = answer
        self._depth -= 1
        if earliest < self._earliest:
            self._earliest = earliest
        self._has_changed |= has_changed
        self._has_met_cycle |= has_met_cycle
        return answer

    def _go_round(self, goal: _Goal, answer: Any) -> Any:
        """Note a goal's guess. If the cycle was entered here, repeat it until its guesses stay the same."""
        (fact, subject), opened, rounds = goal, self._open, 1
        number = opened[goal]
        while True:
            self._has_changed |= answer != self._guesses.get(goal, fact.start)
            self._guesses[goal] = answer
            if self._earliest < number:
                return answer
            if not self._has_changed or rounds == _MAX_ROUNDS:
                break
            while len(opened) > number + 1:
                opened.popitem()
            self._earliest, self._has_changed, rounds = _NO_CYCLE, False, rounds + 1
            answer = fact.compute(subject)
        while len(opened) > number:
            member = opened.popitem()[0]
            guess = self._guesses.pop(member)
            self._from_cycles[member] = member[0].unknown if self._has_changed else guess
        self._earliest, self._has_changed, self._has_met_cycle = _NO_CYCLE, False, True
        return self._from_cycles[goal]
