"""Losses. Each gives one loss for each element or sample; `reduce_loss` combines them."""

from __future__ import annotations

import numpy as np

from .activations import log_softmax, softplus
from .arrays import Array, anp, floating, one_of, plain, require_kind, require_same_shape
from .elementwise import clip, where, xlogy
from .indexing import take_along_axis
from .reductions import reduce_mean, reduce_sum

_LOG_GUARD = 1e-12


def reduce_loss(loss: Array, reduction: str) -> Array:
    one_of("reduction", reduction, ("none", "mean", "sum"))
    return loss if reduction == "none" else (reduce_mean if reduction == "mean" else reduce_sum)(loss)


@floating
def softmax_cross_entropy(logits: Array, labels: Array, axis: int = -1, floor: float = -np.inf) -> Array:
    """`labels` holds a probability for each class. `floor` is the least logarithm of a predicted probability."""
    require_same_shape("softmax_cross_entropy", logits, labels)
    return -anp.sum(labels * clip(log_softmax(logits, axis), floor), axis=axis)


@floating
def sigmoid_cross_entropy(logits: Array, labels: Array, pos_weight: Array = 1) -> Array:
    require_same_shape("sigmoid_cross_entropy", logits, labels)
    return pos_weight * labels * softplus(-logits) + (1 - labels) * softplus(logits)


@floating
def binary_cross_entropy(x: Array, labels: Array) -> Array:
    require_same_shape("binary_cross_entropy", x, labels)
    return -(labels * anp.log(x + _LOG_GUARD) + (1 - labels) * anp.log(1 - x + _LOG_GUARD))


@floating
def smooth_l1(x: Array, target: Array, beta: float = 1.0) -> Array:
    require_same_shape("smooth_l1", x, target)
    distance = anp.abs(x - target)
    return where(plain(distance) < beta, 0.5 * distance * distance / beta, distance - 0.5 * beta) if beta else distance


@floating
def kl_divergence(log_x: Array, target: Array) -> Array:
    require_same_shape("kl_divergence", log_x, target)
    target = where(plain(target) > 0, target, 0)
    return xlogy(target, target) - target * log_x


@floating
def soft_margin(x: Array, labels: Array) -> Array:
    require_same_shape("soft_margin", x, labels)
    return softplus(-labels * x)


def class_weights(labels: Array, weight: Array, ignore_index: int | None = None) -> Array:
    """The weight of each sample's class, and 0 for an ignored sample."""
    require_kind("the labels", "iu", labels)
    counted = labels != ignore_index
    return where(counted, take_along_axis(weight, np.where(counted, labels, 0).ravel(), 0).reshape(labels.shape), 0)


@floating
def negative_log_likelihood(log_x: Array, labels: Array, weight: Array, ignore_index: int | None = None) -> Array:
    """The classes lie along axis 1."""
    if labels.shape != (log_x.shape[0], *log_x.shape[2:]) or weight.shape != log_x.shape[1:2]:
        raise ValueError(f"labels {labels.shape} and weights {weight.shape} do not fit inputs {log_x.shape}")
    weights = class_weights(labels, weight, ignore_index)
    chosen = np.where(labels != ignore_index, labels, 0)[:, None]
    return -weights * take_along_axis(log_x, chosen, 1)[:, 0]
