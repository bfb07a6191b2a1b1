"""The modules and classes that a tree has read, linked across the project's own imports."""

from __future__ import annotations

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Union

from ..analysis.flow import stored_in
from ..analysis.module import Module as ParsedModule
from ..analysis.names import CELL, is_mindspore, lineage, name_of
from ..analysis.resolver import Resolver
from ..analysis.scopes import Scopes
from ..analysis.values import Defined, Name
from ..source.errors import SourceError
from ..source.files import SourceFile, decode_utf8, read_source
from ..source.syntax import SyntaxIndex, is_read
from ..source.text import Source
from . import library
from .errors import RewriteError
from .language import dotted_name, first_part, parameters, stored_names
from .usage import AttributeUse, attribute_uses

_MAX_IMPORT_HOPS = 8


class FunctionSource(NamedTuple):
    module: Module
    node: ast.FunctionDef


# A str is the dotted name of something from outside the project; MindSpore's names are canonical.
Meaning = Union["ClassSource", FunctionSource, str, None]


class ModuleSet:
    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = [Path(os.path.realpath(root)) for root in roots]
        self.modules: dict[Path | str, Module] = {}
        self._import_roots: dict[Path, None] = {}

    def read(self, path: Path) -> Module:
        real = Path(os.path.realpath(path))
        if real not in self.modules:
            try:
                self.modules[real] = Module(self, read_source(real), real, str(path))
            except SourceError as error:
                raise RewriteError(f"{path}{f':{error.line}' * (error.line > 1)}: {error}") from error
        return self.modules[real]

    def add_text(self, text: str, label: str) -> Module:
        if label not in self.modules:
            try:
                file = decode_utf8(text.encode("utf-8", "surrogatepass"))
                self.modules[label] = Module(self, file, None, label)
            except SourceError as error:
                raise RewriteError(f"{label}:{error.line}: {error}") from error
        return self.modules[label]

    def find_file(self, importer: Path | None, name: str) -> Path | None:
        for start in [*([importer] if importer else []), *(root / "_" for root in self.roots)]:
            file = None if is_mindspore(name) else _find_module(start, name)
            if file:
                if not name.startswith("."):
                    self._import_roots[file.parents[name.count(".") + (file.name == "__init__.py")]] = None
                return file
        return None

    def find(self, importer: Module, name: str) -> Module | None:
        file = self.find_file(importer.path, name)
        try:
            module = self.read(file) if file else None
        except RewriteError:
            return None
        if module and module.name is None:
            module.name = importer.absolute(name)
        return module

    def import_roots(self, module: Module) -> tuple[list[Path], str | None]:
        """The folders that Python must search to run `module`, and its dotted name under them."""
        for each in list(self.modules.values()):
            for statement, alias in each.resolver.imports:
                package = getattr(statement, "module", None)
                if not getattr(statement, "level", 0):
                    for name in (package, f"{package}.{alias.name}") if package else (alias.name,):
                        self.find_file(each.path, name)
        if module.path is None:
            return [*self.roots, *self._import_roots], None
        levels = [getattr(statement, "level", 0) for statement, _ in module.resolver.imports]
        folders = list(module.path.parents)[max(levels, default=0) :] or [module.path.parent]
        top = next((folder for folder in folders if not (folder / "__init__.py").exists()), folders[-1])
        root = next((folder for folder in self._import_roots if folder in folders), top)
        parts = module.path.relative_to(root).with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        importable = module.path.suffix == ".py" and not any("." in part for part in parts)
        return list(dict.fromkeys([root, *self._import_roots, *self.roots])), name if importable else None


def _find_module(importer: Path, module: str) -> Path | None:
    level, folders = len(module) - len(module.lstrip(".")), list(importer.absolute().parents)
    for folder in folders[level - 1 : level] if level else folders:
        stem = folder.joinpath(*filter(None, module.split(".")))
        for file in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
            if file.is_file():
                return file
    return None


