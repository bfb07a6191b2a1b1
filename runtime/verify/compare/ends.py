"""Comparing the old code with the new on each end of a range of releases, for one verdict."""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Callable, Mapping, Sequence

from ..plan import CheckPlan
from ..probe.messages import BuiltNetwork, PassRequest, PassResult
from ..results import Difference, Result, Verdict
from ..sides import Side
from .baseline import Baseline
from .comparison import Comparison


def compare_on_ends(
    old: Side, ends: Sequence[tuple[CheckPlan, Side]], baseline: Baseline, constants: Sequence[float], network: str
) -> Result:
    if len(ends) == 1:
        return Comparison(old, ends[0][1], baseline, ends[0][0], constants).run(network)
    results, remembering = {}, _RememberingSide(old)
    for plan, new in ends:
        results[str(plan.target)] = Comparison(remembering, new, baseline, plan, constants).run(network)
    return merge_ends(results)


class _RememberingSide:
    """Spares the old code the passes that it has made for the other end. A closer look is always made anew."""

    is_separate, lines = True, None

    def __init__(self, side: Side) -> None:
        self._side = side
        self._outcomes: dict[bytes, PassResult] = {}

    def build(self, seed: int, disturbed: bool = False, fresh: bool = False) -> BuiltNetwork:
        return self._side.build(seed, disturbed, fresh)

    def perform(self, action: str, trial: PassRequest) -> PassResult:
        if trial.traced or trial.jitter:
            return self._side.perform(action, trial)
        key = hashlib.sha256(pickle.dumps((action, trial))).digest()
        if key not in self._outcomes:
            self._outcomes[key] = self._side.perform(action, trial)
        return self._outcomes[key]


def merge_ends(results: Mapping[str, Result]) -> Result:
    """The worst verdict. What does not hold for every end names its release."""

    def said(texts_of: Callable[[Result], Sequence[str]]) -> list[str]:
        found = [(release, text) for release, result in results.items() for text in texts_of(result) if text]
        everywhere = [text for _, text in found if all(text in texts_of(result) for result in results.values())]
        return list(dict.fromkeys(text if text in everywhere else f"on {end}: {text}" for end, text in found))

    differences: dict[tuple[object, ...], Difference] = {}
    for release, result in results.items():
        for found in result.differences:
            key = found.aspect, found.layer, found.old, found.new
            first = differences.get(key, found)
            differences[key] = first._replace(releases=(*first.releases, release))
    first, *others = results.values()
    reasons, remarks = said(lambda result: [result.reason]), said(lambda result: result.remarks)
    return first._replace(
        verdict=Verdict.DIFFERS if differences else Verdict.NOT_VERIFIED if reasons else Verdict.EQUIVALENT,
        reason="" if differences else "; ".join(reasons),
        differences=tuple(differences.values()),
        compared=tuple(aspect for aspect in first.compared if all(aspect in other.compared for other in others)),
        remarks=tuple(remarks + reasons * bool(differences)),
    )
