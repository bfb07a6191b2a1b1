"""Sources that read files of records: MindRecord, TFRecord and lines of text."""

from __future__ import annotations

import functools
import glob
import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ....releases import V2_5, V2_7
from ...core import NotImplementedInRuntime, at_least, export
from ...core.arguments import typed
from ...formats import example_format, record_format
from . import config
from .dataset import Dataset, check_workers
from .image_files import locate, refuse_unsupported
from .reading import Reading
from .rows import Row, names, positions
from .samplers import BuiltinSampler, DistributedSampler, Shuffle, check_shards, shuffles
from .sources import MappableDataset

_BYTES_FIELD_IS_ONE_VALUE = V2_5
_DEALS_ROWS_TO_SHARDS = V2_7


def _record_value(value: Any, kind: str) -> Any:
    if kind == "bytes":
        return np.array([value]) if at_least(_BYTES_FIELD_IS_ONE_VALUE) else np.frombuffer(value, np.uint8).copy()
    return np.array(value, str if kind == "string" else kind)


@export("dataset.MindDataset")
class MindDataset(MappableDataset):
    def __init__(
        self,
        dataset_files: Any = None,
        columns_list: list[str] | None = None,
        padded_sample: dict[str, Any] | None = None,
        num_padded: int | None = None,
        **sampling: Any,
    ) -> None:
        self.dataset_files = typed("dataset_files", sampling.pop("dataset_file", dataset_files), str, list)
        for path in [self.dataset_files] if isinstance(self.dataset_files, str) else self.dataset_files:
            if not os.path.isfile(path):
                raise ValueError(f"{path}: there is no such MindRecord file")
        if (padded_sample is None) != (num_padded is None):
            raise RuntimeError("'padded_sample' and 'num_padded' must be given together")
        if not isinstance(sampling.get("sampler"), (BuiltinSampler, type(None))):
            raise ValueError("a MindDataset takes only the built-in samplers")
        refuse_unsupported(self._api_name, sampling)
        super().__init__(names(columns_list), **sampling)
        self.columns_list, self.padded_sample, self.num_padded = self.column_names, padded_sample, num_padded or 0

    @functools.cached_property
    def _shards(self) -> list[record_format.Shard]:
        return record_format.open_shards(self.dataset_files)

    @functools.cached_property
    def _sizes(self) -> list[int]:
        return [*map(len, self._shards), self.num_padded]

    def _columns(self) -> list[str]:
        stored = sorted(self._shards[0].schema)
        return [stored[place] for place in positions(self.columns_list or stored, stored)]

    def _size(self) -> int:
        return sum(self._sizes)

    def _rows(self, reading: Reading) -> Iterable[Row]:
        if isinstance(self.sampler, DistributedSampler):
            self.sampler._in_runs = not at_least(_DEALS_ROWS_TO_SHARDS)
        return super()._rows(reading)

    def _row(self, index: Any) -> Row:
        number, place = locate(index, self._sizes)
        record: Any = self._shards[number][place] if number < len(self._shards) else self.padded_sample
        return tuple(_record_value(record[name], self._shards[0].schema[name]["type"]) for name in self._columns())


@export("dataset.Schema")
class Schema:
    def __init__(self, schema_file: str | None = None) -> None:
        self._columns: dict[str, dict[str, Any]] = {}
        self._most_rows = 0
        if schema_file is not None:
            if not os.path.isfile(schema_file):
                raise ValueError(f"{schema_file}: there is no such schema file")
            with open(schema_file, encoding="utf-8") as file:
                try:
                    self.from_json(json.load(file))
                except (ValueError, LookupError, TypeError) as error:
                    raise RuntimeError(f"{schema_file}: the file is not a schema in JSON: {error!r}") from error

    def add_column(self, name: str, de_type: Any, shape: list[int] | None = None) -> None:
        self._columns[name] = {"type": str(de_type).lower(), "shape": shape}

    def parse_columns(self, columns: Any) -> None:
        self._columns = (
            dict(sorted(columns.items()))
            if isinstance(columns, dict)
            else {column["name"]: column for column in columns}
        )

    def from_json(self, json_obj: dict[str, Any]) -> None:
        self.parse_columns(json_obj["columns"])
        self._most_rows = json_obj.get("numRows", 0)


def _in_turns(files: list[Any], readers: int) -> Iterator[Any]:
    """Each of MindSpore's threads reads every n-th file, and they hand in their rows in turn."""
    shares = [itertools.chain.from_iterable(files[n::readers]) for n in range(readers)]
    return (item for turn in itertools.zip_longest(*shares) for item in turn if item is not None)


