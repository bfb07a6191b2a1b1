"""Finding values: among sorted ones, and in runs of equal ones."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from ...core import V1_10, V2_0, V2_5, Tensor, array, at_least, by_release, concrete, dtypes
from ...core.arguments import typed, whole
from ...kernels import indexing
from ...kernels.arrays import Array, anp, one_of, require_rank
from .arguments import as_dtype, operator


def _insertion_points(sequence: Tensor, values: Any, right: bool, sorter: Tensor | None = None) -> np.ndarray:
    """Each row of `values` is looked up in its own row of `sequence`, which `sorter` would put in order."""
    edges, wanted = concrete(sequence), concrete(values)
    edges = edges if sorter is None else np.take_along_axis(edges, concrete(sorter), -1)
    side = "right" if right else "left"
    if edges.ndim == 1:
        return np.asarray(np.searchsorted(edges, wanted, side))
    if edges.shape[:-1] != wanted.shape[:-1]:
        raise ValueError(f"the shapes {edges.shape} and {wanted.shape} may differ only in the last axis")
    rows = zip(edges.reshape(-1, edges.shape[-1]), wanted.reshape(-1, wanted.shape[-1]))
    return np.reshape([np.searchsorted(row, items, side) for row, items in rows], wanted.shape)


@operator("searchsorted")
def searchsorted(sorted_sequence: Tensor, values: Tensor, out_int32: bool = False, right: bool = False) -> Array:
    return _insertion_points(sorted_sequence, values, right).astype(np.int32 if out_int32 else np.int64)


@operator("SearchSorted", before=V2_0)
def _by_flag(sequence: Tensor, values: Tensor, *, out_int32: bool = False, right: bool = False) -> Array:
    typed("out_int32", out_int32, bool)
    return searchsorted(sequence, values, out_int32, right)


@operator("SearchSorted", since=V2_0)
def _by_dtype(
    sequence: Tensor, values: Tensor, sorter: Any = None, *, dtype: Any = dtypes.int64, right: bool = False
) -> Array:
    return as_dtype(_insertion_points(sequence, values, right, sorter), dtype)


@operator(".searchsorted")
def searchsorted_method(x: Tensor, v: Any, side: str = "left", sorter: Any = None) -> Array:
    one_of("side", side, ("left", "right"))
    return _insertion_points(x, v, side == "right", sorter).astype(np.int32)


@operator("unique_consecutive .unique_consecutive")
def unique_consecutive(x: Tensor, inverse: bool = False, return_counts: bool = False, axis: int | None = None) -> Any:
    """The first of each run of equal slices; on request, the run of each slice and the length of each run."""
    values = anp.ravel(array(x)) if axis is None else array(x)
    slices = np.moveaxis(concrete(x).reshape(values.shape), axis or 0, 0)
    starts = np.append(True, (slices[1:] != slices[:-1]).any(tuple(range(1, slices.ndim))))[: len(slices)]
    runs = (np.cumsum(starts) - 1).astype(by_release({V1_10: np.int32, V2_5: np.int64}))
    results = [indexing.take(values, np.flatnonzero(starts), axis or 0)]
    results += [runs.reshape(x.shape) if axis is None else runs] * inverse
    results += [np.bincount(runs).astype(runs.dtype)] * return_counts
    return tuple(results) if len(results) > 1 else results[0]


@operator("UniqueConsecutive")
def _unique_consecutive(x: Tensor, *, return_idx: bool = False, return_counts: bool = False, axis: Any = None) -> Any:
    """Always three results. One that was not asked for is empty."""
    values, runs, counts = unique_consecutive(x, True, True, axis)
    return values, runs if return_idx else runs.ravel()[:0], counts if return_counts else counts[:0]


@operator("combinations")
def combinations(x: Tensor, r: int = 2, with_replacement: bool = False) -> Array:
    require_rank("combinations", x, 1)
    if whole("r", r) > len(x) and not with_replacement:
        return np.zeros((0,) if at_least(V2_5) else (0, r), np.float32)
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return array(x)[np.array(list(choose(range(len(x)), r)), int)]
