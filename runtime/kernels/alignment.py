"""Connectionist temporal classification: the probability of a label sequence, over all its alignments in time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from autograd.extend import defvjp, primitive

from .arrays import Array


class Alignments(NamedTuple):
    loss: float  # minus the logarithm of the probability; infinite if the labels do not fit into the time
    shares: np.ndarray  # by time and class: the probability that an alignment has that class then
    log_alpha: np.ndarray  # by time and state: the probability of all ways to reach that state then


def _arrivals(scores: np.ndarray, may_stay: np.ndarray, may_skip: np.ndarray) -> np.ndarray:
    """By time and state, the logarithm of the probability of arriving there, before that state's own score."""
    found = np.full(scores.shape, -np.inf)
    found[:1, :2] = 0
    for time in range(1, len(scores)):
        before = np.concatenate([[-np.inf, -np.inf], found[time - 1] + scores[time - 1]])
        ways = [np.where(may_stay, before[2:], -np.inf), before[1:-1], np.where(may_skip, before[:-2], -np.inf)]
        found[time] = np.logaddexp.reduce(ways)
    return found


def alignments(log_probs: np.ndarray, labels: Sequence[int], blank: int, merge_repeated: bool = True) -> Alignments:
    """For one sample, by time and class. The states are the labels, with a blank before, between and after them."""
    states = np.full(2 * len(labels) + 1, blank)
    states[1::2] = labels

    def swept(scores: np.ndarray, order: np.ndarray) -> np.ndarray:
        repeats = merge_repeated & (order == np.roll(order, 2))
        return _arrivals(scores, merge_repeated | (order == blank), (order != blank) & ~repeats)

    scores = log_probs[:, states].astype(np.float64)
    log_alpha = swept(scores, states) + scores
    total = np.logaddexp.reduce(log_alpha[-1:, -2:], axis=None)
    shares = np.zeros(log_probs.shape)
    np.add.at(shares.T, states, np.exp(log_alpha + swept(scores[::-1, ::-1], states[::-1])[::-1, ::-1] - total).T)
    return Alignments(-total, shares, log_alpha)


@primitive
def with_slope(x: Array, losses: np.ndarray, slope: np.ndarray) -> Array:
    """`losses`, one for each sample, as a function of `x`, whose axes are time, sample and class."""
    return losses


defvjp(with_slope, lambda _, x, losses, slope: lambda g: g[None, :, None] * slope)
