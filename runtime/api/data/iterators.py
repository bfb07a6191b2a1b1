"""The iterators that hand a dataset's rows to the program."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ....releases import V1_9
from ...core import V2_8, Tensor, at_least, constant
from ...core.arguments import typed
from .reading import Reading
from .rows import Row, in_pipeline

_GIVES_TEXT = V1_9


class TupleIterator:
    """Each loop over it is one epoch."""

    def __init__(self, dataset: Any, num_epochs: int, output_numpy: bool) -> None:
        if typed("num_epochs", num_epochs, int) < -1:
            raise ValueError(f"'num_epochs' must be -1 or more, but got {num_epochs}")
        self.dataset, self._columns = dataset, dataset.get_col_names()
        self._left, self._output_numpy = num_epochs, typed("output_numpy", output_numpy, bool)
        self._reading = Reading()
        self._epoch: Iterator[Row] | None = None

    def __iter__(self) -> TupleIterator:
        return self

    def __next__(self) -> Any:
        if (epoch := self._epoch) is None:
            if self._left == 0:
                raise RuntimeError("this iterator has given all the epochs that 'num_epochs' asked for")
            epoch = self._epoch = self.dataset._read(self._reading)
            self._left -= 1
        with in_pipeline():
            row = next(epoch, None)
        if row is None:
            self._epoch = None
            raise StopIteration
        return self._arranged(map(self._handed_out, row))

    def _arranged(self, values: Iterator[Any]) -> Any:
        return list(values)

    def _handed_out(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._handed_out(item) for key, item in value.items()}
        values = np.array(value)
        if not self._output_numpy and not (values.dtype.kind in "US" and at_least(V2_8)):
            return Tensor(values)
        return np.char.encode(values) if values.dtype.kind == "U" and not at_least(_GIVES_TEXT) else values

    def get_col_names(self) -> list[str]:
        return list(self._columns)

    def stop(self) -> None:
        self._epoch, self._left = None, 0

    release = stop


class DictIterator(TupleIterator):
    def _arranged(self, values: Iterator[Any]) -> Any:
        return dict(zip(self._columns, values))


constant("dataset.TupleIterator", TupleIterator)
constant("dataset.DictIterator", DictIterator)
