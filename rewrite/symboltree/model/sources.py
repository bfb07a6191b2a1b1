"""The files and classes that a tree has read, and the analysis of the project around them."""

from __future__ import annotations

import ast
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from ...analysis.module import Module
from ...analysis.names import CELL
from ...analysis.project import Project
from ...analysis.resolver import Resolver
from ...analysis.symbols import external_name
from ...analysis.values import Defined, ProjectModule, Value, merge
from ...source.errors import SourceError
from ...source.files import SourceFile, decode_utf8, read_source
from ...source.syntax import start_of
from ...source.text import Source
from .errors import RewriteError
from .language import dotted_name, parameters, stored_names
from .usage import AttributeUse, attribute_uses


class ModuleFile:
    """A module that edits may change."""

    def __init__(self, sources: Sources, syntax: Module, file: SourceFile, label: str) -> None:
        self.sources, self.syntax, self.file, self.label = sources, syntax, file, label
        self.source, self.index, self.scopes = syntax.source, syntax.index, syntax.scopes
        self.path = Path(syntax.path) if syntax.path else None
        self.saved = file.data  # what the file held when it was last read or written
        self.name: str | None = None  # under which it was imported, in a live tree
        self.is_library = False

    @cached_property
    def classes(self) -> dict[ast.AST, ClassSource]:
        return {node: ClassSource(self, node) for node in sorted(self.index.nodes(ast.ClassDef), key=start_of)}

    def binds(self, name: str) -> bool:
        """Whether `name` means something at the top level."""
        stars = self.syntax.star_modules
        return bool(
            self.syntax.globals_named(name) or (stars and self.sources.analysis.symbols.unbound(self.syntax, name))
        )

    def meaning_of(self, dotted: str) -> Value:
        """What a dotted name means at the top level."""
        symbols, (first, *rest) = self.sources.analysis.symbols, dotted.split(".")
        binders = self.syntax.globals_named(first)
        value = merge(map(symbols.value, binders[-1:])) if binders else symbols.unbound(self.syntax, first)
        for name in rest:
            value = symbols.member(value, name)
        return value

    def imported(self, dotted: str) -> Value:
        """What a dotted name would mean after an import of its first word."""
        analysis, (first, *rest) = self.sources.analysis, dotted.split(".")
        locations = analysis.project.find(self.syntax, first)
        value = ProjectModule(locations[0]) if locations else external_name(first)
        for name in rest:
            value = analysis.symbols.member(value, name)
        return value


class _JoinedProject(Project):
    """The projects of several files as one, with further folders to import from."""

    def __init__(self, parts: Sequence[Project], parsed: Iterable[Module], import_roots: Sequence[str]) -> None:
        texts = {path: text for part in parts for path in part.paths if (text := part.text(path)) is not None}
        texts.update((module.path, module.source.text) for module in parsed if module.path)
        super().__init__(os.path.commonpath([part.root for part in parts]) if parts else "", texts)
        self._import_roots = import_roots
        for module in parsed:
            self._adopt(module)

    def find(self, importer: Module, name: str) -> list[str]:
        under_roots = (os.path.join(root, *name.split(".")) for root in self._import_roots if name[0] != ".")
        return super().find(importer, name) or list(filter(self.has, under_roots))[:1]


class Sources:
    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = [Path(os.path.realpath(root)) for root in roots]
        self.files: dict[str, ModuleFile] = {}  # by real path, or by label for a text
        self._projects: list[Project] = []
        self._analysis: Resolver | None = None

    def read(self, path: Path) -> ModuleFile:
        real = os.path.realpath(path)
        if real not in self.files:
            try:
                file = read_source(real)
                known = self._analysis and self._analysis.project.module(real)
                if known and known.source.text != file.text:
                    raise SourceError("it has changed on disk since the tree was made")
                self._add(real, known or Module(Source(file.text), real), file, str(path), is_new=not known)
            except SourceError as error:
                raise RewriteError(f"{path}{f':{error.line}' * (error.line > 1)}: {error}") from error
        return self.files[real]

    def add_text(self, text: str, label: str) -> ModuleFile:
        if label not in self.files:
            try:
                file = decode_utf8(text.encode("utf-8", "surrogatepass"))
                self._add(label, Module(Source(file.text)), file, label, is_new=True)
            except SourceError as error:
                raise RewriteError(f"{label}:{error.line}: {error}") from error
        return self.files[label]

    def _add(self, key: str, syntax: Module, file: SourceFile, label: str, is_new: bool) -> None:
        self.files[key] = ModuleFile(self, syntax, file, label)
        if is_new:
            self._analysis = None

    @property
    def analysis(self) -> Resolver:
        """Made on first use: a live tree needs it only to write source."""
        if self._analysis is None:
            files = list(self.files.values())
            packages = [package for root in self.roots for package in sorted(root.glob("*/__init__.py"))]
            own = [file.path for file in files if file.path and not file.is_library]
            for path in [*own, *(root / "__init__.py" for root in self.roots), *packages]:
                if all(project.text(str(path)) is None for project in self._projects):
                    try:
                        self._projects.append(Project.of(path))
                    except SourceError as error:
                        raise RewriteError(f"{path}: {error}") from error
            project = _JoinedProject(self._projects, [file.syntax for file in files], list(map(str, self.roots)))
            self._analysis = Resolver(files[0].syntax, project)
        return self._analysis

    def module_of(self, node: ast.AST) -> Module:
        return self.analysis.view.module_of(node)

    def file_of(self, node: ast.AST) -> ModuleFile:
        module = self.module_of(node)
        return next((file for file in self.files.values() if file.syntax is module), None) or self.read(
            Path(module.path)
        )

    def where(self, node: ast.AST) -> str:
        """The file and the line, for a message."""
        module = self.module_of(node)
        label = next((file.label for file in self.files.values() if file.syntax is module), module.path)
        return f"{label}:{getattr(node, 'lineno', 1)}"

    def class_of(self, value: Value) -> ClassSource | None:
        if isinstance(value, Defined) and isinstance(value.node, ast.ClassDef):
            return self.file_of(value.node).classes[value.node]
        return None

    def unit_of(self, node: ast.AST) -> ast.stmt:
        """What is edited, and used by others, as a whole: the class, else the outermost function or statement."""
        index = self.module_of(node).index
        return index.enclosing(node, ast.ClassDef) or index.top_statement(node)


