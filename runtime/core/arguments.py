"""Checks of constructor arguments, raising the kinds of error that MindSpore raises."""

from __future__ import annotations

from typing import Any

from ..errors import NotImplementedInRuntime
from ..kernels.arrays import one_of
from ..state import session


def typed(name: str, value: Any, *kinds: type) -> Any:
    """A bool does not pass for an int."""
    if not isinstance(value, kinds) or (isinstance(value, bool) and bool not in kinds):
        raise TypeError(f"'{name}' must be {' or '.join(kind.__name__ for kind in kinds)}, but got {value!r}")
    return value


def whole(name: str, value: Any, least: int = 1) -> int:
    if typed(name, value, int) < least:
        raise ValueError(f"'{name}' must be at least {least}, but got {value}")
    return value


def per_axis(name: str, value: Any, count: int, least: int = 1) -> tuple[int, ...]:
    """One integer for all of `count` axes, or one for each."""
    values = (value,) * count if isinstance(typed(name, value, int, tuple, list), int) else tuple(value)
    if len(values) != count:
        raise ValueError(f"'{name}' must be an integer or {count} of them, but got {value}")
    return tuple(whole(name, item, least) for item in values)


def channels_first(data_format: str, expected: str = "NCHW") -> str:
    if data_format == "NHWC" and session().context.get("device_target") == "GPU":
        raise NotImplementedInRuntime("data_format='NHWC'")
    return one_of("data_format", data_format, [expected])
