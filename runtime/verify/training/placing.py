"""Placing a real difference at the line that makes the transform, layer, optimiser or schedule concerned."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ..compare.locate import locate
from ..compare.tolerances import GRADIENT_TOLERANCE, KERNEL_TOLERANCE, error, gradient_errors, tolerance
from ..probe.messages import LayerCall, Leaf, SourceLine
from ..results import Difference
from .gaps import INFINITE, Gap
from .lockstep import Lockstep
from .recorder.events import BATCH, OptimiserCall, Stage, Trace

TRACED_ASPECTS = ("batch", "loss", "outputs", "update")
"""Those that a trace can place more exactly than the gap itself does."""
_EXACT_GRADIENT_TOLERANCE = 1e-5
_IMAGE_FLOOR = 0.1  # a grey level, on a dark pixel


def unplaced(gap: Gap) -> Difference:
    size = None if gap.error == INFINITE else gap.error
    return Difference(gap.aspect, gap.message, None, gap.old, gap.new, size, gap.step)


def place(gap: Gap, traced: Lockstep, same_kernels: bool) -> Difference:
    """`traced` is a run that recorded the round of `gap`."""
    difference = unplaced(gap)
    pairs = [(old.kind, old.trace, new.trace) for old, new in traced.traces if old.trace and new.trace]
    if gap.aspect == "batch":
        floor = 0 if same_kernels else _IMAGE_FLOOR
        found = (_in_pipeline(difference, gap.item, old, new, floor) for kind, old, new in pairs if kind == BATCH)
        return next(filter(None, found), difference)
    floor = 0 if same_kernels else KERNEL_TOLERANCE
    for _, old, new in pairs:
        if placed := _in_layers(difference, old.layers, new.layers, floor):
            return placed
        for before, after in zip(old.optimisers, new.optimisers) if gap.aspect == "update" else ():
            if placed := _in_update(difference, (before, after), (old, new), traced, same_kernels):
                return placed
    return difference


def _at(difference: Difference, account: str, old: SourceLine | None, new: SourceLine | None) -> Difference:
    message = f"{difference.message}; {account}"
    return difference._replace(message=message, old=old or difference.old, new=new or difference.new)


def _in_layers(
    difference: Difference, old: Sequence[LayerCall], new: Sequence[LayerCall], floor: float
) -> Difference | None:
    """A loss may hardly feel what moves the gradients, so outer calls whose results are merely close are peeled off."""
    while not (found := locate(old, new, floor)):
        keys, outputs = {call.key for call in old}, {call.key: call.outputs for call in new}
        outer = [call for call in old if call.caller not in keys and call.key in outputs]
        close = {call.key for call in outer if any(map(error, call.outputs, outputs[call.key]))}
        if not close:
            return None
        old, new = ([call for call in calls if call.key not in close] for calls in (old, new))
    return _at(difference, found.account, found.old, found.new)._replace(layer=found.layer)


def _in_step(difference: Difference, old: Trace, new: Trace, floor: float) -> Difference | None:
    """Within a training step that returns the same loss. Its effect on the weights is made to count as its output."""

    def marked(calls: Sequence[LayerCall], mark: int) -> list[LayerCall]:
        effect = Leaf("", "int64", (), np.array(mark))
        return [call if call.caller else call._replace(outputs=[effect]) for call in calls]

    found = locate(marked(old.layers, 0), marked(new.layers, 1), floor)
    is_found = found and (found.layer or ": its output" not in found.account)
    return _at(difference, found.account, found.old, found.new) if found and is_found else None


def _in_update(
    difference: Difference,
    calls: tuple[OptimiserCall, OptimiserCall],
    traces: tuple[Trace, Trace],
    traced: Lockstep,
    same_kernels: bool,
) -> Difference | None:
    old, new = calls
    limit, floor = (_EXACT_GRADIENT_TOLERANCE, 0) if same_kernels else (GRADIENT_TOLERANCE, KERNEL_TOLERANCE)
    if {leaf.label for leaf in old.gradients} != {leaf.label for leaf in new.gradients}:
        return _at(difference, f"the optimiser {new.kind} is given other parameters", old.site, new.site)
    if parted := _parted(old.gradients, new.gradients, limit):
        raw = [_first_gradients(trace, len(old.gradients)) for trace in traces]
        is_backward = not all(raw) or max(gradient_errors(*raw)) > limit
        if not is_backward or len(parted) == len(old.gradients):
            if placed := _in_step(difference, *traces, floor):
                return placed
        sites = [sites.get(parted[-1]) for sites in traced.meter.sites]
        return _at(difference, f"the gradients differ, from that of {parted[-1]} back to the input", *sites)
    if not _parted(old.updates, new.updates, limit):
        return _in_step(difference, *traces, floor)
    if old.rates and new.rates and error(old.rates, new.rates) > tolerance(old.rates):
        assert old.rates.data is not None and new.rates.data is not None
        at = int(np.argmax(old.rates.data != new.rates.data)) if old.rates.shape == new.rates.shape else 0
        account = f"the learning rate was {old.rates.data[at]:.6g}, and is {new.rates.data[at]:.6g}"
        return _at(difference, account, old.schedule_site or old.site, new.schedule_site or new.site)
    return _at(difference, f"the optimiser {new.kind} is given the same gradients", old.site, new.site)


def _parted(old: Sequence[Leaf], new: Sequence[Leaf], limit: float) -> list[str]:
    """The names of the parameters whose values differ, in the old order."""
    by_name = {leaf.label: leaf for leaf in new}
    errors = gradient_errors(old, [by_name[leaf.label] for leaf in old])
    return [leaf.label for leaf, size in zip(old, errors) if size > limit]


def _first_gradients(trace: Trace, count: int) -> list[Leaf]:
    """The gradients as a training step of the user's first has them, before it scales or clips them."""
    statements = (statement for call in trace.layers if not call.caller for statement in call.steps)
    return next((statement.values for statement in statements if len(statement.values) == count), [])


