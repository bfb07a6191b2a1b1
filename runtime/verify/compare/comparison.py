"""Comparing the new code with the old, aspect by aspect."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..plan import SKIPPABLE, CheckPlan
from ..probe.messages import BuiltNetwork, PassRequest, SideFailure
from ..results import Difference, Result, Verdict
from ..sides import Side, SideError
from .baseline import Baseline
from .inputs import draw, is_random
from .locate import layer_name
from .parameters import compare_declarations, compare_starts, paired, starts_alike
from .passes import Differs, Leniency, PassJudge, Unsteady
from .tolerances import tolerance, typical_size
from .variations import second_inputs, variations

_FEW_NUMBERS = 64
_HARSH_TOLERANCE = 1e-2
# Weights as built often give tiny outputs, on which two right formulas round differently.
_SMALLEST_SHARE_AS_BUILT = 1e-2


class Comparison:
    """One network, whose old side has given its baseline. `constants` are numbers worth trying as inputs."""

    def __init__(
        self, old: Side, new: Side, baseline: Baseline, plan: CheckPlan, constants: Sequence[float] = ()
    ) -> None:
        self._old, self._new, self._baseline, self._plan, self._constants = old, new, baseline, plan, constants
        self._trial, self._seed = baseline.trial, baseline.trial.seed
        self._own_weights = baseline.trial.gains is None
        self._judge = PassJudge(old, new, plan, self._seed, self._own_weights)
        self._sizes = {leaf.label: typical_size(leaf) for leaf in baseline.outcome.values}
        self._new_blueprint = baseline.blueprint
        self._remarks = list(baseline.remarks)
        self._obstacles: list[str] = []
        self._differences: list[Difference] = []
        self._compared: list[str] = []

    def run(self, network: str) -> Result:
        if self._attempt("construction", self._build) and (
            self._own_weights or self._attempt("parameters", self._parameters)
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
        inputs = tuple(map(str, self._baseline.inputs))
        remarks = tuple(dict.fromkeys(self._remarks + self._judge.remarks))
        return Result(network, inputs, verdict, "", reason, tuple(self._differences), tuple(self._compared), remarks)

    def _attempt(self, aspect: str, check: Callable[[], None]) -> bool:
        optional = aspect in SKIPPABLE
        if aspect in self._plan.skip:
            self._remarks.append(f"{aspect} not compared, as asked")
            return False
        try:
            check()
        except Differs as found:
            self._differences.append(found.difference)
        except (SideError, Unsteady) as problem:
            if isinstance(problem, SideError) and problem.failure.conclusive and problem.side == "new":
                self._differences.append(_raising(aspect, problem.failure))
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

    def _build(self) -> None:
        self._new_blueprint = self._new.build(self._seed)
        if not self._own_weights:
            self._judge.weights = paired(self._baseline.blueprint, self._new_blueprint)

    def _parameters(self) -> None:
        _raise_if(compare_declarations(self._baseline.blueprint.weights, self._new_blueprint.weights))

    def _initialisers(self) -> None:
        def rebuild(turn: int) -> tuple[BuiltNetwork, BuiltNetwork]:
            return self._judge.both(lambda side: side.build(self._seed + turn))

        separate = self._old.is_separate
        _raise_if(compare_starts(self._baseline.blueprint, self._new_blueprint, rebuild if separate else None))

    def _outputs(self) -> None:
        baseline = self._baseline
        if self._share_random_tables():
            self._judge.compare("outputs", self._trial)
        else:
            self._judge.judge("outputs", self._trial, baseline.outcome, self._new.perform("run", self._trial))
        self._try(self._trial._replace(again=second_inputs(baseline.inputs, self._seed)), "", Leniency(self._sizes))
        self._vary("outputs", self._trial)
        floats = [value.data for value in baseline.outcome.values if value.data is not None and tolerance(value)]
        labels = [value.data for value in baseline.outcome.values if value.data is not None and not tolerance(value)]
        if is_random(baseline.inputs) and labels and not floats and sum(data.size for data in labels) < _FEW_NUMBERS:
            for turn in range(5, 21):
                self._try(self._trial._replace(inputs=draw(baseline.inputs, self._seed, turn)), "", Leniency())
        self._as_built()

    def _vary(self, aspect: str, base: PassRequest) -> None:
        for alternatives in variations(self._baseline.inputs, self._seed, self._constants):
            for variation in alternatives:
                trial = base._replace(inputs=variation.values, exact=variation.exact)
                leniency = Leniency(self._sizes, _HARSH_TOLERANCE * variation.is_harsh, variation.is_harsh)
                if self._try(trial, variation.context, leniency, aspect):
                    break

    def _share_random_tables(self) -> bool:
        """Frozen values stay as built. Where chance made the two sides' differ, both get the old side's."""
        unlike = [a for a, b in self._judge.weights.values() if a.name in self._trial.kept and not starts_alike(a, b)]
        if not (unlike and self._old.is_separate):
            return False
        again = paired(self._baseline.blueprint, self._old.build(self._seed + 1))
        self._old.build(self._seed)
        shared = {a.name: a.start for a in unlike if a.name in again and not starts_alike(*again[a.name])}
        self._trial = self._trial._replace(shared=shared)
        return bool(shared)

    def _as_built(self) -> None:
        """Call the networks as their constructors left them: in that mode, and on those weights."""
        trial = self._trial._replace(training=None)
        self._judge.both(lambda side: side.build(self._seed))
        if not self._own_weights:
            # Whether unlike starts are a difference is for the check of initialisers to say.
            pairs = self._judge.weights.values()
            shared = {a.name: a.start for a, b in pairs if a.name not in trial.kept and not starts_alike(a, b)}
            share = 1 if self._judge.floor else _SMALLEST_SHARE_AS_BUILT
            leniency = Leniency({label: size * share for label, size in self._sizes.items()}, overflow=True)
            if pairs:
                self._try(trial._replace(gains=None, shared={**trial.shared, **shared}), "as built, ", leniency)
        if self._starts_training():
            trial = trial._replace(fixed_norms=self._has_folded_norms())
            self._try(trial, "in the mode that it was built in, ", Leniency(self._sizes))

    def _starts_training(self) -> bool:
        return self._baseline.blueprint.starts_training or self._new_blueprint.starts_training

    def _has_folded_norms(self) -> bool:
        return self._own_weights and self._baseline.blueprint.batch_norms != self._new_blueprint.batch_norms

    def _try(self, trial: PassRequest, context: str, leniency: Leniency, aspect: str = "outputs") -> bool:
        """Inputs that the old code rejects, indexes past a table with, or is unsteady on, are no evidence."""
        try:
            old, new = self._judge.start_both(lambda side: side.perform("run", trial))
            if old.index_limit and not self._baseline.outcome.index_limit:
                return False
            self._judge.judge(aspect, trial, old, new.result(), context, leniency)
        except Unsteady:
            return False
        except SideError as problem:
            if problem.side == "old":
                return False
            if problem.failure.conclusive:
                raise Differs(_raising(aspect, problem.failure, context)) from None
            raise
        return True

    def _training_trial(self) -> PassRequest:
        inputs = draw(self._baseline.inputs, self._seed, 3)
        return self._trial._replace(inputs=inputs, training=True, fixed_norms=self._has_folded_norms())

    def _training(self) -> None:
        if self._has_folded_norms():
            self._remarks.append("batch normalisation was folded away, so it stayed in evaluation mode throughout")
        evaluated = self._new.lines
        self._judge.compare("training", self._training_trial()._replace(again=self._trial.inputs))
        if evaluated is None or self._new.lines != evaluated:  # some code runs in training only
            self._vary("training", self._training_trial())

    def _gradients(self) -> None:
        if not any(value.dtype.startswith(("float", "bfloat")) for value in self._baseline.outcome.values):
            raise SideError("old", SideFailure("returns no float tensor", conclusive=True))
        self._judge.compare("gradients", self._training_trial()._replace(training="training" in self._compared))


def _raising(aspect: str, failure: SideFailure, context: str = "") -> Difference:
    place = f", in {layer_name(failure.layer)}" if failure.layer else ""
    return Difference(aspect, f"{context}the new code {failure.cause}{place}", failure.layer, None, failure.site)


def _raise_if(difference: Difference | None) -> None:
    if difference:
        raise Differs(difference)
