"""Seeing the calls of compiled functions, and choosing the device and the mode of real MindSpore."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from ...probe.hooks import UserCode, patch
from .events import RunOrder

OnCall = Callable[[Any, Callable[[], Any], Any], Any]
# What runs a compiled function in real MindSpore. A wrapper around the function itself would be compiled with it.
_EXECUTORS = (
    ("mindspore.common.api", "_MindsporeFunctionExecutor"),
    ("mindspore.common.api", "_JitExecutor"),
    ("mindspore.graph.api", "_JitExecutor"),
)
# The modules from which a program may take the decorator.
_DECORATOR_MODULES = ("mindspore", "mindspore.common", "mindspore.common.api")
_FIXED_CONTEXT = {"device_target", "device_id", "save_graphs"}


def watch_compiled_functions(ms: Any, order: RunOrder, user: UserCode, undo: ExitStack, on_call: OnCall) -> None:
    """`on_call` is given each compiled function of the user's, a function that runs it, and its arguments."""

    def is_users(function: Any) -> bool:
        return bool(user.path(getattr(getattr(function, "__code__", None), "co_filename", "")))

    def execute(original: Any, executor: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_users(executor.fn):
            return original(executor, *args, **kwargs)
        call = executor.fn if order.eager else functools.partial(original, executor)
        return on_call(executor.fn, functools.partial(call, *args, **kwargs), (args, kwargs))

    def decorate(original: Any, *args: Any, **options: Any) -> Any:
        compiled = original(*args, **options)
        function = next(filter(callable, (*args[:1], options.get("fn"), options.get("function"))), None)
        if function is None:  # it was only given its options
            return functools.partial(decorate, compiled)

        @functools.wraps(compiled)
        def run(*args: Any, **kwargs: Any) -> Any:
            return on_call(function, functools.partial(compiled, *args, **kwargs), (args, kwargs))

        return run if is_users(function) else compiled

    if order.release is None:
        executors = {getattr(sys.modules.get(module), name, None) for module, name in _EXECUTORS}
        for executor in filter(None, executors):
            patch(undo, executor, "__call__", execute)
        _fix_context(ms, order.eager, undo)
        return
    for module in (__import__(name, fromlist=["_"]) for name in _DECORATOR_MODULES):
        for name in ("ms_function", "jit"):
            if hasattr(module, name):
                patch(undo, module, name, decorate)


def _fix_context(ms: Any, eager: bool, undo: ExitStack) -> None:
    """Only on the CPU does every batch pass through Python, whatever `dataset_sink_mode` says."""
    fixed = _FIXED_CONTEXT | ({"mode"} if eager else set())

    def set_context(original: Any, **options: Any) -> None:
        with suppress(RuntimeError):  # settings for another device
            original(**{name: value for name, value in options.items() if name not in fixed})

    ms.set_context(device_target="CPU", **({"mode": ms.PYNATIVE_MODE} if eager else {}))
    for module in (ms, ms.context):
        patch(undo, module, "set_context", set_context)
