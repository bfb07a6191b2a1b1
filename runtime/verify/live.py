"""Comparing two networks that already exist, in this process, on whichever MindSpore is imported."""

from __future__ import annotations

import sys
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from typing import Any

from ...releases import V2_0, ReleaseRange
from .compare.baseline import establish
from .compare.comparison import Comparison
from .compare.inputs import Input
from .discover.constants import live_numbers
from .plan import CheckPlan
from .probe.failures import explain
from .probe.hooks import UserCode
from .probe.messages import BuiltNetwork, PassRequest, PassResult
from .probe.runner import Instruments, NetworkRunner
from .results import Result, Verdict
from .sides import SideError


class _LiveSide:
    is_separate, lines = False, None

    def __init__(self, side: str, runner: NetworkRunner, user: UserCode, undo: ExitStack) -> None:
        self._side, self.runner, self._user = side, runner, user
        self._blueprint, self._weights = runner.blueprint(), runner.weights.save()
        self._modes = [(layer, layer.training) for _, layer in runner.layers]
        undo.callback(self._put_back)

    def build(self, seed: int, disturbed: bool = False, fresh: bool = False) -> BuiltNetwork:
        return self._blueprint

    def perform(self, action: str, trial: PassRequest) -> PassResult:
        self._put_back()  # the other side may share some of its layers
        try:
            return getattr(self.runner, action)(trial)
        except Exception as error:
            raise SideError(self._side, explain(error, self._user, self.runner.fault)) from error

    def _put_back(self) -> None:
        self.runner.weights.restore(self._weights)
        self.runner.weights.forget_fillings()
        _set_modes(self._modes)


def _set_modes(modes: Sequence[tuple[Any, bool]]) -> None:
    for layer, training in modes:  # from the outside in, as setting a mode reaches inwards
        if layer.training != training:
            layer.set_train(training)


def _level_modes(old: Any, new: Any, undo: ExitStack) -> None:
    """The caller may have switched one of them to training as a whole, which says nothing about its code."""
    if old.training != new.training:
        trained = old if old.training else new
        undo.callback(_set_modes, [(layer, layer.training) for _, layer in trained.cells_and_names()])
        trained.set_train(False)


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
        if (mode := ms.context.get_context("mode")) != ms.context.PYNATIVE_MODE:
            undo.callback(ms.context.set_context, mode=mode)
            ms.context.set_context(mode=ms.context.PYNATIVE_MODE)
        if isinstance(old, ms.nn.Cell) and isinstance(new, ms.nn.Cell):
            _level_modes(old, new, undo)
        instruments = Instruments.install(ms, user, undo)
        networks = {"old": old, "new": new}
        sides = [_LiveSide(side, NetworkRunner(net, instruments), user, undo) for side, net in networks.items()]
        try:
            baseline = establish(sides[0], sides[0].build(seed), inputs, seed, fill=not own_weights)
        except SideError as error:
            return Result(name, tuple(map(str, inputs)), Verdict.NOT_VERIFIED, reason=str(error))
        parts = [[layer for _, layer in side.runner.layers] or [net] for side, net in zip(sides, (old, new))]
        plan = CheckPlan(V2_0, ReleaseRange.of(V2_0), skip=skip)
        return Comparison(sides[0], sides[1], baseline, plan, live_numbers(*parts)).run(name)
