"""What each stage of a data pipeline gives. Real MindSpore shows only a pipeline's end, so each start of it is run."""

from __future__ import annotations

import inspect
import itertools
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np

from ...probe.hooks import patch
from ...probe.messages import Leaf, SourceLine
from ...probe.values import describe
from .datasets import column_values
from .events import Stage
from .streams import ProgramStreams

_SKETCH_SIZE = 509
_MOST_ROWS = 256
_MOST_ARRAYS = 20_000
_RUNNING_USER_CODE = ("GeneratorDataset", "BatchDataset", "Compose")


class StageSampler:
    """`site_of` gives the line that made a dataset or a transform."""

    def __init__(
        self,
        ms: Any,
        streams: ProgramStreams,
        site_of: Callable[[Any], SourceLine | None],
        undo: ExitStack,
    ) -> None:
        self._streams, self._site_of = streams, site_of
        self._maps: dict[int, tuple[Any, list[Any], Any]] = {}
        self._arrays: list[tuple[SourceLine, int]] | None = None
        patch(undo, ms.dataset.Dataset, "map", self._map)

    def saw(self, site: SourceLine, value: Any) -> None:
        """An expression of the user's has given `value`."""
        arrays = self._arrays
        if arrays is not None and len(arrays) < _MOST_ARRAYS and isinstance(value, np.ndarray):
            arrays.append((site, zlib.crc32(column_values(value).tobytes())))

    def sample(self, dataset: Any, batches: int) -> tuple[list[Stage], list[str]]:
        """The stages, source first, with the rows that went into so many batches; and the names of the last columns."""
        stages = list(self._stages(dataset, batches))
        return stages, list(dataset.get_col_names())

    def _map(self, original: Any, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        mapped = original(dataset, *args, **kwargs)
        given = {**dict(zip(("operations", "input_columns"), args)), **kwargs}
        operations = given["operations"]
        listed = list(operations) if isinstance(operations, (list, tuple)) else [operations]
        self._maps[id(mapped)] = mapped, listed, given.get("input_columns")
        return mapped

    def _stages(self, dataset: Any, rows: int) -> Iterator[Stage]:
        for child in dataset.children:
            per_row = max(dataset.get_batch_size() // max(child.get_batch_size(), 1), 1)
            yield from self._stages(child, min(rows * per_row, _MOST_ROWS))
        _, operations, columns = self._maps.get(id(dataset), (None, [], None))
        for count, operation in enumerate(operations[:-1], 1):
            with _without_consumer(dataset.children[0]) as source:
                yield from self._stage(operation, source.map(operations[:count], columns), rows)
        yield from self._stage(operations[-1] if operations else dataset, dataset, rows)

    def _stage(self, maker: Any, dataset: Any, rows: int) -> Iterator[Stage]:
        columns: dict[str, list[Leaf]] = {}
        self._arrays = arrays = []
        # The start of a list of transforms need not give arrays, nor as many as there are columns.
        with suppress(Exception), self._streams.pipeline(object()):
            for row in itertools.islice(dataset.create_dict_iterator(num_epochs=1, output_numpy=True), rows):
                for name, value in row.items():
                    columns.setdefault(name, []).append(describe("", column_values(value), _SKETCH_SIZE))
        self._arrays = None
        name = maker.__name__ if inspect.isroutine(maker) else type(maker).__name__
        module = maker.__module__ if inspect.isfunction(maker) else type(maker).__module__
        is_users = not str(module).startswith(("mindspore", "msrewrite")) or name in _RUNNING_USER_CODE
        if columns:
            site = self._site_of(maker) or self._site_of(dataset)
            yield Stage(name, site, columns, list(dataset.get_col_names()), is_users, list(arrays))


@contextmanager
def _without_consumer(dataset: Any) -> Iterator[Any]:
    """Real MindSpore lets a dataset feed only one other."""
    consumers = vars(dataset).get("parent", [])
    kept, consumers[:] = list(consumers), []
    try:
        yield dataset
    finally:
        consumers[:] = kept
