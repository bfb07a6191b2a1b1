"""Importing the user's module and building a network from an expression."""

from __future__ import annotations

import importlib.util
import os
import sys
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from .confinement import set_import_path
from .failures import Refused
from .hooks import MADE_AT, patch
from .runner import Instruments, NetworkRunner

_FIXED_CONTEXT = {"device_target", "device_id", "save_graphs"}


class NetworkSettings(dict):  # type: ignore[type-arg]
    """A configuration object for expressions: `Settings(depth=2)` has both `.depth` and `["depth"]`."""

    read: list[str] = []  # noqa: RUF012 - shared on purpose: it tells which guessed settings were needed

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        NetworkSettings.read.append(name)
        return value

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 - this is `get`

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"no setting {name!r}")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


class NetworkBuilder:
    """Builds networks on the CPU, whatever their modules ask for, noting where each part is made.

    On `real` MindSpore the mode is always PyNative, since a compiled network cannot be watched.
    """

    def __init__(self, instruments: Instruments, undo: ExitStack, real: bool) -> None:
        self._instruments, ms = instruments, instruments.ms
        self._ms, self._user, self._randomness = ms, instruments.user, instruments.randomness
        self._namespace: dict[str, Any] = {}
        self._built: list[Any] = []
        self._room = float("inf")
        self._fixed = _FIXED_CONTEXT | ({"mode"} if real else set())
        self._modes: dict[str, int] = {}
        self._loaded: tuple[str, list[str], list[str]] = ("", [], [])
        self._has_built: set[str] = set()
        self._search_path = list(sys.path)
        ms.context.set_context(mode=ms.context.PYNATIVE_MODE, device_target="CPU")
        for module in (ms, ms.context):
            if hasattr(module, "set_context"):  # early 1.x has it in `context` only
                patch(undo, module, "set_context", self._set_context)
        patch(undo, ms.nn.Cell, "__init__", self._make_cell)
        patch(undo, ms.Parameter, "__init__", self._make_parameter)

    def load(self, module: str, folders: list[str], argv: list[str]) -> None:
        self._loaded, self._has_built = (module, folders, argv), set()
        os.chdir(folders[0])
        sys.path[:] = self._search_path
        set_import_path(folders[0], folders[1:])
        sys.argv[:] = [f"{module}.py", *argv]
        self._randomness.restart(0)
        self._room = float("inf")
        self._ms.context.set_context(mode=self._modes.get(module, self._ms.context.PYNATIVE_MODE))
        loaded = _import(module)
        self._modes[module] = self._ms.context.get_context("mode")
        if not self._user.path(getattr(loaded, "__file__", None) or ""):
            raise Refused(f"has the same name as the installed module {module}")
        self._namespace = {"ms": self._ms, "nn": self._ms.nn, "np": np, **vars(loaded), "Settings": NetworkSettings}

    def reload(self) -> None:
        """Import the user's modules anew, to be rid of what earlier networks left in them. Not all allow it."""
        own = {name for name, module in list(sys.modules.items()) if self._user.path(_file_of(module))}
        # A package without an `__init__.py` has no file, and would go on holding its old modules.
        roots = {name.partition(".")[0] for name in own}
        own |= {name for name in sys.modules if name.partition(".")[0] in roots and not _file_of(sys.modules[name])}
        before = {name: sys.modules.pop(name) for name in own}
        try:
            self.load(*self._loaded)
        except Exception:
            sys.modules.update(before)

    def build(self, expression: str, seed: int, disturbed: bool, most_weights: float) -> NetworkRunner:
        if expression in self._has_built:
            with suppress(Exception):
                return self._build(expression, seed, disturbed, most_weights)
            self.reload()  # a constructor that alters its module's settings may work only once
        runner = self._build(expression, seed, disturbed, most_weights)
        self._has_built.add(expression)
        return runner

    def _build(self, expression: str, seed: int, disturbed: bool, most_weights: float) -> NetworkRunner:
        self._built, self._room, NetworkSettings.read = [], most_weights, []
        self._randomness.restart(seed, disturbed)
        try:
            network = eval(expression, dict(self._namespace))
            if isinstance(network, type):
                network = network()
        finally:
            self._room = float("inf")
        if not callable(network):
            raise TypeError(f"{expression} gives {type(network).__name__}, which is not a network")
        return NetworkRunner(network, self._instruments, self._built)

    def _set_context(self, original: Any, **options: Any) -> None:
        with suppress(RuntimeError):  # settings for another device, or ones that can be made only once
            original(**{name: value for name, value in options.items() if name not in self._fixed})

    def _make_cell(self, original: Any, cell: Any, *args: Any, **kwargs: Any) -> None:
        original(cell, *args, **kwargs)
        vars(cell)[MADE_AT] = self._user.caller()
        self._built.append(cell)

    def _make_parameter(self, original: Any, parameter: Any, *args: Any, **kwargs: Any) -> None:
        original(parameter, *args, **kwargs)
        setattr(parameter, MADE_AT, self._user.caller())
        self._room -= float(np.prod(parameter.shape))
        if self._room < 0:
            raise Refused("has too many weights to be tried unasked")


def _file_of(module: Any) -> str:
    """Not by `getattr`, which would make a lazy module load."""
    return str(getattr(module, "__dict__", {}).get("__file__") or "")


def _import(module: str) -> Any:
    """A file such as `net_v1.0.py` in the working directory has no name by which `import` finds it."""
    if "." not in module or not os.path.isfile(f"{module}.py"):
        return importlib.import_module(module)
    spec: Any = importlib.util.spec_from_file_location(module.replace(".", "_"), os.path.abspath(f"{module}.py"))
    loaded = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded
