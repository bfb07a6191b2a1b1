"""Making tensors, and converting between tensors, numbers and dtypes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import (
    V1_10,
    V2_0,
    V2_5,
    V2_7,
    NotImplementedInRuntime,
    Tensor,
    array,
    as_array,
    at_least,
    by_release,
    concrete,
    dtypes,
    in_graph,
    wrap,
)
from ...core.arguments import typed
from ...kernels import indexing, shapes
from ...kernels.arrays import Array, cast, integers, require_same_dtype, require_same_shape
from ..common.views import converted
from .arguments import as_dtype, int_tuple, operator, python_value


def filled(shape: Any, value: Any, dtype: Any) -> Array:
    sizes = integers("the shape", python_value(shape))
    if min(sizes, default=0) < 0:
        raise ValueError(f"a shape cannot be negative, but got {sizes}")
    exact = isinstance(value, float) and at_least(V2_0)  # 1.10 rounds it to float32 first
    return shapes.broadcast_to(as_dtype(np.asarray(value) if exact else as_array(value), dtype), sizes)


def _register_constant(name: str, value: int) -> None:
    """Everything that exists once for "zeros" and once for "ones"."""

    @operator(name.title(), since=V2_5)
    @operator(name, since=V2_0)
    def make(shape: Any, dtype: Any = None) -> Array:
        return filled(shape, value, dtype or dtypes.float32)

    @operator(name.title(), before=V2_5)
    @operator(name, before=V2_0)
    def make_strictly(shape: Any, dtype: Any = None) -> Array:
        if dtype is None:
            raise ValueError(f"{name.title()} needs two inputs: a shape and a dtype")
        typed("the shape", shape, int, tuple, Tensor)
        return filled(shape, value, dtype)

    @operator(f"{name}_like", since=V2_0)
    def like(x: Tensor, dtype: Any = None) -> Array:
        return filled(array(x).shape, value, dtype or x.dtype)

    operator(f"{name.title()}Like")(lambda x: like(x))

    @operator(f".new_{name}")
    def new(x: Tensor, size: Any, dtype: Any = None) -> Array:
        return filled(size, value, dtype or x.dtype)


_register_constant("zeros", 0)
_register_constant("ones", 1)
operator("ones_like", before=V2_0)(lambda x: filled(array(x).shape, 1, x.dtype))


@operator("Fill fill fill_")
def fill(type: Any, shape: Any, value: Any) -> Array:
    return filled(int_tuple("the shape", shape), value, type)


@operator("FillV2")
def fill_v2(shape: Any, value: Tensor) -> Array:
    return filled(shape if at_least(V2_0) else array(shape), value, value.dtype)


@operator("full")
def full(size: Any, fill_value: Any, dtype: Any = None) -> Array:
    return filled(size, fill_value, dtype or dtypes.int64)


@operator("full_like fills .fill .fills")
def full_like(x: Tensor, fill_value: Any, dtype: Any = None) -> Array:
    return filled(array(x).shape, fill_value, dtype or x.dtype)


@operator("Eye eye")
def eye(n: int, m: int | None = None, dtype: Any = None) -> Array:
    return np.eye(n, m, dtype=dtypes.to_numpy(dtype or dtypes.float32))


def steps(start: Any, end: Any, step: Any, integer: Any) -> Array:
    """NumPy's arange, in float32 if any of the three is a float and in `integer` if not."""
    numbers = [python_value(value) for value in ((0, start, step) if end is None else (start, end, step))]
    if numbers[2] == 0:
        raise ValueError("the step must not be 0")
    return np.arange(*numbers).astype(np.float32 if any(isinstance(value, float) for value in numbers) else integer)


def _range(start: Any, end: Any, step: Any, integer: Any) -> Array:
    result = steps(start, end, step, integer)
    if not result.size and end is not None and python_value(start) != python_value(end):
        raise ValueError(f"a step of {step} does not lead from {start} to {end}")
    return result


@operator("arange", before=V2_0)
def arange_to_stop(start: Any = 0, stop: Any = None, step: Any = 1, rtype: Any = None) -> Array:
    if python_value(step) < 0:
        raise ValueError(f"the step must be positive, but got {step}")
    return as_dtype(_range(start, stop, step, np.int32), rtype)


@operator("arange", since=V2_0)
def arange(start: Any = 0, end: Any = None, step: Any = 1, dtype: Any = None) -> Array:
    return as_dtype(_range(start, end, step, np.int64), dtype)


@operator("range")
def range_(start: Any, end: Any, step: Any, maxlen: int = 1000000) -> Array:
    result = _range(start, end, step, np.int64)
    if result.dtype == np.float32:  # the length is worked out in single precision too
        first, last, stride = (np.float32(python_value(value)) for value in (start, end, step))
        result = result[: int(np.ceil((last - first) / stride))]
    if result.size > maxlen:
        raise ValueError(f"the range has {result.size} elements, more than maxlen {maxlen}")
    return result if at_least(V2_7) else result.astype(array(start).dtype)


operator("Range")(lambda start, end, step, *, maxlen=1000000: range_(start, end, step, maxlen))


@operator("LinSpace")
@operator("linspace", before=V2_0)
def linspace_of_tensors(start: Tensor, stop: Tensor, num: int) -> Array:
    first, last, count = array(start), array(stop), python_value(num)
    if count < 1:
        raise ValueError(f"the number of points must be positive, but got {count}")
    return cast(first[..., None] + (last - first)[..., None] * np.linspace(0, 1, count), first.dtype)


