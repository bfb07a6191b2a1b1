"""Transforms that hold other transforms, and the chain of them that a map runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .....releases import V2_2
from ....core import at_least, constant
from ....core.arguments import typed, whole
from ..reading import Reading, eager_reading
from ..rows import Row, column_value
from . import opencv, pillow
from .base import Draws, Library, TensorOperation, as_row, only, probability, transform
from .libraries import is_picture

_COMPOSES_IN_PYTHON = V2_2


class UserFunction(TensorOperation):
    """It gets its inputs as they are. In a map, the transforms after it use OpenCV even if it gives a Pillow image."""

    _library = opencv

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function) or isinstance(function, type):
            raise ValueError(f"an operation must be a transform or a function, but got {function!r}")
        self.function = function

    def _run(self, inputs: Row, reading: Reading, library: Library) -> Row:
        return as_row(self.function(*inputs))


def _as_transform(operation: Any) -> TensorOperation:
    """The user's subclass of a transform may have its own `__call__`."""
    is_built_in = type(operation).__call__ in (TensorOperation.__call__, Compose.__call__)
    return operation if is_built_in else UserFunction(operation)


def _flattened(operations: Iterable[Any]) -> Iterator[TensorOperation]:
    for operation in map(_as_transform, operations):
        yield from operation.transforms if isinstance(operation, Compose) and operation._is_merged else [operation]


def _keys(transforms: Iterable[TensorOperation]) -> list[tuple[int, str]]:
    """Each transform is known by its kind and its number among that kind, so that a new step changes no draws."""
    kinds = [item._kind for item in transforms]
    return [(kinds[:place].count(kind), kind) for place, kind in enumerate(kinds)]


class Chain:
    """The operations of a map. One that can use either library uses Pillow only after another that does."""

    def __init__(self, operations: Iterable[Any]) -> None:
        self._transforms, self._libraries = list(_flattened(operations)), []
        for item in self._transforms:
            self._libraries.append(item._library or (self._libraries or [opencv])[-1])
        self._keys = _keys(self._transforms)

    def check(self) -> None:
        if len({item._is_merged for item in self._transforms if not isinstance(item, UserFunction)}) > 1:
            raise RuntimeError(
                "one map cannot mix c_transforms or py_transforms with the transforms that replaced them"
            )

    def run(self, values: Row, reading: Reading) -> Row:
        for item, library, key in zip(self._transforms, self._libraries, self._keys):
            values = item._run(values, reading.below(*key), library)
        return tuple(map(column_value, values))


class _Compound(TensorOperation):
    """A subclass gives `_chosen`: the numbers of the transforms to run, in order."""

    def __init__(self, transforms: list[Any]) -> None:
        if not typed("transforms", transforms, list):
            raise ValueError("'transforms' cannot be empty")
        self.transforms = list(_flattened(transforms) if isinstance(self, Compose) else map(_as_transform, transforms))
        self._keys = _keys(self.transforms)
        libraries = {item._library for item in self.transforms}
        if self._is_merged and self._library is None:
            decided = libraries - {None}
            self._library = decided.pop() if len(decided) == 1 else None if None in libraries else opencv

    def _chosen(self, draws: Draws) -> Iterable[int]:
        raise NotImplementedError

    def _library_for(self, inputs: Row) -> Library:
        return pillow if self._is_merged and is_picture(inputs[0]) else super()._library_for(inputs)

    def _run(self, inputs: Row, reading: Reading, library: Library) -> Row:
        for number in self._chosen(reading.draws):
            item = self.transforms[number]
            own = item._library_for(inputs) if library is pillow else item._library or opencv
            inputs = item._run(inputs, reading.below(*self._keys[number]), own)
            inputs = inputs if library is pillow else tuple(map(column_value, inputs))
        return inputs


@transform("transforms.Compose")
class Compose(_Compound):
    def _chosen(self, draws: Draws) -> Iterable[int]:
        return range(len(self.transforms))

    def __call__(self, *inputs: Any) -> Any:
        """In Python it gives a tuple, even of one value."""
        has_python_step = self._is_merged and any(item._library is pillow for item in self.transforms)
        library = pillow if has_python_step and at_least(_COMPOSES_IN_PYTHON) else self._library_for(inputs)
        results = self._run(inputs, eager_reading(self._kind), library)
        return results if library is pillow else only(results)


@transform("transforms.RandomApply")
class RandomApply(_Compound):
    def __init__(self, transforms: list[Any], prob: float = 0.5) -> None:
        super().__init__(transforms)
        self.prob = probability(prob)

    def _chosen(self, draws: Draws) -> Iterable[int]:
        return range(len(self.transforms) if draws.random() < self.prob else 0)


@transform("transforms.RandomChoice")
class RandomChoice(_Compound):
    def _chosen(self, draws: Draws) -> Iterable[int]:
        return [int(draws.integers(len(self.transforms)))]


@transform("transforms.RandomOrder", "merged py")
class RandomOrder(_Compound):
    _library = pillow

    def _chosen(self, draws: Draws) -> Iterable[int]:
        return draws.permutation(len(self.transforms))


@transform("vision.UniformAugment")
class UniformAugment(_Compound):
    def __init__(self, transforms: list[Any], num_ops: int = 2) -> None:
        super().__init__(transforms)
        if whole("num_ops", num_ops) > len(transforms):
            raise ValueError(f"'num_ops' is {num_ops}, but there are only {len(transforms)} transforms")
        self.num_ops = num_ops

    def _chosen(self, draws: Draws) -> Iterable[int]:
        return [n for n in draws.choice(len(self.transforms), self.num_ops, replace=False) if draws.random() < 0.5]


@transform("vision.RandomSelectSubpolicy", "merged c")
class RandomSelectSubpolicy(_Compound):
    _library = opencv

    def __init__(self, policy: list[list[tuple[Any, float]]]) -> None:
        super().__init__([operation for steps in typed("policy", policy, list) for operation, _ in steps])
        numbers = iter(range(len(self.transforms)))
        self._policies = [[(next(numbers), probability(prob)) for _, prob in steps] for steps in policy]

    def _chosen(self, draws: Draws) -> Iterable[int]:
        return [n for n, prob in self._policies[draws.integers(len(self._policies))] if draws.random() < prob]


# The mark only tells MindSpore's cache that a function's results may be kept.
for _module in ("transforms", "transforms.py_transforms", "vision", "vision.py_transforms"):
    constant(f"dataset.{_module}.not_random", lambda function: function)
