"""The CTC loss, in its older form on logits and its newer form on logarithms of probabilities."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from ...core import Tensor, array, concrete, function, primitive
from ...core.arguments import typed
from ...kernels.activations import log_softmax
from ...kernels.alignment import alignments, with_slope
from ...kernels.arrays import one_of, require_kind
from ...kernels.losses import reduce_loss


def _lengths(name: str, given: Any, count: int, most: int) -> list[int]:
    lengths = np.atleast_1d(concrete(given)).tolist()
    if len(lengths) != count or not all(0 <= length <= most for length in lengths):
        raise ValueError(f"'{name}' must be {count} lengths of at most {most}, but got {lengths}")
    return lengths


def _scores(x: Tensor) -> Any:
    require_kind("the CTC loss", "f", values := concrete(x))
    if values.ndim != 3:
        raise ValueError(f"the CTC loss needs the axes time, sample and class, but got the shape {values.shape}")
    return values


@primitive("CTCLoss")
def ctc_loss_of_logits(
    x: Tensor,
    labels_indices: Tensor,
    labels_values: Tensor,
    sequence_length: Tensor,
    *,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
) -> Any:
    """The losses, and their gradient. The last class is the blank, which may also pad the end of the labels."""
    log_probs = log_softmax(_scores(x), -1)
    (times, count, classes), owners = log_probs.shape, concrete(labels_indices)[:, 0]
    losses, slope = np.zeros(count, log_probs.dtype), np.zeros_like(log_probs)
    for n, length in enumerate(_lengths("sequence_length", sequence_length, count, times)):
        given = concrete(labels_values)[owners == n].tolist()
        given = [label for label, _ in itertools.groupby(given)] if preprocess_collapse_repeated else given
        labels = [label for label in given if label < classes - 1]
        if labels != given[: len(labels)] or (len(labels) > length and not ignore_longer_outputs_than_inputs):
            raise ValueError(f"the labels of sample {n} have a blank inside, or are longer than its {length} steps")
        if length and len(labels) <= length:
            found = alignments(log_probs[:length, n], labels, classes - 1, ctc_merge_repeated)
            losses[n] = found.loss
            slope[:length, n] = np.exp(log_probs[:length, n]) - found.shares if found.loss < np.inf else 0
    return with_slope(array(x), losses, slope), slope


@primitive("CTCLossV2", "operations.nn_ops.CTCLossV2")
def ctc_losses(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    *,
    blank: int = 0,
    reduction: str = "none",
    zero_infinity: bool = False,
) -> Any:
    """The gradient is that of the logits, as if `log_probs` came straight from a log-softmax."""
    scores, labels = _scores(log_probs), concrete(targets)
    times, count, classes = scores.shape
    if labels.ndim != 2 or not 0 <= typed("blank", blank, int) < classes:
        raise ValueError(f"'targets' must be a matrix, and 'blank' one of the {classes} classes")
    sizes = _lengths("target_lengths", target_lengths, count, labels.shape[1])
    losses, slope = np.zeros(count, scores.dtype), np.zeros_like(scores)
    log_alpha = np.full((count, times, 2 * labels.shape[1] + 1), -np.inf, scores.dtype)
    for n, (length, size) in enumerate(zip(_lengths("input_lengths", input_lengths, count, times), sizes)):
        found = alignments(scores[:length, n], labels[n, :size], blank)
        log_alpha[n, :length, : 2 * size + 1] = found.log_alpha
        if not (zero_infinity and found.loss == np.inf):
            losses[n], slope[:length, n] = found.loss, np.exp(scores[:length, n]) - found.shares
    return with_slope(array(log_probs), losses, slope), log_alpha


@function("ops.ctc_loss")
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Any:
    """The mean is that of the loss for each label."""
    inputs = (log_probs, targets, input_lengths, target_lengths)
    losses, log_alpha = ctc_losses(*inputs, blank=blank, zero_infinity=zero_infinity)
    if one_of("reduction", reduction, ("none", "mean", "sum")) == "mean":
        losses = losses / np.maximum(concrete(target_lengths), 1).astype(log_alpha.dtype)
    return reduce_loss(losses, reduction), log_alpha
