"""What a Cell holds: layers, primitives and containers of them, whether alive or only read from source."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

from . import objects
from .graph import Block, NamePool, Op, Slot
from .objects import CELL_LIST, SEQUENTIAL
from .sources import ClassSource
from .values import NodeType

if TYPE_CHECKING:
    from .cell import CellModel

FIELDS = "fields"  # the flavour of a Cell whose members are its attributes
CHOICE = "choice"  # the flavour of a layer that is one of its members, depending on the constructor's arguments
PLAIN_COLLECTIONS = ("list", "tuple", "dict")
CELL_KINDS = (NodeType.CallCell, NodeType.Tree, NodeType.CellContainer)
ITSELF = ""  # the attribute under which a Cell that is also a container holds its own members
KEPT = "kept"  # the key of a member with weights in the sequence that it forms with new neighbours

_WEIGHTLESS = re.compile(
    r"(?!PReLU).*(ReLU6?|ELU|eLU|SiLU|GLU|Tanh|Sigmoid|Swish|Mish|[sS]hrink|Softmax|Softplus|Softsign|Pool\dd|"
    r"Dropout(\dd)?|Pad(\dd)?|Flatten|Identity|Upsample|Hardtanh)"
)


class Origin(NamedTuple):
    """Where the source makes a layer. Each part is None if changing it might concern something else too."""

    place: ast.expr | None = None  # the expression that gives the layer
    call: ast.Call | None = None  # the call of its class
    mention: ast.expr | None = None  # where that class is named: in the call, or wherever it is passed on from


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
    flavour: str | None = None  # of a container: its class, a plain collection, FIELDS or CHOICE
    children: dict[Any, Layer] = field(default_factory=dict)
    holder: CellModel | None = None
    members: Members | None = None
    model: CellModel | None = None
    # What edits have done:
    new: bool = False
    callers: list[Op] = field(default_factory=list)  # inserted ones only
    recipe: str | None = None  # the source of a new layer
    borrowed: dict[str, Layer] = field(default_factory=dict)  # the layers that names in the recipe stand for
    arguments: dict[str, str] = field(default_factory=dict)  # changed constructor arguments, as code
    changed_values: dict[str, Any] = field(default_factory=dict)  # the same for a live layer, as values
    original: Any = None  # what `instance` was before its arguments or weights changed
    precision: str | None = None  # the dtype given to `to_float`
    recompute: dict[str, Any] | None = None  # the arguments given to `recompute`
    # Known from source only:
    definition: ClassSource | None = None
    library_name: str | None = None
    origins: list[Origin] = field(default_factory=list)
    calls: list[Any] = field(default_factory=list)  # each call of its class, with the frame that the call runs in
    keys: list[str] | None = None  # of members that are given with names
    is_certain: bool = True  # False if the constructor may leave None, or nothing, in its place
    is_filled_later: bool = False  # a container that gets members after it was made
    literals: dict[str, Any] = field(default_factory=dict)

    @property
    def type_name(self) -> str:
        return self.lineage[0] if self.lineage else ""

    @property
    def first_instance(self) -> Any:
        """The live object as the network holds it."""
        return self.instance if self.original is None else self.original

    @property
    def may_have_weights(self) -> bool:
        if self.instance is not None:
            return objects.has_parameters(self.instance)
        if self.flavour:
            return any(child.may_have_weights for child in self.children.values())
        is_operator = self.kind in (NodeType.CallPrimitive, NodeType.CallFunction)
        return not (is_operator or (self.library_name and _WEIGHTLESS.fullmatch(self.type_name)))

    @property
    def is_edited_inside(self) -> bool:
        """Whether it was changed in any way, short of being replaced."""
        if self.arguments or self.precision or self.recompute is not None or (self.model and self.model.edited):
            return True
        return bool(self.members and self.members.edited) or any(c.is_edited_inside for c in self.children.values())


class Arrangement(Enum):
    """How the members of an edited container are laid out, so that no weight gets another name."""

    RENUMBERED = "the members stand side by side and are numbered afresh"
    NAMED = "they stand side by side, and the old ones keep their keys"
    IN_PLACES = "each place stays, and holds what was put next to its member as a sequence"


class Members(Block):
    """The members of a container, or the layers that a Cell holds but does not call by name.

    In a `fluid` container only the order counts. In any other, code depends on positions.
    """

    def __init__(self, model: CellModel, layer: Layer | None, places: dict[Any, Layer], fluid: bool) -> None:
        super().__init__(None)
        self._model, self.layer, self.places, self.fluid = model, layer, places, fluid
        self.flavour = layer.flavour if layer else FIELDS
        self.looked_into = False  # indexed or iterated, not only called
        self.pinned: frozenset[Any] = frozenset()  # the places from which a feature is taken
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

    def keys(self) -> dict[Any, str]:
        """The name that each place has in its container."""
        layer = self.layer
        if layer and objects.is_cell(layer.instance) and self.flavour != FIELDS:
            return dict(zip(self.places, objects.children(layer.instance)))
        return dict(zip(self.places, (layer and layer.keys) or map(str, self.places)))

    def heir(self, place: Any, held: list[Layer]) -> int | None:
        """Which of the layers in a place continues its old member."""
        old = self.places[place]
        return next((i for i, layer in enumerate(held) if layer is old or old in parts_of(layer)), 0 if held else None)

    def arrangement(self) -> Arrangement:
        contents, keys = self.contents(), self.keys()
        if not self.fluid or all(len(held) == 1 for held in contents.values()):
            return Arrangement.IN_PLACES
        count, shifts = 0, False
        for place, held in contents.items():
            heir = self.heir(place, held)
            moves = heir is not None and str(count + heir) != keys[place]
            shifts |= not keys[place].isdecimal() or (moves and self.places[place].may_have_weights)
            count += len(held)
        if not shifts or (self.layer and self.layer.new):
            return Arrangement.RENUMBERED
        return Arrangement.IN_PLACES if self.flavour == CELL_LIST else Arrangement.NAMED

    def side_by_side(self) -> dict[Any, dict[str, Layer]]:
        """For each place, its layers by the keys that they have in the container itself."""
        keys, count = self.keys(), 0
        pool, renumbers = NamePool(keys.values()), self.arrangement() is Arrangement.RENUMBERED
        found: dict[Any, dict[str, Layer]] = {}
        for place, held in self.contents().items():
            heir, found[place] = self.heir(place, held), {}
            for index, layer in enumerate(held):
                key = str(count) if renumbers else keys[place] if index == heir else pool.fresh(keys[place])
                found[place][key] = layer
                count += 1
        return found

    def in_one_place(self, place: Any, held: list[Layer]) -> dict[str, Layer]:
        """The keys of the sequence that several layers form in one place."""
        heir, old, pool = self.heir(place, held), self.places[place], NamePool()
        if heir is None or not (old.may_have_weights and (held[heir] is old or old in parts_of(held[heir]))):
            return {str(index): layer for index, layer in enumerate(held)}
        return {KEPT if index == heir else pool.fresh("added"): layer for index, layer in enumerate(held)}


def parts_of(layer: Layer) -> list[Layer]:
    """The layers that the network had from the start and that a new layer holds, as a wrapper does."""
    if not layer.new:
        return []
    inner = [*layer.borrowed.values(), *layer.children.values()]
    if layer.instance is not None and layer.holder:
        network = layer.holder.network
        inner += filter(
            None, map(network.known_layer, objects.reachable_cells(layer.instance, network.original_cells).values())
        )
    return [part for each in inner if each is not layer for part in (parts_of(each) if each.new else [each])]


def members_below(op: Op, seen: set[Members]) -> Iterator[Op]:
    """The members of the container that `op` stands for, at any depth."""
    members = op.layer.members if op.layer else None
    if members and members not in seen:
        seen.add(members)
        for member in members:
            yield member
            yield from members_below(member, seen)


def is_sequence(layer: Layer) -> bool:
    return layer.flavour in (SEQUENTIAL, CELL_LIST)
