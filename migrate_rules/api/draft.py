"""One version of a file's text, analysed, and the imports and helpers that fixes ask to add to it."""

from __future__ import annotations

import ast
import itertools
import re
import textwrap

from ...rewrite.analysis.module import Module
from ...rewrite.analysis.project import Project
from ...rewrite.analysis.resolver import Resolver
from ...rewrite.analysis.usage import usage_in
from ...rewrite.editing.edits import Edit
from ...rewrite.editing.imports import ImportEditor
from ...rewrite.editing.statements import insert_before
from ...rewrite.source.syntax import FUNCTIONS
from .changes import Changes
from .findings import ReleaseChoice
from .short_names import full_name
from .target import Target
from .version_guards import VersionGuards

Checkpoint = tuple[int, int]


class Draft:
    def __init__(
        self, module: Module, project: Project, releases: ReleaseChoice, target: Target, packages: frozenset[str]
    ) -> None:
        self.source, self.releases = module.source, releases
        self.resolver = Resolver(module, project)
        self.usage = usage_in(self.resolver, packages)
        self.target = target
        self.guards = VersionGuards(self.resolver)
        self.changes = Changes(self.usage, target, self.guards)
        self.imports = ImportEditor(self.resolver, tuple(target.releases))
        self.helpers: list[tuple[str, ast.stmt, str]] = []

    def locate(self, node: ast.AST) -> None:
        """Make sure that the source knows where the node is, should it be in an f-string."""
        index = self.resolver.index
        if index.nodes(ast.JoinedStr):
            strings = [ancestor for ancestor in index.ancestors(node) if isinstance(ancestor, ast.JoinedStr)]
            if strings:
                self.source.relocate_fields(strings[-1])

    def helper(self, wish: str, definition: str, user: ast.AST) -> str:
        definition = textwrap.dedent(definition).strip("\n").rstrip()
        docstring = definition.split('"""')[1]
        body = self.source.tree.body
        for statement in body:
            if isinstance(statement, (*FUNCTIONS, ast.ClassDef)) and ast.get_docstring(statement) == docstring:
                return statement.name
        names = itertools.chain([wish], (f"{wish}{number}" for number in itertools.count(2)))
        name = next(name for name in names if not self.resolver.scopes.is_taken(name))
        top = self.resolver.index.top_statement(user)
        place = next(
            statement for statement in body if statement is top or isinstance(statement, (*FUNCTIONS, ast.ClassDef))
        )
        text = re.sub(r"\$\{([\w.:]+)\}", lambda match: self.imports.reference(full_name(match[1]), place), definition)
        self.helpers.append((name, place, text.replace("$name", name)))
        return name

    def checkpoint(self) -> Checkpoint:
        return len(self.imports.added), len(self.helpers)

    def roll_back(self, checkpoint: Checkpoint) -> None:
        """Forget what was asked for by a fix that is not made."""
        del self.imports.added[checkpoint[0] :]
        del self.helpers[checkpoint[1] :]

    def additions(self) -> list[Edit]:
        edits = self.imports.edits()
        earliest = {name: (place, text) for name, place, text in sorted(self.helpers, key=lambda h: -h[1].lineno)}
        for place in dict.fromkeys(place for place, _ in earliest.values()):
            texts = [f"{text}\n\n" for other, text in earliest.values() if other is place]
            edit = insert_before(self.source, place, "\n".join(texts))
            blank_lines = len(re.findall(r"\r\n|\r|\n", re.split(r"\S", self.source.text[: edit.start])[-1])) - 1
            gap = self.source.newline * max(2 - blank_lines, 0) if edit.start else ""
            edits.append(edit._replace(text=gap + edit.text))
        return edits