def _in_pipeline(difference: Difference, item: str, old: Trace, new: Trace, floor: float) -> Difference | None:
    if not (old.stages and new.stages):
        return None
    if old.columns != new.columns and (item.isdecimal() or set(old.columns) != set(new.columns)):
        return _at(difference, f"the columns were {old.columns}, and are {new.columns}", *_reordering(old, new))
    column = new.columns[int(item)] if item.isdecimal() else item
    if not (parted := _first_parted(old.stages, new.stages, column, floor)):
        return None
    before, after = parted
    sites = _first_own_array(before, after) or before.site, _first_own_array(after, before) or after.site
    was = "" if before.name == after.name else f", which was {before.name}"
    return _at(difference, f"the rows first differ in {after.name}{was}", *sites)


def _first_parted(old: list[Stage], new: list[Stage], column: str, floor: float) -> tuple[Stage, Stage] | None:
    """The stages from which `column` is never again the same. A port may split or merge the stages before them."""
    i = j = 0
    while i < len(old) and j < len(new):
        ahead = sorted(itertools.product(range(i, len(old)), range(j, len(new))), key=sum)
        if same := next(((m, n) for m, n in ahead if _agree(old[m], new[n], column, floor)), None):
            i, j = same[0] + 1, same[1] + 1
        elif old[i].name != new[j].name and 0 < j < len(new) - 1 and _agree(new[j - 1], new[j], column, floor):
            j += 1  # a stage that only one side has, and that leaves the column alone
        elif old[i].name != new[j].name and 0 < i < len(old) - 1 and _agree(old[i - 1], old[i], column, floor):
            i += 1
        else:
            break
    return None if (i, j) == (len(old), len(new)) else (old[min(i, len(old) - 1)], new[min(j, len(new) - 1)])


def _reordering(old: Trace, new: Trace) -> tuple[SourceLine | None, SourceLine | None]:
    """On each side, the stage from which the columns stay as they end."""

    def settled(trace: Trace) -> SourceLine | None:
        others = [index for index, stage in enumerate(trace.stages) if stage.order != trace.columns]
        return trace.stages[min(others[-1] + 1 if others else 0, len(trace.stages) - 1)].site

    return settled(old), settled(new)


def _agree(old: Stage, new: Stage, column: str, floor: float) -> bool:
    """Before a stage that makes `column`, all columns count."""
    names = [column] if column in old.columns and column in new.columns else list({*old.columns, *new.columns})
    rows = [(old.columns.get(name), new.columns.get(name)) for name in names]
    return all(
        before
        and after
        and all(
            a.dtype == b.dtype and a.shape == b.shape and error(a, b) <= tolerance(a, floor)
            for a, b in zip(before, after)
        )
        for before, after in rows
    )


def _first_own_array(stage: Stage, other: Stage) -> SourceLine | None:
    """In a stage of the user's own, the first expression to give an array that the other side never has."""
    if not (stage.is_users and other.is_users):
        return None
    known = {checksum for _, checksum in other.arrays}
    return next((site for site, checksum in stage.arrays if checksum not in known), None)
