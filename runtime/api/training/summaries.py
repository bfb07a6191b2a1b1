"""Writing summary files. They hold values, but not the compiled graph or the lineage of a run."""

from __future__ import annotations

import os
import platform
import re
import time
from collections.abc import Callable
from typing import Any

from ...core import V2_0, NotImplementedInRuntime, Tensor, at_least, concrete, export
from ...core.arguments import typed, whole
from ...formats import event_format
from ...kernels.arrays import one_of
from ...state import session
from .callbacks import Callback, RunContext, loss_of

_COLLECTED = ("metric", "graph", "train_lineage", "eval_lineage", "input_data", "dataset_graph", "landscape")
_TENSOR_RECORDS = 20
_HISTOGRAMS = 5


def _is_image(value: Any) -> bool:
    return isinstance(value, Tensor) and value.ndim == 4 and value.shape[1] in (1, 3)


@export("SummaryRecord")
class SummaryRecord:
    def __init__(
        self,
        log_dir: str,
        file_prefix: str = "events",
        file_suffix: str = "_MS",
        num_process: int = 32,
        network: Any = None,
        raise_exception: bool = False,
    ) -> None:
        """One process writes, however many are allowed, and a fault in doing so is always raised."""
        whole("num_process", num_process)
        folder, stamp = os.path.realpath(typed("log_dir", log_dir, str)), f"{int(time.time())}.0.{platform.node()}"
        name = typed("file_prefix", file_prefix, str) + f".out.events.summary.{stamp}" + file_suffix
        os.makedirs(folder, exist_ok=True)
        self.log_dir, self.network = os.path.join(folder, name), network
        self._mode, self._closed, self._entries = "train", False, []
        with open(self.log_dir, "ab") as file:
            file.write(event_format.opening())
        session().summaries = {}

    def __enter__(self) -> SummaryRecord:
        if self._closed:
            raise ValueError("this SummaryRecord is closed")
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def set_mode(self, mode: str) -> None:
        self._mode = one_of("mode", mode, ("train", "eval"))

    def add_value(self, plugin: str, name: str, value: Any) -> None:
        if plugin.endswith(("graph", "lineage", "lineage_data", "landscape")):
            raise NotImplementedInRuntime(f"a summary of the kind {plugin!r}")
        one_of("plugin", plugin, event_format.KINDS)
        if not (name and isinstance(name, str)):
            raise ValueError(f"the name of a summary must be a string that is not empty, but got {name!r}")
        typed("value", value, Tensor)
        if (plugin == "scalar" and value.size != 1) or (plugin == "image" and not _is_image(value)):
            raise ValueError(f"a Tensor of shape {value.shape} is no {plugin}")
        self._entries.append((plugin, name, concrete(value).copy()))

    def record(self, step: int, train_network: Any = None, plugin_filter: Callable[[str], bool] | None = None) -> bool:
        typed("step", step, int)
        if self._closed:
            return False
        if self._mode == "train":
            left, session().summaries = session().summaries or {}, {}
            for (plugin, name), value in left.items():
                self.add_value(plugin, name, value)
        kinds = list(dict.fromkeys(kind for kind, _, _ in self._entries if not plugin_filter or plugin_filter(kind)))
        chosen, self._entries = [entry for kind in kinds for entry in self._entries if entry[0] == kind], []
        with open(self.log_dir, "ab") as file:
            file.write(event_format.event(step, chosen) if chosen else b"")
        return True

    def flush(self) -> None:
        """Each record is on disk already."""

    def close(self) -> None:
        self._closed, session().summaries = True, None


@export("SummaryCollector")
class SummaryCollector(Callback):
    def __init__(
        self,
        summary_dir: str,
        collect_freq: int = 10,
        num_process: int = 32,
        collect_specified_data: dict[str, Any] | None = None,
        keep_default_action: bool = True,
        collect_tensor_freq: int | None = None,
    ) -> None:
        whole("num_process", num_process)
        self._folder, self._every = typed("summary_dir", summary_dir, str), whole("collect_freq", collect_freq)
        self._tensors_every = None if collect_tensor_freq is None else whole("collect_tensor_freq", collect_tensor_freq)
        asked = typed("collect_specified_data", collect_specified_data, dict, type(None)) or {}
        for key in asked:
            one_of("what to collect", key, ["histogram_regular", *(f"collect_{name}" for name in _COLLECTED)])
        if asked.get("collect_landscape"):
            raise NotImplementedInRuntime("collecting a loss landscape")
        usual = {"collect_metric": True, "collect_input_data": True, "histogram_regular": None}
        keeps = typed("keep_default_action", keep_default_action, bool)
        self._wanted, self._first = {**usual, **asked} if keeps else asked, True

    def __enter__(self) -> SummaryCollector:
        self._record, self._first = SummaryRecord(self._folder), True
        return self

    def __exit__(self, *error: object) -> None:
        self._record.close()

    def begin(self, run_context: RunContext) -> None:
        self._record.set_mode(run_context.original_args().mode)

    def step_end(self, run_context: RunContext) -> None:
        if run_context.original_args().mode == "train":
            self._record_if_due(run_context.original_args())

    def epoch_end(self, run_context: RunContext) -> None:
        """From 2.0 on, the last step of an epoch is recorded a second time."""
        if at_least(V2_0):
            self.step_end(run_context)

    def _record_if_due(self, progress: Any) -> None:
        sunk = progress.dataset_sink_mode
        now, total = (progress.cur_epoch_num, 1) if sunk else (progress.cur_step_num, progress.batch_num)
        total *= progress.epoch_num
        spread = total // (_TENSOR_RECORDS - 1) if total > _TENSOR_RECORDS * self._every else self._every
        tensors, others = (self._first or now % every == 0 for every in (self._tensors_every or spread, self._every))
        self._first = False
        if tensors or others:
            self._collect(progress)
            self._record.record(progress.cur_step_num, None, lambda kind: tensors if kind == "tensor" else others)

    def _collect(self, progress: Any) -> None:
        data, loss = progress.train_dataset_element[0], loss_of(progress)
        if self._wanted.get("collect_input_data") and _is_image(data) and not progress.dataset_sink_mode:
            self._record.add_value("image", "input_data/auto", data)
        if self._wanted.get("collect_metric") and isinstance(loss, Tensor):
            self._record.add_value("scalar", "loss/auto", loss.mean())
        optimizer = progress.optimizer or getattr(progress.train_network, "optimizer", None)
        if "histogram_regular" in self._wanted and optimizer is not None:
            pattern, weights = self._wanted["histogram_regular"], optimizer.parameters
            chosen = weights[:_HISTOGRAMS] if pattern is None else [w for w in weights if re.match(pattern, w.name)]
            for weight in chosen:
                self._record.add_value("histogram", f"{weight.name}/auto", weight)
