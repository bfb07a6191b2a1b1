"""Making the program's datasets repeat themselves, and handing each batch that it takes to the check."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

from ...probe.hooks import patch
from ...probe.values import is_tensor, to_array
from .events import Array, RunOrder
from .streams import ProgramStreams

OnBatch = Callable[[Any, "list[Array]"], "dict[str, np.ndarray]"]
# With several workers, which of them gets which random numbers is a matter of timing.
_ONE_WORKER = {"num_parallel_workers": 1, "python_multiprocessing": False}
_WORKING_METHODS = ("map", "batch", "padded_batch", "filter")


def watch_datasets(ms: Any, order: RunOrder, streams: ProgramStreams, undo: ExitStack, on_batch: OnBatch) -> None:
    """`on_batch` is given the dataset and the columns, and answers with those to replace."""
    datasets = ms.dataset
    datasets.config.set_seed(order.seed + 1 + order.reseed_datasets)
    datasets.config.set_num_parallel_workers(1)
    for name in ("set_seed", "set_num_parallel_workers"):
        patch(undo, datasets.config, name, lambda original, *args, **kwargs: None)
    if order.release is None or order.unshuffled:
        _fix_arguments(datasets, order.unshuffled, undo)

    def create_iterator(original: Any, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        iterator = original(dataset, *args, **kwargs)
        if streams.in_pipeline or isinstance(iterator, _WatchedIterator):  # one dataset may be the source of another
            return iterator
        return _WatchedIterator(ms, iterator, streams, functools.partial(on_batch, dataset))

    for name in ("create_tuple_iterator", "create_dict_iterator"):
        patch(undo, datasets.Dataset, name, create_iterator)


def _fix_arguments(datasets: Any, unshuffled: bool, undo: ExitStack) -> None:
    def call_fixed(original: Any, *args: Any, **kwargs: Any) -> Any:
        signature = inspect.signature(original)
        fixed = {name: value for name, value in _ONE_WORKER.items() if name in signature.parameters}
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
            fixed.update((name, _ONE_WORKER[name]) for name in _ONE_WORKER.keys() & kwargs.keys())
        given = {**dict(zip(signature.parameters, args)), **kwargs}
        if unshuffled and "shuffle" in signature.parameters and given.get("sampler") is None:
            fixed["shuffle"] = False
        args = (*(fixed.pop(name, value) for name, value in zip(signature.parameters, args)), *args[len(given) :])
        return original(*args, **{**kwargs, **fixed})

    for name in _WORKING_METHODS:
        if hasattr(datasets.Dataset, name):
            patch(undo, datasets.Dataset, name, call_fixed)
    for name in dir(datasets):
        source = getattr(datasets, name) if name.endswith("Dataset") and name != "Dataset" else None
        if isinstance(source, type) and "__init__" in vars(source):
            patch(undo, source, "__init__", call_fixed)
    if unshuffled:
        patch(undo, datasets.Dataset, "shuffle", lambda original, dataset, *args, **kwargs: dataset)


def column_values(value: Any) -> np.ndarray:
    values = to_array(value) if is_tensor(value) else np.asarray(value)
    return values.astype(str) if values.dtype.kind == "O" else values


class _WatchedIterator:
    def __init__(self, ms: Any, iterator: Any, streams: ProgramStreams, on_batch: Callable[..., Any]) -> None:
        self._ms, self._iterator, self._streams, self._on_batch = ms, iterator, streams, on_batch
        self._identity = object()

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_iterator"), name)

    def __iter__(self) -> _WatchedIterator:
        return self

    def __next__(self) -> Any:
        if self._streams.in_pipeline:
            return next(self._iterator)
        with self._streams.pipeline(self._identity):
            row = next(self._iterator)
        keys = {str(key): key for key in (sorted(row) if isinstance(row, dict) else range(len(row)))}
        adopted = self._on_batch([Array(name, column_values(row[key])) for name, key in keys.items()])
        for name, values in adopted.items():
            row[keys[name]] = self._ms.Tensor(values) if is_tensor(row[keys[name]]) else values
        return row
