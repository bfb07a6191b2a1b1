"""Operators written in MindSpore's hybrid language. It is a subset of Python, so they run as they are, on arrays."""

from __future__ import annotations

import functools
import itertools
import types
from typing import Any

import numpy as np

from ...core import V2_0, export


def _allocate(shape: Any, dtype: Any = "float32", scope: str = "global") -> Any:
    return np.zeros(shape, dtype)


_MATHS = "abs ceil cos exp expm1 floor isfinite isinf isnan log power round sign sin sqrt tanh".split()
_TYPES = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()
_INTRINSICS: dict[str, Any] = {
    **{name: getattr(np, name) for name in (*_MATHS, *_TYPES)},
    **{name: getattr(np, f"arc{name[1:]}") for name in ("asin", "acos", "atan", "atan2")},
    **dict.fromkeys(("allocate", "output_tensor"), _allocate),
    # These tell the compiler how it may schedule a loop.
    **dict.fromkeys(("serial", "vectorize", "parallel", "reduce"), range),
    "grid": lambda extents: itertools.product(*map(range, extents)),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "ceil_div": lambda x, y: -(-x // y),
}


@export("ops.kernel", since=V2_0)
@export("ops.ms_hybrid")
def kernel(fn: Any = None, reg_info: Any = None, compile_attrs: Any = None) -> Any:
    """The other two arguments are for the compiler."""
    if fn is None:
        return kernel

    @functools.wraps(fn)
    def run(*arrays: Any) -> Any:
        names = {**fn.__globals__, **_INTRINSICS}
        return types.FunctionType(fn.__code__, names, fn.__name__, fn.__defaults__, fn.__closure__)(*arrays)

    vars(run)["is_hybrid"] = True
    return run
