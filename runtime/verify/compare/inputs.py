"""The inputs of a network: their notation, and their values."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Union

import numpy as np

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_NOTATION = re.compile(rf"(\d+(?:,\d+)*|scalar)(?::([a-z]\w*))?(?::({_NUMBER})\.\.({_NUMBER}))?")
_DTYPES = ("float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "bool", "complex64")
_MOST_ELEMENTS = 2**28


class RandomTensor(NamedTuple):
    """A random tensor: uniform on `span`, without its end; by default standard normal, or zeros and ones."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    span: tuple[float, float] | None = None

    def __str__(self) -> str:
        parts = [",".join(map(str, self.shape)) or "scalar"]
        if self.dtype != "float32":
            parts.append(self.dtype)
        if self.span:
            parts.append("..".join(f"{end:.15g}" for end in self.span))
        return ":".join(parts)


class TensorTuple(NamedTuple):
    """One argument that is a tuple of tensors."""

    members: tuple[RandomTensor, ...]

    def __str__(self) -> str:
        return f"[{';'.join(map(str, self.members))}]"


class FixedValue(NamedTuple):
    """An array, or a Python value, that is passed as it is."""

    value: Any

    def __str__(self) -> str:
        if isinstance(self.value, np.ndarray):
            return str(RandomTensor(self.value.shape, self.value.dtype.name))
        return f"={self.value!r}"


Input = Union[RandomTensor, TensorTuple, FixedValue]


def parse_input(given: Any) -> Input:
    """Read the notation of `--input`, a shape, an array or a Tensor."""
    if isinstance(given, (RandomTensor, TensorTuple, FixedValue)):
        return given
    if hasattr(given, "asnumpy"):
        return FixedValue(np.array(given.asnumpy()))
    if isinstance(given, np.ndarray):
        return FixedValue(given)
    if isinstance(given, (tuple, list)):
        return _parse_tensor(",".join(map(str, given)) or "scalar")
    if not isinstance(given, str):
        raise ValueError(f"bad input {given!r}: give a shape, an array, or a string such as '2,3,32,32' or '=5'")
    if given.startswith("="):
        try:
            return FixedValue(ast.literal_eval(given[1:].strip()))
        except (ValueError, SyntaxError, TypeError):
            raise ValueError(f"bad input {given!r}: a Python literal must follow the '='") from None
    if given.startswith("[") and given.endswith("]"):
        return TensorTuple(tuple(map(_parse_tensor, given[1:-1].split(";"))))
    return _parse_tensor(given)


def _parse_tensor(text: str) -> RandomTensor:
    match = _NOTATION.fullmatch(text.replace(" ", ""))
    if not match:
        raise ValueError(f"bad input {text!r}: write SHAPE[:DTYPE][:LOW..HIGH], as in 2,3,32,32 or 2,16:int32:0..100")
    shape = () if match[1] == "scalar" else tuple(map(int, match[1].split(",")))
    dtype, span = match[2] or "float32", (float(match[3]), float(match[4])) if match[3] else None
    if dtype not in _DTYPES:
        raise ValueError(f"bad input {text!r}: the dtype must be one of {', '.join(_DTYPES)}")
    is_float = dtype.startswith(("float", "complex"))
    if span and max(map(abs, span)) >= (1e300 if is_float else 2**63):
        raise ValueError(f"bad input {text!r}: the range is too wide to draw from")
    if span and not (span[0] < span[1] if is_float else int(span[0]) < int(span[1])):
        raise ValueError(f"bad input {text!r}: the range is empty (its end is not included)")
    if not 0 < math.prod(shape) <= _MOST_ELEMENTS:
        raise ValueError(f"bad input {text!r}: it must have from 1 to {_MOST_ELEMENTS} elements")
    return RandomTensor(shape, dtype, span)


def draw(inputs: Sequence[Input], seed: int, turn: int, alter: Callable[..., np.ndarray] | None = None) -> list[Any]:
    """The values for one pass. `alter(tensor, values, generator)` gives others in place of each tensor's."""
    generator = np.random.RandomState([seed, turn])

    def values(item: Input) -> Any:
        if isinstance(item, FixedValue):
            return item.value
        if isinstance(item, TensorTuple):
            return tuple(map(values, item.members))
        if item.dtype.startswith(("float", "complex")):
            drawn = generator.uniform(*item.span, item.shape) if item.span else generator.standard_normal(item.shape)
        else:
            low, high = item.span or (0, 2)
            drawn = generator.randint(int(low), int(high), item.shape, np.int64)
        return np.asarray(alter(item, np.asarray(drawn), generator) if alter else drawn).astype(item.dtype)

    return [values(item) for item in inputs]


def tensors_of(inputs: Sequence[Input]) -> list[RandomTensor]:
    """The tensors that `draw` would make."""
    members = (member for item in inputs for member in (item.members if isinstance(item, TensorTuple) else [item]))
    return [member for member in members if isinstance(member, RandomTensor)]


def element_count(inputs: Sequence[Input]) -> int:
    return sum(math.prod(tensor.shape) for tensor in tensors_of(inputs))


def is_random(inputs: Sequence[Input]) -> bool:
    return any(not isinstance(item, FixedValue) for item in inputs)


def each_tensor(inputs: Sequence[Input], change: Callable[[RandomTensor], RandomTensor]) -> list[Input]:
    def changed(item: Input) -> Input:
        if isinstance(item, TensorTuple):
            return TensorTuple(tuple(map(change, item.members)))
        return change(item) if isinstance(item, RandomTensor) else item

    return list(map(changed, inputs))
