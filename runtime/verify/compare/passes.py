"""Making one pass on both sides, and judging whether what they gave agrees."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import NamedTuple, TypeVar

from ..plan import CheckPlan
from ..probe.messages import UNCHANGED, Leaf, ParameterInfo, PassRequest, PassResult
from ..results import Difference
from ..sides import Side, SideError
from .locate import locate
from .tolerances import (
    GRADIENT_TOLERANCE,
    KERNEL_TOLERANCE,
    error,
    extent,
    form_mismatch,
    gradient_errors,
    name_of,
    tolerance,
    without_overflow,
)

T = TypeVar("T")

# By whether half precision is in use: a few roundings' worth of disturbance, how many times the change that it causes
# an error may be, and the change beyond which a result is too unsteady to compare.
_NOISE = {False: (1e-6, 8, 0.02), True: (5e-4, 3, 0.2)}


class Differs(Exception):
    def __init__(self, difference: Difference) -> None:
        self.difference = difference


class Unsteady(Exception):
    """The old code disagrees with itself as much as with the new."""


class Leniency(NamedTuple):
    """What a pass on unusual inputs or weights is forgiven."""

    sizes: Mapping[str, float] = {}
    """For each output, a size below which its elements count as that large."""
    floor: float = 0.0
    """The least tolerance."""
    overflow: bool = False
    """Leave out the elements that are not finite in the old code, where there is no behaviour to keep."""


class _Observed(NamedTuple):
    """One thing that a pass showed. `subject` is what a message calls it."""

    subject: str
    leaf: Leaf


class PassJudge:
    """`weights` are those of both sides, by name, to place a difference in a parameter. Raises Differs and Unsteady."""

    def __init__(self, old: Side, new: Side, plan: CheckPlan, seed: int, own_weights: bool) -> None:
        self._old, self._new, self._plan, self._seed, self._own_weights = old, new, plan, seed, own_weights
        self.floor = KERNEL_TOLERANCE if (plan.old_python or plan.new_python) and not plan.is_one_release else 0.0
        self.weights: dict[str, tuple[ParameterInfo, ParameterInfo]] = {}
        self.remarks: list[str] = []

    def both(self, task: Callable[[Side], T]) -> tuple[T, T]:
        """If both fail, the old side's error is the one raised."""
        old, new = self.start_both(task)
        return old, new.result()

    def start_both(self, task: Callable[[Side], T]) -> tuple[T, Future[T]]:
        """The old side's answer, and the new side's, which is done but may have failed."""
        future: Future[T] = Future()

        def run_new() -> None:
            try:
                future.set_result(task(self._new))
            except Exception as problem:
                future.set_exception(problem)

        if not self._old.is_separate:
            old = task(self._old)
            run_new()
            return old, future
        threading.Thread(target=run_new, daemon=True).start()
        try:
            old = task(self._old)
        except SideError:
            future.exception()
            raise
        future.exception()
        return old, future

    def compare(self, aspect: str, trial: PassRequest, context: str = "") -> None:
        action = _action(aspect)
        self.judge(aspect, trial, *self.both(lambda side: side.perform(action, trial)), context)

    def judge(
        self,
        aspect: str,
        trial: PassRequest,
        old: PassResult,
        new: PassResult,
        context: str = "",
        leniency: Leniency = Leniency(),  # noqa: B008 - a tuple
    ) -> None:
        if not self._mismatch(aspect, old, new) and not any(self._errors(aspect, old, new, leniency)):
            return
        # Look again, closely, at fresh builds: a network may remember the passes that only one side has made.
        self.both(lambda side: side.build(self._seed, fresh=True))
        old, new = self.both(lambda side: side.perform(_action(aspect), trial._replace(traced=True)))
        size = None
        message, label = self._mismatch(aspect, old, new) or (None, "")
        if not message:
            errors = self._beyond_noise(aspect, trial, old, self._errors(aspect, old, new, leniency), leniency)
            if not any(errors):
                return
            # Gradients flow backwards, so the last one to differ is nearest the cause.
            index = [i for i, found in enumerate(errors) if found][-1 if aspect == "gradients" else 0]
            (subject, worst), (_, other) = (self._observed(aspect, side)[index] for side in (old, new))
            message, label, size = f"{subject} differs {extent(worst, other)}", worst.label, errors[index]
        raise Differs(self._placed(Difference(aspect, context + message, error=size), old, new, label))

    def _groups(self, aspect: str, outcome: PassResult) -> list[list[Leaf]]:
        """Outputs, parameters, other effects and second outputs. With their own weights, no parameters correspond."""
        if aspect == "gradients":
            return [[leaf for leaf in outcome.values if not self._own_weights or leaf.label.startswith("input ")]]
        state = [] if self._own_weights else outcome.state
        # 2.10 keeps another moving variance, whatever the code says.
        state = [leaf for leaf in state if self._plan.is_one_release or "moving_variance" not in leaf.label]
        return [outcome.values, state, list(outcome.effects), list(outcome.repeated)]

    def _observed(self, aspect: str, outcome: PassResult) -> list[_Observed]:
        if aspect == "gradients":
            return [_Observed(name_of(leaf, "gradient"), leaf) for leaf in self._groups(aspect, outcome)[0]]
        outputs, state, effects, repeated = self._groups(aspect, outcome)
        return [
            *(_Observed(name_of(leaf, "output"), leaf) for leaf in outputs),
            *(_Observed(f"after a call, {leaf.label}", leaf) for leaf in [*state, *effects]),
            *(_Observed(f"on a second call, {name_of(leaf, 'output')}", leaf) for leaf in repeated),
        ]

    def _mismatch(self, aspect: str, old: PassResult, new: PassResult) -> tuple[str, str] | None:
        """How the two differ other than in values, and the label of the leaf concerned if there is one."""
        nouns = ["gradient"] if aspect == "gradients" else ["output", "state", "state", "second call's output"]
        for noun, before, after in zip(nouns, self._groups(aspect, old), self._groups(aspect, new)):
            mismatch = form_mismatch(before, after, noun)
            if mismatch and noun == "state":
                # What the values say comes first, since a change of state often only follows from it.
                if any(error(a, b) > tolerance(a, self.floor) for a, b in zip(old.values, new.values)):
                    continue
                if changed := _changed_on_one_side(before, after):
                    return changed
            if mismatch:
                return mismatch, ""
        return None

    def _distances(self, aspect: str, old: PassResult, new: PassResult, leniency: Leniency) -> list[float]:
        if aspect == "gradients":
            return gradient_errors(*(self._groups(aspect, side)[0] for side in (old, new)))
        quantile = 0.5 if self.floor else 0.25  # an approximation's error does not shrink with the value
        pairs = [(a.leaf, b.leaf) for a, b in zip(self._observed(aspect, old), self._observed(aspect, new))]
        pairs = [without_overflow(a, b) if leniency.overflow else (a, b) for a, b in pairs]
        return [error(a, b, quantile, leniency.sizes.get(a.label, 0)) for a, b in pairs]

    def _errors(self, aspect: str, old: PassResult, new: PassResult, leniency: Leniency) -> list[float]:
        """For each value, its error if that is over the tolerance, else 0."""
        floor = max(self.floor, leniency.floor)
        return [
            found if found > (GRADIENT_TOLERANCE if aspect == "gradients" else tolerance(leaf, floor)) else 0
            for found, (_, leaf) in zip(self._distances(aspect, old, new, leniency), self._observed(aspect, old))
        ]

    def _beyond_noise(
        self, aspect: str, trial: PassRequest, old: PassResult, errors: list[float], leniency: Leniency
    ) -> list[float]:
        """Clear the errors that the old code shows against itself, when its numbers are disturbed as rounding would."""
        if not any(errors):
            return errors
        jitter, margin, ceiling = _NOISE[old.half_precision]
        self._old.build(self._seed, fresh=True)
        self._old.build(self._seed, disturbed=True, fresh=True)
        try:
            disturbed = self._old.perform(_action(aspect), trial._replace(jitter=jitter))
        finally:
            self._old.build(self._seed, fresh=True)
        if self._mismatch(aspect, old, disturbed):
            noise = [float("inf")] * len(errors)
        else:
            noise = self._distances(aspect, old, disturbed, leniency)
        real = [found if found > own * (margin if own < ceiling else 30) else 0 for found, own in zip(errors, noise)]
        if not any(real):
            unsteady = sum(bool(found) and own >= ceiling for found, own in zip(errors, noise))
            if unsteady > (len(errors) // 2 if aspect == "gradients" else 0):
                raise Unsteady(
                    "the old code does not agree with itself: it draws random numbers that the two sides cannot share, "
                    "or rounding decides its result"
                )
            if aspect != "gradients" and not leniency.overflow:
                self.remarks.append(f"{aspect}: an error of {max(errors):.2g} is within the old code's own rounding")
        return real

    def _placed(self, difference: Difference, old: PassResult, new: PassResult, label: str) -> Difference:
        """Add where the difference starts."""
        if parting := locate(old.calls, new.calls, max(self.floor / 2, min(difference.error or 0, 1) / 1000)):
            message = f"{difference.message}; {parting.account}"
            return difference._replace(message=message, layer=parting.layer, old=parting.old, new=parting.new)
        if label in self.weights:
            before, after = self.weights[label]
            return difference._replace(layer=before.layer, old=before.site, new=after.site)
        ends = [calls[-1].returned_at if calls else None for calls in (old.calls, new.calls)]
        return difference._replace(layer="", old=ends[0], new=ends[1])


def _action(aspect: str) -> str:
    return "differentiate" if aspect == "gradients" else "run"


def _changed_on_one_side(old: Sequence[Leaf], new: Sequence[Leaf]) -> tuple[str, str] | None:
    before, after = ({leaf.label for leaf in side if leaf.dtype != UNCHANGED} for side in (old, new))
    label = next((leaf.label for leaf in [*old, *new] if leaf.label in before ^ after), None)
    if label is None:
        return None
    does, does_not = ("new", "old") if label in after else ("old", "new")
    return f"a call of the {does} code changes {label}, and one of the {does_not} code does not", label
