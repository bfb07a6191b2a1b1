"""The callback that saves checkpoints while a Model trains."""

from __future__ import annotations

import os
import re
import time
from typing import Any

from ...core import export
from ...core.arguments import typed, whole
from ...kernels.arrays import one_of
from ..common.checkpoints import save_checkpoint
from ..nn.cell import Cell
from .callbacks import Callback, Progress, RunContext, step_in_epoch

_COUNTERS = ("epoch_num", "step_num")


@export("CheckpointConfig")
class CheckpointConfig:
    def __init__(
        self,
        save_checkpoint_steps: int | None = 1,
        save_checkpoint_seconds: int | None = 0,
        keep_checkpoint_max: int | None = 5,
        integrated_save: bool = True,
        async_save: Any = False,
        saved_network: Any = None,
        append_info: list[Any] | None = None,
        crc_check: bool = False,
    ) -> None:
        """Steps go before seconds. With neither, nothing is saved. At least one file is kept."""
        steps = whole("save_checkpoint_steps", save_checkpoint_steps or 0, least=0)
        seconds = whole("save_checkpoint_seconds", save_checkpoint_seconds or 0, least=0)
        kept = whole("keep_checkpoint_max", keep_checkpoint_max or 0, least=0)
        if not (steps or seconds or kept):
            raise ValueError("'save_checkpoint_steps' and 'keep_checkpoint_max' cannot both be 0 or None")
        self.save_checkpoint_steps, self.keep_checkpoint_max = save_checkpoint_steps, kept or 1
        self.save_checkpoint_seconds = None if steps else save_checkpoint_seconds
        self.integrated_save, self.async_save, self.crc_check = integrated_save, async_save, crc_check
        self.saved_network = typed("saved_network", saved_network, Cell, type(None))
        self.keep_checkpoint_per_n_minutes, self.enc_key, self.enc_mode = None, None, "AES-GCM"
        items = [typed("an item", item, str, dict) for item in typed("append_info", append_info or [], list)]
        counters = {one_of("an item", item, _COUNTERS): 0 for item in items if isinstance(item, str)}
        others = {key: value for item in items if isinstance(item, dict) for key, value in item.items()}
        self.append_dict = {**counters, **others} or None

    def get_checkpoint_policy(self) -> dict[str, Any]:
        names = "save_checkpoint_steps save_checkpoint_seconds keep_checkpoint_max keep_checkpoint_per_n_minutes"
        return {name: getattr(self, name) for name in (*names.split(), "saved_network")}


def _unused_prefix(directory: str, prefix: str) -> str:
    """The files of an earlier run stay, and this one gets the next number."""
    matches = (re.fullmatch(rf"{re.escape(prefix)}(?:_(\d+))?-.*\.ckpt", name) for name in os.listdir(directory))
    last = max((int(match[1] or 0) for match in matches if match), default=None)
    return prefix if last is None else f"{prefix}_{last + 1}"


@export("ModelCheckpoint")
class ModelCheckpoint(Callback):
    def __init__(self, prefix: str = "CKP", directory: str | None = None, config: Any = None) -> None:
        if not isinstance(prefix, str) or "/" in prefix:
            raise ValueError(f"'prefix' must be a string without '/', but got {prefix!r}")
        self._directory = os.path.realpath(directory or os.curdir)
        os.makedirs(self._directory, exist_ok=True)
        self._prefix = _unused_prefix(self._directory, prefix)
        self._config = CheckpointConfig() if config is None else typed("config", config, CheckpointConfig)
        self._files: list[str] = []
        self._latest_ckpt_file_name, self._last_triggered_step, self._last_time = "", 0, time.time()

    @property
    def latest_ckpt_file_name(self) -> str:
        return self._latest_ckpt_file_name

    def step_end(self, run_context: RunContext) -> None:
        self._save_ckpt(run_context.original_args())

    def end(self, run_context: RunContext) -> None:
        self._save_ckpt(run_context.original_args(), True)

    def _check_save_ckpt(self, cb_params: Progress, force_to_save: bool) -> bool:
        steps, seconds = self._config.save_checkpoint_steps, self._config.save_checkpoint_seconds
        if steps:
            return force_to_save or cb_params.cur_step_num >= self._last_triggered_step + steps
        return bool(seconds) and (force_to_save or time.time() - self._last_time > seconds)

    def _save_ckpt(self, cb_params: Progress, force_to_save: bool = False) -> None:
        if cb_params.cur_step_num == self._last_triggered_step or not self._check_save_ckpt(cb_params, force_to_save):
            return
        config, name = self._config, f"{self._prefix}-{cb_params.cur_epoch_num}_{step_in_epoch(cb_params)}.ckpt"
        path, extras = os.path.join(self._directory, name), dict(config.append_dict or {})
        for counter in extras.keys() & _COUNTERS:
            extras[counter] = extras[counter] + cb_params[f"cur_{counter}"]
        network = cb_params.train_network if config.saved_network is None else config.saved_network
        os.makedirs(self._directory, exist_ok=True)
        save_checkpoint(network, path, append_dict=extras, crc_check=config.crc_check)
        self._files = [*(file for file in self._files if file != path and os.path.exists(file)), path]
        self._latest_ckpt_file_name, self._last_triggered_step = path, cb_params.cur_step_num
        self._last_time = time.time()
        if len(self._files) > config.keep_checkpoint_max:
            os.remove(self._files.pop(0))
