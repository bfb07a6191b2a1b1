"""The networks that a program calls, written as `--net` and `--input` would name them."""

from __future__ import annotations

import ast
import inspect
import keyword
import sys
from contextlib import ExitStack, suppress
from types import FrameType
from typing import Any

from ...probe.hooks import UserCode, patch
from ...probe.values import dtype_name, is_tensor, to_array
from .events import SeenNetwork

_RECIPE = "_msrewrite_recipe"
_MOST_NETWORKS = 8


class SeenNetworks:
    """Keeps the outermost Cells of the user's that have weights, and whose arguments can be written down."""

    def __init__(self, ms: Any, user: UserCode, undo: ExitStack) -> None:
        self._ms, self._user = ms, user
        self._inside_one = False
        self.found: dict[str, SeenNetwork] = {}
        patch(undo, ms.nn.Cell, "__init__", self._make_cell)
        patch(undo, ms.nn.Cell, "__call__", self._call_cell)

    def _make_cell(self, original: Any, cell: Any, *args: Any, **kwargs: Any) -> None:
        original(cell, *args, **kwargs)
        kind = type(cell)
        code = getattr(inspect.unwrap(kind.__init__), "__code__", None)
        module = vars(sys.modules.get(kind.__module__, sys))
        path = self._user.path(module.get("__file__") or "")
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code is not code:
            frame = frame.f_back
        if path and frame and module.get(kind.__name__) is kind and self._user.site(frame):
            with suppress(ValueError):
                vars(cell)[_RECIPE] = f"{path}:{kind.__name__}({_arguments(frame, module)})"

    def _call_cell(self, original: Any, cell: Any, *args: Any, **kwargs: Any) -> Any:
        recipe = vars(cell).get(_RECIPE)
        if self._inside_one or not recipe or kwargs or not self._is_network(cell):
            return original(cell, *args, **kwargs)
        if recipe not in self.found and len(self.found) < _MOST_NETWORKS:
            with suppress(ValueError):
                self.found[recipe] = SeenNetwork(recipe, [_input(value) for value in args])
        self._inside_one = True
        try:
            return original(cell, *args)
        finally:
            self._inside_one = False

    def _is_network(self, cell: Any) -> bool:
        trains = any(isinstance(layer, self._ms.nn.Optimizer) for _, layer in cell.cells_and_names())
        return not trains and bool(cell.trainable_params())


def _arguments(frame: FrameType, module: dict[str, Any]) -> str:
    """Those of the constructor that is running in `frame`. One that cannot be written raises ValueError."""
    names, star, double_star, values = inspect.getargvalues(frame)
    if star and values[star]:
        raise ValueError(star)
    given = {**{name: values.get(name) for name in names[1:]}, **(values[double_star] if double_star else {})}
    return ", ".join(f"{name}={_written(value, module)}" for name, value in given.items())


def _written(value: Any, module: dict[str, Any], depth: int = 3) -> str:
    with suppress(ValueError):
        return _literal(value)
    if inspect.isclass(value) or inspect.isfunction(value):
        if module.get(value.__name__) is value:
            return value.__name__
        if getattr(module.get("nn"), value.__name__, None) is value:
            return f"nn.{value.__name__}"
    elif type(value).__name__ in ("Float", "Int", "Type"):
        return f"ms.{str(value).lower()}"
    elif not callable(value) and not is_tensor(value) and (isinstance(value, dict) or hasattr(value, "__dict__")):
        settings = []
        for name, setting in (value if isinstance(value, dict) else vars(value)).items() if depth else ():
            with suppress(ValueError):  # a network seldom reads such a setting, and says so if it does
                settings += [f"{name}={_written(setting, module, depth - 1)}"] if _is_keyword(name) else []
        return f"Settings({', '.join(settings)})"
    raise ValueError(type(value))


def _is_keyword(name: Any) -> bool:
    return isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("_")


def _literal(value: Any) -> str:
    if type(value) in (list, tuple, dict, str, int, float, bool, type(None)):
        with suppress(SyntaxError, RecursionError):
            ast.literal_eval(repr(value))
            return repr(value)
    raise ValueError(type(value))


def _input(value: Any) -> str:
    if isinstance(value, (tuple, list)) and value and all(map(is_tensor, value)):
        return f"[{';'.join(map(_input, value))}]"
    if not is_tensor(value):
        return f"={_literal(value)}"
    values, dtype = to_array(value), dtype_name(value)
    text = f"{','.join(map(str, values.shape)) or 'scalar'}:{dtype}"
    if values.dtype.kind in "iu" and values.size:
        return f"{text}:{values.min()}..{int(values.max()) + 1}"
    if values.dtype.kind == "f" and values.size and 0 <= values.min() < values.max() < float("inf"):
        return f"{text}:{values.min():.3g}..{values.max():.3g}"  # it may be unfit for negative numbers
    return text