class ClassSource:
    def __init__(self, module: ModuleFile, node: ast.ClassDef) -> None:
        self.module, self.node, self.name = module, node, node.name
        self.methods = {child.name: child for child in node.body if isinstance(child, ast.FunctionDef)}

    @property
    def is_top_level(self) -> bool:
        return self.module.scopes.scope_of(self.node) is self.module.index.tree

    @property
    def qualified_name(self) -> str:
        outer = [getattr(node, "name", "") for node in self.module.index.ancestors(self.node)]
        return ".".join([*filter(None, reversed(outer)), self.name])

    @cached_property
    def chain(self) -> list[ClassSource]:
        """The class and its bases with source, nearest first."""
        sources = self.module.sources
        return [sources.file_of(node).classes[node] for node in sources.analysis.classes.lineage(self.node)]

    @cached_property
    def library_base(self) -> str | None:
        base = self.module.sources.analysis.classes.mindspore_base(self.node)
        return base.canonical if base else None

    @property
    def is_cell(self) -> bool:
        classes = self.module.sources.analysis.classes
        outside = (base.canonical for base in classes.outside_bases(self.node) if base)
        return classes.is_cell(self.node) and not any(name.startswith("torch.") for name in outside)

    @property
    def has_construct(self) -> bool:
        return any("construct" in owner.methods for owner in self.chain)

    @cached_property
    def uses(self) -> list[AttributeUse]:
        return [use for function in self.methods.values() for use in attribute_uses(function)]

    @cached_property
    def foreign_uses(self) -> list[AttributeUse]:
        return [use for use in self.uses if not use.own]

    @cached_property
    def _uses_by_name(self) -> dict[str, list[AttributeUse]]:
        found = defaultdict(list)
        for use in self.uses:
            found[use.name].append(use)
        return found

    def uses_of(self, name: str) -> list[AttributeUse]:
        return self._uses_by_name.get(name, [])

    def declares(self, name: str) -> bool:
        in_body = self.node in self.module.scopes.bindings(name)
        return in_body or any(use.own and use.stored for use in self.uses_of(name))

    @cached_property
    def dynamic_stores(self) -> list[ast.Call]:
        """The calls that give the Cell an attribute whose name is a value."""
        calls = [node for node in ast.walk(self.node) if isinstance(node, ast.Call) and node.args]
        by_method = ("self.insert_child_to_cell", "self.insert_param_to_cell", "self.__setattr__")
        return [
            call
            for call in calls
            if dotted_name(call.func) in by_method
            or [*map(dotted_name, [call.func, call.args[0]])] == ["setattr", "self"]
        ]

    @property
    def has_open_attributes(self) -> bool:
        """Whether an instance may have attributes that the code of the class does not name."""
        return bool(self.dynamic_stores or self.uses_of("__dict__")) or self.library_base != CELL

    @cached_property
    def constructor_names(self) -> set[str]:
        function = self.methods.get("__init__")
        return {*(each.arg for each in parameters(function.args)), *stored_names(function)} if function else set()

    def mentions_of(self, attribute: str) -> list[ast.Attribute]:
        """Each `self.attribute` in this class, in source order."""
        index = self.module.index
        nodes = (node for node in index.attributes.get(attribute, ()) if dotted_name(node.value) == "self")
        return sorted((node for node in nodes if index.enclosing(node, ast.ClassDef) is self.node), key=start_of)

    @cached_property
    def assignments(self) -> dict[str, list[ast.Attribute]]:
        """The targets through which each attribute is given a value."""
        names = dict.fromkeys(use.name for use in self.uses if use.own and use.stored)
        found = {name: [node for node in self.mentions_of(name) if isinstance(node.ctx, ast.Store)] for name in names}
        return dict(sorted((item for item in found.items() if item[1]), key=lambda item: start_of(item[1][0])))