class _Files(Dataset):
    """A source that reads whole files and takes no sampler. A subclass gives `_places` and `_row`."""

    def __init__(
        self,
        dataset_files: Any,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: Any = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        shard_equal_rows: bool = False,
        **others: Any,
    ) -> None:
        super().__init__()
        refuse_unsupported(self._api_name, others)
        check_shards(num_shards, shard_id)
        check_workers(num_parallel_workers)
        found = []
        for pattern in [dataset_files] if isinstance(dataset_files, str) else typed("the files", dataset_files, list):
            if not (matches := [path for path in glob.glob(pattern, recursive=True) if os.path.isfile(path)]):
                raise ValueError(f"{pattern}: no file has this name")
            found += matches
        self.dataset_files, self.num_samples = sorted(found), num_samples or 0
        self.num_parallel_workers, self.shard_equal_rows = num_parallel_workers, shard_equal_rows
        self.num_shards, self.shard_id = num_shards or 1, shard_id or 0
        self._shuffle = Shuffle.FALSE if not shuffles(shuffle) else shuffle if shuffle is Shuffle.FILES else True

    def _places(self, path: str) -> list[tuple[int, int]]:
        """Where each row of a file starts, and its length."""
        raise NotImplementedError

    def _row(self, path: str, start: int, length: int) -> Row:
        raise NotImplementedError

    @functools.cached_property
    def _files(self) -> list[list[tuple[str, int, int]]]:
        return [[(path, *place) for place in self._places(path)] for path in self.dataset_files]

    def _of_this_shard(self, files: list[list[Any]]) -> list[list[Any]]:
        if not self.shard_equal_rows:
            return files[self.shard_id :: self.num_shards]
        rows = [row for file in files for row in file]
        each = math.ceil(len(rows) / self.num_shards)
        mine = (rows * 2)[self.shard_id * each : (self.shard_id + 1) * each]
        return [list(run) for _, run in itertools.groupby(mine, key=lambda row: row[0])]

    def _count(self) -> int:
        count = sum(map(len, self._of_this_shard(self._files)))
        return min(count, self.num_samples or count)

    def _rows(self, reading: Reading) -> Iterable[Row]:
        files = self._files
        if self.is_shuffled():
            files = [files[number] for number in reading.draws.permutation(len(files))]
        readers = self.num_parallel_workers or config.setting("num_parallel_workers")
        chosen = list(_in_turns(self._of_this_shard(files), readers))[: self.num_samples or None]
        order = reading.draws.permutation(len(chosen)) if self._shuffle is True else range(len(chosen))
        return (self._row(*chosen[number]) for number in order)

    def is_shuffled(self) -> bool:
        return self._shuffle is not Shuffle.FALSE

    def is_sharded(self) -> bool:
        return self.num_shards > 1


@export("dataset.TFRecordDataset")
class TFRecordDataset(_Files):
    def __init__(self, dataset_files: Any, schema: Any = None, columns_list: Any = None, **reading: Any) -> None:
        if reading.pop("compression_type", None):
            raise NotImplementedInRuntime("a compressed TFRecord file")
        super().__init__(dataset_files, **reading)
        self.schema = Schema(schema) if isinstance(schema, str) else schema
        self.columns_list = names(columns_list)
        self.num_samples = self.num_samples or (self.schema._most_rows if self.schema else 0)

    def _places(self, path: str) -> list[tuple[int, int]]:
        return example_format.places(path)

    @functools.cached_property
    def _layout(self) -> dict[str, dict[str, Any]]:
        first = next(itertools.chain.from_iterable(self._files), None)
        if self.schema:
            known = self.schema._columns
        elif first:
            path, start, length = first
            known = {name: {} for name in sorted(example_format.read(path, start, length))}
        else:
            raise RuntimeError("the TFRecord files hold no rows, and there is no schema")
        positions(self.columns_list, list(known))
        return {name: known[name] for name in self.columns_list or known}

    def _columns(self) -> list[str]:
        return list(self._layout)

    def _row(self, path: str, start: int, length: int) -> Row:
        features = example_format.read(path, start, length)
        positions(list(self._layout), list(features))
        return tuple(_feature_value(features[name], column) for name, column in self._layout.items())


def _feature_value(feature: Any, column: dict[str, Any]) -> Any:
    kind, shape = column.get("type"), column.get("shape")
    if not isinstance(feature, list):
        values = feature.astype(kind or feature.dtype)
    elif kind == "string":
        values = np.array([item.decode() for item in feature])
    else:  # byte strings are padded with spaces to the longest
        longest = max(map(len, feature), default=0)
        values = np.frombuffer(b"".join(item.ljust(longest) for item in feature), kind or np.uint8).copy()
    return values if shape is None and column.get("rank") != 0 else values.reshape(shape or ())


@export("dataset.TextFileDataset")
class TextFileDataset(_Files):
    def _columns(self) -> list[str]:
        return ["text"]

    def _places(self, path: str) -> list[tuple[int, int]]:
        with open(path, "rb") as file:
            lengths = [(len(line), len(line.removesuffix(b"\n"))) for line in file]
        starts = itertools.accumulate((whole for whole, _ in lengths), initial=0)
        return [(start, length) for start, (_, length) in zip(starts, lengths) if length]

    def _row(self, path: str, start: int, length: int) -> Row:
        with open(path, "rb") as file:
            file.seek(start)
            return (np.array(file.read(length).decode()),)
