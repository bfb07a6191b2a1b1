"""The bases that users build their own operators on."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from autograd.tracer import isbox

from ...core import (
    NotImplementedInRuntime,
    Primitive,
    Tensor,
    array,
    as_array,
    concrete,
    dtypes,
    export,
    wrap,
)
from .custom_gradients import call_with_bprop

export("ops.Primitive")(Primitive)


class _Inferred(Primitive):
    """A user's operator has no kernel here, unless the class defines `__call__`, `vm_impl` or `infer_value`."""

    def __call__(self, *inputs: Any) -> Any:
        for name in ("vm_impl", "infer_value"):
            if hasattr(self, name) and (result := getattr(self, name)(*inputs)) is not None:
                return result
        return super().__call__(*inputs)


@export("ops.PrimitiveWithInfer")
class PrimitiveWithInfer(_Inferred):
    pass


@export("ops.PrimitiveWithCheck")
class PrimitiveWithCheck(_Inferred):
    pass


@export("ops.prim_attr_register")
def prim_attr_register(fn: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(fn)
    def initialise(self: Primitive, *args: Any, **kwargs: Any) -> None:
        Primitive.__init__(self, type(self).__name__)
        bound = inspect.signature(fn).bind(self, *args, **kwargs)
        bound.apply_defaults()
        for name, value in list(bound.arguments.items())[1:]:
            self.add_prim_attr(name, value).init_attrs[name] = value
        fn(self, *args, **kwargs)

    return initialise


def _call_on_arrays(compute: Callable[..., Any], inputs: tuple[Any, ...]) -> Any:
    """Call a user's NumPy function, which autograd cannot see through."""
    if any(isinstance(value, Tensor) and isbox(array(value)) for value in inputs):
        raise NotImplementedInRuntime("the gradient of ops.Custom, which has no bprop,")
    return wrap(compute(*(np.array(concrete(value)) if isinstance(value, Tensor) else value for value in inputs)))


def _as_declared(result: Any, shape: Any, dtype: Any) -> Any:
    """MindSpore copies a result's bytes into a tensor of the declared shape and dtype. A negative size is open."""
    if isinstance(result, (tuple, list)):
        return tuple(map(_as_declared, result, shape, dtype))
    if not isinstance(result, Tensor):
        return result
    if array(result).dtype != dtypes.to_numpy(dtype):
        raise TypeError(f"the function of ops.Custom gave {result.dtype}, but 'out_dtype' is {dtype}")
    return wrap(array(result).reshape(tuple(shape))) if min(shape, default=0) >= 0 else result


@export("ops.Custom")
class Custom(Primitive):
    def __init__(
        self,
        func: Any,
        out_shape: Any = None,
        out_dtype: Any = None,
        func_type: str = "hybrid",
        bprop: Any = None,
        reg_info: Any = None,
    ) -> None:
        super().__init__("Custom")
        self.func, self.func_type, self.bprop = func, func_type, bprop
        self.out_shape, self.out_dtype = out_shape, out_dtype

    def __call__(self, *inputs: Any) -> Any:
        if self.func_type == "hybrid" and not getattr(self.func, "is_hybrid", False):
            raise TypeError("the function of a hybrid operator must be decorated with `kernel` or `ms_hybrid`")
        if self.func_type not in ("pyfunc", "hybrid"):
            raise NotImplementedInRuntime(f"ops.Custom with func_type={self.func_type!r}")

        return call_with_bprop(self._forward, self.bprop, inputs, {}) if self.bprop else self._forward(*inputs)

    def _forward(self, *inputs: Any) -> Any:
        result, shape, dtype = _call_on_arrays(self.func, inputs), self.out_shape, self.out_dtype
        if self.func_type == "hybrid" or shape is None or dtype is None:
            return result
        tensors = wrap([as_array(value) for value in inputs])
        shape = shape(*(list(x.shape) for x in tensors)) if callable(shape) else shape
        return _as_declared(result, shape, dtype(*(x.dtype for x in tensors)) if callable(dtype) else dtype)
