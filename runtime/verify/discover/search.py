"""Trying guesses on the old code until it accepts one."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator, Sequence

from ..compare.baseline import Baseline, NoEvidence, establish
from ..compare.inputs import Input, element_count
from ..isolate.side_process import SideProcess
from ..probe.messages import BuiltNetwork
from ..sides import SideError, is_over_limit
from .advice import advice_for, is_broken
from .arguments import ArgumentGuesser
from .candidates import NetworkCandidate, method
from .hints import ProjectHints
from .shapes import Guess, corrections, first_guesses, narrowed
from .uses import NameUses

_MOST_GUESSED_ELEMENTS = 2**24
_MOST_INPUT_GUESSES = 20
_MOST_BUILT = 3
_UNRELATED = re.compile(r"raises (Attribute|Key|Name|UnboundLocal|Type|Index|NotImplemented)Error")
# A large network is tried only when no smaller one can be built.
_MOST_WEIGHTS = (30e6, 150e6)


class GaveUp(Exception):
    """No guess worked. `expression` got furthest, and `reason` says what stopped it."""

    def __init__(self, expression: str, reason: str) -> None:
        super().__init__(reason)
        self.expression, self.reason = expression, reason


def find_network(
    old: SideProcess, candidate: NetworkCandidate, guesser: ArgumentGuesser, inputs: Sequence[Input], seed: int
) -> tuple[str, Baseline]:
    """An expression and inputs on which the old code gives evidence. Raises GaveUp."""
    unbuilt: list[GaveUp] = []
    unfed: list[GaveUp] = []
    tried: set[str] = set()
    too_large: list[str] = []
    for most_weights, expressions in zip(_MOST_WEIGHTS, (guesser.expressions(), too_large)):
        for first in itertools.islice(expressions, 1 if expressions is too_large else None):
            expression = first
            while expression and (expression not in tried or expressions is too_large) and len(unfed) < _MOST_BUILT:
                tried.add(expression)
                old.choose_network(expression, most_weights)
                try:
                    blueprint = old.build(seed)
                except SideError as error:
                    if "too many weights" in error.failure.cause and expressions is not too_large:
                        too_large.append(expression)
                        break
                    if is_over_limit(error.failure.cause):
                        raise GaveUp(expression, str(error)) from None
                    hint = advice_for(error.failure, ["--net"] * candidate.takes_arguments)
                    is_telling = not error.failure.conclusive or is_broken(error.failure)
                    unbuilt.insert(0 if is_telling else len(unbuilt), GaveUp(expression, f"{error}{hint}"))
                    expression = guesser.completed(expression, error.failure.cause)
                    continue
                try:
                    if inputs:
                        return expression, establish(old, blueprint, inputs, seed)
                    return expression, find_inputs(old, blueprint, candidate, guesser.project, seed)
                except SideError as error:
                    if not error.failure.conclusive:
                        raise GaveUp(expression, str(error)) from None
                    options = ["--net"] * (not expression.endswith("()"))
                    options += ["--input"] * bool(blueprint.arguments and not inputs)
                    hint = advice_for(error.failure, options)
                    unfed.insert(0 if is_broken(error.failure) else len(unfed), GaveUp(expression, f"{error}{hint}"))
                    break
    raise (unfed or unbuilt)[0]


def find_inputs(
    old: SideProcess, blueprint: BuiltNetwork, candidate: NetworkCandidate | None, project: ProjectHints, seed: int
) -> Baseline:
    """Raises the most telling SideError if no guess works."""
    guesses = first_guesses(blueprint, _grouped(candidate, blueprint), _image_sizes(project))
    waiting: list[Guess] = []
    tried: set[str] = set()
    errors: list[SideError] = []
    refusals: set[object] = set()
    while len(tried) < _MOST_INPUT_GUESSES:
        guess = waiting.pop(0) if waiting else next(guesses, None)
        if guess is None:
            break
        if (key := " ".join(map(str, guess))) in tried:
            continue
        tried.add(key)
        if errors and element_count(guess) > _MOST_GUESSED_ELEMENTS:
            continue  # inputs are drawn in this process, which no memory limit guards
        old.forget_passes()
        try:
            return _within_tables(old, establish(old, blueprint, guess, seed))
        except SideError as error:
            errors.append(error)
            failure = error.failure
            uninformative = sum(not e.failure.conclusive or isinstance(e, NoEvidence) for e in errors)
            if is_over_limit(failure.cause) or uninformative > (2 if blueprint.intakes else 5):
                break
            # Failures of these kinds are not about shapes, so trying larger ones would only cost time.
            if sum(bool(_UNRELATED.match(e.failure.cause)) and e.failure.site == failure.site for e in errors) > 3:
                break
            if (failure.layer, failure.given) not in refusals or not failure.intake:
                refusals.add((failure.layer, failure.given))
                waiting[:0] = corrections(guess, failure, blueprint)
    raise min(errors, key=lambda e: (e.failure.conclusive, not is_broken(e.failure), not isinstance(e, NoEvidence)))


def _within_tables(old: SideProcess, baseline: Baseline) -> Baseline:
    """Narrow guessed indices until they overrun no table. An overrun that remains is the network's own doing."""
    while limit := baseline.outcome.index_limit:
        guess = narrowed(tuple(baseline.inputs), limit)
        if guess == tuple(baseline.inputs):
            break
        baseline = establish(old, baseline.blueprint, guess, baseline.trial.seed)
    return baseline


def _grouped(candidate: NetworkCandidate | None, blueprint: BuiltNetwork) -> dict[str, int]:
    """The arguments that `construct` unpacks, or indexes with numbers only."""
    construct = method(candidate.scope, "construct") if candidate else None
    nodes = list(ast.walk(construct)) if construct else []
    found = {}
    for name in blueprint.arguments:
        uses = NameUses(nodes, name)
        if uses.is_sequence and not uses.attributes and (uses.length or name.endswith(("s", "list"))):
            found[name] = uses.length or 4
    return found


def _image_sizes(project: ProjectHints) -> Iterator[int]:
    for name, value in project.values.items():
        if re.search(r"(img|image|input|crop)_?(size|shape|height)$", name.lower()):
            size = value[-1] if isinstance(value, (list, tuple)) and value else value
            if type(size) is int:
                yield size
