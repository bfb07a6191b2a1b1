"""Random numbers and dropout. The distributions are MindSpore's; the streams are NumPy's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import V2_0, Tensor, array, as_array, at_least, concrete, dtypes, generator, primitive
from ...core.arguments import typed
from ...kernels import activations, indexing
from ...kernels.arrays import Array, cast, plain, require_rank
from ...kernels.elementwise import where
from .arguments import as_dtype, int_tuple, operator, python_value, varargs

Draw = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]
Pair = tuple[Array, Array]


def stream(op: Any, *seeds: int) -> np.random.Generator:
    """An operator with seeds of its own keeps one stream, so that its calls differ."""
    if not any(seeds):
        return generator()
    if "_stream" not in vars(op):
        op._stream = generator(*seeds)
    return op._stream


def _register(names: tuple[str, str, str], draw: Draw) -> None:
    """A distribution's primitive, its function of a shape, and its PyTorch-style function of sizes."""
    primitive_name, of_shape, of_sizes = names

    @operator(primitive_name)
    def sample(shape: Any, *, seed: int = 0, seed2: int = 0, operator: Any) -> Array:
        return draw(stream(operator, seed, seed2), int_tuple("the shape", shape))

    @operator(of_shape)
    def sample_shape(shape: Any, seed: int | None = None, seed2: int = 0) -> Array:
        return draw(generator(seed, seed2), int_tuple("the shape", shape))

    @operator(of_sizes)
    def sample_sizes(*size: Any, dtype: Any = None, seed: int | None = None) -> Array:
        return as_dtype(draw(generator(seed), tuple(varargs(size))), dtype)

    @operator(of_sizes and f"{of_sizes}_like")
    def sample_like(x: Tensor, seed: int | None = None, dtype: Any = None) -> Array:
        return as_dtype(draw(generator(seed), x.shape), dtype or x.dtype)


