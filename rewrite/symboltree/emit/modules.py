"""Turns a plan into the new texts of modules: LibCST prints each unit that changed, and it is put back in its place."""

from __future__ import annotations

import ast
from collections import defaultdict
from pathlib import Path
from typing import Any

from ...editing.cst.parsing import parse_expression
from ...editing.edits import Edit, apply_edits
from ...source.errors import SourceError
from ...source.text import Source
from ..model.errors import RewriteError
from ..model.markers import BORROWED, NEW_CLASS, UNKNOWN_VALUE
from ..model.network import NetworkModel
from ..model.sources import ModuleFile
from .changes import CONSTRUCTOR, Changes, LastLines, changed_unit
from .in_place import SourcePlan
from .references import References
from .syntax import Syntaxes, filled


class ModuleWriter:
    """With `values`, the texts are meant to be run: live objects are passed in under the names collected there."""

    def __init__(self, network: NetworkModel, plan: SourcePlan, values: dict[str, Any] | None = None) -> None:
        self.network, self.sources, self.plan, self.values = network, network.sources, plan, values
        self.gaps: list[str] = []  # what the texts fail to say

    def texts(self) -> dict[ModuleFile, str]:
        """The new text of each module that changes."""
        changes = dict(self.plan.changes)
        if self.plan.root_lines:
            changes[self.network.root.classes[0].node, CONSTRUCTOR] = LastLines(tuple(self.plan.root_lines))
        units: dict[ast.stmt, Changes] = defaultdict(dict)
        for key, change in changes.items():
            units[key[0] if isinstance(key[0], ast.ClassDef) else self.sources.unit_of(key[0])][key] = change
        files = {*map(self.sources.file_of, units), *(each.after.module for each in self.plan.definitions.added)}
        return {file: self._text(file, units) for file in self.sources.files.values() if file in files}

    def _text(self, file: ModuleFile, units: dict[ast.stmt, Changes]) -> str:
        references, source, edits = References(file), file.source, []
        for unit in (unit for unit in units if self.sources.module_of(unit) is file.syntax):
            syntax = self.network.service(Syntaxes).of(source, unit)
            node = self._filled(changed_unit(syntax, units[unit]), references, unit)
            edits.append(Edit(syntax.span[0], syntax.span[1], syntax.text([node])))
        for after, _, node in (each for each in self.plan.definitions.added if each.after.module is file):
            syntax = self.plan.definitions.syntax(after)
            text = syntax.text([self._filled(node, references, after.node)])
            edits.append(Edit(syntax.span[1], syntax.span[1], source.newline * (2 if syntax.margin else 3) + text))
        try:
            return references.without_orphans(Source(apply_edits(source.text, [*references.edits(), *edits])))
        except ValueError as error:
            raise RewriteError(f"{file.label}: a class and the code around it are both edited") from error
        except SourceError as error:
            raise RewriteError(f"{file.label}:{error.line}: the edited text {error}") from error

    def _filled(self, node: Any, references: References, unit: ast.stmt) -> Any:
        functions = {
            each.name: each for each in [*getattr(unit, "body", ()), unit] if isinstance(each, ast.FunctionDef)
        }

        def fill(key: str, function: str | None) -> Any:
            return parse_expression(
                self._spelled(key, references, functions[function].body[-1] if function in functions else unit)
            )

        return filled(node, fill)

    def _spelled(self, key: str, references: References, at: ast.AST) -> str:
        if key[0] == NEW_CLASS:
            after, name, _ = self.plan.definitions.added[int(key[1:])]
            return references.sibling(after, name, at)
        if key[0] == BORROWED:  # a class of the project, by its file
            path, _, name = key[1:].rpartition(":")
            return references.sibling(next(iter(self.sources.read(Path(path)).classes.values())), name, at)
        if self.values is not None and key in self.network.symbols:
            name = f"_msrewrite_value_{list(self.network.symbols).index(key)}"
            self.values[name] = self.network.symbols[key]
            return name
        if key == UNKNOWN_VALUE:
            self.gaps.append("a new layer has an argument that cannot be written, shown as `...`: give its source")
            return "..."
        name, is_importable = references.symbol(key, at)
        if not is_importable:
            self.gaps.append(f"{references.file.label} cannot import {name}: move it to the top level of a module")
        return name
