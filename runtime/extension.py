"""Adding an operator that the runtime lacks, or replacing one."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from ..releases import V1_10, Release
from .importer import forget_name

T = TypeVar("T")


def register_operator(
    name: str, *, since: Release | str | None = None, before: Release | str | None = None
) -> Callable[[T], T]:
    """Make a function on NumPy arrays the implementation of the primitive called `name`.

    That is `mindspore.ops.<name>`, and also any `Primitive` subclass of the user's that has this name and no
    `__call__`. The function's positional parameters are the inputs, with Tensors given as arrays; its keyword-only
    parameters are the attributes. It has a gradient if it is written with `autograd.numpy`. `since` and `before`
    limit it to some releases.
    """
    from .core import Tensor, array, primitive
    from .core.registry import lookup
    from .core.resolution import resolve

    bounds = [None if bound is None else Release.parse(str(bound)) for bound in (since, before)]

    def as_arrays(value: Any) -> Any:
        if isinstance(value, (tuple, list)):
            return type(value)(map(as_arrays, value))
        return array(value) if isinstance(value, Tensor) else value

    def register(kernel: Any) -> Any:
        @functools.wraps(kernel)
        def compute(*inputs: Any, **attributes: Any) -> Any:
            return kernel(*as_arrays(inputs), **attributes)

        lookup(f"ops.{name}", V1_10)  # loads the runtime's own operators first, so that this one comes later and wins
        primitive(name, since=bounds[0], before=bounds[1])(compute)
        resolve.cache_clear()
        forget_name(name)
        return kernel

    return register
