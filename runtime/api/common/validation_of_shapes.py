"""The checks in `mindspore._checkparam` that concern axes, shapes and sparse matrices. `validation` registers them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import Tensor, dtypes
from ...core.arguments import typed, whole
from ...kernels.arrays import one_axis, one_of


def check_axis_in_range(axis: Any, ndim: int) -> int:
    return one_axis(axis, ndim)


def check_swapaxes_axis(axes: Any, ndim: int) -> Any:
    return tuple(one_axis(axis, ndim) for axis in axes) if isinstance(axes, (tuple, list)) else one_axis(axes, ndim)


def check_and_canonicalize_axes(axes: Any, ndim: int) -> tuple[int, ...]:
    found = check_swapaxes_axis(axes if isinstance(axes, tuple) else (axes,), ndim)
    if len(set(found)) < len(found):
        raise ValueError(f"an axis is named twice in {axes}")
    return found


def check_axis_valid(axes: Any, ndim: int) -> tuple[int, ...]:
    named = range(ndim) if axes is None else axes
    return check_and_canonicalize_axes(tuple(named) if isinstance(named, (range, list)) else named, ndim)


def check_axis_type(axis: Any, type_int: bool = True, type_tuple: bool = True, type_list: bool = True) -> bool:
    typed("axis", axis, *[int] * type_int, *[tuple] * type_tuple, *[list] * type_list)
    for item in () if isinstance(axis, int) else axis:
        typed("axis", item, int)
    return True


def check_transpose_axis(axes: Any, ndim: int) -> tuple[int, ...]:
    if list(axes) in ([], [None]):
        return tuple(reversed(range(ndim)))
    one_of("the number of axes", len(axes), (1, ndim))
    return tuple(typed("axes", axes[0], tuple, list)) if len(axes) == 1 else axes


def check_reshape_shp(shp: Any) -> Any:
    return tuple(typed("shape", shp[0], tuple, list)) if len(shp) == 1 and not isinstance(shp[0], int) else shp


def check_flatten_order(order: str) -> str:
    return one_of("order", typed("order", order, str), ("C", "F"))


def prepare_shape_for_squeeze(shape: Any, axes: Any) -> tuple[int, ...]:
    dropped = check_swapaxes_axis(
        [axes] if isinstance(typed("axes", axes, int, tuple, list), int) else axes, len(shape)
    )
    for axis in dropped:
        one_of("the size of an axis to squeeze", shape[axis], [1])
    return tuple(size for axis, size in enumerate(shape) if axis not in dropped)


def check_reduce_shape(ori_shape: Any, shape: Any, axis: Any, prim_name: Any, arg_name1: Any, arg_name2: Any) -> None:
    one_of(arg_name2, list(shape), [[size for n, size in enumerate(ori_shape) if n not in np.ravel(axis)]])


def expanded_shape(ndim: int, axis_size: int, axis: int) -> tuple[int, ...]:
    return tuple(np.where(np.arange(ndim) == axis, axis_size, 1).tolist())


def infer_out_shape(*shapes: Any) -> tuple[int, ...]:
    return np.broadcast_shapes(*shapes)


def check_dynamic_shape(dyn_inputs: Any, actual_inputs: Any) -> None:
    one_of("the number of inputs", len(actual_inputs), [len(dyn_inputs)])
    for declared, given in zip(dyn_inputs, actual_inputs):
        if declared.dtype != given.dtype:
            raise TypeError(f"an input was declared as {declared.dtype}, but is {given.dtype}")
        if declared.ndim != given.ndim or any(
            size not in (-1, real) for size, real in zip(declared.shape, given.shape)
        ):
            raise ValueError(f"an input was declared with the shape {declared.shape}, but has {given.shape}")


def check_sparse_tensor_input(indices: Any, values: Any, shape: Any) -> None:
    for name, value, kind in (("indices", indices, Tensor), ("values", values, Tensor), ("shape", shape, tuple)):
        typed(name, value, kind)


check_coo_tensor_input = check_sparse_tensor_input


def check_csr_tensor_input(indptr: Any, indices: Any, values: Any, shape: Any) -> None:
    typed("indptr", indptr, Tensor)
    check_sparse_tensor_input(indices, values, shape)


def check_coo_tensor_dtype(indices_dtype: Any) -> None:
    if indices_dtype not in dtypes.INTEGERS[1:]:
        raise TypeError(f"the indices of a sparse tensor must be int16, int32 or int64, but are {indices_dtype}")


def check_csr_tensor_dtype(indptr_dtype: Any, indices_dtype: Any) -> None:
    check_coo_tensor_dtype(indptr_dtype)
    check_coo_tensor_dtype(indices_dtype)


def _fits(dense: Any, values: Any) -> bool:
    return math.prod(whole("each size", size) for size in dense) >= math.prod(values) and len(values) == len(dense) - 1


def check_coo_tensor_shape(indices_shp: Any, values_shp: Any, coo_shp: Any) -> None:
    if len(coo_shp) != 2 or not _fits(coo_shp, values_shp) or tuple(indices_shp) != (values_shp[0], 2):
        raise ValueError(f"indices {indices_shp} and values {values_shp} do not make a matrix of shape {coo_shp}")


def check_csr_tensor_shape(indptr_shp: Any, indices_shp: Any, values_shp: Any, csr_shp: Any) -> None:
    expected = ((csr_shp[0] + 1,), tuple(values_shp[:1]), tuple(csr_shp[2:]))
    found = (tuple(indptr_shp), tuple(indices_shp), tuple(values_shp[1:]))
    if not _fits(csr_shp, values_shp) or 0 in values_shp or found != expected:
        raise ValueError(f"the shapes {indptr_shp}, {indices_shp} and {values_shp} do not make a tensor of {csr_shp}")
