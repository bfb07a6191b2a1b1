"""A row is a tuple of arrays, one for each column. This is where the user's values become rows."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ....releases import V2_5
from ...core import V2_0, Tensor, at_least, concrete

Row = tuple[Any, ...]
_STOPS_COPYING = V2_5


def names(given: Any) -> list[str]:
    """Column names, of which a single one needs no list."""
    listed = [] if given is None else list(given) if isinstance(given, (list, tuple)) else [given]
    if not all(isinstance(name, str) for name in listed):
        raise TypeError(f"the name of a column must be a string, but got {given!r}")
    if "" in listed or len(set(listed)) < len(listed):
        raise ValueError(f"the names of columns must be distinct and not empty, but got {given!r}")
    return listed


def positions(wanted: Sequence[str], columns: Sequence[str]) -> list[int]:
    if missing := [name for name in wanted if name not in columns]:
        raise RuntimeError(f"the dataset has no column called {missing[0]!r}: it has {list(columns)}")
    return [columns.index(name) for name in wanted]


def replaced(row: Sequence[Any], places: Sequence[int], results: Sequence[Any]) -> Row:
    """As many results as inputs take their places. Any other number of them goes to the front."""
    if len(results) != len(places):
        return (*results, *(value for place, value in enumerate(row) if place not in places))
    by_place = dict(zip(places, results))
    return tuple(by_place.get(place, value) for place, value in enumerate(row))


def column_value(value: Any) -> Any:
    """What the pipeline holds for one of the user's values. In later releases that is the user's own array."""
    if isinstance(value, dict) and at_least(V2_0):
        return value
    values = concrete(value).copy() if isinstance(value, Tensor) else np.asarray(value)
    if values.dtype == object:
        raise TypeError(f"a column holds numbers or strings in an array of one shape, but got {type(value).__name__}")
    return values if at_least(_STOPS_COPYING) and values.flags.c_contiguous else values.copy()


def own_copy(value: Any) -> Any:
    """The user's functions may write to what they are given."""
    return value.copy() if isinstance(value, np.ndarray) else value


@contextlib.contextmanager
def in_pipeline() -> Iterator[None]:
    """Whatever fails in a pipeline reaches the program as a RuntimeError. The traceback still ends at the fault."""
    try:
        yield
    except RuntimeError:
        raise
    except Exception as error:
        wrapped = RuntimeError(f"{type(error).__name__} in a dataset pipeline: {error}")
        raise wrapped.with_traceback(error.__traceback__) from error
