"""What all transforms share: their names, and the choice between OpenCV and Pillow."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ....core import V2_10, Tensor, constant, export
from ....core.arguments import typed
from ..reading import Reading, eager_reading
from ..rows import Row, column_value
from . import opencv, pillow
from .libraries import is_picture

T = TypeVar("T")
Draws = np.random.Generator
Library = Any  # the module `opencv`, which stands for MindSpore's C++ transforms, or `pillow`, for its Python ones
_OLD_MODULES = {"c": opencv, "py": pillow}


class TensorOperation:
    """A subclass gives `_apply`, which takes a library, a random stream and the values of the input columns."""

    _library: Library | None = None  # None leaves the choice to the input, or in a map to the step before
    _is_merged = True  # whether it is from the modules that replaced `c_transforms` and `py_transforms`
    _kind = ""
    _needs_picture = True  # with Pillow; some Python transforms take arrays
    _takes_several = False  # several images at once, which all get the same draws
    _apply: Callable[..., Any]

    def __call__(self, *inputs: Any) -> Any:
        return only(self._run(inputs, eager_reading(self._kind), self._library_for(inputs)))

    def _library_for(self, inputs: Row) -> Library:
        return self._library or (pillow if len(inputs) == 1 and is_picture(inputs[0]) else opencv)

    def _run(self, inputs: Row, reading: Reading, library: Library) -> Row:
        if library is opencv:
            return tuple(map(column_value, self._results(tuple(map(_as_array, inputs)), reading.draws, library)))
        if self._needs_picture and not is_picture(inputs[0]):
            found = type(inputs[0]).__name__
            raise TypeError(f"{self._kind} needs a Pillow image here, but got {found}: use Decode or ToPIL first")
        return as_row(self._apply(library, reading.draws, *inputs))

    def _results(self, inputs: Row, draws: Draws, library: Library) -> Row:
        if not self._takes_several:
            return as_row(self._apply(library, draws, *inputs))
        start, results = draws.bit_generator.state, []
        for image in inputs:
            draws.bit_generator.state = start
            results.append(self._apply(library, draws, image))
        return tuple(results)


def _as_array(value: Any) -> Any:
    return column_value(value) if isinstance(value, Tensor) else np.asarray(value)


def as_row(result: Any) -> Row:
    return result if isinstance(result, tuple) else (result,)


def only(row: Row) -> Any:
    return row[0] if len(row) == 1 else row


def transform(name: str, modules: str = "merged c py") -> Callable[[T], T]:
    """Register a class as `dataset.<name>`, and as the class of that name in `c_transforms` and `py_transforms`."""
    package, _, short_name = name.partition(".")

    def register(kind: Any) -> Any:
        kind._kind = vars(kind).get("_kind", kind.__name__)
        for module in modules.split():
            is_old = module in _OLD_MODULES
            settings = {"_library": _OLD_MODULES[module], "_is_merged": False} if is_old else {}
            variant = type(short_name, (kind,), {"__init__": inspect.unwrap(kind.__init__), **settings})
            home = f"{package}.{module}_transforms" if is_old else package
            export(f"dataset.{home}.{short_name}", before=V2_10 if is_old else None)(variant)
        return kind

    return register


def probability(value: Any) -> float:
    if not 0 <= typed("prob", value, float, int) <= 1:
        raise ValueError(f"'prob' must lie between 0 and 1, but got {value}")
    return value


def bounds(name: str, value: Any) -> tuple[Any, Any]:
    if len(typed(name, value, tuple, list)) != 2 or value[0] > value[1]:
        raise ValueError(f"'{name}' must be a least and a greatest value, but got {value}")
    return value[0], value[1]


for _name in ("transforms.TensorOperation", "transforms.PyTensorOperation", "c_transforms.TensorOperation"):
    constant(f"dataset.transforms.{_name}", TensorOperation)
constant("dataset.transforms.py_transforms.PyTensorOperation", TensorOperation)
