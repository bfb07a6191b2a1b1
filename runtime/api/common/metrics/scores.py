"""Metrics of real-valued predictions and of text."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.arguments import typed
from ....kernels.arrays import Array, one_of, require_rank
from .base import Averaging, Collecting, public


@public
class Loss(Averaging):
    _counters = ("_sum_loss", "_total_num")
    _arity = 1

    def _summarise(self, loss: Array) -> Any:
        require_rank("Loss", loss, 0, 1)
        return loss.mean(), 1


@public
class MAE(Averaging):
    _counters = ("_abs_error_sum", "_samples_num")

    def _summarise(self, predicted: Array, wanted: Array) -> Any:
        return abs(predicted - wanted.reshape(predicted.shape)).sum(), len(wanted)


@public
class MSE(Averaging):
    _counters = ("_squared_error_sum", "_samples_num")

    def _summarise(self, predicted: Array, wanted: Array) -> Any:
        return np.square(predicted - wanted.reshape(predicted.shape)).sum(), len(wanted)


@public
class Dice(Averaging):
    _counters = ("_dice_coeff_sum", "_samples_num")

    def __init__(self, smooth: float = 1e-5) -> None:
        super().__init__()
        if typed("smooth", smooth, float) <= 0:
            raise ValueError(f"'smooth' must be positive, but got {smooth}")
        self.smooth = smooth

    def _summarise(self, predicted: Array, wanted: Array) -> Any:
        """A batch gives one coefficient, which MindSpore nevertheless divides by the number of samples."""
        if predicted.shape != wanted.shape:
            raise ValueError(f"the shapes {predicted.shape} and {wanted.shape} differ")
        sizes = float(np.vdot(predicted, predicted) + np.vdot(wanted, wanted))
        return 2 * float(np.vdot(predicted, wanted)) / (sizes + self.smooth), len(wanted)


@public
class Perplexity(Averaging):
    _counters = ("_sum_metric", "_num_inst")

    def __init__(self, ignore_label: int | None = None) -> None:
        super().__init__()
        self.ignore_label = typed("ignore_label", ignore_label, int, type(None))

    def _summarise(self, probabilities: Array, labels: Array) -> Any:
        if labels.size * probabilities.shape[-1] != probabilities.size:
            raise RuntimeError(f"{labels.size} labels do not fit predictions of shape {probabilities.shape}")
        labels = labels.ravel()
        counted = probabilities[np.arange(labels.size), labels.astype(int)][labels != self.ignore_label]
        return -float(np.log(counted.clip(1e-10)).sum()), counted.size

    def eval(self) -> float:
        return math.exp(super().eval())


@public
class CosineSimilarity(Collecting):
    """Between the rows of the last batch."""

    _arity = 1

    def __init__(self, similarity: str = "cosine", reduction: str = "none", zero_diagonal: bool = True) -> None:
        super().__init__()
        self.similarity = one_of("similarity", similarity, ("cosine", "dot"))
        self.reduction = one_of("reduction", reduction, ("none", "sum", "mean"))
        self.zero_diagonal = typed("zero_diagonal", zero_diagonal, bool)

    def _summarise(self, rows: Array) -> Array:
        self._summaries.clear()
        return rows / np.linalg.norm(rows, axis=1, keepdims=True) if self.similarity == "cosine" else rows.copy()

    def eval(self) -> Array:
        (rows,) = self._batches()
        products = rows @ rows.T
        if self.zero_diagonal:
            products[np.diag_indices(len(rows))] = 0
        return products if self.reduction == "none" else getattr(products, self.reduction)(-1)


def _phrases(words: Sequence[Any], length: int) -> Counter[Any]:
    return Counter(zip(*(words[start:] for start in range(length))))


@public
class BleuScore(Collecting):
    _arrays = 0

    def __init__(self, n_gram: int = 4, smooth: bool = False) -> None:
        super().__init__()
        self.n_gram = one_of("n_gram", typed("n_gram", n_gram, int), range(1, 5))
        self.smooth = typed("smooth", smooth, bool)

    def _summarise(self, translations: Sequence[Any], references: Sequence[Any]) -> Any:
        if len(translations) != len(references):
            raise ValueError(f"there are {len(translations)} translations, but references for {len(references)}")
        matched, offered, expected_words = np.zeros(self.n_gram), np.zeros(self.n_gram), 0
        for words, models in zip(translations, references):
            lengths = np.array([len(model) for model in models])
            expected_words += lengths[abs(lengths - len(words)).argmin()]
            for row in range(self.n_gram):
                allowed = [_phrases(model, row + 1) for model in models]
                for phrase, times in _phrases(words, row + 1).items():
                    offered[row] += times
                    matched[row] += min(times, max(counts[phrase] for counts in allowed))
        return matched, offered, expected_words

    def eval(self) -> Any:
        matched, offered, expected_words = self._totals()
        if not matched.all():
            return np.array(0.0)
        precisions = (matched + self.smooth) / (offered + self.smooth)
        return np.exp(np.log(precisions).mean() + min(0, 1 - expected_words / offered[0]))


def _curve(scores: Array, positive: Array) -> tuple[Array, Array, Array]:
    """The false and the true positive rate at each threshold, from one that nothing reaches downwards."""
    if positive.all() or not positive.any():
        raise ValueError("a ROC curve needs both positive and negative samples")
    levels = np.unique(scores)[::-1]
    thresholds = np.append(levels[:1] + 1, levels)
    false, true = (
        np.append(0, len(group) - np.searchsorted(np.sort(group), levels)) / len(group)
        for group in (scores[~positive], scores[positive])
    )
    return false, true, thresholds


@public
class ROC(Collecting):
    """Of the last batch."""

    def __init__(self, class_num: int | None = None, pos_label: int | None = None) -> None:
        super().__init__()
        self.class_num = typed("class_num", class_num, int, type(None))
        self.pos_label = typed("pos_label", pos_label, int, type(None))

    def _summarise(self, scores: Array, labels: Array) -> Any:
        self._summaries.clear()
        if scores.ndim == labels.ndim and self.class_num in (None, 1):
            return scores.flatten(), labels.flatten()
        if (scores.ndim, labels.ndim) != (2, 1) or scores.shape[1] != self.class_num or self.pos_label is not None:
            raise ValueError(f"scores of shape {scores.shape} do not fit the labels, 'class_num' or 'pos_label'")
        # MindSpore reshapes where it means to transpose, so several classes work only with as many samples.
        return scores.reshape(self.class_num, -1).copy(), labels.copy()

    def eval(self) -> Any:
        ((scores, labels),) = self._batches()
        if self.class_num in (None, 1):
            return _curve(scores.ravel(), labels == (1 if self.pos_label is None else self.pos_label))
        curves = [_curve(column, labels[: len(column)] == n) for n, column in enumerate(scores.T[: len(scores)])]
        return tuple(map(list, zip(*curves)))


@public
def auc(x: Array, y: Array, reorder: bool = False) -> Any:
    x, y = typed("x", x, np.ndarray), typed("y", y, np.ndarray)
    if len(x) < 2 or not {x.shape, y.shape} <= {(len(x),), (len(x), 1)}:
        raise ValueError(f"'x' and 'y' must be vectors of one length, at least 2, but got {x.shape} and {y.shape}")
    order = np.lexsort((y.ravel(), x.ravel())) if reorder else slice(None)
    widths, heights = np.diff(x.ravel()[order]), y.ravel()[order]
    if widths.min() < 0 < widths.max():
        raise ValueError("'x' must only rise or only fall, unless 'reorder' is set")
    return (abs(widths) * (heights[:-1] + heights[1:]) / 2).sum()