class Module:
    def __init__(self, modules: ModuleSet, file: SourceFile, path: Path | None, label: str) -> None:
        self.set, self.file, self.path, self.label = modules, file, path, label
        self.source = Source(file.text)
        self.saved = file.data  # what the file held when it was last read or written
        self.name: str | None = None  # as an absolute import spells it
        self.is_library = False

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(ParsedModule(self.source))

    @property
    def index(self) -> SyntaxIndex:
        return self.resolver.index

    @property
    def scopes(self) -> Scopes:
        return self.resolver.scopes

    @cached_property
    def _classes(self) -> dict[ast.ClassDef, ClassSource]:
        nodes = sorted(self.index.nodes(ast.ClassDef), key=lambda node: node.lineno)
        return {node: ClassSource(self, node) for node in nodes}

    @property
    def classes(self) -> list[ClassSource]:
        return list(self._classes.values())

    def absolute(self, imported: str) -> str | None:
        """The absolute name of a module that this one imports, if that can be told."""
        level = len(imported) - len(imported.lstrip("."))
        if not level:
            return imported
        is_package = self.path is not None and self.path.name == "__init__.py"
        package = [*(self.name or "").split("."), *[""] * is_package][:-level]
        return ".".join([*package, imported[level:]]).rstrip(".") if self.name and package else None

    def binds(self, name: str) -> bool:
        """Whether `name` means something at the top level."""
        return self.index.tree in self.scopes.bindings(name) or self.meaning_of(name) is not None

    def meaning(self, node: ast.expr) -> Meaning:
        value = self.resolver.value(node)
        found = self._follow(value, 0)
        name = dotted_name(node) or ""
        if found is None and name and not self.scopes.reaching(name.partition(".")[0], node):
            return self.meaning_of(name)
        return found

    def meaning_of(self, dotted: str, hops: int = 0) -> Meaning:
        """What a dotted name means at the top level."""
        first, dot, rest = dotted.partition(".")
        for binding in reversed(self.scopes.bindings(first).get(self.index.tree, ())):
            value = self.resolver.value(binding.node)
            if rest and isinstance(value, Name):
                return self.imported(value.dotted + dot + rest, hops)
            return None if rest else self._follow(value, hops)
        exported = self.resolver.symbols.unbound(self.resolver.module, first)
        if isinstance(exported, Name) and is_mindspore(exported.dotted):
            return name_of(exported.dotted + dot + rest).canonical
        others = (self.set.find(self, name) for name in self.resolver.module.star_modules if hops < _MAX_IMPORT_HOPS)
        return next(filter(None, (other.meaning_of(dotted, hops + 2) for other in others if other)), None)

    def _follow(self, value: object, hops: int) -> Meaning:
        if isinstance(value, Defined):
            if isinstance(value.node, ast.ClassDef):
                return self._classes[value.node]
            return FunctionSource(self, value.node) if isinstance(value.node, ast.FunctionDef) else None
        return self.imported(value.dotted, hops) if isinstance(value, Name) else None

    def imported(self, dotted: str, hops: int = 0) -> Meaning:
        """What an import of this module reaches by that name."""
        if is_mindspore(dotted):
            return name_of(dotted).canonical
        dots = dotted[: len(dotted) - len(dotted.lstrip("."))]
        parts = dotted[len(dots) :].split(".")
        for count in range(len(parts) - 1, 0 - bool(dots), -1) if hops < _MAX_IMPORT_HOPS else ():
            other = self.set.find(self, dots + ".".join(parts[:count])) if parts[0] != "builtins" else None
            if other:
                return other.meaning_of(".".join(parts[count:]), hops + 1)
        return dotted

    def mentions(self, owner: ClassSource) -> Iterator[ast.expr]:
        """The places that may make an instance of the class or derive from it."""
        aliases = [alias.asname for _, alias in self.resolver.imports if alias.name == owner.name and alias.asname]
        nodes: list[ast.expr] = [node for name in (owner.name, *aliases) for node in self.index.names.get(name, ())]
        for node in [*nodes, *self.index.attributes.get(owner.name, ())]:
            parent = self.index.parents[node]
            call = self.index.parents[parent] if isinstance(parent, ast.Tuple) else parent
            only_asks = isinstance(call, ast.Call) and dotted_name(call.func) in ("super", "isinstance", "issubclass")
            if not (only_asks or isinstance(parent, (ast.Attribute, ast.arg))) and self.meaning(node) is owner:
                yield node