def _gaussian(source: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return source.standard_normal(shape, np.float32)


def _unit(source: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return source.random(shape, np.float32)


_register(("StandardNormal", "standard_normal", "randn"), _gaussian)
_register(("UniformReal", "", "rand"), _unit)
_register(("StandardLaplace", "standard_laplace", ""), lambda source, size: source.laplace(size=size).astype("f"))


@operator("UniformInt")
def uniform_int(shape: Any, minval: Tensor, maxval: Tensor, *, seed: int = 0, seed2: int = 0, operator: Any) -> Array:
    return stream(operator, seed, seed2).integers(array(minval), array(maxval), int_tuple("the shape", shape), np.int32)


@operator("randint")
def randint(low: int, high: int, size: Any, seed: int | None = None, dtype: Any = None) -> Array:
    return as_dtype(generator(seed).integers(low, high, size, np.int64), dtype)


@operator("normal")
def normal(shape: Any, mean: Any, stddev: Any, seed: int | None = None) -> Array:
    read = as_array if at_least(V2_0) else array
    return cast(_gaussian(generator(seed), int_tuple("the shape", shape)) * read(stddev) + read(mean), np.float32)


@operator("uniform")
def uniform(shape: Any, minval: Tensor, maxval: Tensor, seed: int | None = None, dtype: Any = dtypes.float32) -> Array:
    low, high, size = array(minval), array(maxval), int_tuple("the shape", shape)
    if dtype not in (dtypes.int32, dtypes.float32) or not minval.dtype == maxval.dtype == dtype:
        raise TypeError(f"minval, maxval and dtype must be all int32 or all float32, but dtype is {dtype}")
    if dtype == dtypes.int32:
        return generator(seed).integers(low, high, size, np.int32)
    return _unit(generator(seed), size) * (high - low) + low


@operator("bernoulli .bernoulli")
def bernoulli(x: Tensor, p: Any = 0.5, seed: int | None = None) -> Array:
    return (_unit(generator(None if seed == -1 else seed), x.shape) < concrete(p)).astype(array(x).dtype)


@operator("Randperm")
def _randperm(n: Tensor, *, max_length: int = 1, pad: int = -1, dtype: Any = dtypes.int32) -> Array:
    count = concrete(n).item()
    if count > max_length:
        raise ValueError(f"{count} elements do not fit max_length {max_length}")
    return as_dtype(np.append(generator().permutation(count), [pad] * (max_length - count)), dtype)


def _categories(source: np.random.Generator, weights: Tensor, count: Any, replacement: bool) -> np.ndarray:
    require_rank("multinomial", array(weights), 1, 2)
    rows, count = np.atleast_2d(concrete(weights)).astype(np.float64), python_value(count)
    drawn = [source.choice(len(row), count, replacement, row / row.sum()) for row in rows]
    return np.array(drawn, np.int32).reshape(*weights.shape[:-1], count)


@operator("multinomial .multinomial")
def multinomial(x: Tensor, num_samples: int, replacement: bool = True, seed: int | None = None) -> Array:
    return _categories(generator(seed), x, num_samples, replacement)


@operator("Multinomial")
def _multinomial(
    x: Tensor, num_samples: int, *, seed: int = 0, seed2: int = 0, dtype: Any = dtypes.int32, operator: Any
) -> Array:
    return as_dtype(_categories(stream(operator, seed, seed2), x, num_samples, True), dtype)


@operator("gumbel_softmax")
def gumbel_softmax(logits: Tensor, tau: float = 1.0, hard: bool = False, dim: int = -1) -> Array:
    scores = array(logits)
    soft = activations.softmax(cast((scores + generator().gumbel(size=scores.shape)) / tau, scores.dtype), dim)
    if not hard:
        return soft
    chosen = indexing.one_hot(np.argmax(plain(soft), dim), soft.shape[dim], np.ones((), soft.dtype), 0, dim)
    return soft - plain(soft) + chosen  # the value is the choice, the gradient that of the softmax


@operator("RandomChoiceWithMask")
def choice_with_mask(x: Tensor, *, count: int = 256, seed: int = 0, seed2: int = 0, operator: Any) -> Pair:
    """The positions of up to `count` true elements, padded with zeros, and which rows are not padding."""
    found = stream(operator, seed, seed2).permutation(np.argwhere(concrete(x)))[:count]
    return np.pad(found, [(0, count - len(found)), (0, 0)]).astype(np.int32), np.arange(count) < len(found)


def drop(x: Array, keep_prob: float, source: np.random.Generator, whole_axes: int = 0) -> Pair:
    """The scaled survivors and their mask. The last `whole_axes` axes are kept or dropped as one."""
    if not 0 <= keep_prob <= 1:
        raise ValueError(f"a probability must lie in [0, 1], but got a keep probability of {keep_prob}")
    kept = _unit(source, (*x.shape[: x.ndim - whole_axes], *[1] * whole_axes)) < keep_prob
    return where(kept, cast(x * (1 / (keep_prob or 1)), x.dtype), 0), np.broadcast_to(kept, x.shape).copy()


def _check_keep_prob(op: Any) -> None:
    typed("keep_prob", op.keep_prob, float)
    if not 0 < op.keep_prob <= 1:
        raise ValueError(f"keep_prob must lie in (0, 1], but got {op.keep_prob}")


@primitive("Dropout", setup=_check_keep_prob)
def _dropout(x: Tensor, *, keep_prob: float = 0.5, Seed0: int = 0, Seed1: int = 0, operator: Any) -> Pair:
    result, kept = drop(array(x), keep_prob, stream(operator, Seed0, Seed1))
    return result, kept.astype(result.dtype)


@operator("dropout", before=V2_0)
def dropout_with_mask(x: Tensor, p: float = 0.5, seed0: int = 0, seed1: int = 0) -> Pair:
    result, kept = drop(array(x), 1 - p, generator(seed0, seed1))
    return result, kept.astype(result.dtype)


@operator("dropout", since=V2_0)
def dropout(x: Tensor, p: float = 0.5, training: bool = True, seed: int | None = None) -> Array:
    return drop(array(x), 1 - p, generator(seed))[0] if training else array(x)


def _register_channel_dropout(axes: int) -> None:
    @operator(f"Dropout{axes}D")
    def keep(x: Tensor, *, keep_prob: float = 0.5) -> Pair:
        require_rank(f"Dropout{axes}D", array(x), axes + 2)
        return drop(array(x), keep_prob, generator(), axes)

    operator(f"dropout{axes}d", before=V2_0)(lambda x, p=0.5: keep(x, keep_prob=1 - p))

    @operator(f"dropout{axes}d", since=V2_0)
    def without_mask(x: Tensor, p: float = 0.5, training: bool = True) -> Array:
        return keep(x, keep_prob=1 - p)[0] if training else array(x)


_register_channel_dropout(2)
_register_channel_dropout(3)


@operator("DropoutGenMask")
def dropout_gen_mask(shape: Any, keep_prob: Tensor, *, Seed0: int = 0, Seed1: int = 0, operator: Any) -> Array:
    """One bit for each element, padded to a multiple of 128."""
    bits = -(-int(np.prod(int_tuple("the shape", shape))) // 128) * 128
    return np.packbits(_unit(stream(operator, Seed0, Seed1), (bits,)) < concrete(keep_prob), bitorder="little")


@operator("DropoutDoMask")
def dropout_do_mask(x: Tensor, mask: Tensor, keep_prob: Any) -> Array:
    kept = np.unpackbits(array(mask), bitorder="little")[: x.size].reshape(x.shape)
    return where(kept == 1, cast(array(x) / concrete(keep_prob), array(x).dtype), 0)


@operator("random_shuffle shuffle")
def shuffle(x: Tensor, seed: int | None = None, seed2: int = 0) -> Array:
    return array(x)[generator(seed, seed2).permutation(x.shape[0])]


@operator("rrelu")
def rrelu(x: Tensor, lower: float = 1 / 8, upper: float = 1 / 3) -> Array:
    if lower > upper:
        raise ValueError(f"lower {lower} must not be over upper {upper}")
    values = array(x)
    return where(plain(values) >= 0, values, cast(values * generator().uniform(lower, upper, x.shape), values.dtype))


@operator("random_gamma")
def random_gamma(shape: Tensor, alpha: Tensor, seed: int | None = None, seed2: int = 0) -> Array:
    size = (*python_value(shape), *alpha.shape)
    return generator(seed, seed2).standard_gamma(concrete(alpha), size).astype(array(alpha).dtype)
