"""The steps of a pipeline that choose, order or join rows and columns, and change no value."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...core.arguments import typed, whole
from .dataset import Dataset, step
from .reading import Reading
from .rows import Row, names, positions
from .samplers import DistributedSampler

ALL = -1


def _count_or_all(count: int | None) -> int:
    return ALL if count in (None, ALL) else whole("count", count)


@step
class ShuffleDataset(Dataset):
    def __init__(self, source: Dataset, buffer_size: int, each_epoch: bool = True) -> None:
        super().__init__(source)
        self.buffer_size, self.reshuffle_each_epoch = whole("buffer_size", buffer_size, least=2), each_epoch

    def is_shuffled(self) -> bool:
        return True

    def _rows(self, reading: Reading) -> Iterator[Row]:
        """Each row is drawn from a buffer, and the next row of the input takes its place."""
        draws, rows = (reading if self.reshuffle_each_epoch else Reading()).draws, self._input(reading)
        buffer = list(itertools.islice(rows, self.buffer_size))
        while buffer:
            place = int(draws.integers(len(buffer)))
            buffer[place], buffer[-1] = buffer[-1], buffer[place]
            yield buffer.pop()
            buffer += itertools.islice(rows, 1)


@step
class RepeatDataset(Dataset):
    def __init__(self, source: Dataset, count: int | None) -> None:
        super().__init__(source)
        self.count = _count_or_all(count)

    def get_repeat_count(self) -> int:
        return self.count

    def _count(self) -> int:
        return super()._count() * abs(self.count)

    def _rows(self, reading: Reading) -> Iterator[Row]:
        for _ in itertools.count() if self.count == ALL else range(self.count):
            rows = self._input(reading)
            if (first := next(rows, None)) is None:
                return
            yield first
            yield from rows


@step
class TakeDataset(Dataset):
    def __init__(self, source: Dataset, count: int) -> None:
        super().__init__(source)
        self.count = _count_or_all(typed("count", count, int))

    def _count(self) -> int:
        return super()._count() if self.count == ALL else min(super()._count(), self.count)

    def _rows(self, reading: Reading) -> Iterable[Row]:
        return itertools.islice(self._input(reading), None if self.count == ALL else self.count)


@step
class SkipDataset(Dataset):
    def __init__(self, source: Dataset, count: int) -> None:
        super().__init__(source)
        self.count = whole("count", count, least=0)

    def _count(self) -> int:
        return max(super()._count() - self.count, 0)

    def _rows(self, reading: Reading) -> Iterable[Row]:
        return itertools.islice(self._input(reading), self.count, None)


@step
class FilterDataset(Dataset):
    def __init__(self, source: Dataset, predicate: Any, input_columns: Any) -> None:
        super().__init__(source)
        if not callable(predicate):
            raise TypeError(f"'predicate' must be a function, but got {predicate!r}")
        self.predicate, self.input_columns = predicate, names(input_columns)

    def _count(self) -> int:
        return self._count_by_reading()

    def _rows(self, reading: Reading) -> Iterable[Row]:
        places = positions(self.input_columns or self._columns(), self._columns())
        return (row for row in self._input(reading) if self.predicate(*(row[place] for place in places)))


@step
class ProjectDataset(Dataset):
    def __init__(self, source: Dataset, columns: Any) -> None:
        super().__init__(source)
        self.columns = names(typed("columns", columns, str, list))
        if not self.columns:
            raise ValueError("project() needs at least one column")

    def _columns(self) -> list[str]:
        positions(self.columns, super()._columns())
        return self.columns

    def _rows(self, reading: Reading) -> Iterable[Row]:
        places = positions(self.columns, super()._columns())
        return (tuple(row[place] for place in places) for row in self._input(reading))


def distinct(columns: Iterable[str]) -> list[str]:
    listed = list(columns)
    if len(set(listed)) < len(listed):
        raise RuntimeError(f"two columns would have the same name: {listed}")
    return listed


@step
class RenameDataset(Dataset):
    def __init__(self, source: Dataset, input_columns: Any, output_columns: Any) -> None:
        super().__init__(source)
        old, new = names(input_columns), names(output_columns)
        if len(old) != len(new):
            raise ValueError(f"rename() needs a new name for each column, but got {old} and {new}")
        self._new_names = dict(zip(old, new))

    def _columns(self) -> list[str]:
        positions(list(self._new_names), super()._columns())
        return distinct(self._new_names.get(name, name) for name in super()._columns())

    def _rows(self, reading: Reading) -> Iterable[Row]:
        return self._input(reading)


@step
class ZipDataset(Dataset):
    def _columns(self) -> list[str]:
        return distinct(name for child in self.children for name in child._columns())

    def _count(self) -> int:
        return min(child.get_dataset_size() for child in self.children)

    def _rows(self, reading: Reading) -> Iterable[Row]:
        return (sum(parts, ()) for parts in zip(*(self._input(reading, n) for n in range(len(self.children)))))


def _layout(row: Row) -> list[Any]:
    return [(x.dtype.kind if x.dtype.kind in "US" else x.dtype, x.ndim) for x in row if isinstance(x, np.ndarray)]


@step
class ConcatDataset(Dataset):
    _shard = (0, 1)  # the first row, and the distance to the next

    def use_sampler(self, sampler: DistributedSampler) -> None:
        """The rows are dealt to the shards in turn, and none is dealt twice."""
        if typed("sampler", sampler, DistributedSampler).is_shuffled() or sampler.num_samples is not None:
            raise ValueError("the sampler of a concatenation can neither shuffle nor have 'num_samples'")
        self._shard, self.dataset_size = (sampler.shard_id, sampler.num_shards), None

    def _columns(self) -> list[str]:
        found = [child._columns() for child in self.children]
        if any(columns != found[0] for columns in found):
            raise RuntimeError(f"datasets with different columns cannot be concatenated: {found}")
        return found[0]

    def _count(self) -> int:
        return len(range(self._shard[0], sum(child.get_dataset_size() for child in self.children), self._shard[1]))

    def _rows(self, reading: Reading) -> Iterator[Row]:
        return itertools.islice(self._all_rows(reading), self._shard[0], None, self._shard[1])

    def _all_rows(self, reading: Reading) -> Iterator[Row]:
        expected = None
        for number in range(len(self.children)):
            rows = self._input(reading, number)
            for first in itertools.islice(rows, 1):
                if _layout(first) != (expected := expected or _layout(first)):
                    raise RuntimeError("datasets whose columns differ in type or rank cannot be concatenated")
                yield first
            yield from rows
