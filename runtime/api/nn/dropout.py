"""Dropout layers."""

from __future__ import annotations

from typing import Any

from ...core import V2_0, Tensor, array, at_least, dtypes, export, generator, ops, wrap
from ...core.arguments import typed
from ...kernels.arrays import require_rank
from ..ops.random import drop
from .cell import Cell


@export("nn.Dropout")
class Dropout(Cell):
    """`p`, new in 2.0, is the chance of dropping. It overrides `keep_prob`, but leaves that attribute as it is."""

    def __init__(self, keep_prob: float = 0.5, p: float | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__()
        kept = typed("keep_prob", keep_prob, float) if p is None else 1.0 - typed("p", p, float, int)
        if not 0 < kept <= 1:
            raise ValueError(f"the chance of keeping an element must be above 0 and at most 1, but is {kept}")
        if not at_least(V2_0):
            dtypes.to_numpy(dtype)
        self.keep_prob = keep_prob
        if at_least(V2_0):
            self.p = p
        self.dropout = ops.Dropout(kept)

    def construct(self, x: Tensor) -> Tensor:
        inactive = not self.training or self.keep_prob == 1 or vars(self).get("p") == 0
        return x if inactive else self.dropout(x)[0]

    def extend_repr(self) -> str:
        return f"keep_prob={self.keep_prob}" if vars(self).get("p") is None else f"p={self.p}"


class _ChannelDropout(Cell):
    _rank: int

    def __init__(self, p: float = 0.5) -> None:
        super().__init__()
        if not 0 <= typed("p", p, float) <= 1:
            raise ValueError(f"'p' must lie between 0 and 1, but got {p}")
        self.keep_prob = 1.0 - p

    def construct(self, x: Tensor) -> Tensor:
        if not self.training or self.keep_prob == 1:
            return x
        require_rank(self.cls_name, x, *((2, 3) if self._rank == 1 else (self._rank + 2,)))
        return wrap(drop(array(x), self.keep_prob, generator(), self._rank)[0])


for _rank in (1, 2, 3):
    export(f"nn.Dropout{_rank}d")(type(f"Dropout{_rank}d", (_ChannelDropout,), {"_rank": _rank}))
