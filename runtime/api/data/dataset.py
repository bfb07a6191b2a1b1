"""The base of all datasets. A pipeline is lazy, and runs in the thread that asks for its rows."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from ...core import V2_0, V2_7, at_least, constant, export
from ...core.arguments import typed, whole
from ...core.registry import Namespace, adapt_methods, member
from ...core.signatures import Adapted
from .iterators import DictIterator, TupleIterator
from .reading import Reading
from .rows import Row, in_pipeline

DatasetClass = TypeVar("DatasetClass", bound="type[Dataset]")
_steps = Namespace("dataset")  # they derive from Dataset, so they are found by name
_PLACEMENT = {"python_multiprocessing", "max_rowsize", "offload"}


def _check_options(method: str, options: dict[str, Any], known: set[str]) -> None:
    if unknown := set(options) - known:
        raise TypeError(f"{method}() has no parameter `{min(unknown)}`")


def check_workers(count: int | None) -> None:
    """Any number is accepted, as if the machine had the cores."""
    if count is not None:
        whole("num_parallel_workers", count)


class Dataset:
    """A subclass gives `_rows`, and whichever of `_columns` and `_count` differ from its input's."""

    _api_name = "dataset.Dataset"

    def __init__(self, *children: Dataset) -> None:
        self.children = [typed("a dataset", child, Dataset) for child in children]
        self.dataset_size: int | None = None

    def __getattr__(self, name: str) -> Any:
        found = member("dataset.Dataset", name, also=self._api_name)
        return found.__get__(self) if hasattr(found, "__get__") else found

    def _columns(self) -> list[str]:
        return self.children[0]._columns()

    def _count(self) -> int:
        return self.children[0].get_dataset_size()

    def _count_by_reading(self) -> int:
        with in_pipeline():
            return sum(1 for _ in self._rows(Reading()))

    def _rows(self, reading: Reading) -> Iterable[Row]:
        raise NotImplementedError

    def _read(self, reading: Reading) -> Iterator[Row]:
        """One epoch."""
        yield from self._rows(reading)
        reading.epochs += 1

    def _input(self, reading: Reading, number: int = 0) -> Iterator[Row]:
        return self.children[number]._read(reading.below(number))

    # Reading

    def create_tuple_iterator(
        self, columns: Any = None, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = True
    ) -> TupleIterator:
        return TupleIterator(
            self if columns is None else _steps.ProjectDataset(self, columns), num_epochs, output_numpy
        )

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = True
    ) -> DictIterator:
        return DictIterator(self, num_epochs, output_numpy)

    def __iter__(self) -> Iterator[Any]:
        return self.create_tuple_iterator(num_epochs=1)

    def __len__(self) -> int:
        if not at_least(V2_0):
            raise TypeError(f"object of type '{type(self).__name__}' has no len()")
        return self.get_dataset_size()

    def __bool__(self) -> bool:
        return not at_least(V2_0) or len(self) > 0

    def reset(self) -> None:
        """Each iterator starts afresh anyway."""

    # Questions

    def get_col_names(self) -> list[str]:
        return list(self._columns())

    def get_dataset_size(self) -> int:
        if self.dataset_size is None:
            self.dataset_size = self._count()
        return self.dataset_size

    def get_batch_size(self) -> int:
        return self.children[0].get_batch_size() if self.children else 1

    def get_repeat_count(self) -> int:
        return self.children[0].get_repeat_count() if self.children else 1

    def num_classes(self) -> int | None:
        return self.children[0].num_classes() if self.children else None

    def get_class_indexing(self) -> dict[str, int]:
        return self.children[0].get_class_indexing() if self.children else {}

    def is_shuffled(self) -> bool:
        return any(child.is_shuffled() for child in self.children)

    def is_sharded(self) -> bool:
        return any(child.is_sharded() for child in self.children)

    @functools.cached_property
    def _first_row(self) -> Row:
        return next(TupleIterator(self, 1, output_numpy=True), ())

    def output_shapes(self) -> list[list[int]]:
        return [list(values.shape) for values in self._first_row]

    def output_types(self) -> list[Any]:
        return [values.dtype for values in self._first_row]

    # Steps

    def map(
        self,
        operations: Any,
        input_columns: Any = None,
        output_columns: Any = None,
        column_order: Any = None,
        num_parallel_workers: int | None = None,
        **options: Any,
    ) -> Dataset:
        check_workers(num_parallel_workers)
        if column_order is not None and at_least(V2_0):
            raise (TypeError if at_least(V2_7) else ValueError)("map() no longer takes 'column_order': use project()")
        _check_options("map", options, {*_PLACEMENT, "cache", "callbacks"})
        return _steps.MapDataset(self, operations, input_columns, output_columns, column_order, options)

    def batch(
        self, batch_size: Any, drop_remainder: bool = False, num_parallel_workers: int | None = None, **options: Any
    ) -> Dataset:
        check_workers(num_parallel_workers)
        known = {"per_batch_map", "input_columns", "output_columns"}
        known |= set() if at_least(V2_0) else {"column_order", "pad_info"}
        _check_options("batch", options, known | _PLACEMENT)
        return _steps.BatchDataset(self, batch_size, drop_remainder, **{key: options.get(key) for key in known})

    def bucket_batch_by_length(self, **settings: Any) -> Dataset:
        return _steps.BucketBatchByLengthDataset(self, **settings)

    def shuffle(self, buffer_size: int) -> Dataset:
        return _steps.ShuffleDataset(self, buffer_size)

    def repeat(self, count: int | None = None) -> Dataset:
        return _steps.RepeatDataset(self, count)

    def take(self, count: int = -1) -> Dataset:
        return _steps.TakeDataset(self, count)

    def skip(self, count: int) -> Dataset:
        return _steps.SkipDataset(self, count)

    def filter(self, predicate: Any, input_columns: Any = None, num_parallel_workers: int | None = None) -> Dataset:
        check_workers(num_parallel_workers)
        return _steps.FilterDataset(self, predicate, input_columns)

    def project(self, columns: Any) -> Dataset:
        return _steps.ProjectDataset(self, columns)

    def rename(self, input_columns: Any, output_columns: Any) -> Dataset:
        return _steps.RenameDataset(self, input_columns, output_columns)

    def zip(self, datasets: Any) -> Dataset:
        others = datasets if isinstance(typed("datasets", datasets, Dataset, tuple), tuple) else (datasets,)
        return _steps.ZipDataset(self, *others)

    def concat(self, datasets: Any) -> Dataset:
        others = datasets if isinstance(typed("datasets", datasets, Dataset, list), list) else (datasets,)
        return _steps.ConcatDataset(self, *others)

    def __add__(self, datasets: Any) -> Dataset:
        return self.concat(datasets)

    def apply(self, apply_func: Callable[[Dataset], Dataset]) -> Dataset:
        return typed("the result of 'apply_func'", apply_func(self), Dataset)

    def flat_map(self, func: Callable[..., Dataset]) -> Dataset:
        parts = [func(*row) for row in TupleIterator(self, 1, output_numpy=True)]
        return typed("the result of 'func'", functools.reduce(operator.add, parts), Dataset)

    def split(self, sizes: Sequence[float], randomize: bool = True) -> tuple[Dataset, ...]:
        if self.is_sharded():
            raise RuntimeError("a dataset cannot be split after it has been sharded")
        counts = _split_counts(typed("sizes", sizes, list), self.get_dataset_size())
        return tuple(self._part(sum(counts[:n]), count, randomize) for n, count in enumerate(counts))

    def _part(self, start: int, count: int, randomize: bool) -> Dataset:
        source = _steps.ShuffleDataset(self, 10000, each_epoch=False) if randomize else self
        return _steps.TakeDataset(_steps.SkipDataset(source, start), count)