@operator("linspace", since=V2_0)
def linspace(start: Any, end: Any, steps: int) -> Array:
    first, last = (value if isinstance(value, Tensor) else wrap(np.float32(value)) for value in (start, end))
    return linspace_of_tensors(first, last, steps)


@operator("OneHot")
def _one_hot(indices: Tensor, depth: int, on_value: Tensor, off_value: Tensor, *, axis: int = -1) -> Array:
    return indexing.one_hot(array(indices), python_value(depth), array(on_value), array(off_value), axis)


@operator("one_hot")
def one_hot(indices: Tensor, depth: int, on_value: Any = 1, off_value: Any = 0, axis: int = -1) -> Array:
    if at_least(V2_5):
        on_value, off_value = wrap(as_array(on_value)), wrap(as_array(off_value))
    return _one_hot(indices, depth, on_value, off_value, axis=axis)


@operator("sequence_mask")
def sequence_mask(lengths: Tensor, maxlen: int | None = None) -> Array:
    ends = concrete(lengths)
    return np.arange(ends.max() if maxlen is None else python_value(maxlen)) < ends[..., None]


@operator("Cast cast")
def cast_(x: Any, dtype: Any) -> Any:
    typed("the input of Cast", x, Tensor, bool, int, float, np.number)
    wanted = dtypes.to_numpy(dtype)
    return converted(x, wanted) if isinstance(x, Tensor) else cast(np.asarray(x), wanted)


operator(".to")(lambda x, dtype: converted(x, dtypes.to_numpy(dtype), as_view=True))


def _register_conversion(name: str, dtype: Any) -> None:
    operator(f".{name}")(lambda x: converted(x, dtypes.to_numpy(dtype), as_view=True))


for _name, _dtype in {"bool": "bool_", "int": "int32", "long": "int64", "half": "float16", "float": "float32"}.items():
    _register_conversion(_name, getattr(dtypes, _dtype))


@operator("ScalarToArray scalar_to_array")
def scalar_to_array(x: Any) -> Array:
    if at_least(V2_5):
        raise RuntimeError("ScalarToArray no longer runs in this release")
    typed("the input", x, int, float)
    return np.array(x, np.int32 if isinstance(x, int) else np.float32)


@operator("ScalarToTensor scalar_to_tensor")
def scalar_to_tensor(x: Any, dtype: Any = dtypes.float32) -> Array:
    typed("the input", x, *by_release({V1_10: (int, float, np.number), V2_0: (bool, int, float)}))
    return cast_(x, dtype)


@operator("TupleToArray")
@operator("tuple_to_array", before=V2_0)
def uniform_tuple_to_array(x: Any) -> Array:
    typed("the input", x, tuple, range)
    if len({type(item) for item in x}) > 1:
        raise TypeError(f"the elements must have one type, but got {x}")
    return tuple_to_array(x)


@operator("tuple_to_array", since=V2_0)
def tuple_to_array(x: Any) -> Array:
    """The first element decides the dtype."""
    typed("the input", x, tuple, range)
    if not x:
        raise ValueError("the tuple must not be empty")
    return np.array(x).astype(np.int32 if isinstance(x[0], int) else np.float32)


@operator("ScalarCast scalar_cast")
def scalar_cast(x: Any, dtype: Any) -> Any:
    if at_least(V2_5) and not in_graph():
        raise ValueError("ScalarCast runs only in compiled code in this release")
    return concrete(x).astype(dtypes.to_numpy(dtype)).item()


@operator("SameTypeShape same_type_shape operations._inner_ops.SameTypeShape operations._inner_ops.same_type_shape_")
def same_type_shape(x: Tensor, y: Tensor) -> Tensor:
    require_same_dtype("SameTypeShape", array(x), array(y))
    require_same_shape("SameTypeShape", array(x), array(y))
    return x


@operator("CheckBprop operations._inner_ops.CheckBprop")
def check_bprop(gradients: Any, inputs: Any, *, prim_to_check: str = "") -> Any:
    if len(typed("the gradients", gradients, tuple)) != len(typed("the inputs", inputs, tuple)):
        raise ValueError(f"the bprop of {prim_to_check} gave {len(gradients)} gradients for {len(inputs)} inputs")
    for gradient, value in zip(gradients, inputs):
        same_type_shape(gradient, value)
    return gradients


@operator("IsSubClass issubclass_ operations._inner_ops.IsSubClass")
def is_subclass(dtype: Any, family: Any) -> bool:
    typed("the first input", dtype, dtypes.Type)
    typed("the second input", family, dtypes.Type)
    return dtypes.is_subtype(dtype, family)


@operator("IsInstance isinstance_ operations._inner_ops.IsInstance")
def is_instance(value: Any, family: Any) -> bool:
    typed("the second input", family, dtypes.Type)
    if isinstance(value, Tensor):
        return dtypes.is_subtype(dtypes.TensorType(value.dtype), family)
    if not isinstance(value, (bool, int, float)):
        raise NotImplementedInRuntime(f"IsInstance of a {type(value).__name__}")
    return dtypes.is_subtype(dtypes.from_numpy(as_array(value).dtype), family)
