"""The functions of `mint` and `mint.linalg`. Parameters have PyTorch's names, as users may pass them by keyword."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import Tensor, array, as_array, concrete, dtypes, function, generator, ops, wrap
from ...kernels import elementwise, indexing, reductions, shapes
from ...kernels.arrays import Array, anp, cast, one_axis
from ..ops import binary, extremes
from ..ops.arguments import as_dtype, floats, operands, varargs

_UNARY = "acos acosh arccos arccosh arcsin arcsinh arctan asin asinh atan exp2 frac isfinite log10 log2 sqrt t inverse"
_BINARY = """arctan2 atan2 bitwise_and bitwise_or bitwise_xor eq floor_divide fmod ge greater_equal logaddexp
    logaddexp2 mul not_equal remainder xlogy"""


def register(table: dict[str, Callable[..., Any]], module: str = "mint") -> None:
    """Each key is one name, or several with spaces between them."""
    for names, compute in table.items():
        function(*(f"{module}.{name}" for name in names.split()))(compute)


def _unary(name: str) -> Callable[..., Any]:
    return lambda input: getattr(ops, name)(input)


def _binary(name: str) -> Callable[..., Any]:
    return lambda input, other: getattr(ops, name)(input, other)


def _long(index: Any) -> Array:
    return concrete(index).astype(np.int64)


def _with_long_index(pair: Any) -> tuple[Any, Array]:
    return pair[0], _long(pair[1])


def _extreme(largest: bool) -> Callable[..., Any]:
    def compute(input: Tensor, dim: Any = None, keepdim: bool = False, other: Any = None) -> Any:
        if isinstance(dim, Tensor) or other is not None:
            return (ops.maximum if largest else ops.minimum)(input, dim if other is None else other)
        if dim is None:
            return extremes.extreme(input, None, False, None, None, largest=largest)
        return _with_long_index(reductions.arg_extreme(array(input), dim, keepdim, largest=largest))

    return compute


def _median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    if dim is None:
        return reductions.median(anp.ravel(array(input)), 0)[0]
    return extremes.median(input, dim, keepdim)


def _cumsum(input: Tensor, dim: int, dtype: Any = None) -> Array:
    is_whole = array(input).dtype.kind in "biu"
    return reductions.cumsum(as_dtype(array(input), dtype or (dtypes.int64 if is_whole else None)), dim)


def _spread(kernel: Callable[..., Array], with_mean: bool) -> Callable[..., Any]:
    def compute(input: Tensor, dim: Any = None, correction: int = 1, keepdim: bool = False) -> Any:
        spread = kernel(array(input), dim, keepdim, correction)
        return (spread, reductions.reduce_mean(array(input), dim, keepdim)) if with_mean else spread

    return compute


def _norm(input: Tensor, p: Any = "fro", dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
    if p == "nuc":
        return ops.norm(input, p, dim, keepdim, dtype=dtype)
    return reductions.vector_norm(as_dtype(array(input), dtype), 2 if p in ("fro", None) else p, dim, keepdim)


def _scatter(input: Tensor, dim: int, index: Tensor, src: Any, combine: str = "update") -> Array:
    """`src` is a number, or a Tensor at least as large as `index`."""
    if isinstance(src, Tensor):
        updates = array(src)[tuple(map(slice, index.shape))]
    else:
        updates = np.full(index.shape, src, array(input).dtype)
    return indexing.scatter(array(input), indexing.element_subscript(input.shape, array(index), dim), updates, combine)


def _index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, alpha: Any = 1) -> Array:
    rows = indexing.axis_subscript(input.shape, array(index), dim)
    return indexing.scatter(array(input), rows, array(source * alpha), "add")


def _where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    return ops.nonzero(condition, as_tuple=True) if input is None else ops.where(condition, input, other)


def _diag(input: Tensor, diagonal: int = 0) -> Array:
    if input.ndim != 1:
        return shapes.diagonal(array(input), diagonal)
    above, below = max(diagonal, 0), max(-diagonal, 0)
    return shapes.pad(shapes.matrix_diag(array(input)), [(below, above), (above, below)])


def _linspace(start: Any, end: Any, steps: int, dtype: Any = None) -> Array:
    return as_dtype(np.linspace(float(start), float(end), steps), dtype or dtypes.float32)


def _randint(*bounds_and_size: Any, size: Any = None, dtype: Any = None) -> Any:
    *bounds, size = bounds_and_size if size is None else (*bounds_and_size, size)
    low, high = (0, *bounds)[-2:]
    return ops.randint(low, high, tuple(size), dtype=dtype)


def _normal(mean: Any = 0.0, std: Any = 1.0, size: Any = None) -> Any:
    shape = np.broadcast_shapes(as_array(mean).shape, as_array(std).shape) if size is None else tuple(size)
    return ops.normal(shape, mean, std)


register({name: _unary(name) for name in _UNARY.split()})
register({name: _binary(name) for name in _BINARY.split()})
register(
    {
        # Element by element
        "add": lambda input, other, alpha=1: binary.add(input, other, alpha),
        "sub": lambda input, other, alpha=1: binary.subtract(input, other, alpha),
        "div": lambda input, other, rounding_mode=None: binary.divide(input, other, rounding_mode),
        "pow": lambda input, exponent: ops.pow(input, exponent),
        "fix": _unary("trunc"),
        "clone": lambda input: array(input),
        "item": lambda input: input.item(),
        "isnan": lambda tensor: ops.isnan(tensor),
        "isneginf": lambda input: np.isneginf(floats(concrete(input))),
        "bitwise_not": lambda input: elementwise.invert(array(input)),
        "clamp clip": lambda input, min=None, max=None: ops.clamp(input, min, max),
        "lerp": lambda input, end, weight: ops.lerp(input, end, weight),
        "addcmul": lambda input, tensor1, tensor2, value=1: binary.addcmul(input, tensor1, tensor2, value),
        "addcdiv": lambda input, tensor1, tensor2, value=1: binary.addcdiv(input, tensor1, tensor2, value),
        "where": _where,
        "equal": lambda input, other: input.shape == other.shape and bool((input == other).all()),
        "allclose": lambda input, other, rtol, atol, equal_nan: bool(
            np.allclose(*map(concrete, wrap(operands(input, other))), rtol=rtol, atol=atol, equal_nan=equal_nan)
        ),
        "softmax": lambda input, dim, dtype=None: ops.softmax(input, dim, dtype=dtype),
        # Reductions and order
        "sum": lambda input, dim=None, keepdim=False, dtype=None: ops.sum(input, dim, keepdim, dtype=dtype),
        "mean": lambda input, dim=None, keepdim=False, dtype=None: reductions.reduce_mean(
            as_dtype(array(input), dtype), dim, keepdim
        ),
        "prod": lambda input, dim=None, keepdim=False, dtype=None: ops.prod(input, dim, keepdim, dtype),
        "all": lambda input, dim=None, keepdim=False: ops.all(input, dim, keepdim),
        "any": lambda input, dim=None, keepdim=False: ops.any(input, dim, keepdim),
        "amax": lambda input, dim, keepdim: reductions.reduce_max(array(input), dim, keepdim),
        "amin": lambda input, dim, keepdim: reductions.reduce_min(array(input), dim, keepdim),
        "max": _extreme(largest=True),
        "min": _extreme(largest=False),
        "argmax": lambda input, dim, keepdim: _long(extremes.position(input, dim, keepdim, largest=True)),
        "argmin": lambda input, dim, keepdim: _long(extremes.position(input, dim, keepdim, largest=False)),
        "median": _median,
        "logsumexp": lambda input, dim, keepdim: reductions.reduce_logsumexp(array(input), dim, keepdim),
        "count_nonzero": lambda input, dim: reductions.reduce_sum(cast(concrete(input) != 0, np.int64), dim),
        "var": _spread(reductions.variance, with_mean=False),
        "std": _spread(reductions.deviation, with_mean=False),
        "var_mean": _spread(reductions.variance, with_mean=True),
        "std_mean": _spread(reductions.deviation, with_mean=True),
        "norm": _norm,
        "cumsum": _cumsum,
        "cummax": lambda input, dim: _with_long_index(ops.cummax(input, dim)),
        "cummin": lambda input, dim: _with_long_index(ops.cummin(input, dim)),
        "sort": lambda input, dim, descending, stable: _with_long_index(ops.sort(input, dim, descending)),
        "argsort": lambda input, dim, descending, stable: _long(ops.argsort(input, dim, descending)),
        "topk": lambda input, k, dim, largest, sorted: _with_long_index(ops.topk(input, k, dim, largest, sorted)),
        "unique_consecutive": lambda input, return_inverse, return_counts, dim: ops.unique_consecutive(
            input, return_inverse, return_counts, dim
        ),
        # Shapes, parts and indices
        "reshape": lambda input, shape: ops.reshape(input, shape),
        "flatten": lambda input, start_dim, end_dim: input.flatten(start_dim=start_dim, end_dim=end_dim),
        "squeeze": lambda input, dim: ops.squeeze(input, dim),
        "unsqueeze": lambda input, dim: ops.expand_dims(input, dim),
        "permute": lambda input, dims: ops.transpose(input, dims),
        "transpose swapaxes": lambda input, dim0, dim1: ops.swapaxes(input, dim0, dim1),
        "broadcast_to": lambda input, shape: ops.broadcast_to(input, shape),
        "cat concat": lambda tensors, dim: ops.cat(wrap(operands(*tensors)), dim),
        "stack": lambda tensors, dim: ops.stack(tensors, dim),
        "split": lambda tensor, split_size_or_sections, dim: ops.split(tensor, split_size_or_sections, dim),
        "chunk": lambda input, chunks, dim: ops.chunk(input, chunks, dim),
        "unbind": lambda input, dim: ops.unbind(input, dim),
        "narrow": lambda input, dim, start, length: ops.narrow(input, dim, start, length),
        "select": lambda input, dim, index: input[(*[slice(None)] * one_axis(dim, input.ndim), index)],
        "repeat_interleave": lambda input, repeats, dim=None: ops.repeat_interleave(input, repeats, dim),
        "meshgrid": lambda *tensors, indexing=None: shapes.meshgrid(list(map(array, tensors)), indexing or "ij"),
        "tril": lambda input, diagonal: ops.tril(input, diagonal),
        "diag": _diag,
        "gather": lambda input, dim, index: indexing.take_along_axis(array(input), array(index), dim),
        "index_select": lambda input, dim, index: ops.index_select(input, dim, index),
        "index_add": _index_add,
        "scatter": lambda input, dim, index, src: _scatter(input, dim, index, src),
        "scatter_add": lambda input, dim, index, src: _scatter(input, dim, index, src, "add"),
        # Products
        "mm": lambda input, mat2: ops.mm(input, mat2),
        "bmm": lambda input, mat2: ops.bmm(input, mat2),
        "mv dot": lambda input, other: ops.matmul(input, other),
        "outer": lambda input, vec2: ops.outer(input, vec2),
        "addmm": lambda input, mat1, mat2, beta, alpha: ops.addmm(input, mat1, mat2, beta=beta, alpha=alpha),
        "addmv": lambda input, mat, vec, beta, alpha: ops.addmv(input, mat, vec, beta=beta, alpha=alpha),
        "baddbmm": lambda input, batch1, batch2, beta, alpha: ops.baddbmm(input, batch1, batch2, beta, alpha),
        "einsum": lambda equation, *operands: ops.einsum(equation, *operands),
        "cdist": lambda x1, x2, p: ops.cdist(x1, x2, p),
        "trace": lambda input: ops.sum(ops.diagonal(input)),
        "linalg.inv": _unary("inverse"),
        "linalg.norm": lambda A, ord, dim, keepdim, dtype: ops.norm(A, ord, dim, keepdim, dtype=dtype),
        "linalg.matrix_norm": lambda A, ord, dim, keepdim, dtype: ops.norm(A, ord, dim, keepdim, dtype=dtype),
        "linalg.vector_norm": lambda x, ord, dim, keepdim, dtype: _norm(x, ord, dim, keepdim, dtype),
        # New tensors
        "zeros": lambda size, dtype: ops.zeros(size, dtype),
        "ones": lambda size, dtype: ops.ones(size, dtype),
        "zeros_like": lambda input, dtype: ops.zeros_like(input, dtype=dtype),
        "ones_like": lambda input, dtype: ops.ones_like(input, dtype=dtype),
        "full": lambda size, fill_value, dtype: ops.full(size, fill_value, dtype=dtype or Tensor(fill_value).dtype),
        "full_like": lambda input, fill_value, dtype: ops.full_like(input, fill_value, dtype=dtype),
        "arange": lambda start, end, step, dtype: ops.arange(start, end, step, dtype=dtype),
        "linspace": _linspace,
        "rand": lambda *size, dtype=None: ops.rand(*varargs(size), dtype=dtype),
        "randn": lambda *size, dtype=None: ops.randn(*varargs(size), dtype=dtype),
        "rand_like": lambda input, dtype: ops.rand_like(input, dtype=dtype),
        "randn_like": lambda input, dtype: ops.randn_like(input, dtype=dtype),
        "randint": _randint,
        "randperm": lambda n, dtype: as_dtype(generator().permutation(n), dtype),
        "normal": _normal,
        "bernoulli": lambda input: ops.bernoulli(input, input),
        "multinomial": lambda input, num_samples, replacement: _long(ops.multinomial(input, num_samples, replacement)),
    }
)
