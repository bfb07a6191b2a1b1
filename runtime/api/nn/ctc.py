"""The CTC loss as a layer."""

from __future__ import annotations

from typing import Any

from ...core import Tensor, export, ops
from .losses import LossBase


@export("nn.CTCLoss")
class CTCLoss(LossBase):
    def __init__(self, blank: int = 0, reduction: str = "mean", zero_infinity: bool = False) -> None:
        super().__init__(reduction)
        self.blank, self.zero_infinity = blank, zero_infinity

    def construct(self, log_probs: Tensor, targets: Tensor, input_lengths: Any, target_lengths: Any) -> Tensor:
        """One sample needs no axis of samples."""
        if is_single := log_probs.ndim == 2:
            log_probs, targets = log_probs.expand_dims(1), targets.reshape(1, -1)
        settings = (self.blank, self.reduction, self.zero_infinity)
        loss, _ = ops.ctc_loss(log_probs, targets, input_lengths, target_lengths, *settings)
        return loss.reshape(()) if is_single else loss
