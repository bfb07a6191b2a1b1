"""Handing a dataset to a network, row by row or, as on a device that the data is sunk to, in runs of several."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from ...core import V2_0, dtypes, export
from ...core.arguments import typed, whole


def first_row(rows: Iterator[Any]) -> Any:
    if (first := next(rows, None)) is None:
        raise ValueError("the dataset is empty, or its source is an iterator that has been used up")
    return first


def endless(dataset: Any) -> Iterator[Any]:
    rows = dataset.create_tuple_iterator()
    while True:
        yield first_row(rows)
        yield from rows


def checked_sink_size(sink_size: int, dataset: Any) -> int:
    return dataset.get_dataset_size() if sink_size == -1 else whole("sink_size", sink_size)


@export("DatasetHelper")
class DatasetHelper:
    def __init__(self, dataset: Any, dataset_sink_mode: bool = True, sink_size: int = -1, epoch_num: int = 1) -> None:
        self._dataset, self._sink_size = dataset, checked_sink_size(sink_size, dataset)
        self._is_sunk = typed("dataset_sink_mode", dataset_sink_mode, bool)
        self._rows = endless(dataset) if dataset_sink_mode else dataset.create_tuple_iterator(num_epochs=epoch_num)

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(self._rows, self._sink_size if self._is_sunk else None)

    def types_shapes(self) -> tuple[list[Any], list[Any]]:
        return list(map(dtypes.from_numpy, self._dataset.output_types())), self._dataset.output_shapes()

    def release(self) -> None:
        """Nothing is sent to a device."""

    stop_send = continue_send = release

    def sink_size(self) -> int:
        return self._sink_size

    def dynamic_min_max_shapes(self) -> tuple[list[list[int]], ...]:
        """The least and the greatest size along each axis of each column."""
        rows = [[item.shape for item in row] for row in self._dataset.create_tuple_iterator(num_epochs=1)]
        return tuple([[*map(bound, zip(*shapes))] for shapes in zip(*rows)] for bound in (min, max))


@export("connect_network_with_dataset")
def connect_network_with_dataset(network: Any, dataset_helper: DatasetHelper) -> Any:
    """The helper hands out its rows itself, so the network takes them as arguments."""
    if not dataset_helper._is_sunk:
        raise RuntimeError("only a DatasetHelper in sink mode can be connected to a network")
    return network


@export("data_sink", since=V2_0)
def data_sink(fn: Any, dataset: Any, sink_size: int = 1, jit_config: Any = None, input_signature: Any = None) -> Any:
    """Each call of the result runs `fn` on the next `sink_size` rows. The other two arguments are the compiler's."""
    count, rows = whole("sink_size", sink_size), endless(dataset)

    @functools.wraps(fn, updated=())
    def run() -> Any:
        return [fn(*next(rows)) for _ in range(count)][-1]

    return run


@export("data_sink", before=V2_0)
def data_sink_for_steps(fn: Any, dataset: Any, steps: int, sink_size: int = 1, jit: bool = False) -> Callable[[], Any]:
    """The device is sent rows for `steps` steps, and waits in vain for more."""
    left, run = whole("steps", steps), data_sink(fn, dataset, sink_size)

    def limited() -> Any:
        nonlocal left
        if left <= 0:
            raise RuntimeError(f"data_sink was given {steps} steps, and has used them all")
        left -= sink_size
        return run()

    return limited
