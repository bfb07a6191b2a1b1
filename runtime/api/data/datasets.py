"""Datasets of arrays and of Python iterables, with batching. Readers of files and transforms are not implemented."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ...core import NotImplementedInRuntime, Tensor, export, generator
from ...core.arguments import typed, whole
from ...core.registry import adapt_methods, member

Row = tuple[Any, ...]


class _Epochs:
    """Each loop over it is one epoch."""

    def __init__(self, rows: Callable[[], Iterator[Any]], count: int) -> None:
        self._rows, self._left, self._current = rows, count, None

    def __iter__(self) -> _Epochs:
        return self

    def __next__(self) -> Any:
        if self._current is None:
            if self._left == 0:
                raise RuntimeError("this iterator has given all the epochs that 'num_epochs' asked for")
            self._current, self._left = self._rows(), self._left - 1
        row = next(self._current, None)
        if row is None:
            self._current = None
            raise StopIteration
        return row


class _Rows:
    def _create(self, columns: Iterable[str], rows: Callable[[], Iterable[Row]], batch_size: int = 1) -> Any:
        self._columns, self._rows, self._batch_size, self._size = list(columns), rows, batch_size, None
        return self

    def __getattr__(self, name: str) -> Any:
        return member("dataset.GeneratorDataset", name)

    def get_col_names(self) -> list[str]:
        return list(self._columns)

    def get_batch_size(self) -> int:
        return self._batch_size

    def get_dataset_size(self) -> int:
        if self._size is None:
            self._size = sum(1 for _ in self._rows())
        return self._size

    def _iterator(self, shape: Callable[[Iterable[Any]], Any], num_epochs: int, output_numpy: bool) -> _Epochs:
        convert = np.array if output_numpy else Tensor
        return _Epochs(lambda: (shape(map(convert, row)) for row in self._rows()), num_epochs)

    def create_tuple_iterator(self, *, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = True) -> Any:
        return self._iterator(list, num_epochs, output_numpy)

    def create_dict_iterator(self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = True) -> Any:
        return self._iterator(lambda row: dict(zip(self._columns, row)), num_epochs, output_numpy)

    def __iter__(self) -> Iterator[Any]:
        return self.create_tuple_iterator(num_epochs=1)

    def batch(self, batch_size: int, drop_remainder: bool = False, num_parallel_workers: Any = None) -> Any:
        def batches() -> Iterator[Row]:
            rows = iter(self._rows())
            while len(group := list(itertools.islice(rows, batch_size))) >= (batch_size if drop_remainder else 1):
                yield tuple(map(np.stack, zip(*group)))

        if callable(batch_size):
            raise NotImplementedInRuntime("a batch size that changes")
        return _Rows()._create(self._columns, batches, whole("batch_size", batch_size))

    def repeat(self, count: int | None = None) -> Any:
        if count in (None, -1):
            raise NotImplementedInRuntime("repeating a dataset for ever")
        turns = range(whole("count", count))
        return _Rows()._create(self._columns, lambda: (row for _ in turns for row in self._rows()), self._batch_size)


# Behind the release's signatures, so that an argument that is not implemented says so.
adapt_methods(_Rows, "dataset.GeneratorDataset", "batch", "repeat", "create_tuple_iterator", "create_dict_iterator")


@export("dataset.GeneratorDataset")
class GeneratorDataset(_Rows):
    def __init__(
        self,
        source: Any,
        column_names: Any = None,
        *,
        num_parallel_workers: int = 1,
        shuffle: bool | None = None,
        python_multiprocessing: bool = True,
    ) -> None:
        """A source that can be indexed is shuffled unless told otherwise."""
        if not column_names:
            raise ValueError("a GeneratorDataset needs 'column_names'")
        columns = [column_names] if isinstance(column_names, str) else typed("column_names", column_names, list)

        def items() -> Any:
            if not (hasattr(source, "__getitem__") and hasattr(source, "__len__")):
                return source() if callable(source) else source
            order = range(len(source)) if shuffle is False else generator().permutation(len(source)).tolist()
            return (source[index] for index in order)

        def rows() -> Iterator[Row]:
            for item in items():
                row = tuple(map(np.asarray, item if isinstance(item, (tuple, list)) else (item,)))
                if len(row) != len(columns):
                    raise RuntimeError(f"the source gave {len(row)} values for the columns {columns}")
                yield row

        self._create(columns, rows)


@export("dataset.NumpySlicesDataset")
class NumpySlicesDataset(GeneratorDataset):
    def __init__(
        self, data: Any, column_names: Any = None, *, num_parallel_workers: int = 1, shuffle: bool | None = None
    ) -> None:
        given = data.values() if isinstance(data, dict) else data if isinstance(data, tuple) else [data]
        columns = [np.asarray(column) for column in given]
        if len({len(column) for column in columns}) != 1:
            raise ValueError("the columns of a NumpySlicesDataset must be of one length")
        names = list(data) if isinstance(data, dict) else [f"column_{n}" for n in range(len(columns))]
        super().__init__(list(zip(*columns)), column_names or names, shuffle=shuffle)
