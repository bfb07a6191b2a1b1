"""Parameter servers and sharding. They decide where weights are kept and used, and here that is one place."""

from __future__ import annotations

import os
from typing import Any

from ...core import V2_0, V2_7, NotImplementedInRuntime, at_least, constant, export
from ...core.arguments import typed
from ...core.registry import Namespace, member
from ...kernels.arrays import one_of
from ...state import session
from .compilation import jit
from .context import PYNATIVE_MODE, get_auto_parallel_context, mode


def _server_defaults() -> dict[str, Any]:
    shared = {"server_mode": "", "ms_role": "MS_NOT_PS", "enable_ps": False, "worker_num": 0, "server_num": 0}
    shared.update(scheduler_ip="127.0.0.1", scheduler_port=6667, enable_ssl=False, config_file_path="")
    earlier = {"scheduler_ip": "0.0.0.0", "client_password": "", "server_password": "", "scheduler_manage_port": 11202}
    return shared if at_least(V2_7) else {**shared, **earlier}


@export("set_ps_context")
def set_ps_context(**settings: Any) -> None:
    defaults = _server_defaults()
    for key, value in settings.items():
        typed(key, value, type(defaults[one_of("the setting", key, defaults)]))
    if settings.get("enable_ps") and os.environ.get("MS_ROLE"):
        raise NotImplementedInRuntime("a role in a cluster of parameter servers")
    session().context.setdefault("servers", {}).update(settings)


@export("get_ps_context")
def get_ps_context(attr_key: str) -> Any:
    settings = {**_server_defaults(), **session().context.get("servers", {})}
    return settings[one_of("attr_key", attr_key, settings)]


@export("reset_ps_context")
def reset_ps_context() -> None:
    session().context.get("servers", {}).pop("enable_ps", None)


def _serve(parameter: Any, init_in_server: bool = False) -> None:
    raise RuntimeError("set_param_ps needs parameter server mode, and a role in MS_ROLE")


def _federate(
    parameter: Any, push_to_server: bool = False, pull_from_server: bool = False, requires_aggr: bool = True
) -> None:
    parameter.push_weight_to_server |= push_to_server
    parameter.pull_weight_from_server |= pull_from_server
    parameter.requires_aggr &= requires_aggr


def _serve_all(cell: Any, recurse: bool = True, init_in_server: bool = False) -> None:
    for parameter in cell.trainable_params(recurse):
        _serve(parameter, init_in_server)


def _federate_all(cell: Any, *args: bool, **kwargs: bool) -> None:
    for parameter in cell.get_parameters():
        _federate(parameter, *args, **kwargs)


constant("Tensor.set_param_ps", _serve)  # the members of a Parameter are looked up with those of Tensor
constant("Tensor.set_param_fl", _federate)
constant("nn.Cell.set_param_ps", _serve_all)
constant("nn.Cell.set_param_fl", _federate_all)
constant("nn.Cell.set_auto_parallel", lambda cell: None)  # on one device there is nothing to spread


@export("shard", since=V2_0)
@export("ops.shard")
def shard(
    fn: Any,
    in_strategy: Any,
    out_strategy: Any = None,
    parameter_plan: Any = None,
    device: str = "Ascend",
    level: int = 0,
) -> Any:
    """`fn`, compiled. However its inputs are cut up, the result is the same."""
    if not at_least(V2_0):
        typed("fn", fn, Namespace("nn").Cell)
    if not at_least(V2_7) and (mode(), get_auto_parallel_context("parallel_mode")) != (PYNATIVE_MODE, "auto_parallel"):
        raise AssertionError("shard needs PyNative mode and the parallel mode 'auto_parallel'")
    typed("in_strategy", in_strategy, tuple, list if at_least(V2_7) else tuple)
    typed("out_strategy", out_strategy, tuple, type(None) if at_least(V2_0) else tuple)
    typed("parameter_plan", parameter_plan, dict, type(None))
    return jit(fn)


class _ParallelContext:
    """The object behind the parallel settings, which programs ask directly."""

    def get_device_num_is_set(self) -> bool:
        return "device_num" in session().context.get("parallel", {})

    def get_parallel_mode(self) -> str:
        return get_auto_parallel_context("parallel_mode")

    def get_pipeline_stages(self) -> int:
        return get_auto_parallel_context("pipeline_stages")

    def set_all_reduce_fusion_split_indices(self, indices: list[int], group: str = "") -> None:
        """How gradients are bundled on their way does not change them."""

    def __getattr__(self, name: str) -> Any:
        return member("parallel._auto_parallel_context._AutoParallelContext", name)


export("parallel._auto_parallel_context.auto_parallel_context")(lambda: _ParallelContext())