def _split_counts(sizes: list[float], total: int) -> list[int]:
    """Fractions are rounded, and the first part that can takes up the difference."""
    if not sizes or len(set(map(type, sizes))) > 1 or min(sizes) <= 0:
        raise ValueError(f"'sizes' must be positive, and all integers or all floats, but got {sizes}")
    counts = [round(size * total if isinstance(size, float) else size) for size in sizes]
    if isinstance(sizes[0], float) and abs(sum(sizes) - 1) > 1e-5:
        raise ValueError(f"the fractions in 'sizes' must add up to 1, but got {sizes}")
    if isinstance(sizes[0], float) and all(counts):
        spare = total - sum(counts)
        counts[next((n for n, count in enumerate(counts) if count + spare > 0), 0)] += spare
    if sum(counts) != total or min(counts) <= 0:
        raise RuntimeError(f"{total} rows cannot be split into parts of {sizes}")
    return counts


def _padded_batch(
    dataset: Dataset,
    batch_size: Any,
    drop_remainder: bool = False,
    num_parallel_workers: int | None = None,
    pad_info: Any = None,
) -> Dataset:
    check_workers(num_parallel_workers)
    return _steps.BatchDataset(dataset, batch_size, drop_remainder, pad_info=pad_info)


@export("dataset.zip")
def zip_datasets(datasets: tuple[Dataset, ...]) -> Dataset:
    if len(typed("datasets", datasets, tuple)) < 2:
        raise ValueError("zip() needs at least two datasets")
    return _steps.ZipDataset(*datasets)


def step(kind: DatasetClass) -> DatasetClass:
    """Register a class of dataset that a method makes. Programs test for these classes, but do not call them."""
    kind._api_name, kind.__module__ = f"dataset.{kind.__name__}", "mindspore.dataset"
    constant(kind._api_name, kind)
    return kind


step(Dataset)
constant("dataset.Dataset.padded_batch", Adapted(_padded_batch, "dataset.Dataset.padded_batch", skip=1), since=V2_0)
adapt_methods(Dataset, "dataset.Dataset", "map", "batch", "bucket_batch_by_length", "output_shapes")
adapt_methods(Dataset, "dataset.Dataset", "create_tuple_iterator", "create_dict_iterator")
