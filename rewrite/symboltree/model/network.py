"""What all the trees of one network share: its source, its live objects and the journal."""

from __future__ import annotations

import ast
import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import library, objects
from .errors import RewriteError
from .journal import Journal
from .layers import Layer
from .markers import marker
from .sources import Sources


class NetworkModel:
    root: Any  # the CellModel of the outermost Cell; that class is built on this one
    tree_of: Callable[[Any], Any]  # makes the public view of a Cell

    def __init__(self, roots: Sequence[Path], leaves: Sequence[type | str], instance: Any = None) -> None:
        self.sources = Sources(roots)
        self.is_live = instance is not None
        self.all_variants = not self.is_live  # whether edits are meant for the class, however it is called
        self.journal = Journal()
        self.shared: dict[object, Any] = {}
        self.symbols: dict[str, Any] = {}
        self.saved_file_name = "./network_define.py"
        self.needs_check = False  # an edit of this transaction may have no spelling in the source
        self.followed: set[ast.AST] = set()  # the mentions of classes and functions whose results are among the layers
        self.given_to_root: set[ast.AST] = set()  # those of them that callers pass to the outermost class
        self.leaves = {leaf if isinstance(leaf, str) else leaf.__name__ for leaf in leaves}
        self.layers: dict[int, tuple[Any, Layer]] = {}  # by the id of the live object
        self.stand_ins: dict[int, Any] = {}  # in the tree of an edited network: its Cells, by the ids of the originals
        self.gaps: list[str] = []  # why no source can be saved, whatever the edits
        self.services: dict[Any, Any] = {}
        self.original_cells = objects.reachable_cells(instance)
        tables = (vars(cell).get("_params", {}) for cell in self.original_cells.values())
        parameters = (parameter for table in tables for parameter in table.values() if parameter is not None)
        self.parameter_names = {id(each): (each, each.name, getattr(each, "is_init", False)) for each in parameters}

    def service(self, kind: Callable[[NetworkModel], Any]) -> Any:
        """The one object of that class for this network. It may remember only what no edit changes."""
        if kind not in self.services:
            self.services[kind] = kind(self)
        return self.services[kind]

    def restore_parameter_names(self) -> None:
        """A Cell that is given one of the network's layers renames its parameters, in the original too."""
        for parameter, name, initialised in self.parameter_names.values():
            if parameter.name != name:
                parameter.name, parameter.is_init = name, initialised

    def note_edit(self, model: Any, of_layers: bool = False) -> None:
        chain = [model, *model.ancestors()]
        if any(each.superseded for each in chain):
            raise RewriteError(f"this tree of {model.name} is out of date: get it from its node again")
        for each in chain:
            if not each.edited:
                self.journal.set(each, "edited", True)
        # A live network can always be edited by a function. Source alone cannot tell every instance from the others.
        self.needs_check |= not self.is_live and (of_layers or model.parent is not None)

    def is_leaf(self, lineage: tuple[str, ...]) -> bool:
        return not self.leaves.isdisjoint(lineage)

    def is_reserved(self, name: str) -> bool:
        return not self.is_live and library.is_cell_attribute(name)

    def known_layer(self, value: Any) -> Layer | None:
        found = self.layers.get(id(value))
        return found[1] if found else None

    def remember(self, value: Any, layer: Layer) -> None:
        self.layers[id(value)] = value, layer

    def symbol(self, value: Any) -> str:
        """A marker for a live class, function or constant."""
        name = getattr(value, "__name__", "")
        dotted = objects.public_name(value) or f"{id(value)}.{name if name.isidentifier() else 'function'}"
        self.symbols[dotted] = value
        return marker(dotted)

    def lookup(self, dotted: str) -> Any:
        if dotted in self.symbols:
            return self.symbols[dotted]
        path, *steps = dotted.split(".")
        value = importlib.import_module(path)
        for step in steps:
            path += "." + step
            value = getattr(value, step) if hasattr(value, step) else importlib.import_module(path)
        return value
