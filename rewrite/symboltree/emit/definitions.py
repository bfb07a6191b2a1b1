"""The classes and functions that are added to the source, each after the class that it belongs to."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import libcst as cst

from ...editing.cst.parsing import code_of
from ..model import objects
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Graph
from ..model.language import is_identifier, literal_code
from ..model.markers import NEW_CLASS, marker
from ..model.network import NetworkModel
from ..model.sources import ClassSource
from .changes import Changes, NewMethod, changed_unit
from .methods import MethodWriter, overriding
from .syntax import Syntaxes, UnitSyntax


class Definition(NamedTuple):
    after: ClassSource
    name: str
    node: Any


class _Renamer(cst.CSTTransformer):
    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old, new

    def leave_Call(self, original_node: cst.Call, updated_node: Any) -> cst.Call:
        names = [
            getattr(node, "value", None) for node in (updated_node.func, *(a.value for a in updated_node.args[:1]))
        ]
        if names != ["super", self._old]:
            return updated_node
        first, *others = updated_node.args
        return updated_node.with_changes(args=[first.with_changes(value=cst.Name(self._new)), *others])


class Definitions:
    def __init__(self, network: NetworkModel) -> None:
        self.network = network
        self.added: list[Definition] = []
        self._markers: dict[tuple[ClassSource, str], str] = {}

    def syntax(self, owner: ClassSource) -> UnitSyntax:
        return self.network.service(Syntaxes).of(owner.module.source, owner.node)

    def add(self, after: ClassSource, node: Any, names: Iterable[str]) -> str:
        """The marker of a definition under the first free name. One that is there already is not added again."""
        key = after, code_of(node)
        if key not in self._markers:
            taken = {each.name for each in self.added}
            name = next(name for name in names if name not in taken and not after.module.scopes.is_taken(name))
            if node.name.value == after.name:
                node = node.visit(_Renamer(after.name, name))
            self._markers[key] = marker(f"{NEW_CLASS}{len(self.added)}")
            self.added.append(Definition(after, name, node.with_changes(name=cst.Name(name))))
        return self._markers[key]

    def changed_method(self, graph: Graph) -> NewMethod | None:
        """None if the edits leave the text of the method as it is."""
        if not graph.edited:
            return None
        node = MethodWriter(graph).method()
        code = code_of(node)
        return None if code == code_of(self.syntax(graph.owner).node(graph.function)) else NewMethod(code, node)

    def copy(self, owner: ClassSource, changes: Changes) -> str:
        """A copy of a class, with changes."""
        return self.add(owner, changed_unit(self.syntax(owner), changes), numbered(owner.name, 1))

    def subclass(self, model: CellModel, graphs: list[Graph], instance: Any) -> str:
        """A subclass with the edited methods. It is made from an instance of the old class, and takes over its parts.

        A method can only stand in the module that it came from, so one of another module gets a class of its own there.
        """
        own = model.classes[0]
        if not all(owner.is_top_level and not owner.module.is_library for owner in [own, *(g.owner for g in graphs)]):
            raise RewriteError(
                f"{model.name} is not defined at the top level of your code, so it cannot get a subclass"
            )
        bases, methods = [], []
        for graph in graphs:
            method = overriding(graph, MethodWriter(graph).method())
            if graph.module is own.module:
                methods.append(method)
            else:
                bases.append(self._derive(graph.owner, [graph.owner.name], [method]))
        constructor = self.syntax(own).statements(_taking_over(instance, model))
        return self._derive(own, [*bases, own.name], [*constructor, *methods])

    def _derive(self, owner: ClassSource, bases: list[str], methods: list[Any]) -> str:
        doc = f'    """{owner.name} with edited methods."""'
        (node,) = self.syntax(owner).statements([f"class _({', '.join(bases)}):", doc])
        body = [*node.body.body, *(each.with_changes(leading_lines=[cst.EmptyLine(indent=False)]) for each in methods)]
        return self.add(
            owner, node.with_changes(body=node.body.with_changes(body=body)), numbered(f"Edited{owner.name}")
        )


def numbered(name: str, start: int = 0) -> Iterable[str]:
    return (f"{name}_{number}" if number else name for number in itertools.count(start))


def _taking_over(cell: Any, model: CellModel) -> list[str]:
    """A constructor that takes the attributes of `cell` over, once the edits have added and deleted some."""
    base, changed = objects.library_base(type(cell), "Cell"), model.changed_attributes()
    inherited = {*vars(base()), *cell.get_flags(), *objects.COMPILED_STATE, "mixed_precision_type", "_func_graph_flags"}
    inherited -= {name for name in inherited if "hook" in name and objects.hooks(cell)}
    prefix = "" if getattr(cell, "_auto_prefix", True) else ", auto_prefix=False"
    lines = [f"{marker('mindspore.nn.Cell')}.__init__(self{prefix})"]
    # Instances that differ only in which attributes are None get the same text. Layers and weights keep their order.
    fields = objects.fields(cell)
    written = [name for owner in reversed(model.classes) for name in owner.assignments if name in fields]
    registered = [*vars(cell)["_params"], *objects.children(cell)]
    is_in_order = all(
        [name for name in written if name in table] == list(table)
        for table in (vars(cell)["_params"], objects.children(cell))
    )
    names = dict.fromkeys([*(written if is_in_order else registered), *fields, *changed])
    for name in (name for name in names if name not in inherited and changed.get(name, name) is not None):
        if is_identifier(name) and not name.startswith("__"):
            lines.append(f"self.{name} = cell.{name}")
        else:
            lines.append(f"setattr(self, {literal_code(name)}, getattr(cell, {literal_code(name)}))")
    return ["def __init__(self, cell):", *(f"    {line}" for line in [*lines, "self.add_flags(**cell.get_flags())"])]
