"""Comparing the parameters of two networks: what they are, and where they start."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from ..probe.messages import BuiltNetwork, ParameterInfo
from ..results import Difference
from .distributions import ENOUGH, describe_start, is_drawn, same_start

_MOST_BUILDS = 32
_MOST_REBUILT_WEIGHTS = 20_000_000
_MOST_REBUILT_PARAMETERS = 1500
_STATISTIC = re.compile(r"moving|running")
_OF_A_LAYER = re.compile(r"gamma|beta|mean|var|bias|weight|scale")


def is_table(weight: ParameterInfo) -> bool:
    """Whether its values are part of what the network computes, as a mask's are, rather than a checkpoint's to set."""
    role = weight.name.rpartition(".")[2].lower()
    if weight.trainable or weight.layer_kind == "norm" or _STATISTIC.search(role):
        return False
    if weight.layer_kind in ("convolution", "dense", "recurrent") and is_drawn(weight.start):
        return False  # a frozen backbone
    # A hand-written frozen BatchNorm starts from zeros and ones, which would hide its mistakes.
    is_blank = weight.start.size > 1 and (not weight.start.any() or bool((weight.start == 1).all()))
    return not (is_blank and _OF_A_LAYER.search(role) and "mask" not in role)


def paired(old: BuiltNetwork, new: BuiltNetwork) -> dict[str, tuple[ParameterInfo, ParameterInfo]]:
    """The parameters that have one name and shape in both."""
    after = {weight.name: weight for weight in [*new.weights, *new.strays]}
    before = [weight for weight in [*old.weights, *old.strays] if weight.name in after]
    return {a.name: (a, after[a.name]) for a in before if a.shape == after[a.name].shape}


def starts_alike(old: ParameterInfo, new: ParameterInfo) -> bool:
    """Whether they hold the same values, but for rounding."""
    if old.start.tobytes() != new.start.tobytes():
        finite = np.abs(old.start[np.isfinite(old.start)].astype(np.complex128))
        slack = 1e-6 * float(np.median(finite)) if finite.size else 0
        if not np.allclose(old.start, new.start, rtol=1e-5, atol=slack, equal_nan=True):
            return False
    a, b = old.fingerprint, new.fingerprint
    return a is None or b is None or bool(np.allclose(a, b, rtol=0, atol=1e-5 * np.abs(a).max(), equal_nan=True))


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
    first, after = paired(old, new), {weight.name: weight for weight in new.weights}
    doubtful = [a for a in old.weights if not starts_alike(a, after[a.name])]
    draws = {a.name: ([a.start], [after[a.name].start]) for a in doubtful}
    fixed = set() if rebuild else {a.name for a in doubtful if is_table(a)}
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
                        if turn == 1 and starts_alike(weight, first[weight.name][side]):
                            fixed.add(weight.name)
            if turn == 1 and (fixed or not all(same_start(*pair) for pair in draws.values())):
                break
    changed = [a for a in doubtful if a.name in fixed or not same_start(*draws[a.name])]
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
