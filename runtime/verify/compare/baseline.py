"""The old code's answer, which must be worth comparing with before the new code is run at all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..probe.messages import BuiltNetwork, PassRequest, PassResult, SideFailure
from ..sides import Side, SideError
from .inputs import Input, draw, is_random
from .parameters import is_table
from .tolerances import name_of, weakness


class NoEvidence(SideError):
    """The old code runs, but gives what many a wrong port would give too."""


class Baseline(NamedTuple):
    blueprint: BuiltNetwork
    inputs: Sequence[Input]
    trial: PassRequest
    outcome: PassResult
    remarks: tuple[str, ...]


def establish(old: Side, blueprint: BuiltNetwork, inputs: Sequence[Input], seed: int, fill: bool = True) -> Baseline:
    """Condition the weights on one draw of the inputs, and run another. Raises SideError."""
    kept = tuple(weight.name for weight in [*blueprint.weights, *blueprint.strays] if is_table(weight))
    first = old.perform("calibrate", PassRequest(draw(inputs, seed, 0), seed, {} if fill else None, kept))
    trial = PassRequest(draw(inputs, seed, 1), seed, dict(first.gains) if fill else None, kept)
    outcome = old.perform("run", trial)
    outcome = outcome._replace(index_limit=outcome.index_limit or first.index_limit)

    def weaknesses(other: PassResult) -> list[str]:
        others = {value.label: value for value in other.values} if is_random(inputs) else {}
        found = [(value, weakness(value, others.get(value.label))) for value in outcome.values]
        return [f"{name_of(value, 'output')} {why}" for value, why in found if why]

    weak = weaknesses(first)
    if is_random(inputs) and all(value.data is None or value.data.dtype.kind in "biu" for value in outcome.values):
        for turn in range(2, 8):  # a few labels may well come out alike twice
            if len(weak) == len(outcome.values):
                weak = weaknesses(old.perform("run", trial._replace(inputs=draw(inputs, seed, turn))))
    if len(weak) == len(outcome.values):
        raise NoEvidence("old", SideFailure(f"gives no evidence: {weak[0]}", True, index_limit=outcome.index_limit))
    remarks = tuple(f"{why}, so its values are no evidence" for why in weak if "no numbers" not in why)
    return Baseline(blueprint, inputs, trial, outcome, remarks[:3])
