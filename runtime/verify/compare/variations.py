"""Other inputs than the first ones, each of a kind on which a port can go wrong unseen."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .inputs import Input, RandomTensor, draw, each_tensor, tensors_of

_LOUD = 8  # reaches the bounds of ReLU6, Hardtanh and clipping
# Past what exp() takes; past half precision; and down where an epsilon matters.
_MAGNITUDES = (100, 1e5, 1e-4)
_LARGEST_HALF = 1e4
_LARGEST_ORDINARY = 10
_LARGEST_WIDENED = 64

Alteration = Callable[[RandomTensor, np.ndarray, np.random.RandomState], np.ndarray]


class Variation(NamedTuple):
    """The inputs of a pass, and the words that lead a difference which they show."""

    context: str
    values: list[Any]
    is_harsh: bool = False
    """Whether rounding may grow large on them, and the old code may itself overflow."""
    exact: tuple[float, ...] = ()


def variations(inputs: Sequence[Input], seed: int, constants: Sequence[float]) -> Iterator[list[Variation]]:
    """Groups of alternatives: of each group, the first that the old code takes is enough."""

    def vary(words: str, form: Sequence[Input], alter: Alteration | None = None, **details: Any) -> Variation:
        return Variation(f"with {words} {' '.join(map(str, form))}, ", draw(form, seed, 2, alter), **details)

    def others(*forms: list[Input]) -> list[list[Input]]:
        return [form for index, form in enumerate(forms) if form not in (list(inputs), *forms[:index])]

    if _batch_size(values := draw(inputs, seed, 2)) > 1:
        yield [Variation("with a batch of 1, ", _rows(values, _batch_size(values), slice(1)))]
    tensors = tensors_of(inputs)
    if not tensors:
        return  # which other values a given array may hold is not known
    yield [vary("extreme values in", form, _extreme) for form in [*others(_oblong(inputs)), inputs]]
    rank = len(tensors[0].shape)
    odd_batch = _with_batch(inputs, tensors[0].shape[0] + 1) if rank and tensors[0].shape[0] < 8 else list(inputs)
    image = [_odd_image(odd_batch), _odd_image(inputs), _odd_image(inputs, square=True)] if rank > 3 else []
    yield [vary("other sizes in", form) for form in others(*image, odd_batch)]
    for axis in range(1, 2 if rank > 3 else rank):
        forms = others(_one_longer(inputs, axis, everywhere=False), _one_longer(inputs, axis, everywhere=True))
        yield [vary("other sizes in", form) for form in forms]
    if any(_is_float(tensor) and not tensor.span for tensor in tensors):
        for factor in _MAGNITUDES:
            yield [vary(f"values {factor:g} times as large in", inputs, _scaled(factor), is_harsh=True)]
    for is_ordinary in (True, False):
        numbers = tuple(number for number in constants if (abs(number) <= _LARGEST_ORDINARY) == is_ordinary)
        if any(_fitting(tensor, numbers) for tensor in tensors):
            words = f"{', '.join(f'{number:g}' for number in numbers)} among the values of"
            yield [vary(words, inputs, _planted(numbers), is_harsh=not is_ordinary, exact=numbers)]


def second_inputs(inputs: Sequence[Input], seed: int) -> list[Any]:
    """For a second call. Arrays that were given can only change the order of their rows."""
    values = draw(inputs, seed, 4)
    return values if tensors_of(inputs) else _rows(values, _batch_size(values), slice(None, None, -1))


def _batch_size(value: Any) -> int:
    """That of the first array; 0 if there is none."""
    if isinstance(value, np.ndarray):
        return len(value) if value.ndim else 0
    return next(filter(None, map(_batch_size, value)), 0) if type(value) in (tuple, list) else 0


def _rows(value: Any, batch: int, rows: slice) -> Any:
    if isinstance(value, np.ndarray):
        return value[rows].copy() if value.shape[:1] == (batch,) else value
    return type(value)(_rows(item, batch, rows) for item in value) if type(value) in (tuple, list) else value


def _is_float(tensor: RandomTensor) -> bool:
    return tensor.dtype.startswith(("float", "complex"))


def _extreme(tensor: RandomTensor, values: np.ndarray, generator: np.random.RandomState) -> np.ndarray:
    """Large, or, here and there, zero or an end of their range."""
    chosen = generator.random_sample(tensor.shape)
    if not _is_float(tensor):
        low, high = tensor.span or (0, 2)
        return np.where(chosen < 0.1, int(low), np.where(chosen > 0.9, int(high) - 1, values))
    edge, scale = (tensor.span[0], 1) if tensor.span else (0, _LOUD)
    return np.where(chosen < 0.1, edge, scale * values)


def _scaled(factor: float) -> Alteration:
    def scale(tensor: RandomTensor, values: np.ndarray, generator: np.random.RandomState) -> np.ndarray:
        if tensor.span or not _is_float(tensor):
            return values
        return values * (min(factor, _LARGEST_HALF) if tensor.dtype == "float16" else factor)

    return scale


def _fitting(tensor: RandomTensor, numbers: Sequence[float]) -> list[float]:
    """The numbers that the tensor may hold. A range that was given for it is respected."""
    if tensor.dtype == "bool":
        return []
    limits = np.finfo(tensor.dtype) if _is_float(tensor) else np.iinfo(tensor.dtype)
    low, high = tensor.span or (float(limits.min), float(limits.max))
    return [number for number in numbers if low <= number < high and (_is_float(tensor) or number == int(number))]


def _planted(numbers: Sequence[float]) -> Alteration:
    def plant(tensor: RandomTensor, values: np.ndarray, generator: np.random.RandomState) -> np.ndarray:
        fitting = _fitting(tensor, numbers)
        if not fitting:
            return values
        # A little to either side too, where a bound that has moved shows.
        near = [number * factor for number in fitting for factor in (0.99, 1.01, 2)] if _is_float(tensor) else []
        choices = [*fitting, *_fitting(tensor, near), *fitting]
        flat = values.reshape(-1).copy()
        places = generator.permutation(flat.size)[: max(flat.size // 2, min(flat.size, len(fitting)))]
        flat[places] = np.resize(choices, places.size)
        return flat.reshape(tensor.shape)

    return plant


def _reshaped(inputs: Sequence[Input], change: Callable[[tuple[int, ...]], Sequence[int]]) -> list[Input]:
    return each_tensor(inputs, lambda tensor: tensor._replace(shape=tuple(change(tensor.shape))))


def _oblong(inputs: Sequence[Input]) -> list[Input]:
    """Small square images twice as wide, since a square hides a swap of height and width."""

    def widen(shape: tuple[int, ...]) -> Sequence[int]:
        if len(shape) >= 4 and 1 < shape[-1] == shape[-2] <= _LARGEST_WIDENED:
            return (*shape[:-1], 2 * shape[-1])
        return shape

    return _reshaped(inputs, widen)


def _with_batch(inputs: Sequence[Input], size: int) -> list[Input]:
    batch = tensors_of(inputs)[0].shape[:1]
    return _reshaped(inputs, lambda shape: (size, *shape[1:]) if shape and shape[:1] == batch else shape)


def _odd_image(inputs: Sequence[Input], square: bool = False) -> list[Input]:
    """Even heights and widths become odd, and odd ones even."""
    image = tensors_of(inputs)[0].shape[-2:]
    other = (image[0] + 1, image[1] + (1 if square else 3))
    return _reshaped(inputs, lambda shape: (*shape[:-2], *other) if len(shape) > 2 and shape[-2:] == image else shape)


def _one_longer(inputs: Sequence[Input], axis: int, everywhere: bool) -> list[Input]:
    """The first tensor's `axis` grows in each tensor that shares it; `everywhere`, so does each axis as long."""
    size = tensors_of(inputs)[0].shape[axis]

    def grow(shape: tuple[int, ...]) -> Sequence[int]:
        return [n + (n == size and (index == axis or (everywhere and index > 0))) for index, n in enumerate(shape)]

    return _reshaped(inputs, grow)
