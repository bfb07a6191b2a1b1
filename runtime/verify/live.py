"""Comparing two networks that already exist, in this process, on whichever MindSpore is imported."""

from __future__ import annotations

import sys
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from typing import Any

from ...releases import V2_0
from .compare.baseline import establish
from .compare.comparison import Comparison
from .compare.inputs import Input
from .plan import CheckPlan
from .probe.failures import explain
from .probe.hooks import UserCode
from .probe.messages import BuiltNetwork, PassRequest, PassResult
from .probe.randomness import SharedRandomness
from .probe.runner import NetworkRunner
from .probe.values import to_array
from .results import Result, Verdict
from .sides import SideError


class _LiveSide:
    is_separate = False

    def __init__(self, side: str, subject: NetworkRunner, user: UserCode, undo: ExitStack) -> None:
        self._side, self._subject, self._user = side, subject, user
        self._blueprint = subject.blueprint()
        for slot in subject.slots.values():
            undo.callback(subject.assign, slot.parameter, to_array(slot.parameter).copy())
        for _, layer in reversed(subject.layers):  # undone from the outside in, as setting a mode reaches inwards
            undo.callback(layer.set_train, layer.training)

    def build(self, seed: int, disturbed: bool = False) -> BuiltNetwork:
        return self._blueprint

    def perform(self, action: str, trial: PassRequest) -> PassResult:
        self._subject.forget_weights()  # the other side may share some of them
        try:
            return getattr(self._subject, action)(trial)
        except Exception as error:
            raise SideError(self._side, explain(error, self._user, self._subject.fault)) from error


def compare_live(
    old: Any, new: Any, inputs: Sequence[Input], seed: int, skip: Collection[str], own_weights: bool
) -> Result:
    ms: Any = sys.modules.get("mindspore")
    if ms is None:
        raise ValueError("live networks need MindSpore to be imported: the real one, or the runtime under running_as()")
    if not (callable(old) and callable(new)) or isinstance(old, type) or isinstance(new, type):
        raise ValueError("give two built networks, two sources or two paths")
    name, user = getattr(old, "__name__", type(old).__name__), UserCode(None)
    with ExitStack() as undo:
        if (mode := ms.get_context("mode")) != ms.PYNATIVE_MODE:
            undo.callback(ms.set_context, mode=mode)
            ms.set_context(mode=ms.PYNATIVE_MODE)
        randomness = SharedRandomness(ms, user, undo, functions=ms.nn.Cell.__module__.startswith("msrewrite"))
        sides = [
            _LiveSide(side, NetworkRunner(ms, net, user, randomness), user, undo)
            for side, net in (("old", old), ("new", new))
        ]
        try:
            baseline = establish(sides[0], sides[0].build(seed), inputs, seed, fill=not own_weights)
        except SideError as error:
            return Result(name, tuple(map(str, inputs)), Verdict.NOT_VERIFIED, reason=str(error))
        return Comparison(sides[0], sides[1], baseline, CheckPlan(V2_0, V2_0, skip=skip)).run(name)
