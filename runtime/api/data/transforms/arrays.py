"""Transforms for any array: `dataset.transforms`."""

from __future__ import annotations

import enum
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core import constant, dtypes
from ....core.arguments import typed, whole
from . import opencv
from .base import Draws, Library, TensorOperation, probability, transform


class ArrayOperation(TensorOperation):
    """A transform that needs no image library and draws nothing. A subclass gives `_compute`."""

    _library, _needs_picture = opencv, False

    def _compute(self, values: Any) -> Any:
        raise NotImplementedError

    def _apply(self, library: Library, draws: Draws, *columns: Any) -> Any:
        return self._compute(*columns)


def _filled(shape: Sequence[int], fill: Any, like: Any) -> Any:
    """Numbers take the type of `like`. Strings are as wide as the fill or `like` needs."""
    value = np.zeros((), like.dtype) if fill is None else np.array(fill)
    if (value.dtype.kind in "US") != (like.dtype.kind in "US"):
        raise RuntimeError(f"an array of {like.dtype} cannot be filled with {fill!r}")
    value = value.astype(like.dtype.type)
    return np.full(shape, value, np.result_type(value.dtype, like.dtype))


def padded_to(values: Any, shape: Sequence[int], fill: Any) -> Any:
    """Each axis is padded at its end, or cut short."""
    result = _filled(shape, fill, values)
    shared = tuple(slice(min(sizes)) for sizes in zip(shape, values.shape))
    result[shared] = values[shared]
    return result


@transform("vision.ToType", "merged py")
@transform("transforms.TypeCast", "merged c")
class TypeCast(ArrayOperation):
    def __init__(self, data_type: Any) -> None:
        self.data_type = str if data_type == dtypes.string else dtypes.lenient(data_type)

    def _compute(self, values: Any) -> Any:
        with np.errstate(all="ignore"):
            return values.astype(self.data_type)


def _one_hot(labels: Any, count: int, smoothing: float) -> Any:
    if labels.dtype.kind not in "iu" or (labels >= count).any():
        raise RuntimeError(f"labels must be integers below {count}, but got {labels!r}")
    hot = np.zeros((labels.size, count), labels.dtype)
    hot[np.arange(labels.size), labels.ravel().astype(int)] = 1
    hot = hot.reshape(*labels.shape, count)
    return hot * (1 - smoothing) + smoothing / count if smoothing else hot


@transform("transforms.OneHot", "merged c")
class OneHot(ArrayOperation):
    def __init__(self, num_classes: int, smoothing_rate: float = 0.0) -> None:
        self.num_classes, self.smoothing_rate = whole("num_classes", num_classes), probability(smoothing_rate)

    def _compute(self, values: Any) -> Any:
        return _one_hot(values.squeeze(), self.num_classes, self.smoothing_rate).squeeze()


@transform("transforms.OneHotOp", "py")
class OneHotOp(OneHot):
    def _compute(self, values: Any) -> Any:
        return _one_hot(values, self.num_classes, self.smoothing_rate).astype(np.float64)


@transform("transforms.Fill", "merged c")
class Fill(ArrayOperation):
    def __init__(self, fill_value: Any) -> None:
        self.fill_value = typed("fill_value", fill_value, str, bytes, bool, int, float)

    def _compute(self, values: Any) -> Any:
        return _filled(values.shape, self.fill_value, values)


@transform("transforms.Slice", "merged c")
class Slice(ArrayOperation):
    def __init__(self, *slices: Any) -> None:
        self.slices = slices

    def _compute(self, values: Any) -> Any:
        """An integer keeps its axis."""
        for axis, choice in enumerate(self.slices):
            places = np.arange(values.shape[axis])[slice(None) if choice is None or choice is True else choice]
            values = values.take(np.atleast_1d(places), axis)
        return values


class Relational(enum.IntEnum):
    EQ, NE, GT, GE, LT, LE = range(6)


constant("dataset.transforms.Relational", Relational)
constant("dataset.transforms.c_transforms.Relational", Relational)


@transform("transforms.Mask", "merged c")
class Mask(ArrayOperation):
    def __init__(self, operator: Relational, constant: Any, dtype: Any = dtypes.bool_) -> None:
        self.operator, self.constant = typed("operator", operator, Relational), constant
        self.dtype = dtypes.to_numpy(dtype)

    def _compute(self, values: Any) -> Any:
        other = np.array(self.constant).astype(values.dtype.type)
        return np.asarray(getattr(operator, self.operator.name.lower())(values, other), self.dtype)


@transform("transforms.PadEnd", "merged c")
class PadEnd(ArrayOperation):
    def __init__(self, pad_shape: list[int | None], pad_value: Any = None) -> None:
        self.pad_shape, self.pad_value = typed("pad_shape", pad_shape, list), pad_value

    def _compute(self, values: Any) -> Any:
        if values.ndim != len(self.pad_shape):
            raise RuntimeError(f"an array of shape {values.shape} cannot be padded to {self.pad_shape}")
        return padded_to(values, [size or own for size, own in zip(self.pad_shape, values.shape)], self.pad_value)


@transform("transforms.Concatenate", "merged c")
class Concatenate(ArrayOperation):
    def __init__(self, axis: int = 0, prepend: Any = None, append: Any = None) -> None:
        if axis not in (0, -1):
            raise ValueError(f"only vectors can be concatenated, so 'axis' cannot be {axis}")
        self.axis, self.prepend, self.append = axis, prepend, append

    def _apply(self, library: Library, draws: Draws, *columns: Any) -> Any:
        parts = [part for part in (self.prepend, *columns, self.append) if part is not None]
        if any(part.ndim != 1 or part.dtype.type is not parts[0].dtype.type for part in parts):
            raise RuntimeError("only vectors of one type can be concatenated")
        return np.concatenate(parts)


@transform("transforms.Duplicate", "merged c")
class Duplicate(ArrayOperation):
    def _compute(self, values: Any) -> Any:
        return values, values.copy()
