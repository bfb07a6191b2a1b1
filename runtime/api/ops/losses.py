"""Loss operators and functions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from autograd.tracer import isbox

from ...core import V2_0, V2_5, Tensor, array, at_least, primitive, promote
from ...kernels import activations, indexing, shapes
from ...kernels import losses as k
from ...kernels.arrays import Array, anp, cast, one_of, plain, require_rank
from ...kernels.elementwise import where
from ...kernels.reductions import reduce_sum
from .arguments import operator


def _check_reduction(op: Any) -> None:
    one_of("reduction", op.reduction, ("none", "mean", "sum"))


def _weighted(loss: Array, weight: Tensor | None) -> Array:
    return loss if weight is None else cast(loss * array(weight), loss.dtype)


@operator("SoftmaxCrossEntropyWithLogits")
def softmax_cross_entropy(logits: Tensor, labels: Tensor) -> tuple[Array, Array]:
    """The loss of each sample, and the gradient that MindSpore uses for it: the true one if the labels sum to 1.

    Before 2.5, no probability counts as less than the smallest float32.
    """
    scores, truth = array(logits), plain(array(labels))
    require_rank("SoftmaxCrossEntropyWithLogits", scores, 2)
    floor = -np.inf if at_least(V2_5) else math.log(np.finfo(np.float32).tiny)
    loss = k.softmax_cross_entropy(plain(scores), truth, floor=floor)
    gradient = activations.softmax(scores) - truth
    if isbox(scores):
        loss = loss + reduce_sum((scores - plain(scores)) * plain(gradient), 1)
    return loss, gradient


@operator("SparseSoftmaxCrossEntropyWithLogits")
def sparse_softmax_cross_entropy(logits: Tensor, labels: Tensor, *, is_grad: bool = False) -> Array:
    scores = array(logits)
    require_rank("SparseSoftmaxCrossEntropyWithLogits", scores, 2)
    truth = indexing.one_hot(array(labels), scores.shape[1], np.ones((), scores.dtype), 0)
    if is_grad:
        return (activations.softmax(scores) - truth) / len(truth)
    return k.reduce_loss(k.softmax_cross_entropy(scores, truth), "mean")


@operator("SigmoidCrossEntropyWithLogits")
def sigmoid_cross_entropy(logits: Tensor, labels: Tensor) -> Array:
    return k.sigmoid_cross_entropy(array(logits), array(labels))


@operator("binary_cross_entropy")
def binary_cross_entropy(logits: Tensor, labels: Tensor, weight: Any = None, reduction: str = "mean") -> Array:
    return k.reduce_loss(_weighted(k.binary_cross_entropy(array(logits), array(labels)), weight), reduction)


@primitive("BinaryCrossEntropy", setup=_check_reduction)
def _binary_cross_entropy(logits: Tensor, labels: Tensor, weight: Any = None, *, reduction: str = "mean") -> Array:
    return binary_cross_entropy(logits, labels, weight, reduction)


@operator("binary_cross_entropy_with_logits")
def bce_with_logits(
    logits: Tensor, label: Tensor, weight: Any = None, pos_weight: Any = None, reduction: str = "mean"
) -> Array:
    loss = k.sigmoid_cross_entropy(array(logits), array(label), 1 if pos_weight is None else array(pos_weight))
    return k.reduce_loss(_weighted(loss, weight), reduction)


@primitive("BCEWithLogitsLoss", setup=_check_reduction)
def _bce_with_logits(
    logits: Tensor, label: Tensor, weight: Any = None, pos_weight: Any = None, *, reduction: str = "mean"
) -> Array:
    return bce_with_logits(logits, label, weight, pos_weight, reduction)


@operator("smooth_l1_loss")
def smooth_l1_loss(x: Tensor, target: Tensor, beta: float = 1.0, reduction: str = "none") -> Array:
    """In 1.10 a reduced loss has shape (1,)."""
    if beta < 0:
        raise ValueError(f"beta must not be negative, but got {beta}")
    loss = k.reduce_loss(k.smooth_l1(array(x), array(target), beta), reduction)
    return loss if reduction == "none" or at_least(V2_0) else shapes.reshape(loss, (1,))


@primitive("SmoothL1Loss", setup=_check_reduction)
def _smooth_l1_loss(x: Tensor, target: Tensor, *, beta: float = 1.0, reduction: str = "none") -> Array:
    return smooth_l1_loss(x, target, beta, reduction)


@operator("huber_loss")
def huber_loss(x: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0) -> Array:
    return k.reduce_loss(delta * k.smooth_l1(array(x), array(target), delta), reduction)


@operator("mse_loss")
def mse_loss(x: Tensor, target: Tensor, reduction: str = "mean") -> Array:
    return k.reduce_loss(anp.square(anp.subtract(*promote(x, target))), reduction)


@operator("l1_loss")
def l1_loss(x: Tensor, target: Tensor, reduction: str = "mean") -> Array:
    return k.reduce_loss(anp.abs(anp.subtract(*promote(x, target))), reduction)


@operator("kl_div")
def kl_div(logits: Tensor, labels: Tensor, reduction: str = "mean") -> Array:
    loss = k.kl_divergence(array(logits), array(labels))
    if reduction == "batchmean":
        return cast(reduce_sum(loss) / len(loss), loss.dtype)
    return k.reduce_loss(loss, reduction)


operator("KLDivLoss")(lambda logits, labels, *, reduction="mean": kl_div(logits, labels, reduction))


@primitive("SoftMarginLoss", setup=_check_reduction)
def _soft_margin_loss(x: Tensor, target: Tensor, *, reduction: str = "mean") -> Array:
    return k.reduce_loss(k.soft_margin(array(x), array(target)), reduction)


def _reduce_by_weight(loss: Array, weights: Array, reduction: str) -> Array:
    return reduce_sum(loss) / reduce_sum(weights) if reduction == "mean" else k.reduce_loss(loss, reduction)


@primitive("NLLLoss", setup=_check_reduction)
def _nll_loss(
    logits: Tensor, labels: Tensor, weight: Tensor, *, reduction: str = "mean", ignore_index: int = -100
) -> tuple[Array, Array]:
    loss = k.negative_log_likelihood(array(logits), array(labels), array(weight), ignore_index)
    weights = k.class_weights(array(labels), array(weight), ignore_index)
    return _reduce_by_weight(loss, weights, reduction), reduce_sum(weights)


def _class_weight(weight: Tensor | None, scores: Array) -> Array:
    return np.ones(scores.shape[1], scores.dtype) if weight is None else cast(array(weight), scores.dtype)


def _on_classes(weight: Array, scores: Array) -> Array:
    return shapes.reshape(weight, (-1, *[1] * (scores.ndim - 2)))


def _smoothed_nll(log_x: Array, labels: Array, weight: Any, ignored: int, reduction: str, smoothing: float) -> Array:
    """From 2.0 on the smoothing term is weighted by class too, and its mean is by weight."""
    weight = _class_weight(weight, log_x)
    weights = k.class_weights(labels, weight, ignored)
    loss = _reduce_by_weight(k.negative_log_likelihood(log_x, labels, weight, ignored), weights, reduction)
    if not smoothing:
        return loss
    weighted = at_least(V2_0)
    spread = where(labels != ignored, -reduce_sum(log_x * _on_classes(weight, log_x) if weighted else log_x, 1), 0)
    spread = _reduce_by_weight(spread, weights, reduction) if weighted else k.reduce_loss(spread, reduction)
    return cast((1 - smoothing) * loss + smoothing / log_x.shape[1] * spread, log_x.dtype)


@operator("nll_loss")
def nll_loss(
    x: Tensor,
    target: Tensor,
    weight: Any = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Array:
    return _smoothed_nll(array(x), array(target), weight, ignore_index, reduction, label_smoothing)


@operator("cross_entropy")
def cross_entropy(
    x: Tensor,
    target: Tensor,
    weight: Any = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Array:
    """`target` holds class numbers, or a probability for each class."""
    scores, truth = array(x), array(target)
    if scores.ndim == 1:
        scores, truth = scores[None], truth[None] if truth.shape == scores.shape else anp.ravel(truth)
    log_x = activations.log_softmax(scores, 1)
    if truth.dtype.kind != "f":
        return _smoothed_nll(log_x, truth, weight, ignore_index, reduction, label_smoothing)
    truth = truth * (1 - label_smoothing) + label_smoothing / scores.shape[1]
    return k.reduce_loss(-reduce_sum(log_x * truth * _on_classes(_class_weight(weight, log_x), log_x), 1), reduction)
