"""Initialisers. Each has its release's distribution; the numbers drawn are NumPy's."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import V2_0, Tensor, at_least, concrete, constant, dtypes, export

Shape = tuple[int, ...]
Sampler = Callable[[np.random.Generator], Any]
_BY_NAME: dict[str, type[Initializer]] = {}
_MODULE = "common.initializer"
constant(f"{_MODULE}._INITIALIZER_ALIAS", _BY_NAME)


@export(f"{_MODULE}.Initializer")
class Initializer:
    """Users subclass this and write `_initialize(arr)`, which fills an array."""

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs
        self.seed = None

    def _initialize(self, arr: Any) -> None:
        raise NotImplementedError

    def __call__(self, arr: Any) -> Any:
        return self._initialize(arr)

    def _prepare(self, shape: Shape, dtype: Any) -> Callable[[], Any]:
        """A function that gives the values. What depends on global random state has already happened."""
        values = np.zeros(shape, dtype)
        self(values)
        return lambda: values


class _BuiltIn(Initializer):
    _random = True

    def _sampler(self, shape: Shape) -> Sampler:
        raise NotImplementedError

    def _seeded(self, shape: Shape) -> Callable[[], Any]:
        sample = self._sampler(shape)
        # MindSpore takes one number from NumPy's global stream here, so the user's later draws stay in step with it.
        seed = np.random.randint(1, 1 << 63, dtype=np.int64) if self._random else 0
        return lambda: sample(np.random.default_rng(seed))

    def _initialize(self, arr: Any) -> None:
        arr[...] = self._seeded(arr.shape)()

    def _prepare(self, shape: Shape, dtype: Any) -> Callable[[], Any]:
        overridden = type(self)._initialize is not _BuiltIn._initialize
        return super()._prepare(shape, dtype) if overridden else self._seeded(shape)


@export(f"{_MODULE}._register")
def register(*aliases: str) -> Callable[[Any], Any]:
    def add(kind: Any) -> Any:
        for alias in (kind.__name__.lower(), *aliases):
            _BY_NAME.setdefault(alias, kind)
        return kind

    return add


def _public(*aliases: str) -> Callable[[Any], Any]:
    return lambda kind: export(f"{_MODULE}.{kind.__name__}")(register(*aliases)(kind))


@export(f"{_MODULE}._assignment")
def assignment(arr: Any, num: Any) -> Any:
    arr[...] = num
    return arr


@export(f"{_MODULE}._calculate_fan_in_and_fan_out")
def fans(shape: Shape) -> tuple[int, int]:
    if len(shape) < 2:
        raise ValueError(f"fan-in and fan-out need at least 2 dimensions, but the shape is {shape}")
    field = math.prod(shape[2:])
    return shape[1] * field, shape[0] * field


@export(f"{_MODULE}._calculate_correct_fan")
def fan(shape: Shape, mode: str) -> int:
    if mode.lower() not in ("fan_in", "fan_out"):
        raise ValueError(f"'mode' must be 'fan_in' or 'fan_out', but got {mode!r}")
    return fans(shape)[mode.lower() == "fan_out"]


@export(f"{_MODULE}._calculate_gain")
def gain_for(nonlinearity: str, param: float | None = None) -> float:
    linear = ["linear", "sigmoid", *(f"{kind}{rank}d" for kind in ("conv", "conv_transpose") for rank in (1, 2, 3))]
    slope = 0.01 if param is None else param
    gains = {**dict.fromkeys(linear, 1), "tanh": 5 / 3, "relu": 2**0.5, "leaky_relu": math.sqrt(2 / (1 + slope**2))}
    if nonlinearity not in gains:
        raise ValueError(f"'nonlinearity' must be one of {list(gains)}, but got {nonlinearity!r}")
    return gains[nonlinearity]


def _normal(shape: Shape, sigma: float, mean: float = 0.0) -> Sampler:
    if sigma < 0:
        raise ValueError(f"'sigma' cannot be negative, but got {sigma}")
    return lambda rng: rng.standard_normal(shape, np.float32) * sigma + mean


def _uniform(shape: Shape, bound: float) -> Sampler:
    return lambda rng: (rng.random(shape, np.float32) * 2 - 1) * bound


def _need_rank(shape: Shape, *ranks: int) -> None:
    if len(shape) not in ranks:
        raise ValueError(f"this initialiser needs a rank among {ranks}, but the shape is {shape}")


@export(f"{_MODULE}.Constant")
class Constant(_BuiltIn):
    _random = False

    def __init__(self, value: Any) -> None:
        super().__init__()
        self.value = value

    def _sampler(self, shape: Shape) -> Sampler:
        value = concrete(self.value) if isinstance(self.value, Tensor) else self.value
        return lambda rng: np.full(shape, value)


@_public("zeros")
class Zero(_BuiltIn):
    _random = False

    def _sampler(self, shape: Shape) -> Sampler:
        return lambda rng: np.zeros(shape, np.float32)


@_public("ones")
class One(_BuiltIn):
    _random = False

    def _sampler(self, shape: Shape) -> Sampler:
        return lambda rng: np.ones(shape, np.float32)


@_public()
class Identity(_BuiltIn):
    _random = False

    def _sampler(self, shape: Shape) -> Sampler:
        _need_rank(shape, 2)
        return lambda rng: np.eye(shape[0], shape[1])


@_public()
class Normal(_BuiltIn):
    def __init__(self, sigma: float = 0.01, mean: float = 0.0) -> None:
        super().__init__()
        self.sigma, self.mean = sigma, mean

    def _sampler(self, shape: Shape) -> Sampler:
        return _normal(shape, self.sigma, self.mean)


@_public()
class Uniform(_BuiltIn):
    def __init__(self, scale: float = 0.07) -> None:
        super().__init__()
        self.scale = scale

    def _sampler(self, shape: Shape) -> Sampler:
        return _uniform(shape, self.scale)


@_public()
class TruncatedNormal(_BuiltIn):
    """The bounds are absolute, not multiples of sigma, so a small sigma is hardly truncated at all."""

    def __init__(self, sigma: float = 0.01, mean: float = 0.0, a: float = -2.0, b: float = 2.0) -> None:
        super().__init__()
        self.sigma, self.mean, self.a, self.b = sigma, mean, a, b

    def _sampler(self, shape: Shape) -> Sampler:
        sigma, mean, low, high = self.sigma, self.mean, self.a, self.b
        untruncated = _normal(shape, sigma, mean)

        def sample(rng: np.random.Generator) -> Any:
            values = np.asarray(untruncated(rng))
            outside = (values < low) | (values > high)
            if outside.any():
                from scipy.special import ndtr, ndtri

                quantiles = rng.uniform(ndtr((low - mean) / sigma), ndtr((high - mean) / sigma), outside.sum())
                values[outside] = mean + sigma * ndtri(quantiles)
            return values

        return sample


class _Xavier(_BuiltIn):
    def __init__(self, gain: float = 1) -> None:
        super().__init__()
        self.gain = gain

    def _deviation(self, shape: Shape) -> float:
        return self.gain * math.sqrt(2 / sum(fans(shape)))


@_public("xavier_uniform")
class XavierUniform(_Xavier):
    def _sampler(self, shape: Shape) -> Sampler:
        return _uniform(shape, math.sqrt(3) * self._deviation(shape))


@_public("xavier_normal")
class XavierNormal(_Xavier):
    def _sampler(self, shape: Shape) -> Sampler:
        return _normal(shape, self._deviation(shape))


class _He(_BuiltIn):
    def __init__(self, negative_slope: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu") -> None:
        super().__init__()
        self.negative_slope, self.mode, self.nonlinearity = negative_slope, mode, nonlinearity

    def _deviation(self, shape: Shape) -> float:
        return gain_for(self.nonlinearity, self.negative_slope) / math.sqrt(fan(shape, self.mode))


@_public("he_uniform")
class HeUniform(_He):
    def _sampler(self, shape: Shape) -> Sampler:
        return _uniform(shape, math.sqrt(3) * self._deviation(shape))


@_public("he_normal")
class HeNormal(_He):
    def _sampler(self, shape: Shape) -> Sampler:
        return _normal(shape, self._deviation(shape))


@_public()
class VarianceScaling(_BuiltIn):
    def __init__(self, scale: float = 1.0, mode: str = "fan_in", distribution: str = "truncated_normal") -> None:
        if scale <= 0 or mode not in ("fan_in", "fan_out", "fan_avg"):
            raise ValueError(f"VarianceScaling cannot take scale={scale} with mode={mode!r}")
        if distribution not in ("uniform", "truncated_normal", "untruncated_normal"):
            raise ValueError(f"VarianceScaling has no distribution {distribution!r}")
        super().__init__()
        self.scale, self.mode, self.distribution = scale, mode, distribution

    def _sampler(self, shape: Shape) -> Sampler:
        size = sum(fans(shape)) / 2 if self.mode == "fan_avg" else fan(shape, self.mode)
        deviation = math.sqrt(self.scale / max(1.0, size))
        if self.distribution == "untruncated_normal":
            return _normal(shape, deviation)
        # Real MindSpore draws uniformly for "truncated_normal" too.
        return _uniform(shape, math.sqrt(3) * deviation)


@_public()
class Orthogonal(_BuiltIn):
    def __init__(self, gain: float = 1.0) -> None:
        super().__init__()
        self.gain = gain

    def _sampler(self, shape: Shape) -> Sampler:
        rows, columns, gain = shape[0], fans(shape)[0], self.gain

        def sample(rng: np.random.Generator) -> Any:
            left, _, right = np.linalg.svd(rng.standard_normal((rows, columns)), full_matrices=False)
            return gain * (left @ right).reshape(shape)

        return sample


@_public()
class Sparse(_BuiltIn):
    def __init__(self, sparsity: float, sigma: float = 0.01) -> None:
        super().__init__()
        self.sparsity, self.sigma = sparsity, sigma

    def _sampler(self, shape: Shape) -> Sampler:
        _need_rank(shape, 2)
        dense, zeros_per_column = _normal(shape, self.sigma), math.ceil(self.sparsity * shape[0])
        return lambda rng: dense(rng) * (rng.random(shape).argsort(axis=0) >= zeros_per_column)


@_public()
class Dirac(_BuiltIn):
    _random = False

    def __init__(self, groups: int = 1) -> None:
        super().__init__()
        self.groups = groups

    def _sampler(self, shape: Shape) -> Sampler:
        _need_rank(shape, 3, 4, 5)
        if shape[0] % self.groups:
            raise ValueError(f"{self.groups} groups do not divide the first dimension of {shape}")
        values = np.zeros(shape)
        centre = (..., *(size // 2 for size in shape[2:]))
        values[centre] = np.tile(np.eye(shape[0] // self.groups, shape[1]), (self.groups, 1))
        return lambda rng: values


@export(f"{_MODULE}.initializer")
def initializer(init: Any, shape: Any = None, dtype: Any = dtypes.float32) -> Tensor:
    sizes = tuple(shape) if isinstance(shape, (tuple, list)) else (shape,)
    if isinstance(init, Tensor):
        if init.shape != sizes:
            raise ValueError(f"the initial value has shape {init.shape}, but {sizes} is needed")
        return init
    if not isinstance(init, (numbers.Number, str, Initializer)):
        raise TypeError(f"'init' must be a Tensor, a number, a string or an Initializer, but got {type(init).__name__}")
    if not all(isinstance(size, int) and size > 0 for size in sizes):
        raise ValueError(f"'shape' must hold positive integers, but got {shape}")
    if isinstance(init, str):
        kind = _BY_NAME.get(init.lower())
        if kind is None or (kind is XavierNormal and not at_least(V2_0)):
            raise ValueError(f"there is no initialiser called {init!r}")
        init = kind()
    return Tensor(dtype=dtype, shape=sizes, init=init if isinstance(init, Initializer) else Constant(init))
