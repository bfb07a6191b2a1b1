"""Comparing the parameters of two networks: what they are, and where they start."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ..probe.messages import BuiltNetwork, ParameterInfo
from ..results import Difference
from .distributions import ENOUGH, describe_start, same_start

_MOST_BUILDS = 32
_MOST_REBUILT_WEIGHTS = 20_000_000
_MOST_REBUILT_PARAMETERS = 1500


def compare_declarations(old: Sequence[ParameterInfo], new: Sequence[ParameterInfo]) -> Difference | None:
    """Names, shapes and dtypes: what a checkpoint needs to load, and an optimiser to train."""
    before, after = ({weight.name: weight for weight in weights} for weights in (old, new))
    gone, added = [w for w in old if w.name not in after], [w for w in new if w.name not in before]
    if gone or added:
        changes = [f"{word} {_names(found)}" for word, found in (("gone:", gone), ("new:", added)) if found]
        sites = [found[0].site if found else None for found in (gone, added)]
        return Difference("parameters", "; ".join(changes), (gone or added)[0].layer, sites[0], sites[1])
    for a in old:
        b = after[a.name]
        if _form(a) != _form(b):
            return Difference("parameters", f"{a.name} was {_form(a)}, and is {_form(b)}", a.layer, a.site, b.site)
    return None


def compare_starts(
    old: BuiltNetwork, new: BuiltNetwork, rebuild: Callable[[int], tuple[BuiltNetwork, BuiltNetwork]] | None
) -> Difference | None:
    """`rebuild(n)` builds both sides with an nth seed, which gives a small parameter enough draws to be judged."""
    after = {weight.name: weight for weight in new.weights}
    doubtful = [a for a in old.weights if a.start.tobytes() != after[a.name].start.tobytes()]
    draws = {a.name: ([a.start], [after[a.name].start]) for a in doubtful}
    if doubtful and rebuild:
        affordable = min(
            _MOST_REBUILT_WEIGHTS // max(1, sum(math.prod(weight.shape) for weight in old.weights)),
            _MOST_REBUILT_PARAMETERS // len(old.weights),
        )
        wanted = -(-ENOUGH // min(a.start.size for a in doubtful))
        for turn in range(1, max(2, min(wanted, affordable, _MOST_BUILDS))):
            for side, blueprint in enumerate(rebuild(turn)):
                for weight in blueprint.weights:
                    if weight.name in draws:
                        draws[weight.name][side].append(weight.start)
            if turn == 1 and not all(same_start(*pair) for pair in draws.values()):
                break
    changed = [a for a in doubtful if not same_start(*draws[a.name])]
    if not changed:
        return None
    a = changed[0]
    before, now = map(describe_start, draws[a.name])
    message = f"{a.name} started as {before}, and starts as {'other ' * (before == now)}{now}"
    if changed[1:]:
        message += f"; also changed: {_names(changed[1:])}"
    return Difference("initialisers", message, a.layer, a.site, after[a.name].site)


def _form(weight: ParameterInfo) -> str:
    return f"{weight.dtype}{list(weight.shape)}{'' if weight.trainable else ' (not trained)'}"


def _names(weights: Sequence[ParameterInfo]) -> str:
    more = f" and {len(weights) - 3} more" if weights[3:] else ""
    return ", ".join(weight.name for weight in weights[:3]) + more
