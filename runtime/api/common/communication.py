"""Collective communication, for a world of one device."""

from __future__ import annotations

from typing import Any

from ...core import NotImplementedInRuntime, export, primitive

_WORLD = "hccl_world_group"


@export("communication.GlobalComm")
class GlobalComm:
    WORLD_COMM_GROUP = _WORLD
    INITED = False


@export("ops.ReduceOp")
class ReduceOp:
    SUM, MAX, MIN, PROD = "sum", "max", "min", "prod"


@export("communication.get_rank", "communication.get_local_rank")
def get_rank(group: Any = _WORLD) -> int:
    return 0


@export("communication.get_group_size", "communication.get_local_rank_size")
def get_group_size(group: Any = _WORLD) -> int:
    return 1


@export("communication.create_group")
def create_group(group: str, rank_ids: list[int]) -> None:
    if list(rank_ids) != [0]:
        raise NotImplementedInRuntime("a group of several devices")


@export("communication.init", "communication.release")
def connect(backend_name: str | None = None) -> None:
    """There is no other device to reach."""


@primitive("AllReduce", "AllGather", "ReduceScatter", "Broadcast", "Reduce")
def exchange(x: Any, *, op: str = ReduceOp.SUM, root_rank: int = 0, dest_rank: int = 0, group: str = _WORLD) -> Any:
    return x
