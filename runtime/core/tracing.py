"""Which of autograd's traces are under way. What is kept from a finished one, as an RNN's state is, is a constant."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from autograd.tracer import Box, trace_stack

_numbers = itertools.count(1)
_active: list[int] = []


@contextlib.contextmanager
def new_trace() -> Iterator[None]:
    """Around one call of autograd. It numbers traces by their depth, which would make an old box look current."""
    outer, number = trace_stack.top, next(_numbers)
    trace_stack.top = number - 1
    _active.append(number)
    try:
        yield
    finally:
        _active.pop()
        trace_stack.top = outer


def without_finished_traces(held: Any) -> Any:
    while isinstance(held, Box) and held._trace not in _active:
        held = held._value
    return np.asarray(held) if isinstance(held, np.generic) else held
