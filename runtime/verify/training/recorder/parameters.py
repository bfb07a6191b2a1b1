"""The parameters of all the program's networks, under names that both sides give them alike."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from ...probe.hooks import MADE_AT, UserCode, patch
from ...probe.values import dtype_name, to_array
from .events import Array


class ProgramParameters:
    """Keeps the values that were last reported. An optimiser's state is left out: each release keeps its own."""

    def __init__(self, ms: Any, user: UserCode, undo: ExitStack) -> None:
        self._ms, self._user = ms, user
        self._cells: list[Any] = []
        self._optimised: dict[int, Any] = {}
        self._named: dict[str, Any] = {}
        self._names: dict[int, str] = {}
        self._uses: collections.Counter[str] = collections.Counter()
        self._reported: dict[str, np.ndarray] = {}
        self._in_optimiser = False
        self.has_unreported = False
        """Whether a parameter has been made since the last report."""
        patch(undo, ms.nn.Cell, "__init__", self._make_cell)
        patch(undo, ms.Parameter, "__init__", self._make_parameter)
        patch(undo, ms.nn.Optimizer, "__init__", self._make_optimiser)

    @property
    def has_optimiser(self) -> bool:
        return bool(self._optimised)

    def name_of(self, parameter: Any) -> str:
        """Its name in a checkpoint when it was first seen. A repeated name is numbered."""
        if id(parameter) not in self._names:
            given = str(parameter.name)
            self._uses[given] += 1
            name = given if self._uses[given] == 1 else f"{given}#{self._uses[given]}"
            self._names[id(parameter)], self._named[name] = name, parameter
        return self._names[id(parameter)]

    def any_optimised_changed(self, among: Iterable[Any] | None = None) -> bool:
        chosen = self._optimised.values() if among is None else (p for p in among if id(p) in self._optimised)
        return any(self._has_changed(self.name_of(parameter), to_array(parameter)) for parameter in chosen)

    def take_changed(self) -> list[Array]:
        """The parameters that are new, or have other values than when they were last reported."""
        changed = []
        for parameter in self._all():
            name, values = self.name_of(parameter), to_array(parameter)
            if self._has_changed(name, values):
                self._reported[name] = values.copy()
                site = getattr(parameter, MADE_AT, None)
                changed.append(Array(name, self._reported[name], site, id(parameter) in self._optimised))
        self.has_unreported = False
        return changed

    def adopt(self, arrays: dict[str, np.ndarray]) -> None:
        for name, values in arrays.items():
            parameter = self._named[name]
            if dtype_name(parameter) == "bfloat16":  # NumPy cannot reach its memory
                parameter.set_data(self._ms.Tensor(values, parameter.dtype))
            else:  # `set_data` would part two parameters that share memory, which may be the very fault
                parameter.asnumpy()[...] = values
            self._reported[name] = to_array(parameter).copy()

    def _has_changed(self, name: str, values: np.ndarray) -> bool:
        known = self._reported.get(name)
        if known is None or known.shape != values.shape:
            return True
        return not np.array_equal(known, values) and known.tobytes() != values.tobytes()  # NaN is not equal to itself

    def _all(self) -> Iterator[Any]:
        for cell in self._cells:
            yield from cell.get_parameters(expand=False)
        yield from self._optimised.values()

    def _make_cell(self, original: Any, cell: Any, *args: Any, **kwargs: Any) -> None:
        original(cell, *args, **kwargs)
        vars(cell)[MADE_AT] = self._user.caller()
        if not self._in_optimiser and not isinstance(cell, self._ms.nn.Optimizer):
            self._cells.append(cell)

    def _make_parameter(self, original: Any, parameter: Any, *args: Any, **kwargs: Any) -> None:
        original(parameter, *args, **kwargs)
        setattr(parameter, MADE_AT, self._user.caller())
        self.has_unreported = True

    def _make_optimiser(self, original: Any, optimiser: Any, *args: Any, **kwargs: Any) -> None:
        self._in_optimiser = True
        try:
            original(optimiser, *args, **kwargs)
        finally:
            self._in_optimiser = False
        self._optimised.update((id(parameter), parameter) for parameter in optimiser.parameters)
