"""Metrics of predicted classes. Scores have their classes along axis 1."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ....core import export
from ....core.arguments import typed, whole
from ....kernels.arrays import Array, one_of
from .base import Averaging, Collecting, Metric, public

_TINY = sys.float_info.min  # makes 0 / 0 come out as 0
_POSITIVES = ("_true_positives", "_positives", "_actual_positives")
_SUMMED_AXES = {"target": 1, "prediction": 0, "all": None}


def _is_binary(values: Array) -> bool:
    return bool(np.isin(values, (0, 1)).all())


def _class_numbers(scores: Array, labels: Array) -> Array:
    one_hot = labels.ndim == scores.ndim > 1 and _is_binary(labels) and (labels.sum(1) == 1).all()
    return labels.argmax(1) if one_hot else labels


def _counts(chosen: Array, wanted: Array, axis: int) -> Array:
    """True positives, predicted positives and actual positives."""
    return np.stack([flags.sum(axis, dtype=float) for flags in (chosen * wanted, chosen, wanted)])


def _counts_by_class(scores: Array, labels: Array) -> Array:
    flags = np.eye(scores.shape[1])
    if labels.max() >= len(flags):
        raise ValueError(f"there are scores for {len(flags)} classes, but a label is {labels.max()}")
    return _counts(flags[scores.argmax(1).ravel()], flags[labels.ravel()], 0)


class _OfFixedClasses(Collecting):
    _class_num = 0

    def clear(self) -> None:
        super().clear()
        self._class_num = 0

    def _keep_classes(self, scores: Array) -> None:
        if self._class_num not in (0, scores.shape[1]):
            raise ValueError(f"earlier batches had {self._class_num} classes, but this has {scores.shape[1]}")
        self._class_num = scores.shape[1]

    def _positive_counts(self) -> list[Any]:
        if not self._class_num:
            raise RuntimeError(f"{type(self).__name__} has no data: call update before eval")
        return [getattr(self, name) for name in _POSITIVES]


@export("nn.metrics.metric.EvaluationBase", "train.metrics.metric.EvaluationBase")
class EvaluationBase(Metric):
    def __init__(self, eval_type: str) -> None:
        super().__init__()
        if eval_type not in ("classification", "multilabel"):
            raise TypeError(f"'eval_type' must be 'classification' or 'multilabel', but got {eval_type!r}")
        self._type = eval_type

    def _check_shape(self, y_pred: Array, y: Array) -> None:
        expected = y_pred.shape if self._type == "multilabel" else y_pred.shape[:1] + y_pred.shape[2:]
        if y.shape != expected or (self._type == "classification" and y_pred.ndim < 2):
            raise ValueError(f"labels of shape {y.shape} do not fit predictions of shape {y_pred.shape}")

    def _check_value(self, y_pred: Array, y: Array) -> None:
        if self._type == "multilabel" and not (_is_binary(y_pred) and _is_binary(y)):
            raise ValueError("for 'multilabel', predictions and labels must all be 0 or 1")


class _OfEitherType(EvaluationBase, _OfFixedClasses):
    def _checked_labels(self, scores: Array, labels: Array) -> Array:
        labels = labels if self._type == "multilabel" else _class_numbers(scores, labels)
        self._check_shape(scores, labels)
        self._check_value(scores, labels)
        self._keep_classes(scores)
        return labels


@public
class Accuracy(_OfEitherType, Averaging):
    _counters = ("_correct_num", "_total_num")

    def _summarise(self, scores: Array, labels: Array) -> Any:
        labels = self._checked_labels(scores, labels)
        right = (scores == labels).all(1) if self._type == "multilabel" else scores.argmax(1) == labels
        return right.sum(), right.size


class _ShareOfPositives(_OfEitherType):
    """One share for each class or, for 'multilabel', for each sample."""

    _whole: int  # the row of the counts that the true positives are a share of
    _counters = _POSITIVES

    def _count(self, summary: Array) -> None:
        if self._type != "multilabel":
            return super()._count(summary)
        vars(self).update(zip(self._counters, np.hstack(self._summaries)))

    def _summarise(self, scores: Array, labels: Array) -> Array:
        labels = self._checked_labels(scores, labels)
        if self._type == "multilabel":
            return _counts(scores, labels, 1).reshape(3, -1)
        return _counts_by_class(scores, labels)

    def eval(self, average: bool = False) -> Any:
        counts = self._positive_counts()
        shares = counts[0] / (counts[self._whole] + _TINY)
        return shares.mean() if typed("average", average, bool) else shares


@public
class Precision(_ShareOfPositives):
    _whole = 1


@public
class Recall(_ShareOfPositives):
    _whole = 2


@public
class Fbeta(_OfFixedClasses):
    _counters = _POSITIVES

    def __init__(self, beta: float) -> None:
        super().__init__()
        if beta <= 0:
            raise ValueError(f"'beta' must be positive, but got {beta}")
        self.beta = beta

    def _summarise(self, scores: Array, labels: Array) -> Array:
        self._keep_classes(scores)
        return _counts_by_class(scores, _class_numbers(scores, labels))

    def eval(self, average: bool = False) -> Any:
        (hits, predicted, actual), weight = self._positive_counts(), self.beta**2
        scores = (1 + weight) * hits / (weight * actual + predicted + _TINY)
        return scores.mean() if typed("average", average, bool) else scores


@public
class F1(Fbeta):
    def __init__(self) -> None:
        super().__init__(1.0)


@public
class TopKCategoricalAccuracy(Averaging):
    _counters = ("_correct_num", "_samples_num")

    def __init__(self, k: int) -> None:
        super().__init__()
        self.k = whole("k", k)

    def _summarise(self, scores: Array, labels: Array) -> Any:
        if 1 < scores.shape[1] < self.k:
            raise ValueError(f"'k' is {self.k}, but there are only {scores.shape[1]} classes")
        wanted = _class_numbers(scores, labels).reshape(-1, 1)
        return (np.argsort(-scores, 1)[:, : self.k] == wanted).sum(), len(wanted)


@public
class Top1CategoricalAccuracy(TopKCategoricalAccuracy):
    def __init__(self) -> None:
        super().__init__(1)


@public
class Top5CategoricalAccuracy(TopKCategoricalAccuracy):
    def __init__(self) -> None:
        super().__init__(5)


@public
class ConfusionMatrix(Collecting):
    def __init__(self, num_classes: int, normalize: str = "no_norm", threshold: float = 0.5) -> None:
        super().__init__()
        self.num_classes, self.threshold = typed("num_classes", num_classes, int), typed("threshold", threshold, float)
        self.normalize = one_of("normalize", normalize, ["no_norm", *_SUMMED_AXES])

    def _summarise(self, predicted: Array, labels: Array) -> Array:
        if one_of("the predictions' extra dimensions", predicted.ndim - labels.ndim, (0, 1)):
            predicted = predicted.argmax(1)
        elif predicted.dtype.kind == "f":
            predicted = predicted >= self.threshold
        size = self.num_classes
        cells = size * labels.ravel() + predicted.ravel()
        return np.bincount(cells.astype(int), minlength=size * size).reshape(size, size)

    def eval(self) -> Array:
        counts = np.sum(self._batches(), 0, dtype=float)
        if self.normalize == "no_norm":
            return counts
        return counts / np.maximum(counts.sum(_SUMMED_AXES[self.normalize], keepdims=True), 1)
