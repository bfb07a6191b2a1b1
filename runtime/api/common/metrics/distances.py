"""Distances between the outlines of a predicted region and of the true one, in the last batch."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....core.arguments import typed
from ....kernels.arrays import Array, one_of
from .base import Collecting, public

_NORMS = {"euclidean": 2, "taxicab": 1, "chessboard": np.inf}


def _outline(region: Array) -> Array:
    """The coordinates of the points that have a neighbour outside the region."""
    framed = np.pad(region, 1)
    inner = np.all([np.roll(framed, step, axis) for axis in range(region.ndim) for step in (-1, 1)], 0)
    return np.argwhere(framed & ~inner)


class _BetweenOutlines(Collecting):
    _arity = 3

    def __init__(self, distance_metric: str) -> None:
        super().__init__()
        self.distance_metric = one_of("distance_metric", typed("distance_metric", distance_metric, str), _NORMS)

    def _regions(self, predicted: Array, wanted: Array, label: Any) -> list[Array]:
        return [image if image.dtype == bool else image == label for image in (predicted, wanted)]

    def _summarise(self, predicted: Array, wanted: Array, label: Any) -> Any:
        if predicted.shape != wanted.shape:
            raise ValueError(f"the shapes {predicted.shape} and {wanted.shape} differ")
        if not isinstance(label, (int, float)) or not (label in predicted or label in wanted):
            raise ValueError(f"the label {label!r} is in neither input")
        self._summaries.clear()
        return [_outline(region) for region in self._regions(predicted, wanted, label)]

    def _gaps(self, both_ways: bool) -> list[Array]:
        """From each point of one outline to the nearest of the other. Empty if either outline is."""
        ((predicted, wanted),) = self._batches()
        if not (len(predicted) and len(wanted)):
            return []
        norm = _NORMS[self.distance_metric]
        return [
            np.array([np.linalg.norm(ends - start, norm, 1).min() for start in starts], float if norm == 2 else "int32")
            for starts, ends in [(predicted, wanted), (wanted, predicted)][: 1 + both_ways]
        ]

    def _unbounded(self, both_ways: bool) -> float:
        """Infinity, of the type that MindSpore gives: NumPy's if it measured from some point."""
        return np.float64(np.inf) if len(self._batches()[0][0]) and not both_ways else np.inf


@public
class HausdorffDistance(_BetweenOutlines):
    def __init__(
        self, distance_metric: str = "euclidean", percentile: Any = None, directed: bool = False, crop: bool = True
    ) -> None:
        super().__init__(distance_metric)
        self.percentile, self.directed, self.crop = typed("percentile", percentile, float, type(None)), directed, crop

    def _regions(self, predicted: Array, wanted: Array, label: Any) -> list[Array]:
        regions = [predicted == label, wanted == label]
        if not self.crop:
            return regions
        # Cropping drops the axes along which the regions are one point thick, which changes their outlines.
        points = np.argwhere(regions[0] | regions[1])
        box = tuple(map(slice, points.min(0), points.max(0) + 1))
        return [region[box].squeeze() if len(points) > 1 else np.zeros(1, bool) for region in regions]

    def eval(self) -> Any:
        gaps = self._gaps(not self.directed)
        largest = [np.percentile(way, self.percentile) if self.percentile else way.max() for way in gaps]
        return max(largest) if gaps else self._unbounded(both_ways=False)


class _AverageDistance(_BetweenOutlines):
    def __init__(self, symmetric: bool = False, distance_metric: str = "euclidean") -> None:
        super().__init__(distance_metric)
        self.symmetric = typed("symmetric", symmetric, bool)

    def _mean(self, power: int) -> Any:
        gaps = self._gaps(self.symmetric)
        return np.mean([np.mean(way**power) for way in gaps]) if gaps else self._unbounded(self.symmetric)


@public
class MeanSurfaceDistance(_AverageDistance):
    def eval(self) -> Any:
        return self._mean(1)


@public
class RootMeanSquareDistance(_AverageDistance):
    def eval(self) -> Any:
        """MindSpore takes the root only of the symmetric distance."""
        return self._mean(2) ** (0.5 if self.symmetric else 1)
