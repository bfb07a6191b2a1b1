"""Operations whose result shares memory with their input."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from ...core import V2_2, V2_5, V2_7, Tensor, array, at_least, in_graph, wrap
from ...core.promotion import cast_tensor
from ...core.tensor import view_of
from .context import PYNATIVE_MODE, mode
from .parameter import Parameter


def slices_are_views() -> bool:
    """Compiled code has no views in any release."""
    return at_least(V2_2) and not in_graph()


def viewing(compute: Callable[..., Any]) -> Callable[..., Any]:
    """For an operator whose results are views of its first input, in the releases that have views."""
    first = next(iter(inspect.signature(compute).parameters))

    @functools.wraps(compute)
    def run(*args: Any, **kwargs: Any) -> Any:
        x = args[0] if args else kwargs.get(first)
        if isinstance(x, Tensor) and slices_are_views() and (at_least(V2_7) or mode() == PYNATIVE_MODE):
            return view_of(x, lambda: compute(*args, **kwargs))
        return compute(*args, **kwargs)

    return run


def converted(x: Tensor, dtype: Any, *, as_view: bool = False) -> Tensor:
    """`x` in a NumPy dtype. If it has that already, the result may be `x` itself, or a view."""
    if array(x).dtype == dtype:
        if in_graph():  # the compiler drops the cast, but reads a Parameter at that moment
            return wrap(array(x)) if isinstance(x, Parameter) else x
        if as_view and at_least(V2_7):
            return view_of(x, lambda: array(x))
        if at_least(V2_5) or isinstance(x, Parameter):
            return x
    return cast_tensor(x, dtype)
