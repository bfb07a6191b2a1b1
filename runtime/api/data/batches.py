"""The steps that join rows into batches."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ....releases import V2_5
from ...core import at_least, constant
from ...core.arguments import typed, whole
from .dataset import Dataset, step
from .reading import Reading
from .rows import Row, column_value, names, own_copy, positions, replaced
from .steps import distinct
from .transforms.arrays import padded_to

_MAPS_TO_ONE_LIST = V2_5
PadInfo = dict[str, Any]  # by column: None, or the shape and the value to pad with


class BatchInfo:
    def __init__(self, epoch: int, batch: int) -> None:
        self._epoch, self._batch = epoch, batch

    def get_epoch_num(self) -> int:
        return self._epoch

    def get_batch_num(self) -> int:
        return self._batch


constant("dataset.BatchInfo", BatchInfo)


def _stacked(name: str, values: Sequence[Any]) -> Any:
    if isinstance(values[0], dict):
        return {key: _stacked(name, [column_value(item[key]) for item in values]) for key in values[0]}
    if len(shapes := {item.shape for item in values}) > 1:
        raise RuntimeError(f"the rows of a batch differ in the shape of the column {name!r}: {sorted(shapes)[:2]}")
    if len({item.dtype for item in values}) > 1 and values[0].dtype.kind not in "US":
        raise RuntimeError(f"the rows of a batch differ in the type of the column {name!r}")
    return np.stack(values)


def _padded(values: Sequence[Any], how: Any, open_size: int | None = None) -> list[Any]:
    """A size that is not given is `open_size`, or else the largest in the batch."""
    shape, fill = how or (None, None)
    largest = [max(sizes) for sizes in zip(*(item.shape for item in values))]
    if shape is not None and len(shape) != len(largest):
        raise RuntimeError(f"'pad_info' has the shape {shape} for a column of rank {len(largest)}")
    sizes = [(open_size or most) if size is None else size for size, most in zip(shape or largest, largest)]
    return [padded_to(item, sizes, fill) for item in values]


def _joined(names: list[str], columns: Sequence[Any], pad_info: PadInfo | None, open_size: int | None = None) -> Row:
    """An empty `pad_info` pads every column."""
    if pad_info is not None:
        positions(list(pad_info), names)
        columns = [
            _padded(values, pad_info.get(name), open_size) if name in (pad_info or names) else values
            for name, values in zip(names, columns)
        ]
    return tuple(map(_stacked, names, columns))


@step
class BatchDataset(Dataset):
    def __init__(
        self,
        source: Dataset,
        batch_size: Any,
        drop_remainder: bool,
        per_batch_map: Any = None,
        input_columns: Any = None,
        output_columns: Any = None,
        column_order: Any = None,
        pad_info: PadInfo | None = None,
    ) -> None:
        super().__init__(source)
        self.batch_size = batch_size if callable(batch_size) else whole("batch_size", batch_size)
        self.drop_remainder = typed("drop_remainder", drop_remainder, bool)
        self.input_columns, self.output_columns = names(input_columns), names(output_columns)
        self.per_batch_map, self.column_order, self.pad_info = per_batch_map, names(column_order), pad_info
        if per_batch_map is None and self.input_columns:
            raise ValueError("'input_columns' has no meaning without 'per_batch_map'")
        if per_batch_map is not None and pad_info is not None:
            raise ValueError("'pad_info' and 'per_batch_map' cannot be used together")

    def get_batch_size(self) -> int:
        return -1 if callable(self.batch_size) else self.batch_size

    def _mapped_places(self) -> list[int]:
        given = super()._columns()
        return positions(self.input_columns or given, given)

    def _columns_as_mapped(self) -> list[str]:
        given = super()._columns()
        if self.per_batch_map is None or not self.output_columns:
            return given
        return distinct(replaced(given, self._mapped_places(), self.output_columns))

    def _columns(self) -> list[str]:
        return self.column_order or self._columns_as_mapped()

    def _count(self) -> int:
        if callable(self.batch_size):
            return self._count_by_reading()
        full, left = divmod(super()._count(), self.batch_size)
        return full + (left > 0 and not self.drop_remainder)

    def _mapped(self, columns: list[Any], info: BatchInfo) -> Row:
        places = self._mapped_places()
        results = self.per_batch_map(*(list(map(own_copy, columns[place])) for place in places), info)
        expected = len(self.output_columns or places)
        is_bare = not isinstance(results, tuple) and at_least(_MAPS_TO_ONE_LIST)
        if len(results := (results,) if is_bare else tuple(results)) != expected:
            raise RuntimeError(f"'per_batch_map' must return a tuple with a list for each of its {expected} columns")
        return replaced(columns, places, [[column_value(item) for item in values] for values in results])

    def _rows(self, reading: Reading) -> Iterator[Row]:
        rows, made = self._input(reading), self._columns_as_mapped()
        order = positions(self._columns(), made)
        for number in itertools.count():
            info = BatchInfo(reading.epochs, number)
            size = whole("batch_size", self.batch_size(info)) if callable(self.batch_size) else self.batch_size
            group = list(itertools.islice(rows, size))
            if len(group) < (size if self.drop_remainder else 1):
                return
            columns = list(zip(*group))
            batch = _joined(made, self._mapped(columns, info) if self.per_batch_map else columns, self.pad_info)
            yield tuple(batch[place] for place in order)
            if len(group) < size:
                return


@step
class BucketBatchByLengthDataset(Dataset):
    def __init__(
        self,
        source: Dataset,
        column_names: list[str],
        bucket_boundaries: list[int],
        bucket_batch_sizes: list[int],
        element_length_function: Any = None,
        pad_info: PadInfo | None = None,
        pad_to_bucket_boundary: bool = False,
        drop_remainder: bool = False,
    ) -> None:
        super().__init__(source)
        if len(bucket_batch_sizes) != len(bucket_boundaries) + 1 or bucket_boundaries != sorted(set(bucket_boundaries)):
            raise ValueError("'bucket_boundaries' must rise, and 'bucket_batch_sizes' must have one element more")
        self.column_names, self.bucket_boundaries = names(column_names), bucket_boundaries
        self.bucket_batch_sizes, self.pad_info, self.drop_remainder = bucket_batch_sizes, pad_info or {}, drop_remainder
        self.element_length_function = element_length_function or len
        self.pad_to_bucket_boundary = pad_to_bucket_boundary

    def _count(self) -> int:
        return self._count_by_reading()

    def _emptied(self, bucket: list[Row], number: int) -> Row:
        if self.pad_to_bucket_boundary and number == len(self.bucket_boundaries):
            raise RuntimeError("a row in the last bucket has no boundary to be padded to")
        open_size = self.bucket_boundaries[number] - 1 if self.pad_to_bucket_boundary else None
        batch = _joined(self._columns(), list(zip(*bucket)), self.pad_info, open_size)
        bucket.clear()
        return batch

    def _rows(self, reading: Reading) -> Iterator[Row]:
        buckets: list[list[Row]] = [[] for _ in self.bucket_batch_sizes]
        places = positions(self.column_names, self._columns())
        for row in self._input(reading):
            length = self.element_length_function(*(row[place] for place in places))
            number = bisect.bisect_right(self.bucket_boundaries, length)
            buckets[number].append(row)
            if len(buckets[number]) == self.bucket_batch_sizes[number]:
                yield self._emptied(buckets[number], number)
        if not self.drop_remainder:
            yield from (self._emptied(bucket, number) for number, bucket in enumerate(buckets) if bucket)
