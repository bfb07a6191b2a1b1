"""Functions that a Cell calls before and after it runs, and when the gradient passes back through it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...core import V2_5, at_least, export, in_graph
from ..common.context import GRAPH_MODE, mode
from ..common.custom_gradients import intercepting


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


@export("common.hook_handle.HookHandle")
class HookHandle:
    _hooks: dict[HookHandle, Any] | None = None

    @classmethod
    def add(cls, hooks: dict[HookHandle, Any], hook: Callable[..., Any]) -> HookHandle:
        """Before 2.5, graph mode has no hooks."""
        if not callable(hook):
            raise TypeError(f"a hook must be a function, but got {type(hook).__name__}")
        handle = cls()
        if mode() != GRAPH_MODE or at_least(V2_5):
            handle._hooks, hooks[handle] = hooks, hook
        return handle

    def remove(self) -> None:
        if self._hooks is not None:
            self._hooks.pop(self, None)


def call_with_hooks(cell: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A hook that returns something other than None replaces the inputs, the output or the inputs' gradients."""
    if in_graph() and not at_least(V2_5):
        return cell._run(args, kwargs)
    for hook in tuple(cell._forward_pre_hook.values()):
        if (replaced := hook(_identity(cell), args)) is not None:
            args = _as_tuple(replaced)
    output = _run_watched(cell, args, kwargs) if cell._backward_hook else cell._run(args, kwargs)
    for hook in tuple(cell._forward_hook.values()):
        if (replaced := hook(_identity(cell), args, output)) is not None:
            output = replaced
    return output


def _identity(cell: Any) -> Any:
    return cell if at_least(V2_5) else f"{cell.cls_name}({id(cell)})"


def _run_watched(cell: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    of_outputs: list[tuple[Any, ...]] = []

    def at_inputs(of_inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        for hook in tuple(cell._backward_hook.values()):
            pair = (of_inputs, of_outputs[-1]) if at_least(V2_5) else (of_outputs[-1], of_inputs)
            if (replaced := hook(_identity(cell), *pair)) is not None:
                of_inputs = _as_tuple(replaced)
        return of_inputs

    output = cell._run(intercepting(args, at_inputs), kwargs)
    watched = intercepting(_as_tuple(output), of_outputs.append)
    return watched if isinstance(output, tuple) else watched[0]
