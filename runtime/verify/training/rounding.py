"""Telling a real difference from rounding and from chance, by running the old program against itself."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..compare.distributions import describe_start, same_start
from .gaps import Gap
from .lockstep import Lockstep

# A gap is real if it is this many times what disturbing the old program causes.
_MARGIN = 10
# If disturbing the old program moves a value, or half of all updates, by more than this, they show nothing.
_MOST_NOISE, _MOST_UPDATE_NOISE = 0.02, 0.2
# A weight that moves by more than the disturbance itself has been drawn anew.
_REDRAWN = 1e-4
_UPDATES = ("update", "state")


class Ruling(NamedTuple):
    real: Gap | None = None
    """The first gap that is no rounding."""
    undecided: Gap | None = None
    """The first gap before that in a value on which the old program does not agree with itself."""
    rounding: tuple[Gap, ...] = ()


def judge_gaps(gaps: Sequence[Gap], control: Lockstep, skip: Collection[str]) -> Ruling:
    """`gaps` are over their tolerances. `control` is run only as far as it takes."""
    undecided, rounding = None, []
    for gap in gaps:
        while control.pauses <= gap.pause and not control.is_done:
            control.advance()
        here = [other for other in control.gaps if (other.pause, other.aspect) == (gap.pause, gap.aspect)]
        twin = next((other for other in here if other.item == gap.item), None)
        if control.pauses <= gap.pause and control.has_parted:
            return Ruling(None, undecided or gap, tuple(rounding))  # the second run did not get this far
        if gap.aspect == "weights" and twin and twin.error > _REDRAWN:
            old, new = list(twin.samples), list(gap.samples[1:])
            if "initialisers" in skip or same_start(old, new):
                continue
            message = f"{gap.item} started from {describe_start(old)}, and starts from {describe_start(new)}"
            return Ruling(gap._replace(aspect="initialisers", message=message, error=float("inf")), undecided)
        noise, is_chaos = _noise(gap, twin, here, control)
        if gap.error > _MARGIN * noise:
            return Ruling(gap, undecided, tuple(rounding))
        if is_chaos:
            undecided = undecided or gap
        else:
            rounding.append(gap)
    return Ruling(None, undecided, tuple(rounding))


def _noise(gap: Gap, twin: Gap | None, here: Sequence[Gap], control: Lockstep) -> tuple[float, bool]:
    """The error that disturbing the old program causes in that value, and whether it is too large to judge by."""
    own = twin.error if twin else 0.0
    if gap.aspect not in _UPDATES:
        return own, own > _MOST_NOISE
    # A gradient that is 0 but for rounding may happen to be exactly 0 in one step.
    earlier = [other.error for other in control.gaps if (other.aspect, other.item) == (gap.aspect, gap.item)]
    updated = control.updated.get(gap.pause, 0) if gap.aspect == "update" else len(here)
    typical = float(np.median([other.error for other in here] + [0.0] * max(updated - len(here), not here)))
    return max(*earlier, typical, 0.0), typical > _MOST_UPDATE_NOISE
