"""Global settings. Every mode and device is accepted, and everything runs eagerly on one CPU."""

from __future__ import annotations

import logging
import random
from typing import Any

import numpy as np

from ....releases import surface
from ...core import V1_10, V2_0, V2_10, NotImplementedInRuntime, at_least, by_release, constant, export
from ...state import release, session

GRAPH_MODE, PYNATIVE_MODE = 0, 1
_DEFAULTS = {
    "device_target": "CPU",
    "device_id": 0,
    "max_call_depth": 1000,
    "save_graphs_path": ".",
    "reserve_class_name_in_scope": True,
    **dict.fromkeys(("enable_ge", "enable_graph_kernel", "save_graphs", "pynative_synchronize", "check_bprop"), False),
}
_PARALLEL_DEFAULTS = {
    "parallel_mode": "stand_alone",
    "device_num": 1,
    "global_rank": 0,
    "pipeline_stages": 1,
    "grad_accumulation_step": 1,
    "gradient_fp32_sync": True,
    **dict.fromkeys(("gradients_mean", "full_batch", "parameter_broadcast", "enable_parallel_optimizer"), False),
}

for _prefix in ("", "context."):
    constant(f"{_prefix}GRAPH_MODE", GRAPH_MODE)
    constant(f"{_prefix}PYNATIVE_MODE", PYNATIVE_MODE)


@export("ParallelMode")
class ParallelMode:
    STAND_ALONE = "stand_alone"
    DATA_PARALLEL = "data_parallel"
    HYBRID_PARALLEL = "hybrid_parallel"
    SEMI_AUTO_PARALLEL = "semi_auto_parallel"
    AUTO_PARALLEL = "auto_parallel"
    MODE_LIST = (STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL, SEMI_AUTO_PARALLEL, AUTO_PARALLEL)


def _check_key(key: str) -> None:
    signature = surface(release()).signature("mindspore.set_context")
    if key not in _DEFAULTS and signature and key not in signature.names:
        raise ValueError(f"the context has no setting called {key!r}")


def set_context(**settings: Any) -> None:
    for key in settings:
        _check_key(key)
        if key in ("precompile_only", "grad_for_scalar") and at_least(V2_10):
            raise ValueError(f"the setting {key!r} has been removed")
    if settings.get("mode", GRAPH_MODE) not in (GRAPH_MODE, PYNATIVE_MODE):
        raise ValueError(f"'mode' must be GRAPH_MODE or PYNATIVE_MODE, but got {settings['mode']!r}")
    if settings.get("device_target", "CPU") not in ("CPU", "GPU", "Ascend", "Davinci"):
        raise ValueError(f"'device_target' must be 'CPU', 'GPU' or 'Ascend', but got {settings['device_target']!r}")
    session().context.update(settings)


constant("set_context", set_context)  # an unknown keyword is a ValueError, so the usual binding does not apply


@export("context._get_mode")
def mode() -> int:
    return session().context.get("mode", by_release({V1_10: GRAPH_MODE, V2_0: PYNATIVE_MODE}))


@export("get_context")
def get_context(attr_key: str) -> Any:
    _check_key(attr_key)
    settings = {**_DEFAULTS, **session().context, "mode": mode()}
    if attr_key not in settings:
        raise NotImplementedInRuntime(f"the default of the context setting {attr_key!r}")
    return settings[attr_key]


@export("set_device")
def set_device(device_target: str, device_id: int | None = None) -> None:
    set_context(device_target=device_target, device_id=device_id or 0)


@export("set_auto_parallel_context")
def set_auto_parallel_context(**settings: Any) -> None:
    session().context.setdefault("parallel", {}).update(settings)


@export("get_auto_parallel_context")
def get_auto_parallel_context(attr_key: str) -> Any:
    settings = {**_PARALLEL_DEFAULTS, **session().context.get("parallel", {})}
    if attr_key not in settings:
        raise NotImplementedInRuntime(f"the default of the parallel setting {attr_key!r}")
    return settings[attr_key]


@export("reset_auto_parallel_context")
def reset_auto_parallel_context() -> None:
    session().context.pop("parallel", None)


for _name, _key in {
    "_get_parallel_mode": "parallel_mode",
    "_get_device_num": "device_num",
    "_get_global_rank": "global_rank",
    "_get_gradients_mean": "gradients_mean",
    "_get_full_batch": "full_batch",
    "_get_pipeline_stages": "pipeline_stages",
}.items():
    constant(f"parallel._utils.{_name}", lambda key=_key: get_auto_parallel_context(key))


@export("set_seed")
def set_seed(seed: int) -> None:
    if not isinstance(seed, int):
        raise TypeError(f"the seed must be an integer, but got {type(seed).__name__}")
    np.random.seed(seed)
    random.seed(seed)
    session().context.update(dataset_seed=seed, eager_draws=None)
    session().seed, session().generator = seed, None


export("get_seed")(lambda: session().seed)


@export("common.seed._get_graph_seed")
def operator_seeds(op_seed: int | None, kernel_name: str) -> tuple[int, int]:
    """Zeros, unless the operator has a seed of its own, make it draw from the shared stream."""
    return (session().seed or 0, op_seed) if op_seed else (0, 0)


_LOGGER = logging.getLogger("mindspore")
for _level in ("debug", "info", "warning", "error", "critical"):
    constant(f"log.{_level}", getattr(_LOGGER, _level))
