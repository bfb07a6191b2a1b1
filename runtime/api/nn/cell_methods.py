"""Methods that only some releases give a Cell. They are looked up by name, so the others refuse them."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from ...core import Tensor, constant
from ...core.tensor import in_precision
from .cell import Cell


def apply(cell: Cell, fn: Callable[[Cell], Any]) -> Cell:
    for child in cell.cells():
        apply(child, fn)
    fn(cell)
    return cell


def auto_cast_inputs(cell: Cell, inputs: tuple[Tensor, ...]) -> Any:
    return inputs if cell._precision is None else in_precision(inputs, cell._precision)


def state_dict(cell: Cell) -> OrderedDict[str, Tensor]:
    return OrderedDict(cell.parameters_and_names())


def _arranging(cell: Cell, *args: Any, **kwargs: Any) -> None:
    """How weights and inputs lie in memory, or over devices, changes nothing on one device."""


for _method in (apply, auto_cast_inputs, state_dict):
    constant(f"nn.Cell.{_method.__name__}", _method)
for _name in ("flatten_weights", "load_parameter_slice", "set_parallel_input_with_inputs", "set_data_parallel"):
    constant(f"nn.Cell.{_name}", _arranging)
