"""Placing a real difference at the line that makes the transform, layer, optimiser or schedule concerned."""

from __future__ import annotations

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
    found = locate(old, new, floor)
    return _at(difference, found.account, found.old, found.new)._replace(layer=found.layer) if found else None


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
    # A port may split or merge stages, so the culprit follows the last stage whose rows the old pipeline also has.
    culprit, counterpart = 0, 0
    for index, stage in enumerate(new.stages):
        same = [n for n, other in enumerate(old.stages) if n >= counterpart - 1 and _agree(other, stage, column, floor)]
        if same:
            culprit, counterpart = index + 1, min(same[-1], max(same[0], counterpart)) + 1
    if culprit == len(new.stages) and counterpart == len(old.stages):
        return None
    before, after = old.stages[min(counterpart, len(old.stages) - 1)], new.stages[min(culprit, len(new.stages) - 1)]
    sites = _first_own_array(before, after) or before.site, _first_own_array(after, before) or after.site
    was = "" if before.name == after.name else f", which was {before.name}"
    return _at(difference, f"the rows first part in {after.name}{was}", *sites)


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
    known = {checksum for _, checksum in other.arrays}
    return next((site for site, checksum in stage.arrays if checksum not in known), None) if stage.is_users else None
