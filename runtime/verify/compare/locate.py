"""Finding the first difference between two traced passes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..probe.messages import LayerCall, Leaf, SourceLine, TracedStatement
from .tolerances import error, extent, form_mismatch, tolerance


class Divergence(NamedTuple):
    layer: str
    old: SourceLine | None
    new: SourceLine | None
    account: str


def layer_name(path: str) -> str:
    return f"layer {path}" if path else "the network's own code"


def locate(old_calls: Sequence[LayerCall], new_calls: Sequence[LayerCall], floor: float) -> Divergence | None:
    """The first layer that is given the same and returns something else. Errors under `floor` count as rounding."""
    old, new = ({call.key: call for call in calls} for calls in (old_calls, new_calls))
    shared = [key for key in old if key in new]
    differing = {key for key in shared if _gap(old[key].outputs, new[key].outputs, floor)}

    def callers(key: tuple[str, int]) -> list[tuple[str, int]]:
        chain, caller = [], old[key].caller
        while caller in old:
            if caller in new:
                chain.append(caller)
            caller = old[caller].caller
        return chain

    # A layer whose change its caller makes up for is no cause.
    first = next((key for key in shared if key in differing and differing.issuperset(callers(key))), None)
    if first is None:
        return None
    culprit = first
    for caller in callers(first):
        given = min(len(old[culprit].inputs), len(new[culprit].inputs))
        if not _gap(old[culprit].inputs[:given], new[culprit].inputs[:given], floor):
            break
        culprit = caller
    if culprit != first:  # a layer that returns the same may still have changed a tensor that its caller goes on to use
        for key in shared[: shared.index(first)]:
            if culprit in callers(key) and (gap := _overwriting(old[key], new[key], floor)):
                account = f"{_first_in(old[key])}: its input after the call {gap}"
                return Divergence(key[0], _place(old[key]), _place(new[key]), account)
    before, after = old[culprit], new[culprit]
    account = _first_in(before)
    if statements := _first_statements(before.steps, after.steps, floor):
        a, b = statements
        what = f"the result of {b.name}" if b.name.endswith("()") else f"`{b.name}`"
        account += f": {what} {_gap(a.values, b.values, floor)}"
        sites = a.site, b.site
    else:
        account += f": its output {_gap(before.outputs, after.outputs, floor)}"
        sites = _place(before), _place(after)
    if culprit != first:
        account += f"; the next layer, {first[0]}, gets that as its input"
    return Divergence(culprit[0], *sites, account)


def _first_in(call: LayerCall) -> str:
    return f"the first difference is in {layer_name(call.key[0])} ({call.kind})"


def _overwriting(old: LayerCall, new: LayerCall, floor: float) -> str | None:
    """How the inputs differ after the call, if they were the same before it."""
    if _gap(old.inputs, new.inputs, floor):
        return None
    return _gap(old.overwritten or old.inputs, new.overwritten or new.inputs, floor)


def _place(call: LayerCall) -> SourceLine | None:
    return call.returned_at or call.made_at or call.called_at


def _gap(old: Sequence[Leaf], new: Sequence[Leaf], floor: float) -> str | None:
    """How the tensors differ, if they do, whatever holds them."""
    if len(old) != len(new):
        return f"has {len(new)} tensors in place of {len(old)}"
    for a, b in zip(old, new):
        if mismatch := form_mismatch([a._replace(label="")], [b._replace(label="")], ""):
            return mismatch.removeprefix("the ").lstrip()
        if error(a, b) > tolerance(a, floor):
            return f"differs {extent(a, b)}"
    return None


def _first_statements(
    old: Sequence[TracedStatement], new: Sequence[TracedStatement], floor: float
) -> tuple[TracedStatement, TracedStatement] | None:
    """The first new statement to give a variable a value that the old code never gave it, and its old counterpart."""
    waiting: dict[str, list[TracedStatement]] = {}
    for step in old:
        waiting.setdefault(step.name, []).append(step)
    matched: dict[str, TracedStatement] = {}
    for step in new:
        candidates = waiting.get(step.name)
        if not candidates or (step.name in matched and not _gap(matched[step.name].values, step.values, floor)):
            continue
        match = next((index for index, a in enumerate(candidates) if not _gap(a.values, step.values, floor)), None)
        if match is None:
            return candidates[0], step
        matched[step.name] = candidates[match]
        del candidates[: match + 1]
    return None
