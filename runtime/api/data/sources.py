"""Sources whose rows come from Python: sequences, iterables, generators and arrays."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any

import numpy as np

from ....releases import V1_7, V2_5
from ...core import Tensor, at_least, dtypes, export
from ...core.arguments import typed
from .dataset import Dataset, check_workers, step
from .reading import Reading
from .rows import Row, column_value, names
from .samplers import BuiltinSampler, RandomSampler, SequentialSampler, select_sampler

_ARRAY_IS_ONE_COLUMN = V1_7
_SCALAR_IS_ONE_COLUMN = V2_5


@step
class MappableDataset(Dataset):
    """A source whose rows have numbers, so that a sampler can choose them. A subclass gives `_size` and `_row`."""

    def __init__(
        self,
        columns: Sequence[str],
        *,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: Any = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        super().__init__()
        check_workers(num_parallel_workers)
        self.column_names, self.num_samples = list(columns), num_samples or 0
        self.num_shards, self.shard_id = num_shards or 1, shard_id or 0
        self.sampler = select_sampler(sampler, num_samples, shuffle, num_shards, shard_id)

    def _size(self) -> int:
        raise NotImplementedError

    def _row(self, index: Any) -> Row:
        raise NotImplementedError

    def _columns(self) -> list[str]:
        return self.column_names

    def _count(self) -> int:
        return self.sampler._count(self._size())

    def _rows(self, reading: Reading) -> Iterable[Row]:
        return map(self._row, self.sampler._indices(self._size(), reading))

    def is_shuffled(self) -> bool:
        return self.sampler.is_shuffled()

    def is_sharded(self) -> bool:
        return self.sampler.is_sharded()

    def add_sampler(self, new_sampler: BuiltinSampler) -> None:
        new_sampler.add_child(self.sampler)
        self.sampler, self.dataset_size = new_sampler, None

    def use_sampler(self, new_sampler: BuiltinSampler) -> None:
        typed("new_sampler", new_sampler, BuiltinSampler).child_sampler = self.sampler.child_sampler
        self.sampler, self.dataset_size = new_sampler, None

    def _part(self, start: int, count: int, randomize: bool) -> Dataset:
        part = copy.copy(self)
        if randomize:
            once = RandomSampler()
            once.reshuffle_each_epoch = False
            part.add_sampler(once)
        part.add_sampler(SequentialSampler(start, count))
        part.add_sampler(SequentialSampler())  # for `use_sampler` to replace
        return part


def _one_ahead(rows: Iterator[Row]) -> Iterator[Row]:
    """MindSpore prefetches, so a source that refills an array overwrites a row that was not copied."""
    for held in itertools.islice(rows, 1):
        for row in rows:
            yield held
            held = row
        yield held


@export("dataset.GeneratorDataset")
class GeneratorDataset(MappableDataset):
    def __init__(
        self,
        source: Any,
        column_names: Any = None,
        column_types: Any = None,
        schema: Any = None,
        num_samples: int | None = None,
        num_parallel_workers: int = 1,
        shuffle: Any = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        python_multiprocessing: bool = True,
        max_rowsize: Any = None,
    ) -> None:
        """Only a source that can be indexed is shuffled, sampled or sharded."""
        self._is_indexed = hasattr(source, "__getitem__")
        if not (self._is_indexed or callable(source) or isinstance(source, Iterable)):
            raise TypeError(f"'source' must be callable, iterable or indexable, but got {type(source).__name__}")
        if not self._is_indexed and (sampler is not None or num_shards is not None):
            raise ValueError("a source that cannot be indexed takes neither a sampler nor shards")
        if column_names is None and schema is None:
            raise ValueError("a GeneratorDataset needs 'column_names' or a 'schema'")
        if (num_shards is None) != (shard_id is None):
            raise ValueError("'num_shards' and 'shard_id' must be given together")
        if sampler is not None and not isinstance(sampler, BuiltinSampler):
            shuffle = num_shards = shard_id = None
        super().__init__(
            names(column_names) if schema is None else list(schema._columns),
            num_samples=num_samples,
            num_parallel_workers=num_parallel_workers,
            shuffle=shuffle,
            sampler=sampler,
            num_shards=num_shards,
            shard_id=shard_id,
        )
        self.source: Any = list(source) if isinstance(source, zip) else source
        self._is_indexed |= isinstance(source, zip)
        self.source_len = len(self.source) if isinstance(self.source, Sized) else -1
        self.column_types = list(column_types or ())

    def _size(self) -> int:
        if self.source_len < 0:
            raise RuntimeError("a source that has __getitem__ needs __len__ too")
        return self.source_len

    def _row(self, index: Any) -> Row:
        return self._as_row(self.source[index])

    def _as_row(self, item: Any) -> Row:
        is_single = isinstance(item, (int, float, str, bytes, dict, np.ndarray, Tensor))
        is_single |= isinstance(item, np.generic) and at_least(_SCALAR_IS_ONE_COLUMN)
        columns: Any = [item] if is_single and at_least(_ARRAY_IS_ONE_COLUMN) else item
        row = tuple(map(column_value, columns))
        if len(row) != len(self.column_names):
            raise RuntimeError(f"the source gave {len(row)} values for the columns {self.column_names}")
        for name, values, wanted in zip(self.column_names, row, self.column_types):
            if wanted is not None and dtypes.from_numpy(values.dtype) != wanted:
                raise RuntimeError(f"the source gave {values.dtype} for the column {name!r}, which should be {wanted}")
        return row

    def _count(self) -> int:
        if self._is_indexed:
            return super()._count()
        length = self.source_len
        return self._count_by_reading() if length < 0 else min(self.num_samples or length, length)

    def _rows(self, reading: Reading) -> Iterable[Row]:
        if self._is_indexed:
            return _one_ahead(iter(super()._rows(reading)))
        items: Any = self.source if isinstance(self.source, Iterable) else self.source()
        return _one_ahead(map(self._as_row, itertools.islice(items, self.num_samples or None)))

    def is_shuffled(self) -> bool:
        return self._is_indexed and super().is_shuffled()

    def _part(self, start: int, count: int, randomize: bool) -> Dataset:
        return (MappableDataset if self._is_indexed else Dataset)._part(self, start, count, randomize)


class _Slices:
    def __init__(self, columns: Sequence[Any]) -> None:
        self._arrays = [np.array(column) for column in columns]
        if len({len(values) for values in self._arrays}) != 1 or not len(self):
            raise ValueError("the columns of a NumpySlicesDataset must be of one length, and not empty")

    def __len__(self) -> int:
        return len(self._arrays[0])

    def __getitem__(self, index: int) -> Row:
        return tuple(values[index, ...] for values in self._arrays)


@export("dataset.NumpySlicesDataset")
class NumpySlicesDataset(GeneratorDataset):
    def __init__(self, data: Any, column_names: Any = None, **sampling: Any) -> None:
        typed("data", data, list, tuple, dict, np.ndarray)
        columns = list(data.values() if isinstance(data, dict) else data if isinstance(data, tuple) else [data])
        usual = list(data) if isinstance(data, dict) else [f"column_{n}" for n in range(len(columns))]
        if column_names is not None and len(names(column_names)) != len(columns):
            raise ValueError(f"the data has {len(columns)} columns, but 'column_names' is {column_names}")
        super().__init__(_Slices(columns), column_names or usual, **sampling)


@export("dataset.PaddedDataset")
class PaddedDataset(GeneratorDataset):
    def __init__(self, padded_samples: list[dict[str, Any]]) -> None:
        if not typed("padded_samples", padded_samples, list):
            raise ValueError("'padded_samples' cannot be empty")
        columns = list(padded_samples[0])
        super().__init__([[sample[name] for name in columns] for sample in padded_samples], columns, shuffle=False)
