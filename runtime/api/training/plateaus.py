"""The callbacks that act when a metric stops improving."""

from __future__ import annotations

import math
from typing import Any

from ...core import concrete, export
from ...core.arguments import typed, whole
from ...kernels.arrays import one_of
from ..common.parameter import Parameter
from ..ops.optimizer_steps import update
from .callbacks import Callback, Progress, RunContext, loss_of

_BETTER_WHEN_LESS = (
    "loss eval_loss mae mse perplexity hausdorff_distance mean_surface_distance root_mean_square_distance"
)


class _Watching(Callback):
    def __init__(self, monitor: str, min_delta: float, patience: int, verbose: bool, mode: str) -> None:
        self.monitor, self.min_delta = typed("monitor", monitor, str), abs(typed("min_delta", min_delta, float, int))
        self.patience, self.verbose = whole("patience", patience, least=0), typed("verbose", verbose, bool)
        self.mode = one_of("mode", mode, ("auto", "min", "max"))
        self._sign = -1 if mode == "min" or (mode == "auto" and monitor in _BETTER_WHEN_LESS.split()) else 1
        self.wait, self.best = 0, -self._sign * math.inf

    def on_train_begin(self, run_context: RunContext) -> None:
        self.wait, self.best = 0, -self._sign * math.inf

    def is_improvement(self, value: float, other: float) -> bool:
        return self._sign * (value - other) > self.min_delta

    def _get_monitor_value(self, cb_params: Progress) -> Any:
        """None where there is no value. MindSpore takes 0 for none too."""
        if self.monitor == "loss":
            return float(concrete(loss_of(cb_params)).mean()) or None
        return cb_params.get("eval_results", {}).get(self.monitor) or None


@export("EarlyStopping")
class EarlyStopping(_Watching):
    def __init__(
        self,
        monitor: str = "eval_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: bool = False,
        mode: str = "auto",
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__(monitor, min_delta, patience, verbose, mode)
        self.restore_best_weights, self.stopped_epoch = restore_best_weights, 0
        self._best_weights: list[tuple[Parameter, Any]] = []

    def on_train_begin(self, run_context: RunContext) -> None:
        super().on_train_begin(run_context)
        self.stopped_epoch, self._best_weights = 0, []

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        progress = run_context.original_args()
        if (value := self._get_monitor_value(progress)) is None:
            return
        improved = self.is_improvement(value, self.best)
        self.wait, self.best = (0, value) if improved else (self.wait + 1, self.best)
        if self.restore_best_weights and (improved or not self._best_weights):
            self._best_weights = [
                (weight, concrete(weight).copy()) for weight in progress.train_network.get_parameters()
            ]
        if self.wait >= self.patience:
            self.stopped_epoch = progress.cur_epoch_num
            run_context.request_stop()
            for weight, values in self._best_weights:
                update(weight, values)

    def on_train_end(self, run_context: RunContext) -> None:
        if self.stopped_epoch and self.verbose:
            print(f"Epoch {self.stopped_epoch:05}: early stopping")


@export("ReduceLROnPlateau")
class ReduceLROnPlateau(_Watching):
    def __init__(
        self,
        monitor: str = "eval_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: bool = False,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
    ) -> None:
        super().__init__(monitor, min_delta, patience, verbose, mode)
        if not 0 < typed("factor", factor, float) < 1:
            raise ValueError(f"'factor' must lie between 0 and 1, but got {factor}")
        self.factor, self.min_lr = factor, min_lr
        self.cooldown, self.cooldown_counter = whole("cooldown", cooldown, least=0), 0

    def on_train_begin(self, run_context: RunContext) -> None:
        super().on_train_begin(run_context)
        self.cooldown_counter = 0

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        progress = run_context.original_args()
        if not isinstance(rate := progress.optimizer.learning_rate, Parameter):
            raise ValueError("ReduceLROnPlateau needs an optimiser with one constant learning rate")
        if (value := self._get_monitor_value(progress)) is None:
            return
        if self.cooldown_counter:
            self.cooldown_counter, self.wait = self.cooldown_counter - 1, 0
        if self.is_improvement(value, self.best):
            self.best, self.wait = value, 0
        elif not self.cooldown_counter:
            self.wait += 1
            if self.wait >= self.patience:
                self.cooldown_counter, self.wait = self.cooldown, 0
                self._reduce(rate, progress.cur_epoch_num)

    def _reduce(self, rate: Parameter, epoch: int) -> None:
        if float(rate) > self.min_lr:
            update(rate, max(float(rate) * self.factor, self.min_lr))
            if self.verbose:
                print(f"Epoch {epoch:05}: the learning rate is now {rate * 1}")
