"""The step that applies transforms and the user's functions to each row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...core import V2_0, NotImplementedInRuntime, at_least
from .dataset import Dataset, step
from .reading import Reading
from .rows import Row, names, own_copy, positions, replaced
from .transforms.composition import Chain


@step
class MapDataset(Dataset):
    def __init__(
        self,
        source: Dataset,
        operations: Any,
        input_columns: Any,
        output_columns: Any,
        column_order: Any,
        options: dict[str, Any],
    ) -> None:
        super().__init__(source)
        if used := [name for name in ("cache", "callbacks") if options.get(name)]:
            raise NotImplementedInRuntime(f"the argument '{used[0]}' of mindspore.dataset.Dataset.map")
        self.operations = list(operations) if isinstance(operations, (list, tuple)) else [operations]
        self.input_columns, self.column_order = names(input_columns), names(column_order)
        self.output_columns = names(output_columns) or self.input_columns
        resizes = self.input_columns and len(self.input_columns) != len(self.output_columns)
        if resizes and not self.column_order and not at_least(V2_0):
            raise ValueError("a map that changes the number of columns needs 'column_order'")
        self._chain = Chain(self.operations)

    def _places(self) -> list[int]:
        return positions(self.input_columns, super()._columns()) or [0]

    def _layout(self) -> dict[str, int]:
        """Where each column is among the results and the untouched columns. A result hides a column of its name."""
        given, places = super()._columns(), self._places()
        made = [(name, True) for name in self.output_columns or given[:1]]
        slots = replaced([(name, False) for name in given], places, made)
        found = {name: n for n, (name, is_made) in enumerate(slots) if is_made or (name, True) not in made}
        positions(self.column_order, list(found))
        return {name: found[name] for name in self.column_order or found}

    def _columns(self) -> list[str]:
        return list(self._layout())

    def _rows(self, reading: Reading) -> Iterator[Row]:
        self._chain.check()
        places, order = self._places(), self._layout().values()
        expected = len(self.output_columns) or 1
        for row in self._input(reading):
            results = self._chain.run(tuple(own_copy(row[place]) for place in places), reading.below("operations"))
            if len(results) != expected:
                raise RuntimeError(f"the operations of a map gave {len(results)} values for {expected} output columns")
            whole_row = replaced(row, places, results)
            yield tuple(whole_row[place] for place in order)
