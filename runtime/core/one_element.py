"""Arrays of one element that pass for a number, as they do in the NumPy versions that MindSpore runs on.

Training programs print a loss of shape (1,) with `"%f" % loss.asnumpy()`, which newer NumPy refuses.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np


class _OneElement(np.ndarray):
    def _number(self) -> Any:
        return self.item() if self.size == 1 else np.asarray(self)

    def __float__(self) -> float:
        return float(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def __array_wrap__(self, result: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return _passing_for_a_number(np.asarray(result)) if result.ndim else result[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)


def _passing_for_a_number(values: Any) -> Any:
    return values.view(_OneElement) if values.size == 1 and values.ndim and values.dtype.kind in "biuf" else values


def lenient_with_one_element(give_array: Callable[[Any], Any]) -> Callable[[Any], Any]:
    if np.lib.NumpyVersion(np.__version__) < "2.4.0":
        return give_array
    return functools.wraps(give_array)(lambda tensor: _passing_for_a_number(give_array(tensor)))
