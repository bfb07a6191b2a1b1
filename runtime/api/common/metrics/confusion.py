"""The rates that are derived from true and false positives and negatives."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....core.arguments import typed
from ....kernels.arrays import Array, one_of
from .base import Collecting, public

_REDUCTIONS = ("none", "mean", "sum", "mean_batch", "sum_batch", "mean_channel", "sum_channel")


def _ratio(part: Array, whole: Array) -> Array:
    return part / np.where(whole == 0, np.nan, whole)


def _rate(name: str, tp: Array, fp: Array, tn: Array, fn: Array) -> Array:
    """NaN where it is undefined."""
    recall, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
    precision, npv = _ratio(tp, tp + fp), _ratio(tn, tn + fn)
    informedness = recall + specificity - 1
    rates = {
        "tpr sensitivity recall hit_rate true_positive_rate": recall,
        "tnr specificity selectivity true_negative_rate": specificity,
        "ppv precision positive_predictive_value": precision,
        "npv negative_predictive_value": npv,
        "fnr miss_rate false_negative_rate": 1 - recall,
        "fpr fall_out false_positive_rate": 1 - specificity,
        "fdr false_discovery_rate": 1 - precision,
        "for false_omission_rate": 1 - npv,
        "pt prevalence_threshold": _ratio(np.sqrt(recall * (1 - specificity)) + specificity - 1, informedness),
        "ts csi threat_score critical_success_index": _ratio(tp, tp + fp + fn),
        "acc accuracy": _ratio(tp + tn, tp + fp + tn + fn),
        "ba balanced_accuracy": (recall + specificity) / 2,
        "f1 f1_score": _ratio(2 * tp, 2 * tp + fp + fn),
        "mcc matthews_correlation_coefficient": _ratio(
            tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        ),
        "fm fowlkes_mallows_index": np.sqrt(precision * recall),
        "bm informedness bookmaker_informedness": informedness,
        "mk markedness deltap": precision + npv - 1,
    }
    for synonyms, values in rates.items():
        if name.lower().replace(" ", "_") in synonyms.split():
            return values
    raise NotImplementedError(f"MindSpore has no confusion matrix metric called {name!r}")


@public
class ConfusionMatrixMetric(Collecting):
    def __init__(
        self,
        skip_channel: bool = True,
        metric_name: str = "sensitivity",
        calculation_method: bool = False,
        decrease: str = "mean",
    ) -> None:
        super().__init__()
        self.skip_channel = typed("skip_channel", skip_channel, bool)
        self.metric_name = typed("metric_name", metric_name, str)
        self.calculation_method = typed("calculation_method", calculation_method, bool)
        self.decrease = one_of("decrease", decrease, _REDUCTIONS)

    def _summarise(self, predicted: Array, wanted: Array) -> Any:
        if predicted.ndim < 2 or predicted.shape != wanted.shape or (wanted.astype(np.uint8) != wanted).any():
            raise ValueError("the labels must be binary, and both inputs of one shape, with batch and channel axes")
        first = int(not self.skip_channel and wanted.shape[1] > 1)  # the flag means the opposite of its name
        said, true = (x.reshape(*x.shape[:2], -1)[:, first:].astype(float) for x in (predicted, wanted))
        tp, tn = ((said + true == agreed).sum(2) for agreed in (2, 0))
        counts = np.stack([tp, (1 - true).sum(2) - tn, tn, true.sum(2) - tp])
        if not self.calculation_method:
            return counts.sum((1, 2))
        if predicted.shape[2:] in ((), (1,)):
            raise ValueError("a rate for each sample needs more than one point in each channel")
        return self._weighted(_rate(self.metric_name, *counts))

    def _weighted(self, rates: Array) -> tuple[float, int]:
        """A batch's share in the mean, and its weight. Undefined rates are left out."""
        defined = ~np.isnan(rates)
        if self.decrease == "mean":
            means = [row[known].mean() for row, known in zip(rates, defined) if known.any()]
            return float(sum(means)), len(means)
        if self.decrease == "mean_batch":
            raise TypeError("MindSpore fails on the reduction 'mean_batch'")
        # Whichever axes are left must have one element, as MindSpore takes the result for a number.
        axis = {"none": (), "sum": None, "sum_batch": 0}.get(self.decrease, 1)
        total, weight = np.where(defined, rates, 0).sum(axis).item(), defined.sum(axis).item()
        return total * (1 if self.decrease == "mean_channel" else weight), weight

    def eval(self) -> Any:
        if not self.calculation_method:
            return _rate(self.metric_name, *sum(self._summaries, np.zeros(4))[:, None])
        amount, weight = self._totals()
        if not weight:
            raise RuntimeError(f"{self.metric_name} is undefined for every sample")
        return amount / weight
