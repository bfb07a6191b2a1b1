"""What `Cell.to_float` does while the cell runs."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core import V2_0, Tensor, at_least, constant, in_graph
from ...core.tensor import in_precision
from ...state import session
from ..common.parameter import ParameterTuple


class MixedPrecisionType(enum.Enum):
    NOTSET, FP16, FP32 = range(3)


constant("_c_expression.MixedPrecisionType", MixedPrecisionType)
PRECISIONS = dict(zip(MixedPrecisionType, (None, np.dtype(np.float16), np.dtype(np.float32))))


@contextlib.contextmanager
def running(cell: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Gives the arguments for `construct`.

    Eager 2.x casts the inputs of every operator. 1.10, and compiled code, cast the cell's inputs and the tensors
    that it holds, and leave alone what `construct` makes itself.
    """
    state, attributes, precision = session(), vars(cell), cell._precision
    per_operator = at_least(V2_0) and not in_graph()
    held, cast = {}, {}
    # A built-in layer may call a kernel where the real one calls an operator.
    is_layer = vars(type(cell)).get("_api_name", "nn.SequentialCell") != "nn.SequentialCell"
    if precision is not None and (not per_operator or is_layer):
        args, kwargs = (
            in_precision(args, precision),
            {key: in_precision(item, precision) for key, item in kwargs.items()},
        )
        held = {name: value for name, value in attributes.items() if isinstance(value, (Tensor, ParameterTuple))}
        cast = {name: in_precision(value, precision) for name, value in held.items()}
    outer, state.precision = state.precision, precision if per_operator else None
    attributes.update(cast, _running=cell._running + 1)
    try:
        yield args, kwargs
    finally:
        state.precision = outer
        untouched = {name: value for name, value in held.items() if attributes.get(name) is cast[name]}
        attributes.update(untouched, _running=cell._running - 1)
