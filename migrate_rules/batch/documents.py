"""Migrates the bytes of one file of any kind, and writes nothing."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...rewrite.analysis.observed import Observations
from ...rewrite.analysis.project import Project, real_path
from ...rewrite.analysis.project_roots import ProjectRoots
from ...rewrite.source.errors import OUT_OF_MEMORY, SourceError
from ...rewrite.source.files import (
    SourceFile,
    check_size,
    decode_source,
    decode_utf8,
    read_bytes,
)
from ...rewrite.source.modules import is_notebook, size_limit
from ...rewrite.source.notebook_json import read_cells
from ...rewrite.source.text import split_lines
from ..api.findings import Finding, Migration, ReleaseChoice, Status
from ..embedded.alignment import Alignment
from ..engine.migrator import has_own_rules, migrate_source
from ..engine.options import Options
from ..engine.release_inference.choice import choose_releases
from .discovery import MARKDOWN_SUFFIXES
from .patterns import portable
from .results import FileResult

STANDARD_INPUT = "-"
_OTHER_PROJECTS_KEPT = 2  # for files that are named in any order


class Task(NamedTuple):
    path: str
    options: Options
    docstrings: bool
    is_named: bool
    """Whether the user named the file, and not only a folder above it."""


class DocumentMigrator:
    """In a preview, findings point into the files as they are now. `observed` is what a run showed of each file."""

    def __init__(self, *, preview: bool, observed: Mapping[str, Observations] | None = None) -> None:
        self._preview = preview
        self._observed = {real_path(path): observations for path, observations in (observed or {}).items()}
        self._roots = ProjectRoots()
        self._projects: dict[str, Project | SourceError] = {}

    def __call__(self, task: Task, data: bytes | None = None) -> FileResult:
        """Migrate a file, or `data` as if it stood there. Any failure becomes a finding."""
        path = task.path
        try:
            project = self._project_of(path)
            data = read_bytes(path, size_limit(path)) if data is None else data
            check_size(len(data), size_limit(path))
            if not (task.is_named or project.uses_mindspore or b"mindspore" in data or has_own_rules(task.options)):
                return FileResult(path)
            source = _decode(path, data)
            migration = self._migrate_text(task, source.text, project)
            result = _result(path, source, migration)._replace(releases=_releases(task, migration, project))
            return as_unwritten(result) if self._preview else result
        except SourceError as error:
            return FileResult.failure(path, "unreadable", error)
        except MemoryError:
            return FileResult.failure(path, "unreadable", SourceError(OUT_OF_MEMORY))
        except Exception as error:  # a faulty rule, perhaps a team's own, must not stop the other files
            return FileResult.failure(path, "internal-error", SourceError(f"msrewrite failed on this file: {error!r}"))

    def _project_of(self, path: str) -> Project:
        if path == STANDARD_INPUT:
            return Project()
        root = self._roots.root_of(os.path.dirname(real_path(path)))
        project = self._projects[root] = self._projects.pop(root, None) or self._read_project(path)
        self._forget_projects_apart_from(root)
        if isinstance(project, SourceError):
            raise project
        return project

    def _forget_projects_apart_from(self, root: str) -> None:
        """Files come folder by folder, so a project that lies around this one may have more to come."""
        others = [other for other in self._projects if not os.path.join(root, "").startswith(os.path.join(other, ""))]
        for other in others[:-_OTHER_PROJECTS_KEPT]:
            if isinstance(project := self._projects.pop(other), Project):
                project.close()

    def _read_project(self, path: str) -> Project | SourceError:
        try:
            project = Project.of(path, self._roots)
        except SourceError as error:
            return error
        project.observed = self._observed
        return project

    def _migrate_text(self, task: Task, text: str, project: Project) -> Migration:
        path, options, docstrings, _ = task
        migrate = functools.partial(migrate_source, options=options, path=path, project=project)
        if is_notebook(path):
            from ..embedded.notebooks import migrate_notebook

            return migrate_notebook(text, migrate)
        if _is_markdown(path):
            from ..embedded.markdown import migrate_markdown

            return migrate_markdown(text, migrate)
        if docstrings and ">>>" in text:
            from ..embedded.docstrings import migrate_with_docstrings

            return migrate_with_docstrings(text, migrate)
        return migrate(text)


def _releases(task: Task, migration: Migration, project: Project) -> ReleaseChoice | None:
    """A notebook or a page is migrated in pieces, so what was chosen for it is asked for again."""
    if project.root and not project.uses_mindspore:
        return None
    choice = migration.releases
    if choice is None and (module := project.module(real_path(task.path))):
        choice = choose_releases(task.options, module, project)
    return choice and choice._replace(project=portable(os.path.relpath(project.root)) if project.root else "")


def as_unwritten(result: FileResult) -> FileResult:
    """Make the findings of a result that will not be saved point into the old file."""
    if not result.changed:
        return result
    old, new = (_lines(result.path, _decode(result.path, data).text) for data in (result.old, result.new))
    alignments = {cell: Alignment(old[cell], new[cell]) for cell in {finding.cell for finding in result.findings}}
    findings = []
    for finding in result.findings:
        line, column = alignments[finding.cell].old_position(finding.line, finding.column)
        findings.append(finding._replace(line=line, column=column))
    return result._replace(findings=tuple(findings), excerpts=_excerpts(findings, old))


def _result(path: str, source: SourceFile, migration: Migration) -> FileResult:
    findings = tuple(finding._replace(path=portable(path)) for finding in migration.findings)
    excerpts = _excerpts(findings, _lines(path, migration.text)) if findings else ()
    if migration.text == source.text or any(finding.status is Status.ERROR for finding in findings):
        return FileResult(path, findings, excerpts, migration.notes)
    return FileResult(path, findings, excerpts, migration.notes, source.data, source.encode(migration.text))


def _excerpts(findings: Sequence[Finding], lines: dict[int | None, list[str]]) -> tuple[str, ...]:
    places = [(found.cell, found.line) for found in findings]
    # Thousands of findings may be on one long line, so they share its text.
    texts = {(cell, line): "".join(lines.get(cell, [])[line - 1 : line]).rstrip() for cell, line in set(places)}
    return tuple(texts[place] for place in places)


def _lines(path: str, text: str) -> dict[int | None, list[str]]:
    """The lines that findings count in, by cell."""
    if not is_notebook(path):
        return {None: split_lines(text)}
    return {cell.number: split_lines(cell.source) for cell in read_cells(text)}


def _decode(path: str, data: bytes) -> SourceFile:
    return decode_utf8(data) if is_notebook(path) or _is_markdown(path) else decode_source(data)


def _is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN_SUFFIXES)