class ClassSource:
    def __init__(self, module: Module, node: ast.ClassDef) -> None:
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
    def span(self) -> tuple[int, int]:
        """Whole lines, from the first decorator, without the last line end."""
        source = self.module.source
        start = source.span(first_part(self.node))[0]
        return source.line_start(start), source.line_end(source.span(self.node)[1])

    def renamed(self, text: str, name: str) -> str:
        """The text of this class under another name."""
        text = re.sub(rf"\bclass(\s+){self.name}\b", rf"class\g<1>{name}", text, count=1)
        return re.sub(rf"\bsuper\((\s*){self.name}\b", rf"super(\g<1>{name}", text)

    @cached_property
    def _bases(self) -> list[tuple[ast.expr, Meaning]]:
        return [(base, self.module.meaning(base)) for base in self.node.bases]

    @property
    def resolved_bases(self) -> list[tuple[ast.expr, ClassSource]]:
        return [(base, found) for base, found in self._bases if isinstance(found, ClassSource)]

    @cached_property
    def chain(self) -> list[ClassSource]:
        """The class and its bases with source, each before its own bases."""

        def visit(owner: ClassSource, path: tuple[ClassSource, ...]) -> Iterator[ClassSource]:
            yield owner
            for _, base in owner.resolved_bases:
                if base not in path:
                    yield from visit(base, (*path, base))

        return list(dict.fromkeys(reversed([*visit(self, (self,))])))[::-1]

    @cached_property
    def library_base(self) -> str | None:
        bases = (found for owner in self.chain for _, found in owner._bases)
        return next((found for found in bases if isinstance(found, str) and CELL in lineage(found)), None)

    @property
    def lineage(self) -> tuple[str, ...]:
        """The short names of the class and of all its bases that are known."""
        return (*(owner.name for owner in self.chain), *library.lineage(self.library_base or ""))

    @property
    def has_construct(self) -> bool:
        return any("construct" in owner.methods for owner in self.chain)

    @cached_property
    def has_unknown_base(self) -> bool:
        bases = (found for owner in self.chain for _, found in owner._bases if not isinstance(found, ClassSource))
        known = ("builtins.", "abc.", "typing.", "torch.", "enum.")
        return any(not isinstance(found, str) or not (found.startswith(known) or lineage(found)) for found in bases)

    @property
    def is_cell(self) -> bool:
        """A class whose base cannot be found counts if it has a `construct`."""
        return self.library_base is not None or (self.has_unknown_base and self.has_construct)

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

    @property
    def sets_attributes_dynamically(self) -> bool:
        code = self.module.source.code(self.node)
        dynamic = any(word in code for word in ("setattr", "insert_child_to_cell", "insert_param_to_cell", "__dict__"))
        return dynamic or self.has_unknown_base or self.library_base != CELL

    @cached_property
    def constructor_names(self) -> set[str]:
        function = self.methods.get("__init__")
        return {*(each.arg for each in parameters(function.args)), *stored_names(function)} if function else set()

    def is_own(self, node: ast.Attribute) -> bool:
        """Whether `node` is `self.something` in this class."""
        return dotted_name(node.value) == "self" and self.module.index.enclosing(node, ast.ClassDef) is self.node

    @cached_property
    def assignments(self) -> dict[str, list[tuple[ast.expr, bool]]]:
        """The values given to each attribute, and whether the statement does nothing else."""
        found: dict[str, list[tuple[ast.expr, bool]]] = defaultdict(list)
        index = self.module.index
        names = dict.fromkeys(use.name for use in self.uses if use.own and use.stored)
        stores = [node for name in names for node in index.attributes[name] if not is_read(node) and self.is_own(node)]
        for node in sorted(stores, key=lambda node: (node.lineno, node.col_offset)):
            parent = index.parents[node]
            if isinstance(parent, (ast.Assign, ast.AnnAssign)) and parent.value:
                found[node.attr].append((parent.value, len(getattr(parent, "targets", [node])) == 1))
            elif isinstance(parent, ast.Tuple):
                values = getattr(getattr(index.parents[parent], "value", None), "elts", ())
                paired = (value for value in values if stored_in(self.module.resolver, value) is node)
                found[node.attr].append((next(paired, ast.Constant(...)), False))
            elif not isinstance(parent, ast.AnnAssign):
                found[node.attr].append((ast.Constant(...), False))
        return found
