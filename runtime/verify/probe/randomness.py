"""Randomness that both sides share.

Releases draw different numbers from one seed, so random operators are given ours. A dropout's probability is not read
from its arguments, whose meaning is the very thing in doubt: it is measured by running the real operator on ones.
"""

from __future__ import annotations

import collections
import functools
import random
import sys
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

from .hooks import UserCode, patch
from .values import dtype_name, is_tensor, to_array

# Whether each drops whole channels.
_DROPOUT_LAYERS = {"Dropout": False, "Dropout2d": True, "Dropout3d": True}
_DROPOUT_PRIMITIVES = {"Dropout": False, "Dropout2D": True, "Dropout3D": True}
_DROPOUT_FUNCTIONS = {"dropout": False, "dropout2d": True, "dropout3d": True}
# The RandomState method that stands in for each.
_SAMPLER_PRIMITIVES = {"StandardNormal": "standard_normal", "UniformReal": "random_sample"}
_SAMPLER_FUNCTIONS = {"standard_normal": "standard_normal", "randn": "standard_normal", "rand": "random_sample"}


class SharedRandomness:
    """Replaces the sources of randomness until `undo` closes."""

    def __init__(self, ms: Any, user: UserCode, undo: ExitStack, functions: bool, numpy: bool = True) -> None:
        """`functions`: also replace functional operators. Real MindSpore's call the primitives, and may be compiled.

        `numpy`: also give the user's calls of `np.random` a stream of their own.
        """
        self._ms, self._user, self._set_seed = ms, user, ms.set_seed
        self._seed = 0
        self._draws: collections.Counter[str] = collections.Counter()
        self._users_stream = np.random.RandomState(0)
        self._measuring = False
        undo.callback(np.random.set_state, np.random.get_state())
        undo.callback(random.setstate, random.getstate())
        if ms.get_seed() is not None:  # this reseeds NumPy, so it is put back before NumPy's state is
            undo.callback(self._set_seed, ms.get_seed())
        for name in dir(np.random.RandomState) if numpy else ():
            if not name.startswith("_") and hasattr(np.random, name):
                patch(undo, np.random, name, functools.partial(self._numpy, name))
        for module in (ms, ms.common):
            patch(undo, module, "set_seed", lambda original, *args, **kwargs: None)

        def each(module: Any, table: dict[str, Any]) -> list[tuple[str, Any]]:
            return [(name, detail) for name, detail in table.items() if hasattr(module, name)]

        for name, channels in each(ms.nn, _DROPOUT_LAYERS):
            layer = getattr(ms.nn, name)
            patch(undo, layer, "__call__", functools.partial(self._dropout_layer, layer, channels))
        for name, channels in each(ms.ops, _DROPOUT_PRIMITIVES):
            patch(undo, getattr(ms.ops, name), "__call__", functools.partial(self._dropout_primitive, channels))
        for name, method in each(ms.ops, _SAMPLER_PRIMITIVES):
            patch(undo, getattr(ms.ops, name), "__call__", functools.partial(self._sample, method))
        for module in (ms.ops, ms.ops.functional) if functions else ():
            for name, channels in each(module, _DROPOUT_FUNCTIONS):
                patch(undo, module, name, functools.partial(self._dropout, channels))
            for name, method in each(module, _SAMPLER_FUNCTIONS):
                patch(undo, module, name, functools.partial(self._sample, method))

    @property
    def has_drawn(self) -> bool:
        """Whether an operator has been given shared numbers since the last restart."""
        return bool(self._draws)

    def restart(self, seed: int, disturbed: bool = False) -> None:
        """Rewind every stream. `disturbed` moves those that are not shared, to show whether they matter."""
        self._seed = seed
        self._draws.clear()
        self._users_stream.seed(seed)
        random.seed(seed)
        own = seed + 1 + 7919 * disturbed
        self._set_seed(own)
        np.random.seed(own)

    def _stream(self, kind: str) -> np.random.RandomState:
        self._draws[kind] += 1
        return np.random.RandomState([self._seed, zlib.crc32(kind.encode()), self._draws[kind]])

    def _numpy(self, name: str, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        # Initialisers draw from NumPy's stream in some releases only, so the user's own calls get another.
        if self._user.site(sys._getframe(2)):
            return getattr(self._users_stream, name)(*args, **kwargs)
        return original(*args, **kwargs)

    def _sample(self, method: str, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        drawn = original(*args, **kwargs)
        if self._measuring:
            return drawn
        values = getattr(self._stream(f"{method}{tuple(drawn.shape)}"), method)(tuple(drawn.shape))
        return self._ms.Tensor(np.asarray(values), drawn.dtype)

    def _dropout_layer(self, kind: type, channels: bool, original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        # Not `original`, which would pass by a hook that was put on Cell later.
        call = functools.partial(self._ms.nn.Cell.__call__, layer)
        if type(layer).construct is not vars(kind).get("construct", type(layer).construct):
            return call(*args, **kwargs)
        with ExitStack() as undo:
            patch(undo, type(layer), "construct", functools.partial(self._dropout_primitive, channels))
            return call(*args, **kwargs)

    def _dropout_primitive(self, channels: bool, original: Any, operator: Any, *args: Any, **kwargs: Any) -> Any:
        return self._dropout(channels, functools.partial(original, operator), *args, **kwargs)

    def _dropout(self, channels: bool, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if self._measuring or not args or not is_tensor(args[0]) or not dtype_name(args[0]).startswith("float"):
            return original(*args, **kwargs)
        x, shape = args[0], tuple(args[0].shape)
        ones = np.ones((64, 64, *[1] * (len(shape) - 2)) if len(shape) > 1 else 4096, np.float32)
        self._measuring = True
        try:
            result = original(*args, **kwargs)
            # In the dtype of `x`, since `to_float` would cast them on some releases only, and so round the scale.
            measured = original(self._ms.Tensor(ones, x.dtype), *args[1:], **kwargs)
        finally:
            self._measuring = False
        scale = float(to_array(measured[0] if isinstance(measured, tuple) else measured).max())
        if not scale > 1:  # it drops nothing, or everything
            return result
        drawn = (*shape[:2], *[1] * (len(shape) - 2)) if channels else shape
        kept = np.broadcast_to(self._stream(f"dropout{drawn}").random_sample(drawn) < 1 / scale, shape)
        output = x * self._ms.Tensor(np.asarray(kept * scale), x.dtype)
        if not isinstance(result, tuple):
            return output
        mask = result[1]
        return output, self._ms.Tensor(kept.astype(np.float32), mask.dtype) if tuple(mask.shape) == shape else mask
