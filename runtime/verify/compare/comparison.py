"""Comparing the new code with the old, aspect by aspect."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from ..plan import SKIPPABLE, CheckPlan
from ..probe.messages import BuiltNetwork, Leaf, PassRequest, PassResult, SideFailure
from ..results import Difference, Result, Verdict
from ..sides import Side, SideError
from .baseline import Baseline
from .inputs import draw, is_random, oblong
from .locate import layer_name, locate
from .parameters import compare_declarations, compare_starts
from .tolerances import (
    GRADIENT_TOLERANCE,
    KERNEL_TOLERANCE,
    error,
    extent,
    form_mismatch,
    gradient_errors,
    name_of,
    tolerance,
)

T = TypeVar("T")

_FEW_NUMBERS = 64
# By whether half precision is in use: a few roundings' worth of disturbance, how many times the change that it causes
# an error may be, and the change beyond which a result is too unsteady to compare.
_NOISE = {False: (1e-6, 8, 0.02), True: (5e-4, 3, 0.2)}


class _Differs(Exception):
    def __init__(self, difference: Difference) -> None:
        self.difference = difference


class _Unsteady(Exception):
    """The old code disagrees with itself as much as with the new."""


class Comparison:
    """One network, whose old side has given its baseline."""

    def __init__(self, old: Side, new: Side, baseline: Baseline, plan: CheckPlan) -> None:
        self._old, self._new, self._baseline, self._plan = old, new, baseline, plan
        other_kernels = (plan.old_python or plan.new_python) and not plan.is_one_release
        self._floor = KERNEL_TOLERANCE if other_kernels else 0.0
        self._seed = baseline.trial.seed
        self._own_weights = baseline.trial.gains is None
        self._new_blueprint = baseline.blueprint
        self._remarks = list(baseline.remarks)
        self._obstacles: list[str] = []
        self._differences: list[Difference] = []
        self._compared: list[str] = []

    def run(self, network: str) -> Result:
        if self._own_weights or (
            self._attempt("construction", self._build) and self._attempt("parameters", self._parameters)
        ):
            if self._attempt("outputs", self._outputs):
                self._attempt("training", self._training)
                if not self._differences:
                    self._attempt("gradients", self._gradients)
            if not self._own_weights:
                self._attempt("initialisers", self._initialisers)
        verdict, reason = Verdict.EQUIVALENT, ""
        if self._differences:
            verdict = Verdict.DIFFERS
            self._remarks += self._obstacles
        elif self._obstacles:
            verdict, reason = Verdict.NOT_VERIFIED, "; ".join(self._obstacles)
        inputs, remarks = tuple(map(str, self._baseline.inputs)), tuple(dict.fromkeys(self._remarks))
        return Result(network, inputs, verdict, "", reason, tuple(self._differences), tuple(self._compared), remarks)

    def _attempt(self, aspect: str, check: Callable[[], None]) -> bool:
        optional = aspect in SKIPPABLE
        if aspect in self._plan.skip:
            self._remarks.append(f"{aspect} not compared, as asked")
            return False
        try:
            check()
        except _Differs as found:
            self._differences.append(found.difference)
        except (SideError, _Unsteady) as problem:
            if isinstance(problem, SideError) and problem.failure.conclusive and problem.side == "new":
                layer = problem.failure.layer
                message = f"the new code {problem.failure.cause}{f', in {layer_name(layer)}' if layer else ''}"
                self._differences.append(Difference(aspect, message, layer, None, problem.failure.site))
            elif isinstance(problem, SideError) and problem.failure.conclusive and aspect in ("training", "gradients"):
                self._remarks.append(f"{aspect} not compared: {problem}")  # there is no behaviour to keep
            else:
                self._obstacles.append(
                    f"{aspect}: {problem} (--skip {aspect} leaves it out)" if optional else str(problem)
                )
        else:
            self._compared += [aspect] * (aspect != "construction")
            return True
        return False

    def _both(self, task: Callable[[Side], T]) -> tuple[T, T]:
        """If both fail, the old side's error is the one raised."""
        if not self._old.is_separate:
            return task(self._old), task(self._new)
        future: Future[T] = Future()

        def run_new() -> None:
            try:
                future.set_result(task(self._new))
            except Exception as problem:
                future.set_exception(problem)

        threading.Thread(target=run_new, daemon=True).start()
        try:
            old = task(self._old)
        except SideError:
            future.exception()
            raise
        return old, future.result()

    def _build(self) -> None:
        self._new_blueprint = self._new.build(self._seed)

    def _parameters(self) -> None:
        _raise_if(compare_declarations(self._baseline.blueprint.weights, self._new_blueprint.weights))

    def _initialisers(self) -> None:
        def rebuild(turn: int) -> tuple[BuiltNetwork, BuiltNetwork]:
            return self._both(lambda side: side.build(self._seed + turn))

        separate = self._old.is_separate
        _raise_if(compare_starts(self._baseline.blueprint, self._new_blueprint, rebuild if separate else None))

    def _outputs(self) -> None:
        baseline = self._baseline
        self._judge("outputs", baseline.trial, baseline.outcome, self._new.perform("run", baseline.trial))
        if not is_random(baseline.inputs):
            return
        shapes = [oblong(baseline.inputs)] if oblong(baseline.inputs) != list(baseline.inputs) else []
        for inputs in [*shapes, baseline.inputs]:
            context = f"with extreme values in {' '.join(map(str, inputs))}, "
            if self._extra_pass(draw(inputs, self._seed, 2, extreme=True), context):
                break
        floats = [value.data for value in baseline.outcome.values if value.data is not None and tolerance(value)]
        labels = [value.data for value in baseline.outcome.values if value.data is not None and not tolerance(value)]
        if labels and not floats and sum(data.size for data in labels) < _FEW_NUMBERS:
            for turn in range(4, 20):
                self._extra_pass(draw(baseline.inputs, self._seed, turn), "")

    def _extra_pass(self, inputs: list[object], context: str) -> bool:
        """Inputs that the old code rejects, or is unsteady on, are no evidence either way."""
        trial = self._baseline.trial._replace(inputs=inputs)
        try:
            self._judge("outputs", trial, *self._both(lambda side: side.perform("run", trial)), context)
        except _Unsteady:
            return False
        except SideError as problem:
            if problem.side == "new" and problem.failure.conclusive:
                raise
            return False
        return True

    def _training_trial(self) -> PassRequest:
        return self._baseline.trial._replace(inputs=draw(self._baseline.inputs, self._seed, 3), training=True)

    def _training(self) -> None:
        trial = self._training_trial()
        self._judge("training", trial, *self._both(lambda side: side.perform("run", trial)))

    def _gradients(self) -> None:
        if not any(value.dtype.startswith(("float", "bfloat")) for value in self._baseline.outcome.values):
            raise SideError("old", SideFailure("returns no float tensor", conclusive=True))
        trial = self._training_trial()._replace(training="training" in self._compared)
        self._judge("gradients", trial, *self._both(lambda side: side.perform("differentiate", trial)))

    def _values(self, aspect: str, outcome: PassResult) -> list[Leaf]:
        """What is compared. With the networks' own weights, parameters need not correspond."""
        if aspect == "gradients":
            return [value for value in outcome.values if not self._own_weights or value.label.startswith("input ")]
        state = [] if self._own_weights else outcome.state
        # 2.10 keeps another moving variance, whatever the code says.
        return outcome.values + [v for v in state if self._plan.is_one_release or "moving_variance" not in v.label]

    def _errors(self, aspect: str, old: PassResult, new: PassResult) -> list[float]:
        """For each value, its error if that is over the tolerance, else 0."""
        a, b = self._values(aspect, old), self._values(aspect, new)
        if aspect == "gradients":
            return [found if found > GRADIENT_TOLERANCE else 0 for found in gradient_errors(a, b)]
        quantile = 0.5 if self._floor else 0.25  # an approximation's error does not shrink with the value
        return [found if (found := error(x, y, quantile)) > tolerance(x, self._floor) else 0 for x, y in zip(a, b)]

    def _judge(self, aspect: str, trial: PassRequest, old: PassResult, new: PassResult, context: str = "") -> None:
        action, noun = ("differentiate", "gradient") if aspect == "gradients" else ("run", "output")

        def mismatch() -> str | None:
            return form_mismatch(self._values(aspect, old), self._values(aspect, new), noun)

        if not mismatch() and not any(self._errors(aspect, old, new)):
            return
        # Look again, closely, at fresh builds: a network may remember the passes that only one side has made.
        self._both(lambda side: side.build(self._seed))
        old, new = self._both(lambda side: side.perform(action, trial._replace(traced=True)))
        message, size, worst = mismatch(), None, None
        if not message:
            errors = self._beyond_noise(aspect, action, trial, old, self._errors(aspect, old, new))
            if not any(errors):
                return
            # Gradients flow backwards, so the last one to differ is nearest the cause.
            index = [i for i, found in enumerate(errors) if found][-1 if aspect == "gradients" else 0]
            worst, other, size = self._values(aspect, old)[index], self._values(aspect, new)[index], errors[index]
            is_state = aspect != "gradients" and index >= len(old.values)
            subject = f"after a step, {worst.label}" if is_state else name_of(worst, noun)
            message = f"{subject} differs {extent(worst, other)}"
        raise _Differs(self._placed(Difference(aspect, context + message, error=size), old, new, worst))

    def _beyond_noise(
        self, aspect: str, action: str, trial: PassRequest, old: PassResult, errors: list[float]
    ) -> list[float]:
        """Clear the errors that the old code shows against itself, when its numbers are disturbed as rounding would."""
        if not any(errors):
            return errors
        jitter, margin, ceiling = _NOISE[old.half_precision]
        self._old.build(self._seed, disturbed=True)
        try:
            disturbed = self._old.perform(action, trial._replace(jitter=jitter))
        finally:
            self._old.build(self._seed)
        a, b = self._values(aspect, old), self._values(aspect, disturbed)
        if form_mismatch(a, b, ""):
            noise = [float("inf")] * len(a)
        else:
            noise = gradient_errors(a, b) if aspect == "gradients" else [error(x, y) for x, y in zip(a, b)]
        real = [found if found > own * (margin if own < ceiling else 30) else 0 for found, own in zip(errors, noise)]
        if not any(real):
            unsteady = sum(bool(found) and own >= ceiling for found, own in zip(errors, noise))
            if unsteady > (len(a) // 2 if aspect == "gradients" else 0):
                raise _Unsteady(
                    "the old code does not agree with itself: it draws random numbers that the two sides cannot share, "
                    "or rounding decides its result"
                )
            if aspect != "gradients":
                self._remarks.append(f"{aspect}: an error of {max(errors):.2g} is within the old code's own rounding")
        return real

    def _placed(self, difference: Difference, old: PassResult, new: PassResult, worst: Leaf | None) -> Difference:
        """Add where the difference starts."""
        if parting := locate(old.calls, new.calls, max(self._floor / 2, min(difference.error or 0, 1) / 1000)):
            message = f"{difference.message}; {parting.account}"
            return difference._replace(message=message, layer=parting.layer, old=parting.old, new=parting.new)
        before, after = ({w.name: w for w in b.weights} for b in (self._baseline.blueprint, self._new_blueprint))
        if worst and worst.label in before and worst.label in after:
            a, b = before[worst.label], after[worst.label]
            return difference._replace(layer=a.layer, old=a.site, new=b.site)
        ends = [calls[-1].returned_at if calls else None for calls in (old.calls, new.calls)]
        return difference._replace(layer="", old=ends[0], new=ends[1])


def _raise_if(difference: Difference | None) -> None:
    if difference:
        raise _Differs(difference)
