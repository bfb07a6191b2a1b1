"""Tensor methods that convert or copy a tensor."""

from __future__ import annotations

from typing import Any

from ...core import V2_10, Tensor, array, concrete, dtypes, export, method, wrap
from ...kernels.arrays import cast

export("Tensor")(Tensor)
export("Tensor.numpy")(lambda x: x.asnumpy())
export("Tensor.tolist")(lambda x: concrete(x).tolist())
export("Tensor.to_tensor")(Tensor.init_data)
export("from_numpy")(Tensor.from_numpy)


@export("tensor", since=V2_10)
def tensor(input_data: Any = None, dtype: Any = None, shape: Any = None, init: Any = None) -> Tensor:
    return Tensor(input_data, dtype, shape, init)


@method("astype")
def astype(x: Tensor, dtype: Any, copy: bool = True) -> Any:
    values, wanted = array(x), dtypes.lenient(dtype)
    return cast(values, wanted) if copy or values.dtype != wanted else x


@method("copy", "clone", "value", "contiguous")
def duplicate(x: Tensor) -> Any:
    return array(x)


@method("set_dtype")
def set_dtype(x: Tensor, dtype: Any) -> Any:
    x.assign_value(wrap(cast(array(x), dtypes.to_numpy(dtype))))
    return dtype


@method("item", before=V2_10)
def item_as_tensor(x: Tensor, index: Any = None) -> Any:
    if index is None and x.size != 1:
        raise ValueError("item() without an index needs a Tensor with one element")
    return array(x)[index] if isinstance(index, tuple) else array(x).reshape(-1)[index or 0]


@method("item", since=V2_10)
def item_as_number(x: Tensor) -> Any:
    return x._only_element()
