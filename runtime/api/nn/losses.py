"""Loss layers."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, array, concrete, dtypes, export, ops, wrap
from ...core.arguments import typed
from ...kernels import activations
from ...kernels.arrays import anp, one_of, require_same_shape
from ...kernels.indexing import take_along_axis
from .activations import get_activation
from .cell import Cell


@export("nn.LossBase")
class LossBase(Cell):
    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = one_of("reduction", reduction, ("mean", "sum", "none"))
        self.average, self.reduce = reduction != "sum", reduction != "none"
        self.reduce_mean, self.reduce_sum, self.mul = ops.ReduceMean(), ops.ReduceSum(), ops.Mul()

    def get_axis(self, x: Tensor) -> tuple[int, ...]:
        return tuple(range(x.ndim))

    def get_loss(self, x: Tensor, weights: Any = 1.0) -> Tensor:
        loss = ops.Cast()(x, dtypes.float32) * ops.Cast()(weights, dtypes.float32)
        if self.reduce:
            loss = (self.reduce_mean if self.average else self.reduce_sum)(loss, self.get_axis(loss))
        return ops.Cast()(loss, x.dtype)

    def construct(self, *inputs: Any, **kwargs: Any) -> Any:
        raise NotImplementedError


@export("nn.loss.loss._Loss")
class _Loss(LossBase):
    pass


def _difference(logits: Tensor, labels: Tensor) -> Tensor:
    return typed("logits", logits, Tensor) - typed("labels", labels, Tensor)


@export("nn.L1Loss")
class L1Loss(LossBase):
    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return self.get_loss(abs(_difference(logits, labels)))


@export("nn.MAELoss")
class MAELoss(LossBase):
    construct = L1Loss.construct


@export("nn.MSELoss")
class MSELoss(LossBase):
    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return self.get_loss(ops.Square()(_difference(logits, labels)))


@export("nn.RMSELoss")
class RMSELoss(LossBase):
    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        return ops.Sqrt()(self.get_loss(ops.Square()(_difference(logits, label))))


@export("nn.HuberLoss")
class HuberLoss(LossBase):
    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction)
        if typed("delta", delta, float, int) <= 0:
            raise ValueError(f"'delta' must be positive, but got {delta}")
        self.delta = delta

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        error = abs(_difference(logits, labels))
        quadratic = ops.Minimum()(error, self.delta)
        return self.get_loss(quadratic * (error - 0.5 * quadratic))


@export("nn.SmoothL1Loss")
class SmoothL1Loss(LossBase):
    def __init__(self, beta: float = 1.0, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.beta = beta
        self.smooth_l1_loss = ops.SmoothL1Loss(beta, reduction)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return self.smooth_l1_loss(logits, labels)


@export("nn.SoftMarginLoss")
class SoftMarginLoss(LossBase):
    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.SoftMarginLoss(self.reduction)(logits, labels)


@export("nn.KLDivLoss")
class KLDivLoss(LossBase):
    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = reduction

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.kl_div(logits, labels, self.reduction)


@export("nn.SoftmaxCrossEntropyWithLogits")
class SoftmaxCrossEntropyWithLogits(LossBase):
    def __init__(self, sparse: bool = False, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.sparse = typed("sparse", sparse, bool)
        self.softmax_cross_entropy = ops.SoftmaxCrossEntropyWithLogits()

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.sparse:
            labels = ops.OneHot()(labels, logits.shape[-1], Tensor(1, logits.dtype), Tensor(0, logits.dtype))
        return self.get_loss(self.softmax_cross_entropy(logits, labels)[0])


def _or_ones(weight: Tensor | None, logits: Tensor) -> Tensor:
    return wrap(np.ones(logits.shape, array(logits).dtype)) if weight is None else weight


@export("nn.BCELoss")
class BCELoss(LossBase):
    def __init__(self, weight: Tensor | None = None, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.weight = weight
        self.binary_cross_entropy = ops.BinaryCrossEntropy(reduction)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return self.binary_cross_entropy(logits, labels, _or_ones(self.weight, logits))


@export("nn.BCEWithLogitsLoss")
class BCEWithLogitsLoss(LossBase):
    def __init__(self, reduction: str = "mean", weight: Tensor | None = None, pos_weight: Tensor | None = None) -> None:
        super().__init__(reduction)
        self.weight, self.pos_weight = weight, pos_weight
        self.bce_with_logits_loss = ops.BCEWithLogitsLoss(reduction)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return self.bce_with_logits_loss(
            logits, labels, _or_ones(self.weight, logits), _or_ones(self.pos_weight, logits)
        )


@export("nn.NLLLoss")
class NLLLoss(LossBase):
    def __init__(self, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight, self.ignore_index = weight, typed("ignore_index", ignore_index, int)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.nll_loss(logits, labels, self.weight, self.ignore_index, self.reduction)


@export("nn.CrossEntropyLoss")
class CrossEntropyLoss(LossBase):
    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(reduction)
        if not 0 <= typed("label_smoothing", label_smoothing, float) <= 1:
            raise ValueError(f"'label_smoothing' must lie between 0 and 1, but got {label_smoothing}")
        self.weight, self.ignore_index, self.label_smoothing = (
            weight,
            typed("ignore_index", ignore_index, int),
            label_smoothing,
        )

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.cross_entropy(logits, labels, self.weight, self.ignore_index, self.reduction, self.label_smoothing)


@export("nn.DiceLoss")
class DiceLoss(LossBase):
    def __init__(self, smooth: float = 1e-5) -> None:
        super().__init__()
        self.smooth = typed("smooth", smooth, float)

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        require_same_shape(self.cls_name, array(logits), array(label))
        return 1 - 2 * self.reduce_sum(logits * label) / (
            self.reduce_sum(logits * logits + label * label) + self.smooth
        )


@export("nn.CosineEmbeddingLoss")
class CosineEmbeddingLoss(LossBase):
    def __init__(self, margin: float = 0.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        if not -1 <= typed("margin", margin, float) <= 1:
            raise ValueError(f"'margin' must lie between -1 and 1, but got {margin}")
        self.margin = margin

    def construct(self, logits_x1: Tensor, logits_x2: Tensor, labels: Tensor) -> Tensor:
        x, y, signs = array(logits_x1), array(logits_x2), concrete(labels)
        require_same_shape(self.cls_name, x, y)
        cosine = anp.sum(x * y, 1) / anp.sqrt(anp.sum(x * x, 1) * anp.sum(y * y, 1))
        return self.get_loss(wrap((1 - cosine) * (signs == 1) + activations.relu(cosine - self.margin) * (signs == -1)))


@export("nn.FocalLoss")
class FocalLoss(LossBase):
    def __init__(self, weight: Tensor | None = None, gamma: float = 2.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight, self.gamma = typed("weight", weight, Tensor, type(None)), typed("gamma", gamma, float)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        """`labels` has a class axis: of size 1 and holding the class, or of full size and one-hot."""
        if logits.ndim != labels.ndim or labels.shape[1] not in (1, logits.shape[1]):
            raise ValueError(f"labels of shape {labels.shape} do not fit logits of shape {logits.shape}")
        log_chances = activations.log_softmax(anp.reshape(array(logits), (*logits.shape[:2], -1)), 1)
        losses = -((1 - anp.exp(log_chances)) ** self.gamma) * log_chances
        if self.weight is not None:
            losses = losses * array(self.weight)[:, None]
        targets = concrete(labels).reshape(*labels.shape[:2], -1)
        if labels.shape[1] == 1:
            return self.get_loss(wrap(anp.mean(take_along_axis(losses, targets.astype(int), 1), axis=(1, 2))))
        return self.get_loss(wrap(anp.mean(losses * targets.astype(losses.dtype), axis=2)))


@export("nn.MultiClassDiceLoss")
class MultiClassDiceLoss(LossBase):
    def __init__(self, weights: Any = None, ignore_indiex: Any = None, activation: Any = "softmax") -> None:
        super().__init__()
        self.binarydiceloss, self.weights, self.ignore_indiex = DiceLoss(), weights, ignore_indiex
        self.activation = get_activation(activation) if isinstance(activation, str) else activation

    def construct(self, logits: Tensor, label: Tensor) -> Any:
        require_same_shape(self.cls_name, array(logits), array(label))
        chances = logits if self.activation is None else self.activation(logits)
        classes = [number for number in range(label.shape[1]) if number != self.ignore_indiex]
        shares = [1 if self.weights is None else self.weights[number] for number in classes]
        losses = (self.binarydiceloss(chances[:, n], label[:, n]) * share for n, share in zip(classes, shares))
        return sum(losses) / label.shape[1]
