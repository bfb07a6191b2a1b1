"""Turns the edits of a whole network into new module texts.

A class is edited in place if all its instances were edited alike and nothing else is known to use it. Otherwise the
edited instances get a copy of it, and the others keep the original.
"""

from __future__ import annotations

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ..editing.edits import Edit, apply_edits
from ..source.errors import SourceError
from ..source.text import Source
from . import live
from .cells import CellModel
from .errors import RewriteError
from .language import edited_span
from .layers import Layer
from .markers import UNKNOWN_VALUE, marker, substitute
from .modules import ClassSource, Module
from .planning import Plan, Specialiser, plan_cell
from .references import References
from .workspace import Workspace


class Writer:
    """With `values`, the texts are meant to be run: live objects are passed in under the names collected there."""

    def __init__(self, workspace: Workspace, values: dict[str, Any] | None = None) -> None:
        self.workspace, self.values = workspace, values
        self.specialiser = Specialiser(self.is_in_place, self.copy, self.plan, self._as_value)
        self.gaps: list[str] = []  # what the texts fail to say
        self._plans: dict[CellModel, Plan] = {}
        self._exclusive: dict[ClassSource, bool] = {}
        self._planning: set[CellModel] = set()
        self._in_place: Plan = {}
        self._copies: dict[tuple[ClassSource, str], tuple[str, str]] = {}

    def plan(self, model: CellModel) -> Plan:
        if model not in self._plans:
            self._planning.add(model)
            self._plans[model] = plan_cell(model, self.specialiser) if model.edited else {}
            self._planning.remove(model)
        return self._plans[model]

    def is_in_place(self, model: CellModel) -> bool:
        plan = self.plan(model)
        if not (model.shared or all(self._is_exclusive(owner, plan) for owner in plan)):
            return False
        self._in_place.update(plan)
        return True

    @cached_property
    def _layers(self) -> list[Layer]:
        """Every layer that the network holds or held."""
        found = [self.workspace.root.layer]
        seen = set(found)
        for layer in found:
            model = self.workspace.model_of(layer)
            below = [*layer.children.values(), *(op.layer for op in layer.members or () if op.layer)]
            if model:
                below += [*model.attributes.values(), *model.assigned.values()]
                below += [op.layer for op in model.held if op.layer]
            for child in below:
                if child not in seen:
                    seen.add(child)
                    found.append(child)
        return found

    def _is_exclusive(self, owner: ClassSource, plan: Plan) -> bool:
        if owner not in self._exclusive:
            self._exclusive[owner] = False  # what an instance nested in another is told
            layers = [layer for layer in self._layers if owner.name in layer.lineage and not _is_other(layer, owner)]
            peers = [None if layer.new else self.workspace.model_of(layer) for layer in layers]
            nested = any(peer and (peer in self._planning or set(peer.ancestors()) & {*peers}) for peer in peers)
            alike = not nested and all(peer and self.plan(peer) == plan for peer in peers)
            self._exclusive[owner] = alike and not any(self._other_uses(owner, layers))
        return self._exclusive[owner]

    def _other_uses(self, owner: ClassSource, layers: list[Layer]) -> Iterator[ast.AST]:
        """Mentions of the class, in the modules that were read, that may make instances outside this network."""
        models = [model for layer in self._layers if (model := layer.model)]
        classes = {each.node for model in models for each in model.classes}
        known = {origin for layer in layers for origin in layer.origins}
        known.update(base for node in classes for base in node.bases)
        for module in list(self.workspace.modules.values()):
            for mention in module.mentions(owner):
                inside = module.index.enclosing(mention, ast.ClassDef)
                helper = inside is None and module.index.enclosing(mention, ast.FunctionDef)
                if mention not in known and not (self.workspace.is_live and (helper or inside in classes)):
                    yield mention

    def copy(self, model: CellModel, plan: Plan, keep: ClassSource | None = None) -> str | None:
        """Copy the classes that `plan` edits, but for `keep`. Returns the marker of the class to instantiate."""
        copied: dict[ClassSource, str] = {}
        for owner in reversed(model.classes):
            source = owner.module.source
            bases = [(base, copied[found]) for base, found in owner.resolved_bases if found in copied]
            edits = [*plan.get(owner, ()), *(Edit(*source.span(base), name) for base, name in bases)]
            if edits and owner is keep:
                self._in_place[owner] = edits
            elif edits:
                copied[owner] = self._copy_class(owner, edits)
        return copied.get(model.classes[0])

    def _copy_class(self, owner: ClassSource, edits: list[Edit]) -> str:
        text = edited_span(owner.module.source.text, owner.span, edits).rstrip("\r\n")
        if (owner, text) not in self._copies:
            taken = {name for name, _ in self._copies.values()}
            names = (f"{owner.name}_{number}" for number in itertools.count(1))
            name = next(name for name in names if name not in taken and not owner.module.scopes.is_taken(name))
            self._copies[owner, text] = name, owner.renamed(text, name)
        return marker(f"={list(self._copies).index((owner, text))}")

    def _as_value(self, layer: Layer) -> str | None:
        return self.workspace.symbol(layer.instance) if self.values is not None and layer.instance is not None else None

    def decide(self) -> None:
        root = self.workspace.root
        plan, own = self.plan(root), root.classes[0]
        if all(owner is own or self._is_exclusive(owner, plan) for owner in plan):
            self._in_place.update(plan)
        else:
            self.copy(root, plan, keep=own)
        for model in self.workspace.shared.values():
            self.is_in_place(model)
        instance = root.layer.instance
        below = list(live.descendants(instance))[1:] if plan and instance is not None else []
        if any(isinstance(cell, type(instance)) for _, cell in below):
            self.gaps.append(f"{root.name} contains other instances of its own class, which the edit would change too")

    def texts(self) -> dict[Module, str]:
        """The new text of each module that changes."""
        self.decide()
        edits: dict[Module, list[Edit]] = defaultdict(list)
        for owner, planned in self._in_place.items():
            edits[owner.module] += planned
        for (owner, _), (_, text) in self._copies.items():
            source = owner.module.source
            gap = source.newline * (2 if source.indent(owner.node) else 3)
            edits[owner.module].append(Edit(owner.span[1], owner.span[1], gap + text))
        return {module: self._finish(module, found) for module, found in edits.items()}

    def _finish(self, module: Module, edits: list[Edit]) -> str:
        references = References(module)
        copies = [(owner, name) for (owner, _), (name, _) in self._copies.items()]

        def spell(dotted: str, offset: int) -> str:
            if dotted[0] == "=":
                return references.sibling(*copies[int(dotted[1:])], offset)
            if self.values is not None and dotted in self.workspace.symbols:
                name = f"_msrewrite_value_{list(self.workspace.symbols).index(dotted)}"
                self.values[name] = self.workspace.symbols[dotted]
                return name
            if dotted == UNKNOWN_VALUE:
                self.gaps.append("a new layer has an argument that cannot be written, shown as `...`: give its source")
                return "..."
            name, importable = references.symbol(dotted, offset)
            if not importable:
                self.gaps.append(f"{module.label} cannot import {name}: move it to the top level of a module")
            return name

        spelled = [
            edit._replace(text=substitute(edit.text, lambda dotted, at=edit.start: spell(dotted, at))) for edit in edits
        ]
        text = apply_edits(module.source.text, [*references.edits(), *spelled])
        try:
            edited = Source(text)
        except SourceError as error:
            raise RewriteError(f"{module.label}:{error.line}: the edited text {error}") from error
        return references.without_orphans(edited)


def _is_other(layer: Layer, owner: ClassSource) -> bool:
    """Whether `layer` is of another class that only has the same name."""
    if layer.instance is not None and layer.holder:
        return owner not in layer.holder.workspace.classes_of(type(layer.instance))
    return (layer.definition is not None and owner not in layer.definition.chain) or layer.library_name is not None
