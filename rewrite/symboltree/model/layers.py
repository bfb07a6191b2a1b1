"""What a Cell holds: layers, primitives and containers of them, whether alive or only read from source."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import objects
from .objects import CELL_LIST, SEQUENTIAL
from .sources import ClassSource
from .values import NodeType

FIELDS = "fields"  # the flavour of a Cell whose members are its attributes
CHOICE = "choice"  # the flavour of a layer that is one of its members, depending on the constructor's arguments
PLAIN_COLLECTIONS = ("list", "tuple", "dict")
CELL_KINDS = (NodeType.CallCell, NodeType.Tree, NodeType.CellContainer)
ITSELF = ""  # the attribute under which a Cell that is also a container holds its own members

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
    # Links to what is built on top of layers, and so cannot be imported here:
    holder: Any = None  # the CellModel that holds it
    members: Any = None  # the Members of a container
    model: Any = None  # the CellModel of a Tree, once it is opened
    callers: list[Any] = field(default_factory=list)  # the Ops that were inserted to call it
    # What edits have done:
    new: bool = False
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


def is_sequence(layer: Layer) -> bool:
    return layer.flavour in (SEQUENTIAL, CELL_LIST)
