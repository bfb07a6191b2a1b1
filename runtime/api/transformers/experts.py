"""A mixture of experts: each token goes to the feed-forward networks that a router chooses for it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import V2_0, Tensor, array, at_least, dtypes, wrap
from ...core.arguments import typed, whole
from ...kernels import activations, linalg
from ...kernels.arrays import Array, anp, cast, plain
from ..nn.cell import Cell
from ..nn.dense import Dense
from .blocks import FeedForward, block

_GUARD = 1e-9


@block
class MoEConfig:
    def __init__(self, **settings: Any) -> None:
        vars(self).update(settings)
        experts = whole("expert_num", settings["expert_num"])
        if whole("num_experts_chosen", settings["num_experts_chosen"]) > experts:
            raise ValueError(f"'num_experts_chosen' must be at most 'expert_num', {experts}")
        if settings["expert_group_size"] is not None:
            whole("expert_group_size", settings["expert_group_size"])
        capacity, loss = (typed(name, settings[name], float) for name in ("capacity_factor", "aux_loss_factor"))
        if not 0 < loss < 1 <= capacity:
            raise ValueError("'capacity_factor' must be at least 1, and 'aux_loss_factor' between 0 and 1")


class Router(Cell):
    def __init__(self, hidden_size: int, config: Any) -> None:
        super().__init__()
        self._config = config
        self.dense = Dense(hidden_size, config.expert_num, has_bias=False)

    def construct(self, tokens: Tensor) -> tuple[Array, Array]:
        """The weight of each token at each place in each expert's queue, and a loss that favours even queues."""
        experts, choices = self._config.expert_num, self._config.num_experts_chosen
        places = np.arange(math.ceil(choices * len(tokens) * self._config.capacity_factor / experts))
        chances = activations.softmax(array(self.dense(tokens.astype(dtypes.float32))))
        admitted, weights, imbalance = np.zeros(chances.shape, np.float32), np.float32(0), np.float32(0)
        for _ in range(choices):
            chances = chances * (1 - admitted)
            chosen = np.eye(experts, dtype=np.float32)[plain(chances).argmax(1)]
            shares = chances / (anp.sum(chances, 1, keepdims=True) + _GUARD)
            imbalance = imbalance + experts * anp.sum(chosen.mean(0) * anp.mean(shares, 0))
            ahead = chosen.cumsum(0) - chosen + admitted.sum(0)
            seats = chosen[..., None] * (ahead[..., None] == places)  # none for a token that finds the queue full
            admitted, weights = admitted + seats.sum(-1), weights + chances[..., None] * seats
        if choices > 1 or not at_least(V2_0):
            weights = weights / (anp.sum(weights, (1, 2), keepdims=True) + _GUARD)
        return anp.reshape(weights, (len(tokens), -1)), imbalance


class MoE(Cell):
    def __init__(self, config: Any, hidden_size: int, *settings: Any, param_init_type: Any) -> None:
        super().__init__()
        self.aux_loss_factor = config.aux_loss_factor
        self.ffn = FeedForward(hidden_size, *settings, config.expert_num, param_init_type=param_init_type)
        self.router = Router(hidden_size, config)

    def construct(self, x: Tensor) -> tuple[Tensor, Tensor]:
        tokens = x.reshape(-1, x.shape[-1])
        weights, imbalance = self.router(tokens)
        queues = linalg.matmul((plain(weights).T != 0).astype(array(x).dtype), array(tokens))
        answers = array(self.ffn(wrap(queues)))
        output = anp.reshape(linalg.matmul(cast(weights, answers.dtype), answers), x.shape)
        return wrap((output, cast(imbalance * self.aux_loss_factor, np.float32)))
