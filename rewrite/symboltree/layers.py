"""What a Cell holds: layers, primitives and containers of them, whether alive or only read from source."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .graph import Block, Op, Slot
from .values import NodeType

if TYPE_CHECKING:
    from .cells import CellModel
    from .modules import ClassSource

SEQUENTIAL, CELL_LIST, CELL_DICT, FIELDS = "SequentialCell", "CellList", "CellDict", "fields"
CELL_KINDS = (NodeType.CallCell, NodeType.Tree, NodeType.CellContainer)
ITSELF = ""  # the attribute under which a Cell that is also a container holds its own members


class Site(NamedTuple):
    """An expression in a constructor that concerns one layer only, and so may be edited for it."""

    owner: ClassSource
    expression: ast.expr
    statement: ast.stmt


class Repeated(NamedTuple):
    """The key of a member that a loop or a branch adds, so that its index is not known without running."""

    number: int

    def __str__(self) -> str:
        return str(self.number)


@dataclass(eq=False, repr=False)
class Layer:
    kind: NodeType
    lineage: tuple[str, ...] = ()  # the names of its class and that class's bases
    instance: Any = None
    live_type: type | None = None  # of a primitive that is made where it is called
    flavour: str | None = None  # of a container: one of the four above, "list", "tuple" or "dict"
    children: dict[Any, Layer] = field(default_factory=dict)
    holder: CellModel | None = None
    members: Members | None = None
    model: CellModel | None = None
    new: bool = False
    callers: list[Op] = field(default_factory=list)  # inserted ones only
    recipe: str | None = None  # the source of a new layer
    borrowed: dict[str, Layer] = field(default_factory=dict)  # the layers that names in the recipe stand for
    arguments: dict[str, str] = field(default_factory=dict)  # changed constructor arguments, as code
    changed_values: dict[str, Any] = field(default_factory=dict)  # the same for a live layer, as values
    original: Any = None  # what `instance` was before they changed
    # Known from source only:
    definition: ClassSource | None = None
    library_name: str | None = None
    origins: list[ast.expr] = field(default_factory=list)  # each mention of the class that may have made it
    calls: list[Site] = field(default_factory=list)  # the constructor calls, if they make nothing else
    placements: list[Site] = field(default_factory=list)  # where it is assigned or listed
    has_named_members: bool = False  # made from an OrderedDict, so that its keys are not its indices
    in_loop: bool = False  # below a Repeated key, so that no path leads to it
    display: Site | None = None  # the list or the call that names all its members
    literals: dict[str, Any] = field(default_factory=dict)

    @property
    def type_name(self) -> str:
        return self.lineage[0] if self.lineage else ""


class Members(Block):
    """The members of a container, or the layers that a Cell holds but does not call by name.

    In a `fluid` container only the order counts. In any other, code depends on positions, so each place stays and
    holds whatever was put next to its member, as a sequence.
    """

    def __init__(self, model: CellModel, layer: Layer | None, places: dict[Any, Layer], fluid: bool) -> None:
        super().__init__(None)
        self._model, self.layer, self.places, self.fluid = model, layer, places, fluid
        self.flavour = layer.flavour if layer else FIELDS
        self.looked_into = False  # indexed or iterated, not only called
        self.edited = False
        for key, member in places.items():
            stem = key if self.flavour == FIELDS and layer is None and key else member.type_name or "member"
            slot = Slot("x")
            self.append(Op(member.kind, stem, layer=member, place=key, targets=["x"], args=[slot], slots=[slot]))

    @property
    def model(self) -> CellModel:
        return self._model

    def contents(self) -> dict[Any, list[Layer]]:
        """What each place holds now."""
        found: dict[Any, list[Layer]] = {key: [] for key in self.places}
        for op in self:
            if op.layer:
                found.setdefault(op.place, []).append(op.layer)
        return found

    def changes(self) -> dict[Any, list[Layer]]:
        if not self.edited:
            return {}
        return {key: held for key, held in self.contents().items() if held != [self.places.get(key)]}

    def neighbour(self, op: Op, step: str) -> Op | None:
        """The member that feeds `op` ("prev") or is fed by it ("next")."""
        other: Op = getattr(op, step)
        return other if other.layer and (self.fluid or other.place == op.place) else None


def members_below(op: Op, seen: set[Members]) -> Iterator[Op]:
    """The members of the container that `op` stands for, at any depth."""
    members = op.layer.members if op.layer else None
    if members and members not in seen:
        seen.add(members)
        for member in members:
            yield member
            yield from members_below(member, seen)
