"""Tensor methods that convert or copy a tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import (
    V2_0,
    V2_1,
    V2_3,
    V2_5,
    V2_10,
    Tensor,
    array,
    at_least,
    concrete,
    constant,
    dtypes,
    export,
    in_graph,
    method,
    store,
    wrap,
)
from ...core.arguments import typed
from ...core.tensor import view_of
from ...kernels.arrays import cast
from ...kernels.shapes import broadcast_to
from .parameter import Parameter
from .views import converted

export("Tensor")(Tensor)
export("Tensor.numpy")(lambda x: x.asnumpy())
export("Tensor.tolist")(lambda x: concrete(x).tolist())
export("Tensor.to_tensor")(Tensor.init_data)
export("from_numpy")(Tensor.from_numpy)


@export("tensor", since=V2_1)
def tensor(input_data: Any = None, dtype: Any = None, shape: Any = None, init: Any = None) -> Tensor:
    return Tensor(input_data, dtype, shape, init)


@method("astype")
def astype(x: Tensor, dtype: Any, copy: bool = True) -> Any:
    wanted = dtypes.lenient(dtype)
    return converted(x, wanted, as_view=True) if copy or array(x).dtype != wanted else x


@method("clone")
def duplicate(x: Tensor) -> Any:
    return array(x)


def _divided_by_one(x: Tensor) -> Any:
    """How releases before 2.10 copy, which rounds large integers."""
    values = array(x)
    return cast(cast(values, np.float32), values.dtype) if values.dtype.kind in "iu" else values


@method("copy")
def copy_(x: Tensor) -> Any:
    """From 2.0 on, eager code clones a Parameter, so no gradient reaches it."""
    if isinstance(x, Parameter) and at_least(V2_0) and not in_graph():
        return x.clone()
    return duplicate(x) if at_least(V2_10) else _divided_by_one(x)


@method("value")
def value(x: Tensor) -> Any:
    if not isinstance(x, Parameter):
        return x
    return array(x) if at_least(V2_5) else view_of(x, lambda: array(x))


@method("is_contiguous")
def is_contiguous(x: Tensor) -> bool:
    return x._place is None or x._place.read().flags.c_contiguous


@method("contiguous")
def contiguous(x: Tensor) -> Any:
    return x if is_contiguous(x) else array(x)


@export("Tensor.copy_")
def copy_in_place(x: Tensor, src: Tensor, non_blocking: bool = False) -> Tensor:
    return store(x, broadcast_to(array(src), x.shape))


constant("Tensor.data", property(Tensor))


@method("type")
def type_(x: Tensor, dtype: Any = None) -> Any:
    return str(x.dtype) if dtype is None else astype(x, dtype)


@export("Tensor.set_const_arg")
def set_const_arg(x: Tensor, const_arg: bool = True) -> Tensor:
    x.const_arg = typed("const_arg", const_arg, bool)
    return x


@method("set_dtype")
def set_dtype(x: Tensor, dtype: Any) -> Any:
    x.assign_value(wrap(cast(array(x), dtypes.to_numpy(dtype))))
    return dtype


@method("item", before=V2_3)
def item_as_tensor(x: Tensor, index: Any = None) -> Any:
    if index is None and x.size != 1:
        raise ValueError("item() without an index needs a Tensor with one element")
    return array(x)[index] if isinstance(index, tuple) else array(x).reshape(-1)[index or 0]


@method("item", since=V2_3)
def item_as_number(x: Tensor) -> Any:
    return x._only_element()
