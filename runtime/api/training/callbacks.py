"""What a Model calls as it trains and evaluates."""

from __future__ import annotations

import contextlib
import math
import time
from typing import Any

from ....releases import V2_2
from ...core import Tensor, concrete, constant, export
from ...core.arguments import typed, whole
from ..ops.optimizer_steps import update

_MOMENTS = ("begin", "epoch_begin", "step_begin", "step_end", "epoch_end", "end")
_HOOKS = tuple(f"on_{mode}_{moment}" for mode in ("train", "eval") for moment in _MOMENTS)
_TIMES_THE_DATA = V2_2


class Progress(dict[str, Any]):
    """The state of a run, whose keys read as attributes."""

    __getattr__, __setattr__ = dict.__getitem__, dict.__setitem__  # type: ignore[assignment]


constant("train.callback._InternalCallbackParam", Progress)


@export("RunContext")
class RunContext:
    def __init__(self, original_args: dict[str, Any]) -> None:
        self._original_args, self._stop_requested = typed("original_args", original_args, dict), False

    def original_args(self) -> Any:
        return self._original_args

    def request_stop(self) -> None:
        self._stop_requested = True

    def get_stop_requested(self) -> bool:
        return self._stop_requested


@export("Callback")
class Callback:
    """`on_train_step_end` and `on_eval_step_end` call `step_end` unless they are overridden, and so on."""

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *err: object) -> None:
        return None


@export("train.callback._CallbackManager")
class CallbackManager(Callback):
    """Several callbacks as one."""

    def __init__(self, callbacks: Any) -> None:
        listed = callbacks if isinstance(callbacks, list) else [] if callbacks is None else [callbacks]
        self._callbacks = [typed("a callback", callback, Callback) for callback in listed]
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> CallbackManager:
        self._callbacks = [self._stack.enter_context(callback) or callback for callback in self._callbacks]
        return self

    def __exit__(self, *err: Any) -> Any:
        return self._stack.__exit__(*err)

    def _tell(self, hook: str, run_context: RunContext) -> None:
        for callback in self._callbacks:
            getattr(callback, hook)(run_context)


for _moment in _MOMENTS:
    setattr(Callback, _moment, lambda self, run_context: None)
    for _mode in ("train", "eval"):
        setattr(Callback, f"on_{_mode}_{_moment}", lambda self, context, name=_moment: getattr(self, name)(context))
for _hook in (*_MOMENTS, *_HOOKS):
    setattr(CallbackManager, _hook, lambda self, run_context, hook=_hook: self._tell(hook, run_context))


def loss_of(progress: Progress) -> Any:
    outputs = progress.net_outputs
    return outputs[0] if isinstance(outputs, (tuple, list)) and isinstance(outputs[0], Tensor) else outputs


def step_in_epoch(progress: Progress) -> int:
    return (progress.cur_step_num - 1) % progress.batch_num + 1


@export("LossMonitor")
class LossMonitor(Callback):
    def __init__(self, per_print_times: int = 1) -> None:
        self._per_print_times, self._last_print_time = whole("per_print_times", per_print_times, least=0), 0

    def step_end(self, run_context: RunContext) -> None:
        progress = run_context.original_args()
        loss, epoch = float(concrete(loss_of(progress)).mean()), progress.get("cur_epoch_num", 1)
        if isinstance(progress.net_outputs, (tuple, list)):  # MindSpore does not check these, nor take their mean
            loss = loss_of(progress)
        elif not math.isfinite(loss):
            raise ValueError(f"the loss is {loss} in epoch {epoch}, step {step_in_epoch(progress)}")
        if progress.cur_step_num <= self._last_print_time:  # another run has started
            self._last_print_time = 0
        if 0 < self._per_print_times <= progress.cur_step_num - self._last_print_time:
            self._last_print_time = progress.cur_step_num
            print(f"epoch: {epoch} step: {step_in_epoch(progress)}, loss is {loss}", flush=True)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        progress = run_context.original_args()
        if progress.get("metrics"):
            print(f"Eval result: epoch {progress.cur_epoch_num}, metrics: {progress.metrics}")


@export("TimeMonitor", before=_TIMES_THE_DATA)
class TimeMonitor(Callback):
    def __init__(self, data_size: int | None = None) -> None:
        self.data_size, self.epoch_time = data_size, time.time()

    def epoch_begin(self, run_context: RunContext) -> None:
        self.epoch_time = time.time()

    def _remark(self, steps: int) -> str:
        return ""

    def epoch_end(self, run_context: RunContext) -> None:
        progress, spent = run_context.original_args(), (time.time() - self.epoch_time) * 1000
        steps, mode = whole("data_size", progress.get("batch_num") or self.data_size), progress.get("mode", "").title()
        print(
            f"{mode} epoch time: {spent:5.3f} ms, per step time: {spent / steps:5.3f} ms{self._remark(steps)}",
            flush=True,
        )


@export("TimeMonitor", since=_TIMES_THE_DATA)
class DataTimeMonitor(TimeMonitor):
    """It has hooks for the steps of training, which hide a subclass's `step_begin` and `step_end`."""

    def __init__(self, data_size: int | None = None, data_time: bool = False) -> None:
        super().__init__(data_size)
        self.data_time, self.data_time_sum, self.data_time_start = typed("data_time", data_time, bool), 0.0, 0.0

    def epoch_begin(self, run_context: RunContext) -> None:
        super().epoch_begin(run_context)
        if self.data_time:
            self.data_time_sum, self.data_time_start = 0.0, time.time()

    def on_train_step_begin(self, run_context: RunContext) -> None:
        if self.data_time:
            self.data_time_sum += time.time() - self.data_time_start

    def on_train_step_end(self, run_context: RunContext) -> None:
        if self.data_time:
            self.data_time_start = time.time()

    def _remark(self, steps: int) -> str:
        return f" (data time: {self.data_time_sum * 1000 / steps:5.3f} ms)" if self.data_time else ""


DataTimeMonitor.__name__ = "TimeMonitor"


@export("LearningRateScheduler")
class LearningRateScheduler(Callback):
    def __init__(self, learning_rate_function: Any) -> None:
        self.learning_rate_function = learning_rate_function

    def step_end(self, run_context: RunContext) -> None:
        progress = run_context.original_args()
        rate = progress.optimizer.learning_rate
        update(rate, self.learning_rate_function(float(str(concrete(rate))), progress.cur_step_num))


@export("History")
class History(Callback):
    def __init__(self) -> None:
        self.history: dict[str, list[Any]] = {}
        self.epoch: Any = None

    def begin(self, run_context: RunContext) -> None:
        self.epoch = {"epoch": []}

    def epoch_end(self, run_context: RunContext) -> None:
        progress = run_context.original_args()
        self.epoch["epoch"].append(progress.get("cur_epoch_num", 1))
        for name, value in {"net_output": concrete(loss_of(progress)).mean(), **progress.get("metrics", {})}.items():
            self.history.setdefault(name, []).append(value)


@export("LambdaCallback")
class LambdaCallback(Callback):
    def __init__(self, **hooks: Any) -> None:
        vars(self).update({name: hook for name, hook in hooks.items() if hook})
