"""How much a network's score for a class falls when each part of its input is covered."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from ....core import wrap
from ....core.arguments import typed
from ....kernels.arrays import Array
from .base import Collecting, public


@public
class OcclusionSensitivity(Collecting):
    _arity, _arrays = 3, 0

    def __init__(self, pad_val: float = 0.0, margin: int = 2, n_batch: int = 128, b_box: Any = None) -> None:
        super().__init__()
        self.pad_val, self.margin = typed("pad_val", pad_val, float), typed("margin", margin, int, list)
        self.n_batch, self.b_box = typed("n_batch", n_batch, int), typed("b_box", b_box, list, type(None))

    def _spans(self, shape: tuple[int, ...]) -> list[range]:
        """`b_box` holds the first and the last place along each axis. A negative one means the edge."""
        box = [-1] * (2 * len(shape)) if self.b_box is None else self.b_box
        spans = [range(max(a, 0), size if b < 0 else b + 1) for a, b, size in zip(box[::2], box[1::2], shape)]
        if len(box) != 2 * len(shape) or not all(span and span.stop <= size for span, size in zip(spans, shape)):
            raise ValueError(f"'b_box', {box}, does not fit a sample of shape {shape}")
        return spans

    def _covered(self, sample: Array, place: tuple[int, ...]) -> Array:
        covered = sample.copy()
        covered[tuple(slice(max(at - self.margin, 0), at + self.margin) for at in place)] = self.pad_val
        return covered

    def _summarise(self, model: Any, image: Any, label: Any) -> Array:
        image, label = self._convert_data(image), self._convert_data(label)
        if len(image) != 1 or label.size != 1:
            raise RuntimeError("OcclusionSensitivity takes one sample and one label at a time")
        if label.ndim:
            raise ValueError(f"the label must be a scalar, but has the shape {label.shape}")
        spans, column = self._spans(image.shape[1:]), label.item()
        baseline = float(model(wrap(image)).asnumpy()[0, column])
        places, scores = itertools.product(*spans), []
        while batch := [self._covered(image[0], place) for place in itertools.islice(places, self.n_batch)]:
            scores.extend(model(wrap(np.stack(batch))).asnumpy()[:, column])
        return baseline - np.reshape(scores, [len(span) for span in spans]).squeeze()

    def eval(self) -> Array:
        return self._batches()[-1]
