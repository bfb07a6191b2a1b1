"""`dataset.config`. Only the seed changes a result: the other settings are about threads, queues and memory."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

from ...core import constant, export
from ...core.arguments import typed, whole
from ...state import session

_UNSET_SEED = 5489
_DEFAULTS = {
    "num_parallel_workers": 8,
    "prefetch_size": 16,
    "monitor_sampling_interval": 1000,
    "callback_timeout": 60,
    "autotune_interval": 0,
    "multiprocessing_timeout_interval": 300,
    "multiprocessing_start_method": "fork",
    **dict.fromkeys(("enable_shared_mem", "enable_watchdog", "fast_recovery"), True),
    **dict.fromkeys(("numa_enable", "auto_num_workers", "auto_offload", "enable_autotune"), False),
}


def setting(name: str) -> Any:
    return session().context.get("dataset", {}).get(name, _DEFAULTS[name])


def _register(name: str, default: Any) -> None:
    def change(value: Any, json_filepath_prefix: str | None = None) -> None:
        if type(typed(name, value, type(default))) is int:
            whole(name, value, least=min(default, 1))
        session().context.setdefault("dataset", {})[name] = value

    export(f"dataset.config.set_{name}")(change)
    constant(f"dataset.config.get_{name}", lambda: setting(name))


for _name, _default in _DEFAULTS.items():
    _register(_name, _default)


def seed() -> int | None:
    return session().context.get("dataset_seed", session().seed)


@export("dataset.config.set_seed")
def set_seed(seed: int) -> None:
    if whole("seed", seed, least=0) >= 1 << 32:
        raise ValueError(f"'seed' must fit in 32 bits, but got {seed}")
    random.seed(seed)
    np.random.seed(seed)
    session().context.update(dataset_seed=seed, eager_draws=None)


@export("dataset.config.get_seed")
def get_seed() -> int:
    return _UNSET_SEED if (found := seed()) is None else found
