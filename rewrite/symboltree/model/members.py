"""The members of a container as nodes, and how they are laid out after edits."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import Any

from . import objects
from .graph import Block, NamePool, Op, Slot
from .layers import FIELDS, Layer, parts_of
from .objects import CELL_LIST

KEPT = "kept"  # the key of a member with weights in the sequence that it forms with new neighbours


class Arrangement(Enum):
    """How the members of an edited container are laid out, so that no weight gets another name."""

    RENUMBERED = "the members stand side by side and are numbered afresh"
    NAMED = "they stand side by side, and the old ones keep their keys"
    IN_PLACES = "each place stays, and holds what was put next to its member as a sequence"


class Members(Block):
    """The members of a container, or the layers that a Cell holds but does not call by name.

    In a `fluid` container only the order counts. In any other, code depends on positions.
    """

    def __init__(self, model: Any, layer: Layer | None, places: dict[Any, Layer], fluid: bool) -> None:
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
    def model(self) -> Any:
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


def members_below(op: Op, seen: set[Members]) -> Iterator[Op]:
    """The members of the container that `op` stands for, at any depth."""
    members = op.layer.members if op.layer else None
    if members and members not in seen:
        seen.add(members)
        for member in members:
            yield member
            yield from members_below(member, seen)
