"""What all metrics share, and the look-up of one by its name."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from ....core import Tensor, export
from ....core.registry import Namespace

T = TypeVar("T")
_BY_NAME = {
    **dict.fromkeys(("acc", "accuracy"), "Accuracy"),
    **{name.lower(): name for name in ("Dice", "Loss", "MAE", "MSE", "Perplexity", "Precision", "Recall", "ROC")},
    "F1": "F1",
    "auc": "auc",
    "bleu_score": "BleuScore",
    "confusion_matrix": "ConfusionMatrix",
    "confusion_matrix_metric": "ConfusionMatrixMetric",
    "cosine_similarity": "CosineSimilarity",
    "hausdorff_distance": "HausdorffDistance",
    "mean_surface_distance": "MeanSurfaceDistance",
    "occlusion_sensitivity": "OcclusionSensitivity",
    "root_mean_square_distance": "RootMeanSquareDistance",
    "top_1_accuracy": "Top1CategoricalAccuracy",
    "top_5_accuracy": "Top5CategoricalAccuracy",
    "topk": "TopKCategoricalAccuracy",
}


def public(target: T) -> T:
    """Register a class or function under its own name, in both homes of the metrics."""
    name = cast(Any, target).__name__
    return export(f"nn.{name}", f"train.{name}")(target)


@public
def rearrange_inputs(func: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(func)
    def update(metric: Metric, *inputs: Any) -> Any:
        return func(metric, *(inputs[position] for position in metric.indexes or range(len(inputs))))

    return update


@public
class Metric(ABC):
    _indexes: list[int] | None = None

    def __init__(self) -> None:
        self._indexes = None

    @property
    def indexes(self) -> list[int] | None:
        return self._indexes

    def set_indexes(self, indexes: list[int]) -> Metric:
        if not (isinstance(indexes, list) and all(isinstance(position, int) for position in indexes)):
            raise ValueError(f"'indexes' must be a list of integers, but got {indexes!r}")
        self._indexes = indexes
        return self

    def _convert_data(self, data: Any) -> np.ndarray:
        """Private by name, but users' own metrics call it."""
        if not isinstance(data, (Tensor, list, np.ndarray)):
            raise TypeError(f"a metric takes a Tensor, a list or a NumPy array, but got {type(data).__name__}")
        return data.asnumpy() if isinstance(data, Tensor) else np.asarray(data)

    def __call__(self, *inputs: Any) -> Any:
        self.clear()
        self.update(*inputs)
        return self.eval()

    @abstractmethod
    def clear(self) -> None: ...

    @abstractmethod
    def update(self, *inputs: Any) -> None: ...

    @abstractmethod
    def eval(self) -> Any: ...


class Collecting(Metric):
    """Keeps a summary of each batch, from which a subclass computes its result."""

    _arity, _arrays = 2, 2  # how many inputs a batch has, and how many of the first are arrays
    _counters: tuple[str, ...] = ()  # the attributes that add up the parts of a summary; users' subclasses touch them

    def __init__(self) -> None:
        super().__init__()
        Collecting.clear(self)

    def clear(self) -> None:
        self._summaries: list[Any] = []
        vars(self).update(dict.fromkeys(self._counters, 0))

    def _summarise(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        if len(inputs) != self._arity:
            raise ValueError(f"{type(self).__name__}.update takes {self._arity} inputs, but got {len(inputs)}")
        arrays = map(self._convert_data, inputs[: self._arrays])
        self._summaries.append(self._summarise(*arrays, *inputs[self._arrays :]))
        self._count(self._summaries[-1])

    def _count(self, summary: Any) -> None:
        for name, part in zip(self._counters, summary if self._counters else ()):
            setattr(self, name, getattr(self, name) + part)

    def _batches(self) -> list[Any]:
        if not self._summaries:
            raise RuntimeError(f"{type(self).__name__} has no data: call update before eval")
        return self._summaries

    def _totals(self) -> list[Any]:
        return [sum(column) for column in zip(*self._batches())]


class Averaging(Collecting):
    """A summary is an amount and the number of samples that it is shared between."""

    def eval(self) -> Any:
        amount, samples = (getattr(self, name) for name in self._counters)
        if not samples:
            raise RuntimeError(f"{type(self).__name__} has seen no samples: call update before eval")
        return (np.float64(amount) if isinstance(amount, np.generic) else amount) / samples


@public
def names() -> list[str]:
    return sorted(_BY_NAME)


@public
def get_metric_fn(name: str, *args: Any, **kwargs: Any) -> Any:
    return getattr(Namespace("nn"), _BY_NAME[name])(*args, **kwargs)


@export("nn.metrics.get_metrics", "nn.get_metrics")
def get_metrics(metrics: Any) -> Any:
    if isinstance(metrics, set):
        return {name: get_metric_fn(name) for name in metrics}
    if metrics is None or (
        isinstance(metrics, dict)
        and all(isinstance(name, str) and isinstance(metric, Metric) for name, metric in metrics.items())
    ):
        return metrics
    raise TypeError(f"'metrics' must be a set of names or a dict from names to Metrics, but got {metrics!r}")
