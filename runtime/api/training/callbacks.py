"""What a Model calls as it trains and evaluates."""

from __future__ import annotations

import math
import os
import time
from typing import Any

from ...core import Tensor, concrete, export
from ...core.arguments import typed, whole
from ..common.checkpoints import save_checkpoint

_MOMENTS = ("begin", "epoch_begin", "step_begin", "step_end", "epoch_end", "end")


class Progress(dict[str, Any]):
    """The state of a run, whose keys read as attributes."""

    __getattr__, __setattr__ = dict.__getitem__, dict.__setitem__  # type: ignore[assignment]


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


for _moment in _MOMENTS:
    setattr(Callback, _moment, lambda self, run_context: None)
    for _mode in ("train", "eval"):
        setattr(Callback, f"on_{_mode}_{_moment}", lambda self, context, name=_moment: getattr(self, name)(context))


def loss_of(progress: Progress) -> Any:
    outputs = progress.net_outputs
    return outputs[0] if isinstance(outputs, (tuple, list)) and isinstance(outputs[0], Tensor) else outputs


def _step_in_epoch(progress: Progress) -> int:
    return (progress.cur_step_num - 1) % progress.batch_num + 1


@export("LossMonitor")
class LossMonitor(Callback):
    def __init__(self, per_print_times: int = 1) -> None:
        self._every, self._printed = whole("per_print_times", per_print_times, least=0), 0

    def step_end(self, run_context: RunContext) -> None:
        progress = run_context.original_args()
        loss, epoch = float(concrete(loss_of(progress)).mean()), progress.get("cur_epoch_num", 1)
        if not math.isfinite(loss):
            raise ValueError(f"the loss is {loss} in epoch {epoch}, step {_step_in_epoch(progress)}")
        if progress.cur_step_num <= self._printed:  # another run has started
            self._printed = 0
        if 0 < self._every <= progress.cur_step_num - self._printed:
            self._printed = progress.cur_step_num
            print(f"epoch: {epoch} step: {_step_in_epoch(progress)}, loss is {loss}", flush=True)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        progress = run_context.original_args()
        if progress.get("metrics"):
            print(f"Eval result: epoch {progress.cur_epoch_num}, metrics: {progress.metrics}")


@export("TimeMonitor")
class TimeMonitor(Callback):
    def __init__(self, data_size: int | None = None) -> None:
        self.data_size, self.epoch_time = data_size, time.time()

    def epoch_begin(self, run_context: RunContext) -> None:
        self.epoch_time = time.time()

    def epoch_end(self, run_context: RunContext) -> None:
        progress, spent = run_context.original_args(), (time.time() - self.epoch_time) * 1000
        each = spent / whole("data_size", progress.get("batch_num") or self.data_size)
        print(f"{progress.mode.title()} epoch time: {spent:5.3f} ms, per step time: {each:5.3f} ms", flush=True)


@export("CheckpointConfig")
class CheckpointConfig:
    def __init__(
        self,
        save_checkpoint_steps: int | None = 1,
        keep_checkpoint_max: int | None = 5,
        integrated_save: bool = True,
        async_save: Any = False,
        saved_network: Any = None,
    ) -> None:
        """With 0 or None for the steps nothing is saved, and for the number to keep, one file is kept."""
        steps = whole("save_checkpoint_steps", save_checkpoint_steps or 0, least=0)
        kept = whole("keep_checkpoint_max", keep_checkpoint_max or 0, least=0)
        if not (steps or kept):
            raise ValueError("'save_checkpoint_steps' and 'keep_checkpoint_max' cannot both be 0 or None")
        self.save_checkpoint_steps, self.keep_checkpoint_max = save_checkpoint_steps, kept or 1
        self.integrated_save, self.async_save, self.saved_network = integrated_save, async_save, saved_network


@export("ModelCheckpoint")
class ModelCheckpoint(Callback):
    def __init__(self, prefix: str = "CKP", directory: str | None = None, config: Any = None) -> None:
        if not isinstance(prefix, str) or "/" in prefix:
            raise ValueError(f"'prefix' must be a string without '/', but got {prefix!r}")
        self._prefix, self._directory = prefix, os.path.realpath(directory or os.curdir)
        self._config = CheckpointConfig() if config is None else typed("config", config, CheckpointConfig)
        self._files: list[str] = []
        self._saved_step = 0
        os.makedirs(self._directory, exist_ok=True)

    @property
    def latest_ckpt_file_name(self) -> str:
        return self._files[-1] if self._files else ""

    def step_end(self, run_context: RunContext) -> None:
        progress, every = run_context.original_args(), self._config.save_checkpoint_steps
        if every and progress.cur_step_num >= self._saved_step + every:
            self._save(progress)

    def end(self, run_context: RunContext) -> None:
        if self._config.save_checkpoint_steps and run_context.original_args().cur_step_num != self._saved_step:
            self._save(run_context.original_args())

    def _save(self, progress: Progress) -> None:
        if not self._files:  # the files of an earlier run stay, and this one gets a number
            taken = {name.rpartition("-")[0] for name in os.listdir(self._directory) if name.endswith(".ckpt")}
            numbered = (self._prefix + f"_{n}" * bool(n) for n in range(len(taken) + 1))
            self._prefix = next(prefix for prefix in numbered if prefix not in taken)
        name = f"{self._prefix}-{progress.cur_epoch_num}_{_step_in_epoch(progress)}.ckpt"
        path, network = os.path.join(self._directory, name), self._config.saved_network
        save_checkpoint(progress.train_network if network is None else network, path)
        self._files = [*(file for file in self._files if file != path), path]
        self._saved_step = progress.cur_step_num
        if len(self._files) > self._config.keep_checkpoint_max:
            os.remove(self._files.pop(0))
