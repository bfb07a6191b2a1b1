"""Cells that hold other cells by position or by key."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from ...core import V2_0, V2_5, at_least, export
from .cell import Cell


def _checked(cell: Any) -> Cell:
    if not isinstance(cell, Cell):
        raise TypeError(f"a container holds Cells, but got {type(cell).__name__}")
    return cell


class _Container(Cell):
    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[Cell]:
        return iter(list(self._cells.values()))

    def _position(self, index: Any) -> int:
        if not isinstance(index, int):
            raise TypeError(f"{self.cls_name} is indexed by integers and slices, but got {type(index).__name__}")
        return range(len(self))[index]

    def _prefix(self) -> str:
        """What the owner has put before the names of the parameters in here. A container does not know its owner."""
        path, parameter = next(self.parameters_and_names(), ("", None))
        return parameter.name[: -len(path)] if parameter is not None and parameter.name.endswith(path) else ""

    def _put(self, key: str, cell: Any, prefix: str | None = None) -> None:
        if self._auto_prefix:
            _checked(cell).update_parameters_name(f"{self._prefix() if prefix is None else prefix}{key}.")
        self._cells[key] = _checked(cell)

    def _refill(self, entries: list[tuple[str, Cell]]) -> None:
        """Cells that are known by their position are numbered afresh."""
        prefix = self._prefix()
        self._cells.clear()
        for position, (key, cell) in enumerate(entries):
            self._put(str(position) if key.isdigit() else key, cell, prefix)

    def __setitem__(self, index: int, cell: Cell) -> None:
        self._put(list(self._cells)[self._position(index)], cell)

    def __delitem__(self, index: int | slice) -> None:
        entries = list(self._cells.items())
        del entries[index if isinstance(index, slice) else self._position(index)]
        self._refill(entries)

    def append(self, cell: Cell) -> None:
        self._put(str(len(self)), cell)


@export("nn.SequentialCell")
class SequentialCell(_Container):
    def __init__(self, *args: Any) -> None:
        super().__init__()
        cells = args[0] if len(args) == 1 and not (isinstance(args[0], Cell) and at_least(V2_0)) else list(args)
        if not isinstance(cells, (list, OrderedDict)):
            raise TypeError(f"SequentialCell takes a list or an OrderedDict, but got {type(cells).__name__}")
        for key, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            self.insert_child_to_cell(str(key), cell)
            cell.update_parameters_name(f"{key}.")
        self._list_cells()

    def _list_cells(self) -> None:
        # What runs is this list, as on real MindSpore: replacing a child by attribute does not change the result.
        self.cell_list = list(self._cells.values())

    def _put(self, key: str, cell: Any, prefix: str | None = None) -> None:
        super()._put(key, cell, prefix)
        self._list_cells()

    def _refill(self, entries: list[tuple[str, Cell]]) -> None:
        super()._refill(entries)
        self._list_cells()

    def __getitem__(self, index: int | slice) -> Cell:
        entries = list(self._cells.items())
        return (
            type(self)(OrderedDict(entries[index])) if isinstance(index, slice) else entries[self._position(index)][1]
        )

    def construct(self, input_data: Any) -> Any:
        for cell in self.cell_list:
            input_data = cell(input_data)
        return input_data


@export("nn.CellList")
class CellList(_Container):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(kwargs.get("auto_prefix", True))
        if len(args) == 1:
            self.extend(args[0])

    def __getitem__(self, index: int | slice) -> Cell:
        return CellList(list(self)[index]) if isinstance(index, slice) else self._cells[str(self._position(index))]

    def extend(self, cells: list[Cell]) -> CellList:
        if not isinstance(cells, list):
            raise TypeError(f"CellList takes a list of Cells, but got {type(cells).__name__}")
        prefix = self._prefix()
        for cell in cells:
            self._put(str(len(self)), cell, prefix)
        return self

    __iadd__ = extend

    def insert(self, index: int, cell: Cell) -> None:
        entries = list(self._cells.items())
        entries.insert(index if index == len(self) and at_least(V2_5) else self._position(index), ("0", _checked(cell)))
        self._refill(entries)

    def construct(self, *inputs: Any) -> Any:
        raise NotImplementedError("a CellList cannot be called")


@export("nn.CellDict")
class CellDict(Cell):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(kwargs.get("auto_prefix", True))
        if len(args) == 1:
            self.update(args[0])

    def __setitem__(self, key: str, cell: Cell) -> None:
        self.insert_child_to_cell(key, _checked(cell))
        if self._auto_prefix:
            cell.update_parameters_name(f"{key}.")

    def __getitem__(self, key: str) -> Cell:
        return self._cells[key]

    def __delitem__(self, key: str) -> None:
        del self._cells[key]

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def update(self, cells: Any) -> None:
        for key, cell in cells.items() if hasattr(cells, "items") else cells:
            self[key] = cell

    def keys(self) -> Any:
        return self._cells.keys()

    def values(self) -> Any:
        return self._cells.values()

    def items(self) -> Any:
        return self._cells.items()

    def pop(self, key: str) -> Cell:
        return self._cells.pop(key)

    def clear(self) -> None:
        self._cells.clear()
